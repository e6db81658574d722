"""The formats by suffix, and opening a file as one of them."""

import importlib
from dataclasses import replace
from pathlib import PurePath
from typing import Literal, NamedTuple

from unabridged.errors import ConfigError, InputError, require
from unabridged.formats.document import Document, InputFile, UnsupportedFormat
from unabridged.formats.excluding import without_keys
from unabridged.formats.options import FileOptions
from unabridged.formats.unsupported import refuse_if_known
from unabridged.text.languages import Language

MAX_FILE_BYTES = 50_000_000

_OFFICE = "application/vnd.openxmlformats-officedocument"
_ODF = "application/vnd.oasis.opendocument"


class Format(NamedTuple):
    """All that callers may need to know of a format, so that none tests its name."""

    name: str
    module: str
    """Its `read` turns an `InputFile` into a `Document`."""
    media_type: str
    library: str | None = None
    kind: Literal["document", "keyed", "bilingual"] = "document"
    """How a translation is found again: by its place, by its key, or beside its source."""
    binary: bool = False
    """It has no encoding, and cannot be printed."""
    tabular: bool = False
    """Only the chosen columns are translated."""
    lines: bool = False
    """With no columns chosen, it can be streamed a line at a time."""
    keeps_encoding: bool = False
    """It is written in the encoding in which it was read. Others are written as UTF-8."""
    links: bool = False
    """Its pages link to one another's headings."""
    output_suffix: str | None = None
    """That of its translation, if it differs: a template becomes a catalogue."""
    converts_to: tuple[str, ...] = ()
    """It cannot be written, so its translation has one of these suffixes."""


_PO = Format("po", "catalogue.po", "text/x-gettext-translation", kind="bilingual")
_XLIFF = Format(
    "xliff", "catalogue.xliff", "application/xliff+xml", None, "bilingual", keeps_encoding=True
)
_JSON = Format("json", "catalogue.json", "application/json", kind="keyed")
_YAML = Format("yaml", "apps.yaml", "application/yaml", "yaml", "keyed")
_RESX = Format("resx", "apps.resx", "application/xml", kind="keyed")
_JSON_LINES = Format("jsonl", "table.jsonl", "application/jsonl", tabular=True)
_HTML = Format("html", "prose.html", "text/html", keeps_encoding=True)
_MARKDOWN = Format("markdown", "prose.markdown", "text/markdown", "markdown_it", links=True)
_DOCX = Format("docx", "office.docx", f"{_OFFICE}.wordprocessingml.document", binary=True)
FORMATS = {
    ".txt": Format("text", "prose.plain", "text/plain", lines=True),
    ".po": _PO,
    ".pot": _PO._replace(output_suffix=".po"),
    ".xlf": _XLIFF,
    ".xliff": _XLIFF,
    ".json": _JSON,
    ".arb": _JSON,
    ".xml": Format("android", "apps.android", "application/xml", kind="keyed"),
    ".strings": Format("strings", "apps.apple_strings", "text/plain", kind="keyed"),
    ".xcstrings": Format("xcstrings", "apps.xcstrings", "application/json", kind="bilingual"),
    ".yml": _YAML,
    ".yaml": _YAML,
    ".properties": Format(
        "properties", "apps.properties", "text/plain", kind="keyed", keeps_encoding=True
    ),
    ".ts": Format("qt", "apps.qt", "application/xml", kind="bilingual"),
    ".resx": _RESX,
    ".resw": _RESX,
    ".srt": Format("srt", "prose.subtitles", "application/x-subrip"),
    ".vtt": Format("vtt", "prose.subtitles", "text/vtt"),
    ".html": _HTML,
    ".htm": _HTML,
    ".xhtml": _HTML._replace(media_type="application/xhtml+xml"),
    ".md": _MARKDOWN,
    ".markdown": _MARKDOWN,
    ".mdx": _MARKDOWN,
    ".docx": _DOCX,
    ".pptx": Format("pptx", "office.pptx", f"{_OFFICE}.presentationml.presentation", binary=True),
    ".odt": Format("odt", "office.odf", f"{_ODF}.text", binary=True),
    ".odp": Format("odp", "office.odf", f"{_ODF}.presentation", binary=True),
    ".ods": Format(
        "ods", "office.ods", f"{_ODF}.spreadsheet", "openpyxl", binary=True, tabular=True
    ),
    ".epub": Format("epub", "prose.epub", "application/epub+zip", binary=True),
    ".pdf": Format(
        "pdf",
        "pdf.reading",
        _DOCX.media_type,
        "pypdfium2",
        binary=True,
        output_suffix=".docx",
        converts_to=(".docx", ".md", ".markdown"),
    ),
    ".csv": Format("csv", "table.csv", "text/csv", tabular=True),
    ".tsv": Format("tsv", "table.csv", "text/tab-separated-values", tabular=True, lines=True),
    ".jsonl": _JSON_LINES,
    ".ndjson": _JSON_LINES,
    ".xlsx": Format(
        "xlsx",
        "office.xlsx",
        f"{_OFFICE}.spreadsheetml.sheet",
        "openpyxl",
        binary=True,
        tabular=True,
    ),
}
SUFFIXES = tuple(FORMATS)


def format_of(name: str, wanted: str | None = None) -> Format | None:
    """The format that is asked for by its name or suffix, or else that of the file's name."""
    if wanted is None:
        return FORMATS.get(PurePath(name).suffix.lower())
    by_name = {one.name: one for one in reversed(FORMATS.values())}
    if found := FORMATS.get("." + wanted.lower().lstrip(".")) or by_name.get(wanted.lower()):
        return found
    raise ConfigError(f"format is {wanted!r}; use one of {', '.join(sorted(by_name))}")


def output_name(name: str) -> str:
    found = format_of(name)
    return name.rpartition(".")[0] + found.output_suffix if found and found.output_suffix else name


def open_document(
    name: str,
    data: bytes,
    source: Language,
    target: Language,
    options: FileOptions | None = None,
    encoding: str | None = None,
) -> Document:
    """Read a file's bytes. The same bytes and options always give the same segments."""
    return read(InputFile(name, data, source, target, options or FileOptions(), encoding))


def read(file: InputFile) -> Document:
    found = format_of(file.name, file.options.format)
    if found is None:
        refuse_if_known(file.name)
        raise UnsupportedFormat(
            f"{file.name}: this format is not supported; use {', '.join(SUFFIXES)}"
        )
    if len(file.data) > MAX_FILE_BYTES:
        raise InputError(f"{file.name}: over {MAX_FILE_BYTES // 10**6} MB; split the file")
    if found.library:
        require(found.library, "files")
    document: Document = importlib.import_module(f"{__package__}.{found.module}").read(file)
    if file.options.exclude and found.kind != "document":
        document = without_keys(document, file.options.exclude)
    return replace(document, media_type=found.media_type, output_name=output_name(file.name))
