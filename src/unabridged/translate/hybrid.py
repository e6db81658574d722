"""Tuning the weights with which a phrase-based model rescores a network's outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from unabridged.errors import InputError
from unabridged.metrics.corpus import bleu
from unabridged.phrase.folder import load_phrase_model
from unabridged.phrase.rescoring import Rescorer
from unabridged.translate.backends.rescoring import for_rescoring
from unabridged.translate.options import TranslateOptions
from unabridged.translate.translator import Translator


@dataclass(frozen=True)
class TunedRescoring:
    weights: Sequence[float]
    bleu_before: float
    bleu_after: float


def tune_rescoring(
    translator: Translator,
    folder: str,
    pairs: Sequence[tuple[str, ...]],
    options: TranslateOptions,
    advance: Callable[[float], None] = lambda _: None,
) -> TunedRescoring:
    """The BLEU before is that of each list's first output."""
    rescorer = Rescorer(load_phrase_model(folder, str(translator.source), str(translator.target)))
    pairs = [pair for pair in pairs if all(side.strip() for side in pair)]
    if not pairs:
        raise InputError("no pair can be used: all are blank on a side")
    sources, references = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    found = list(translator.stream(sources, progress=advance, **for_rescoring(options).given()))
    listed = [one.nbest for one in found]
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
