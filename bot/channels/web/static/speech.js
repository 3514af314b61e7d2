// Reads a card aloud with the phone's own voice, where it has one for the language.
import { iconButton } from "./dom.js";
import { words } from "./words.js";

const speech = window.speechSynthesis;
const PICTURES = /[\p{Extended_Pictographic}•]|\uFE0F/gu;
// Android still has an old code for Indonesian, and some engines call Chinese "cmn".
const ALIASES = { in: "id", cmn: "zh" };
let reading = null;

function voice() {
  const matching = (speech?.getVoices() ?? []).filter(({ lang }) => {
    const [code] = lang.toLowerCase().split(/[-_]/);
    return (ALIASES[code] ?? code) === document.documentElement.lang && !/[-_]HK/.test(lang);
  });
  return matching.find(({ localService }) => localService) ?? matching[0];
}

/** Shows or hides all the buttons. Phones list their voices some time after the page loads. */
export function offerSpeech() {
  document.body.classList.toggle("can-speak", Boolean(voice()));
}

export function speakButton(texts) {
  const button = iconButton("speak", words.listen, () => {
    const again = reading?.button === button;
    stopReading();
    if (!again) read(button, texts);
  });
  button.classList.add("speak");
  button.setAttribute("aria-pressed", false);
  return button;
}

export function stopReadingIn(card) {
  if (reading && card.contains(reading.button)) stopReading();
}

function stopReading() {
  reading?.button.setAttribute("aria-pressed", false);
  reading = null;
  speech?.cancel();
}

function read(button, texts) {
  const chosen = voice();
  // A line at a time, since engines cut a long utterance short.
  const lines = texts
    .join("\n")
    .replace(PICTURES, "")
    .split("\n")
    .map((line) => line.trim());
  const utterances = lines.filter(Boolean).map((line) => {
    const utterance = new SpeechSynthesisUtterance(line);
    return Object.assign(utterance, { voice: chosen, lang: chosen.lang, rate: 0.9 });
  });
  const last = utterances[utterances.length - 1];
  if (!last) return;
  reading = { button, last };
  last.onend = last.onerror = () => reading?.last === last && stopReading();
  button.setAttribute("aria-pressed", true);
  utterances.forEach((utterance) => speech.speak(utterance));
}

if (speech) speech.onvoiceschanged = offerSpeech;
