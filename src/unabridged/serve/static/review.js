// The list of a document's segments: order, filter, pages, progress, and which one is being edited.

import { download } from "./api.js";
import { counted, figure, fromTemplate, languageName, reported, say, toast } from "./dom.js";
import { Editor } from "./editor.js";
import { emptyRow, fillRow } from "./row.js";
import { Work } from "./work.js";

// Only one page of rows exists at a time, so a long document costs no more than a short one.
const PAGE = 100;
const LAST_ORDER = "unabridged.order";

const isOpen = (entry) => entry.state !== "accepted";
const FILTERS = {
  all: () => true,
  open: isOpen,
  flagged: (entry) => entry.findings.flags.length > 0,
  accepted: (entry) => !isOpen(entry),
};
const RANKS = {
  number: () => 0,
  risk: (entry) => (isOpen(entry) ? -entry.findings.risk : 1),
  quality: (entry) => (isOpen(entry) ? (entry.findings.quality ?? 101) : 102),
};

export class Review {
  #parts = fromTemplate("review");
  /** Segment numbers as listed. The list holds still while the user works down it. */
  #order = [];
  #page = 0;
  #rows = new Map();
  #editor = null;
  /** Whether the list was sorted before every segment had its risk, and whether work has begun. */
  #provisional = false;
  #begun = false;

  static async open(view, id, signal) {
    const work = new Work(id);
    await work.load(signal);
    new Review(work, view, signal);
  }

  constructor(work, view, signal) {
    this.work = work;
    const parts = this.#parts;
    const { name, source, target } = work.summary;
    document.title = `${name} · Unabridged`;
    parts.name.textContent = name;
    parts.sourceName.textContent = languageName(source);
    parts.targetName.textContent = languageName(target);
    parts.order.value = localStorage.getItem(LAST_ORDER) ?? "risk";
    this.#listen(signal);
    view.replaceChildren(parts.content);
    this.#arrange(true);
    work.saveAll();
    work.follow(signal);
  }

