"""What a model's own scores say of its translation, and which sentences an encoder must read."""

import math

import regex

from unabridged.quality.checks import usual_ratio
from unabridged.quality.facts.negation import negations
from unabridged.quality.facts.pairing import shared_numbers
from unabridged.quality.finding import Languages
from unabridged.text.words import size

# For each letter of the translation, so that the size of a model's subwords does not matter.
_LEAST_LOG_PROB = -0.125
# In logarithms, against the pair's usual ratio of sizes.
_SHORTER, _LONGER = -0.11, 0.2
# Cosines of sentence vectors. A few words that are rightly translated often fall under both.
SURELY_ATTACHED, _DISTANT = 0.75, 0.65
# Nats a token by which the source must make its translation likelier. The second holds where
# there is no encoder to agree.
_LEAST_CONTRIBUTION, _NO_CONTRIBUTION = 2.0, 1.1
_A_GUESS = -0.35
_CLAUSE_END = regex.compile(r"[,;:.!?،؛।](?=\S? \W?\w)|[，；：。！？](?=\W?\w)")


def is_doubtful(
    source: str, translation: str, log_prob: float | None, languages: Languages
) -> bool:
    """A model that gives no probability is always in doubt."""
    if log_prob is None or log_prob < _LEAST_LOG_PROB * size(translation):
        return True
    ratio = math.log((size(translation) + 10) / (usual_ratio(languages) * size(source) + 10))
    fewer_clauses = len(_CLAUSE_END.findall(translation)) < len(_CLAUSE_END.findall(source))
    if not _SHORTER < ratio < _LONGER or (fewer_clauses and ratio < 0):
        return True
    in_source, in_target = negations(source, translation, languages)
    if len(in_source) != len(in_target):
        return True
    places = [place for _, place in shared_numbers(source, translation, languages)]
    return places != sorted(places)


def is_detached(
    translation: str, log_prob: float, contribution: float, similarity: float | None
) -> bool:
    """Where the encoder is unsure: whether the model ignored its source, or only guessed."""
    if similarity is None:
        return contribution < _NO_CONTRIBUTION
    guessed = similarity < _DISTANT and log_prob < _A_GUESS * size(translation)
    return guessed or (similarity < SURELY_ATTACHED and contribution < _LEAST_CONTRIBUTION)
