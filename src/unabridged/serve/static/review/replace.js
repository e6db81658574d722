// Find and replace in a document's translations, with undo.

import { counted, element, figure, partsOf, redraw, writtenIn } from "../dom.js";
import { outbox } from "../outbox.js";
import { differing } from "./marks.js";
import { escaped, tokenPattern } from "./tokens.js";

const PREVIEWED = 4;
const WORD = String.raw`[\p{L}\p{M}\p{N}]`;

/** @typedef {{ before: Shown, text: string }} Replacement */

export class ReplaceDialog {
  #parts = partsOf("replace");
  /** @type {Replacement[][]} */
  #done = [];

  /** @param {import("./work.js").Work} work */
  constructor(work) {
    const parts = this.#parts;
    this.work = work;
    for (const field of [parts.find, parts.with, parts.preview]) Object.assign(field, writtenIn(work.summary.target));
    parts.form.oninput = () => this.#draw();
    parts.form.onsubmit = (/** @type {Event} */ event) => (event.preventDefault(), this.#replaceAll());
    parts.undo.onclick = () => this.#undo();
  }

  /** @param {HTMLTextAreaElement | undefined} input The open translation, whose selection is sought. */
  open(input) {
    const { dialog, find } = this.#parts;
    find.value = input?.value.slice(input.selectionStart, input.selectionEnd) || find.value;
    this.#draw();
    dialog.showModal();
    find.select();
  }

  /** @returns {Replacement[]} */
  #plan() {
    const { find, with: substitute, matchCase, wholeWords } = this.#parts;
    if (!find.value) return [];
    const sought = wholeWords.checked ? `(?<!${WORD})${escaped(find.value)}(?!${WORD})` : escaped(find.value);
    const pattern = new RegExp(sought, matchCase.checked ? "gu" : "giu");
    return this.work
      .all()
      .filter(({ text, conflict }) => !conflict && text.search(pattern) >= 0)
      .map((before) => ({ before, text: replaced(before, pattern, substitute.value) }))
      .filter(({ before, text }) => text !== before.text);
  }

  /** An accepted segment stays so, and an untouched one becomes a draft. */
  #replaceAll() {
    const plan = this.#plan();
    if (!plan.length) return;
    this.#write(plan.map(({ before, text }) => [before, { text, accept: before.state === "accepted" }]));
    this.#done.push(plan);
    this.#draw(`Replaced in ${counted(plan.length, "segment")}.`);
  }

  /** A segment that has been edited since is left as it is. */
  #undo() {
    const plan = this.#done.pop();
    if (!plan) return;
    const intact = plan.filter(({ before, text }) => this.work.shown(before.number).text.trim() === text.trim());
    this.#write(
      intact.map(({ before: { number, text, state } }) => [
        this.work.shown(number),
        { text, accept: state === "accepted", revert: state === "machine" },
      ]),
    );
    const rest = plan.length - intact.length;
    this.#draw(`Undone in ${counted(intact.length, "segment")}.${rest ? ` ${figure(rest)} edited since, and left alone.` : ""}`);
  }

  /** @param {[Shown, Omit<Change, keyof Place>][]} changes */
  #write(changes) {
    outbox.write(changes.map(([{ number, basis }, change]) => ({ ...this.work.place(number), ...basis, ...change })));
    outbox.send();
  }

  /** @param {string} [outcome] */
  #draw(outcome) {
    const { status, preview, undo, find } = this.#parts;
    const plan = outcome ? [] : this.#plan();
    redraw(status, outcome ?? (find.value && `${counted(plan.length, "segment")} would change.`));
    const lines = plan.slice(0, PREVIEWED).map(({ before, text }) => {
      // A long segment is shown from a little before its first change.
      const at = text.split("").findIndex((unit, index) => unit !== before.text[index]);
      const excerpt = text.slice(Math.max(0, text.lastIndexOf(" ", at - 20))).trimStart();
      return element("li", {}, ...differing(excerpt.slice(0, 200), before.text, find.lang));
    });
    preview.replaceChildren(...lines);
    undo.ariaDisabled = String(!this.#done.length);
  }
}

/** Tags and placeholders are not words, so a match that cuts into one is passed over.
 * @param {Entry} entry @param {RegExp} pattern @param {string} substitute */
function replaced(entry, pattern, substitute) {
  const tokens = [...entry.text.matchAll(tokenPattern(entry))];
  return entry.text.replace(pattern, (found, start) => {
    const cuts = tokens.some(({ 0: token, index }) => index < start + found.length && start < index + token.length);
    return cuts ? found : substitute;
  });
}
