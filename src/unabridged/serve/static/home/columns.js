// Choosing a table's columns from a list, with the first cells of each.

import { element, fromTemplate } from "../dom.js";

const IN_PLACE = "";
const NEW_COLUMN = ":";

export class ColumnChooser {
  #parts = fromTemplate("columns");

  /** @param {HTMLElement} host @param {Column[]} columns @param {HTMLSelectElement} language Names a new column.
   * @param {boolean} optional A workbook may be translated whole. */
  constructor(host, columns, language, optional) {
    this.optional = optional;
    this.#parts.whole.hidden = !optional;
    this.language = language;
    this.lines = columns.map((column) => {
      const others = columns.filter(({ letter }) => letter !== column.letter);
      return { column, others, ...line(column, others) };
    });
    this.#parts.list.append(...this.lines.map(({ item }) => item));
    host.replaceChildren(columns.length ? this.#parts.content : "");
  }

  /** The ticked columns, as the server names them. A header row is one that names a column. */
  chosen() {
    const headed = this.#parts.headed.checked;
    const nameOf = (/** @type {Column} */ { heading, letter }) => (headed && heading) || letter;
    const ticked = this.lines.filter(({ box }) => box.checked);
    if (this.lines.length && !ticked.length && !this.optional) throw new Error("Tick the columns to translate.");
    return ticked.map(({ column, others, into }) => {
      if (into.value === IN_PLACE) return nameOf(column);
      const target = into.value === NEW_COLUMN ? null : others[Number(into.value)];
      const title = this.language.selectedOptions[0].text;
      const fresh = ticked.length > 1 ? `${nameOf(column)} (${title})` : title;
      return `${nameOf(column)}:${target ? nameOf(target) : fresh}`;
    });
  }
}

/** @param {Column} column @param {Column[]} others */
function line({ letter, heading, samples }, others) {
  const box = element("input", { type: "checkbox" });
  const into = element(
    "select",
    { ariaLabel: `Where the translation of column ${letter} goes`, disabled: true },
    new Option("in place", IN_PLACE),
    new Option("into a new column", NEW_COLUMN),
    ...others.map((other, at) => new Option(`into ${other.letter} ${other.heading}`, String(at))),
  );
  box.onchange = () => (into.disabled = !box.checked);
  const label = element("label", {}, box, element("span", { className: "soft" }, letter), " ", element("bdi", {}, heading));
  const preview = element("span", { className: "soft preview", dir: "auto" }, samples.join(" · "));
  return { box, into, item: element("li", {}, label, preview, into) };
}
