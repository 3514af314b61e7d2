// Shows the server's messages as cards. What they say and offer is the server's business.
import { $, element, fill, toast } from "./dom.js";
import { attachmentView, picture } from "./pictures.js";
import { speakButton, stopReadingIn } from "./speech.js";
import { dropPicture } from "./storage.js";
import { words } from "./words.js";

const MARGIN = 10;

const dropPicturesOf = (node) =>
  node.querySelectorAll("img").forEach(({ src }) => dropPicture(src));

export class Cards {
  /** `say(said, label)` sends something to the server. */
  constructor(say) {
    this.say = say;
    this.shown = new Map();
  }

  /** Adds a card, or rewrites the one with this id. */
  show(id, message) {
    if (!this.shown.has(id)) {
      const article = element(
        "article",
        {},
        element("div", {}),
        element("div", { className: "body" }),
      );
      this.shown.set(id, { article: $("#chat").appendChild(article) });
    }
    const card = this.shown.get(id);
    const [media, body] = card.article.children;
    const { attachment } = message;
    // An unchanged picture is not fetched again, and a clip plays on.
    if (attachment?.name !== card.attachmentName) {
      dropPicturesOf(media);
      fill(media, attachment && attachmentView(attachment, message.title));
      card.attachmentName = attachment?.name;
    }
    card.article.classList.toggle("echo", Boolean(message.echo));
    stopReadingIn(body);
    fill(body, ...this.words(message), ...this.buttons(id, message));
  }

  /** Shows the words and first buttons (all, of a rewritten card), and what fits of the picture. */
  reveal(id, rewritten) {
    const { article } = this.shown.get(id);
    const [main, body] = [$("main"), article.lastChild];
    const last = (!rewritten && body.querySelector(".row, .options")) || body;
    const least = last.offsetTop + last.offsetHeight + MARGIN - main.clientHeight;
    const wanted = rewritten ? main.scrollTop : article.offsetTop - MARGIN;
    main.scrollTop = Math.min(Math.max(wanted, least), body.offsetTop - MARGIN);
  }

  /** Marks the buttons whose taps are still on their way. Their cards take no other tap. */
  markPending(taps) {
    for (const [id, { article }] of this.shown) {
      const tap = taps.find(({ message }) => message === id)?.tap;
      for (const button of article.querySelectorAll("button[value]")) {
        button.disabled = Boolean(tap);
        button.classList.toggle("pending", button.value === tap);
      }
    }
  }

  keepOnly(ids) {
    for (const [id, { article }] of this.shown) {
      if (ids.includes(id)) continue;
      stopReadingIn(article);
      dropPicturesOf(article);
      article.remove();
      this.shown.delete(id);
    }
  }

  words({ title, text, buttons = [], echo }) {
    const options = buttons.flat().map((button) => button.text);
    return [
      (title || text) && !echo && speakButton([title, text, ...options].filter(Boolean)),
      title && element("h2", {}, title),
      ...(text ? text.split("\n\n") : []).map((part) =>
        element("p", {}, ...this.withCommands(part)),
      ),
    ];
  }

  /** As in Telegram, a command in a message can be tapped. */
  withCommands(text) {
    return text.split(/(\/[a-z]+)/).map((part) => {
      if (part[0] !== "/" || !Object.keys(words.commands).includes(part.slice(1))) return part;
      const onclick = () => this.say({ text: part }, part);
      return element("button", { className: "command", onclick }, part);
    });
  }

  /** Neighbouring rows of drawings become one grid. */
  buttons(id, { buttons = [], location_button: locationButton }) {
    const groups = [];
    for (const row of buttons) {
      const className = row.some((button) => button.picture) ? "options" : `row of-${row.length}`;
      if (className !== "options" || groups[groups.length - 1]?.className !== "options") {
        groups.push(element("div", { className }));
      }
      groups[groups.length - 1].append(...row.map((button) => this.button(id, button)));
    }
    if (locationButton) {
      const onclick = () => this.shareLocation(locationButton);
      groups.push(
        element("div", { className: "row" }, element("button", { onclick }, locationButton)),
      );
    }
    return groups;
  }

  button(id, { text, action, picture: drawing }) {
    const onclick = () => this.say({ tap: action, message: id }, text);
    return element(
      "button",
      { value: action, onclick },
      drawing && picture(`/drawings/${drawing}.svg`, "drawing"),
      element("span", {}, text),
    );
  }

  shareLocation(label) {
    navigator.geolocation.getCurrentPosition(
      ({ coords }) => this.say({ place: [coords.latitude, coords.longitude] }, label),
      () => toast(words.noLocation),
      { timeout: 30000 },
    );
  }
}
