"""The lines of a PDF's page, and the rows that they stand in."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

CODE, RAISED = "\x0e", "\x0f"
"""Each stands on both sides of its text: that in a typewriter's font, and a footnote's number."""

LABEL = r"[•‣◦▪■●○·*–—-]|\(?(?:\d{1,3}(?:\.\d{1,2})*|\p{LC}|[ivx]{1,4})[.)]|\[\d{1,3}\]"
"""Of an item of a list."""
LEADER = regex.compile(r"(?: ?[.·…]){5,}+ ?")
"""The dots before a page's number in the contents."""

_LONE_LABEL = regex.compile(rf"{LABEL}|(?:\d{{1,2}}|\p{{Lu}})(?:\.\d{{1,2}})+")


class Line(NamedTuple):
    """Text in a row with no wide gap. Places are in points, and the baseline counts downwards."""

    marked: str
    """With the marks `CODE` and `RAISED`."""
    left: float
    right: float
    baseline: float
    size: float
    bold: bool

    @property
    def text(self) -> str:
        return self.marked.replace(CODE, "").replace(RAISED, "")

    @property
    def ems(self) -> float:
        """Its width."""
        return (self.right - self.left) / self.size

    @property
    def is_code(self) -> bool:
        return CODE in self.marked and not "".join(self.marked.split(CODE)[::2]).strip()


def rows(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Those that stand side by side, from the top down and from left to right."""
    row: list[Line] = []
    for line in sorted(lines, key=lambda one: one.baseline):
        if row and line.baseline - row[0].baseline > 0.5 * min(line.size, row[0].size):
            yield sorted(row, key=lambda one: one.left)
            row = []
        row.append(line)
    if row:
        yield sorted(row, key=lambda one: one.left)


def usual_size(lines: Iterable[Line]) -> float:
    sizes = Counter[float]()
    for line in lines:
        sizes[line.size] += len(line.marked) * (1 if line.is_code else 10)
    return max(sizes, key=sizes.__getitem__, default=10)


def mended(row: Sequence[Line], widest: float = 1.5) -> Iterator[Line]:
    """Join what only a list's tab or a space of up to `widest` ems parts, and a line of code."""
    line = row[0]
    for after in row[1:]:
        gap = (after.left - line.right) / after.size
        if after.text == line.text and abs(after.left - line.left) < 1:
            continue  # drawn twice, to look bold
        is_code = line.is_code and after.is_code
        is_led = _LONE_LABEL.fullmatch(line.text) or LEADER.search(line.text[-12:])
        if gap < widest or is_code or (gap < 4 and is_led):
            space = " " * (min(round(gap / 0.6), 80) if is_code else gap > 0.12)
            longer = max(line, after, key=lambda one: len(one.marked))
            line = longer._replace(
                marked=line.marked + space + after.marked,
                left=line.left,
                right=max(line.right, after.right),
            )
        else:
            yield line
            line = after
    yield line
