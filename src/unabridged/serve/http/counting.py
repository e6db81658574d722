"""A quick count of a file's lines, entries or paragraphs, without parsing it.

Parsing takes seconds and hundreds of megabytes for a file that is far over the limit on segments.
This count stops at the limit, so such a file is refused at once.
"""

import io
import itertools
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress

from unabridged.formats.opening import Format

_LINES = "lines", rb"[A-Za-z\x80-\xff][^\r\n]*+"
_CELLS = "cells", rb'"[^"]*+"|[A-Za-z\x80-\xff][^,;|\t\r\n]*+'
# By the format's module: what is counted, and a pattern that matches once for each.
_UNITS = {
    "apps.android": ("strings", rb"</(?:string|item)>"),
    "apps.apple_strings": ("strings", rb";\0?[\r\n]"),
    "apps.properties": ("entries", rb"\n\w"),
    "apps.qt": ("messages", rb"</source>"),
    "apps.resx": ("strings", rb"</data>"),
    "apps.xcstrings": ("strings", rb'\n {4}"'),
    "apps.yaml": ("values", rb"[:-] +[^\s#][^\r\n]*+"),
    "catalogue.json": ("strings", rb'"\s*+[,\]}]'),
    "catalogue.po": ("entries", rb"\nmsgid\s"),
    "catalogue.xliff": ("units", rb"</source>"),
    "prose.html": ("blocks", rb"(?i)<(?:p|li|t[dh]|h[1-6]|d[td]|div|option)[\s>]"),
    "prose.subtitles": ("cues", rb"-->"),
}
_XML_ELEMENTS = "elements", rb"</[\w:-]++>"
_ZIPPED_PARAGRAPHS = "paragraphs", rb"</(?:[wa]:p|text:p|p)>"
_ZIPPED_ROWS = "rows", rb"</(?:row|table:table-row)>"
_ZIPPED_CELLS = "cells", rb't="(?:s|inlineStr)"|office:value-type="string"'
_CHUNK_BYTES = 1 << 22
_MOST_CHUNKS = 25


def over_limit(form: Format, content: bytes, columns: Sequence[str], limit: int) -> str | None:
    """What the file has more than `limit` of, such as "lines". None if it has not."""
    if not form.tabular:
        usual = _XML_ELEMENTS if form.media_type.endswith("xml") else _LINES
        unit = _ZIPPED_PARAGRAPHS if form.binary else _UNITS.get(form.module, usual)
    elif "*" in columns:
        unit = _ZIPPED_CELLS if form.binary else _CELLS
    else:
        unit = _ZIPPED_ROWS if form.binary else _LINES
    name, pattern = unit
    if form.tabular and len(columns) > 1 and "*" not in columns:
        name, limit = "cells in these columns", limit // len(columns)
    chunks = itertools.islice(_unzipped(content), _MOST_CHUNKS) if form.binary else [content]
    found = (one for chunk in chunks for one in re.finditer(pattern, chunk))
    return name if next(itertools.islice(found, limit, None), None) else None


def _unzipped(content: bytes) -> Iterator[bytes]:
    # The format's reader says what is wrong with a damaged archive.
    with (
        suppress(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError),
        zipfile.ZipFile(io.BytesIO(content)) as archive,
    ):
        for part in sorted(archive.infolist(), key=lambda part: -part.file_size):
            if part.filename.endswith("ml"):
                with archive.open(part) as stream:
                    yield from iter(lambda: stream.read(_CHUNK_BYTES), b"")
