// A file that is waiting to be sent, with its encoding and, for a table, its columns.

import { call } from "../api.js";
import { fromTemplate, messageOf, say } from "../dom.js";
import { ColumnChooser } from "./columns.js";

export class ChosenFile {
  refused = false;
  #parts = fromTemplate("file");
  /** @type {Promise<ColumnChooser | void> | undefined} */
  #columns;

  /** @param {File} file @param {Server} server @param {Parts} languages The `source` and `target` menus.
   * @param {() => void} [remove] */
  constructor(file, server, languages, remove) {
    const parts = this.#parts;
    this.file = file;
    this.limit = server.settings.fileLimit;
    this.languages = languages;
    this.name = parts.name.textContent = file.name;
    /** @type {HTMLElement} */
    this.element = parts.root;
    parts.remove.onclick = remove;
    const isOneOf = (/** @type {string[]} */ suffixes) => suffixes.some((one) => file.name.toLowerCase().endsWith(one));
    this.binary = parts.encodingLabel.hidden = isOneOf(server.settings.binaryFormats);
    if (isOneOf(server.settings.tableFormats)) {
      this.#columns = this.#preview();
      parts.encoding.onchange = () => (this.#columns = this.#preview());
    }
  }

  /** @returns {string} */
  get encoding() {
    return this.#parts.encoding.value;
  }

  /** The fields of a request to translate it. */
  async form() {
    const body = await this.#fields();
    // A preview that failed, perhaps as the server was down, is tried again.
    if (this.#columns && !(await this.#columns)) this.#columns = this.#preview();
    const chooser = await this.#columns;
    for (const column of chooser?.chosen() ?? []) body.append("column", column);
    return body;
  }

  /** @param {string | null} reason */
  refuse(reason) {
    this.refused = Boolean(reason);
    say(this.#parts.problem, reason);
  }

  async #preview() {
    try {
      const columns = await call("api/columns", { method: "POST", body: await this.#fields(), signal: null });
      this.refuse(null);
      return new ColumnChooser(this.#parts.columns, columns, this.languages.target, this.binary);
    } catch (error) {
      return this.refuse(messageOf(error));
    }
  }

  async read() {
    const { file, limit } = this;
    if (file.size > limit) throw new Error(`This server takes files up to ${limit / 1e6} MB.`);
    // A browser will not read a file that has been saved since it was chosen.
    const content = await file.arrayBuffer().catch(() => {
      this.refused = true;
      throw new Error(`${file.name} has changed since you chose it. Choose it again.`);
    });
    return new File([content], file.name);
  }

  async #fields() {
    const body = new FormData();
    body.set("file", await this.read());
    body.set("source", this.languages.source.value);
    body.set("target", this.languages.target.value);
    body.set("encoding", this.encoding);
    return body;
  }
}
