// Tokens that a translation must keep: numbered tags, and placeholders such as %s.

export const TAG = /<\/?[1-9]\d{0,5}\/?>/g;

/** @param {string} text */
export const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** `%2$s` does for `%s`, and `{0}` for `{}`.
 * @param {string} text */
const unnumbered = (text) => text.replace(/%\d+\$/g, "%").replace(/\{\d+(?=[:!}])/g, "{");

/** Finds any tag, and the entry's placeholders.
 * @param {Entry} entry */
export function tokenPattern({ placeholders }) {
  const own = placeholders.toSorted((a, b) => b.length - a.length).map(escaped);
  return new RegExp([TAG.source, ...own].join("|"), "gu");
}

/** The text as it reads, without tags.
 * @param {Segment} segment @param {string} text */
export function plain({ tags }, text) {
  return text.replace(TAG, (tag) => (tag.endsWith("/>") ? (tags[parseInt(tag.slice(1)) - 1]?.text ?? "") : ""));
}

/** The source's tokens that `text` lacks, in order.
 * @param {Entry} entry @param {string} text */
export function missing(entry, text) {
  let rest = unnumbered(text);
  return (entry.segment.source.match(tokenPattern(entry)) ?? []).filter((token) => {
    const before = rest;
    rest = rest.replace(unnumbered(token), " ");
    return rest === before;
  });
}

/** Why the server would not accept `text`, for the faults that can be told without it.
 * @param {Entry} entry @param {string} text */
export function problemWith(entry, text) {
  const { segment } = entry;
  if (text === segment.source || text === segment.translation) return null;
  if (!plain(segment, text).trim()) return "the translation is empty";
  // A translation that came with the file may have other tags than the source.
  const faults = [segment.source, segment.translation ?? segment.source].map((one) => tagProblem(one, text));
  if (faults.every(Boolean)) return faults[0];
  // A plural form may do without its number, which the server knows best.
  const lost = segment.count === null && missing(entry, text).find((one) => entry.placeholders.includes(one));
  return lost ? `the placeholder ${lost} is missing; put it back` : null;
}

/** @param {string} source @param {string} text */
function tagProblem(source, text) {
  /** @type {string[][]} */
  const [wanted, found] = [source.match(TAG) ?? [], text.match(TAG) ?? []];
  const lost = wanted.find((tag) => !found.includes(tag));
  if (lost) return `the tag ${lost} is missing; put it back`;
  const opened = [];
  for (const [at, tag] of found.entries()) {
    if (!wanted.includes(tag)) return `the tag ${tag} is not in the source; remove it`;
    if (found.indexOf(tag) < at && wanted.indexOf(tag) === wanted.lastIndexOf(tag)) {
      return `the tag ${tag} is there twice; remove it`;
    }
    if (!tag.includes("/")) opened.push(tag);
    else if (tag[1] === "/" && opened.pop() !== tag.replace("/", "")) {
      return `the tag ${tag} is out of order; close the tag that was opened last`;
    }
  }
  return null;
}

/** The start of `text` up to the end of its first word, never ending inside a token.
 * @param {Entry} entry @param {string} text @param {string} language */
export function firstWord(entry, text, language) {
  const masked = text.replace(tokenPattern(entry), (token) => (token[0] === "<" ? "#" : "x").repeat(token.length));
  const pieces = new Intl.Segmenter(language, { granularity: "word" }).segment(masked);
  const word = [...pieces].find(({ isWordLike }) => isWordLike);
  if (!word) return text;
  const end = word.index + word.segment.length;
  return text.slice(0, end) + (text.slice(end).match(/^(<\/\d+>)+/)?.[0] ?? "");
}
