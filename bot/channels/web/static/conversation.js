// Follows the server's messages, and keeps the latest on the phone for when there is no signal.
import { $, showProgress } from "./dom.js";
import { beforeRetry, request, retryNow } from "./network.js";
import { offerSpeech } from "./speech.js";
import * as storage from "./storage.js";
import { translate, words } from "./words.js";

const cardOf = ({ id, replaces }) => String(replaces ?? id);

export class Conversation {
  /** `onErased()` is called when the farmer's data turns out to have been erased. */
  constructor(cards, onErased) {
    Object.assign(this, { cards, onErased, farmer: null, messages: [] });
  }

  async restore() {
    const [saved] = await storage.loadAll("conversation");
    if (!saved) return;
    this.farmer = saved.farmer;
    translate(saved.language, saved.words);
    this.add(saved.messages);
  }

  async follow() {
    // A first request is answered at once, and so tells whether there is a connection.
    for (let last = null; ;) {
      try {
        last = await request("GET", `/chat?${this.query(last)}`);
      } catch (error) {
        last = null;
        // The service worker lets an address with a query through, so the server can sign us in.
        if (error.needsSignIn && !location.search) location.replace("/?sign-in");
        showNotice(error.needsSignIn ? "noCookies" : error.status ? "serverDown" : "offline");
        await beforeRetry();
        continue;
      }
      if (!$("#notice").hidden) retryNow();
      showNotice(null);
      if (location.search) history.replaceState(null, "", "/");
      await this.apply(last).catch(console.error);
    }
  }

  async forget() {
    this.keepOnly([]);
    await Promise.all([storage.clear("conversation"), storage.clearPictures()]);
  }

  /** Tells the server what we have, so that it answers when there is something else to show. */
  query(last) {
    const after = this.messages[this.messages.length - 1]?.id ?? 0;
    const known = last && { wait: true, language: last.language, busy: last.busy };
    return new URLSearchParams({ after, farmer: this.farmer ?? 0, ...known });
  }

  async apply(state) {
    if (state.erased) await this.onErased();
    else if (this.farmer && this.farmer !== state.farmer) await this.forget();
    this.farmer = state.farmer;
    if (state.words) translate(state.language, state.words);
    $("#typing").classList.toggle("expected", state.expects_text);
    showWorking(state);
    const dropped = this.keepOnly(state.kept);
    this.add(state.messages);
    if (state.words || dropped || state.messages.length) {
      const { farmer, messages } = this;
      storage.save("conversation", "latest", { farmer, messages, language: state.language, words });
    }
  }

  /** What the server no longer has, such as a deleted scan, leaves the phone too. */
  keepOnly(ids) {
    const dropped = this.messages.filter(({ id }) => !ids.includes(id));
    this.messages = this.messages.filter(({ id }) => ids.includes(id));
    this.cards.keepOnly(this.messages.map(cardOf));
    document.body.classList.toggle("started", this.messages.length > 0);
    return dropped.length > 0;
  }

  add(messages) {
    offerSpeech();
    if (!messages.length) return;
    this.messages.push(...messages);
    document.body.classList.add("started");
    messages.forEach((message) => this.cards.show(cardOf(message), message));
    const last = messages[messages.length - 1];
    this.cards.reveal(cardOf(last), Boolean(last.replaces));
  }
}

function showWorking({ busy, progress }) {
  const appears = busy && $("#working").hidden;
  $("#working").hidden = !busy;
  showProgress($("#working progress"), progress);
  if (appears) $("#working").scrollIntoView({ block: "nearest" });
}

function showNotice(word) {
  $("#notice").hidden = !word;
  if (word) $("#notice span").textContent = words[word];
}
