"""The words of a paragraph and its translation, linked a sentence at a time and only on demand."""

import bisect
import itertools
from collections.abc import Collection, Mapping

import numpy as np
import regex

from unabridged.text.spans import find_spans
from unabridged.text.words import DENSE
from unabridged.translate.alignment import Aligner, Links

_UNIT = regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}]--[{DENSE}]]++|\p{{N}}++|\X")
_VISIBLE = regex.compile(r"\S")
DENSE_UNIT = regex.compile(rf"[{DENSE}、。，！？]")
_SENTENCE_START = regex.compile(
    r"""(?<=(?:\w\w\w|[\p{Pe}`"”»“]) ?[.!?]['"”’»“)]?\s+)(?=[^\s\p{Ll}\d])|(?<=[。！？\n])(?=\S)"""
)
_MOST_WORDS = 150
# Sentence starts are taken for partners if their places differ by less than this many characters.
_DRIFT = 40


class Tokenised:
    """A text's words and signs. `fixed` spans are one word each, and none reaches over a cut."""

    def __init__(self, text: str, fixed: Mapping[int, int], cuts: Collection[int]) -> None:
        self.text = text
        whole = {span.start: span.end for span in find_spans(text)} | dict(fixed)
        edges = sorted({*cuts, *fixed, *fixed.values(), len(text)})
        self.starts: list[int] = []
        self.ends: list[int] = []
        hidden, at = [], 0
        while found := _VISIBLE.search(text, at):
            start = found.start()
            limit = edges[bisect.bisect_right(edges, start)]
            at = fixed.get(start) or min(
                whole.get(start) or _UNIT.match(text, start, limit).end(), limit
            )
            self.starts.append(start)
            self.ends.append(at)
            hidden.append(start in whole)
        self.is_hidden = np.array(hidden, bool)
        words = [self.word(place) for place in range(len(self))]
        self.is_sign = ~self.is_hidden & ~np.array([word[0].isalnum() for word in words], bool)
        self.is_dense = np.array([bool(DENSE_UNIT.match(word)) for word in words], bool)
        self.weights = np.where(self.is_sign, 0.3, np.where(self.is_hidden, 4.0, 1.0))
        self._cuts = cuts

    def __len__(self) -> int:
        return len(self.starts)

    def word(self, place: int) -> str:
        return self.text[self.starts[place] : self.ends[place]]

    def within(self, start: int, end: int) -> tuple[int, int]:
        """The words between two characters."""
        return bisect.bisect_left(self.starts, start), bisect.bisect_left(self.starts, end)

    def gap(self, place: int) -> tuple[int, int]:
        """The characters between a word and the one before it."""
        start = self.ends[place - 1] if place else 0
        return start, self.starts[place] if place < len(self) else start

    def is_fragment(self, first: int, end: int) -> bool:
        """Whether these words are the end of a longer one."""
        start = self.starts[first]
        glued = self.text[start - 1 : start].isalnum() and not self.is_dense[first]
        return end - first == 1 and glued

    def whole_word(self, first: int, end: int) -> tuple[int, int]:
        """These words with the fragments that they touch."""
        while first and self.is_fragment(first, first + 1):
            first -= 1
        while end < len(self) and not self.is_sign[end] and self.is_fragment(end, end + 1):
            end += 1
        return first, end

    def same_cuts(self, other: str) -> set[int]:
        """Where a word that is cut here stands unchanged in another text, the same cuts there."""
        inside = {
            word[0].lower(): own
            for word in regex.finditer(r"\w+", self.text)
            if (
                own := [
                    at - word.start()
                    for at in range(word.start() + 1, word.end())
                    if at in self._cuts
                ]
            )
        }
        words = regex.finditer(r"\w+", other) if inside else []
        return {word.start() + cut for word in words for cut in inside.get(word[0].lower(), [])}

    def sentence_starts(self) -> list[int]:
        places = (found.start() for found in _SENTENCE_START.finditer(self.text))
        return sorted({bisect.bisect_left(self.starts, at) for at in places} - {0, len(self)})

    def rendered(self, first: int, end: int, names: dict[str, str]) -> list[str]:
        """Words for the aligner, with short names for code and addresses as the model had."""
        rendered = []
        for place in range(first, end):
            word = self.word(place)
            if self.is_hidden[place]:
                word = names.setdefault(word, f"X{len(names) + 1}")
            start, stop = self.gap(place)
            rendered.append(" " * (start < stop) + word)
        return rendered


