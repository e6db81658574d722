"""A recipe's figures as Markdown, each with a 95% interval over the test sentences."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from unabridged.metrics.base import Metric, Numbers, ratio
from unabridged.metrics.bootstrap import interval, resample
from unabridged.metrics.sacre import bleu_metric

_Audited = Literal["length_ratio", "empty_ratio", "min", "eos", "ref"]
_General = Literal["general_bleu", "general_gain"]
Column = Literal["pairs", "bleu", "bleu_gain", _General, _Audited]
AUDITED, GENERAL = frozenset(get_args(_Audited)), frozenset(get_args(_General))

_HEADINGS: dict[Column, str] = {
    "pairs": "Training pairs",
    "bleu": "BLEU",
    "bleu_gain": "BLEU over first row",
    "general_bleu": "General BLEU",
    "general_gain": "General BLEU over first row",
    "length_ratio": "Length ratio",
    "empty_ratio": "Empty ratio",
    "min": "Min",
    "eos": "EoS",
    "ref": "Ref",
}
_RESAMPLES = 1000
_Z = 1.96
_RATIO = Metric("ratio", "Ratio", "", ratio)


@dataclass(frozen=True)
class Result:
    pairs: int
    bleu: list[list[float]]
    """Each test line's statistics."""
    sentences: dict[str, list[float]]
    """Each audited line's figures, under the widest search."""
    general_bleu: list[list[float]] = field(default_factory=list)


def format_table(title: str, columns: Sequence[Column], results: Mapping[str, Result]) -> str:
    first = next(iter(results.values()))
    rows = [["Model", *(_HEADINGS[column] for column in columns)], ["---"] * (len(columns) + 1)]
    rows += [
        [name, *(_cell(column, result, first) for column in columns)]
        for name, result in results.items()
    ]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def wilson(count: float, total: int) -> tuple[float, float]:
    """The interval of a share. Resampling would give a share of none no width."""
    spread = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
    low, high = ((count + _Z**2 / 2 + side * spread) / (total + _Z**2) for side in (-1, 1))
    return max(low, 0.0), min(high, 1.0)


def _cell(column: Column, result: Result, first: Result) -> str:
    lines = result.sentences
    if column == "pairs":
        return f"{result.pairs:,}"
    if column not in AUDITED:
        own, firsts = (
            one.general_bleu if column in GENERAL else one.bleu for one in (result, first)
        )
        # A score follows from its statistics, whichever tokeniser made them.
        metric = bleu_metric("13a", lowercase=False, references=1)
        value, draws = _estimate(metric, np.array(own))
        if column.endswith("bleu"):
            return _show(value, interval(draws), ".1f")
        base, base_draws = _estimate(metric, np.array(firsts))
        return "" if result is first else _show(value - base, interval(draws - base_draws), "+.1f")
    if column == "empty_ratio":
        count, total = sum(lines["empty"]), len(lines["empty"])
        return _show(count / total, wilson(count, total), ".3f")
    if column == "length_ratio":
        value, draws = _estimate(_RATIO, np.c_[lines["length"], lines["reference_length"]])
    else:
        value, draws = _estimate(_RATIO, np.c_[lines[column], np.ones(len(lines[column]))])
    return _show(value, interval(draws), ".1f" if column in ("min", "eos") else ".2f")


def _estimate(metric: Metric, statistics: Numbers) -> tuple[float, Numbers]:
    """The score and its resamples. One seed gives every model the same draws."""
    return metric.score(statistics.sum(0)), resample(metric, [statistics], _RESAMPLES, seed=0)[0]


def _show(value: float, bounds: tuple[float, float], style: str) -> str:
    return f"{value:{style}} ({bounds[0]:{style}} to {bounds[1]:{style}})"
