// The first screen: start a document, or go back to one.

import { call, download } from "./api.js";
import { counted, element, figure, fromTemplate, pairName, reported, say } from "./dom.js";

const LAST_PAIR = "unabridged.pair";
const REFRESH_MS = 1500;

export async function showHome(view, { settings, languages }, signal) {
  const overview = await call("api/documents", { signal });
  const parts = fromTemplate("home");
  document.title = "Unabridged";
  parts.formats.textContent = `Files: ${settings.supportedFilesFormat.join(" ")}`;
  offerLanguages(parts, settings, languages);
  takeWork(parts, settings, signal);

  let timer;
  const refresh = async () => list(await call("api/documents"));
  function list({ documents, memories }) {
    parts.documents.replaceChildren(...documents.map((one) => documentItem(one, refresh)));
    parts.memories.replaceChildren(...memories.map((one) => memoryItem(one, refresh)));
    parts.documentsCard.hidden = !documents.length;
    parts.memoriesCard.hidden = !memories.length;
    clearTimeout(timer);
    if (documents.some((one) => one.waiting) && !signal.aborted) {
      timer = setTimeout(reported(refresh), REFRESH_MS);
    }
  }
  list(overview);
  view.replaceChildren(parts.content);
  parts.text.focus();
}

function offerLanguages({ source, target }, settings, languages) {
  const fill = (select, offered, wanted) => {
    const options = offered.map(({ code, name }) => new Option(name, code, false, code === wanted));
    select.replaceChildren(...options);
  };
  const fillTargets = (wanted) => {
    const { targets } = languages.find(({ code }) => code === source.value);
    fill(target, languages.filter(({ code }) => targets.includes(code)), wanted);
  };
  const usual = [settings.language.source.code, settings.language.target.code];
  const [from, to] = localStorage.getItem(LAST_PAIR)?.split(" ") ?? usual;
  fill(source, languages.filter(({ targets }) => targets.length), from);
  fillTargets(to);
  source.onchange = () => fillTargets(target.value);
}

function takeWork(parts, settings, signal) {
  let chosen = null;
  function choose(file) {
    chosen = file ?? null;
    parts.file.value = "";
    parts.text.hidden = Boolean(chosen);
    parts.chosen.hidden = !chosen;
    parts.fileName.textContent = chosen?.name ?? "";
    parts.columnsLabel.hidden = !/\.(csv|tsv|xlsx)$/i.test(chosen?.name ?? "");
    parts.encodingLabel.hidden = /\.(docx|xlsx)$/i.test(chosen?.name ?? "");
    parts.encoding.value = "utf-8";
    say(parts.problem, null);
    (!chosen ? parts.text : parts.columnsLabel.hidden ? parts.submit : parts.columns).focus();
  }
  parts.file.accept = settings.supportedFilesFormat.join(",");
  parts.file.onchange = () => choose(parts.file.files[0]);
  parts.choose.onclick = () => parts.file.click();
  parts.unchoose.onclick = () => choose(null);
  for (const kind of ["dragover", "dragleave", "drop"]) {
    const drag = (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", kind === "dragover");
      if (kind === "drop") choose(event.dataTransfer.files[0]);
    };
    addEventListener(kind, drag, { signal });
  }
  parts.text.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) parts.submit.click();
  };
  parts.form.onsubmit = async (event) => {
    event.preventDefault();
    parts.submit.disabled = true;
    try {
      location.hash = await upload(parts, chosen ?? pasted(parts.text.value), settings);
    } catch (error) {
      say(parts.problem, error.message);
      parts.submit.disabled = false;
    }
  };
}

function pasted(text) {
  if (!text.trim()) throw new Error("Paste some text, or choose a file.");
  const words = text.slice(0, 200).match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["text"];
  return new File([text], `${[...words.slice(0, 6).join(" ")].slice(0, 48).join("")}.txt`);
}

async function upload({ source, target, encoding, columns, columnsLabel }, file, { fileLimit }) {
  if (file.size > fileLimit) throw new Error(`This server takes files up to ${fileLimit / 1e6} MB.`);
  const body = new FormData();
  body.set("file", file);
  body.set("source", source.value);
  body.set("target", target.value);
  body.set("encoding", encoding.value);
  if (!columnsLabel.hidden) body.set("columns", columns.value);
  localStorage.setItem(LAST_PAIR, `${source.value} ${target.value}`);
  return (await call("api/documents", { method: "POST", body })).id;
}

function documentItem(summary, refresh) {
  const { id, name, created, segments, waiting, accepted } = summary;
  const [done, verb] = waiting ? [segments - waiting, "translated"] : [accepted, "accepted"];
  const day = new Date(created).toLocaleDateString("en", { dateStyle: "medium" });
  const question = `Delete “${name}”? What was learned from it stays.`;
  return element(
    "li",
    {},
    element(
      "div",
      {},
      element("a", { href: `#${id}` }, element("bdi", {}, name)),
      element("div", { className: "soft" }, `${pairName(summary)} · ${day}`),
    ),
    element("progress", { max: segments, value: done, className: waiting ? "busy" : "" }),
    element("span", { className: "soft tally" }, `${figure(done)} of ${figure(segments)} ${verb}`),
    removal("Delete", question, `api/documents/${id}`, refresh),
  );
}

function memoryItem(memory, refresh) {
  const path = `api/memories/${memory.source}/${memory.target}`;
  const amount = counted(memory.corrections, "correction");
  const question = `Forget ${amount}, and all that the model learned from them? Documents stay.`;
  return element(
    "li",
    {},
    element("div", {}, pairName(memory)),
    element("span", { className: "soft" }, amount),
    element("button", { className: "quiet", onclick: reported(() => download(`${path}/tmx`)) }, "TMX"),
    removal("Forget", question, path, refresh),
  );
}

function removal(label, question, path, refresh) {
  const onclick = reported(async () => {
    if (!confirm(question)) return;
    await call(path, { method: "DELETE" });
    await refresh();
  });
  return element("button", { className: "quiet", onclick }, label);
}
