"""Which subwords translate which, by IBM Model 2 on a sample of the training text."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unabridged.corpus.store import Store, read_counts
from unabridged.phrase.align import ibm
from unabridged.phrase.arrays import Array, Rows, pair_keys

_MOST_PAIRS = 100_000
# Aligning takes time and memory for every source subword of a pair times every target one.
_MOST_CELLS = 40_000_000
_ROUNDS = 5
_TENSION = 6.0
_GUIDE_TENSION = 8.0


@dataclass(frozen=True)
class Lexicon:
    """Every sentence here ends in the EoS, so the two ends translate each other."""

    sides: tuple[Rows, Rows]
    """The sample."""
    keys: Array
    """In order, the `pair_keys` of a target subword and a source one. Source ids are one higher,
    as 0 stands for no word."""
    links: Array
    """How often each pair is expected to be linked."""
    probabilities: Array
    """t(target | source)."""

    @staticmethod
    def learn(corpus: Path, eos: int) -> "Lexicon":
        store, count = Store(corpus), read_counts(corpus).pairs
        pairs = np.arange(0, count, -(-count // _MOST_PAIRS))
        cells = np.multiply(*store.lengths(pairs))
        # The shortest pairs are the cheapest, and say most surely what goes with what.
        order = np.argsort(cells, kind="stable")
        pairs = pairs[order[cells[order].cumsum() <= _MOST_CELLS]]
        sources, targets = (Rows.of([[*row, eos] for row in store.side(pairs, n)]) for n in (0, 1))
        grids = ibm.make_grids(sources, targets)
        table = ibm.uniform(grids)
        for _ in range(_ROUNDS):
            links = ibm.expect(grids, table, _TENSION).counts
            table = ibm.maximise(grids, links)
        keys = pair_keys(grids.table.values, grids.table.owners())
        kept = np.flatnonzero(links >= min(0.05, links.max()))
        kept = kept[np.argsort(keys[kept])]
        return Lexicon((sources, targets), keys[kept], links[kept], table[kept])

    def alignment(self, source: list[int], target: list[int]) -> Array:
        """[target, source]: how likely each link is. What a row lacks of 1 is for no word."""
        wanted = pair_keys(np.array(target)[:, None], np.array([-1, *source]) + 1)
        places = self.keys.searchsorted(wanted).clip(max=len(self.keys) - 1)
        odds = np.where(self.keys[places] == wanted, self.probabilities[places], 0)
        target_places, source_places = (
            (np.arange(len(side)) + 0.5) / len(side) for side in (target, source)
        )
        pull = np.exp(-_GUIDE_TENSION * np.abs(target_places[:, None] - source_places))
        linked = odds[:, 1:] * pull / pull.sum(1, keepdims=True)
        total = linked.sum(1, keepdims=True) + ibm.NULL_SHARE * odds[:, :1] + ibm.FLOOR
        return np.asarray(linked / total, np.float32)
