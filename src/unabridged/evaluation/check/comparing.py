"""Comparing a text with its translation: align, check each link, and list the worst first."""

import bisect
import itertools
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from unabridged.evaluation.check import faults
from unabridged.evaluation.check.faults import Row
from unabridged.evaluation.check.reading import Numbers, Sentence, TextPair
from unabridged.quality.checks import usual_ratio
from unabridged.quality.finding import Finding
from unabridged.text.words import Span, size, words
from unabridged.translate.adapt.glossary import Glossary
from unabridged.translate.inputs import Progress

if TYPE_CHECKING:
    from unabridged.quality.estimator import Estimator

WORST_FIRST = (
    *("unrelated", "wrong_language", "omission", "hallucination", "untranslated"),
    *("number_changed", "unit_changed", "date_changed", "negation_changed", "placeholder_changed"),
    *("addition", "looping", "term_missing", "name_changed", "inconsistent"),
)
# Two files are unrelated if in neither of them this share of the text has a translation.
_LEAST_RELATED = 0.25
_LEAST_FIDELITY = 0.6
_BYTES_IN_MEMORY = 200_000_000
_SHARE_OF_ENCODING = 0.8


class Fault(NamedTuple):
    """A finding with its place. Whole sentences in a row that have one fault are one passage."""

    flag: str
    row: int
    source: str
    translation: str
    source_at: Sentence | None
    translation_at: Sentence | None
    """Where the words at fault are, or else where they belong."""

    @property
    def rank(self) -> tuple[int, float]:
        order = WORST_FIRST.index(self.flag) if self.flag in WORST_FIRST else len(WORST_FIRST)
        return order, -size(self.source or self.translation)


@dataclass(frozen=True)
class Comparison:
    texts: TextPair
    links: list[Numbers]
    rows: list[Row]
    """One for each link."""
    verdict: str = ""
    """A flag that holds for the whole, and so stands for all other findings."""

    def faults(self) -> list[Fault]:
        if self.verdict:
            sides = self.texts.source.sentences, self.texts.translation.sentences
            first, other = (next((one for one in own if one.text), None) for own in sides)
            source, translation = (one.text if one else "" for one in (first, other))
            return [Fault(self.verdict, 0, source, translation, first, other)]
        return list(self._passages())

    def _passages(self) -> Iterator[Fault]:
        near = [
            _nearest([row.source for row in self.rows]),
            _nearest([row.translation for row in self.rows]),
        ]

        def fault(number: int, found: Finding) -> Fault:
            row = self.rows[number]
            return Fault(
                found.flag,
                number,
                row.texts[0][slice(*found.source or (0, 0))],
                row.texts[1][slice(*found.translation or (0, 0))],
                _holder(row.source, found.source) or near[0][number],
                _holder(row.translation, found.translation) or near[1][number],
            )

        def passage(number: int) -> str | int:
            row = self.rows[number]
            flag = row.faults[0].flag if row.faults else ""
            joins = self.texts.links is None and row.faults == [row.whole(flag)]
            return flag if joins and flag != "inconsistent" else number

        for key, numbers in itertools.groupby(range(len(self.rows)), passage):
            own = [fault(number, found) for number in numbers for found in self.rows[number].faults]
            if isinstance(key, int):
                yield from own
            else:
                yield own[0]._replace(
                    source=" ".join(one.source for one in own).strip(),
                    translation=" ".join(one.translation for one in own).strip(),
                )


def compare(
    texts: TextPair, estimator: "Estimator", glossary: Glossary, progress: Progress
) -> Comparison:
    """`progress` is told fractions that add up to 1."""
    from unabridged.evaluation.check.aligning import align_sentences
    from unabridged.evaluation.check.encoding import RememberingEncoder
    from unabridged.evaluation.check.swallowed import with_swallowed
    from unabridged.quality.matching import match_pairs

    sides = texts.source.sentences, texts.translation.sentences
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as store:
        links, left = texts.links, 1.0
        if links is None:
            sources, targets = ([one.text for one in side] for side in sides)
            encoder, every = RememberingEncoder(estimator.encoder, store), sources + targets
            encoder.remember(every, lambda done: progress(_SHARE_OF_ENCODING * done / len(every)))
            links, left = align_sentences(encoder, sources, targets), 1 - _SHARE_OF_ENCODING
            estimator = replace(estimator, encoder=encoder)
        rows = [
            Row([sides[0][n] for n in own], [sides[1][n] for n in other]) for own, other in links
        ]
        paired, related = [row for row in rows if row.is_paired], []
        matches = match_pairs(estimator.encoder, (row.texts for row in paired))
        # A few lines say little of the translator's habits, so the languages' own ratio votes too.
        ratios = [size(row.texts[1]) / size(row.texts[0]) for row in paired]
        ratio = statistics.median(ratios + [usual_ratio((estimator.source, estimator.target))] * 3)
        for row, match in zip(paired, matches, strict=True):
            found = estimator.findings(match) if match else []
            if match and texts.links is None:
                found = with_swallowed(found, row, encoder, ratio)
            row.faults = faults.of_paired(row, found, glossary)
            related += [row] * (not match or match.cosine >= _LEAST_FIDELITY)
            progress(left / len(paired))
    for row in rows:
        if not row.is_paired:
            row.faults = faults.of_unpaired(row, texts.bilingual)
    if texts.links is None:
        _mark_moved(rows, links)
    return Comparison(texts, links, rows, _verdict(rows, related, texts))


def _verdict(rows: Sequence[Row], related: Sequence[Row], texts: TextPair) -> str:
    whole = [sum(size(row.texts[side]) for row in rows) for side in (0, 1)]
    if not all(any(words(row.texts[side]) for row in rows) for side in (0, 1)):
        return ""
    foreign = [row for row in rows if any(one.flag == "wrong_language" for one in row.faults)]
    if len(foreign) > 2 and sum(size(row.texts[1]) for row in foreign) > whole[1] / 2:
        return "wrong_language"
    shares = [sum(size(row.texts[side]) for row in related) / whole[side] for side in (0, 1)]
    # A few entries that are all wrong are better named one by one.
    few = texts.links is not None and len(rows) < 10
    return "unrelated" if max(shares) < _LEAST_RELATED and not few else ""


def _mark_moved(rows: Sequence[Row], links: Sequence[Numbers]) -> None:
    """All but a longest run of links that is in order on both sides."""
    ends: list[int] = []
    lengths = []
    paired = [(row, own[0]) for row, (_, own) in zip(rows, links, strict=True) if row.is_paired]
    for _, place in paired:
        lengths.append(length := bisect.bisect(ends, place))
        ends[length : length + 1] = [place]
    wanted = len(ends) - 1
    for (row, _), length in zip(reversed(paired), reversed(lengths), strict=True):
        row.moved = length != wanted
        wanted -= not row.moved


def _nearest(sides: Sequence[Sequence[Sentence]]) -> list[Sentence | None]:
    """For each row, its first sentence, or else the next one, or else the last of all."""
    nearest = next((own[-1] for own in reversed(sides) if own), None)
    return [nearest := own[0] if own else nearest for own in reversed(sides)][::-1]


def _holder(sentences: Sequence[Sentence], span: Span | None) -> Sentence | None:
    """The sentence in which a span of their joined text starts."""
    ends = list(itertools.accumulate(len(one.text) + 1 for one in sentences))
    return sentences[bisect.bisect(ends, span[0])] if span and sentences else None
