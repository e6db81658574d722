"""The lines on each page of a PDF, and what on it cannot be read."""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import regex

from unabridged.errors import InputError
from unabridged.formats.document import Passage
from unabridged.formats.pdf import extract
from unabridged.formats.pdf.extract import Font, Glyph
from unabridged.formats.pdf.glyphs import stretches
from unabridged.formats.pdf.lines import Line
from unabridged.formats.segment import count_words
from unabridged.text.words import DENSE

MAX_SECONDS = 900

_STAMP_WORDS = 15
"""A scan may bear a few words that are text, such as a stamp or a page number."""
_UNREADABLE = regex.compile(r"[\p{Co}\ufffd]")
_ONE_DENSE = regex.compile(rf"[{DENSE}]")


@dataclass
class Page:
    number: int
    top: float
    height: float
    lines: list[Line]
    turned: list[list[Line]]
    """The lines of each other direction, such as a label up the margin."""
    left_out: list[Passage]
    has_figure: bool


def read_pages(name: str, data: bytes) -> list[Page]:
    # -P keeps the modules beside the program from hiding others of their names.
    command = [sys.executable, "-P", extract.__file__]
    with tempfile.TemporaryFile() as output:
        try:
            subprocess.run(
                command,
                input=data,
                stdout=output,
                stderr=subprocess.DEVNULL,
                timeout=MAX_SECONDS,
                check=True,
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"{name}: not read in {MAX_SECONDS} seconds; split the file") from None
        except subprocess.CalledProcessError:
            raise InputError(
                f"{name}: it is damaged, or a page needs over {extract.MAX_BYTES // 10**9} GB or "
                f"{extract.MAX_PAGE_SECONDS} seconds; export it again"
            ) from None
        output.seek(0)
        pages = []
        for number, record in enumerate(map(json.loads, output), 1):
            if isinstance(record, str):
                raise InputError(f"{name}: {record}")
            pages.append(_page(number, **record))
    return pages


def _page(
    number: int,
    box: list[float],
    glyphs: list[Any],
    pictured: float,
    has_figure: bool,
    notes: list[str],
) -> Page:
    pieces = stretches([one and Glyph._make([*one[:4], Font(*one[4]), one[5]]) for one in glyphs])
    key = f"page {number}"
    # Where a font names no letters, its codes are often those of ASCII all the same.
    guessed = "".join(piece.guesses for piece in pieces)
    is_ascii = 2 * len(regex.findall("[a-z]", guessed)) > len(guessed)
    by_turn: dict[int, list[Line]] = defaultdict(list)
    unreadable = 0
    for line, turn, guesses in pieces:
        doubts = max(len(_UNREADABLE.findall(line.marked)), len(guesses) * (not is_ascii))
        if doubts > 2 and 2 * doubts > len(line.text.replace(" ", "")):
            unreadable += 1
        elif line.text.strip():
            by_turn[turn].append(line)
    left_out = [Passage(key, note, "a comment, or the value of a field") for note in notes]
    if unreadable:
        reason = "their font does not say which letters they are; recognise the text (OCR) first"
        left_out.append(Passage(key, f"{unreadable} line{'s' * (unreadable > 1)}", reason))
    lines = [line for own in by_turn.values() for line in own]
    words = sum(count_words(line.text) for line in lines)
    if (pictured > 0.7 and words < _STAMP_WORDS) or (pictured and not words and not unreadable):
        reason = "a scan or a picture; recognise its text (OCR) first"
        left_out.append(Passage(key, "the whole page", reason))
        has_figure = False
    if sum(bool(_ONE_DENSE.fullmatch(line.text)) for line in lines) > max(20, len(lines) / 2):
        left_out.append(Passage(key, "".join(line.text for line in lines), "vertical writing"))
        by_turn.clear()
    turns = sorted(by_turn, key=lambda turn: -sum(len(line.marked) for line in by_turn[turn]))
    turn = max(0, turns[0]) if turns else 0
    top, height = (-box[3], box[0], box[1], -box[2])[turn], box[3 - turn % 2] - box[1 - turn % 2]
    main, *others = [by_turn[one] for one in turns] or [[]]
    return Page(number, top, height, main, others, left_out, has_figure)
