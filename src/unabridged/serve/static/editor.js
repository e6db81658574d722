// Editing one segment: completion, alternatives, tags and conflicts.

import { call } from "./api.js";
import { element, fromTemplate, say, writtenIn } from "./dom.js";
import { TAG, differing, marked, targetMarks } from "./marks.js";

const COMPLETE_MS = 200;

export class Editor {
  /** Once the user types, what is found in the text is mostly that it is unfinished. */
  typing = false;
  #parts = fromTemplate("editor");
  /** What Tab would put in: { text, from, label }. It replaces all from that index on. */
  #offer = null;
  #alternatives = [];
  #best = "";
  #choice = 0;
  #asking = new AbortController();
  /** Whether the conflict on show holds nothing that the user typed, so that leaving may drop it. */
  #onlyRead = false;

  /** `move(step)` goes to a neighbour, and `done()` on from an accepted segment. */
  constructor(work, number, { move, done }) {
    Object.assign(this, { work, number, move, done, element: this.#parts.root });
    const parts = this.#parts;
    const { input } = parts;
    this.language = writtenIn(work.summary.target);
    for (const part of [input, parts.mirror, parts.offerText, parts.theirs]) {
      Object.assign(part, this.language);
    }
    input.value = work.text(number);
    this.seen = this.entry;
    input.oninput = (event) => this.#typed(event);
    input.addEventListener("compositionend", (event) => this.#typed(event));
    input.onkeydown = (event) => this.#pressed(event);
    input.onkeyup = input.onclick = () => this.#caretMoved();
    parts.offer.onclick = () => this.#takeOffer();
    parts.others.onclick = () => this.#listAlternatives();
    parts.copy.onclick = () => this.#write(this.entry.segment.source);
    parts.clear.onclick = () => this.#write("");
    parts.accept.onclick = () => this.#accept();
    parts.keepMine.onclick = () => this.#resolve(true);
    parts.takeTheirs.onclick = () => this.#resolve(false);
    this.#draw();
  }

  get entry() {
    return this.work.entries[this.number];
  }

  focus() {
    this.#parts.input.focus({ preventScroll: true });
  }

  close() {
    this.#asking.abort();
    if (this.#onlyRead) this.work.resolve(this.number, false);
    else this.work.saveAll();
  }

  /** The stored segment changed. The text under the user's eyes never changes unasked. */
  update() {
    const { entry, seen, work, number } = this;
    const { input } = this.#parts;
    const untouched = !work.edits.has(number);
    if (untouched && seen.state === "waiting") input.value = entry.text;
    else if (untouched && !this.#showsStored()) {
      if (entry.version !== seen.version) {
        this.#onlyRead = true;
        work.edit(number, input.value, seen.version);
      } else if (entry.text !== seen.text) {
        this.#offer = { text: entry.text, from: 0, label: "takes the newer translation" };
      }
    }
    this.seen = entry;
    this.#draw();
  }

  /** A text area turns CR LF into LF, which is no edit. */
  #showsStored() {
    return this.#parts.input.value === this.entry.text.replace(/\r\n?/g, "\n");
  }

  #draw() {
    const parts = this.#parts;
    const { entry, work, number } = this;
    const { value } = parts.input;
    const offer = this.#offer;
    const inline = offer?.from === value.length;
    parts.mirror.replaceChildren(
      ...marked(value, value === entry.text && !this.typing ? targetMarks(entry.findings) : {}),
      // The last character keeps an empty last line from collapsing.
      element("span", { className: "ghost" }, inline && offer.text, "\u200b"),
    );
    parts.offer.hidden = !offer || inline;
    parts.offerLabel.textContent = offer?.label ?? "";
    parts.offerText.replaceChildren(...this.#compared(offer?.text ?? ""));
    parts.conflict.hidden = !work.inConflict(number);
    parts.theirs.replaceChildren(...this.#compared(parts.conflict.hidden ? "" : entry.text));
    say(parts.problem, work.problems.get(number));
    parts.alternatives.hidden = !this.#alternatives.length;
    parts.alternatives.replaceChildren(...this.#alternatives.map((text, at) => this.#option(text, at)));
  }

  #compared(text) {
    return differing(text, this.#parts.input.value, this.language.lang);
  }

  #option(text, place) {
    const properties = {
      className: "text",
      role: "option",
      ariaSelected: String(place === this.#choice),
      onclick: () => this.#write(text),
    };
    const nodes = differing(text, this.#best, this.language.lang);
    return element("div", { ...properties, ...this.language }, ...nodes);
  }

  #typed(event) {
    const { value, selectionEnd: caret } = this.#parts.input;
    const before = this.work.text(this.number);
    const foreseen = this.#offer && before.slice(0, this.#offer.from) + this.#offer.text;
    [this.typing, this.#onlyRead] = [true, false];
    this.work.edit(this.number, value, this.seen.version);
    this.#dismiss();
    const typed = value.slice(0, caret);
    if (!typed.trim() || event.isComposing) return;
    if (foreseen?.startsWith(typed)) this.#propose(foreseen.slice(caret), caret);
    else this.#complete(typed, this.#asking.signal);
  }

  async #complete(prefix, signal) {
    await new Promise((resolve) => setTimeout(resolve, COMPLETE_MS));
    // A completion is a convenience, so its failure interrupts nobody.
    const answer = await this.#ask("complete", { prefix }, signal).catch(() => null);
    if (answer && !signal.aborted) this.#propose(answer.completion, prefix.length);
  }

  #propose(text, from) {
    if (!text || text === this.#parts.input.value.slice(from)) return;
    this.#offer = { text, from, label: "replaces the rest with" };
    this.#draw();
  }

  #caretMoved() {
    if (this.#offer?.from && this.#offer.from !== this.#parts.input.selectionEnd) this.#dismiss();
  }

  #takeOffer(wordOnly = false) {
    const { text, from } = this.#offer;
    const pieces = new Intl.Segmenter(this.language.lang, { granularity: "word" }).segment(text);
    const word = wordOnly && [...pieces].find(({ isWordLike }) => isWordLike);
    this.#write(word ? text.slice(0, word.index + word.segment.length) : text, from);
  }

  async #listAlternatives() {
    this.#dismiss();
    this.focus();
    const { others, problem, input } = this.#parts;
    const { signal } = this.#asking;
    others.disabled = true;
    try {
      const { alternatives } = await this.#ask("alternatives", {}, signal);
      this.#alternatives = alternatives.filter((text) => text !== input.value);
      [this.#best, this.#choice] = [alternatives[0], 0];
      this.#draw();
      if (!this.#alternatives.length) say(problem, "The model has no other translation.");
      this.element.scrollIntoView({ block: "nearest" });
    } catch (error) {
      if (!signal.aborted) say(problem, error.message);
    }
    others.disabled = false;
  }

  #ask(what, json, signal) {
    return call(`${this.work.path}/segments/${this.number}/${what}`, { method: "POST", json, signal });
  }

  #dismiss() {
    this.#asking.abort();
    this.#asking = new AbortController();
    this.#offer = null;
    this.#alternatives = [];
    this.#draw();
  }

  /** Replace a stretch as typing would, so that the browser's undo still works. */
  #write(text, start = 0, end = this.#parts.input.value.length) {
    const { input } = this.#parts;
    this.focus();
    input.setSelectionRange(start, end);
    if (!document.execCommand(text ? "insertText" : "delete", false, text)) {
      input.setRangeText(text, start, end, "end");
      input.dispatchEvent(new Event("input"));
    }
  }

  #insertTag() {
    const { value, selectionStart: start, selectionEnd: end } = this.#parts.input;
    const { source, tags } = this.entry.segment;
    const missing = (tags.length ? source.match(TAG) : []).filter((tag) => !value.includes(tag));
    if (!missing.length) return;
    const closing = missing[0].replace("<", "</");
    const wraps = start < end && missing.includes(closing);
    this.#write(missing[0] + value.slice(start, end) + (wraps ? closing : ""), start, end);
  }

  async #accept() {
    const { work, number, entry } = this;
    const { value } = this.#parts.input;
    if (work.inConflict(number)) return this.#parts.keepMine.scrollIntoView({ block: "nearest" });
    if (entry.state === "waiting" && !value) return;
    this.#dismiss();
    const same = this.#showsStored();
    if (!same || entry.state !== "accepted" || work.edits.has(number)) {
      work.edit(number, same ? entry.text : value, this.seen.version, true);
      await work.saveAll();
    }
    const stuck = work.inConflict(number) || work.problems.has(number);
    if (!stuck && this.element.isConnected) this.done();
  }

