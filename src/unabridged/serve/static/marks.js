// A segment's text with its findings marked.

import { element } from "./dom.js";

export const TAG = /<\/?\d+\/?>/g;

const MEANINGS = {
  omitted: "Seems to be missing from the translation",
  unsupported: "Has no support in the source",
  changed: "A name or negation that seems to have changed",
  suspect: "Likely to need changing",
};

export const sourceMarks = (found) => ({ omitted: found.omitted, changed: found.changed_in_source });
export const targetMarks = (found) => ({
  suspect: found.suspect,
  unsupported: found.unsupported,
  changed: found.changed_in_target,
});

/** Nodes for `text`. A later mark covers an earlier one, and with `tags` each tag is a chip. */
export function marked(text, marks = {}, tags = []) {
  // The server counts code points, where a string's own indices count UTF-16 units.
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  const names = new Array(text.length).fill("");
  for (const [name, spans] of Object.entries(marks)) {
    for (const [start, end] of spans ?? []) names.fill(name, units[start] ?? text.length, units[end]);
  }
  for (const found of tags.length ? text.matchAll(TAG) : []) {
    const tag = tags[found[0].replace(/\D/g, "") - 1];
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

/** Nodes for `text`, marking the words that `other` lacks. */
export function differing(text, other, language) {
  const cutter = new Intl.Segmenter(language, { granularity: "word" });
  const known = new Set([...cutter.segment(other)].map(({ segment }) => segment));
  return [...cutter.segment(text)].map(({ segment, isWordLike }) =>
    isWordLike && !known.has(segment) ? element("mark", {}, segment) : segment,
  );
}

function node(name, text) {
  if (!name) return text;
  if (name in MEANINGS) return element("mark", { className: name, title: MEANINGS[name] }, text);
  return element("span", { className: "tag", title: name.hint ?? "", dir: "ltr" }, text);
}
