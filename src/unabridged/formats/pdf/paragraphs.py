"""Joining lines into paragraphs, across columns and pages, by their places and their wording."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

from unabridged.formats.pdf.columns import PROSE_EMS, columns
from unabridged.formats.pdf.lines import CODE, LABEL, LEADER, RAISED, Line, mended, rows
from unabridged.formats.pdf.pages import Page
from unabridged.text.languages import Language
from unabridged.text.sentences import ends_sentence
from unabridged.text.words import DENSE
from unabridged.text.wrapping import join_lines

BULLET = regex.compile(r"[•‣◦▪■●○·*–—-] ")

_ITEM = regex.compile(rf"(?:{LABEL}) ")
_SMALL = regex.compile(r"""[\p{Ps}"'“‘„«]*+\p{Ll}""")
_FIRST_WORD = regex.compile(rf"[{DENSE}]{{1,3}}|\S*")
_NOTE_MARK = regex.compile(rf"{RAISED}[^{RAISED}]*{RAISED}$")
_WORD = regex.compile(r"\p{L}++(?:-\p{L}++)*+")
_BROKEN = regex.compile(r"(?r)(\p{L}++)-$")
_FARTHEST_BACK = 12
"""How many footnotes, captions and labels may stand in the middle of a paragraph."""


@dataclass(slots=True)
class Paragraph:
    page: int
    lines: list[Line]
    row: int = 0
    """If it starts beside others, a number that they share."""
    is_full: bool = False
    """Its last line reaches the edge of its column."""


class Joiner:
    def __init__(self, pages: Sequence[Page], language: Language) -> None:
        self._pages, self._language = pages, language
        texts = (line.text.casefold() for page in pages for line in page.lines)
        # The last word of a line may be half of one, and then so is the first of the next.
        self._words = {word for text in texts for word in _WORD.findall(text)[1:-1]}
        self._leading = _leading(pages)
        self._rows = itertools.count(1)

    def paragraphs(self) -> list[Paragraph]:
        done: list[Paragraph] = []
        for page in self._pages:
            for column in columns(page.lines, self._language.right_to_left):
                own = self._in_column(page.number, column)
                self._carry_over(done, own)
                done += own
            for lines in page.turned:
                done += self._in_column(page.number, lines)
        return done

    def text(self, paragraph: Paragraph) -> str:
        """With its marks. A hyphen at a line's end stays if the file shows a compound."""
        texts = [line.marked for line in paragraph.lines]
        joined = [texts[0]]
        for text in texts[1:]:
            head, tail = _BROKEN.search(joined[-1]), _WORD.match(text)
            if head and tail and self._is_compound(head[1].casefold(), tail[0].casefold()):
                joined[-1] += text
            else:
                joined.append(text)
        return str(LEADER.sub(" … ", join_lines(joined).replace(f"{CODE} {CODE}", " ")))

    def _is_compound(self, head: str, tail: str) -> bool:
        if head + tail in self._words or tail in ("and", "or", "und", "oder"):
            return False
        are_words = min(len(head), len(tail)) > 3 and {head, tail} <= self._words
        return are_words or "-" in tail or f"{head}-{tail}" in self._words

    def _in_column(self, page: int, lines: Sequence[Line]) -> list[Paragraph]:
        own = map(_mirrored, lines) if self._language.right_to_left else _with_initials(lines)
        found = _unstretched([list(mended(row)) for row in rows(own)])
        edges: dict[int, float] = {}
        for line in (line for row in found for line in row if not line.is_code):
            for start in range(round(line.left / 12) - 2, round(line.left / 12) + 3):
                edges[start] = max(edges.get(start, line.right), line.right)
        done: list[Paragraph] = []
        cells = Counter[int]()
        for row in found:
            number = next(self._rows)
            recent = done[-_FARTHEST_BACK:][::-1]
            for place, line in enumerate(row):
                above = next((one for one in recent if _is_over(one.lines[-1], line)), None)
                is_new_row = above and len(row) >= max(2, cells[above.row]) and above.row
                if above and self._goes_on(above, line, bool(is_new_row), edges):
                    above.lines.append(line)
                else:
                    done.append(above := Paragraph(page, [line], number * (len(row) > 1)))
                    cells[number] += 1
                edge = edges.get(round(line.left / 12), line.right)
                above.is_full = place == len(row) - 1 and edge - line.right < 5 * line.size
        for before, one, after in zip(done, done[1:], done[2:], strict=False):
            line = one.lines[0]
            is_close = after.lines[0].baseline - before.lines[-1].baseline < 4 * line.size
            if before.row and after.row and not one.row and is_close and line.ems < PROSE_EMS:
                one.row = next(self._rows)  # a row of a table, with one cell filled
        return done

    def _goes_on(
        self, paragraph: Paragraph, line: Line, is_new_row: bool, edges: dict[int, float]
    ) -> bool:
        last = paragraph.lines[-1]
        step = (line.baseline - last.baseline) / last.size
        if last.is_code and line.is_code and paragraph.lines[0].is_code:
            return 0 < step < 2.2 * self._leading
        if not 0 < step < 1.2 * self._leading or LEADER.search(last.text):
            return False
        word = len(_FIRST_WORD.match(line.text)[0]) + 2
        needed = (line.right - line.left) * word / max(1, len(line.text))
        edge = edges.get(round(last.left / 12), last.right)
        is_full = last.right + needed + last.size > edge and last.ems >= PROSE_EMS
        ended, is_small = self._ends(last, line), bool(_SMALL.match(line.text))
        if paragraph.lines[0].is_code or abs(line.size - last.size) > 0.15 * last.size:
            return False
        if line.is_code or line.bold != last.bold or is_new_row:
            return is_full and not ended and (is_small or line.is_code)
        if _ITEM.match(line.text):
            is_listed = line.text[0] in "•‣◦▪■●○" or _ITEM.match(paragraph.lines[0].text)
            return is_full and not (ended or is_listed or last.text.endswith(":"))
        if ended:
            is_first = len(paragraph.lines) == 1
            shift = (line.left - last.left) / line.size
            hangs = is_first and _ITEM.match(last.text)
            return is_full and (shift < 0.6 or bool(hangs)) and (shift > -0.6 or is_first)
        return is_full or (is_small and (" " in last.text or bool(paragraph.row)))

    def _carry_over(self, done: list[Paragraph], column: list[Paragraph]) -> None:
        """Give the start of a column to the sentence that the one before left unfinished."""
        for place, first in enumerate(column[:_FARTHEST_BACK]):
            line = first.lines[0]
            alike = (one for one in done[: -_FARTHEST_BACK - 1 : -1] if _is_like(one, line))
            if first.row or line.is_code or not (earlier := next(alike, None)):
                continue
            last, is_small = earlier.lines[-1], _SMALL.match(line.text)
            is_open = earlier.is_full and last.ems >= PROSE_EMS and not self._ends(last, line)
            is_next = not place and len(earlier.lines) > 1 and not _ITEM.match(line.text)
            if is_open and (is_small or is_next) and not LEADER.search(last.text):
                earlier.lines += first.lines
                earlier.is_full = first.is_full
                del column[place]
                return

    def _ends(self, last: Line, line: Line) -> bool:
        text = _NOTE_MARK.sub("", last.marked).replace(CODE, "")
        return ends_sentence(text, line.text, self._language)


