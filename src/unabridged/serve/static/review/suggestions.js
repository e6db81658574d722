// What the model suggests for the open segment: a completion, a newer translation, alternatives.
//
// They lie over the rows below, so nothing moves when they come. One that comes unasked cannot be
// clicked, as it may appear under a pointer that is on its way to something else.

import { call } from "../api.js";
import { element, pause } from "../dom.js";
import { differing } from "./marks.js";

const COMPLETE_MS = 200;

export class Suggestions {
  /** @type {{ text: string, from: number, label: string, since: number } | null} It replaces all from that index on. */
  offer = null;
  /** @type {string[]} */
  alternatives = [];
  choice = 0;
  #best = "";
  #asking = new AbortController();

  /** @param {Parts} parts @param {string} path The segment's. @param {() => void} changed */
  constructor(parts, path, changed) {
    this.parts = parts;
    this.path = path;
    this.changed = changed;
  }

  /** The offer's text, if it goes on from the end of what is typed. */
  get ghost() {
    const { offer } = this;
    return offer && offer.from === this.parts.input.value.length ? offer.text : "";
  }

  dismiss() {
    this.#asking.abort();
    this.#asking = new AbortController();
    [this.offer, this.alternatives] = [null, []];
    this.changed();
  }

  /** @param {string} text @param {number} from */
  propose(text, from, label = "replaces the rest with", since = performance.now()) {
    if (!text || text === this.parts.input.value.slice(from)) return;
    this.offer = { text, from, label, since };
    this.changed();
  }

  /** The user has typed. An offer that foresaw it stays, and otherwise the model is asked.
   * @param {string} before The text until now. @param {boolean} composing */
  async typed(before, composing) {
    const { value, selectionEnd } = this.parts.input;
    const { offer } = this;
    const prefix = value.slice(0, selectionEnd);
    this.dismiss();
    if (!prefix.trim() || composing) return;
    const foreseen = offer && before.slice(0, offer.from) + offer.text;
    if (offer && foreseen?.startsWith(prefix)) {
      return this.propose(foreseen.slice(prefix.length), prefix.length, undefined, offer.since);
    }
    const { signal } = this.#asking;
    await pause(COMPLETE_MS);
    // A completion is a convenience, so its failure interrupts nobody.
    const answer = await this.#ask("complete", { prefix }, signal).catch(() => null);
    const stayed = this.parts.input.selectionEnd === selectionEnd;
    if (answer && stayed && !signal.aborted) this.propose(answer.completion, prefix.length);
  }

  /** Gives what to tell the user if there are none. */
  async listAlternatives() {
    this.dismiss();
    const { signal } = this.#asking;
    const answer = await this.#ask("alternatives", {}, signal).catch((error) => error);
    if (signal.aborted) return null;
    if (answer instanceof Error) return answer.message;
    this.alternatives = answer.alternatives.filter((/** @type {string} */ text) => text !== this.parts.input.value);
    [this.#best, this.choice] = [answer.alternatives[0], 0];
    this.changed();
    // If there is no room for both, the field stays in sight.
    for (const part of [this.parts.alternatives, this.parts.input]) part.scrollIntoView({ block: "nearest" });
    return this.alternatives.length ? null : "The model has no other translation.";
  }

  /** @param {number} step */
  choose(step) {
    this.choice = (this.choice + step + this.alternatives.length) % this.alternatives.length;
    this.changed();
    this.parts.alternatives.children[this.choice].scrollIntoView({ block: "nearest" });
  }

  /** @param {(text: string) => void} take */
  draw(take) {
    const { offer, offerLabel, offerText, alternatives, input } = this.parts;
    const { lang, dir } = input;
    offer.hidden = !this.offer || Boolean(this.ghost);
    offerLabel.textContent = this.offer?.label ?? "";
    offerText.replaceChildren(...differing(offer.hidden ? "" : (this.offer?.text ?? ""), input.value, lang));
    const options = this.alternatives.map((text, at) => {
      const properties = { className: "text", role: "option", lang, dir, ariaSelected: String(at === this.choice) };
      return element("div", { ...properties, onclick: () => take(text) }, ...differing(text, this.#best, lang));
    });
    alternatives.hidden = !options.length;
    alternatives.replaceChildren(...options);
    input.ariaActiveDescendantElement = options[this.choice] ?? null;
  }

  /** @param {string} what @param {object} json @param {AbortSignal} signal */
  #ask(what, json, signal) {
    return call(`${this.path}/${what}`, { method: "POST", json, signal });
  }
}
