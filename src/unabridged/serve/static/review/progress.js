// What the review screen says about the whole document: progress, saving, and trouble.

import { counted, element, figure, redraw, say } from "../dom.js";
import { outbox, savingFailure, savingState } from "../outbox.js";

const MOST_NAMED = 8;

/** @typedef {import("./work.js").Work} Work */

/** @param {Parts} parts @param {Work} work @param {number | undefined} editing */
export function drawProgress(parts, work, editing) {
  const { segments, waiting, due, unjudged, learning } = work.summary;
  const accepted = work.entries.reduce((sum, { number }) => sum + Number(work.state(number) === "accepted"), 0);
  const [done, verb] = waiting ? [segments - waiting, "translated"] : [accepted, "accepted"];
  Object.assign(parts.progress, { max: segments, value: done, className: waiting ? "busy" : "" });
  redraw(parts.count, `${figure(done)} of ${figure(segments)} ${verb}`);
  const activity =
    (due && waiting && "Translating…") ||
    (learning && "Learning…") ||
    (due && `Improving ${counted(due, "segment")}…`) ||
    (work.estimator === "loading" && "Loading the checks…") ||
    (unjudged && `Checking ${counted(unjudged, "segment")}…`);
  redraw(parts.activity, !work.unreachable && (activity || null));
  redraw(parts.saved, work.deleted && outbox.empty ? "Deleted" : savingState());
  redraw(parts.notice, ...troubles(work, editing).map((children) => element("p", {}, ...children)));
}

/** @param {Parts} parts @param {Work} work */
export function drawLeftOut(parts, { leftOut }) {
  parts.leftOut.hidden = !leftOut.length;
  say(parts.leftOutCount, `${counted(leftOut.length, "passage")} could not be taken into these rows`);
  const items = leftOut.map(({ key, text, reason }) =>
    element("li", {}, element("bdi", { className: "text" }, text), element("span", { className: "soft" }, `${key}: ${reason}`)),
  );
  parts.leftOutList.replaceChildren(...items);
}

/** Each is the content of a line.
 * @param {Work} work @param {number | undefined} editing @returns {import("../dom.js").Child[][]} */
function troubles(work, editing) {
  const allDocuments = element("a", { href: "#" }, "the first screen");
  if (work.deleted) return [["This document has been deleted.", ...(outbox.empty ? [] : [" Your unsaved edits are on ", allDocuments, "."])]];
  const refused = outbox.edits.filter((edit) => outbox.refusal(edit));
  const conflicts = refused.filter((edit) => edit.document === work.id && outbox.refusal(edit)?.status === 409);
  const others = refused.length - conflicts.length;
  const faulty = work.entries.filter(({ problem, number }) => problem && number !== editing && work.shown(number).problem);
  const failure = savingFailure() ?? (work.unreachable && `${work.unreachable} Trying again…`);
  return [
    failure && [failure],
    conflicts.length && ["Changed elsewhere too, so choose which text to keep:", ...links(conflicts)],
    others && [`${counted(others, "edit")} could not be saved; see `, allDocuments, "."],
    faulty.length && ["Kept as a draft, and cannot be accepted until it is mended:", ...links(faulty)],
    work.notice && [work.notice],
  ].filter((line) => Array.isArray(line));
}

/** Buttons that open these segments.
 * @param {{ number: number }[]} places */
function links(places) {
  const buttons = places.slice(0, MOST_NAMED).map(({ number }) => {
    return element("button", { className: "quiet", value: String(number) }, `segment ${number + 1}`);
  });
  return [...buttons, places.length > MOST_NAMED && `and ${figure(places.length - MOST_NAMED)} more`];
}
