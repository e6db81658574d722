// Downloading, after saying what is still wrong with the file.

import { download } from "../api.js";
import { counted, element, figure, partsOf, reported } from "../dom.js";
import { outbox } from "../outbox.js";
import { openFlags } from "./work.js";

/** @typedef {import("./work.js").Work} Work */

/** @param {Work} work @param {"file" | "tmx"} what @param {() => void} showFlagged */
export async function downloadChecked(work, what, showFlagged) {
  await outbox.send();
  await work.load();
  const unsaved = outbox.edits.filter((edit) => edit.document === work.id).length;
  const flagged = what === "file" ? work.all().filter((entry) => openFlags(entry).length || entry.problem) : [];
  const doubts = [
    unsaved && `${counted(unsaved, "edit")} could not be saved, and will be missing.`,
    ...(what === "file" ? gaps(work, flagged) : []),
  ].filter((doubt) => typeof doubt === "string");
  const start = reported(() => download(`${work.path}/${what}`));
  if (!doubts.length) return start();
  const { dialog, list, anyway, review } = partsOf("download");
  list.replaceChildren(...doubts.map((doubt) => element("li", {}, doubt)));
  review.hidden = !flagged.length;
  anyway.hidden = flagged.some(({ problem }) => problem);
  anyway.onclick = () => (dialog.close(), start());
  review.onclick = () => (dialog.close(), showFlagged());
  dialog.showModal();
}

/** @param {Work} work @param {Entry[]} flagged */
function gaps({ summary, leftOut, meanings }, flagged) {
  const byFlag = Map.groupBy(flagged.flatMap(openFlags), (flag) => flag);
  const faulty = flagged.filter(({ problem }) => problem).length;
  return [
    faulty && `${counted(faulty, "draft")} must be mended before the file can be written.`,
    ...[...byFlag].map(([flag, { length }]) => {
      return `${counted(length, "segment")} still flagged “${flag.replaceAll("_", " ")}”: ${meanings[flag] ?? flag}.`;
    }),
    summary.waiting && `${counted(summary.waiting, "segment")} will stay untranslated.`,
    summary.unjudged && `Checking is not finished: ${figure(summary.unjudged)} to go.`,
    leftOut.length && `${counted(leftOut.length, "passage")} left out, as listed above the rows.`,
  ];
}
