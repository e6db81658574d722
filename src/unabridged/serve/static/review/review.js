// The review screen: it joins the list, the editor and the tools.

import { call } from "../api.js";
import { chord, fromTemplate, languageName, reported, toast } from "../dom.js";
import { outbox } from "../outbox.js";
import { downloadChecked } from "./download.js";
import { Editor } from "./editor.js";
import { Listing } from "./listing.js";
import { drawLeftOut, drawProgress } from "./progress.js";
import { ReplaceDialog } from "./replace.js";
import { Rows, keepClearOfBars, rowOf } from "./rows.js";
import { TermDialog } from "./term.js";
import { Work } from "./work.js";

const DOUBLE_TAP_MS = 350;

export class Review {
  #parts = fromTemplate("review");
  /** Until the user does something, the list may sort itself when the last risk comes in. */
  #begun = false;
  /** @type {Promise<void> | null} */
  #drawing = null;

  /** @param {HTMLElement} view @param {string} id @param {AbortSignal} signal */
  static async open(view, id, signal) {
    const work = new Work(id, signal);
    await work.load();
    if (!signal.aborted) new Review(work, view, signal);
  }

  /** @param {Work} work @param {HTMLElement} view @param {AbortSignal} signal */
  constructor(work, view, signal) {
    const parts = this.#parts;
    this.work = work;
    this.rows = new Rows(parts.rows, work, signal);
    this.listing = new Listing(parts, work);
    this.terms = new TermDialog(work, signal);
    this.replacing = new ReplaceDialog(work);
    const { name, source, target } = work.summary;
    document.title = `${name} · Unabridged`;
    parts.name.textContent = name;
    parts.sourceName.textContent = languageName(source);
    parts.targetName.textContent = languageName(target);
    drawLeftOut(parts, work);
    this.#listenToList(signal);
    this.#listenToTools(signal);
    view.replaceChildren(parts.content);
    keepClearOfBars(parts, signal);
    this.#begun = this.listing.keptPage > 0 || this.listing.linked in work.entries;
    this.#arrange(this.listing.keptPage);
    if (this.listing.linked in work.entries) this.#reveal(this.listing.linked);
    else this.#resume();
    work.follow(signal);
  }

