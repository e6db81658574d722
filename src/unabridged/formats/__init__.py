"""Files as segments: open one, translate or edit its segments, and render it again."""

from unabridged.formats.document import Document, Passage
from unabridged.formats.markup import TAG, Tag
from unabridged.formats.opening import MAX_FILE_BYTES, SUFFIXES, open_document
from unabridged.formats.options import FileOptions
from unabridged.formats.segment import Segment, Target
from unabridged.formats.translating import add_tags, translate_html, translate_segments

__all__ = [
    "MAX_FILE_BYTES",
    "SUFFIXES",
    "TAG",
    "Document",
    "FileOptions",
    "Passage",
    "Segment",
    "Tag",
    "Target",
    "add_tags",
    "open_document",
    "translate_html",
    "translate_segments",
]
