// Makes a photo small enough for a poor signal, before it is sent.
import { orientationOf, withOrientation } from "./orientation.js";

const SMALL_BYTES = 100000; // Not worth shrinking.
const LEAST_BYTES = 60000;
const MOST_BYTES = 250000;
const SHARE_OF_FILE = 1 / 25;
// Longest side and JPEG quality, tried until the photo fits. The server itself works at 1280.
const STEPS = [
  [1280, 0.9],
  [1280, 0.8],
  [1024, 0.75],
  [800, 0.75],
  [640, 0.75],
];

/** Upright and smaller. Clips, and whatever this browser cannot decode, stay as they are. */
export async function shrink(file) {
  // A GIF may be a clip.
  if (file.size <= SMALL_BYTES || /^video\/|^image\/gif/.test(file.type)) return file;
  try {
    const photo = await decode(file);
    const limit = Math.max(LEAST_BYTES, Math.min(MOST_BYTES, file.size * SHARE_OF_FILE));
    let canvas = photo;
    let jpeg;
    for (const [side, quality] of STEPS) {
      canvas = resized(canvas, side);
      jpeg = await encode(canvas, quality);
      if (jpeg.size <= limit) break;
    }
    photo.close();
    if (jpeg.size >= file.size) return file;
    return (await turnsPhotos()) ? jpeg : withOrientation(jpeg, await orientationOf(file));
  } catch {
    return file;
  }
}

// Unlike an <img>, this decodes off the main thread and refuses a photo that is cut short.
const decode = (file) => createImageBitmap(file);

const encode = (canvas, quality) =>
  new Promise((done) => canvas.toBlob(done, "image/jpeg", quality));

function resized(picture, side) {
  const scale = Math.min(1, side / Math.max(picture.width, picture.height));
  const canvas = document.createElement("canvas");
  canvas.width = Math.round(picture.width * scale);
  canvas.height = Math.round(picture.height * scale);
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.fillStyle = "white"; // Shows through transparent pixels, as on the server.
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  return canvas;
}

/** Chrome before 81 ignores a photo's orientation tag, so there the server must get the tag. */
async function turnsPhotos() {
  const wide = Object.assign(document.createElement("canvas"), { width: 2, height: 1 });
  const sideways = withOrientation(await encode(wide, 1), 6);
  return (await decode(sideways)).width === 1;
}
