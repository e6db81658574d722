"""Is every visible word of real files translated, kept as code, or reported?

    python benchmarks/files_visible.py FOLDER [--suffix .docx] [--most 40]

Each file is put into capitals by a scripted backend, and read by a program that is not ours. A word
that still has a small letter was missed, unless that program shows it as code or the reader
reported it. A format joins with a line in `VIEWERS`.
"""

import argparse
import gzip
import subprocess
import sys
import tempfile
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import files_apps
import regex
from lxml import etree

from unabridged import Translator
from unabridged.errors import InputError
from unabridged.formats import FileOptions, Target, open_document, translate_segments
from unabridged.formats.opening import FORMATS, output_name
from unabridged.text.languages import Language
from unabridged.text.spans import find_spans
from unabridged.translate.backends.base import Backend, Draft, Query

WORD = regex.compile(r"\p{L}[\p{L}\p{M}]+")
CODE = regex.compile(r"Code|Preformatted|Source_20_Text")
ADDRESS = regex.compile(r"\S*(?:://|www\.|\w@\w)\S*")

# The text that a browser shows, with that of attributes, and whether each piece is set as code.
SHOWN = """() => {
  const found = [], walker = document.createTreeWalker(document, NodeFilter.SHOW_TEXT);
  const code = "pre, code, kbd, samp, tt, var, math, [translate=no], .notranslate";
  for (let node; (node = walker.nextNode()); )
    if (!node.parentElement.closest("script, style"))
      found.push([node.data, !!node.parentElement.closest(code)]);
  for (const name of ["alt", "title", "placeholder", "aria-label", "label"])
    for (const one of document.querySelectorAll(`body [${name}]`))
      found.push([one.getAttribute(name), !!one.closest(code)]);
  for (const one of document.querySelectorAll("input[type=submit], meta[name=description]"))
    found.push([one.value ?? one.content, false]);
  return found;
}"""

Shown = list[tuple[str, bool]]
"""Pieces of text, each with whether it is code."""


class Capitals(Backend):
    def translate(self, query: Query) -> list[Draft]:
        text = query.source
        kept = {place for span in find_spans(text) for place in range(span.start, span.end)}
        return [Draft("".join(sign if n in kept else sign.upper() for n, sign in enumerate(text)))]


def in_chromium(paths: Sequence[Path], as_html: Callable[[str], str] = str) -> list[Shown]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path="/usr/bin/chromium")
        page = browser.new_page(java_script_enabled=False)
        page.route("**", lambda route: route.abort())
        shown = []
        for path in paths:
            page.set_content(as_html(path.read_text(errors="replace")))
            shown.append(page.evaluate(SHOWN))
        return shown


def as_markdown(paths: Sequence[Path]) -> list[Shown]:
    """Through Python-Markdown, as MkDocs sets it up."""
    import markdown

    extensions = ["meta", "admonition", "attr_list", "def_list", "footnotes", "abbr", "tables"]
    extensions += [f"pymdownx.{name}" for name in ("superfences", "details", "tabbed", "keys")]
    extensions += ["md_in_html", "pymdownx.blocks.admonition", "pymdownx.blocks.tab"]
    settings = {"footnotes": {"BACKLINK_TITLE": ""}, "pymdownx.tabbed": {"alternate_style": True}}
    parser = markdown.Markdown(extensions=extensions, extension_configs=settings)
    return in_chromium(paths, lambda text: parser.reset().convert(text))


def in_libreoffice(flat: str) -> Callable[[Sequence[Path]], list[Shown]]:
    """Saved as flat OpenDocument, whose paragraphs are then read."""

    def view(paths: Sequence[Path]) -> list[Shown]:
        folder = paths[0].parent
        command = [
            "soffice",
            f"-env:UserInstallation={(folder / 'profile').as_uri()}",
            "--headless",
        ]
        command += ["--convert-to", flat, "--outdir", str(folder / "flat"), *map(str, paths)]
        subprocess.run(command, check=True, capture_output=True)
        return [_paragraphs(folder / "flat" / f"{path.stem}.{flat}") for path in paths]

    return view


def _paragraphs(path: Path) -> Shown:
    root = etree.parse(path, etree.XMLParser(huge_tree=True)).getroot()
    styles = [dict(map(_local, one.items())) for one in root.iter("{*}style")]
    code = {one["name"] for one in styles if CODE.match(one.get("parent-style-name", one["name"]))}
    code |= {one["name"] for one in styles if CODE.match(one["name"])}
    # LibreOffice gives every workbook and deck master pages with words of its own.
    root = root if path.suffix == ".fodt" else root.find("{*}body")
    unseen = "binary-data tracked-changes meta settings creator creator-initials sender-initials"
    unseen += " date"
    etree.strip_elements(root, *(f"{{*}}{name}" for name in unseen.split()), with_tail=False)
    for gap in root.iter("{*}s", "{*}tab", "{*}line-break"):
        gap.text = " "
    shown = []
    for one in root.iter("{*}p", "{*}h"):
        cell = next(one.iterancestors("{*}table-cell"), None)
        kinds = [] if cell is None else [v for k, v in cell.items() if k.endswith("}value-type")]
        if next(one.iterancestors("{*}p"), None) is None and set(kinds) <= {"string"}:
            for inner in one.iter("{*}p", "{*}span"):
                if dict(map(_local, inner.items())).get("style-name") in code:
                    shown.append(("".join(inner.itertext()), True))
                    inner.text, inner[:] = " ", []
            shown.append(("".join(one.itertext()), False))
    return shown


