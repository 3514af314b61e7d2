// The page's own words. The server translates them.
import { $ } from "./dom.js";

export const words = JSON.parse($("#words").textContent);

export function translate(language, translated) {
  Object.assign(words, translated);
  document.documentElement.lang = language;
  for (const node of document.querySelectorAll("[data-word]")) {
    node.textContent = words[node.dataset.word];
  }
  for (const button of $("#languages").children) {
    button.setAttribute("aria-pressed", button.lang === language);
  }
  $("#typing input").placeholder = words.type;
  $("#typing input").setAttribute("aria-label", words.type);
}
