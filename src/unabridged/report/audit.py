"""The audit's page: its plots, and the template that holds them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from unabridged.report.page import write_page
from unabridged.report.plots import COLOURS, data_url, new_figure

Figures = Mapping[str, Any]

_FAULTS = {"short_ratio": "short or empty", "empty_ratio": "empty", "copy_ratio": "copy"}


def write_audit_page(
    path: Path,
    figures: Figures,
    verdict: Figures,
    worst: Sequence[Figures],
    silences: Sequence[Figures] = (),
) -> None:
    """`silences` are what a phrase-based model's IBM models give each sentence's empty output."""
    unit = "words" if silences else "subwords"
    write_page(
        path,
        "audit.html",
        audit=figures,
        verdict=verdict,
        worst=worst,
        by_beam=_by_beam(figures),
        by_length=_by_length(figures["searches"], unit),
        unit=unit,
        by_ibm=_by_ibm(silences) if silences else None,
    )


def _by_beam(figures: Figures) -> str:
    searches, default = figures["searches"], figures["default_search"]
    lines = {"length_ratio": "Length ratio"}
    if default["bleu"] is not None:
        lines = {"bleu": "BLEU"} | lines
    figure, (*panels, faults) = new_figure(len(lines) + 1, (3.7, 3.0))
    names = [str(search["beam"] or "exact") for search in searches]
    for panel, (key, title) in zip(panels, lines.items(), strict=True):
        panel.plot(names, [search[key] for search in searches], marker="o", label="ranked raw")
        panel.axhline(default[key], color="#666666", linestyle="--", label="default search")
        top = max(default[key], *(search[key] for search in searches))
        panel.set(title=title, ylim=(0, 1.15 * top or 1))
    for key, label in _FAULTS.items():
        faults.plot(
            names, [search[key] for search in searches], marker="o", label=label, clip_on=False
        )
    _as_shares(faults, "Faulty outputs")
    for panel in (*panels, faults):
        panel.set_xlabel("beam width")
        panel.legend(frameon=False, fontsize=8)
    return data_url(figure)


def _by_ibm(silences: Sequence[Figures]) -> str:
    figure, (lengths, fertilities) = new_figure(2, (5.5, 3.0))
    usual = sorted(silences, key=lambda one: len(one["words"]))[len(silences) // 2]
    lengths.bar(range(len(usual["lengths"])), usual["lengths"])
    lengths.plot(0, usual["lengths"][0], "o", color=COLOURS[1], label="empty", clip_on=False)
    lengths.set(title=f"Length table, for {len(usual['words'])} source words")
    lengths.set(xlabel="target length in words", ylabel="probability")
    lengths.legend(frameon=False, fontsize=8)
    costs = [sum(log_prob for _, log_prob in one["words"]) for one in silences]
    fertilities.plot([len(one["words"]) for one in silences], costs, "o", markersize=3, alpha=0.5)
    fertilities.set(title="The empty output, by fertilities", xlim=(0, None), ylim=(None, 0))
    fertilities.set(xlabel="source length in words", ylabel="log-probability")
    return data_url(figure)


def _by_length(searches: Sequence[Figures], unit: str) -> str:
    figure, (empty, length) = new_figure(2, (5.5, 3.0))
    for search in searches:
        bands = search["by_source_length"]
        names = [band["source_length"] for band in bands]
        label = f"beam {search['beam']}" if search["beam"] else "exact"
        for panel, key in ((empty, "empty_ratio"), (length, "length_ratio")):
            panel.plot(names, [band[key] for band in bands], marker="o", label=label, clip_on=False)
            panel.set_xlabel(f"source length in {unit}")
    _as_shares(empty, "Empty outputs")
    length.set(title="Length ratio", ylim=(0, None))
    empty.legend(frameon=False, fontsize=8)
    return data_url(figure)


def _as_shares(panel: Axes, title: str) -> None:
    panel.set(title=title, ylim=(0, min(1, max(0.1, 1.3 * panel.get_ylim()[1]))))
    panel.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
