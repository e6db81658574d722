// One document's segments: what the server has, with what the outbox holds on top.

import { Refused, call } from "../api.js";
import { messageOf } from "../dom.js";
import { outbox } from "../outbox.js";

const BUSY_POLL_MS = 600;
const IDLE_POLL_MS = 2500;

/** @type {Findings} */
const UNCHECKED = { flags: [], risk: 0, match: 0, quality: null };

const isUntouched = (/** @type {Entry} */ { state }) => state === "machine" || state === "waiting";
/** Plural forms may share a source, and are not equal. The server has the same rule. */
const likeness = (/** @type {Segment} */ { source, syntax, count }) => `${syntax} ${count} ${source}`;

/** Its "change" event has `{ numbers, remote }`: the segments, and whether the server changed them. */
export class Work extends EventTarget {
  /** @type {Entry[]} */
  entries = [];
  summary = /** @type {Summary} */ ({ clock: -1 });
  /** @type {Record<string, string>} What each flag means. */
  meanings = {};
  /** @type {{ key: string, text: string, reason: string }[]} */
  leftOut = [];
  /** @type {string | null} */
  notice = null;
  /** @type {string | null} */
  unreachable = null;
  estimator = "";
  deleted = false;
  /** @type {Map<string, Entry[]>} */
  #equal = new Map();
  /** @type {Map<number, string>} Texts from equal segments, whose acceptance is in the outbox. */
  #fills = new Map();
  /** @type {Set<number>} The segments that have something in the outbox. */
  #edited = new Set();
  #wake = () => {};

  /** @param {string} id @param {AbortSignal} signal */
  constructor(id, signal) {
    super();
    this.id = id;
    this.path = `api/documents/${id}`;
    outbox.addEventListener("change", (event) => this.#heard(/** @type {CustomEvent} */ (event).detail), { signal });
  }

  async load() {
    const first = this.summary.clock < 0;
    const answer = await call(`${this.path}?since=${this.summary.clock}`, first ? { signal: null } : {});
    if (answer.document.clock < this.summary.clock) return;
    const { notice, estimator } = answer;
    Object.assign(this, { summary: answer.document, meanings: answer.flags, notice, estimator, unreachable: null });
    const numbers = this.#take(answer.entries);
    if (first) {
      this.leftOut = answer.left_out;
      this.#equal = Map.groupBy(this.entries, ({ segment }) => likeness(segment));
      this.#refill();
    }
    this.#tell(numbers, true);
  }

  /** Fetch changes until `signal` ends it, or the document is deleted.
   * @param {AbortSignal} signal */
  async follow(signal) {
    document.addEventListener("visibilitychange", () => this.#wake(), { signal });
    while (!signal.aborted && !this.deleted) {
      const { due, unjudged, learning } = this.summary;
      await new Promise((resolve) => {
        this.#wake = () => resolve(null);
        setTimeout(resolve, due || unjudged || learning || this.unreachable ? BUSY_POLL_MS : IDLE_POLL_MS);
      });
      if (document.hidden || signal.aborted) continue;
      await this.load().catch((error) => {
        this.deleted = error instanceof Refused && error.status === 404;
        this.unreachable = messageOf(error);
        this.#tell([], true);
      });
    }
  }

  /** There will soon be news. */
  expectChanges() {
    setTimeout(() => this.#wake(), BUSY_POLL_MS / 2);
  }

  /** @param {number} number */
  place(number) {
    return { document: this.id, number };
  }

  /** @param {number} number @returns {Shown} */
  shown(number) {
    const entry = this.entries[number];
    const shown = { ...entry, basis: { version: entry.version, seen: {} }, conflict: false };
    for (const edit of outbox.at(this.place(number))) {
      if (!("flag" in edit)) continue;
      shown.dismissed = [...shown.dismissed.filter((flag) => flag !== edit.flag), ...(edit.dismissed ? [edit.flag] : [])];
    }
    const edit = outbox.textAt(this.place(number));
    const fill = this.#fills.get(number);
    if (edit) {
      const { text, version, seen } = edit;
      const conflict = outbox.refusal(edit)?.status === 409;
      const state = conflict ? "draft" : edit.accept ? "accepted" : edit.revert ? "machine" : "draft";
      const findings = text === entry.text ? entry.findings : UNCHECKED;
      return { ...shown, text, state, findings, conflict, problem: null, basis: { version, seen } };
    }
    if (fill === undefined || !isUntouched(entry)) return shown;
    return { ...shown, text: fill, state: "machine", findings: { ...UNCHECKED, match: 1 } };
  }

  all() {
    return this.entries.map(({ number }) => this.shown(number));
  }

  /** Only the state, which is quicker for a whole document.
   * @param {number} number */
  state(number) {
    return (this.#edited.has(number) ? this.shown(number) : this.entries[number]).state;
  }

  /** @param {import("../outbox.js").News} news */
  #heard({ added = [], removed = [], document, entries = [] }) {
    const saved = document === this.id ? entries : [];
    const numbers = [...added, ...removed].filter((edit) => edit.document === this.id).map(({ number }) => number);
    numbers.push(...this.#take(saved));
    // The server has filled these too, and the next poll would tell of it too late.
    for (const { text, clock, segment } of saved.filter(({ state }) => state === "accepted")) {
      for (const { number } of this.#equal.get(likeness(segment)) ?? []) {
        const entry = this.entries[number];
        if (entry.clock >= clock || !isUntouched(entry) || this.#fills.get(number) !== text) continue;
        this.entries[number] = { ...entry, text, clock, state: "machine", findings: { ...UNCHECKED, match: 1 } };
      }
    }
    if (saved.length) this.expectChanges();
    if (this.summary.clock >= 0) this.#tell([...numbers, ...this.#refill()], false);
  }

  /** Gives the numbers of the segments whose fill has changed. */
  #refill() {
    const before = this.#fills;
    this.#fills = new Map();
    const own = outbox.edits.filter((edit) => edit.document === this.id);
    this.#edited = new Set(own.map(({ number }) => number));
    for (const edit of own) {
      if (!("text" in edit) || !edit.accept || outbox.refusal(edit)) continue;
      const segment = this.entries[edit.number]?.segment;
      for (const { number } of (segment && this.#equal.get(likeness(segment))) ?? []) this.#fills.set(number, edit.text);
    }
    return [...before.keys(), ...this.#fills.keys()].filter((number) => before.get(number) !== this.#fills.get(number));
  }

  /** Answers can overtake each other, so an older entry never replaces a newer.
   * The version counts too, as a filled segment's clock is a guess, wrong if someone else had edited it.
   * @param {Entry[]} entries */
  #take(entries) {
    const newer = entries.filter(({ number, clock, version }) => {
      const known = this.entries[number];
      return !known || clock >= known.clock || version > known.version;
    });
    for (const entry of newer) this.entries[entry.number] = entry;
    return newer.map(({ number }) => number);
  }

  /** @param {number[]} numbers @param {boolean} remote */
  #tell(numbers, remote) {
    this.dispatchEvent(new CustomEvent("change", { detail: { numbers, remote } }));
  }
}

/** The flags that nobody has dismissed.
 * @param {Entry} entry */
export function openFlags({ findings, dismissed }) {
  return findings.flags.filter((flag) => !dismissed.includes(flag));
}
