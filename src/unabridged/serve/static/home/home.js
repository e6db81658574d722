// The first screen: start a document, or go back to one.

import { call, download } from "../api.js";
import { counted, element, figure, fromTemplate, messageOf, pairName, pause, reported, say } from "../dom.js";
import { outbox, savingFailure, savingState } from "../outbox.js";
import { Upload } from "./upload.js";

const REFRESH_MS = 1500;

/** @typedef {() => Promise<void>} Refresh */

/** @param {HTMLElement} view @param {Server} server @param {AbortSignal} signal */
export async function showHome(view, server, signal) {
  /** @type {Overview} */
  let overview = await call("api/documents");
  if (signal.aborted) return;
  const parts = fromTemplate("home");
  /** @type {string | null} */
  let unreachable = null;

  async function refresh() {
    try {
      [overview, unreachable] = [await call("api/documents"), null];
    } catch (error) {
      unreachable = `${messageOf(error)} Trying again…`;
    }
    draw();
  }

  function draw() {
    const { documents, memories, terms } = overview;
    const refused = outbox.edits.filter((edit) => outbox.refusal(edit));
    list(parts.unsaved, refused, (one) => JSON.stringify(one.seen), (one) => unsavedItem(one, documents));
    list(parts.documents, documents, (one) => one.id, (one) => documentItem(one, refresh), showProgress);
    list(parts.memories, memories, pairName, (one) => memoryItem(one, refresh), showAmount);
    list(parts.terms, terms, (one) => String(one.id), (one) => termItem(one, refresh));
    say(parts.saved, savingState());
    say(parts.notice, savingFailure() ?? unreachable);
  }

  async function follow() {
    for (await pause(REFRESH_MS); !signal.aborted; await pause(REFRESH_MS)) {
      if (!document.hidden) await refresh();
    }
  }

  document.title = "Unabridged";
  new Upload(parts, server, refresh, signal);
  outbox.addEventListener("change", draw, { signal });
  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });
  draw();
  view.replaceChildren(parts.content);
  parts.text.focus();
  follow();
}

/** Bring a list up to date. An item that is already there stays, and so keeps the focus.
 * @template Record
 * @param {HTMLElement} target @param {Record[]} records @param {(one: Record) => string} keyOf
 * @param {(one: Record) => HTMLElement} make @param {(item: Element, one: Record) => void} [update] */
function list(target, records, keyOf, make, update) {
  const keys = new Set(records.map(keyOf));
  for (const item of [...target.children]) if (!keys.has(item.getAttribute("data-key") ?? "")) item.remove();
  for (const [at, record] of records.entries()) {
    if (target.children[at]?.getAttribute("data-key") !== keyOf(record)) {
      target.insertBefore(make(record), target.children[at] ?? null).dataset.key = keyOf(record);
    }
    update?.(target.children[at], record);
  }
  while (target.children.length > records.length) target.lastElementChild?.remove();
  /** @type {HTMLElement} */ (target.parentElement).hidden = !records.length;
}

/** @param {Summary} summary @param {Refresh} refresh */
function documentItem(summary, refresh) {
  const { id, name, created } = summary;
  const day = new Date(created).toLocaleDateString("en", { dateStyle: "medium" });
  const question = `Delete “${name}”? What was learned from it stays.`;
  const link = element("a", { href: `#${id}` }, element("bdi", {}, name));
  return element(
    "li",
    {},
    element("div", {}, link, element("div", { className: "soft" }, `${pairName(summary)} · ${day}`)),
    element("progress", { ariaLabel: `Progress of ${name}` }),
    element("span", { className: "soft tally" }),
    removal("Delete", question, `api/documents/${id}`, refresh),
  );
}

/** @param {Element} item @param {Summary} summary */
function showProgress(item, { segments, waiting, accepted }) {
  const [done, verb] = waiting ? [segments - waiting, "translated"] : [accepted, "accepted"];
  Object.assign(item.children[1], { max: segments, value: done, className: waiting ? "busy" : "" });
  item.children[2].textContent = `${figure(done)} of ${figure(segments)} ${verb}`;
}

/** @param {LanguagePair} pair @param {Refresh} refresh */
function memoryItem(pair, refresh) {
  const path = `api/memories/${pair.source}/${pair.target}`;
  const question = "Forget these corrections, and all that the model learned from them? Documents stay.";
  return element(
    "li",
    {},
    element("div", {}, pairName(pair)),
    element("span", { className: "soft" }),
    element("button", { className: "quiet", onclick: reported(() => download(`${path}/tmx`)) }, "TMX"),
    removal("Forget", question, path, refresh),
  );
}

/** @param {Element} item @param {Overview["memories"][0]} memory */
function showAmount(item, { corrections }) {
  item.children[1].textContent = counted(corrections, "correction");
}

/** @param {Overview["terms"][0]} term @param {Refresh} refresh */
function termItem(term, refresh) {
  return element(
    "li",
    {},
    element("div", {}, element("bdi", {}, term.original), " → ", element("bdi", {}, term.translation)),
    element("span", { className: "soft" }, pairName(term)),
    removal("Remove", `Take “${term.original}” out of the glossary?`, `api/terms/${term.id}`, refresh),
  );
}

/** An edit that the server will not take. Its text is shown, as its document may be gone.
 * @param {Edit} edit @param {Summary[]} documents */
function unsavedItem(edit, documents) {
  const name = documents.find(({ id }) => id === edit.document)?.name;
  const href = `#${edit.document}?at=${edit.number + 1}`;
  const onclick = () => confirm("Discard this edit? It is saved nowhere else.") && outbox.discard(edit);
  return element(
    "li",
    {},
    element(
      "div",
      {},
      name && element("a", { href }, element("bdi", {}, name), `, segment ${edit.number + 1}`),
      element("div", { className: "text", dir: "auto" }, "text" in edit ? edit.text : edit.flag),
      element("div", { className: "soft" }, outbox.refusal(edit)?.message),
    ),
    element("button", { className: "quiet", onclick }, "Discard"),
  );
}

/** @param {string} label @param {string} question @param {string} path @param {Refresh} refresh */
function removal(label, question, path, refresh) {
  const onclick = reported(async () => {
    if (!confirm(question)) return;
    await call(path, { method: "DELETE" });
    await refresh();
  });
  return element("button", { className: "quiet", onclick }, label);
}
