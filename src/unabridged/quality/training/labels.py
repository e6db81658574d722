"""A user's own ratings or post-edits, read from a table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from unabridged.errors import InputError
from unabridged.metrics.sacre import MAX_TER_WORDS, ter_metric, ter_words
from unabridged.quality.estimate import check_length
from unabridged.text.languages import Language
from unabridged.text.tables import Row, heading, read_table

MIN_ROWS = 20

_TEXTS = {
    "source": ("source", "src", "original", "source text"),
    "translation": ("translation", "mt", "machine translation", "target", "hypothesis", "output"),
}
_LABELS = {
    "rating": ("rating", "score", "mean", "quality", "da", "z_mean", "mqm"),
    "hter": ("hter",),
    "post-edit": ("post_edit", "pe", "postedit", "post_edits", "post_edited", "correction"),
}
# HTER is a share of the words, and seldom much above 1; more than this is a percentage.
_LARGEST_HTER = 5


@dataclass(frozen=True)
class Labelled:
    pairs: list[tuple[str, str]]
    values: list[float]
    predicts: Literal["rating", "hter"]
    unlabelled: int
    """Rows that were skipped, because their label is blank."""


def read_labelled(
    path: Path, language: Language, column: str | None = None, encoding: str = "utf-8"
) -> Labelled:
    """Read ratings, HTER or post-edits: from `column`, or else the first of them that is there."""
    if column:
        kind = next((k for k, names in _LABELS.items() if heading(column) in names), "rating")
        rows = read_table(path, {**_TEXTS, kind: (column,)}, encoding=encoding)
    else:
        rows = read_table(path, _TEXTS, _LABELS, encoding)
    kind = next((kind for kind in _LABELS if rows and kind in rows[0].cells), "")
    if rows and not kind:
        raise InputError(
            f"{path}: no column is called rating, hter or post_edit; name yours with --column"
        )
    used = [row for row in rows if row.cells[kind]]
    for row in used:
        check_length(max(row.cells.values(), key=len), row.place)
    values = [_label(row, kind, language) for row in used]
    if len(values) < MIN_ROWS or len(set(values)) < 2:
        raise InputError(
            f"{path}: {len(values)} rows are labelled, with {len(set(values))} different values; "
            f"a fit needs at least {MIN_ROWS} rows, some better than others"
        )
    pairs = [(row.cells["source"], row.cells["translation"]) for row in used]
    return Labelled(pairs, values, "rating" if kind == "rating" else "hter", len(rows) - len(used))


def _label(row: Row, kind: str, language: Language) -> float:
    if kind != "post-edit":
        value = row.number(kind)
        if kind == "hter" and not 0 <= value <= _LARGEST_HTER:
            raise InputError(f"{row.place}: the hter is {value:g}; write 25% as 0.25")
        return min(value, 1) if kind == "hter" else value
    translation, edited = row.cells["translation"], row.cells[kind]
    if max(ter_words(text, language) for text in (translation, edited)) > MAX_TER_WORDS:
        raise InputError(f"{row.place}: over {MAX_TER_WORDS:,} words; break it into sentences")
    ter = ter_metric(language, 1)
    return min(ter.score(np.array(ter.statistics(translation, [edited]))) / 100, 1)
