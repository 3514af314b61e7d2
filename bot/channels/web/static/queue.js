// Everything that the farmer sends waits here, and on the phone's disk, until the server has it.
// Each item has a random key, by which the server acts on it once however often it is sent.
import { RequestError, beforeRetry, request } from "./network.js";
import { shrink } from "./shrink.js";
import * as storage from "./storage.js";
import { upload, withdraw } from "./upload.js";

const ALBUM_FILES = 10;

const newKey = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (x) =>
    x.toString(16).padStart(2, "0"),
  ).join("");

/** A tap, a text or a place (`said`), or one album (`files`). */
class Item {
  constructor(kept, resumed) {
    this.kept = kept;
    this.resumed = resumed; // It has been tried before.
    this.state = "waiting"; // Or "sending", or "refused" with an HTTP `status`.
    this.share = 0;
    this.cancelled = new AbortController();
  }
}

export class Queue {
  /** `onChange()` follows every change of `items`, and `onReply(reply)` every delivery. */
  constructor({ onChange, onReply }) {
    Object.assign(this, { onChange, onReply, items: [], busyLanes: new Set() });
  }

  async restore() {
    const kept = (await storage.loadAll("queue")).sort((a, b) => a.added - b.added);
    const older = kept.filter(({ key }) => !this.items.some((item) => item.kept.key === key));
    this.items.unshift(...older.map((x) => new Item(x, true)));
    this.advance();
  }

  /** `label` is shown while it waits. */
  say(said, label) {
    const same = ({ kept }) => JSON.stringify(kept.said) === JSON.stringify(said);
    if (!this.items.some(same)) this.add({ said, label });
  }

  sendFiles(blobs) {
    for (let first = 0; first < blobs.length; first += ALBUM_FILES) {
      const album = blobs.slice(first, first + ALBUM_FILES);
      this.add({ files: album.map((blob) => ({ key: newKey(), blob })) });
    }
  }

  retry(item) {
    item.state = "waiting";
    this.advance();
  }

  cancel(item) {
    item.cancelled.abort();
    withdraw(item.kept.files ?? []);
    return this.remove(item);
  }

  async clear() {
    await Promise.all(this.items.map((item) => this.cancel(item)));
    await storage.clear("queue");
  }

  add(content) {
    const item = new Item({ key: newKey(), added: Date.now(), ...content }, false);
    this.items.push(item);
    item.prepared = this.prepare(item);
    this.advance();
  }

  /** Saves it before shrinking too, as the page may be closed meanwhile. */
  async prepare(item) {
    const { kept } = item;
    this.save(item);
    if (!kept.files || kept.shrunk) return;
    const files = [];
    for (const { key, blob } of kept.files) files.push({ key, blob: await shrink(blob) });
    const changed = files.some(({ blob }, index) => blob !== kept.files[index].blob);
    Object.assign(kept, { files, shrunk: true });
    if (changed) this.save(item);
    this.onChange();
  }

  async save(item) {
    if (item.cancelled.signal.aborted) return;
    item.unsaved = !(await storage.save("queue", item.kept.key, item.kept));
    this.onChange();
  }

  remove(item) {
    this.items = this.items.filter((other) => other !== item);
    this.advance();
    return storage.remove("queue", item.kept.key);
  }

  /** Taps need not wait behind a long clip. Files do wait for taps, such as "Add another photo". */
  advance() {
    const waiting = this.items.filter(({ state }) => state !== "refused");
    const next = waiting.find(({ kept }) => kept.said) ?? waiting[0];
    const lane = next?.kept.said ? "said" : "files";
    if (next && !this.busyLanes.has(lane)) {
      this.busyLanes.add(lane);
      this.attempt(next).finally(() => {
        this.busyLanes.delete(lane);
        this.advance();
      });
    }
    this.onChange();
  }

  async attempt(item) {
    try {
      const reply = await this.deliver(item);
      this.remove(item);
      await this.onReply(reply);
    } catch (error) {
      if (item.cancelled.signal.aborted) return;
      const temporary = error instanceof RequestError && error.temporary;
      Object.assign(item, {
        resumed: true,
        state: temporary ? "waiting" : "refused",
        status: error.status,
      });
      this.onChange();
      if (temporary) await beforeRetry();
    }
  }

  async deliver(item) {
    const { kept, resumed } = item;
    const { signal } = item.cancelled;
    // A retry shows as waiting until it gets through, or it would flicker while there is no signal.
    if (!resumed && navigator.onLine) item.state = "sending";
    let said = { key: kept.key, ...kept.said };
    if (kept.files) {
      await (item.prepared = item.prepared ?? this.prepare(item));
      const onProgress = (share) => {
        Object.assign(item, { share, state: "sending" });
        this.onChange();
      };
      await upload(kept.files, { resumed, signal, onProgress });
      said = { ...said, files: kept.files.map(({ key, blob }) => ({ key, size: blob.size })) };
    }
    return request("POST", "/chat", { body: JSON.stringify(said), signal });
  }
}
