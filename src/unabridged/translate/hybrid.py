"""A phrase-based model at a neural one's side: to rescore its outputs, or to stand in for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from pydantic import ConfigDict, Field, model_validator

from unabridged.errors import InputError
from unabridged.options import Options
from unabridged.phrase.options import RESCORING_FEATURES, RESCORING_WEIGHTS
from unabridged.translate.options import TranslateOptions

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator


class HybridOptions(Options):
    model_config = ConfigDict(title="With a phrase-based model")

    fallback: str | None = Field(
        None, description="This model translates a sentence that two tries leave flagged."
    )
    rescore: str | None = Field(
        None, description="Rescore n-best lists with this model's word table and language model."
    )
    rescore_weights: tuple[float, ...] = Field(
        RESCORING_WEIGHTS, description=f"From tune --rescore: {', '.join(RESCORING_FEATURES)}."
    )

    @model_validator(mode="after")
    def _weights_need_a_model(self) -> Self:
        if "rescore_weights" in self.model_fields_set and not self.rescore:
            raise ValueError("--rescore-weights needs --rescore, with a phrase-based model")
        return self

    def apply(self, translator: "Translator") -> None:
        if self.fallback:
            translator.load_fallback(self.fallback)
        if self.rescore:
            translator.load_rescorer(self.rescore, self.rescore_weights)


@dataclass(frozen=True)
class TunedRescoring:
    weights: Sequence[float]
    bleu_before: float
    bleu_after: float


def tune_rescoring(
    translator: "Translator",
    folder: str,
    pairs: Sequence[tuple[str, ...]],
    options: TranslateOptions,
    advance: Callable[[float], None] = lambda _: None,
) -> TunedRescoring:
    """The BLEU before is that of each list's first output."""
    from unabridged.metrics.corpus import bleu
    from unabridged.phrase.folder import load_phrase_model
    from unabridged.phrase.rescoring import Rescorer
    from unabridged.translate.sentence import for_rescoring

    rescorer = Rescorer(load_phrase_model(folder, str(translator.source), str(translator.target)))
    pairs = [pair for pair in pairs if all(side.strip() for side in pair)]
    if not pairs:
        raise InputError("no pair can be used: all are blank on a side")
    sources, references = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    found = translator.translate_window(sources, for_rescoring(options), progress=advance)
    listed = [(one, *one.alternatives) for one in found]
    texts = [[one.text for one in own] for own in listed]
    scores = [[one.score for one in own] for own in listed]
    rescorer = rescorer.tuned(list(zip(sources, references, texts, scores, strict=True)))
    chosen = [
        max(
            zip(own, rescorer.bonuses(source, words), strict=True), key=lambda p: p[0].score + p[1]
        )[0]
        for source, words, own in zip(sources, texts, listed, strict=True)
    ]
    before, after = (
        bleu([one.text for one in best], references, translator.target) for best in (found, chosen)
    )
    return TunedRescoring(rescorer.weights, before, after)
