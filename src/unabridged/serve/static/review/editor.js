// Editing one segment. Each keystroke goes to the outbox, and nothing here waits for the server.

import { chord, element, fromTemplate, say, writtenIn } from "../dom.js";
import { outbox } from "../outbox.js";
import { differing, marked, targetMarks } from "./marks.js";
import { Suggestions } from "./suggestions.js";
import { firstWord, missing, problemWith } from "./tokens.js";

// Someone else's text waits for so long a pause in the typing.
const QUIET_MS = 2000;
// Grey words that have only just appeared cannot have been mistaken for typed ones.
const NOTICED_MS = 400;

/** A text area turns CR LF into LF, which is no edit. */
const asTyped = (/** @type {string} */ text) => text.replace(/\r\n?/g, "\n");

export class Editor {
  /** Once the user types, what is found in the text is mostly that it is unfinished. */
  typing = false;
  #parts = fromTemplate("editor");
  /** @type {Shown} The segment as it was when the field last agreed with it. */
  #seen;
  /** @type {Basis} */
  #basis;
  #value = "";
  #typedAt = -Infinity;
  #composing = false;
  /** The machine's newer text is offered once, so that it stays dismissed. */
  #offered = "";
  #timer = 0;

  /** @param {import("./work.js").Work} work @param {number} number @param {Parts} tools The buttons.
   * @param {{ move: (step: number) => void, done: () => void }} list `done` goes on from an accepted segment. */
  constructor(work, number, tools, list) {
    const parts = this.#parts;
    this.work = work;
    this.number = number;
    this.tools = tools;
    this.list = list;
    /** @type {HTMLElement} */
    this.element = parts.root;
    /** @type {HTMLTextAreaElement} */
    this.input = parts.input;
    this.suggestions = new Suggestions(parts, `${work.path}/segments/${number}`, () => this.#draw());
    for (const part of ["input", "sizer", "mirror", "offerText", "theirs"]) {
      Object.assign(parts[part], writtenIn(work.summary.target));
    }
    this.#seen = work.shown(number);
    this.#basis = this.#seen.basis;
    this.#value = this.input.value = asTyped(this.#seen.text);
    this.input.oninput = (event) => this.#typed(/** @type {InputEvent} */ (event).isComposing);
    this.input.addEventListener("compositionend", () => this.#typed(false));
    this.input.onkeydown = (event) => this.pressed(event);
    this.input.onkeyup = () => this.#caretMoved();
    // Touch has no Esc.
    this.input.onclick = () => this.suggestions.dismiss();
    parts.keepMine.onclick = () => this.#resolve(true);
    parts.takeTheirs.onclick = () => this.#resolve(false);
    say(parts.problem, this.#seen.problem && `This cannot be accepted: ${this.#seen.problem}`);
    this.#draw();
  }

  focus() {
    this.input.focus({ preventScroll: true });
  }

  close() {
    clearTimeout(this.#timer);
    this.suggestions.dismiss();
    if (this.typing) outbox.send();
  }

  /** The segment may have changed. A person's text comes in, and the machine's is only offered. */
  update() {
    const shown = this.work.shown(this.number);
    const watched = document.hasFocus() && document.activeElement === this.input;
    const byPerson = shown.state !== "machine" && shown.state !== "waiting";
    const quietIn = this.#composing ? QUIET_MS : this.#typedAt + QUIET_MS - performance.now();
    clearTimeout(this.#timer);
    if (asTyped(shown.text) === this.#value) {
      this.#agree(shown);
    } else if (watched && quietIn > 0) {
      this.#timer = setTimeout(() => this.update(), quietIn);
    } else if (!watched || byPerson || this.#seen.state !== "machine") {
      this.#value = this.input.value = asTyped(shown.text);
      this.typing = false;
      this.#basis = shown.basis;
      this.#agree(shown);
      this.suggestions.dismiss();
    } else if (shown.text !== this.#offered) {
      this.#offered = shown.text;
      this.suggestions.propose(shown.text, 0, "takes the newer translation");
    }
    this.#draw();
  }

  /** @param {Shown} shown */
  #agree(shown) {
    this.#seen = shown;
    const own = outbox.textAt(this.work.place(this.number))?.writer === this.#basis.writer;
    if (!own || !this.#basis.writer) this.#basis = shown.basis;
  }

  get #inConflict() {
    const { conflict, text } = this.work.shown(this.number);
    return conflict && asTyped(text) === this.#value;
  }

  #draw() {
    const parts = this.#parts;
    const { value, lang } = this.input;
    const shown = this.work.shown(this.number);
    const marks = value === shown.text && !this.typing ? targetMarks(shown) : {};
    // The last character keeps an empty last line from collapsing.
    parts.sizer.textContent = `${value}\u200b`;
    const ghost = element("span", { className: "ghost" }, this.suggestions.ghost, "\u200b");
    parts.mirror.replaceChildren(...marked(value, marks), ghost);
    this.suggestions.draw((text) => this.write(text));
    parts.conflict.hidden = !this.#inConflict;
    parts.theirs.replaceChildren(...differing(this.#inConflict ? this.work.entries[this.number].text : "", value, lang));
    this.tools.complete.ariaDisabled = String(!this.suggestions.offer);
    this.tools.word.ariaDisabled = String(!this.suggestions.ghost);
    this.tools.tag.ariaDisabled = String(!missing(shown, value).length);
  }

  /** @param {boolean} composing */
  #typed(composing) {
    const before = this.#value;
    [this.#value, this.#typedAt, this.typing] = [this.input.value, performance.now(), true];
    this.#composing = composing;
    say(this.#parts.problem, null);
    this.suggestions.typed(before, composing);
    if (this.#value !== before) this.#save(this.#value, false);
  }

  /** @param {string} text @param {boolean} accept */
  #save(text, accept) {
    const storable = text.toWellFormed().replaceAll("\0", "");
    [this.#basis] = outbox.write([{ ...this.work.place(this.number), ...this.#basis, text: storable, accept }]);
  }

  #caretMoved() {
    const from = this.suggestions.offer?.from;
    if (from && from !== this.input.selectionEnd) this.suggestions.dismiss();
  }

  complete() {
    const { offer } = this.suggestions;
    if (offer) this.write(offer.text, offer.from);
  }

  completeWord() {
    const { ghost } = this.suggestions;
    if (ghost) this.write(firstWord(this.#seen, ghost, this.input.lang), this.input.value.length);
  }

  async listAlternatives() {
    this.focus();
    say(this.#parts.problem, await this.suggestions.listAlternatives());
  }

  /** Replace a stretch as typing would, so that the browser's undo still works.
   * @param {string} text */
  write(text, start = 0, end = this.input.value.length) {
    this.focus();
    this.input.setSelectionRange(start, end);
    if (!document.execCommand(text ? "insertText" : "delete", false, text)) {
      this.input.setRangeText(text, start, end, "end");
      this.#typed(false);
    }
  }

  /** The next missing tag or placeholder. A pair of tags goes around the selection. */
  insertToken() {
    const { value, selectionStart: start, selectionEnd: end } = this.input;
    const [first, ...rest] = missing(this.#seen, value);
    if (!first) return;
    const closing = first.replace("<", "</");
    const wraps = start < end && first !== closing && rest.includes(closing);
    this.write(first + value.slice(start, end) + (wraps ? closing : ""), start, end);
  }

  accept() {
    const shown = this.work.shown(this.number);
    const same = asTyped(shown.text) === this.#value;
    if (this.#inConflict) return this.#parts.conflict.scrollIntoView({ block: "nearest" });
    if (shown.state === "waiting" && !this.#value) return;
    const whole = same ? shown.text : this.#value;
    const { source, translation } = shown.segment;
    const text = whole === translation || source !== source.trim() ? whole : whole.trim();
    const problem = (same && shown.problem) || problemWith(shown, text);
    this.suggestions.dismiss();
    if (problem) return say(this.#parts.problem, `This cannot be accepted: ${problem}`);
    if (!same || shown.state !== "accepted") this.#save(text, true);
    this.list.done();
  }

  /** @param {boolean} keepMine */
  #resolve(keepMine) {
    const edit = outbox.textAt(this.work.place(this.number));
    if (!edit) return;
    const { version } = this.work.entries[this.number];
    this.#typedAt = -Infinity;
    if (keepMine) outbox.write([{ ...edit, version, writer: undefined }]);
    else outbox.discard(edit);
    outbox.send();
    this.focus();
  }

  /** @param {KeyboardEvent} event */
  pressed(event) {
    // An input method has its own uses for these keys. Safari shows it only in the key code.
    const action = !event.isComposing && event.keyCode !== 229 && this.#actions()[chord(event)];
    if (!action) return;
    event.preventDefault();
    // A key held down must not accept segments unread.
    if (!(event.repeat && event.key === "Enter")) action();
  }

  /** @returns {Record<string, () => unknown>} */
  #actions() {
    const { suggestions } = this;
    const { offer, ghost, alternatives, choice } = suggestions;
    const forward = this.input.matches(":dir(rtl)") ? "Ctrl ArrowLeft" : "Ctrl ArrowRight";
    // Grey words look like part of the text, so they go before anything is accepted without them.
    const misleading = offer && /\p{L}/u.test(ghost) && performance.now() - offer.since > NOTICED_MS;
    return {
      Enter: () => (misleading ? suggestions.dismiss() : this.accept()),
      "Ctrl Enter": () => this.accept(),
      "Alt ArrowDown": () => this.list.move(1),
      "Alt ArrowUp": () => this.list.move(-1),
      "Ctrl .": () => this.listAlternatives(),
      "Ctrl ,": () => this.insertToken(),
      Escape: () => (say(this.#parts.problem, null), suggestions.dismiss()),
      ...(offer && { Tab: () => this.complete() }),
      ...(ghost && { [forward]: () => this.completeWord() }),
      ...(alternatives.length && {
        ArrowDown: () => suggestions.choose(1),
        ArrowUp: () => suggestions.choose(-1),
        Enter: () => this.write(alternatives[choice]),
      }),
    };
  }
}
