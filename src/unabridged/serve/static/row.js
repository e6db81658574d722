// One line of the list: number, source, translation, and what is known of them.

import { element, writtenIn } from "./dom.js";
import { marked, sourceMarks, targetMarks } from "./marks.js";

const POOR = 50;
const FAIR = 75;

export function emptyRow(number) {
  const cells = ["source", "target", "status"].map((className) => element("div", { className }));
  const label = element("span", { className: "number" }, String(number + 1));
  const row = element("div", { className: "row", role: "listitem" }, label, ...cells);
  row.dataset.number = number;
  return row;
}

/** With an `editor`, the translation's cell is left to that. */
export function fillRow(row, work, editor = null) {
  const entry = work.entries[row.dataset.number];
  const { number, segment, findings, state } = entry;
  const [, source, target, status] = row.children;
  const text = (content, marks, language) =>
    element("div", { className: "text", ...writtenIn(language) }, ...marked(content, marks, segment.tags));
  row.dataset.state = state;
  row.classList.toggle("active", Boolean(editor));
  source.replaceChildren(text(segment.source, sourceMarks(findings), work.summary.source));
  if (segment.note) source.append(element("div", { className: "note", dir: "auto" }, segment.note));
  const shown = editor?.typing ? { ...entry, findings: { quality: null, flags: [] } } : entry;
  status.replaceChildren(...badges(shown, work));
  if (editor) return;
  const edited = work.edits.has(number);
  target.replaceChildren(
    state === "waiting" && !edited
      ? element("div", { className: "waiting" })
      : text(work.text(number), edited ? {} : targetMarks(findings), work.summary.target),
  );
}

function badges({ number, state, findings }, work) {
  const { quality, match, flags } = findings;
  const badge = (kind, label, title = "") => element("span", { className: `badge ${kind}`, title }, label);
  const tone = quality < POOR ? "bad" : quality < FAIR || flags.length ? "warn" : "good";
  const percent = Math.floor(100 * match);
  return [
    work.inConflict(number) && badge("bad", "Conflict"),
    work.problems.has(number) && badge("bad", "Needs mending", work.problems.get(number)),
    state === "accepted" && badge("good", "✓ Accepted"),
    quality !== null && badge(tone, quality.toFixed(0), "Estimated quality, from 0 to 100"),
    state === "draft" && badge("warn", "Draft"),
    match > 0 && badge(match === 1 ? "good" : "", `Memory ${percent}%`, "Likeness to a corrected segment"),
    ...flags.map((flag) => badge("bad flag", flag.replaceAll("_", " "), work.flags[flag])),
  ].filter(Boolean);
}