def _local(attribute: tuple[str, str]) -> tuple[str, str]:
    return attribute[0].rpartition("}")[2], attribute[1]


def as_books(paths: Sequence[Path]) -> list[Shown]:
    """Each page in Chromium, and the contents as if they were one."""
    owners, pages = [], []
    for place, path in enumerate(paths):
        with zipfile.ZipFile(path) as book:
            for name in filter(regex.compile(r".*\.(?:x?html|ncx)$").match, book.namelist()):
                owners.append(place)
                pages.append(Path(book.extract(name, path.with_suffix(""))))
    shown: list[Shown] = [[] for _ in paths]
    for place, own in zip(owners, in_chromium(pages), strict=True):
        shown[place] += own
    return shown


def lost_from_pdf(path: Path, shown: Shown) -> tuple[int, int]:
    """Of the words that pdftotext finds: how many the translation lacks, and how many there are."""
    text = subprocess.run(["pdftotext", path, "-"], check=True, capture_output=True).stdout
    found = Counter(WORD.findall(unicodedata.normalize("NFKC", text.decode()).upper()))
    written = Counter(word for text, _ in shown for word in WORD.findall(text.upper()))
    return (found - written).total(), found.total()


VIEWERS: dict[str, Callable[[Sequence[Path]], list[Shown]]] = {
    ".html": in_chromium,
    ".md": as_markdown,
    ".docx": in_libreoffice("fodt"),
    ".xlsx": in_libreoffice("fods"),
    ".pptx": in_libreoffice("fodp"),
    ".odt": in_libreoffice("fodt"),
    ".odp": in_libreoffice("fodp"),
    ".ods": in_libreoffice("fods"),
    ".epub": as_books,
    ".pdf": in_libreoffice("fodt"),
    **files_apps.VIEWERS,
}


def measure(suffix: str, paths: Sequence[Path], folder: Path, examples: int) -> None:
    translator = Translator(Capitals("capitals", Language("en"), Language("de")))
    options = FileOptions(columns=("*",) if FORMATS[suffix].tabular else ())
    sources, outputs, reported = [], [], []
    for number, path in enumerate(paths):
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        try:
            document = open_document(
                f"a{suffix}", data, translator.source, translator.target, options
            )
        except InputError as error:
            print(f"refused {path}: {error}", file=sys.stderr)
            continue
        is_filled_in = FORMATS[suffix].kind == "bilingual"
        copies = [None if is_filled_in else Target(one.source) for one in document.segments]
        if document.render(copies) != data and not FORMATS[suffix].converts_to:
            print(f"{path} does not come back as it was", file=sys.stderr)
        found = translate_segments(translator, document.segments)
        sources.append(source := folder / f"{number}-{path.name.removesuffix('.gz')}")
        source.write_bytes(data)
        outputs.append(output := folder / output_name(source.name))
        output.write_bytes(document.render([Target(one.text) for one in found]))
        reported.append({word for one in document.left_out for word in WORD.findall(one.text)})
    counts, missed = Counter[str](), Counter[tuple[str, str]]()
    views = VIEWERS[suffix](outputs)
    for source, output, named, shown in zip(sources, outputs, reported, views, strict=True):
        if suffix == ".pdf":
            counts.update(
                dict(zip(("lost", "in the PDF"), lost_from_pdf(source, shown), strict=True))
            )
        for text, is_code in shown:
            counts["address"] += len(ADDRESS.findall(text)) * (not is_code)
            for word in WORD.findall(text if is_code else ADDRESS.sub(" ", text)):
                kind = (
                    "changed" if word == word.upper() else "reported" if word in named else "missed"
                )
                counts["code" if is_code else kind] += 1
                missed[output.name, " ".join(text.split())[:110]] += (
                    kind == "missed" and not is_code
                )
    prose = counts["changed"] + counts["reported"] + counts["missed"]
    share = counts["changed"] / max(1, prose)
    print(f"{suffix}: {len(outputs)} files, {share:.2%} changed; {dict(sorted(counts.items()))}")
    for (name, text), count in (+missed).most_common(examples):
        print(f"  {count} in {name}: {text}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--suffix", action="append", choices=VIEWERS)
    parser.add_argument("--most", type=int, default=40, help="files of each format, evenly spread")
    parser.add_argument("--examples", type=int, default=10, help="of missed words")
    given = parser.parse_args()
    for suffix in given.suffix or VIEWERS:
        paths = sorted([*given.folder.rglob(f"*{suffix}"), *given.folder.rglob(f"*{suffix}.gz")])
        if chosen := paths[:: -(-len(paths) // given.most) or 1]:
            with tempfile.TemporaryDirectory() as folder:
                measure(suffix, chosen, Path(folder), given.examples)


if __name__ == "__main__":
    main()
