// The keyboard, and a few comforts. Every page also works without this.

const isTyping = (element) =>
  element.matches("textarea, select, input:not([type=checkbox], [type=radio])");

// A key presses the button or link that names it, or puts the cursor in the field that does.
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.repeat || event.altKey || event.isComposing) return;
  const withControl = event.ctrlKey || event.metaKey;
  if (key === "Enter" && target.matches(withControl ? "textarea" : "[data-enter]")) {
    event.preventDefault();
    target.form.requestSubmit();
  } else if (isTyping(target)) {
    if (key === "Escape") target.blur();
  } else if (!withControl) {
    const named = document.querySelector(`[data-key="${CSS.escape(key.toLowerCase())}"]`);
    if (!named) return;
    event.preventDefault();
    if (isTyping(named)) named.focus();
    else named.click();
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) {
    event.preventDefault();
  } else if (form.method === "post" && !form.classList.contains("download")) {
    form.ariaBusy = "true";
  }
});

// The back button brings a page back as it was left.
window.addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

document.addEventListener("click", (event) => {
  if (event.target.matches("[data-select]")) event.target.select();
  if (event.target.matches("[data-back]") && history.length > 1) {
    event.preventDefault();
    history.back();
  }
});

// A group has one label, from its buttons or its list. A photo in it may have one of its own.
document.addEventListener("change", ({ target }) => {
  const tile = target.closest(".tile");
  const chips = target.closest(".chips");
  if (tile) {
    for (const box of tile.querySelectorAll("[type=checkbox]")) {
      if (box !== target) box.checked = box.name === "kept";
    }
  } else if (chips && target.type === "radio") {
    chips.querySelector("select").value = "";
  } else if (chips) {
    for (const radio of chips.querySelectorAll("input")) {
      radio.checked = !target.value && radio.defaultChecked;
    }
  }
});
