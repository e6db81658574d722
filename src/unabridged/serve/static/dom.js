// Building the page. Text only ever enters it as text nodes and attribute values, never as HTML.

const RIGHT_TO_LEFT = new Set(["Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm", "Rohg"]);
const LANGUAGE_NAMES = new Intl.DisplayNames("en", { type: "language" });
const TOAST_MS = 7000;

/** @typedef {Node | string | false | null | undefined} Child */

/** @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[NoInfer<Tag>]>} properties @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]} */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) made.append(child);
  return made;
}

/** @param {ParentNode} root @returns {Parts} */
function named(root) {
  const parts = [...root.querySelectorAll("[data-part]")];
  return Object.fromEntries(parts.map((one) => [one.getAttribute("data-part"), one]));
}

/** A copy of a template as `content`, and its elements by their `data-part`.
 * @param {string} id @returns {Parts} */
export function fromTemplate(id) {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById(id));
  const content = document.importNode(template.content, true);
  return { content, ...named(content) };
}

/** A dialog, and its elements by their `data-part`. One that is called `close` closes it.
 * @param {string} id @returns {Parts} */
export function partsOf(id) {
  const dialog = /** @type {HTMLDialogElement} */ (document.getElementById(id));
  const parts = named(dialog);
  if (parts.close) parts.close.onclick = () => dialog.close();
  return { dialog, ...parts };
}

/** Give `target` the children of `fresh`. If they are the same, focus and selection stay.
 * @param {Element} target @param {Child[]} children */
export function redraw(target, ...children) {
  const fresh = [...element("div", {}, ...children).childNodes];
  const old = target.childNodes;
  if (fresh.length === old.length && fresh.every((node, at) => node.isEqualNode(old[at]))) return;
  target.replaceChildren(...fresh);
}

/** Show a message in an element, or hide the element if there is none.
 * @param {HTMLElement} target @param {string | false | null | undefined} message */
export function say(target, message) {
  redraw(target, message);
  target.hidden = !message;
}

let toastTimer = 0;
/** @param {string} message */
export function toast(message) {
  const box = /** @type {HTMLElement} */ (document.getElementById("toast"));
  say(box, message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => say(box, null), TOAST_MS);
}

export const messageOf = (/** @type {unknown} */ error) => /** @type {Error} */ (error).message;

/** An event handler whose failure is shown to the user.
 * @param {() => Promise<unknown>} action */
export function reported(action) {
  return () => action().catch((error) => toast(error.message));
}

/** The properties that give text in a language its fonts and its direction.
 * @param {string} code */
export function writtenIn(code) {
  const { script = "" } = new Intl.Locale(code).maximize();
  return { lang: code, dir: RIGHT_TO_LEFT.has(script) ? "rtl" : "auto" };
}

/** A key with its modifiers, such as "Ctrl Enter". Cmd does for Ctrl.
 * @param {KeyboardEvent} event */
export function chord({ ctrlKey, metaKey, altKey, shiftKey, key = "", code }) {
  // In a layout of another script, such as Russian or Arabic, a key goes by its place.
  if (/^[^ -~]$/u.test(key)) key = { Comma: ",", Period: "." }[code] ?? code.replace("Key", "");
  // A French keyboard has its full stop under Shift.
  const shifted = shiftKey && !/^[.,]$/.test(key);
  const name = key.length === 1 ? key.toLowerCase() : key;
  return [(ctrlKey || metaKey) && "Ctrl", altKey && "Alt", shifted && "Shift", name].filter(Boolean).join(" ");
}

/** @param {number} delay */
export const pause = (delay) => new Promise((resolve) => setTimeout(resolve, delay));
/** @param {string} code */
export const languageName = (code) => LANGUAGE_NAMES.of(code) ?? code;
/** @param {LanguagePair} pair */
export const pairName = ({ source, target }) => `${languageName(source)} → ${languageName(target)}`;
/** @param {number} number */
export const figure = (number) => number.toLocaleString("en");
/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
