// Pictures that try again when they fail, and a message's attachment.
import { $, element, icon } from "./dom.js";
import { beforeRetry } from "./network.js";

const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 120000;

const mediaAddress = (name) => `/media/${name}`;

/** Its frame holds its place, so the words and buttons need not wait for it. */
export function picture(src, className, alt = "") {
  const image = element("img", { alt, loading: "lazy", src });
  const frame = element("span", { className: `frame ${className}` }, icon("gallery"), image);
  let delay = FIRST_RETRY_MS;
  image.onload = () => {
    // A chart now takes its own height, which must not move the words below it.
    const before = frame.getBoundingClientRect().bottom;
    frame.classList.add("loaded");
    $("main").scrollTop += frame.getBoundingClientRect().bottom - before;
  };
  image.onerror = async () => {
    await beforeRetry(delay);
    delay = Math.min(2 * delay, LONGEST_RETRY_MS);
    if (image.isConnected) image.src = src;
  };
  return frame;
}

export function attachmentView({ kind, name, thumbnail, temporary, save_as: saveAs }, title) {
  const src = mediaAddress(name);
  if (kind === "photo") {
    return element("a", { href: src }, picture(src, temporary ? "chart" : "photo", title));
  }
  if (kind === "clip") {
    const video = element("video", { src, controls: true, playsInline: true, preload: "none" });
    if (thumbnail) video.poster = mediaAddress(thumbnail);
    return video;
  }
  if (kind === "voice") return element("audio", { src, controls: true, preload: "none" });
  return element(
    "a",
    { className: "download", href: src, download: saveAs },
    icon("export"),
    saveAs,
  );
}
