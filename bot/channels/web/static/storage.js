// What the phone keeps: things not yet sent, and the last answers. IndexedDB works on plain HTTP.
const STORES = ["queue", "conversation"];

const finished = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

let database;

function openDatabase() {
  const request = indexedDB.open("paddyscan");
  request.onupgradeneeded = () => STORES.forEach((name) => request.result.createObjectStore(name));
  return finished(request);
}

/** A phone that is full, or allows no storage, still works for as long as the page is open. */
async function use(store, mode, action) {
  try {
    database = database ?? openDatabase();
    const transaction = (await database).transaction(store, mode);
    const request = action(transaction.objectStore(store));
    return await new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    });
  } catch (error) {
    console.warn(error);
    return undefined;
  }
}

export const loadAll = async (store) => (await use(store, "readonly", (x) => x.getAll())) ?? [];

/** Resolves to whether it was saved. */
export const save = async (store, key, value) =>
  (await use(store, "readwrite", (x) => x.put(value, key))) !== undefined;

export const remove = (store, key) => use(store, "readwrite", (x) => x.delete(key));

export const clear = (store) => use(store, "readwrite", (x) => x.clear());

/** The service worker keeps the pictures, where there is one. */
export const clearPictures = () => window.caches?.delete("pictures");

export const dropPicture = async (address) =>
  (await window.caches?.open("pictures"))?.delete(address);
