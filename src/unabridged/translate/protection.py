"""Masking: keeping format codes, addresses and foreign characters away from the model.

Each is replaced by a short placeholder that models copy readily, and put back afterwards. Signs at
the edges of a sentence never reach the model at all.
"""

import itertools
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Protocol

import regex

from unabridged.text.languages import Language
from unabridged.text.spans import Span, find_foreign, find_spans, merge
from unabridged.text.words import visible

STYLES = ("X{}", "Z{}Q")

# Where a model lacks a typographic sign, it reads the typewriter's.
_PLAINER = {
    **dict.fromkeys("“”„«»", '"'),
    **dict.fromkeys("‘’‚", "'"),
    **dict.fromkeys("–—‐‑−", "-"),
}
_BREAK = regex.compile(r"[\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_BULLET = regex.compile(
    r"""\s*+ (?: (?: [-*+•‣◦▪>\#]{1,6}
      | \d{1,2}[.)] (?=\s+\p{Lu}\p{Ll}*+\s+\p{Ll})
      | \(? (?:[A-Za-z]|[ivx]{2,4}) \)
      | (?:[A-Ha-h]|[ivx]{1,4}|[IVX]{2,4}) \. (?=\s+\p{Lu})    # later letters are mostly initials
    ) \s++ )*+""",
    regex.VERBOSE,
)
_TAG = regex.compile(r"<(/?)([A-Za-z][\w:.-]{0,60}+)")
_FIRST_WORD = regex.compile(r"\P{L}*+\K\p{Lu}\p{Ll}*+(?!\p{L}|\s\p{Lu})")
_LETTER = regex.compile(r"\p{L}")
_WORD = regex.compile(r"\p{Lu}{2,}")


@dataclass(frozen=True)
class Masked:
    """A sentence as `before + text + after`, with the spans of `text` that must not change."""

    before: str
    text: str
    after: str
    spans: list[Span]
    shouted: bool = False
    """Models copy text that is all in capitals, so they get it in small letters."""
    lowered: str = ""
    """The first word, if the model lacks its capital and so gets it with the small letter."""
    copies_a_word: bool = False
    """Whether an ordinary word is among the spans, as the model lacks one of its letters."""

    def gaps(self) -> list[str]:
        """The text before, between and after the spans."""
        edges = [0, *(edge for span in self.spans for edge in span[:2]), len(self.text)]
        return [self.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]

    def fixing(self, words: Sequence[str]) -> "Masked":
        """With a span for each place where one of these stands."""
        if not words:
            return self
        found = regex.finditer(
            r"(?<![\p{Lu}\p{Ll}])\L<all>(?![\p{Lu}\p{Ll}])", self.text, all=words
        )
        spans = [*self.spans, *(Span(match.start(), match.end(), False) for match in found)]
        return replace(self, spans=merge(spans, self.text))

    def kept(self) -> list[str]:
        return [self.text[span.start : span.end] for span in self.spans]

    @property
    def has_words(self) -> bool:
        return any(_LETTER.search(gap) for gap in self.gaps())


class Alphabet(Protocol):
    @property
    def source(self) -> Language: ...

    def reads(self, text: str) -> bool:
        """Whether the model has every character of this source text."""


class Masker:
    """Masks what one model cannot read or copy."""

    def __init__(self, vocabulary: Alphabet) -> None:
        self._vocabulary = vocabulary
        self._knows = lru_cache(maxsize=1 << 16)(self._survives)
        # Each sentence is masked to be measured, and soon again to be translated.
        self.mask = lru_cache(maxsize=1 << 12)(self._mask)
        self._plainer = str.maketrans(
            {sign: plain for sign, plain in _PLAINER.items() if not vocabulary.reads(sign)}
        )

    def _mask(self, sentence: str) -> Masked:
        source, found = self._vocabulary.source, find_spans(sentence)
        lowered = self._lacks_capital(sentence, found)
        readable = sentence.replace(lowered, lowered.lower(), 1)
        foreign = find_foreign(readable, self._knows, source.spaced)
        spans = merge(found + foreign, sentence)
        copied = (sentence[span.start : span.end] for span in set(foreign).intersection(spans))
        copies_a_word = any(_is_ordinary(word, sentence) for word in copied)
        start, end = _BULLET.match(sentence).end(), len(sentence.rstrip())
        if spans and spans[0].start < start:
            start = len(sentence) - len(sentence.lstrip())
        if spans and spans[0].ornament and spans[0].start == start:
            start = len(sentence) - len(sentence[spans.pop(0).end :].lstrip())
        if spans and spans[-1].ornament and spans[-1].end == end:
            end = len(sentence[: spans.pop().start].rstrip())
        end = max(start, end)
        spans = [Span(span.start - start, span.end - start, span.ornament) for span in spans]
        text = sentence[start:end]
        masked = Masked(sentence[:start], text, sentence[end:], spans, copies_a_word=copies_a_word)
        plain = " ".join(masked.gaps())
        shouted = plain.isupper() and len(_WORD.findall(plain)) > 1
        return replace(masked, shouted=shouted, lowered=lowered)

    def _lacks_capital(self, sentence: str, spans: list[Span]) -> str:
        """The first word, if the model reads it only with a small letter: French has Êtes-vous."""
        first = _FIRST_WORD.match(sentence)
        # English has no such word, but names.
        if not first or self._vocabulary.source.code == "en" or self._knows(first[0][0]):
            return ""
        word, small = str(first[0]), first[0].lower()
        free = not spans or spans[0].start >= first.end()
        return word if free and len(small) == len(word) and self._knows(small) else ""

    def for_model(self, text: str) -> str:
        return str(_BREAK.sub(" ", visible(text))).translate(self._plainer)

    def _survives(self, cluster: str) -> bool:
        if cluster.isspace() or cluster in _PLAINER or not visible(cluster):
            return True
        # Tokenizers normalise ² to 2 and ½ to 1⁄2, which changes the meaning.
        if unicodedata.category(cluster[0]) in ("No", "So", "Co", "Cn"):
            return unicodedata.is_normalized("NFKC", cluster) and self._vocabulary.reads(cluster)
        return self._vocabulary.reads(visible(cluster))


