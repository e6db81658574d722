"""Putting a source's tags on the matching words of its translation.

A pair takes the run of target words that owes most to the words inside it. Whatever the links say,
every tag comes out once and properly nested.
"""

import bisect
import itertools
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import regex

from unabridged.formats import markup
from unabridged.formats.markup import Mark
from unabridged.formats.segment import Segment
from unabridged.formats.tagging.word_links import Pairing, Tokenised
from unabridged.translate.alignment import Aligner

# A target word joins a pair if it owes more than this to the words inside.
_JOINS = 0.4
_SURE = 0.5
_STOP = regex.compile(r"[.,;:!?…—–、。，！？]['\"”’»)]?")
_OPENS_LINE = regex.compile(r"[\p{L}\p{N}\p{Ps}\p{Pi}¿¡]")

Order = tuple[int, float]
"""Among marks at one place: closing ones from the inside out, lone ones, then opening ones."""


@dataclass
class _Node:
    """A tag, with its characters in the plain source and then its words in the translation."""

    number: int
    start: int
    end: int = 0
    parent: "_Node | None" = None
    depth: int = 0
    pairs: list["_Node"] = field(default_factory=list)
    words: tuple[int, int] = (0, 0)
    placed: tuple[int, int] = (0, 0)


def project(segment: Segment, translation: str, aligner: Aligner) -> tuple[str, bool]:
    """The tagged translation, and whether the tags' places are well founded."""
    if translation == segment.plain():
        return segment.source, True
    if not markup.marks(segment.source):
        return markup.escape(translation), True
    projection = _Projection(segment, translation, aligner)
    return projection.tagged(), projection.sure


