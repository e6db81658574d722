// The outbox: every edit that the server has not yet acknowledged. "All saved" means it is empty.
//
// It outlives views, reloads and closed tabs, as each edit is in localStorage from the moment it is
// made. All tabs hold the same edits and any may send one; the server ignores a repeat. A stored
// edit is never rewritten. The next keystroke adds a new one and removes those that it builds on,
// so two tabs cannot undo each other's writing.

import { Refused, call } from "./api.js";

const PREFIX = "unabridged.outbox.1.";
const DRAFT_MS = 1000;
const RETRY_MS = 1500;
const MOST_EDITS = 100;
const MOST_CHARACTERS = 20_000;

/** @typedef {{ added?: Edit[], removed?: Edit[], document?: string, entries?: Entry[] }} News */

const sequenceOf = (/** @type {Edit} */ edit) => edit.seen[edit.writer];
const keyOf = (/** @type {Edit} */ edit) => `${PREFIX}${edit.writer}.${sequenceOf(edit)}`;
const placeOf = (/** @type {Place} */ { document, number }) => `${document}/${number}`;
const oldestFirst = (/** @type {Edit[]} */ edits) => edits.sort((a, b) => sequenceOf(a) - sequenceOf(b));

/** Its "change" event has the `News` as its detail. */
class Outbox extends EventTarget {
  /** @type {string | null} Why the last attempt to send failed, if trying again may help. */
  failure = null;
  /** @type {Map<string, Edit[]>} */
  #byPlace = new Map();
  /** @type {WeakMap<Edit, Refused>} These wait for the user. Status 409 is a conflict. */
  #refusals = new WeakMap();
  /** @type {Set<string>} */
  #ownWriters = new Set();
  #otherTabs = new BroadcastChannel(PREFIX);
  #sequence = 0;
  #sending = Promise.resolve();
  #timer = 0;

