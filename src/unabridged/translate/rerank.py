"""Quality estimates for finished translations, and reranking of those that score badly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from unabridged.quality.estimate import MAX_CHARACTERS
from unabridged.quality.survey import FLAG_POINTS
from unabridged.translate.inputs import Input
from unabridged.translate.options import CANDIDATES, TranslateOptions
from unabridged.translate.result import Translation, listed

if TYPE_CHECKING:
    from unabridged.quality.estimator import Estimator


@dataclass(frozen=True)
class Reranker:
    estimator: "Estimator"
    options: TranslateOptions
    widened: Callable[[TranslateOptions, int], TranslateOptions]
    translate: Callable[[Sequence[Input], TranslateOptions], list[Translation]]

    def rerank(self, inputs: Sequence[Input], found: Sequence[Translation]) -> list[Translation]:
        """Each translation with its estimate. One is replaced only by a candidate of more merit."""
        best = self._estimated(inputs, found)
        rivals = {place: [one] for place, one in enumerate(best) if self._is_poor(one)}
        wider = self.widened(self.options, max(CANDIDATES, self.options.nbest))
        again = self.translate([replace(inputs[place], document=None) for place in rivals], wider)
        owners: list[int] = []
        candidates: list[Translation] = []
        for place, more in zip(rivals, again, strict=True):
            offered = (*more.nbest, *found[place].alternatives)
            others = {one.text: one for one in offered if one.text != found[place].text}
            owners += [place] * len(others)
            candidates += others.values()
        estimated = self._estimated([inputs[place] for place in owners], candidates)
        for place, rival in zip(owners, estimated, strict=True):
            rivals[place].append(rival)
        for place, own in rivals.items():
            best[place] = listed(sorted(own, key=_merit, reverse=True)[: self.options.nbest])
        return best

    def _is_poor(self, translation: Translation) -> bool:
        if translation.estimate is None:
            return False
        if self.options.retry_below is None:
            return self.options.rerank
        return translation.estimate.quality < self.options.retry_below

    def _estimated(
        self, inputs: Sequence[Input], translations: Sequence[Translation]
    ) -> list[Translation]:
        pairs = [(one.text, own.text) for one, own in zip(inputs, translations, strict=True)]
        fitting = [n for n, pair in enumerate(pairs) if max(map(len, pair)) <= MAX_CHARACTERS]
        estimates = self.estimator.stream(pairs[place] for place in fitting)
        found = list(translations)
        for place, estimate in zip(fitting, estimates, strict=True):
            # A file's format knows best which of its placeholders may go.
            known = ("placeholder_changed",) if inputs[place].mask else ()
            flags = (flag for flag in estimate.flags if flag not in known)
            found[place] = replace(found[place].flagged(*flags), estimate=estimate)
        return found


def _merit(translation: Translation) -> float:
    quality = translation.estimate.quality if translation.estimate else 0
    return quality - FLAG_POINTS * len(translation.flags)
