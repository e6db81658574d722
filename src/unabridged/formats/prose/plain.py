"""Plain text: each line is a segment."""

from unabridged.formats.document import LINE_END, Document, InputFile, Lines, Slot, spliced
from unabridged.formats.markup import escape, unescape
from unabridged.formats.segment import Segment, has_words


def read(reading: InputFile) -> Document:
    text = reading.text()
    lines = Lines(text)
    slots = []
    for number, (start, line) in enumerate(zip(lines.starts, lines.texts, strict=True), 1):
        if has_words(core := line.strip()):
            segment = Segment(key=f"line {number}", source=escape(core), running=True)
            start += line.index(core)
            slots.append(Slot(start, start + len(core), segment, _spell))
    return spliced(reading.name, text, slots)


def _spell(_: Segment, text: str) -> str:
    return str(LINE_END.sub(" ", unescape(text)))
