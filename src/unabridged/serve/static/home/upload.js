// The form that starts documents, from pasted text or from files.

import { call } from "../api.js";
import { chord, messageOf, say } from "../dom.js";
import { ChosenFile } from "./file.js";

const LAST_PAIR = "unabridged.pair";

export class Upload {
  /** @type {ChosenFile[]} */
  #files = [];

  /** @param {Parts} parts @param {Server} server @param {() => Promise<void>} refresh @param {AbortSignal} signal */
  constructor(parts, server, refresh, signal) {
    this.parts = parts;
    this.server = server;
    const formats = server.settings.supportedFilesFormat;
    parts.formats.textContent = `Files: ${formats.join(" ")}`;
    parts.file.accept = formats.join(",");
    offerLanguages(parts, server);
    parts.file.onchange = () => this.#choose([...parts.file.files]);
    parts.roles.onchange = () => this.#nameSubmit();
    parts.choose.onclick = () => parts.file.click();
    for (const kind of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
      addEventListener(kind, (event) => this.#dragged(event), { signal });
    }
    parts.text.onkeydown = (/** @type {KeyboardEvent} */ event) => {
      if (chord(event) === "Ctrl Enter") parts.submit.click();
    };
    parts.form.onsubmit = async (/** @type {Event} */ event) => {
      event.preventDefault();
      parts.submit.disabled = true;
      say(parts.problem, null);
      localStorage.setItem(LAST_PAIR, `${parts.source.value} ${parts.target.value}`);
      const alone = this.#files.length < 2 || this.#paired;
      const [id] = await (this.#paired ? this.#sendPair() : this.#files.length ? this.#sendFiles() : this.#sendText());
      parts.submit.disabled = false;
      this.#nameSubmit();
      if (id && alone && !signal.aborted) location.hash = id;
      else await refresh();
    };
  }

  /** @param {DragEvent} event */
  #dragged(event) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") this.#choose([...event.dataTransfer.files]);
  }

  /** A file that was refused gives way to another of its name.
   * @param {File[]} files */
  #choose(files) {
    const { parts } = this;
    const names = files.map(({ name }) => name);
    for (const old of this.#files) if (old.refused && names.includes(old.name)) this.#remove(old);
    for (const file of files) {
      const chosen = new ChosenFile(file, this.server, parts, () => {
        this.#remove(chosen);
        parts.choose.focus();
      });
      this.#files.push(chosen);
      parts.files.append(chosen.element);
    }
    parts.file.value = "";
    this.#draw();
    parts.submit.focus();
  }

  /** @param {ChosenFile} file */
  #remove(file) {
    this.#files = this.#files.filter((one) => one !== file);
    file.element.remove();
    this.#draw();
  }

  #draw() {
    const { text, files, roles, problem } = this.parts;
    files.hidden = !this.#files.length;
    text.hidden = !files.hidden;
    say(problem, null);
    const [first, second] = this.#files.map(({ name }) => name);
    const choices = [`${second} as a translation of ${first}`, `${first} as a translation of ${second}`];
    roles.hidden = this.#files.length !== 2;
    roles.replaceChildren(new Option("Translate both"), ...choices.map((choice) => new Option(`Review ${choice}`)));
    this.#nameSubmit();
  }

  get #paired() {
    return this.parts.roles.selectedIndex > 0;
  }

  #nameSubmit() {
    this.parts.submit.textContent = this.#paired ? "Check" : "Translate";
  }

  async #sendPair() {
    const { roles, submit, problem } = this.parts;
    const [source, translation] = roles.selectedIndex === 1 ? this.#files : this.#files.toReversed();
    submit.textContent = "Aligning…";
    try {
      const body = await source.form();
      body.set("translation", await translation.read());
      body.set("translation_encoding", translation.encoding);
      return [await add(body)];
    } catch (error) {
      say(problem, messageOf(error));
      return [];
    }
  }

  /** Gives the new documents' ids. Files that are refused stay, each with the reason. */
  async #sendFiles() {
    const ids = [];
    for (const file of this.#files) {
      try {
        ids.push(await add(await file.form()));
        this.#remove(file);
      } catch (error) {
        file.refuse(messageOf(error));
      }
    }
    return ids;
  }

  async #sendText() {
    const { text, problem } = this.parts;
    try {
      return [await add(await new ChosenFile(pasted(text.value), this.server, this.parts).form())];
    } catch (error) {
      say(problem, messageOf(error));
      return [];
    }
  }
}

/** @param {FormData} body @returns {Promise<string>} */
async function add(body) {
  return (await call("api/documents", { method: "POST", body, signal: null })).id;
}

/** @param {string} text */
function pasted(text) {
  if (!text.trim()) throw new Error("Paste some text, or choose a file.");
  const words = text.slice(0, 200).match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["text"];
  return new File([text], `${[...words.slice(0, 6).join(" ")].slice(0, 48).join("")}.txt`);
}

/** @param {Parts} parts @param {Server} server */
function offerLanguages({ source, target }, { settings, languages }) {
  /** @param {HTMLSelectElement} select @param {Server["languages"]} offered @param {string} wanted */
  const fill = (select, offered, wanted) => {
    select.replaceChildren(...offered.map(({ code, name }) => new Option(name, code, false, code === wanted)));
  };
  const fillTargets = (/** @type {string} */ wanted) => {
    const targets = languages.find(({ code }) => code === source.value)?.targets ?? [];
    fill(target, languages.filter(({ code }) => targets.includes(code)), wanted);
  };
  const usual = [settings.language.source.code, settings.language.target.code];
  const [from, to] = localStorage.getItem(LAST_PAIR)?.split(" ") ?? usual;
  fill(source, languages.filter(({ targets }) => targets.length), from);
  fillTargets(to);
  source.onchange = () => fillTargets(target.value);
}
