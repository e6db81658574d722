// The rows on show. News from the server never moves or changes what the user is pointing at.

import { emptyRow, fillRow } from "./row.js";

export class Rows {
  /** @type {import("./editor.js").Editor | null} */
  editor = null;
  /** @type {Map<number, HTMLElement>} */
  #rows = new Map();
  /** @type {HTMLElement | null} The row under the mouse, unless a key has been pressed since. */
  #pointed = null;
  /** Whether that row is behind. */
  #held = false;

  /** @param {HTMLElement} list @param {import("./work.js").Work} work @param {AbortSignal} signal */
  constructor(list, work, signal) {
    this.list = list;
    this.work = work;
    list.onpointermove = ({ target, pointerType, movementX, movementY }) => {
      // Browsers also report a mouse that rests while the page scrolls under it.
      if (pointerType === "mouse" && (movementX || movementY || this.#pointed)) this.#point(rowOf(target));
    };
    list.onpointerleave = () => this.#point(null);
    addEventListener("keydown", () => this.#point(null), { signal, capture: true });
    let width = innerWidth;
    const release = () => {
      if (width !== innerWidth) for (const row of this.#rows.values()) row.style.minHeight = "";
      width = innerWidth;
    };
    addEventListener("resize", release, { signal });
  }

  /** @param {number} number */
  get(number) {
    return this.#rows.get(number);
  }

  /** @param {number[]} numbers */
  show(numbers) {
    [this.#pointed, this.#held] = [null, false];
    this.#rows = new Map(numbers.map((number) => [number, emptyRow(number)]));
    for (const row of this.#rows.values()) fillRow(row, this.work, null);
    this.list.replaceChildren(...this.#rows.values());
  }

  /** No row shrinks, and the page scrolls to make up for those that grow.
   * @param {number[]} numbers @param {boolean} remote */
  refresh(numbers, remote) {
    let rows = numbers.flatMap((number) => this.#rows.get(number) ?? []);
    const pointed = this.#pointed;
    if (remote && pointed && pointed.dataset.state !== "waiting" && rows.includes(pointed)) {
      this.#held = true;
      rows = rows.filter((row) => row !== pointed);
    }
    if (!rows.length) return;
    const anchor = this.#anchor();
    const top = anchor?.getBoundingClientRect().top ?? 0;
    const heights = rows.map((row) => row.getBoundingClientRect().height);
    for (const [at, row] of rows.entries()) {
      const before = row.dataset.state === "machine" && row.children[2].textContent;
      const editor = Number(row.dataset.number) === this.editor?.number ? this.editor : null;
      row.style.minHeight = `${heights[at]}px`;
      fillRow(row, this.work, editor);
      if (remote && !editor && before && before !== row.children[2].textContent) row.classList.add("fresh");
    }
    const shift = (anchor?.getBoundingClientRect().top ?? 0) - top;
    if (shift) scrollBy(0, shift);
  }

  /** The row that must keep its place: the one pointed at, the one open, or the first in sight. */
  #anchor() {
    const inSight = (/** @type {HTMLElement} */ row) => {
      const { top, bottom } = row.getBoundingClientRect();
      return bottom > 0 && top < innerHeight;
    };
    const open = this.editor ? (this.#rows.get(this.editor.number) ?? []) : [];
    return this.#pointed ?? [open, ...this.#rows.values()].flat().find(inSight);
  }

  /** @param {HTMLElement | null} row */
  #point(row) {
    const left = this.#pointed;
    if (row === left) return;
    this.#pointed = row;
    if (left && this.#held) this.refresh([Number(left.dataset.number)], false);
    this.#held = false;
  }
}

/** Tell the style sheet how high the bars are, so that nothing is scrolled to a place beneath one.
 * @param {Parts} parts @param {AbortSignal} signal */
export function keepClearOfBars({ above, below }, signal) {
  const { style } = document.documentElement;
  const measure = () => {
    style.setProperty("--top", `${above.offsetHeight}px`);
    style.setProperty("--footer", `${below.offsetHeight}px`);
  };
  const observer = new ResizeObserver(measure);
  for (const bar of [above, below]) observer.observe(bar);
  signal.addEventListener("abort", () => observer.disconnect());
  measure();
}

/** @param {EventTarget | null} target @returns {HTMLElement | null} */
export function rowOf(target) {
  return target instanceof Element ? target.closest(".row[data-number]") : null;
}
