// Calls to the server, with the API key where it asks for one.

import { partsOf } from "./dom.js";

const KEY = "unabridged.key";
const PATIENCE_MS = 30_000;

/** @typedef {RequestInit & { json?: unknown }} Options */

export class Refused extends Error {
  /** @param {number} status 0 when no answer came from the server itself. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get passing() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

/** @type {Server | undefined} */
let server;
/** @type {Promise<void> | null} */
let asking = null;

/** @returns {Promise<Server>} */
export async function connect() {
  if (!server) {
    const answers = await Promise.all([request("frontend/settings"), request("languages")]);
    const [settings, languages] = await Promise.all(answers.map((answer) => answer.json().catch(unreachable)));
    server = { settings, languages };
  }
  return server;
}

/** @param {string} path @param {Options} [options] @returns {Promise<any>} */
export async function call(path, options) {
  const response = await send(path, options);
  return response.status === 204 ? null : response.json().catch(unreachable);
}

/** @param {string} path */
export async function download(path) {
  const response = await send(path, { signal: null });
  const [, name] = String(response.headers.get("Content-Disposition")).split("filename*=UTF-8''");
  // Untyped, so that the browser can only save it and never shows it as one of our pages.
  const blob = new Blob([await response.blob().catch(unreachable)], { type: "application/octet-stream" });
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(blob), download: decodeURIComponent(name) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** @param {string} path @param {Options} options @returns {Promise<Response>} */
async function send(path, options = {}) {
  if (!(await connect()).settings.keyRequired) return request(path, options);
  if (!sessionStorage.getItem(KEY)) await askForKey(false);
  const headers = { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` };
  return request(path, { ...options, headers }).catch(async (error) => {
    if (error.status !== 403) throw error;
    await askForKey(true);
    return send(path, options);
  });
}

/** Without a `signal` of its own, it gives up on an answer that never comes.
 * @param {string} path @param {Options} options */
async function request(path, { json, signal = AbortSignal.timeout(PATIENCE_MS), ...options } = {}) {
  if (json) {
    options.headers = { ...options.headers, "Content-Type": "application/json" };
    options.body = JSON.stringify(json);
  }
  const response = await fetch(path, { ...options, signal }).catch(unreachable);
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  if (typeof body?.error === "string") throw new Refused(response.status, body.error);
  // A proxy has answered, and its 404 does not mean that a document is gone.
  throw new Refused(0, `The server answered ${response.status}.`);
}

/** @returns {never} */
function unreachable() {
  throw new Refused(0, "The server cannot be reached.");
}

/** @param {boolean} again */
function askForKey(again) {
  const { dialog, problem, field } = partsOf("key");
  asking ??= new Promise((resolve) => {
    problem.hidden = !again;
    field.value = "";
    dialog.onclose = () => {
      // Nothing works without a key, so Esc has nothing to go back to.
      if (!field.validity.valid) return dialog.showModal();
      sessionStorage.setItem(KEY, field.value.trim());
      asking = null;
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}
