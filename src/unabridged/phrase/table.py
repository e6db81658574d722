"""The phrase table: for each source phrase, its translations and their scores."""

from typing import NamedTuple

import numpy as np

from unabridged.engine.kernels.compiling import kernel
from unabridged.phrase.arrays import Array, Rows, best_of_each, gather, offsets, ranges
from unabridged.phrase.decode import features
from unabridged.phrase.trie import MISSING, ROOT, Trie, child, grow_spans

MOST_TRANSLATIONS = 60
LONGEST_PHRASE = 12


class Phrases(NamedTuple):
    """Spans of one text, which may overlap."""

    text: Array
    starts: Array
    lengths: Array

    @staticmethod
    def of(rows: Rows) -> "Phrases":
        return Phrases(rows.values, rows.starts[:-1].astype(np.int32), rows.lengths.astype(np.int8))

    def take(self, which: Array) -> "Phrases":
        return Phrases(self.text, self.starts[which], self.lengths[which])

    def rows(self) -> Rows:
        return gather(*self)


class Matches(NamedTuple):
    """A table's entries for the spans of one sentence."""

    starts: Array
    ends: Array
    targets: Rows
    scores: Array


class PhraseTable(NamedTuple):
    trie: Trie
    """Of the source phrases."""
    entries: Array
    """Node `n` has the entries from `entries[n]` up to `entries[n + 1]`."""
    targets: Phrases
    scores: Array
    """[entries, features.COLUMNS], in half precision."""

    @staticmethod
    def of(sources: Rows, targets: Rows, scores: Array, vocabulary: int) -> "PhraseTable":
        """From any list of distinct pairs. Columns that `scores` lacks on the right are 0."""
        trie, nodes = grow_spans(*Phrases.of(sources), vocabulary)
        padded = np.pad(scores, ((0, 0), (0, features.COLUMNS - scores.shape[1])))
        return PhraseTable.of_nodes(trie, nodes, Phrases.of(targets), padded.astype(np.float16))

    @staticmethod
    def of_nodes(trie: Trie, nodes: Array, targets: Phrases, scores: Array) -> "PhraseTable":
        """Keep each source phrase's likeliest translations. Lexical weights settle ties."""
        merit = scores[:, :4].astype(np.float32) @ np.array([1, 0.1, 0.1, 0.1], np.float32)
        kept = best_of_each(nodes, merit, MOST_TRANSLATIONS)
        entries = offsets(np.bincount(nodes[kept], minlength=len(trie.words))).astype(np.int32)
        return PhraseTable(trie, entries, targets.take(kept), scores[kept])

    def match(self, sentence: Array) -> Matches:
        nodes = np.zeros((len(sentence), LONGEST_PHRASE), np.int64)
        _walk(self.trie, sentence, nodes)
        starts, extents = np.nonzero(nodes)
        firsts = self.entries[nodes[starts, extents]]
        counts = self.entries[nodes[starts, extents] + 1] - firsts
        found = ranges(firsts, counts).values
        return Matches(
            np.repeat(starts, counts),
            np.repeat(starts + extents + 1, counts),
            self.targets.take(found).rows(),
            self.scores[found].astype(np.float64),
        )

    def is_sound(self, source_words: int, target_words: int) -> bool:
        text, starts, lengths = self.targets
        return bool(
            self.trie.is_sound(source_words)
            and len(self.entries) == len(self.trie.children)
            and self.entries[0] == 0
            and (np.diff(self.entries) >= 0).all()
            and self.scores.shape == (self.entries[-1], features.COLUMNS)
            and len(starts) == len(lengths) == len(self.scores)
            and ((starts >= 0) & (lengths > 0) & (starts <= len(text) - lengths.astype(int))).all()
            and ((text >= 0) & (text < target_words)).all()
        )


@kernel
def _walk(trie: Trie, sentence: Array, nodes: Array) -> None:
    for start in range(len(sentence)):
        node = ROOT
        for extent in range(min(LONGEST_PHRASE, len(sentence) - start)):
            node = child(trie.words, trie.children, node, sentence[start + extent])
            if node == MISSING:
                break
            nodes[start, extent] = node