def _leading(pages: Sequence[Page]) -> float:
    """The usual step from a line of prose to the next, in ems. It is 2 in a typescript."""
    by_column = (sorted(p.lines, key=lambda one: (one.left // 40, one.baseline)) for p in pages)
    steps = Counter(
        round((line.baseline - last.baseline) / last.size, 1)
        for lines in by_column
        for last, line in itertools.pairwise(lines)
        if last.ems >= PROSE_EMS and last.size == line.size and last.text[-1] not in ".:!?。"
    )
    return max([1.2, *[step for step, _ in steps.most_common() if 1 <= step <= 2.6][:1]])


def _unstretched(found: list[list[Line]]) -> list[list[Line]]:
    """A row with wide gaps is a justified line if it ends where a whole line next to it does."""
    places = list(itertools.pairwise(range(len(found))))
    for whole, place in [*places, *(pair[::-1] for pair in reversed(places))]:
        (line, *others), row = found[whole], found[place]
        if (
            len(row) > 1
            and not others
            and line.ems >= PROSE_EMS
            and abs(line.right - row[-1].right) < 0.3 * line.size
            and abs(line.baseline - row[0].baseline) < 2 * line.size
        ):
            found[place] = list(mended(row, widest=8))
    return found


def _with_initials(lines: Sequence[Line]) -> Iterable[Line]:
    """A drop cap joins the first of the lines beside it."""
    result = dict(enumerate(lines))
    for place, cap in [one for one in result.items() if regex.fullmatch(r"\p{Lu}", one[1].text)][
        :9
    ]:
        beside = [
            (line.baseline, other)
            for other, line in result.items()
            if 2 * line.size < cap.size
            and abs(line.left - cap.right) < line.size
            and -line.size < cap.baseline - line.baseline < cap.size
        ]
        if beside and place in result:
            line = result[other := min(beside)[1]]
            result[other] = line._replace(marked=cap.text + line.marked, left=cap.left)
            del result[place]
    return result.values()


def _mirrored(line: Line) -> Line:
    return line._replace(left=-line.right, right=-line.left)


def _is_over(last: Line, line: Line) -> bool:
    return last.left < line.right and line.left < last.right + 2 * line.size * last.is_code


def _is_like(paragraph: Paragraph, line: Line) -> bool:
    last = paragraph.lines[-1]
    return abs(last.size - line.size) < 0.3 and last.bold == line.bold and not paragraph.row
