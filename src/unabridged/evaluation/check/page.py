"""The page of a check: the two documents side by side, under a strip that maps the whole."""

from pathlib import Path
from typing import Any

from unabridged.evaluation.check.faults import Row
from unabridged.evaluation.check.reports import LABELS, Report
from unabridged.quality.finding import Finding
from unabridged.report.marking import runs
from unabridged.report.page import write_page
from unabridged.text.words import Span, size

_LISTED = 12


def write_comparison(path: Path, report: Report) -> None:
    sizes = [[max(map(size, row.texts)) for row in one.rows] for one in report.comparisons]
    total, passed = sum(map(sum, sizes)) or 1, 0.0
    files, strip = [], []
    for number, (one, own) in enumerate(zip(report.comparisons, sizes, strict=True)):
        rows = (
            [] if one.verdict else [_row(row, f"r{number}-{n}") for n, row in enumerate(one.rows)]
        )
        files.append(
            {"texts": one.texts, "rows": rows, "verdict": LABELS.get(one.verdict), "id": number}
        )
        if one.verdict:
            rows, own = [{"id": f"r{number}-0", "kind": "omitted", "notes": []}], [sum(own)]
        for row, length in zip(rows, own, strict=True):
            if row["kind"]:
                strip.append((row, 100 * passed / total, 100 * length / total))
            passed += length
    numbers = {id(one): number for number, one in enumerate(report.comparisons)}
    worst = [
        (one, _kind(one.fault.flag), f"r{numbers[id(one.comparison)]}-{one.fault.row}")
        for one in report.findings[:_LISTED]
    ]
    write_page(path, "check.html", report=report, files=files, strip=strip, worst=worst)


def _row(row: Row, anchor: str) -> dict[str, Any]:
    cells = []
    for side, sentences in enumerate((row.source, row.translation)):
        marks: dict[str, list[Span]] = {}
        for fault in row.faults:
            if span := (fault.source, fault.translation)[side]:
                marks.setdefault(_kind(fault.flag), []).append(span)
        at = sentences[0].at if sentences else ""
        cells.append({"at": at, "runs": runs(row.texts[side], marks)})
    return {
        "id": anchor,
        "opens": (row.source or row.translation)[0].opens,
        "cells": cells,
        "kind": _kind(row.faults[0].flag) if row.faults else "",
        "notes": [(_kind(one.flag), _note(row, one)) for one in row.faults],
        "moved": row.moved,
    }


def _note(row: Row, fault: Finding) -> str:
    """What is wrong, in words that need no knowledge of the target language."""
    label = LABELS.get(fault.flag, fault.flag)
    if fault == row.whole(fault.flag) or fault.flag in ("omission", "addition"):
        return label
    source, translation = (
        f"“{text[slice(*span)]}”" if span else "nothing"
        for text, span in zip(row.texts, (fault.source, fault.translation), strict=True)
    )
    if fault.flag == "term_missing":
        return f"{label}: {source}"
    return f"{label}: {source} in the source, {translation} in the translation"


def _kind(flag: str) -> str:
    kinds = {"omission": "omitted", "unrelated": "omitted", "addition": "added"}
    return kinds.get(flag, "changed")
