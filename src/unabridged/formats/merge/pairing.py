"""Pairing the texts of two versions of a file: an output with its edit, a source with its next."""

import math
from collections import defaultdict, deque
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from unabridged.formats.merge.diff import hunks, unchanged

SLIGHT_CHANGE = 75
"""How alike two sources must be, of 100, for a correction of one to stand in for the other."""

_SHAPES = [(1, 1), (1, 0), (0, 1), (2, 2), (2, 3), (3, 2)]
_SHAPES += [*((1, n) for n in range(2, 7)), *((n, 1) for n in range(2, 5))]
_BARELY_EDITED = 90
_REACH = 8
_COMPARED = 2000


class Link(NamedTuple):
    """Old texts and what they became. A split has several new ones, and a deletion none."""

    old: range
    new: range


def link_edits(old: Sequence[str], new: Sequence[str]) -> Iterator[Link]:
    """A link for every text that was edited. One that only moved is deleted and added."""
    found = hunks(old, new)
    moved = {old[i] for hunk in found for i in hunk.old}
    moved &= {new[j] for hunk in found for j in hunk.new}
    for hunk in found:
        i, j = hunk.old.start, hunk.new.start
        before, after = (
            [None if text in moved else text for text in texts[span.start : span.stop]]
            for texts, span in zip((old, new), hunk, strict=True)
        )
        for taken, given in _shapes(before, after):
            yield Link(range(i, i := i + taken), range(j, j := j + given))


def link_all(old: Sequence[str], new: Sequence[str]) -> Iterator[Link]:
    """`link_edits`, with the texts between them one to one."""
    i = j = 0
    for link in link_edits(old, new):
        yield from (_single(i + n, j + n) for n in range(link.old.start - i))
        yield link
        i, j = link.old.stop, link.new.stop
    yield from (_single(i + n, j + n) for n in range(len(old) - i))


def _single(i: int, j: int) -> Link:
    return Link(range(i, i + 1), range(j, j + 1))


def _shapes(old: Sequence[str | None], new: Sequence[str | None]) -> list[tuple[int, int]]:
    """How many of each side go together, in turn: the best path near the diagonal."""
    if not old or not new:
        return [(1, 0)] * len(old) + [(0, 1)] * len(new)
    if len(old) == len(new) and all(
        a is not None and b is not None and (len(old) == 1 or _likeness(a, b) >= _BARELY_EDITED)
        for a, b in zip(old, new, strict=True)
    ):
        return [(1, 1)] * len(old)
    reach = min(_REACH, 2 + abs(len(old) - len(new)))
    best: dict[tuple[int, int], tuple[float, tuple[int, int]]] = {(0, 0): (0, (0, 0))}
    for i in range(len(old) + 1):
        low, high = ((i + step) * len(new) // len(old) + step * reach for step in (-1, 1))
        for j in range(max(low, int(not i)), min(high, len(new)) + 1):
            best[i, j] = max(
                (best[i - a, j - b][0] + _merit(old[i - a : i], new[j - b : j]), (a, b))
                for a, b in _SHAPES
                if (i - a, j - b) in best
            )
    path, i, j = [], len(old), len(new)
    while i or j:
        path.append(shape := best[i, j][1])
        i, j = i - shape[0], j - shape[1]
    return path[::-1]


def _merit(old: Sequence[str | None], new: Sequence[str | None]) -> float:
    """The characters that they share, beyond the half that any texts do. None has moved."""
    if not old or not new:
        return 0
    if None in old or None in new:
        return -math.inf
    before, after = "".join(filter(None, old)), "".join(filter(None, new))
    likeness, length = _likeness(before, after) / 100, len(before) + len(after)
    shared = max(0, likeness - 0.5) * length
    # Even a text that was written anew stands for the old one, but a split must earn its pieces.
    pieces = 1.5 * (len(old) + len(new) - 2) + (len(old) > 1 and len(new) > 1) * length / 20
    return shared + likeness + 1 - pieces


def follow_sources(
    old: Sequence[str], new: Sequence[str], texts: Sequence[Sequence[str]], mine: Container[int]
) -> dict[int, int]:
    """The old place of each new source that has one, where it stood or after a move.

    `old` and `new` tell sources apart, and `texts` has their wording. An old place in `mine` is
    also followed through a slight change.
    """
    found = hunks(old, new)
    origins = {j: i for i, j in unchanged(found, len(old))}
    waiting: dict[str, deque[int]] = defaultdict(deque)
    for i in (i for hunk in found for i in hunk.old):
        waiting[old[i]].append(i)
    for j in (j for hunk in found for j in hunk.new if waiting.get(new[j])):
        origins[j] = waiting[new[j]].popleft()
    left = {i for places in waiting.values() for i in places}
    for hunk in found:
        gone, come = [i for i in hunk.old if i in left], [j for j in hunk.new if j not in origins]
        if any(i in mine for i in gone):
            alike = _alike([texts[0][i] for i in gone], [texts[1][j] for j in come])
            origins |= {come[b]: gone[a] for a, b in alike if gone[a] in mine}
    return origins


def is_slight_change(old: str, new: str) -> bool:
    return _likeness(old, new) >= SLIGHT_CHANGE


def _alike(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Pairs that differ slightly, the closest first. Each text is sought near its own place."""
    scored = []
    for i, text in enumerate(old):
        low, high = (n * len(new) // len(old) for n in (i, i + 1))
        for j in range(max(0, low - 4 * _REACH), min(len(new), high + 4 * _REACH)):
            if (likeness := _likeness(text, new[j])) >= SLIGHT_CHANGE:
                scored.append((-likeness, abs(j - low), i, j))
    taken_old, taken_new = set(), set()
    for _, _, i, j in sorted(scored):
        if i not in taken_old and j not in taken_new:
            taken_old.add(i)
            taken_new.add(j)
            yield i, j


def _likeness(old: str, new: str) -> float:
    """Of 100. Of long texts, the beginnings and the lengths are compared."""
    by_length = 200 * min(len(old), len(new)) / (len(old) + len(new)) if old or new else 100
    return min(fuzz.ratio(old[:_COMPARED], new[:_COMPARED]), by_length)
