"""The memory that each reader takes, for each MB of its input.

    python benchmarks/files_memory.py [--entries 20000] [SUFFIX or FILE ...]

For a suffix, a file is made of short sentences, every fifth with markup. Each is read in a process
of its own. The figure is the growth of that process's peak, which Linux reports. An archive counts
as unpacked. A format joins with a line in `MAKERS`.
"""

import argparse
import io
import json
import random
import resource
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import document_samples as built
from format_samples import saved

WORDS = """ferry harbour ticket morning passenger weather bridge the of leaves waits brings every
    small late our through cabin luggage island north when captain and is to"""


def sentences(count: int) -> list[str]:
    """Of about 50 characters."""
    choose = random.Random(0).choices
    return [" ".join(choose(WORDS.split(), k=8)).capitalize() + "." for _ in range(count)]


def marked(texts: Sequence[str], start: str, end: str) -> list[str]:
    return [
        start + text.replace(" ", end + " ", 1) if n % 5 == 0 else text
        for n, text in enumerate(texts)
    ]


def each(
    form: str, start: str = "<b>", end: str = "</b>", around: str = "{}"
) -> Callable[..., str]:
    def make(texts: Sequence[str]) -> str:
        entries = (form.format(n=n, text=text) for n, text in enumerate(marked(texts, start, end)))
        return around.format("".join(entries))

    return make


def docx_of(texts: Sequence[str]) -> bytes:
    import docx

    document = docx.Document()
    last = document.add_paragraph()
    for number, text in enumerate(texts):
        last.insert_paragraph_before(text[:20]).add_run(text[20:]).bold = number % 5 == 0 or None
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def xlsx_of(texts: Sequence[str]) -> bytes:
    import openpyxl

    book = openpyxl.Workbook()
    for row in enumerate(texts):
        book.active.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def pptx_of(texts: Sequence[str]) -> bytes:
    deck = built.pptx_deck()
    for own in batches(texts, 100):
        deck.slides.add_slide(deck.slide_layouts[0]).placeholders[1].text = "\n".join(own)
    return saved(deck)


def batches(texts: Sequence[str], size: int) -> list[Sequence[str]]:
    return [texts[start : start + size] for start in range(0, len(texts), size)]


SPAN = '<text:span text:style-name="T1">', "</text:span>"
MAKERS: dict[str, Callable[[Sequence[str]], str | bytes]] = {
    ".txt": each("{text}\n", "", ""),
    ".po": each('msgid "{text} {n}"\nmsgstr ""\n\n'),
    ".xlf": each(
        '<trans-unit id="{n}"><source>{text}</source></trans-unit>\n',
        '<g id="1">',
        "</g>",
        "<xliff><file>{}</file></xliff>",
    ),
    ".json": lambda texts: json.dumps(
        {f"key{n}": text for n, text in enumerate(marked(texts, "<b>", "</b>"))}, indent=2
    ),
    ".xml": each('<string name="key{n}">{text}</string>\n', around="<resources>{}</resources>"),
    ".strings": each('"key{n}" = "{text}";\n'),
    ".xcstrings": lambda texts: json.dumps(
        {"sourceLanguage": "en", "strings": {text: {} for text in marked(texts, "<b>", "</b>")}},
        indent=2,
    ),
    ".yml": each("  key{n}: a {text}\n", around="en:\n{}"),
    ".properties": each("key{n}={text}\n"),
    ".ts": each(
        '<message><source>{text}</source><translation type="unfinished"/></message>\n',
        "&lt;b>",
        "&lt;/b>",
        "<TS><context>{}</context></TS>",
    ),
    ".resx": each(
        '<data name="key{n}"><value>{text}</value></data>\n', "&lt;b>", "&lt;/b>", "<root>{}</root>"
    ),
    ".jsonl": each('{{"id": {n}, "text": "{text}"}}\n'),
    ".srt": each("{n}\n00:00:01,000 --> 00:00:02,000\n{text}\n\n"),
    ".html": each("<p>{text}</p>\n"),
    ".md": each("{text}\n\n", "**", "**"),
    ".csv": each("{n},{text}\n"),
    ".docx": docx_of,
    ".xlsx": xlsx_of,
    ".pptx": pptx_of,
    ".odt": lambda texts: built.odt(each("<text:p>{text}</text:p>", *SPAN)(texts)),
    ".odp": lambda texts: built.odp(marked(texts, *SPAN)),
    ".ods": lambda texts: built.ods(list(enumerate(marked(texts, *SPAN)))),
    ".epub": lambda texts: built.epub(list(map(each("<p>{text}</p>\n"), batches(texts, 500)))),
    ".pdf": lambda texts: built.pdf(*map(built.lines, batches(texts, 50))),
}


def kilobytes(name: str) -> int:
    status = Path("/proc/self/status").read_text()
    return int(status.partition(f"{name}:")[2].split()[0])


def read(small: Path, large: Path) -> None:
    """The small file comes first, so that imports and tables do not count."""
    from unabridged.formats import FileOptions, open_document
    from unabridged.formats.opening import FORMATS
    from unabridged.text.languages import Language

    options = FileOptions(columns=("*",) if FORMATS[small.suffix].tabular else ())
    open_document(small.name, small.read_bytes(), Language("en"), Language("de"), options)
    Path("/proc/self/clear_refs").write_text("5")
    before = kilobytes("VmRSS")
    helper_before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss  # which reads a PDF
    open_document(large.name, large.read_bytes(), Language("en"), Language("de"), options)
    helper = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss - helper_before
    print((kilobytes("VmHWM") - before + helper) * 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suffixes", nargs="*", default=list(MAKERS))
    parser.add_argument("--entries", type=int, default=20_000)
    parser.add_argument("--read", nargs=2, type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.read:
        return read(*given.read)
    for name in given.suffixes:
        suffix = Path(name).suffix or name
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"small{suffix}"), Path(folder, f"large{suffix}")]
            counts = (50, given.entries) if name == suffix else (50,)
            for path, count in zip(paths, counts, strict=False):
                made = MAKERS[suffix](sentences(count))
                path.write_bytes(made.encode() if isinstance(made, str) else made)
            paths[1] = paths[1] if name == suffix else Path(name)
            peak = int(subprocess.check_output([sys.executable, __file__, "--read", *paths]))
            size, packed = paths[1].stat().st_size, ""
            if zipfile.is_zipfile(paths[1]):
                packed = f" ({peak / size:.0f} for each of {size / 1e6:.2f} MB packed)"
                size = sum(one.file_size for one in zipfile.ZipFile(paths[1]).infolist())
            print(f"{name}: {size / 1e6:.1f} MB, {peak / size:.1f} MB for each{packed}", flush=True)
    return None


if __name__ == "__main__":
    main()
