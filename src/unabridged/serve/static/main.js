// The address after # names a document to review. Without one, the page lists them all.

import { Refused, connect } from "./api.js";
import { fromTemplate, messageOf, pause, say, toast } from "./dom.js";
import { showHome } from "./home/home.js";
import { outbox, savingFailure, savingState } from "./outbox.js";
import { Review } from "./review/review.js";

const RETRY_MS = 1500;

const view = /** @type {HTMLElement} */ (document.getElementById("view"));
let leaving = new AbortController();

async function route() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [, id] = location.hash.match(/^#([0-9a-f]+)/) ?? [];
  for (const dialog of document.querySelectorAll("dialog")) if (dialog.id !== "key") dialog.close();
  // The old view goes at once, or keys would reach an editor that nothing listens to.
  const opening = fromTemplate("opening");
  view.replaceChildren(opening.content);
  outbox.send();
  while (!signal.aborted) {
    try {
      const server = await connect();
      return await (id ? Review.open(view, id, signal) : showHome(view, server, signal));
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof Refused)) throw error;
      if (id && error.status === 404) {
        toast(error.message);
        return location.replace("#");
      }
      say(opening.saved, !outbox.empty && savingState());
      say(opening.message, savingFailure() ?? `${messageOf(error)} Trying again…`);
      await pause(RETRY_MS);
    }
  }
}

addEventListener("hashchange", route);
route();
