"""Estimates for what `translate` wrote, and a second search for the lines that score badly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from pydantic import Field

from unabridged.engine.options import EngineOptions
from unabridged.quality.estimate import MAX_CHARACTERS, Estimate
from unabridged.quality.options import EncoderOptions
from unabridged.quality.survey import FLAG_POINTS
from unabridged.translate.options import TranslateOptions
from unabridged.translate.result import Translation

if TYPE_CHECKING:
    from unabridged.quality.estimator import Estimator
    from unabridged.translate.translator import Translator

Translate = Callable[[list[str], TranslateOptions], list[Translation]]

CANDIDATES = 8
# Nats below its step's best that a token of a candidate may lie. The default leaves few to choose.
_WIDER_GAP = 2.0


class ReviewOptions(EncoderOptions):
    estimate: bool = Field(
        False, description="Estimate each line's quality: more flags, and with --json the scores."
    )
    rerank: bool = Field(
        False, description=f"Of {CANDIDATES} candidates, or --nbest, put the best by quality first."
    )
    retry_below: float | None = Field(
        None, gt=0, le=100, description="Rerank only the lines whose quality is below this."
    )

    @property
    def wanted(self) -> bool:
        return self != ReviewOptions()


@dataclass(frozen=True)
class Reviewed:
    translation: Translation
    estimate: Estimate | None = None
    """None if none was asked for, or if the line is too long for one."""

    @property
    def flags(self) -> list[str]:
        estimated = self.estimate.flags if self.estimate else []
        return list(dict.fromkeys([*self.translation.flags, *estimated]))

    @property
    def scores(self) -> dict[str, object]:
        """What the estimate adds to the line's JSON."""
        return self.estimate.as_dict() | {"flags": self.flags} if self.estimate else {}

    @property
    def merit(self) -> float:
        return (self.estimate.quality if self.estimate else 0) - FLAG_POINTS * len(self.flags)


@dataclass(frozen=True)
class Reviewer:
    estimator: "Estimator"
    options: ReviewOptions
    search: TranslateOptions
    translate: Translate

    def review(self, sources: Sequence[str], translations: Sequence[Translation]) -> list[Reviewed]:
        """Each line with its estimate. One is replaced only by a candidate of more merit."""
        reviewed = self._estimated(sources, translations)
        poor = [line for line, own in enumerate(reviewed) if self._is_poor(own)]
        again = self.translate([sources[line] for line in poor], self._wider) if poor else []
        owners: list[int] = []
        candidates: list[Translation] = []
        for line, found in zip(poor, again, strict=True):
            first = translations[line]
            offered = (found, *found.alternatives, *first.alternatives)
            others = {one.text: one for one in offered if one.text != first.text}
            owners += [line] * len(others)
            candidates += others.values()
        rivals = {line: [reviewed[line]] for line in poor}
        estimated = self._estimated([sources[line] for line in owners], candidates)
        for line, rival in zip(owners, estimated, strict=True):
            rivals[line].append(rival)
        for line, listed in rivals.items():
            best, *rest = sorted(listed, key=lambda one: -one.merit)[: self.search.nbest]
            later = tuple(replace(one.translation, alternatives=()) for one in rest)
            reviewed[line] = replace(
                best, translation=replace(best.translation, alternatives=later)
            )
        return reviewed

    def _is_poor(self, line: Reviewed) -> bool:
        if line.estimate is None:
            return False
        if self.options.retry_below is None:
            return self.options.rerank
        return line.estimate.quality < self.options.retry_below

    @property
    def _wider(self) -> TranslateOptions:
        search, count = self.search, max(CANDIDATES, self.search.nbest)
        if search.search in ("sample", "mbr"):
            return search.replace(nbest=count, seed=search.seed + 1)
        gap = _WIDER_GAP if search.max_gap is None else search.max_gap
        return search.replace(search="beam", beam=max(count, search.beam), nbest=count, max_gap=gap)

    def _estimated(
        self, sources: Sequence[str], translations: Sequence[Translation]
    ) -> list[Reviewed]:
        pairs = [(source, one.text) for source, one in zip(sources, translations, strict=True)]
        fits = [max(map(len, pair)) <= MAX_CHARACTERS for pair in pairs]
        estimates = self.estimator.stream(pair for pair, ok in zip(pairs, fits, strict=True) if ok)
        return [
            Reviewed(one, next(estimates) if ok else None)
            for one, ok in zip(translations, fits, strict=True)
        ]


def load_review(
    translator: "Translator",
    options: ReviewOptions,
    search: TranslateOptions,
    engine: EngineOptions,
    prefix: str = "",
) -> Callable[[Sequence[str], Sequence[Translation]], list[Reviewed]]:
    """`Reviewer.review`; or, if no option asks for it, a function that loads and adds nothing."""
    if not options.wanted:
        return lambda _, translations: [Reviewed(one) for one in translations]
    from unabridged.quality.estimator import Estimator

    def translate(texts: list[str], wider: TranslateOptions) -> list[Translation]:
        apart = wider.replace(context="none")  # these lines are no neighbours
        return translator.translate_window(texts, apart, prefixes=[prefix] * len(texts))

    settings = options.model_dump(include=set(EncoderOptions.model_fields)) | engine.model_dump()
    estimator = Estimator.load(str(translator.source), str(translator.target), **settings)
    return Reviewer(estimator, options, search, translate).review
