// Shows what has not reached the server yet.
import { $, element, fill, icon, iconButton } from "./dom.js";
import { words } from "./words.js";

const rows = new Map();

export function showWaiting(queue) {
  // A tap that goes through at once needs no row.
  const shown = queue.items.filter(
    ({ kept, resumed }) => kept.files || resumed || !navigator.onLine,
  );
  for (const [item, row] of rows) {
    if (shown.includes(item)) continue;
    URL.revokeObjectURL(row.querySelector("img")?.src);
    row.remove();
    rows.delete(item);
  }
  for (const item of shown) {
    const isNew = !rows.has(item);
    if (isNew) rows.set(item, $("#queue").appendChild(newRow(queue, item)));
    update(rows.get(item), item);
    if (isNew) rows.get(item).scrollIntoView({ block: "nearest" });
  }
}

function newRow(queue, item) {
  const { files, label } = item.kept;
  const picture = !files ? "chat" : files[0].blob.type.startsWith("video/") ? "film" : "gallery";
  const count = files?.length > 1 && element("b", {}, String(files.length));
  const retry = iconButton("again", words.retry, () => queue.retry(item));
  retry.classList.add("retry");
  return element(
    "li",
    {},
    element("div", { className: "preview" }, icon(picture), count),
    element("div", {}, label && element("b", {}, label), element("p", {}), element("progress", {})),
    retry,
    iconButton("close", words.cancel, () => queue.cancel(item)),
  );
}

function update(row, item) {
  row.className = item.state;
  fill(row.querySelector("p"), status(item));
  Object.assign(row.querySelector("progress"), { value: item.share, hidden: !item.share });
  row.querySelector(".retry").hidden = item.state !== "refused";
  const { files, shrunk } = item.kept;
  if (shrunk && files[0].blob.type.startsWith("image/") && !row.querySelector("img")) {
    const onerror = ({ target }) => (target.hidden = true);
    const src = URL.createObjectURL(files[0].blob);
    row.querySelector(".preview").prepend(element("img", { src, alt: "", onerror }));
  }
}

function status({ state, status, share, unsaved }) {
  if (state === "refused")
    return { 413: words.tooLarge, 429: words.tooMany }[status] ?? words.failed;
  if (state === "waiting") return unsaved ? words.keepOpen : words.waiting;
  return share ? `${words.sending} ${Math.floor(100 * share)}%` : words.sending;
}
