"""A small file of each format. The tests that run over every format take theirs from here.

A new format adds a line to `SAMPLES`. Each sample says "red boat" and "the ferry is late".
"""

import io
import zipfile
from collections.abc import Callable
from typing import NamedTuple

import docx
import openpyxl
from document_samples import epub, odp, ods, odt, pdf, pptx_deck


class Sample(NamedTuple):
    content: str | Callable[[], bytes]
    columns: tuple[str, ...] = ()
    fills_in: bool = False
    """A translation is written beside its source, so even a copy changes the file."""

    def data(self):
        return self.content.encode() if isinstance(self.content, str) else self.content()


def saved(book):
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def parts(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def packed(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def _docx():
    document = docx.Document()
    document.add_heading("red boat")
    document.add_paragraph("the ferry is ").add_run("late").bold = True
    return saved(document)


def _xlsx():
    book = openpyxl.Workbook()
    for row in (["id", "name"], [1, "red boat"], [2, "the ferry is late"]):
        book.active.append(row)
    return saved(book)


_UNIT = '<trans-unit id="{}"><source>{}</source></trans-unit>\n'
_UNITS = _UNIT.format(1, "red boat") + _UNIT.format(2, 'the ferry is <g id="1">late</g>')
_MESSAGE = '<message><source>{}</source><translation type="unfinished"/></message>\n'
_MESSAGES = _MESSAGE.format("red boat") + _MESSAGE.format("the ferry is late")
_CUES = (
    "00:00:01{0}000 --> 00:00:02{0}000\nred boat.\n\n"
    "00:00:09{0}000 --> 00:00:10{0}000\nthe ferry is <i>late</i>.\n"
)

SAMPLES = {
    ".txt": Sample("red boat.\n\nthe ferry is late.\n"),
    ".po": Sample(
        'msgid "red boat"\nmsgstr ""\n\nmsgid "the ferry is late"\nmsgstr ""\n', fills_in=True
    ),
    ".xlf": Sample(f'<xliff version="1.2">\n<file>\n{_UNITS}</file></xliff>\n', fills_in=True),
    ".json": Sample('{\n  "a": "red boat",\n  "b": {"c": "the ferry is <b>late</b>"}\n}\n'),
    ".xml": Sample(
        '<resources>\n  <string name="a">red boat</string>\n'
        '  <string name="b">the ferry is <b>late</b></string>\n</resources>\n'
    ),
    ".strings": Sample('/* A name */\n"a" = "red boat";\n"b" = "the ferry is late";\n'),
    ".xcstrings": Sample(
        '{"sourceLanguage": "en", "strings": {"red boat": {}, "the ferry is late": {}}}\n',
        fills_in=True,
    ),
    ".yml": Sample("a: red boat\nb:\n  c: 'the ferry is <b>late</b>'\n"),
    ".properties": Sample("# A name\na=red boat\nb = the ferry \\\n  is late\n"),
    ".ts": Sample(f"<TS>\n<context><name>a</name>\n{_MESSAGES}</context></TS>\n", fills_in=True),
    ".resx": Sample(
        '<root>\n<data name="a"><value>red boat</value></data>\n'
        '<data name="b"><value>the ferry is late</value></data>\n</root>\n'
    ),
    ".jsonl": Sample('{"name": "red boat"}\n{"id": 2, "name": "the ferry is late"}\n', ("name",)),
    ".srt": Sample(_CUES.format(",")),
    ".vtt": Sample("WEBVTT\n\n" + _CUES.format(".")),
    ".html": Sample("<h1>red boat</h1>\n<p>the ferry is <b>late</b>\n"),
    ".md": Sample("- red boat\n\nthe ferry is **late**\n"),
    ".docx": Sample(_docx),
    ".pptx": Sample(lambda: saved(pptx_deck())),
    ".odt": Sample(odt),
    ".odp": Sample(odp),
    ".ods": Sample(ods, ("name",)),
    ".epub": Sample(epub),
    ".pdf": Sample(pdf),
    ".csv": Sample("id,name\n1,red boat\n2,the ferry is late\n", ("name",)),
    ".tsv": Sample("id\tname\n1\tred boat\n2\tthe ferry is late\n", ("name",)),
    ".xlsx": Sample(_xlsx, ("name",)),
}
