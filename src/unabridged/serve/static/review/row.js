// One line of the list: number, source, translation, and what is known of them.

import { element, redraw, writtenIn } from "../dom.js";
import { marked, sourceMarks, targetMarks } from "./marks.js";
import { openFlags } from "./work.js";

const POOR = 50;
const FAIR = 75;

/** @param {number} number */
export function emptyRow(number) {
  const cells = ["source", "target", "status"].map((className) => element("div", { className }));
  const label = element("span", { className: "number" }, String(number + 1));
  const row = element("div", { className: "row", role: "listitem" }, label, ...cells);
  row.dataset.number = String(number);
  return row;
}

/** With an `editor`, the translation's cell is left to that.
 * @param {HTMLElement} row @param {import("./work.js").Work} work @param {{ typing: boolean } | null} editor */
export function fillRow(row, work, editor) {
  const shown = work.shown(Number(row.dataset.number));
  const { segment, state } = shown;
  const [, source, target, status] = row.children;
  /** @param {string} content @param {import("./marks.js").Marks} marks @param {string} language */
  const text = (content, marks, language) =>
    element("div", { className: "text", ...writtenIn(language) }, ...marked(content, marks, segment.tags));
  row.dataset.state = state;
  row.classList.toggle("active", Boolean(editor));
  // The source keeps its marks while the translation is being mended.
  const marks = sourceMarks({ ...shown, findings: editor ? work.entries[shown.number].findings : shown.findings });
  const note = segment.note && element("div", { className: "note", dir: "auto" }, segment.note);
  redraw(source, text(segment.source, marks, work.summary.source), note);
  const focused = [...status.children].findIndex((one) => one === document.activeElement);
  redraw(status, ...stateBadges(shown, editor), ...(editor?.typing ? [] : flagBadges(shown, work, editor)));
  /** @type {HTMLElement | undefined} */ (status.children[focused])?.focus({ preventScroll: true });
  if (editor) return;
  const waiting = state === "waiting" && element("div", { className: "waiting" });
  redraw(target, waiting || text(shown.text, targetMarks(shown), work.summary.target));
}

/** @param {Shown} shown @param {{ typing: boolean } | null} editor */
function stateBadges(shown, editor) {
  const { state, conflict, problem } = shown;
  const { quality, match } = shown.findings;
  const badge = (kind = "", label = "", title = "") => element("span", { className: `badge ${kind}`, title }, label);
  const settled = !editor?.typing;
  const tone = Number(quality) < POOR ? "bad" : Number(quality) < FAIR || openFlags(shown).length ? "warn" : "good";
  return [
    conflict && badge("bad", "Conflict"),
    settled && problem && badge("bad", "Needs mending", problem),
    state === "accepted" && badge("good", "✓ Accepted"),
    settled && state !== "accepted" && quality !== null && badge(tone, quality.toFixed(0), "Estimated quality, from 0 to 100"),
    state === "draft" && badge("warn", "Draft"),
    settled && match > 0 && badge(match === 1 ? "good" : "", `Memory ${Math.floor(100 * match)}%`, "Likeness to a corrected segment"),
  ];
}

/** Each is a button that dismisses its flag, or restores it.
 * @param {Shown} shown @param {import("./work.js").Work} work @param {object | null} editor */
function flagBadges({ findings, dismissed }, work, editor) {
  return findings.flags.map((flag) => {
    const [name, gone] = [flag.replaceAll("_", " "), dismissed.includes(flag)];
    const properties = {
      className: `badge flag ${gone ? "dismissed" : "bad"}`,
      value: flag,
      title: work.meanings[flag] ?? "",
      ariaLabel: `${gone ? "Restore" : "Dismiss"} the flag ${name}`,
      // Tab leads from the open segment to its own flags, and then to the tools.
      tabIndex: editor ? 0 : -1,
    };
    return element("button", properties, name);
  });
}
