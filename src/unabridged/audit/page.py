"""Gathering what the audit's HTML report shows."""

import dataclasses
import itertools
from pathlib import Path
from typing import Any

from unabridged.audit.result import Audit, Sentence
from unabridged.audit.verdict import judge
from unabridged.report.audit import write_audit_page
from unabridged.search.driver import Job
from unabridged.search.forced import Scores, force
from unabridged.translate.translator import Translator

_WORST_SHOWN = 8


def write_report(audit: Audit, translator: Translator, path: Path) -> None:
    """Write the self-contained page. The translator scores each stop in the worst sentences."""
    vocabulary = translator.model.vocabulary
    worst = sorted(audit.sentences, key=_badness, reverse=True)[:_WORST_SHOWN]
    jobs = [
        Job(vocabulary.encode_source(each.source), force(each.default.tokens)) for each in worst
    ]
    shown = []
    for sentence, scores in zip(worst, translator.engine.run(jobs), strict=True):
        pieces = [
            vocabulary.target_subwords.piece(token) or "" for token in sentence.default.tokens
        ]
        shown.append(dataclasses.asdict(sentence) | {"stops": _stops(pieces, scores)})
    write_audit_page(path, audit.as_dict(), dataclasses.asdict(judge(audit)), shown)


def _badness(sentence: Sentence) -> tuple[bool, float]:
    """Short favourites first, then by how far the favourite outscores a whole translation."""
    favourite = sentence.favourite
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
