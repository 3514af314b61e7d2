// Requests that never hang, and waiting for the connection to return.
const STALL_MS = 35000; // Longer than the server holds a request for new messages.
const RETRY_MS = 3000;
const open = new Set();
const sleepers = new Set();

/** Status 0 means that no answer came. */
export class RequestError extends Error {
  constructor(status) {
    super(`The request ended with status ${status}.`);
    this.status = status;
  }

  get needsSignIn() {
    return this.status === 401 || this.status === 403;
  }

  /** Whether the same request may succeed later. */
  get temporary() {
    return this.needsSignIn || [0, 408, 409].includes(this.status) || this.status > 500;
  }
}

/** Resolves to the JSON reply. It uses XMLHttpRequest, as fetch() reports no upload progress. */
export function request(method, url, { body, signal, onProgress } = {}) {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) throw new RequestError(0);
    const xhr = new XMLHttpRequest();
    const abort = () => xhr.abort();
    let stall;
    const moved = () => {
      clearTimeout(stall);
      stall = setTimeout(abort, STALL_MS);
    };
    xhr.onprogress = moved;
    xhr.upload.onprogress = ({ loaded }) => {
      moved();
      onProgress?.(loaded);
    };
    xhr.onloadend = () => {
      clearTimeout(stall);
      open.delete(xhr);
      signal?.removeEventListener("abort", abort);
      // A reply that is not JSON is from something in between, such as a Wi-Fi sign-in page.
      if (xhr.status < 400 && xhr.response) resolve(xhr.response);
      else reject(new RequestError(xhr.status < 400 ? 0 : xhr.status));
    };
    signal?.addEventListener("abort", abort);
    open.add(xhr);
    moved();
    xhr.open(method, url);
    xhr.responseType = "json";
    xhr.send(body);
  });
}

/** Waits before another try, but no longer than until the connection is back. */
export function beforeRetry(ms = RETRY_MS) {
  return new Promise((resolve) => {
    const wake = () => {
      sleepers.delete(wake);
      resolve();
    };
    sleepers.add(wake);
    setTimeout(wake, ms);
  });
}

export function retryNow() {
  for (const wake of sleepers) wake();
}

addEventListener("online", retryNow);
addEventListener("offline", () => open.forEach((xhr) => xhr.abort()));
