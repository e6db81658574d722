"""Contrastive test sets: does the model score the right translation above its near misses?"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from unabridged.errors import InputError
from unabridged.text.tables import Row, read_table
from unabridged.translate.options import ContextOptions

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator

_SOURCE = {"source": ["src", "source"]}
_OTHERS = {
    "source_before": ["src_prev", "source_prev", "source_context"],
    "target": ["tgt", "target"],
    "target_before": ["tgt_prev", "target_prev", "target_context"],
    "kind": ["type", "category"],
} | {name: [name] for name in ("group", "correct", "good", "good_prev", "bad", "bad_prev")}
_VERDICTS = dict.fromkeys(("1", "true", "yes"), True) | dict.fromkeys(("0", "false", "no"), False)
_GROUPS_AT_ONCE = 500


class Candidate(NamedTuple):
    source: str
    target: str
    source_before: str
    target_before: str


@dataclass(frozen=True)
class Group:
    candidates: tuple[Candidate, ...]
    """The right one comes first."""
    kind: str = ""


def read_contrastive(path: Path, encoding: str = "utf-8") -> list[Group]:
    """Read a row for each candidate, as in ContraPro, or for each two, as in DiscEvalMT."""
    rows = read_table(path, _SOURCE, _OTHERS, encoding)
    if not rows:
        raise InputError(f"{path} has no rows under its header; give a contrastive test set")
    if {"good", "bad"} <= rows[0].cells.keys():
        return [
            Group(
                tuple(_candidate(row, name, f"{name}_prev") for name in ("good", "bad")),
                row.cells.get("kind", ""),
            )
            for row in rows
        ]
    if not {"group", "target", "correct"} <= rows[0].cells.keys():
        raise InputError(f"{path}: name the columns src, good and bad; or group, src, tgt, correct")
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.cells["group"]].append(row)
    return [_group(own) for own in grouped.values()]


def shuffled(groups: Sequence[Group], seed: int = 0) -> list[Group]:
    """The control: each group gets the context of another, drawn at random."""
    order = random.Random(seed).sample(range(len(groups)), len(groups))
    mixed = list(groups)
    for taker, giver in zip(order, order[1:] + order[:1], strict=True):
        before = groups[giver].candidates[0][2:]
        candidates = (Candidate(*own[:2], *before) for own in groups[taker].candidates)
        mixed[taker] = replace(groups[taker], candidates=tuple(candidates))
    return mixed


def prefers_right(
    translator: "Translator",
    groups: Sequence[Group],
    options: ContextOptions,
    advance: Callable[[float], None] = lambda _: None,
) -> list[bool]:
    """For each group, whether the right candidate scores highest. A tie is wrong."""
    right = []
    for first in range(0, len(groups), _GROUPS_AT_ONCE):
        some = groups[first : first + _GROUPS_AT_ONCE]
        candidates = [one for group in some for one in group.candidates]
        scores = iter(
            translator.score(
                [one.source for one in candidates],
                [one.target for one in candidates],
                before=[[(one.source_before, one.target_before)] for one in candidates],
                **options.model_dump(),
            )
        )
        for group in some:
            best, *rivals = (next(scores).log_prob for _ in group.candidates)
            right.append(best > max(rivals))
        advance(len(some))
    return right


def summary(groups: Sequence[Group], right: Sequence[bool]) -> dict[str, object]:
    kinds = Counter(group.kind for group in groups if group.kind)
    hits = Counter(group.kind for group, hit in zip(groups, right, strict=True) if hit)
    return {
        "groups": len(groups),
        "right": sum(right),
        "accuracy": sum(right) / len(groups),
        "chance": sum(1 / len(group.candidates) for group in groups) / len(groups),
        "by_type": {kind: hits[kind] / count for kind, count in sorted(kinds.items())},
    }


def _candidate(row: Row, target: str, before: str) -> Candidate:
    cells = row.cells
    earlier = cells.get(before, cells.get("target_before", ""))
    return Candidate(cells["source"], cells[target], cells.get("source_before", ""), earlier)


def _group(rows: list[Row]) -> Group:
    verdicts = [_VERDICTS.get(row.cells["correct"].lower().removesuffix(".0")) for row in rows]
    if None in verdicts:
        row = rows[verdicts.index(None)]
        raise InputError(f"{row.place}: correct is {row.cells['correct']!r}; write 1 or 0")
    if verdicts.count(True) != 1 or len(rows) < 2:
        raise InputError(
            f"{rows[0].place}: this group has {verdicts.count(True)} correct of {len(rows)} rows; "
            "give it one correct row and at least one other"
        )
    right = rows.pop(verdicts.index(True))
    candidates = (_candidate(row, "target", "target_before") for row in (right, *rows))
    return Group(tuple(candidates), right.cells.get("kind", ""))
