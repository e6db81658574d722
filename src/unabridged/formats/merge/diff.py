"""Two-way and three-way diffs of sequences, in time that grows with their length alone.

Items that occur once on each side are matched first, as in patience diff. What lies between them is
aligned by edit distance, a window at a time, so that many equal items cost no more than others.
"""

import bisect
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from rapidfuzz.distance import Levenshtein

_WINDOW = 512
_ROUNDS = 3

Items = Sequence[Hashable]
Distinctive = Callable[[Any], bool]
"""Whether an item says where it belongs, as a cue's number does not."""


class Hunk(NamedTuple):
    old: range
    new: range


class Chunk(NamedTuple):
    """Stretches that correspond, in the common ancestor and in its two versions."""

    base: range
    ours: range
    theirs: range


def hunks(old: Items, new: Items, distinctive: Distinctive = lambda _: True) -> list[Hunk]:
    """The stretches that differ, in order. All that lies between them is equal."""
    found, i, j = [], 0, 0
    equal = _matches(old, new, 0, 0, distinctive, _ROUNDS)
    for next_i, next_j in (*equal, (len(old), len(new))):
        if next_i > i or next_j > j:
            found.append(Hunk(range(i, next_i), range(j, next_j)))
        i, j = next_i + 1, next_j + 1
    return found


def unchanged(found: Sequence[Hunk], old_length: int) -> Iterator[tuple[int, int]]:
    """The places, old and new, of the items between these hunks."""
    i = j = 0
    for old, new in (*found, Hunk(range(old_length, old_length), range(0))):
        yield from zip(range(i, old.start), range(j, j + old.start - i), strict=True)
        i, j = old.stop, new.stop


def chunks(
    base: Items,
    ours: Items,
    theirs: Items,
    distinctive: Distinctive = lambda _: True,
    by_item: bool = False,
) -> Iterator[Chunk]:
    """All three from start to end, cut wherever no change reaches over, as by diff3.

    Changes that only touch are apart. Where both sides insert, ours comes first. With `by_item`, a
    change that keeps the number of items is one change to each.
    """
    changes = sorted(
        (hunk.old.start, hunk.old.stop, side, len(hunk.new) - len(hunk.old))
        for side, items in enumerate((ours, theirs))
        for whole in hunks(base, items, distinctive)
        for hunk in (_item_by_item(whole) if by_item else [whole])
    )
    start, end = 0, 0
    shifts, growths = [0, 0], [0, 0]

    def cut(stop: int) -> Chunk:
        sides = [range(start + shifts[n], stop + shifts[n] + growths[n]) for n in (0, 1)]
        for n in (0, 1):
            shifts[n], growths[n] = shifts[n] + growths[n], 0
        return Chunk(range(start, stop), *sides)

    def repeats_ours(first: int, stop: int, growth: int) -> bool:
        added = ours[start + shifts[0] : start + shifts[0] + growths[0]]
        also = theirs[start + shifts[1] : start + shifts[1] + growth]
        return start == end == first == stop and growths == [growth, 0] and added == also

    for first, stop, side, growth in (*changes, (len(base), len(base), 0, 0)):
        if first >= end and not (side and repeats_ours(first, stop, growth)):
            yield cut(end)
            start = end
            yield cut(first)
            start = first
        end = max(end, stop)
        growths[side] += growth


def _item_by_item(hunk: Hunk) -> list[Hunk]:
    if len(hunk.old) != len(hunk.new):
        return [hunk]
    return [Hunk(range(i, i + 1), range(j, j + 1)) for i, j in zip(*hunk, strict=True)]


def _matches(
    old: Items, new: Items, i: int, j: int, distinctive: Distinctive, rounds: int
) -> Iterator[tuple[int, int]]:
    """The places of equal items, counted from `i` and `j`."""
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[~n] != new[~n]), shorter - head)
    yield from ((i + n, j + n) for n in range(head))
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    i, j = i + head, j + head
    if min(len(old), len(new)) and max(len(old), len(new)) > 1:
        if anchors := rounds and _anchors(old, new, distinctive):
            a = b = 0
            for next_a, next_b in (*anchors, (len(old), len(new))):
                if next_a > a and next_b > b:
                    gap = old[a:next_a], new[b:next_b]
                    yield from _matches(*gap, i + a, j + b, distinctive, rounds - 1)
                if next_a < len(old):
                    yield i + next_a, j + next_b
                a, b = next_a + 1, next_b + 1
        else:
            yield from ((i + a, j + b) for a, b in _by_edit_distance(old, new))
    yield from ((i + len(old) + n, j + len(new) + n) for n in range(tail))


def _anchors(old: Items, new: Items, distinctive: Distinctive) -> list[tuple[int, int]]:
    """Of the items that occur once on each side, the most that are in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {item: j for j, item in enumerate(new) if in_new[item] == 1 == in_old[item]}
    pairs = [
        (i, places[item]) for i, item in enumerate(old) if item in places and distinctive(item)
    ]
    ends: list[int] = []
    lengths = []
    for _, j in pairs:
        lengths.append(length := bisect.bisect_left(ends, j))
        ends[length : length + 1] = [j]
    chain: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(chain):
            chain.append(pair)
    return chain[::-1]


def _by_edit_distance(old: Items, new: Items) -> Iterator[tuple[int, int]]:
    i = j = 0
    while i < len(old) and j < len(new):
        numbers: dict[Hashable, int] = {}
        left, right = (
            [numbers.setdefault(item, len(numbers)) for item in window]
            for window in (old[i : i + _WINDOW], new[j : j + _WINDOW])
        )
        is_last = len(old) - i <= _WINDOW and len(new) - j <= _WINDOW
        for step in Levenshtein.opcodes(left, right):
            if step.tag == "equal":
                count = step.src_end - step.src_start
                yield from ((i + step.src_start + n, j + step.dest_start + n) for n in range(count))
            # Near a window's edge the alignment is bent by the cut, so that half is done again.
            if not is_last and max(step.src_end, step.dest_end) >= _WINDOW // 2:
                break
        i, j = i + step.src_end, j + step.dest_end