class Placeholders:
    """A sentence with placeholders, such as X1, in place of its masked spans."""

    def __init__(self, sentence: Masked, style: str) -> None:
        self._kept = sentence.kept()
        self._names = list(itertools.islice(_names(style, sentence.text), len(self._kept)))
        gaps, self._shouted = sentence.gaps(), sentence.shouted
        if self._shouted:
            gaps = [gaps[0].capitalize(), *(gap.lower() for gap in gaps[1:])]
        self._lowered = sentence.lowered
        gaps[0] = gaps[0].replace(self._lowered, self._lowered.lower(), 1)
        # A placeholder that touches a word gets a space, which comes off again afterwards.
        self._touches = [
            (left[-1:].isalnum(), right[:1].isalnum()) for left, right in itertools.pairwise(gaps)
        ]
        self.text = gaps[0] + "".join(
            " " * left + name + " " * right + gap
            for name, (left, right), gap in zip(self._names, self._touches, gaps[1:], strict=True)
        )
        self._pattern = (
            regex.compile(r"( ?)(\L<names>)(?!\d)( ?)", names=self._names) if gaps[1:] else None
        )

    def mask(self, text: str) -> str:
        """Put the same placeholders into other text, such as a forced prefix."""
        for kept, name in zip(self._kept, self._names, strict=True):
            text = text.replace(kept, name, 1)
        return text

    def without(self, text: str) -> str:
        return text if self._pattern is None else str(self._pattern.sub(r"\1_\3", text))

    def restore(self, translation: str) -> str | None:
        """None unless each placeholder came through exactly once, and tags still pair up."""
        translation = translation.upper() if self._shouted else translation
        if self._lowered:
            # Where the word comes through as it was, it was a name.
            translation = translation.replace(self._lowered.lower(), self._lowered, 1)
            translation = _LETTER.sub(lambda letter: letter[0].upper(), translation, count=1)
        if self._pattern is None:
            return translation
        if sorted(found[2] for found in self._pattern.finditer(translation)) != sorted(self._names):
            return None

        def put_back(found: regex.Match) -> str:
            number = self._names.index(found[2])
            left, right = self._touches[number]
            return str(found[1] * (not left) + self._kept[number] + found[3] * (not right))

        restored = str(self._pattern.sub(put_back, translation))
        return restored if _tag_pairs(restored) >= _tag_pairs("".join(self._kept)) else None


def _is_ordinary(word: str, sentence: str) -> bool:
    """Whether a word is no name, and in the script of most of its sentence."""
    if not word[0].isalpha() or word[0].isupper():
        return False
    scripts = Counter(_script(letter) for letter in sentence[:200] if letter.isalpha())
    return scripts[_script(word[0])] > scripts.total() / 4


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


def _tag_pairs(text: str) -> int:
    """How many tags close the innermost one that is open."""
    tags = _TAG.findall(text)
    closed, opened, pairs = {name for slash, name in tags if slash}, [], 0
    for slash, name in tags:
        if not slash and name in closed:
            opened.append(name)
        elif slash and opened[-1:] == [name]:
            opened.pop()
            pairs += 1
    return pairs


def _names(style: str, text: str) -> Iterator[str]:
    return (name for number in itertools.count(1) if (name := style.format(number)) not in text)
