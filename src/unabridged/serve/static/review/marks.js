// A segment's text with its findings marked.

import { element } from "../dom.js";
import { TAG } from "./tokens.js";
import { openFlags } from "./work.js";

/** @typedef {Record<string, Span[] | undefined>} Marks */

/** @type {Record<string, { meaning: string, flags: RegExp }>} */
const KINDS = {
  omitted: { meaning: "Seems to be missing from the translation", flags: /^omission$/ },
  unsupported: { meaning: "Has no support in the source", flags: /^(addition|hallucination)$/ },
  changed: { meaning: "A number, unit, date, name or negation that seems to have changed", flags: /_changed$/ },
  suspect: { meaning: "Likely to need changing", flags: /^$/ },
};

/** @param {Entry} entry */
export function sourceMarks(entry) {
  return undismissed(entry, { omitted: entry.findings.omitted, changed: entry.findings.changed_in_source });
}

/** @param {Entry} entry */
export function targetMarks(entry) {
  const { suspect, unsupported, changed_in_target: changed } = entry.findings;
  // Doubts about single words are no news to the person who accepted them.
  return undismissed(entry, { suspect: entry.state === "accepted" ? [] : suspect, unsupported, changed });
}

/** A kind of mark goes when the last of its flags is dismissed.
 * @param {Entry} entry @param {Marks} marks @returns {Marks} */
function undismissed(entry, marks) {
  const kept = Object.entries(marks).filter(([kind]) => {
    const isOwn = (/** @type {string} */ flag) => KINDS[kind].flags.test(flag);
    return !entry.dismissed.some(isOwn) || openFlags(entry).some(isOwn);
  });
  return Object.fromEntries(kept);
}

/** Nodes for `text`. A later mark covers an earlier one, and with `tags` each tag is a chip.
 * @param {string} text @param {Marks} marks @param {Segment["tags"]} tags */
export function marked(text, marks = {}, tags = []) {
  // The server counts code points, where a string's own indices count UTF-16 units.
  const units = [0];
  for (const character of text) units.push(units[units.length - 1] + character.length);
  /** @type {(string | { hint: string })[]} */
  const names = new Array(text.length).fill("");
  for (const [name, spans] of Object.entries(marks)) {
    for (const [start, end] of spans ?? []) names.fill(name, units[start] ?? text.length, units[end]);
  }
  for (const found of tags.length ? text.matchAll(TAG) : []) {
    const tag = tags[Number(found[0].replace(/\D/g, "")) - 1];
    if (tag) names.fill({ hint: tag.hint }, found.index, found.index + found[0].length);
  }
  const nodes = [];
  for (let start = 0, end = 1; start < text.length; end++) {
    if (names[end] === names[start]) continue;
    nodes.push(node(names[start], text.slice(start, end)));
    start = end;
  }
  return nodes;
}

/** Nodes for `text`, marking the words that `other` lacks.
 * @param {string} text @param {string} other @param {string} language */
export function differing(text, other, language) {
  if (!text) return [];
  const cutter = new Intl.Segmenter(language, { granularity: "word" });
  const known = new Set([...cutter.segment(other)].map(({ segment }) => segment));
  return [...cutter.segment(text)].map(({ segment, isWordLike }) =>
    isWordLike && !known.has(segment) ? element("mark", {}, segment) : segment,
  );
}

/** @param {string | { hint: string }} name @param {string} text */
function node(name, text) {
  if (typeof name !== "string") return element("span", { className: "tag", title: name.hint, dir: "ltr" }, text);
  return name ? element("mark", { className: name, title: KINDS[name].meaning }, text) : text;
}
