"""From a source sentence's words to its best translations, with their features."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unabridged.phrase.arrays import Array, Rows, best_of_each, offsets
from unabridged.phrase.decode import features
from unabridged.phrase.decode.features import JUMP, MONOTONE, NEXT, PREVIOUS, SWAP
from unabridged.phrase.decode.nbest import best_paths
from unabridged.phrase.decode.stacks import Choices, search
from unabridged.phrase.lm.ngrams import UNK, LanguageModel
from unabridged.phrase.table import Matches, PhraseTable

STACK_SIZE = 64
CHOICES_FOR_A_SPAN = 20
_POPS_FOR_A_STATE = 6


class Candidates(NamedTuple):
    """Distinct translations, best first."""

    words: Rows
    features: Array
    scores: Array


@dataclass(frozen=True)
class Decoder:
    table: PhraseTable
    language_model: LanguageModel
    lm_numbers: Array
    """For each target word, the language model's number."""
    weights: Array
    distortion_limit: int

    def decode(
        self, source: Array, copies: Array, nbest: int = 1, stack: int = STACK_SIZE
    ) -> Candidates:
        """Translate one or more words. One that has no entry of its own becomes its `copies`
        number, which may lie beyond the target vocabulary."""
        matches, choices = self._choose(_with_copies(self.table.match(source), copies), len(source))
        weights = self.weights[features.LANGUAGE_MODEL], self.weights[features.DISTORTION]
        ngrams, pops = self.language_model.ngrams, _POPS_FOR_A_STATE * stack
        lattice = search(choices, ngrams, weights, self.distortion_limit, stack, pops)
        paths, scores = best_paths(lattice, matches.targets, len(source), nbest)
        phrases = matches.targets.take(paths.values)
        words = Rows(phrases.values, phrases.starts[paths.starts])
        return Candidates(words, self._features(matches, paths, words, len(source)), scores)

    def _for_lm(self, rows: Rows) -> Rows:
        known = rows.values < len(self.lm_numbers)
        numbers = np.where(known, self.lm_numbers[rows.values * known], np.int32(UNK))
        return Rows(numbers, rows.starts)

    def _choose(self, matches: Matches, words: int) -> tuple[Matches, Choices]:
        weights, lengths = self.weights, matches.ends - matches.starts
        scores = matches.scores[:, :PREVIOUS] @ weights[:PREVIOUS] + weights[features.PHRASES]
        scores += weights[features.WORDS] * matches.targets.lengths
        alone = self.language_model.log_probs(self._for_lm(matches.targets), whole=False)
        estimates = scores + weights[features.LANGUAGE_MODEL] * alone
        longest = int(lengths.max())
        spans = matches.starts * longest + lengths - 1
        kept = best_of_each(spans, estimates, CHOICES_FOR_A_SPAN)
        edges = offsets(np.bincount(spans[kept], minlength=words * longest))
        chosen = Matches(
            matches.starts[kept],
            matches.ends[kept],
            matches.targets.take(kept),
            matches.scores[kept],
        )
        return chosen, Choices(
            np.stack([edges[:-1], edges[1:]], axis=1).reshape(words, longest, 2),
            self._for_lm(chosen.targets),
            scores[kept],
            estimates[kept],
            chosen.scores[:, PREVIOUS:] * weights[PREVIOUS : features.COLUMNS],
        )

    def _features(self, matches: Matches, paths: Rows, words: Rows, length: int) -> Array:
        starts, ends = matches.starts[paths.values], matches.ends[paths.values]
        firsts, lasts = paths.starts[:-1], paths.starts[1:] - 1
        last_starts, last_ends = np.roll(starts, 1), np.roll(ends, 1)
        last_starts[firsts], last_ends[firsts] = -1, 0
        turns = np.where(starts == last_ends, MONOTONE, np.where(ends == last_starts, SWAP, JUMP))
        next_turns = np.roll(turns, -1)
        next_turns[lasts] = np.where(ends[lasts] == length, MONOTONE, JUMP)

        each = np.zeros((len(starts), len(features.NAMES)))
        each[:, :PREVIOUS] = matches.scores[paths.values, :PREVIOUS]
        for columns in (PREVIOUS + turns, NEXT + next_turns):
            each[np.arange(len(starts)), columns] = matches.scores[paths.values, columns]
        each[:, features.DISTORTION] = -np.abs(starts - last_ends)
        each[:, features.PHRASES] = 1
        totals: Array = np.add.reduceat(each, firsts)
        totals[:, features.LANGUAGE_MODEL] = self.language_model.log_probs(self._for_lm(words))
        totals[:, features.WORDS] = words.lengths
        return totals


def _with_copies(matches: Matches, copies: Array) -> Matches:
    alone = matches.starts[matches.ends - matches.starts == 1]
    lacking = np.flatnonzero(np.bincount(alone, minlength=len(copies)) == 0)
    lengths = np.append(matches.targets.lengths, np.ones(len(lacking), int))
    return Matches(
        np.append(matches.starts, lacking),
        np.append(matches.ends, lacking + 1),
        Rows(np.append(matches.targets.values, copies[lacking]), offsets(lengths)),
        np.vstack([matches.scores, np.tile(features.COPIED, (len(lacking), 1))]),
    )
