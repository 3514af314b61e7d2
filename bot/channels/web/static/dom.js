// Builds the page's elements. Text is always added as text, never as HTML.
const SVG = "http://www.w3.org/2000/svg";

export const $ = (selector) => document.querySelector(selector);

/** Replaces a node's children. Those that are false, null or empty are left out. */
export function fill(node, ...children) {
  node.textContent = "";
  node.append(...children.filter(Boolean));
  return node;
}

export function element(tag, properties, ...children) {
  return fill(Object.assign(document.createElement(tag), properties), ...children);
}

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  const use = svg.appendChild(document.createElementNS(SVG, "use"));
  use.setAttribute("href", $(`#icon-${name}`) ? `#icon-${name}` : "#icon-chat");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  return svg;
}

/** A round button with a picture alone. Screen readers get its name. */
export function iconButton(picture, name, onclick) {
  const label = element("span", { className: "unseen" }, name);
  return element("button", { className: "round", onclick }, icon(picture), label);
}

/** With no share, the bar only shows that something is going on. */
export function showProgress(bar, share) {
  if (share) bar.value = share;
  else bar.removeAttribute("value");
}

let toastTimer;

export function toast(text) {
  Object.assign($("#toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), 2000 + 70 * text.length);
}
