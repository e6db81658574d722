// Which segments are listed, in what order, on which page. The address keeps all three.

import { figure } from "../dom.js";
import { plain } from "./tokens.js";
import { openFlags } from "./work.js";

// Only one page of rows exists at a time, so a long document costs no more than a short one.
const PAGE = 100;
const LAST_ORDER = "unabridged.order";

const isOpen = (/** @type {Entry} */ entry) => entry.state !== "accepted";
/** @type {Record<string, (entry: Entry) => boolean>} */
const FILTERS = {
  all: () => true,
  open: isOpen,
  flagged: (entry) => openFlags(entry).length > 0 || Boolean(entry.problem),
  accepted: (entry) => !isOpen(entry),
};
/** @type {Record<string, (entry: Entry) => number>} */
const RANKS = {
  number: () => 0,
  risk: (entry) => (isOpen(entry) ? -entry.findings.risk : 1),
  quality: (entry) => (isOpen(entry) ? (entry.findings.quality ?? 101) : 102),
};
const folded = (/** @type {string} */ text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");

export class Listing {
  /** @type {number[]} Segment numbers as listed. The list holds still while the user works down it. */
  numbers = [];
  page = 0;
  #provisional = false;

  /** @param {Parts} parts @param {import("./work.js").Work} work */
  constructor(parts, work) {
    this.parts = parts;
    this.work = work;
    const kept = new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
    const [order, filter] = [kept.get("order") ?? localStorage.getItem(LAST_ORDER), kept.get("show")];
    parts.order.value = order && Object.hasOwn(RANKS, order) ? order : "risk";
    parts.filter.value = filter && Object.hasOwn(FILTERS, filter) ? filter : "all";
    parts.search.value = kept.get("search") ?? "";
    parts.order.addEventListener("change", () => localStorage.setItem(LAST_ORDER, parts.order.value));
    this.keptPage = (Number(kept.get("page")) || 1) - 1;
    /** A segment that a link has asked for, or -1. */
    this.linked = (Number(kept.get("at")) || 0) - 1;
  }

  /** Whether it was sorted before every segment had its risk, and now they have. */
  get outdated() {
    return this.#provisional && !this.#unranked();
  }

  get onPage() {
    return this.numbers.slice(this.page * PAGE, (this.page + 1) * PAGE);
  }

  /** @param {number} number */
  pageOf(number) {
    return Math.floor(this.numbers.indexOf(number) / PAGE);
  }

  arrange() {
    const { order, filter, search, page, pager, nothing } = this.parts;
    const wanted = folded(search.value).trim();
    const rank = this.work.summary.waiting ? RANKS.number : RANKS[order.value];
    this.numbers = this.work
      .all()
      .filter((entry) => FILTERS[filter.value](entry) && (!wanted || holds(entry, wanted)))
      .sort((first, second) => rank(first) - rank(second))
      .map(({ number }) => number);
    this.#provisional = order.value !== "number" && this.#unranked();
    const { length } = this.numbers;
    const pages = Array.from({ length: Math.ceil(length / PAGE) }, (_, at) => {
      return new Option(`${figure(at * PAGE + 1)}–${figure(Math.min((at + 1) * PAGE, length))} of ${figure(length)}`);
    });
    page.replaceChildren(...pages);
    pager.hidden = pages.length < 2;
    nothing.hidden = pages.length > 0;
  }

  /** @param {number} page */
  turnTo(page) {
    const { parts } = this;
    this.page = parts.page.selectedIndex = Math.max(0, Math.min(Math.floor(page), parts.page.length - 1));
    parts.previous.ariaDisabled = String(this.page === 0);
    parts.next.ariaDisabled = String(this.page + 1 >= parts.page.length);
    const kept = { order: parts.order.value, show: parts.filter.value, search: parts.search.value, page: this.page + 1 };
    const usual = ["risk", "all", "", 1];
    const chosen = Object.entries(kept).filter(([, value], at) => value !== usual[at]);
    history.replaceState(null, "", `#${this.work.id}${chosen.length ? "?" : ""}${new URLSearchParams(chosen)}`);
  }

  #unranked() {
    const { waiting, unjudged } = this.work.summary;
    return waiting + unjudged > 0;
  }
}

/** Tags hide nothing from a search, and a number finds the segment that bears it too.
 * @param {Entry} entry @param {string} wanted */
function holds({ number, segment, text }, wanted) {
  if (wanted.replace(/^#/, "") === String(number + 1)) return true;
  return [plain(segment, segment.source), plain(segment, text), segment.note].some((one) => folded(one).includes(wanted));
}
