// Reads and writes the EXIF tag that says which way up a JPEG is.
const UPRIGHT = 1;
const ORIENTATION_TAG = 0x0112;
const EXIF_MARKER = 0xffe1;
const EXIF_NAME = 0x45786966; // "Exif"
const LITTLE_ENDIAN = 0x4949; // "II"

export async function orientationOf(file) {
  const head = new DataView(await file.slice(0, 2 ** 18).arrayBuffer());
  // Each segment is a marker that starts with 0xff, its length, and its content.
  for (let at = 2; head.getUint8(at) === 0xff; at += 2 + head.getUint16(at + 2)) {
    if (head.getUint16(at) === EXIF_MARKER && head.getUint32(at + 4) === EXIF_NAME) {
      return orientationIn(new DataView(head.buffer, at + 10));
    }
    if (head.getUint16(at) === 0xffda) break; // The pixels start here.
  }
  return UPRIGHT;
}

function orientationIn(tiff) {
  const little = tiff.getUint16(0) === LITTLE_ENDIAN;
  const directory = tiff.getUint32(4, little);
  for (let index = 0; index < tiff.getUint16(directory, little); index++) {
    const entry = directory + 2 + 12 * index;
    if (tiff.getUint16(entry, little) === ORIENTATION_TAG) return tiff.getUint16(entry + 8, little);
  }
  return UPRIGHT;
}

export function withOrientation(jpeg, orientation) {
  const segment = new Uint8Array([
    ...[0xff, 0xe1, 0, 34, 0x45, 0x78, 0x69, 0x66, 0, 0], // Marker, length, "Exif"
    ...[0x4d, 0x4d, 0, 42, 0, 0, 0, 8, 0, 1], // A big-endian TIFF header, and one entry
    ...[0x01, 0x12, 0, 3, 0, 0, 0, 1, 0, orientation, 0, 0, 0, 0, 0, 0],
  ]);
  return new Blob([jpeg.slice(0, 2), segment, jpeg.slice(2)], { type: jpeg.type });
}
