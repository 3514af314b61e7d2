// Shows the server's messages and sends back taps, text and files. Text is never set as HTML.
const $ = (selector) => document.querySelector(selector);
const cards = new Map();
let words = { offline: "No connection. Please try again." };
let farmer = null;
let newest = 0;
let uploading = false;
let toastTimer;
let waiting = new AbortController();

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function toast(text) {
  Object.assign($("#toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), 1500 + 60 * text.length);
}

function showStatus(text, share) {
  $("#status").hidden = !text;
  $("#status span").textContent = text;
  if (share) $("#status progress").value = share;
  else $("#status progress").removeAttribute("value");
}

async function say(said) {
  try {
    const response = await fetch("/chat", { method: "POST", body: JSON.stringify(said) });
    const reply = await response.json();
    const text = reply.erased ? words.erased : (reply.toast ?? reply.error);
    if (text) toast(text);
    if (reply.erased) waiting.abort();
  } catch {
    toast(words.offline);
  }
}

// fetch() cannot tell how much of an upload has gone, which matters on a poor signal.
function upload(files) {
  return new Promise((done) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json", onloadend: done });
    const form = new FormData();
    for (const file of files) form.append("file", file);
    request.upload.onprogress = (sent) => showStatus(words.sending, sent.loaded / sent.total);
    request.onload = () => request.status >= 400 && toast(request.response?.error ?? words.offline);
    request.onerror = () => toast(words.offline);
    request.open("POST", "/chat/files");
    request.send(form);
  });
}

async function uploadAll({ target }) {
  const files = [...target.files];
  target.value = "";
  uploading = true;
  if (files.length) await upload(files);
  uploading = false;
  waiting.abort();
}

function shareLocation() {
  navigator.geolocation.getCurrentPosition(
    ({ coords }) => say({ place: [coords.latitude, coords.longitude] }),
    () => toast(words.noLocation),
  );
}

function mediaOf({ attachment, title }) {
  const src = `/media/${attachment.name}`;
  if (attachment.kind === "photo") {
    const className = attachment.temporary ? "chart" : "";
    return element("a", { href: src }, element("img", { src, className, alt: title ?? "" }));
  }
  if (attachment.kind === "clip") {
    const poster = `/media/${attachment.thumbnail}`;
    return element("video", { src, poster, controls: true, playsInline: true, preload: "none" });
  }
  const link = { className: "download", href: src, download: attachment.save_as };
  return element("a", link, `⬇️ ${attachment.save_as}`);
}

// As in Telegram, a command in a message can be tapped.
function withCommands(text) {
  return text.split(/(\/[a-z]+)/).map((part) => {
    if (!Object.hasOwn(words.commands, part.slice(1)) || part[0] !== "/") return part;
    return element("button", { className: "command", onclick: () => say({ text: part }) }, part);
  });
}

function show(message) {
  const id = message.replaces ?? message.id;
  if (!cards.has(id)) {
    const media = message.attachment ? [mediaOf(message)] : [];
    cards.set(id, $("#chat").appendChild(element("article", {}, ...media, element("div"))));
  }
  const rows = (message.buttons ?? []).map((row) =>
    row.map(({ text, action }) =>
      element("button", { onclick: () => say({ tap: action, message: id }) }, text),
    ),
  );
  if (message.location_button) {
    rows.push([element("button", { onclick: shareLocation }, message.location_button)]);
  }
  cards.get(id).lastChild.replaceChildren(
    ...(message.title ? [element("h2", {}, message.title)] : []),
    ...(message.text ? [element("p", {}, ...withCommands(message.text))] : []),
    ...rows.map((row) => element("div", { className: "row" }, ...row)),
  );
  return cards.get(id);
}

async function reveal(card, block) {
  await Promise.allSettled([...document.images].map((image) => image.decode()));
  card.scrollIntoView({ block });
}

function translate(language) {
  document.documentElement.lang = language;
  for (const node of document.querySelectorAll("[data-word]")) {
    node.textContent = words[node.dataset.word];
  }
  $("#typing input").placeholder = $("#typing input").ariaLabel = words.type;
  $("#menu").replaceChildren(
    ...Object.entries(words.commands).map(([command, text]) => {
      const onclick = () => {
        $("#menu").hidePopover();
        say({ text: `/${command}` });
      };
      return element("button", { onclick }, text);
    }),
  );
}

function apply(state) {
  words = state.words;
  if (farmer !== state.farmer || document.documentElement.lang !== state.language) {
    translate(state.language);
  }
  if (farmer !== null && farmer !== state.farmer) {
    cards.clear();
    $("#chat").replaceChildren();
  }
  farmer = state.farmer;
  if (!uploading) showStatus(state.busy ? words.working : "", state.progress);
  $("#typing").hidden = !state.expects_text;
  const last = state.messages.at(-1);
  if (!last) return;
  const card = state.messages.map(show).at(-1);
  if (last.replaces) reveal(card.lastChild, "nearest");
  else reveal(card, "start");
  newest = last.id;
}

async function listen() {
  for (let wait = ""; ; ) {
    waiting = new AbortController();
    try {
      const response = await fetch(`/chat?after=${newest}${wait}`, { signal: waiting.signal });
      const state = await response.json();
      if (state.error) return toast(state.error);
      apply(state);
      wait = "&wait";
    } catch {
      wait = "";
      if (!waiting.signal.aborted) await new Promise((resume) => setTimeout(resume, 2000));
    }
  }
}

for (const picker of document.querySelectorAll("input[type=file]")) picker.onchange = uploadAll;
$("#report").onclick = () => say({ text: "/report" });
$("#typing").onsubmit = (event) => {
  event.preventDefault();
  say({ text: event.target.elements.text.value });
  event.target.reset();
};
listen();
