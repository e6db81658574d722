"""Writing someone else's translation back, with each segment put together from its rows."""

import re
import secrets
from collections import defaultdict, deque
from collections.abc import Sequence

from unabridged.formats import Document
from unabridged.formats.document import Change
from unabridged.formats.opening import Format
from unabridged.serve.http.errors import Refusal

Layout = list[tuple[str, list[int], list[str]]]
"""For each of the file's segments: its text, its rows, and the gap that follows each."""

BREAK = "\n\n"
"""The gap between two paragraphs."""
PARAGRAPH_FORMATS = ("prose.plain", "prose.markdown")
"""Those in which a blank line begins a paragraph. Others get a line break within one."""


def mended(document: Document, form: Format, layout: Layout, texts: Sequence[str]) -> bytes:
    """A segment whose rows are as they came keeps its bytes."""
    # Writers keep a segment to one paragraph, so a word holds a break's place until they are done.
    marker = f"x{secrets.token_hex(4)}"
    paragraph = f" {marker} " if form.module in PARAGRAPH_FORMATS else "\n"
    joined: dict[str, deque[str]] = defaultdict(deque)
    for given, rows, gaps in layout:
        joined[given].append(_joined([texts[row] for row in rows], gaps, paragraph))
    changes: list[Change | None] = []
    for segment in document.segments:
        text = joined[segment.source].popleft() if joined[segment.source] else segment.source
        changes.append(None if text == segment.source else Change(segment, text, True, ()))
    if any(joined.values()):
        raise Refusal("This release reads the file differently; upload the two files again")
    first, *others = (content := document.write(changes)).split(marker.encode())
    if not others:
        return content
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    # Some text files have a paragraph on each line, and no blank ones.
    lined = form.lines and not re.search(rb"\n\s*\n\s*\S", content)
    parts = [first.rstrip(), *(part.strip() for part in others[:-1]), others[-1].lstrip()]
    return (newline if lined else 2 * newline).join(parts)


def _joined(texts: Sequence[str], gaps: Sequence[str], paragraph: str) -> str:
    whole = gap = ""
    for text, after in zip(texts, gaps, strict=True):
        if text:
            whole, gap = whole + (paragraph if gap == BREAK else gap) + text, after
        elif whole and after == BREAK:
            gap = after
    return whole
