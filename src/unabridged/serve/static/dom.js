// Building the page. Text only ever enters it as text nodes and attribute values, never as HTML.

const RIGHT_TO_LEFT = new Set(["Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm", "Rohg"]);
const LANGUAGE_NAMES = new Intl.DisplayNames("en", { type: "language" });
const TOAST_MS = 7000;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

/** A copy of a template, and its elements by their `data-part`. */
export function fromTemplate(id) {
  const content = document.getElementById(id).content.cloneNode(true);
  const parts = [...content.querySelectorAll("[data-part]")].map((one) => [one.dataset.part, one]);
  return { content, ...Object.fromEntries(parts) };
}

/** Show a message in an element, or hide the element if there is none. */
export function say(target, message) {
  if (target.textContent !== (message ?? "")) target.textContent = message ?? "";
  target.hidden = !message;
}

let toastTimer;
export function toast(message) {
  const box = document.getElementById("toast");
  say(box, message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => say(box, null), TOAST_MS);
}

/** An event handler whose failure is shown to the user. */
export function reported(action) {
  return (...values) => action(...values).catch((error) => toast(error.message));
}

/** The properties that give text in a language its fonts and its direction. */
export function writtenIn(code) {
  const script = new Intl.Locale(code).maximize().script;
  return { lang: code, dir: RIGHT_TO_LEFT.has(script) ? "rtl" : "auto" };
}

export const languageName = (code) => LANGUAGE_NAMES.of(code);
export const pairName = ({ source, target }) => `${languageName(source)} → ${languageName(target)}`;
export const figure = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
