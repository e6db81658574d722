"""Plain text: each line is a segment, and so are the lines of a wrapped sentence together."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import regex

from unabridged.formats.document import LINE_END, Document, InputFile, Lines, Passage, Slot, spliced
from unabridged.formats.markup import escape, unescape
from unabridged.formats.segment import Segment, count_words, has_words
from unabridged.text.wrapping import Wrapped, unwrapped


def read(file: InputFile) -> Document:
    text = file.text()
    lines = Lines(text)

    def serialise(group: Wrapped, _: Segment, translation: str) -> str:
        wrapped = group.rewrap(LINE_END.sub(" ", unescape(translation)), file.target)
        return lines.newline.join(wrapped)

    slots, kept, first = [], [], 0
    for group in _groups(file, lines.texts):
        last = first + len(group.lines) - 1
        if has_words(core := group.text.strip()):
            key = f"line {first + 1}" if first == last else f"lines {first + 1}-{last + 1}"
            segment = Segment(key=key, source=escape(core), running=True)
            start, end = lines.starts[first], lines.ends[last]
            if first == last:
                start += group.text.index(core)
                end = start + len(core)
            slots.append(Slot(start, end, segment, partial(serialise, group)))
        elif count_words(core):
            kept.append(Passage(f"line {first + 1}", core, "an address or a placeholder"))
        first = last + 1
    return replace(spliced(file.name, text, slots), kept=kept)


def _groups(file: InputFile, lines: list[str]) -> Iterator[Wrapped]:
    """An output that is read back is grouped as its source was, unless lines came or went."""
    if file.options.format:
        return (Wrapped([line]) for line in lines)
    places = [[int(number) for number in regex.findall(r"\d+", key)] for key in file.keys]
    worded = (number for number in range(len(lines), 0, -1) if has_words(lines[number - 1]))
    if not places or not places[-1][0] <= next(worded, 0) <= places[-1][-1]:
        return unwrapped(lines, file.target if file.keys else file.source)
    joined = {number for own in places for number in range(own[0], own[-1])}
    cuts = [number for number in range(len(lines) + 1) if number not in joined]
    return (
        Wrapped(lines[start:end]) for start, end in itertools.pairwise([*cuts[:-1], len(lines)])
    )
