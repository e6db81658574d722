"""A survey of estimates as a table of text, and as a page with the suspect words marked."""

from pathlib import Path

from unabridged.quality.estimate import Estimate
from unabridged.quality.survey import FLAG_POINTS, Line, Survey
from unabridged.report.marking import runs
from unabridged.report.page import write_page
from unabridged.text.flags import MEANINGS

_QUOTED_CHARACTERS = 40
_FIGURES = {
    "rating": "Rating",
    "hter": "HTER",
    "omission": "Omission",
    "hallucination": "Hallucination",
    "fidelity": "Fidelity",
    "fluency": "Fluency",
    "mewr": "MEWR",
    "token_log_prob": "Log-prob",
}


def table(lines: list[Line]) -> tuple[list[str], list[list[str]]]:
    """A header, and a row for each line."""
    figures = [_figures(line.estimate) for line in lines]
    labels = [label for label in _FIGURES.values() if any(label in own for own in figures)]
    rows = [
        [
            str(line.number),
            f"{line.estimate.quality:.0f}",
            *(own.get(label, "") for label in labels),
            "; ".join(_reasons(line)),
            _shortened(line.translation),
        ]
        for line, own in zip(lines, figures, strict=True)
    ]
    return ["Line", "Quality", *labels, "Why", "Translation"], rows


def write_survey(path: Path, survey: Survey, subject: str, signature: str) -> None:
    write_page(
        path,
        "estimates.html",
        survey=survey,
        subject=subject,
        signature=signature,
        meanings=MEANINGS,
        flag_points=FLAG_POINTS,
        cards=[_card(line) for line in survey.riskiest()],
    )


def _card(line: Line) -> dict[str, object]:
    estimate = line.estimate
    source = {
        "unneeded": estimate.glass_box.contrastive_omitted if estimate.glass_box else [],
        "omitted": estimate.omitted,
        "changed": estimate.changed_in_source,
    }
    target = {
        "suspect": estimate.suspect,
        "unsupported": estimate.unsupported,
        "changed": estimate.changed_in_target,
    }
    return {
        "number": line.number,
        "estimate": estimate,
        "figures": _figures(estimate),
        "source": runs(line.source, source),
        "translation": runs(line.translation, target),
    }


def _figures(estimate: Estimate) -> dict[str, str]:
    values = estimate.as_dict()
    return {
        label: f"{values[name]:.{3 if name == 'fluency' else 2}f}"
        for name, label in _FIGURES.items()
        if name in values
    }


def _reasons(line: Line) -> list[str]:
    """The flags, and the words behind them."""
    estimate = line.estimate
    if {"empty", "hallucination"} & set(estimate.flags):
        return estimate.flags
    quoted = {
        "omission": [line.source[slice(*span)] for span in estimate.omitted],
        "addition": [line.translation[slice(*span)] for span in estimate.unsupported],
    }
    return [
        f'{flag} "{_shortened(" … ".join(quoted[flag]), 30)}"' if quoted.get(flag) else flag
        for flag in estimate.flags
    ]


def _shortened(text: str, length: int = _QUOTED_CHARACTERS) -> str:
    """On one line, and without the control characters that a terminal would obey."""
    text = "".join(one if one.isprintable() else " " for one in text[: length + 1])
    return text if len(text) <= length else text[: length - 1] + "…"
