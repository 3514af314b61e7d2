// The menu: every command with its picture, and erasing set apart at the bottom.
import { $, element, fill, icon } from "./dom.js";
import { words } from "./words.js";

const ERASE = "forget";

function setOpen(open) {
  $("#menu").hidden = !open;
  $("#open-menu").setAttribute("aria-expanded", open);
}

export function setUpMenu(say) {
  const item = (command) => {
    const label = words.commands[command];
    const onclick = () => say({ text: `/${command}` }, label);
    const className = command === ERASE ? "erase" : "";
    return element("button", { className, onclick }, icon(command), element("span", {}, label));
  };
  $("#open-menu").onclick = () => {
    const others = Object.keys(words.commands).filter((command) => command !== ERASE);
    fill($("#menu nav"), element("div", {}, ...others.map(item)), item(ERASE));
    setOpen($("#menu").hidden);
  };
  addEventListener("click", ({ target }) => target.closest("#open-menu") || setOpen(false));
  addEventListener("keydown", ({ key }) => key === "Escape" && setOpen(false));
}
