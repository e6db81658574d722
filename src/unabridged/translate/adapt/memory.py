"""A translation memory: approved translations, found again by their source or one like it."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from unabridged.text.languages import Language
from unabridged.text.output import write_text
from unabridged.text.sentence_costs import sure_pairs
from unabridged.text.sentences import split_sentences
from unabridged.text.tmx import read_tmx, write_tmx
from unabridged.text.words import tidy, words

# Only so many entries are compared with a sentence: those that share its rarest words.
_SHORTLIST = 500
_MOST_WORDS = 400
_NEAREST = 0.99


class Match(NamedTuple):
    source: str
    target: str
    similarity: float
    """One less the share of words that differ. Only the same text has 1."""


class Memory:
    """A later translation of a source replaces the earlier one.

    The sentences of a pair count singly too, where they surely correspond. Such a derived pair
    never replaces one that was approved.
    """

    def __init__(self, source: Language, target: Language) -> None:
        self._languages = source, target
        self._pairs: dict[str, tuple[str, str]] = {}
        self._sentences: dict[str, str] = {}
        self._by_word: dict[str, list[str]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self._pairs)

    def add(self, source: str, target: str) -> None:
        """Remember a pair, unless a side is blank."""
        source, target = source.strip(), target.strip()
        if not (source and target):
            return
        earlier = self._pairs.get(tidy(source))
        self._pairs[tidy(source)] = source, target
        for key, translation in self._derived(*earlier) if earlier else ():
            if self._sentences.get(key) == translation:
                del self._sentences[key]
        for key, translation in (*self._derived(source, target), (tidy(source), target)):
            for word in () if key in self._sentences else set(_words(key)):
                self._by_word[word].append(key)
            self._sentences[key] = translation

    def _derived(self, source: str, target: str) -> list[tuple[str, str]]:
        sources = split_sentences(source, self._languages[0])
        targets = split_sentences(target, self._languages[1]) if sources[1:] else []
        pairs = ((tidy(sources[a]), targets[b].strip()) for a, b in sure_pairs(sources, targets))
        return [(key, translation) for key, translation in pairs if key not in self._pairs]

    def pairs(self) -> Iterator[tuple[str, str]]:
        return iter(list(self._pairs.values()))

    def exact(self, source: str) -> str | None:
        """The translation of this very text. Only its spacing may differ."""
        found = self._sentences.get(tidy(source)) if self._pairs else None
        return found if found is None or "\n" in source else " ".join(found.splitlines())

    def near(self, source: str, least: float, most: int = 3) -> list[Match]:
        """The entries that are at least so similar, the closest first."""
        own = _words(source) if self._pairs and least < 1 else []
        if not 0 < len(own) <= _MOST_WORDS:
            return []
        # An entry that lacks all of these differs in too many words.
        rarest = sorted((self._by_word.get(word, []) for word in own), key=len)
        newest = map(reversed, rarest[: int((1 - least) * len(own) + 1e-9) + 1])
        shortlist = dict.fromkeys(itertools.islice(itertools.chain(*newest), _SHORTLIST))
        keys = [key for key in shortlist if key in self._sentences]
        found = process.extract(
            own,
            [_words(key) for key in keys],
            scorer=Levenshtein.normalized_similarity,
            limit=most,
            score_cutoff=least - 1e-6,
        )
        return [
            Match(keys[place], self._sentences[keys[place]], min(similarity, _NEAREST))
            for _, similarity, place in found
        ]

    def load(self, path: str | Path) -> None:
        """Add the pairs of a TMX file."""
        for source, target in read_tmx(Path(path), *self._languages):
            self.add(source, target)

    def save(self, path: str | Path) -> None:
        """Write every pair as TMX."""
        with write_text(Path(path), backup=True) as stream:
            write_tmx(stream, self.pairs(), *self._languages)


def _words(text: str) -> list[str]:
    return words(text.casefold())
