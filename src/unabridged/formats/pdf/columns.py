"""Reading order: a page is cut at the gutters between its columns of prose (recursive XY-cut).

The order in which a file draws its text is not used. A table has no prose, so it is left whole.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from unabridged.formats.pdf.lines import Line, mended, rows

PROSE_EMS = 9
"""A line that is narrower is a label or a cell, unless it ends a paragraph."""

_MOST_CUTS = 8
_EDGES_TRIED = 5


def columns(lines: Sequence[Line], right_to_left: bool, cuts: int = 0) -> Iterator[list[Line]]:
    found = list(rows(lines))
    gutters = (gutter for x in _edges(lines) for gutter in _gutters(found, x))
    if cuts == _MOST_CUTS or not (best := max(gutters, default=None)):
        yield from [list(lines)] if lines else []
        return
    _, x, start, end = best
    above, beside, below = (
        [line for row in own for line in row]
        for own in (found[:start], found[start:end], found[end:])
    )
    sides = _sides(beside, x)
    for part in (above, *(sides[::-1] if right_to_left else sides), below):
        yield from columns(part, right_to_left, cuts + 1)


def _edges(lines: Sequence[Line]) -> list[int]:
    """Just outside the places where most lines of prose start or end."""
    prose = [line for line in lines if line.ems >= PROSE_EMS]
    starts = Counter(round(line.left) - 3 for line in prose)
    ends = Counter(round(line.right) + 3 for line in prose)
    return [x for own in (starts, ends) for x, _ in own.most_common(_EDGES_TRIED)]


def _gutters(found: Sequence[list[Line]], x: int) -> Iterator[tuple[int, int, int, int]]:
    """Each stretch of rows that has prose on both sides of x: its merit, x, and its ends."""
    start = 0
    for crossed, group in itertools.groupby(
        found, lambda row: any(line.left < x < line.right for line in row)
    ):
        own = list(group)
        if not crossed:
            halves = zip(*(_sides(row, x) for row in own), strict=True)
            sides = [[one for row in half if row for one in mended(row)] for half in halves]
            if all(map(_is_prose, sides)) and _stand_side_by_side(*sides):
                yield len(own), x, start, start + len(own)
        start += len(own)


def _sides(lines: Sequence[Line], x: int) -> list[list[Line]]:
    return [[one for one in lines if one.left < x], [one for one in lines if one.left >= x]]


def _is_prose(lines: Sequence[Line]) -> bool:
    wide = sum(line.ems for line in lines if line.ems >= PROSE_EMS and not line.is_code)
    return wide > 0.6 * sum(line.ems for line in lines)


def _stand_side_by_side(*sides: Sequence[Line]) -> bool:
    """And one fills its lines, as the cells of a table do not."""
    tops, bottoms = ([pick(one.baseline for one in own) for own in sides] for pick in (min, max))
    widths = [max(one.ems for one in own) for own in sides]
    full = [
        sum(one.ems > 0.8 * width for one in own) for own, width in zip(sides, widths, strict=True)
    ]
    return max(tops) <= min(bottoms) + 1 and max(full) >= 2 and min(widths) > 0.4 * max(widths)
