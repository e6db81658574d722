"""Fitting the word reward and the length ratio of a model to a development set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from unabridged.errors import InputError
from unabridged.search.options import SearchOptions
from unabridged.search.tuning import Trial, tune_reward
from unabridged.translate.translator import Translator


@dataclass(frozen=True)
class Tuned:
    options: SearchOptions
    shortfall: float


def tune(
    translator: Translator,
    pairs: Sequence[tuple[str, ...]],
    options: SearchOptions,
    on_trial: Callable[[Trial], None] = lambda _: None,
) -> Tuned:
    """The options under which outputs are, on average, as long as the references."""
    model, engine = translator.model, translator.engine
    encoded = [
        (model.vocabulary.encode_source(source), len(model.vocabulary.encode_target(reference)))
        for source, reference in pairs
    ]
    usable = [
        (s, length) for s, length in encoded if length and 0 < len(s) <= model.max_source_length
    ]
    if not usable:
        raise InputError("no pair can be used: all are blank, or too long for the model")
    wanted = fmean(length for _, length in usable)
    options = options.replace(length_ratio=round(wanted / fmean(len(s) for s, _ in usable), 3))

    def shortfall(reward: float) -> float:
        trial = options.replace(reward=reward)
        found = engine.run([engine.planner.job(source, trial) for source, _ in usable])
        missing = wanted - fmean(len(hypotheses[0].tokens) for hypotheses in found)
        on_trial(Trial(reward, missing))
        return missing

    best = tune_reward(shortfall)[0]
    return Tuned(options.replace(reward=round(best.reward, 3)), best.shortfall)