  #resolve(keepMine) {
    this.#onlyRead = false;
    if (!keepMine) this.#parts.input.value = this.entry.text;
    this.work.resolve(this.number, keepMine);
    this.focus();
  }

  #pressed(event) {
    // An input method has its own uses for these keys. Safari shows it only in the key code.
    if (event.isComposing || event.keyCode === 229) return;
    const held = [event.ctrlKey || event.metaKey, event.altKey, event.shiftKey];
    const keys = [...["Ctrl", "Alt", "Shift"].filter((_, place) => held[place]), event.key];
    const action = this.#actions()[keys.join(" ")];
    if (!action) return;
    event.preventDefault();
    // A key held down must not accept segments unread.
    if (!(event.repeat && event.key === "Enter")) action();
  }

  #actions() {
    const { input } = this.#parts;
    const count = this.#alternatives.length;
    const choose = (step) => {
      this.#choice = (this.#choice + step + count) % count;
      this.#draw();
    };
    const forward = input.matches(":dir(rtl)") ? "Ctrl ArrowLeft" : "Ctrl ArrowRight";
    const inline = this.#offer?.from === input.value.length;
    // Grey words look like part of the text, so they go before anything is accepted without them.
    const misleading = inline && /\p{L}/u.test(this.#offer.text);
    return {
      Enter: () => (misleading ? this.#dismiss() : this.#accept()),
      "Ctrl Enter": () => this.#accept(),
      "Alt ArrowDown": () => this.move(1),
      "Alt ArrowUp": () => this.move(-1),
      "Ctrl .": () => this.#listAlternatives(),
      "Ctrl ,": () => this.#insertTag(),
      Escape: () => this.#dismiss(),
      ...(this.#offer && { Tab: () => this.#takeOffer() }),
      ...(inline && { [forward]: () => this.#takeOffer(true) }),
      ...(count && {
        ArrowDown: () => choose(1),
        ArrowUp: () => choose(-1),
        Enter: () => this.#write(this.#alternatives[this.#choice]),
      }),
    };
  }
}
