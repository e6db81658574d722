// One document's segments, kept in step with the server.
//
// What the user has typed but the server has not acknowledged is an edit. It names the version that
// it began from, so the server refuses it if another tab saved in between; it then stays here, as a
// conflict, until the user chooses. Edits are mirrored in sessionStorage, to outlive a reload.

import { call } from "./api.js";

const BUSY_POLL_MS = 600;
const IDLE_POLL_MS = 2500;
const DRAFT_MS = 1000;

export class Work extends EventTarget {
  entries = [];
  /** By segment number: { text, version, accept }. */
  edits = new Map();
  /** Why the server refused a segment's last save. */
  problems = new Map();
  unreachable = null;
  #saves = Promise.resolve();
  #sending = new Set();
  #draftTimer;
  #wake = () => {};

  constructor(id) {
    super();
    this.path = `api/documents/${id}`;
    this.edits = new Map(JSON.parse(sessionStorage.getItem(this.path)) ?? []);
  }

  async load(signal) {
    const since = this.summary ? `?since=${this.summary.clock}` : "";
    const answer = await call(this.path + since, { signal });
    const { notice, flags, estimator } = answer;
    Object.assign(this, { summary: answer.document, notice, flags, estimator, unreachable: null });
    this.#tell(answer.entries.filter((entry) => this.#take(entry)).map(({ number }) => number));
  }

  /** Fetch changes, and repeat saves that failed, until `signal` ends it. */
  async follow(signal) {
    document.addEventListener("visibilitychange", () => this.#wake(), { signal });
    while (!signal.aborted) {
      const { due, unjudged, learning } = this.summary;
      const busy = (due || unjudged || learning) && !this.unreachable;
      await new Promise((resolve) => {
        this.#wake = resolve;
        setTimeout(resolve, busy ? BUSY_POLL_MS : IDLE_POLL_MS);
      });
      const failed = this.unreachable;
      try {
        if (!document.hidden || failed) await this.load(signal);
        if (failed || document.hidden) await this.saveAll();
      } catch (error) {
        if (!signal.aborted) this.#fail(error);
      }
    }
  }

  text(number) {
    return (this.edits.get(number) ?? this.entries[number]).text;
  }

  inConflict(number) {
    const edit = this.edits.get(number);
    return Boolean(edit) && edit.version !== this.entries[number].version && !this.#sending.has(number);
  }

  /** `version` is the one that the user saw. It counts only when the edit is new. */
  edit(number, text, version, accept = false) {
    this.edits.set(number, { text, accept, version: this.edits.get(number)?.version ?? version });
    this.problems.delete(number);
    clearTimeout(this.#draftTimer);
    this.#draftTimer = setTimeout(() => this.saveAll(), DRAFT_MS);
    this.#tell([]);
  }

  resolve(number, keepMine) {
    if (keepMine) this.edits.get(number).version = this.entries[number].version;
    else this.edits.delete(number);
    this.#tell([number]);
    return this.saveAll();
  }

  /** Saves go one at a time, so that each knows the version that the one before it made. */
  saveAll() {
    this.#saves = this.#saves.then(async () => {
      for (const number of [...this.edits.keys()]) await this.#save(number);
    });
    return this.#saves;
  }

  async retranslate() {
    await call(`${this.path}/retranslate`, { method: "POST" });
    this.#wake();
  }

  async #save(number) {
    const edit = this.edits.get(number);
    if (!edit || this.inConflict(number) || (this.problems.has(number) && edit.refused)) return;
    this.#sending.add(number);
    try {
      const { text, version, accept } = edit;
      const json = { text, version, accept };
      const saved = await call(`${this.path}/segments/${number}`, { method: "PUT", json });
      if (this.edits.get(number) === edit) this.edits.delete(number);
      else if (this.edits.has(number)) this.edits.get(number).version = saved.version;
      this.#sending.delete(number);
      this.#take(saved);
      setTimeout(this.#wake, BUSY_POLL_MS);
    } catch (error) {
      this.#sending.delete(number);
      if (error.status === 409) this.#take(error.body.current);
      else if (error.passing ?? true) this.#fail(error);
      else {
        // What cannot be accepted is still kept, as a draft.
        this.problems.set(number, error.message);
        Object.assign(edit, { refused: !edit.accept, accept: false });
        await this.#save(number);
      }
    }
    this.#tell([number]);
  }

  /** Answers can overtake each other, so an older version never replaces a newer. */
  #take(entry) {
    const { number } = entry;
    if (entry.version < this.entries[number]?.version) return false;
    this.entries[number] = entry;
    const edit = this.edits.get(number);
    // The save went through, though its answer was lost.
    if (this.inConflict(number) && edit.text === entry.text) {
      if (edit.accept && entry.state !== "accepted") edit.version = entry.version;
      else this.edits.delete(number);
    }
    return true;
  }

  #fail(error) {
    this.unreachable = error.message;
    this.#tell([]);
  }

  #tell(numbers) {
    sessionStorage.setItem(this.path, JSON.stringify([...this.edits]));
    this.dispatchEvent(new CustomEvent("change", { detail: numbers }));
  }
}