  #listen(signal) {
    const { work } = this;
    const parts = this.#parts;
    work.addEventListener("change", ({ detail }) => this.#changed(detail), { signal });
    parts.order.onchange = () => {
      localStorage.setItem(LAST_ORDER, parts.order.value);
      this.#arrange(false);
    };
    parts.filter.onchange = parts.search.oninput = () => this.#arrange(false);
    parts.search.onkeydown = (event) => event.key === "Enter" && (event.preventDefault(), this.#resume());
    parts.page.onchange = () => this.#turnTo(parts.page.selectedIndex);
    parts.previous.onclick = () => this.#turnTo(this.#page - 1);
    parts.next.onclick = () => this.#turnTo(this.#page + 1);
    parts.rows.onclick = ({ target }) => {
      const row = target.closest(".row");
      if (!row) return;
      this.#begun = true;
      if (target.closest(".editor") || getSelection().toString()) return;
      if (row.matches(".active")) this.#editor.focus();
      else this.#edit(Number(row.dataset.number));
    };
    parts.rows.addEventListener("keydown", () => (this.#begun = true), { capture: true });
    const resume = (event) => {
      if (event.target !== document.body || event.key !== "Enter") return;
      event.preventDefault();
      this.#resume();
    };
    addEventListener("keydown", resume, { signal });
    parts.retranslate.onclick = reported(() => work.retranslate());
    parts.tmx.onclick = reported(() => this.#download("tmx"));
    parts.download.onclick = reported(() => this.#download("file"));
    addEventListener("beforeunload", (event) => work.edits.size && event.preventDefault(), { signal });
    signal.addEventListener("abort", () => this.#editor?.close());
  }

  #arrange(editing) {
    const { entries, summary } = this.work;
    const { order, filter, search } = this.#parts;
    const wanted = search.value.trim().toLowerCase();
    const found = ({ segment, text }) =>
      [segment.source, text, segment.note ?? ""].some((one) => one.toLowerCase().includes(wanted));
    const rank = summary.waiting ? RANKS.number : RANKS[order.value];
    this.#order = entries
      .filter((entry) => FILTERS[filter.value](entry) && (!wanted || found(entry)))
      .sort((first, second) => rank(first) - rank(second))
      .map(({ number }) => number);
    this.#provisional = this.#unranked();
    const pages = Array.from({ length: Math.ceil(this.#order.length / PAGE) }, (_, page) => {
      const last = Math.min((page + 1) * PAGE, this.#order.length);
      return new Option(`${figure(page * PAGE + 1)}–${figure(last)} of ${figure(this.#order.length)}`);
    });
    this.#parts.page.replaceChildren(...pages);
    this.#parts.pager.hidden = pages.length < 2;
    this.#parts.nothing.hidden = pages.length > 0;
    this.#turnTo(0);
    if (editing) this.#resume();
    this.#drawProgress();
  }

  #unranked() {
    const { waiting, unjudged } = this.work.summary;
    return waiting + unjudged > 0;
  }

  #turnTo(page) {
    const parts = this.#parts;
    this.#stopEditing();
    this.#page = parts.page.selectedIndex = page;
    parts.previous.disabled = page === 0;
    parts.next.disabled = page + 1 >= parts.page.length;
    const numbers = this.#order.slice(page * PAGE, (page + 1) * PAGE);
    this.#rows = new Map(numbers.map((number) => [number, emptyRow(number)]));
    for (const row of this.#rows.values()) fillRow(row, this.work);
    parts.rows.replaceChildren(...this.#rows.values());
    scrollTo(0, 0);
  }

  #edit(number) {
    if (number === undefined) return;
    this.#stopEditing();
    if (!this.#rows.has(number)) this.#turnTo(Math.floor(this.#order.indexOf(number) / PAGE));
    const row = this.#rows.get(number);
    const place = this.#order.indexOf(number);
    this.#editor = new Editor(this.work, number, {
      move: (step) => this.#edit(this.#order[place + step]),
      done: () => this.#goOn(place + 1),
    });
    fillRow(row, this.work, this.#editor);
    row.querySelector(".target").replaceChildren(this.#editor.element);
    this.#editor.focus();
    row.scrollIntoView({ block: "nearest" });
  }

  #stopEditing() {
    const editor = this.#editor;
    if (!editor) return;
    this.#editor = null;
    editor.close();
    fillRow(this.#rows.get(editor.number), this.work);
  }

  #resume() {
    if (this.#editor) return this.#editor.focus();
    const open = this.#order.slice(this.#page * PAGE).find((number) => this.#needsWork(number));
    this.#edit(open ?? this.#order[this.#page * PAGE]);
  }

  /** Edit the next segment that needs it, from this place in the list and round again. */
  #goOn(place) {
    if (this.#provisional && !this.#unranked() && this.#parts.order.value !== "number") {
      return this.#arrange(true);
    }
    const round = [...this.#order.slice(place), ...this.#order.slice(0, place)];
    const next = round.find((number) => this.#needsWork(number));
    if (next !== undefined) return this.#edit(next);
    this.#stopEditing();
    toast("Every segment in this list is accepted.");
    this.#parts.download.focus();
  }

  #needsWork(number) {
    const edit = this.work.edits.get(number);
    return edit ? !edit.accept || this.work.inConflict(number) : isOpen(this.work.entries[number]);
  }

  #changed(numbers) {
    for (const number of numbers) {
      const row = this.#rows.get(number);
      if (!row) continue;
      const editing = number === this.#editor?.number;
      const target = row.querySelector(".target");
      const before = row.dataset.state === "machine" && target.textContent;
      fillRow(row, this.work, editing ? this.#editor : null);
      if (editing) this.#editor.update();
      else if (before) row.classList.toggle("fresh", before !== target.textContent);
    }
    if (this.#provisional && !this.#unranked() && !this.#begun) {
      this.#arrange(!this.#parts.top.contains(document.activeElement));
    }
    this.#drawProgress();
  }

  #drawProgress() {
    const { work } = this;
    const parts = this.#parts;
    const { segments, waiting, due, unjudged, learning } = work.summary;
    const accepted = work.entries.reduce((sum, entry) => sum + !isOpen(entry), 0);
    const [done, verb] = waiting ? [segments - waiting, "translated"] : [accepted, "accepted"];
    Object.assign(parts.progress, { max: segments, value: done, className: waiting ? "busy" : "" });
    say(parts.count, `${figure(done)} of ${figure(segments)} ${verb}`);
    const activities = [
      [due && waiting, "Translating…"],
      [learning, "Learning…"],
      [due, `Improving ${counted(due, "segment")}…`],
      [work.estimator === "loading", "Loading the quality estimator…"],
      [unjudged, `Checking ${counted(unjudged, "segment")}…`],
    ];
    say(parts.activity, activities.find(([going]) => going)?.[1]);
    const conflicts = [...work.edits.keys()].filter((number) => work.inConflict(number));
    const listed = conflicts.map((number) => number + 1).join(", ");
    say(
      parts.notice,
      (work.unreachable && `${work.unreachable} Unsaved edits stay in this tab; trying again.`) ||
        (listed && `Changed elsewhere too, so choose which text to keep: segment ${listed}.`) ||
        work.notice,
    );
    const stuck = work.unreachable || listed || [...work.edits.values()].some((edit) => edit.refused);
    say(parts.saved, !work.edits.size ? "All saved" : stuck ? "Not saved" : "Saving…");
  }

  async #download(what) {
    const { work } = this;
    await work.saveAll();
    const gaps = [
      work.edits.size && `${counted(work.edits.size, "edit")} could not be saved.`,
      what === "file" && work.summary.waiting && `${counted(work.summary.waiting, "segment")} will stay untranslated.`,
    ].filter(Boolean);
    if (gaps.length && !confirm(`${gaps.join(" ")} Download anyway?`)) return;
    await download(`${work.path}/${what}`);
  }
}
