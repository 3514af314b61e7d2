// Keeps the page and its latest pictures, so that it opens at once and with no signal.
// The server puts VERSION and FILES before this script, so a changed file installs it anew.
/* global VERSION, FILES */
const PAGE = `page-${VERSION}`;
const PICTURES = "pictures";
const KEPT_PICTURES = 120;

async function install() {
  await (await caches.open(PAGE)).addAll(["/", ...FILES]);
  await self.skipWaiting();
}

async function activate() {
  const outdated = (await caches.keys()).filter((name) => name !== PAGE && name !== PICTURES);
  await Promise.all(outdated.map((name) => caches.delete(name)));
  await self.clients.claim();
}

async function pageFile(request) {
  return (await caches.match(request, { cacheName: PAGE, ignoreVary: true })) ?? fetch(request);
}

/** From the server if it can be reached, as a picture is redrawn when its case changes. */
async function picture(event) {
  const cache = await caches.open(PICTURES);
  try {
    const response = await fetch(event.request);
    if (response.status === 200) event.waitUntil(keep(cache, event.request, response.clone()));
    if (response.status === 404) event.waitUntil(cache.delete(event.request));
    if (response.status < 500) return response;
  } catch {
    // There is no signal.
  }
  return (await cache.match(event.request, { ignoreVary: true })) ?? Response.error();
}

async function keep(cache, request, response) {
  await cache.put(request, response);
  const oldest = (await cache.keys()).slice(0, -KEPT_PICTURES);
  await Promise.all(oldest.map((key) => cache.delete(key)));
}

self.oninstall = (event) => event.waitUntil(install());
self.onactivate = (event) => event.waitUntil(activate());
self.onfetch = (event) => {
  const { method, url, destination, referrer } = event.request;
  const { pathname, search } = new URL(url);
  if (method !== "GET" || search) return;
  if (pathname === "/" || FILES.includes(pathname)) {
    event.respondWith(pageFile(event.request));
  } else if (destination === "image" && /^\/(media|drawings)\//.test(pathname)) {
    // Other pages on this server, such as the console, leave nothing on the phone.
    if (referrer && new URL(referrer).pathname === "/") event.respondWith(picture(event));
  }
};
