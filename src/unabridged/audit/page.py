"""Gathering what the audit's HTML report shows."""

import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from unabridged.audit.result import Audit, Sentence
from unabridged.audit.verdict import verdict_on
from unabridged.report.audit import write_audit_page
from unabridged.search.driver import Job
from unabridged.search.forced import Scores, force
from unabridged.translate.backends.base import Scoring

_WORST_SHOWN = 8


def write_report(audit: Audit, scorer: Scoring | None, path: Path) -> None:
    """Write the self-contained page. A scorer adds the chance of each stop in the worst lines."""
    worst = sorted(audit.sentences, key=_badness, reverse=True)[:_WORST_SHOWN]
    shown = [dataclasses.asdict(sentence) for sentence in worst]
    if scorer:
        for entry, stops in zip(shown, _scored_stops(worst, scorer), strict=True):
            entry["stops"] = stops
    silences = [dataclasses.asdict(each.silence) for each in audit.sentences if each.silence]
    write_audit_page(path, audit.as_dict(), dataclasses.asdict(verdict_on(audit)), shown, silences)


def _scored_stops(worst: list[Sentence], scorer: Scoring) -> Iterator[list[dict[str, Any]]]:
    vocabulary = scorer.model.vocabulary
    jobs = [
        Job(vocabulary.encode_source(each.source), force(each.default.tokens)) for each in worst
    ]
    for sentence, scores in zip(worst, scorer.engine.run(jobs), strict=True):
        pieces = [
            vocabulary.target_subwords.piece(token) or "" for token in sentence.default.tokens
        ]
        yield _stops(pieces, scores)


def _badness(sentence: Sentence) -> tuple[bool, float]:
    """Short favourites first, then by how far the favourite outscores a whole translation.

    A phrase-based model's are all whole, so its shortest come first.
    """
    favourite = sentence.favourite
    if sentence.silence:
        return sentence.is_short(favourite), -len(favourite.tokens) / sentence.full_length
    return sentence.is_short(favourite), favourite.log_prob - sentence.default.log_prob


def _stops(pieces: list[str], scores: Scores) -> list[dict[str, Any]]:
    """For each position: the next subword, the chance of stopping, and whether stopping wins."""
    so_far = itertools.accumulate(scores.token_log_probs[:-1], initial=0.0)
    return [
        {
            "piece": piece,
            "log_prob": stop,
            "wins": piece is not None and before + stop > scores.log_prob,
        }
        for piece, stop, before in zip([*pieces, None], scores.stop_log_probs, so_far, strict=True)
    ]