  constructor() {
    super();
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    this.#take({ added: keys.flatMap((key) => JSON.parse(localStorage.getItem(key) ?? "[]")) });
    this.#otherTabs.onmessage = ({ data }) => {
      this.#take(data);
      // Its own tab will probably send it, but may be closed first.
      if (data.added?.length) this.#sendIn(RETRY_MS);
    };
    addEventListener("beforeunload", (event) => this.empty || event.preventDefault());
    addEventListener("online", () => this.send());
    // A phone may never wake a tab that it has hidden.
    document.addEventListener("visibilitychange", () => this.send());
  }

  get empty() {
    return !this.#byPlace.size;
  }

  get edits() {
    return oldestFirst([...this.#byPlace.values()].flat());
  }

  /** @param {Place} place */
  at(place) {
    return this.#byPlace.get(placeOf(place)) ?? [];
  }

  /** The text edit to show. Two tabs may each have one, and then a conflict follows.
   * @param {Place} place */
  textAt(place) {
    const texts = this.at(place).filter((edit) => "text" in edit);
    return texts.find(({ writer }) => this.#ownWriters.has(writer)) ?? texts.at(0);
  }

  /** @param {Edit} edit */
  refusal(edit) {
    return this.#refusals.get(edit);
  }

  /** Gives, for each change, the basis from which its writer's next begins.
   * @param {(Change & Basis)[]} changes */
  write(changes) {
    /** @type {Edit[]} */
    const removed = [];
    const added = changes.map((change) => {
      const edit = { ...change, ...this.#stamp(change) };
      const earlier = this.at(edit).filter((one) => edit.seen[one.writer] >= sequenceOf(one));
      const refusal = earlier.map((one) => one.writer === edit.writer && this.refusal(one)).find(Boolean);
      if (refusal && refusal.status === 409) this.#refusals.set(edit, refusal);
      removed.push(...earlier);
      return edit;
    });
    this.#publish({ added, removed });
    this.#sendIn(changes.some(({ accept }) => accept) ? 0 : DRAFT_MS);
    return added.map(({ version, seen, writer }) => ({ version, seen, writer }));
  }

  /** @param {Place} place @param {string} flag @param {boolean} dismissed */
  dismiss(place, flag, dismissed) {
    const removed = this.at(place).filter((edit) => "flag" in edit && edit.flag === flag);
    this.#publish({ added: [{ ...place, flag, dismissed, ...this.#stamp({ seen: {} }) }], removed });
    this.#sendIn(0);
  }

  /** @param {Edit} edit */
  discard(edit) {
    this.#publish({ removed: [edit] });
  }

  /** Ends when all that is here now has been tried once. It never fails. */
  send() {
    clearTimeout(this.#timer);
    this.#sending = this.#sending.then(async () => {
      let failure = null;
      for (const batch of batches(this.edits.filter((edit) => !this.refusal(edit)))) {
        const wanted = batch.filter((edit) => this.at(edit).includes(edit));
        if (wanted.length && (failure = await this.#put(wanted))) break;
      }
      if (failure) this.#sendIn(RETRY_MS);
      this.failure = failure;
      this.#take({});
    });
    return this.#sending;
  }

  /** Gives the reason if it should be tried again.
   * @param {Edit[]} edits @returns {Promise<string | null>} */
  async #put(edits) {
    const [{ document }] = edits;
    try {
      /** @type {{ entry: Entry, conflict: boolean }[]} */
      const saved = await call(`api/documents/${document}/segments`, { method: "PUT", json: edits });
      const conflict = new Refused(409, "It was changed elsewhere too.");
      edits.forEach((edit, at) => saved[at].conflict && this.#refusals.set(edit, conflict));
      const removed = edits.filter((edit) => !this.refusal(edit));
      this.#publish({ removed, document, entries: saved.map(({ entry }) => entry) });
    } catch (error) {
      if (!(error instanceof Refused) || error.passing) return /** @type {Error} */ (error).message;
      // One edit that the server will not take must not hold back the rest of its batch.
      const isGone = error.status === 404;
      if (edits.length > 1 && !isGone) return (await this.#put(edits.slice(0, 1))) ?? this.#put(edits.slice(1));
      for (const edit of edits) this.#refusals.set(edit, error);
    }
    return null;
  }

  /** @param {number} delay */
  #sendIn(delay) {
    clearTimeout(this.#timer);
    if (delay) this.#timer = setTimeout(() => this.send(), delay);
    else this.send();
  }

  /** @param {Omit<Basis, "version">} basis */
  #stamp({ seen, writer = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36) }) {
    this.#ownWriters.add(writer);
    this.#sequence = Math.max(this.#sequence + 1, Date.now());
    return { writer, seen: { ...seen, [writer]: this.#sequence } };
  }

  /** @param {News} news */
  #publish(news) {
    try {
      for (const edit of news.added ?? []) localStorage.setItem(keyOf(edit), JSON.stringify(edit));
    } catch {
      // The browser's storage is full. The edits are still in memory, and closing the tab warns.
    }
    for (const edit of news.removed ?? []) localStorage.removeItem(keyOf(edit));
    this.#otherTabs.postMessage(news);
    this.#take(news);
  }

  /** @param {News} news */
  #take(news) {
    for (const edit of [...(news.removed ?? []), ...(news.added ?? [])]) {
      const others = this.at(edit).filter((one) => keyOf(one) !== keyOf(edit));
      if (others.length) this.#byPlace.set(placeOf(edit), others);
      else this.#byPlace.delete(placeOf(edit));
    }
    for (const edit of news.added ?? []) this.#byPlace.set(placeOf(edit), oldestFirst([...this.at(edit), edit]));
    this.dispatchEvent(new CustomEvent("change", { detail: news }));
  }
}

/** Runs of one document's edits, each small enough for a request.
 * @param {Edit[]} edits */
function* batches(edits) {
  for (const own of Map.groupBy(edits, (edit) => edit.document).values()) {
    let [start, characters] = [0, 0];
    for (const [at, edit] of own.entries()) {
      const size = "text" in edit ? edit.text.length : 0;
      if (at > start && (at - start === MOST_EDITS || characters + size > MOST_CHARACTERS)) {
        yield own.slice(start, at);
        [start, characters] = [at, 0];
      }
      characters += size;
    }
    yield own.slice(start);
  }
}

export const outbox = new Outbox();

/** What the header says. */
export function savingState() {
  if (outbox.empty) return "All saved";
  return outbox.failure || outbox.edits.some((edit) => outbox.refusal(edit)) ? "Not saved" : "Saving…";
}

export function savingFailure() {
  if (outbox.empty || !outbox.failure) return null;
  return `${outbox.failure} Your edits are kept in this browser, and will be sent again.`;
}
