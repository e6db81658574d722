"""From the glyphs of a page to its lines, with their letters in the order of reading."""

import math
import statistics
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from unabridged.formats.pdf.extract import Glyph
from unabridged.formats.pdf.lines import CODE, RAISED, Line

_SPACE = 0.2
"""The narrowest, in ems."""
# In Thai, Lao, Burmese and Khmer, PDFium takes the step back after a vowel sign for a space.
_CLUSTERED = regex.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
_SARA_AM = ("\u0e33", "\u0eb3")
"""A vowel of two glyphs, of which PDFium measures one."""
_SHAPED = regex.compile(r"[\ufb00-\ufdff\ufe70-\ufefc\u2e80-\u2fdf]")
# TeX draws an accent as a sign of its own.
_ACCENTS = dict(zip("´¨ˆ˜ˇ˚¸", "\u0301\u0308\u0302\u0303\u030c\u030a\u0327", strict=True))
_ACCENTED = regex.compile(r"([¨ˆ˜ˇ˚¸])(\p{Latin})|(´)([aeiouyAEIOUY])")
_BULLET = regex.compile(r"^[\p{Co}\ufffd](?= |$)")
_RIGHT_TO_LEFT = regex.compile(r"[\p{bc=R}\p{bc=AL}]")
_MIRRORED = regex.compile(r"(?<!\S)\)(?=\w)|(?<=\w)\((?!\w)")


class Stretch(NamedTuple):
    line: Line
    turn: int
    guesses: str
    """The letters that its font does not name."""


def stretches(glyphs: Sequence[Glyph | None]) -> list[Stretch]:
    kinds = Counter(_direction(glyph) for glyph in glyphs if glyph)
    if not kinds["R"]:
        return list(map(_stretch, _rows(glyphs)))
    rows = _rows(_from_the_left(glyphs))
    return [_stretch(_as_read(row, kinds["R"] > kinds["L"])) for row in rows]


def _direction(glyph: Glyph) -> str:
    """Right to left, left to right, a number, a space or another sign."""
    kind = unicodedata.bidirectional(glyph.text[0])
    return {"R": "R", "AL": "R", "L": "L", "EN": "N", "AN": "N", "WS": " "}.get(kind, ".")


def _from_the_left(glyphs: Iterable[Glyph | None]) -> Iterator[Glyph]:
    """As they stand, for PDFium's order of Arabic and Hebrew differs from word to word."""
    seen = [glyph for glyph in glyphs if glyph and glyph.text != " "]
    # An accent is drawn off the line, so each height goes with the commonest one near it.
    heights = Counter((glyph.font.turn, round(glyph.baseline)) for glyph in seen)
    reach = min(20, round(0.5 * statistics.median(glyph.font.size for glyph in seen)))
    nearest: dict[tuple[int, int], tuple[int, int]] = {}
    for (turn, height), _ in heights.most_common():
        for near in range(-reach, reach + 1) if (turn, height) not in nearest else ():
            nearest.setdefault((turn, height + near), (turn, height))
    rows: dict[tuple[int, int], list[Glyph]] = defaultdict(list)
    for glyph in seen:
        rows[nearest[glyph.font.turn, round(glyph.baseline)]].append(glyph)
    for row in rows.values():
        right = math.inf
        # The lam and the alef of a ligature have one place, as may a letter and its vowel.
        for glyph in sorted(row, key=lambda one: (one.left + one.right, one.text == "ل")):
            if _SPACE < (glyph.left - right) / glyph.font.size <= 1:
                yield glyph._replace(text=" ", left=right, right=glyph.left)
            right = max(glyph.right, right) if right < math.inf else glyph.right
            yield glyph


def _as_read(row: list[Glyph], right_to_left: bool) -> list[Glyph]:
    """From the order in which they stand: Unicode's bidirectional algorithm, backwards."""
    numbers = r"N(?:\.?N)+"
    inner = rf"[LN][^R]*L|{numbers}" if right_to_left else rf"(?<=R[ .]){numbers}(?=[ .]+R)"
    for pattern in (".+" if right_to_left else "R[^L]*R", inner):
        for run in regex.finditer(pattern, "".join(map(_direction, row))):
            row[run.start() : run.end()] = row[run.start() : run.end()][::-1]
    return row


def _rows(glyphs: Iterable[Glyph | None]) -> Iterator[list[Glyph]]:
    """Glyphs that stand in a row with no wide gap, with a glyph for each space between them."""
    row: list[Glyph] = []
    left = right = 0.0
    space = ""
    for glyph in glyphs:
        if glyph is None or glyph.text == " ":
            space = "drawn" if glyph else space or "guessed"
            continue
        if row:
            last, size = row[-1], max(glyph.font.size, row[-1].font.size)
            gap = max(glyph.left - right, left - glyph.right) / size
            is_apart = (
                gap > 1
                or abs(glyph.baseline - last.baseline) > 0.6 * size
                or size > 2.2 * min(glyph.font.size, last.font.size)
            )
            if _CLUSTERED.match(last.text) and space != "drawn":
                space = "guessed" * (gap > _SPACE and not last.text.endswith(_SARA_AM))
            if glyph.font.turn != last.font.turn or (is_apart and glyph.font.turn >= 0):
                yield row
                row = []
            elif space:
                row.append(last._replace(text=" ", known=True))
        left, right = (min(left, glyph.left), max(right, glyph.right)) if row else glyph[1:3]
        row.append(glyph)
        space = ""
    if row:
        yield row


def _stretch(row: list[Glyph]) -> Stretch:
    usual = sorted(row, key=lambda glyph: glyph.font.size)[len(row) * 2 // 3]
    text, mark = "", ""
    for glyph in row:
        is_raised = glyph.baseline < usual.baseline - 0.2 * usual.font.size
        own = RAISED if is_raised and glyph.text[0].isdigit() else CODE * glyph.font.typewriter
        if own != mark and glyph.text != " ":
            text, mark = _closed(text, mark) + own, own
        text += "".join(one if _is_sign(one) else "\ufffd" for one in glyph.text)
    # Letters beyond the first plane come in two halves.
    text = _closed(text, mark).strip().encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    left, right = min(glyph.left for glyph in row), max(glyph.right for glyph in row)
    bold = usual.font.bold and all(glyph.font.bold for glyph in row if glyph.text[0].isalpha())
    line = Line(_tidied(text), left, right, usual.baseline, usual.font.size, bold)
    return Stretch(line, usual.font.turn, "".join(one.text for one in row if not one.known))


def _is_sign(character: str) -> bool:
    return unicodedata.category(character) not in ("Cc", "Cn")


def _closed(text: str, mark: str) -> str:
    return text.rstrip(" ") + mark + " " * text.endswith(" ")


def _tidied(text: str) -> str:
    """Ligatures and the shapes of Arabic letters become letters, and a symbol a bullet."""
    text = _SHAPED.sub(lambda at: unicodedata.normalize("NFKC", at[0]), text)
    text = _ACCENTED.sub(lambda at: at[0][1] + _ACCENTS[at[0][0]], text)
    if _RIGHT_TO_LEFT.search(text):
        text = _MIRRORED.sub(lambda at: "(" if at[0] == ")" else ")", text)
    return unicodedata.normalize("NFC", _BULLET.sub("•", text))
