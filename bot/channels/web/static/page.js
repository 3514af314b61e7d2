// Starts the page, and joins its parts. The conversation's logic is on the server.
import { Cards } from "./cards.js";
import { Conversation } from "./conversation.js";
import { $, toast } from "./dom.js";
import { setUpMenu } from "./menu.js";
import { Queue } from "./queue.js";
import { ignoreDoubleTaps } from "./taps.js";
import { showWaiting } from "./waiting.js";
import { translate, words } from "./words.js";

const say = (said, label) => queue.say(said, label);
const cards = new Cards(say);
const conversation = new Conversation(cards, erased);
const queue = new Queue({ onChange: showQueue, onReply });

function showQueue() {
  showWaiting(queue);
  cards.markPending(queue.items.map(({ kept }) => kept.said).filter((said) => said?.tap));
}

async function onReply(reply) {
  if (reply.erased) await erased();
  else if (reply.toast) toast(reply.toast);
}

async function erased() {
  await Promise.all([queue.clear(), conversation.forget()]);
  toast(words.erased);
}

function setUpControls() {
  for (const picker of document.querySelectorAll("input[type=file]")) {
    picker.onchange = () => {
      queue.sendFiles([...picker.files]);
      picker.value = "";
    };
    picker.onchange(); // On a slow line, a photo can be taken before this script has come.
  }
  for (const button of $("#languages").children) {
    button.onclick = () => say({ language: button.lang }, button.textContent);
  }
  $("#report").onclick = () => say({ text: "/report" }, words.report);
  $("#describe").onclick = () => say({ text: "/describe" }, words.describe);
  $("#typing").onsubmit = (event) => {
    event.preventDefault();
    const text = $("#typing input").value.trim();
    if (text) say({ text }, text);
    $("#typing").reset();
  };
}

/** Browsers allow a service worker only over HTTPS and on localhost. */
function keepForOffline() {
  const { serviceWorker } = navigator;
  if (serviceWorker?.controller) serviceWorker.oncontrollerchange = () => location.reload();
  serviceWorker?.register("/static/service-worker.js", { scope: "/" }).catch(console.warn);
}

async function start() {
  ignoreDoubleTaps();
  translate(document.documentElement.lang, words);
  setUpMenu(say);
  setUpControls();
  await conversation.restore();
  await queue.restore();
  keepForOffline();
  await conversation.follow();
}

start();