class Pairing:
    """`same` leads from characters of the source to the target's that are known to match them."""

    def __init__(
        self, source: Tokenised, target: Tokenised, same: Mapping[int, int], aligner: Aligner
    ):
        self._source, self._target, self._aligner = source, target, aligner
        self._same = {source.within(a, a)[0]: target.within(b, b)[0] for a, b in same.items()}
        self._sources, self._targets = _stretches(source, target)
        self._links: dict[int, Links] = {}

    def shares(self, first: int, end: int) -> tuple[int, Links]:
        """From some target word on, how much each owes to these source words."""
        stretches = range(self._stretch(first), self._stretch(max(first, end - 1)) + 1)
        each = [
            self._linked(n)[:, max(0, first - self._sources[n]) : end - self._sources[n]].sum(1)
            for n in stretches
        ]
        return self._targets[stretches[0]], np.concatenate(each)

    def counterpart(self, word: int, last: bool) -> int | None:
        """The target word that owes most to a source word; of several, the first or last."""
        offset, shares = self.shares(word, word + 1)
        if not len(shares):
            return None
        step, place = 1 if last else -1, int(shares.argmax())
        while 0 <= place + step < len(shares) and shares[place + step] > 0.5:
            place += step
        return offset + place

    def crossings(self, word: int) -> tuple[int, Links, float]:
        """For a cut before a source word: from some target word on, the links that a cut before
        each would cross; and the character that lies in proportion."""
        source, target, number = self._source, self._target, self._stretch(word)
        (first, end), (low, high) = (
            self._sources[number : number + 2],
            self._targets[number : number + 2],
        )
        if low == high or word >= end:
            return low, np.zeros(1), 0.0
        later = self._linked(number)[:, word - first :].sum(1)
        crossing = np.append(0, later.cumsum()) + np.append((1 - later)[::-1].cumsum()[::-1], 0)
        share = (source.starts[word] - source.starts[first]) / (
            source.ends[end - 1] - source.starts[first]
        )
        return (
            low,
            crossing,
            target.starts[low] + share * (target.ends[high - 1] - target.starts[low]),
        )

    def _stretch(self, word: int) -> int:
        return min(bisect.bisect_right(self._sources, word), len(self._sources) - 1) - 1

    def _linked(self, number: int) -> Links:
        if number not in self._links:
            (first, end), (low, high) = (
                side[number : number + 2] for side in (self._sources, self._targets)
            )
            names: dict[str, str] = {}
            sources, targets = (
                self._source.rendered(first, end, names),
                self._target.rendered(low, high, names),
            )
            links = (
                self._aligner(sources, targets)
                if sources and targets
                else np.zeros((len(targets), len(sources)))
            )
            for word in range(first, end):
                if low <= (partner := self._same.get(word, -1)) < high:
                    links[partner - low] = links[:, word - first] = 0
                    links[partner - low, word - first] = 1
            self._links[number] = links
        return self._links[number]


def _stretches(source: Tokenised, target: Tokenised) -> tuple[list[int], list[int]]:
    """The words at which both texts start a sentence, or must be cut for their length."""
    cuts, starts = [(0, 0)], target.sentence_starts()
    places = [target.starts[word] for word in starts]
    for word in source.sentence_starts() if starts else []:
        source_done, target_done = source.starts[cuts[-1][0]], target.starts[cuts[-1][1]]
        ratio = (len(target.text) - target_done) / (len(source.text) - source_done)
        length = source.starts[word] - source_done
        expected = target_done + length * ratio
        at = bisect.bisect_left(places, expected)
        near = min(
            range(max(0, at - 1), min(at + 1, len(places))), key=lambda n: abs(places[n] - expected)
        )
        if starts[near] > cuts[-1][1] and abs(places[near] - expected) < min(
            _DRIFT, 0.3 * length * ratio
        ):
            cuts.append((word, starts[near]))
    edges = []
    for (first, low), (end, high) in itertools.pairwise([*cuts, (len(source), len(target))]):
        count = max(end - first, high - low) // _MOST_WORDS + 1
        edges += [
            (first + (end - first) * n // count, low + (high - low) * n // count)
            for n in range(count)
        ]
    return [*(a for a, _ in edges), len(source)], [*(b for _, b in edges), len(target)]
