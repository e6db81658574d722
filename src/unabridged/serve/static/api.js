// Calls to the server, with the API key where it asks for one.

const KEY = "unabridged.key";

export class Refused extends Error {
  /** `status` is 0 when no answer came. */
  constructor(status, body) {
    super(body.error);
    Object.assign(this, { status, body });
  }

  get passing() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

let keyRequired = false;
let asking;

export async function connect() {
  const [settings, languages] = await Promise.all([call("frontend/settings"), call("languages")]);
  keyRequired = settings.keyRequired;
  return { settings, languages };
}

export async function call(path, options) {
  const response = await send(path, options);
  return response.status === 204 ? null : response.json();
}

export async function download(path) {
  const response = await send(path);
  const [, name] = response.headers.get("Content-Disposition").split("filename*=UTF-8''");
  // Untyped, so that the browser can only save it and never shows it as one of our pages.
  const blob = new Blob([await response.blob()], { type: "application/octet-stream" });
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(blob), download: decodeURIComponent(name) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function send(path, { json, ...options } = {}) {
  if (keyRequired && !sessionStorage.getItem(KEY)) await askForKey(false);
  const headers = keyRequired ? { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` } : {};
  if (json) {
    headers["Content-Type"] = "application/json";
    options.body = JSON.stringify(json);
  }
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Refused(0, { error: "The server cannot be reached." });
  });
  if (response.ok) return response;
  if (keyRequired && response.status === 403) {
    await askForKey(true);
    return send(path, { json, ...options });
  }
  const body = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  throw new Refused(response.status, body);
}

function askForKey(again) {
  const dialog = document.getElementById("key");
  asking ??= new Promise((resolve) => {
    dialog.querySelector(".problem").hidden = !again;
    dialog.onclose = () => {
      const field = dialog.querySelector("input");
      sessionStorage.setItem(KEY, field.validity.valid ? field.value.trim() : "");
      asking = null;
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}
