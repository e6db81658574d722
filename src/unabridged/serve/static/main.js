// The address after # names a document to review. Without one, the page lists them all.

import { connect } from "./api.js";
import { toast } from "./dom.js";
import { showHome } from "./home.js";
import { Review } from "./review.js";

const view = document.getElementById("view");
let leaving = new AbortController();

async function route() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [id] = location.hash.match(/[0-9a-f]+$/) ?? [];
  try {
    const server = await connect();
    await (id ? Review.open(view, id, signal) : showHome(view, server, signal));
  } catch (error) {
    if (signal.aborted) return;
    toast(error.message);
    if (error.status === 404) location.hash = "";
  }
}

addEventListener("hashchange", route);
route();