class _Projection:
    def __init__(self, segment: Segment, translation: str, aligner: Aligner) -> None:
        self.sure = True
        self._tags, self._text = segment.tags, translation
        self._root, self._lone = _tree(segment)
        self._edits: list[tuple[int, Order, int, Mark]] = []
        words = [node for node in self._lone if self._tags[node.number - 1].is_word]
        self._found = self._find(words, translation)
        fixed = {node.start: node.end for node in words}
        cuts = {
            edge for node in [*_below(self._root), *self._lone] for edge in (node.start, node.end)
        }
        self._source = Tokenised(segment.plain(), fixed, cuts)
        cuts = self._source.same_cuts(translation)
        self._target = Tokenised(translation, dict(self._found.values()), cuts)
        same = {
            node.start: self._found[node.number][0] for node in words if node.number in self._found
        }
        self._pairing = Pairing(self._source, self._target, same, aligner)

    def tagged(self) -> str:
        self._root.words, self._root.placed = (0, len(self._target)), (0, len(self._text))
        waiting = [self._root]
        while waiting:
            self._place_pairs(parent := waiting.pop())
            waiting += parent.pairs
        self._place_lone()
        written, done = [], 0
        for start, _, end, mark in sorted(self._edits, key=lambda edit: edit[:2]):
            written += [markup.escape(self._text[done:start]), str(mark)]
            done = max(done, end)
        return "".join(written) + markup.escape(self._text[done:])

    def _find(self, nodes: list[_Node], translation: str) -> dict[int, tuple[int, int]]:
        """Where the lone tags that read as words stand in the translation."""
        waiting: dict[str, deque[int]] = defaultdict(deque)
        for node in nodes:
            waiting[self._tags[node.number - 1].text].append(node.number)
        places = regex.finditer(r"\L<texts>", translation, texts=list(waiting)) if nodes else []
        return {waiting[at[0]].popleft(): at.span() for at in places if waiting[at[0]]}

    def _place_pairs(self, parent: _Node) -> None:
        """The clearest pairs choose first, and the others take what is left."""
        taken = np.zeros(len(self._target), bool) if parent.pairs else np.zeros(0, bool)
        choices = [(self._choose(node, parent, taken), node) for node in parent.pairs]
        for (first, end, share), node in sorted(choices, key=lambda choice: -choice[0][2]):
            if taken[first:end].any():
                first, end, share = self._choose(node, parent, taken)
            taken[first:end] = True
            node.words = (first, end)
            self.sure &= share >= _SURE
            if first < end:
                node.placed = (self._target.starts[first], self._target.ends[end - 1])
                orders: tuple[Order, Order] = ((2, node.depth), (0, -node.depth))
            else:
                node.placed = (parent.placed[1],) * 2
                orders = ((0, -parent.depth - 0.5),) * 2
            if first < end or parent.words[0] < parent.words[1] or parent is self._root:
                self._write_pair(node, orders)

    def _write_pair(self, node: _Node, orders: tuple[Order, Order]) -> None:
        start, end = node.placed
        self._edits.append((start, orders[0], start, Mark(node.number, "open")))
        if start == end:
            for inner in _below(node):
                self._edits += [
                    (end, orders[1], end, Mark(inner.number, k)) for k in ("open", "close")
                ]
        self._edits.append((end, orders[1], end, Mark(node.number, "close")))

    def _choose(
        self, node: _Node, parent: _Node, taken: np.ndarray, whole_word: bool = False
    ) -> tuple[int, int, float]:
        """The best free run of the parent's words, and its mean share."""
        source, target = self._source, self._target
        inside = source.within(node.start, node.end)
        if whole_word:
            inside = source.whole_word(*inside)
        if inside == source.within(parent.start, parent.end) and len(parent.pairs) == 1:
            return (*parent.words, 1.0)
        offset, shares = self._pairing.shares(*inside)
        low, high = max(offset, parent.words[0]), min(offset + len(shares), parent.words[1])
        free = [place for place in range(low, high) if not taken[place]]
        if not free or inside[0] == inside[1]:
            return 0, 0, 0.0
        signs = not source.is_sign[inside[0] : inside[1]].all()
        weights = target.weights[low:high] if signs else 1.0
        gains = (shares[low - offset : high - offset] - _JOINS) * weights
        gains[taken[low:high]] = -np.inf
        if signs and not (gains[~target.is_sign[low:high]] > 0).any():
            gains[target.is_sign[low:high]] = -1.0
            gains = np.where(target.is_sign[low:high], gains, gains / weights)
        first, end = (low + edge for edge in _best_run(gains))
        while end - first > 1 and target.is_sign[first] and not source.is_sign[inside[0]]:
            first += 1
        while end - first > 1 and target.is_sign[end - 1] and not source.is_sign[inside[1] - 1]:
            end -= 1
        share = float(shares[first - offset : end - offset].mean())
        if share < _SURE and source.is_fragment(*inside):
            # The th of 5th may have no counterpart, but a partly bold word keeps its bold.
            lettered = not whole_word and source.word(inside[0] - 1).isalpha()
            return self._choose(node, parent, taken, True) if lettered else (0, 0, 0.0)
        return first, end, share

    def _place_lone(self) -> None:
        text, source = self._text, self._source
        breaks = {sign: _places(text, sign) for sign in "\n\t"}
        in_source = {sign: _places(source.text, sign) for sign in "\n\t"}
        readings = [self._tags[node.number - 1].text for node in self._lone]
        gaps_left, after = readings.count(" "), 0
        for node, reading in zip(self._lone, readings, strict=True):
            gaps_left -= reading == " "
            order: Order = (1, 0)
            if node.number in self._found:
                start, end = self._found[node.number]
                order = (3, 0)
            elif reading in breaks and len(breaks[reading]) == len(in_source[reading]):
                start = breaks[reading][bisect.bisect_left(in_source[reading], node.start)]
                end, order = start + 1, (3, 0)
            elif reading.isspace():
                after = self._cut(node, after, gaps_left)
                start, end = self._target.gap(after)
            else:
                self.sure &= not reading
                start, order = self._beside(node)
                end = start
            self._edits.append((start, order, end, Mark(node.number, "alone")))

    def _cut(self, node: _Node, after: int, to_come: int) -> int:
        """The target word before which a break goes: in proportion, crossing few links."""
        source, target = self._source, self._target
        at = source.within(node.start, len(source.text))[0]
        offset, crossing, expected = self._pairing.crossings(at)
        stopped = at and _STOP.fullmatch(source.word(at - 1))
        last = len(target) - 1 - to_come
        costs = {}
        for place in range(max(after + 1, offset), min(offset + len(crossing), last + 1)):
            start, end = target.gap(place)
            inside = start == end and not target.is_dense[place - 1 : place + 1].any()
            stranded = start == end and not _OPENS_LINE.match(target.word(place))
            costs[place] = (
                0.5 * crossing[place - offset]
                + abs(target.starts[place] - expected) / 6
                - (2.5 if stopped else 1.2) * bool(_STOP.fullmatch(target.word(place - 1)))
                + 100 * (inside or stranded)
            )
        return min(costs, key=costs.__getitem__, default=min(after + 1, len(target)))

    def _beside(self, node: _Node) -> tuple[int, Order]:
        """A silent tag stays with the word that it touches, and inside its pair."""
        source, target, parent = self._source, self._target, node.parent or self._root
        first, last = parent.placed
        if source.text[parent.start : node.start].strip():
            before = source.within(parent.start, node.start)[1] - 1
            follows = source.ends[before] == node.start or before + 1 == len(source)
            word = self._pairing.counterpart(before if follows else before + 1, last=follows)
            place = last if word is None else (target.ends if follows else target.starts)[word]
            if not source.text[node.end : parent.end].strip():
                place = last
        else:
            place = first
        if place <= first and parent is not self._root:
            return first, (2, parent.depth + 0.5)
        return (last, (0, -parent.depth - 0.5)) if place >= last else (place, (1, 0))


def _tree(segment: Segment) -> tuple[_Node, list[_Node]]:
    root = node = _Node(0, 0)
    lone, at = [], 0
    for part in markup.parts(segment.source):
        if isinstance(part, str):
            at += len(part)
        elif part.kind == "open":
            node.pairs.append(node := _Node(part.number, at, parent=node, depth=node.depth + 1))
        elif part.kind == "close":
            node.end, node = at, node.parent or root
        else:
            start, at = at, at + len(markup.reading(part, segment.tags))
            lone.append(_Node(part.number, start, at, node))
    root.end = at
    return root, lone


def _below(node: _Node) -> Iterator[_Node]:
    waiting = list(node.pairs)
    while waiting:
        yield (inner := waiting.pop())
        waiting += inner.pairs


def _places(text: str, sign: str) -> list[int]:
    return [found.start() for found in regex.finditer(sign, text)]


def _best_run(gains: np.ndarray) -> tuple[int, int]:
    """The stretch with the largest sum, of one place at least."""
    best, start, total = (-np.inf, 0, 1), 0, 0.0
    for place, gain in zip(itertools.count(), gains.tolist()):
        if total <= 0:
            start, total = place, 0.0
        total += gain
        if total > best[0]:
            best = (total, start, place + 1)
    return best[1], best[2]
