"""Do known paragraphs come back from a PDF, whole and in order?

    python benchmarks/files_pdf.py DATA/ntrex [--languages en ja] [--keep FOLDER]

Chromium prints paragraphs of four sentences in two layouts, with a running head and page numbers.
A paragraph is `exact` if it is one segment, letter for letter but for spaces. `in order` is the
likeness of the whole text, which does not count a break between paragraphs that is missed or added.
"""

import argparse
import gzip
import html
import unicodedata
from pathlib import Path

from playwright.sync_api import sync_playwright
from rapidfuzz import fuzz

from unabridged.formats import open_document
from unabridged.text.languages import Language

LAYOUTS = {
    "two": "main {columns: 2; gap: 1.6em; text-align: justify} p {margin: 0; text-indent: 1.5em}",
    "three": "main {columns: 3; font-size: 12px}",
}
HEAD = "News of the day"
PAGE = {
    "format": "A4",
    "margin": dict.fromkeys(("top", "bottom", "left", "right"), "2.5cm"),
    "display_header_footer": True,
    "header_template": f"<p style='font-size: 9px; margin: auto'>{HEAD}</p>",
    "footer_template": "<p style='font-size: 9px; margin: auto' class=pageNumber></p>",
}


def letters(text: str) -> str:
    shown = (one for one in unicodedata.normalize("NFKC", text) if one.isprintable())
    return "".join(shown).replace(" ", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--languages", nargs="+", default=["en", "ru", "ja", "th", "hi", "ar"])
    parser.add_argument("--paragraphs", type=int, default=40)
    parser.add_argument("--keep", type=Path, help="a folder for the PDFs")
    given = parser.parse_args()
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path="/usr/bin/chromium").new_page()
        for language in map(Language, given.languages):
            lines = gzip.decompress((given.folder / f"test.{language}.gz").read_bytes()).decode()
            sentences = lines.splitlines()[: 4 * given.paragraphs]
            paragraphs = [" ".join(sentences[n : n + 4]) for n in range(0, len(sentences), 4)]
            body = "".join(f"<p>{html.escape(one)}" for one in paragraphs)
            direction = "rtl" if language.right_to_left else "ltr"
            for name, style in LAYOUTS.items():
                start = f"<!doctype html><html lang={language} dir={direction}>"
                page.set_content(f"{start}<style>{style}</style><main>{body}</main>")
                data = page.pdf(path=given.keep and given.keep / f"{name}.{language}.pdf", **PAGE)
                document = open_document("a.pdf", data, language, Language("de"))
                found = [letters(one.plain()) for one in document.segments]
                wanted = list(map(letters, paragraphs))
                likeness = fuzz.ratio("".join(found), "".join(wanted) + letters(HEAD))
                print(
                    f"{language}, {name} columns: {len(set(wanted) & set(found))} of {len(wanted)} "
                    f"exact, {likeness:.1f}% in order, {len(document.left_out)} left out",
                    flush=True,
                )


if __name__ == "__main__":
    main()
