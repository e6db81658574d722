"""What each fitted head reads from a matched pair, and how subword scores become spans."""

from dataclasses import dataclass

import numpy as np

from unabridged.quality.encoder import Floats
from unabridged.quality.facts.comparing import changed_facts
from unabridged.quality.matching import MatchedPair, MatchedText, around
from unabridged.quality.weights import Head
from unabridged.text.words import Span, size

# A run of subwords is marked when their chances exceed one half by this much in all, which
# takes about three that are surely unmatched. Translators add more freely than they drop.
OMISSION_EVIDENCE = 1.0
ADDITION_EVIDENCE = 1.5
RUN_LEVELS = np.array([0.5, 0.25, 0.1])
_LETTERS_A_SENTENCE = 150


@dataclass(frozen=True)
class Subwords:
    """Chances from 0 to 1, for each subword."""

    dropped: Floats
    """Of the source: that the translation lacks it."""
    added: Floats
    """Of the translation: that the source lacks it."""
    edited: Floats
    """Of the translation: that a post-editor would change it."""

    @classmethod
    def of(cls, match: MatchedPair, unmatched: Head, edited: Head) -> "Subwords":
        return cls(
            unmatched.chance(match.source.signals),
            unmatched.chance(match.target.signals),
            edited.chance(for_edits(match)),
        )


def for_edits(match: MatchedPair) -> Floats:
    whole = np.array([match.cosine, match.length_ratio], dtype=np.float32)
    return np.hstack([match.target.signals, np.tile(whole, (len(match.target.spans), 1))])


def for_detectors(match: MatchedPair) -> Floats:
    """Few signals, because few omissions and hallucinations have ever been labelled."""
    signals = [match.cosine, min(match.length_ratio, 0), match.copied, match.target.shared.mean()]
    for side in (match.source, match.target):
        signals += [
            _over_words(side, side.similarity),
            side.top_similarity.mean(),
            _over_words(side, side.outbid),
            _over_words(side, side.repeated),
            (side.similarity + 1 - side.in_word).min(),
            around(side.outbid, 1).max(),
        ]
    return np.array(signals, dtype=np.float32)


def for_quality(match: MatchedPair, subwords: Subwords) -> Floats:
    """The scalar signals, and after them the pooled vectors."""
    means = [subwords.dropped.mean(), subwords.added.mean(), subwords.edited.mean()]
    changed = bool(changed_facts(match.source.text, match.target.text))
    parts = means, match.signals, [changed], match.summaries, match.pooled
    return np.concatenate(parts, dtype=np.float32)


def for_clause_subwords(match: MatchedPair, unmatched: Head) -> tuple[Floats, Floats, Floats]:
    """Of each source subword: the log-odds that it is unmatched, and the signals that correct
    those. And last, the signals of the pair as a whole, which are among them.
    """
    source, target = match.source, match.target
    odds, lengths = unmatched(source.signals), (len(source.spans), len(target.spans))
    whole = [match.cosine, match.length_ratio, np.log(min(lengths[0], 80))]
    whole.append(np.log((lengths[1] + 2) / (lengths[0] + 2)))
    for side in (source, target):
        own = side.top_similarity, side.similarity, side.outbid, unmatched.chance(side.signals)
        whole += [values.mean() for values in own]
    pair = np.array(whole, dtype=np.float32)
    return odds, np.hstack([source.signals, odds[:, None], np.tile(pair, (lengths[0], 1))]), pair


def for_clause_line(chances: Floats, pair: Floats) -> Floats:
    """The evidence of the best run of unmatched subwords, at three levels of doubt."""
    totals = np.vstack([np.zeros(len(RUN_LEVELS)), (chances[:, None] - RUN_LEVELS).cumsum(axis=0)])
    best = (totals - np.minimum.accumulate(totals)).max(axis=0)
    return np.concatenate([np.log1p(best), pair], dtype=np.float32)


def sentences_worth(match: MatchedPair) -> float:
    """How many times a sentence's faults count. They add up in a paragraph, but not for ever."""
    return float(np.clip(size(match.source.text) / _LETTERS_A_SENTENCE, 1, 8) ** 0.5)


def matched_share(match: MatchedPair, subwords: Subwords) -> float:
    """From 0 to 1, by how much of the worse side has a counterpart."""
    dropped = _over_words(match.source, subwords.dropped)
    return 1 - max(dropped, _over_words(match.target, subwords.added))


def runs(side: MatchedText, chances: Floats, evidence: float) -> list[Span]:
    """The stretches of text that are more likely than not to be what `chances` are chances of."""
    found = []
    start = end = 0
    total = peak = 0.0
    # The last value closes any run that is still open.
    for place, excess in enumerate([*(chances - 0.5).tolist(), -np.inf]):
        total += excess
        if total > peak:
            peak, end = total, place
        if total <= 0 or total < peak - evidence:
            if peak >= evidence and side.in_word[start : end + 1].any():
                found.append((int(side.spans[start, 0]), int(side.spans[end, 1])))
            start, total, peak = place + 1, 0.0, 0.0
    return joined(side.text, found)


def best_run(side: MatchedText, chances: Floats) -> Span:
    """The stretch whose chances most exceed their mean."""
    totals = np.concatenate([[0], (chances - chances.mean()).cumsum()])
    end = max(1, int((totals - np.minimum.accumulate(totals)).argmax()))
    return int(side.spans[totals[:end].argmin(), 0]), int(side.spans[end - 1, 1])


def word_means(side: MatchedText, values: Floats) -> tuple[list[Span], Floats]:
    """Each word or mark, with the mean of its subwords' values."""
    _, first, word = np.unique(side.spans[:, 0], return_index=True, return_inverse=True)
    means = np.bincount(word, weights=values) / np.bincount(word)
    return [(start, end) for start, end in side.spans[first].tolist()], means.astype(np.float32)


def joined(text: str, spans: list[Span]) -> list[Span]:
    """The spans in order, as one wherever they overlap or only spaces part them."""
    result: list[Span] = []
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if result and not text[result[-1][1] : start].strip():
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def _over_words(side: MatchedText, values: Floats) -> float:
    """The mean, with marks counting only in a text that has no words."""
    weights = side.in_word + 1e-3
    return float(values @ weights / weights.sum())
