"""What a translation model itself makes of a translation.

The indicators are those of Fomicheva et al. (2020). Omissions are found by contrastive
conditioning (Vamvas and Sennrich 2022): a part of the source is missing from the translation if
deleting it makes the translation likelier. They delete subtrees of a parse; with no parser, we
approximate those by clauses and by runs of a few words.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from unabridged.model.folder import Model
from unabridged.model.forced import force
from unabridged.quality.estimate import GlassBox
from unabridged.quality.loading import batches
from unabridged.quality.training.synthetic_faults import clauses
from unabridged.text.words import Span, word_spans

DROPOUT_PASSES = 10
# The rise in mean log-probability that marks a span as omitted.
MARGIN = 0.05
_RUN = 4
# The cost grows with the square of a line's length, and models translate single sentences.
MAX_SUBWORDS = 200


def look_inside(model: Model, source: str, translation: str) -> GlassBox | None:
    """None for an empty source, or for a pair too long for the model to have made in one go."""
    source_ids = model.vocabulary.encode_source(source)
    target_ids = model.vocabulary.encode_target(translation)
    if not 0 < len(source_ids) <= min(MAX_SUBWORDS, model.max_source_length):
        return None
    if len(target_ids) > min(MAX_SUBWORDS, model.max_target_length):
        return None
    with torch.inference_mode():
        distributions, gold = _predict(model, [source_ids], target_ids)
        entropy = torch.special.entr(distributions.exp()).sum(dim=1).mean()
        noisy = _with_dropout(model, source_ids, target_ids)
        spans = deletable_spans(source)
        shorter = [" ".join((source[:start] + source[end:]).split()) for start, end in spans]
        encoded = [model.vocabulary.encode_source(text)[: len(source_ids)] for text in shorter]
        gains = (_mean_log_probs(model, encoded, target_ids) - gold.mean()).tolist()
    return GlassBox(
        token_log_prob=float(gold.mean()),
        token_log_prob_std=float(gold.std(correction=0)),
        entropy=float(entropy),
        dropout_log_prob=float(noisy.mean()),
        dropout_variance=float(noisy.var(correction=0)),
        contrastive_gain=max(gains, default=0.0),
        contrastive_omitted=best_spans(spans, gains),
    )


def deletable_spans(source: str) -> list[Span]:
    """Clauses, and half-overlapping runs of words; never the whole source."""
    words = word_spans(source)
    starts = range(0, len(words) - 1, _RUN // 2)
    runs = [(words[n][0], words[min(n + _RUN, len(words)) - 1][1]) for n in starts]
    return [
        (start, end)
        for start, end in sorted({*runs, *clauses(source)})
        if word_spans(source[start:end]) and word_spans(source[:start] + source[end:])
    ]


def best_spans(spans: Sequence[Span], gains: Sequence[float]) -> list[Span]:
    """The spans that gain more than the margin; of those that overlap, the one that gains most."""
    chosen: list[Span] = []
    for gain, (start, end) in sorted(zip(gains, spans, strict=True), reverse=True):
        if gain > MARGIN and all(end <= low or start >= high for low, high in chosen):
            chosen.append((start, end))
    return sorted(chosen)


def _predict(model: Model, sources: list[list[int]], target: list[int]) -> tuple[Tensor, Tensor]:
    """Every step's distribution [rows, vocabulary], and the target's part [sources, steps]."""
    forced = force(model.transformer, model.vocabulary.frame, sources, [target] * len(sources))
    log_probs = model.transformer.log_probs(forced.states, forced.lengths, forced.source_lengths)
    return log_probs, log_probs.gather(1, forced.gold[:, None]).view(len(sources), -1).cpu()


def _mean_log_probs(model: Model, sources: list[list[int]], target: list[int]) -> Tensor:
    means = torch.zeros(len(sources))
    for batch in batches([len(source) + len(target) for source in sources]):
        means[batch] = _predict(model, [sources[index] for index in batch], target)[1].mean(dim=1)
    return means


def _with_dropout(model: Model, source: list[int], target: list[int]) -> Tensor:
    """The same draws for every line, so that a line's score does not depend on its place."""
    model.transformer.train()
    try:
        with torch.random.fork_rng():
            torch.manual_seed(0)
            return _mean_log_probs(model, [source] * DROPOUT_PASSES, target)
    finally:
        model.transformer.eval()