  get #editor() {
    return this.rows.editor;
  }

  /** @param {AbortSignal} signal */
  #listenToList(signal) {
    const parts = this.#parts;
    const { work, listing } = this;
    work.addEventListener("change", (event) => this.#changed(/** @type {CustomEvent} */ (event).detail), { signal });
    signal.addEventListener("abort", () => this.#editor?.close());
    for (const kind of ["keydown", "pointerdown", "wheel"]) {
      addEventListener(kind, () => (this.#begun = true), { signal, capture: true, passive: true });
    }
    parts.rows.addEventListener("pointermove", (/** @type {PointerEvent} */ { movementX, movementY }) => {
      this.#begun ||= Boolean(movementX || movementY) && !work.summary.waiting;
    });
    parts.order.onchange = parts.filter.onchange = parts.search.oninput = () => this.#arrange();
    parts.sort.onclick = () => (this.#arrange(), this.#resume());
    parts.page.onchange = () => this.#turnTo(parts.page.selectedIndex);
    parts.previous.onclick = () => listing.page > 0 && this.#turnTo(listing.page - 1);
    parts.next.onclick = () => listing.page + 1 < parts.page.length && this.#turnTo(listing.page + 1);
    parts.rows.onclick = (/** @type {MouseEvent} */ event) => this.#clicked(event);
    parts.notice.onclick = (/** @type {MouseEvent} */ { target }) => {
      if (target instanceof HTMLButtonElement) this.#reveal(Number(target.value));
    };
  }

  /** @param {AbortSignal} signal */
  #listenToTools(signal) {
    const parts = this.#parts;
    const { work } = this;
    /** @type {Record<string, (editor: Editor) => void>} */
    const editing = {
      up: (editor) => editor.list.move(-1),
      down: (editor) => editor.list.move(1),
      complete: (editor) => editor.complete(),
      word: (editor) => editor.completeWord(),
      newline: (editor) => editor.write("\n", editor.input.selectionStart, editor.input.selectionEnd),
      tag: (editor) => editor.insertToken(),
      others: (editor) => editor.listAlternatives(),
      copy: (editor) => editor.write(work.entries[editor.number].segment.source),
      clear: (editor) => editor.write(""),
    };
    for (const [name, act] of Object.entries(editing)) {
      parts[name].onclick = () => (this.#editor ? act(this.#editor) : this.#resume());
    }
    let clickedAt = -Infinity;
    parts.accept.onclick = (/** @type {MouseEvent} */ { detail, timeStamp }) => {
      // The second half of a double click would accept the next segment unread.
      if (detail > 1 || (detail && timeStamp - clickedAt < DOUBLE_TAP_MS)) return;
      clickedAt = timeStamp;
      if (this.#editor) this.#editor.accept();
      else this.#resume();
    };
    // A tool takes neither the focus nor the selection, nor a phone's keyboard.
    parts.editing.onmousedown = (/** @type {Event} */ event) => event.preventDefault();
    parts.term.onclick = () => this.terms.open(this.#editor?.input);
    parts.replace.onclick = () => this.replacing.open(this.#editor?.input);
    parts.retranslate.onclick = reported(async () => {
      await call(`${work.path}/retranslate`, { method: "POST" });
      work.expectChanges();
    });
    parts.tmx.onclick = reported(() => downloadChecked(work, "tmx", () => {}));
    parts.download.onclick = reported(() => downloadChecked(work, "file", () => this.#listOnly("flagged")));
    addEventListener("keydown", (event) => this.#pressed(event), { signal });
  }

  /** @param {KeyboardEvent} event */
  #pressed(event) {
    const { search, term, replace } = this.#parts;
    // The open segment's shortcuts work from its flags too.
    const onFlag = event.target instanceof HTMLButtonElement && rowOf(event.target);
    if (onFlag && /^(Ctrl|Alt) /.test(chord(event))) this.#editor?.pressed(event);
    const idle = event.target === document.body || event.target === search;
    /** @type {Record<string, () => void>} */
    const actions = {
      "Ctrl g": () => term.click(),
      "Ctrl h": () => replace.click(),
      "Ctrl k": () => (search.focus(), search.select()),
      ...(idle && { Enter: () => this.#resume() }),
      // On a menu, that key opens it.
      ...(!(event.target instanceof HTMLSelectElement) && { "Alt ArrowDown": () => this.#resume() }),
    };
    const taken = event.defaultPrevented || event.isComposing || document.querySelector("dialog[open]");
    if (taken || !(chord(event) in actions)) return;
    event.preventDefault();
    actions[chord(event)]();
  }

  /** @param {MouseEvent} event */
  #clicked({ target }) {
    const row = rowOf(target);
    if (!row || !(target instanceof Element) || target.closest(".editor")) return;
    const number = Number(row.dataset.number);
    if (target instanceof HTMLButtonElement) {
      outbox.dismiss(this.work.place(number), target.value, !target.matches(".dismissed"));
    } else if (!row.contains(getSelection()?.anchorNode ?? null) || getSelection()?.isCollapsed) {
      if (number === this.#editor?.number) this.#editor.focus();
      else this.#edit(number, false);
    }
  }

  #arrange(page = 0) {
    this.listing.arrange();
    this.#turnTo(page);
  }

  /** @param {string} filter */
  #listOnly(filter) {
    Object.assign(this.#parts.filter, { value: filter });
    Object.assign(this.#parts.search, { value: "" });
    this.#arrange();
    this.#resume();
  }

  /** Open a segment, even if the filter hides it.
   * @param {number} number */
  #reveal(number) {
    if (!this.listing.numbers.includes(number)) this.#listOnly("all");
    this.#edit(number);
  }

  /** @param {number} page */
  #turnTo(page) {
    this.#stopEditing();
    this.listing.turnTo(page);
    this.rows.show(this.listing.onPage);
    scrollTo(0, 0);
    this.#draw();
  }

  /** @param {number | undefined} number */
  #edit(number, scroll = true) {
    if (number === undefined) return;
    const { rows, listing } = this;
    this.#stopEditing();
    if (!rows.get(number)) this.#turnTo(listing.pageOf(number));
    const place = listing.numbers.indexOf(number);
    rows.editor = new Editor(this.work, number, this.#parts, {
      move: (step) => this.#edit(listing.numbers[place + step]),
      done: () => this.#goOn(place + 1),
    });
    rows.refresh([number], false);
    rows.get(number)?.querySelector(".target")?.replaceChildren(rows.editor.element);
    rows.editor.focus();
    if (scroll) rows.get(number)?.scrollIntoView({ block: "nearest" });
    this.terms.opened(number);
    this.#draw();
  }

  #stopEditing() {
    const editor = this.#editor;
    if (!editor) return;
    this.rows.editor = null;
    editor.close();
    this.rows.refresh([editor.number], false);
  }

  #resume() {
    if (this.#editor) return this.#editor.focus();
    const { onPage } = this.listing;
    this.#edit(onPage.find((number) => this.work.state(number) !== "accepted") ?? onPage.at(0));
  }

  /** Edit the next segment that needs it, from this place in the list and round again.
   * @param {number} place */
  #goOn(place) {
    const { numbers } = this.listing;
    const isOpen = (/** @type {number} */ number) => this.work.state(number) !== "accepted";
    const next = numbers.slice(place).find(isOpen) ?? numbers.find(isOpen);
    if (next !== undefined) return this.#edit(next);
    this.#stopEditing();
    toast("Nothing in this list is left to review.");
    // Not the Download button, which the next Enter or space would press.
    this.#parts.top.focus({ preventScroll: true });
  }

  /** @param {{ numbers: number[], remote: boolean }} change */
  #changed({ numbers, remote }) {
    this.#editor?.update();
    this.rows.refresh(numbers, remote);
    if (this.listing.outdated && !this.#begun) {
      this.#arrange();
      this.#resume();
    }
    this.#draw();
  }

  /** One key may change several things, and this looks at every segment, so it waits for the last. */
  #draw() {
    this.#drawing ??= Promise.resolve().then(() => {
      this.#drawing = null;
      this.#parts.sort.hidden = !this.listing.outdated;
      drawProgress(this.#parts, this.work, this.#editor?.number);
    });
  }
}
