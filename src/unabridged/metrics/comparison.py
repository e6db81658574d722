"""Several systems on one test set: scores, intervals, significance and breakdowns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from unabridged.metrics import bootstrap, rouge, sacre
from unabridged.metrics.base import Metric, Numbers, ReferenceMetric, ratio
from unabridged.metrics.corpus import tokeniser_for
from unabridged.metrics.error_kinds import error_metrics
from unabridged.metrics.nist import nist_metric
from unabridged.metrics.options import MetricOptions
from unabridged.text.languages import Language

Lines = Sequence[str]

SIGNIFICANCE = 0.05
# The first of these that was measured ranks the systems.
_RANKING = (
    "chrf",
    "chrf_pp",
    "bleu",
    "hter",
    "ter",
    "quality",
    "rouge_l",
    "nist",
    "lexical_errors",
)


@dataclass(frozen=True)
class System:
    name: str
    lines: Lines
    post_edits: Lines | None = None


@dataclass(frozen=True)
class Scores:
    """One metric on every system. Each list runs over the systems; the first is the baseline."""

    metric: Metric
    statistics: list[Numbers]
    values: list[float]
    intervals: list[tuple[float, float]]
    p_values: list[list[float]]
    """Of the difference between each two systems."""

    def on(self, lines: list[int], system: int) -> float:
        """One system's score on some of the lines."""
        return self.metric.score(self.statistics[system][lines].sum(axis=0))


@dataclass
class Comparison:
    """`references` holds, for each reference translation, all of its lines."""

    systems: Sequence[System]
    references: Sequence[Lines]
    language: Language
    options: MetricOptions = field(default_factory=MetricOptions)
    scores: dict[str, Scores] = field(default_factory=dict)

    def measure(self, advance: Callable[[float], None] = lambda _: None) -> None:
        """Compute all that the references and post-edits allow. `advance` counts lines."""
        metrics = [*self._with_references(), _EMPTY] if self.references else [_EMPTY]
        edited = all(system.post_edits is not None for system in self.systems)
        of_edits = list(self._with_post_edits()) if edited else []
        if self.references and not edited and self.options.wants("errors"):
            metrics += error_metrics(self.language, f"nrefs:{len(self.references)}")
        rows: dict[str, list[list[Sequence[float]]]] = {
            metric.name: [[] for _ in self.systems] for metric in [*metrics, *of_edits]
        }
        for line in range(len(self.systems[0].lines)):
            references = tuple(reference[line] for reference in self.references)
            for metric in metrics:
                # Systems often agree on a line.
                statistics = cache(metric.statistics)
                for system, kept in zip(self.systems, rows[metric.name], strict=True):
                    kept.append(statistics(system.lines[line], references))
            for metric in of_edits:
                for system, kept in zip(self.systems, rows[metric.name], strict=True):
                    edit = (system.post_edits or ())[line]
                    kept.append(metric.statistics(system.lines[line], [edit]))
            advance(1)
        for metric in [*metrics, *of_edits]:
            self._add(metric, [np.array(kept, dtype=float) for kept in rows[metric.name]])

    def add_mean(self, metric: Metric, values: Sequence[Sequence[float]]) -> None:
        """Add a score that was computed elsewhere for each system and line."""
        self._add(metric, [np.column_stack([lines, np.ones(len(lines))]) for lines in values])

    @property
    def lead(self) -> Scores:
        """The scores that rank the systems."""
        return next(self.scores[name] for name in _RANKING if name in self.scores)

    def ranking(self) -> list[int]:
        """The systems' positions in `systems`, best first."""
        lead = self.lead
        return sorted(
            range(len(self.systems)), key=lambda n: -lead.metric.direction * lead.values[n]
        )

    def beaten_by(self, system: int) -> list[int]:
        """The systems that the lead score shows to be better, beyond chance and its margin."""
        lead, better = self.lead, []
        for other, value in enumerate(lead.values):
            ahead = lead.metric.direction * (value - lead.values[system]) > (
                lead.metric.margin or 0
            )
            if ahead and (not lead.p_values or lead.p_values[system][other] < SIGNIFICANCE):
                better.append(other)
        return better

    def rank(self, system: int) -> int:
        """From 1. Systems that an estimate cannot tell apart may share a rank."""
        if self.lead.metric.margin is None:
            return self.ranking().index(system) + 1
        return len(self.beaten_by(system)) + 1

    def _add(self, metric: Metric, statistics: list[Numbers]) -> None:
        values = [metric.score(rows.sum(axis=0)) for rows in statistics]
        intervals, p_values = [], []
        if self.options.resamples and metric.direction:
            drawn = bootstrap.resample(
                metric, statistics, self.options.resamples, self.options.seed
            )
            intervals = [bootstrap.interval(scores) for scores in drawn]
            p_values = [
                [
                    bootstrap.p_value(value - other, own - others, metric.margin or 0)
                    for other, others in zip(values, drawn, strict=True)
                ]
                for value, own in zip(values, drawn, strict=True)
            ]
        self.scores[metric.name] = Scores(metric, statistics, values, intervals, p_values)

    def _with_post_edits(self) -> Iterator[ReferenceMetric]:
        """A correction differs from its output by errors alone, so it is the better judge."""
        yield replace(sacre.ter_metric(self.language, 1), name="hter", label="HTER")
        if self.options.wants("errors"):
            yield from error_metrics(self.language, "post-edits")

    def _with_references(self) -> Iterator[ReferenceMetric]:
        options, count = self.options, len(self.references)
        tokeniser = options.tokenize or tokeniser_for(self.language)
        split = sacre.word_splitter(tokeniser, options.lowercase)
        signature = f"nrefs:{count}|case:{'lc' if options.lowercase else 'mixed'}|tok:{tokeniser}"
        if options.wants("bleu"):
            yield sacre.bleu_metric(tokeniser, options.lowercase, count)
        if options.wants("chrf"):
            yield sacre.chrf_metric(options.lowercase, count)
        if options.wants("chrf++"):
            yield sacre.chrf_plus_plus_metric(options.lowercase, count)
        if options.wants("ter"):
            yield sacre.ter_metric(self.language, count)
        if options.wants("nist"):
            everything = (line for reference in self.references for line in reference)
            yield nist_metric(everything, split, signature)
        if options.wants("rouge"):
            yield from (rouge.rouge_metric(name, count) for name in rouge.KINDS)
        yield _length_metric(split, signature)


def _length_metric(split: Callable[[str], list[str]], signature: str) -> ReferenceMetric:
    """Output over reference length. As in BLEU, each line takes its closest reference."""

    def statistics(line: str, references: Sequence[str]) -> list[float]:
        length = len(split(line))
        lengths = sorted(len(split(reference)) for reference in references)
        return [length, min(lengths, key=lambda other: abs(other - length))]

    return ReferenceMetric(
        "length_ratio", "Length", signature, ratio, direction=0, digits=3, statistics=statistics
    )


def _count_empty(line: str, _references: Sequence[str]) -> list[float]:
    return [not line.strip(), 1]


_EMPTY = ReferenceMetric(
    "empty_ratio", "Empty", "", ratio, direction=0, digits=3, statistics=_count_empty
)
