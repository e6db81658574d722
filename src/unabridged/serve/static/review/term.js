// Adding a glossary term, from the words that are selected in a source and its translation.

import { call } from "../api.js";
import { messageOf, partsOf, say, toast, writtenIn } from "../dom.js";
import { rowOf } from "./rows.js";
import { TAG } from "./tokens.js";

export class TermDialog {
  /** Selecting in the translation ends a selection in the source, so that one is kept here. */
  #selected = "";
  #selectedIn = -1;

  /** @param {import("./work.js").Work} work @param {AbortSignal} signal */
  constructor(work, signal) {
    this.work = work;
    const remember = () => {
      const selection = getSelection();
      const inSource = selection?.anchorNode?.parentElement?.closest(".source .text");
      if (!inSource || !selection || selection.isCollapsed) return;
      this.#selected = selection.toString();
      this.#selectedIn = Number(rowOf(inSource)?.dataset.number);
    };
    document.addEventListener("selectionchange", remember, { signal });
  }

  /** What was selected in another segment's source is no longer meant.
   * @param {number} number */
  opened(number) {
    if (number !== this.#selectedIn) this.#selected = "";
  }

  /** @param {HTMLTextAreaElement | undefined} input The open translation. */
  open(input) {
    const { dialog, form, original, translation, problem } = partsOf("term");
    const { source, target } = this.work.summary;
    const words = (text = "") => text.replace(TAG, "").trim();
    Object.assign(original, writtenIn(source), { value: words(this.#selected) });
    Object.assign(translation, writtenIn(target), { value: words(input?.value.slice(input.selectionStart, input.selectionEnd)) });
    say(problem, null);
    form.onsubmit = async (/** @type {Event} */ event) => {
      event.preventDefault();
      const json = { source, target, original: original.value, translation: translation.value };
      try {
        await call("api/terms", { method: "POST", json });
      } catch (error) {
        return say(problem, messageOf(error));
      }
      dialog.close();
      this.#selected = "";
      this.work.expectChanges();
      toast("The term is in the glossary. Untouched segments that hold it are being translated again.");
    };
    dialog.showModal();
    (original.value ? translation : original).select();
    (original.value ? translation : original).focus();
  }
}
