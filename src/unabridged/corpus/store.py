"""A parallel corpus as subword ids on disk, read through a memory map.

corpus.json   format version and counts
tokens.bin    each pair's source, then its target
edges.bin     int64: where each of those sentences starts, and where the last one ends
follows.bin   a byte for each pair: whether the pair before it is the sentence before it
"""

import itertools
import json
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unabridged.corpus.documents import Pair, in_documents
from unabridged.errors import InputError

FORMAT_VERSION = 1
_PAIRS_AT_ONCE = 100_000

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Counts:
    pairs: int
    target_tokens: int
    """With one EoS for each pair."""
    dropped: dict[str, int]
    """How many pairs were left out, for each reason."""
    token_type: str


def write_store(
    folder: Path,
    pairs: Iterable[tuple[Sequence[int], Sequence[int]]],
    vocabulary_size: int,
    longest: tuple[int, int],
    docids: Iterable[str] | None = None,
    reaches: Callable[[int, int], bool] = lambda _source, _target: True,
) -> None:
    """Store the pairs whose two sides each have from one to `longest` subwords.

    With `docids`, a pair that is a document by itself is left out too. So is one whose
    lengths `reaches` refuses.
    """
    code = "H" if vocabulary_size <= 2**16 else "I"
    dropped: Counter[str] = Counter()
    kept = target_tokens = edge = 0
    linked = (
        zip(pairs, itertools.repeat(False))
        if docids is None
        else in_documents(pairs, docids, lambda: dropped.update(["no neighbour in a document"]))
    )
    folder.mkdir()
    with (
        (folder / "tokens.bin").open("wb") as tokens,
        (folder / "edges.bin").open("wb") as edges,
        (folder / "follows.bin").open("wb") as links,
    ):
        edges.write(array("q", [0]))
        last = -1
        for number, ((source, target), follows) in enumerate(linked):
            if not source or not target:
                dropped["an empty side"] += 1
            elif len(source) > longest[0] or len(target) > longest[1]:
                dropped[f"over {longest[0]} source or {longest[1]} target subwords"] += 1
            elif not reaches(len(source), len(target)):
                dropped["a target too long for its source"] += 1
            else:
                tokens.write(array(code, [*source, *target]))
                edges.write(array("q", [edge + len(source), edge + len(source) + len(target)]))
                edge += len(source) + len(target)
                links.write(bytes([follows and last == number - 1]))
                kept, last = kept + 1, number
                target_tokens += len(target) + 1
    counts = Counts(kept, target_tokens, dict(dropped), code)
    manifest = {"format_version": FORMAT_VERSION, **asdict(counts)}
    (folder / "corpus.json").write_text(json.dumps(manifest), encoding="utf-8")


def read_counts(folder: Path) -> Counts:
    manifest = json.loads((folder / "corpus.json").read_text(encoding="utf-8"))
    if manifest.pop("format_version") != FORMAT_VERSION:
        raise InputError(f"{folder} was written by another release; delete it")
    return Counts(**manifest)


class Store:
    """An open corpus. The pages that were read count as memory only until it is let go."""

    def __init__(self, folder: Path) -> None:
        self._tokens = np.memmap(folder / "tokens.bin", read_counts(folder).token_type, "r")
        self._edges = np.memmap(folder / "edges.bin", np.int64, "r")
        self._folder = folder

    def lengths(self, pairs: Integers) -> tuple[Integers, Integers]:
        """The source and target lengths of these pairs."""
        start, middle, end = (self._edges[2 * pairs + offset] for offset in range(3))
        return middle - start, end - middle

    def side(self, pairs: Integers, side: int) -> list[list[int]]:
        """The sources (side 0) or the targets (side 1) of these pairs."""
        tokens = np.asarray(self._tokens)
        starts, ends = self._edges[2 * pairs + side], self._edges[2 * pairs + side + 1]
        return [tokens[start:end].tolist() for start, end in zip(starts, ends, strict=True)]

    def target_types(self, most: int) -> set[int]:
        """The tokens of about `most` targets, from all over the corpus."""
        count = len(self._edges) // 2
        sample = np.arange(0, count, max(1, count // most))
        return {token for target in self.side(sample, 1) for token in target}

    def targets_holding(self, token: int) -> int:
        """How many targets have this token."""
        count = 0
        for start in range(0, len(self._edges) - 1, 2 * _PAIRS_AT_ONCE):
            edges = np.asarray(self._edges[start : start + 2 * _PAIRS_AT_ONCE + 1])
            places = edges[0] + np.flatnonzero(self._tokens[edges[0] : edges[-1]] == token)
            sentences = np.unique(edges.searchsorted(places, "right") - 1)
            count += int((sentences % 2).sum())
        return count

    def before(self, pairs: Integers, most: int) -> list[list[Pair]]:
        """For each of these pairs, up to `most` that come just before it in its document."""
        follows = np.memmap(self._folder / "follows.bin", np.bool_, "r")
        found = []
        for pair in pairs:
            first = pair
            while pair - first < most and follows[first]:
                first -= 1
            earlier = np.arange(first, pair)
            found.append(list[Pair](zip(self.side(earlier, 0), self.side(earlier, 1), strict=True)))
        return found
