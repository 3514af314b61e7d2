// Sends files in pieces, and goes on from wherever the server says that it has got to.
import { request } from "./network.js";

const PIECE_BYTES = 256 * 1024;

const address = ({ key, blob }) => `/chat/uploads/${key}?size=${blob.size}`;

/** `resumed` says that an earlier try may have delivered a part. */
export async function upload(files, { resumed, signal, onProgress }) {
  const total = files.reduce((sum, { blob }) => sum + blob.size, 0);
  let before = 0;
  for (const file of files) {
    const { blob } = file;
    let received = resumed ? (await request("GET", address(file), { signal })).received : 0;
    do {
      const offset = received;
      const report = (sent) => onProgress((before + offset + sent) / (total || 1));
      report(0);
      ({ received } = await request("PUT", `${address(file)}&offset=${offset}`, {
        body: blob.slice(offset, offset + PIECE_BYTES),
        signal,
        onProgress: report,
      }));
    } while (received < blob.size);
    before += blob.size;
  }
}

/** If this does not get through, the server drops the pieces after a day. */
export function withdraw(files) {
  return Promise.allSettled(files.map((file) => request("DELETE", address(file))));
}
