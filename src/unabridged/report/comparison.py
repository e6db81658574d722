"""A comparison of systems as a table of text, as JSON and as a page."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from unabridged.metrics import error_kinds, rouge
from unabridged.metrics.breakdown import Groups, most_different
from unabridged.metrics.comparison import SIGNIFICANCE, Comparison, Scores
from unabridged.report.marking import runs
from unabridged.report.page import write_page
from unabridged.report.plots import COLOURS, data_url, new_figure
from unabridged.text.words import word_spans, words

_LINES_SHOWN = 20


def summary(comparison: Comparison, groups: Mapping[str, Groups]) -> dict[str, object]:
    """Every figure, as plain data. Systems keep the order in which they were given."""
    scores = comparison.scores
    return {
        "lines": len(comparison.systems[0].lines),
        "baseline": comparison.systems[0].name,
        "ranked_by": comparison.lead.metric.name,
        "signatures": {n: s.metric.signature for n, s in scores.items() if s.metric.signature},
        "systems": [_system(comparison, groups, n) for n in range(len(comparison.systems))],
    }


def table(comparison: Comparison, errors: bool = False) -> tuple[list[str], list[list[str]]]:
    """A header and a row for each system, best first: of the scores, or of the kinds of error."""
    scores = _columns(comparison, errors)
    rows = [
        [comparison.systems[system].name, *(" ".join(_cell(s, system)).strip() for s in scores)]
        for system in comparison.ranking()
    ]
    return ["Errors in 100 words" if errors else "System", *(s.metric.label for s in scores)], rows


def legend(comparison: Comparison) -> str:
    """What the marks in the table mean."""
    several = len(comparison.systems) > 1
    metric = comparison.lead.metric
    parts = [f"Ranked by {metric.label}."] if several else []
    if several and metric.margin is not None:
        parts += _verdicts(comparison)
    if resamples := comparison.options.resamples:
        parts.append(f"± is half the 95% interval over {resamples:,} resamples of the lines.")
        if several:
            baseline = comparison.systems[0].name
            parts.append(f"* differs from {baseline} at p < {SIGNIFICANCE}, paired.")
    return " ".join(parts)


def _verdicts(comparison: Comparison) -> list[str]:
    """In words, which of its order an estimate can vouch for."""
    order, names = comparison.ranking(), [system.name for system in comparison.systems]
    beaten = [[other for other in order if one in comparison.beaten_by(other)] for one in order]
    sure = [
        f"{names[one]} is better than {', '.join(names[other] for other in others)}."
        for one, others in zip(order, beaten, strict=True)
        if others
    ]
    if sum(map(len, beaten)) < len(order) * (len(order) - 1) // 2:
        which = "any other two" if sure else "these systems"
        sure.append(f"Without a reference, it cannot tell {which} apart.")
    return sure


def write_comparison(
    path: Path, comparison: Comparison, groups: Mapping[str, Groups], sources: Sequence[str] | None
) -> None:
    order, lead = comparison.ranking(), comparison.lead
    scores, errors = _columns(comparison, errors=False), _columns(comparison, errors=True)
    write_page(
        path,
        "comparison.html",
        comparison=comparison,
        names=[comparison.systems[system].name for system in order],
        columns=scores,
        cells=[[_cell(s, system) for s in scores] for system in order],
        errors=errors,
        error_cells=[[_cell(s, system) for s in errors] for system in order],
        error_plot=_plot_errors(comparison, errors) if errors and len(order) > 1 else None,
        legend=legend(comparison),
        plot=_plot_ranking(comparison) if len(order) > 1 else None,
        breakdowns=[_breakdown(comparison, title, parts) for title, parts in groups.items()],
        lines=[
            _line(comparison, line, values, sources)
            for line, values in most_different(lead, _LINES_SHOWN)
        ],
    )


def _columns(comparison: Comparison, errors: bool) -> list[Scores]:
    return [s for name, s in comparison.scores.items() if (name in error_kinds.KINDS) == errors]


def _system(comparison: Comparison, groups: Mapping[str, Groups], system: int) -> dict[str, object]:
    scores = comparison.scores
    entry: dict[str, object] = {"name": comparison.systems[system].name}
    entry |= {name: s.values[system] for name, s in scores.items()}
    for name in filter(scores.__contains__, rouge.KINDS):
        parts = rouge.precision_and_recall(scores[name].statistics[system].sum(axis=0))
        entry |= {f"{name}_{part}": value for part, value in parts.items()}
    entry["rank"] = comparison.rank(system)
    entry["beaten_by"] = [comparison.systems[one].name for one in comparison.beaten_by(system)]
    entry["intervals"] = {n: s.intervals[system] for n, s in scores.items() if s.intervals}
    entry["p_values"] = {
        n: s.p_values[system][0] for n, s in scores.items() if s.p_values and system
    }
    for title, parts_of_set in groups.items():
        entry[f"by_{title.replace(' ', '_')}"] = {
            label: {"lines": len(lines)} | {n: s.on(lines, system) for n, s in scores.items()}
            for label, lines in parts_of_set.items()
        }
    return entry


def _cell(scores: Scores, system: int) -> tuple[str, str]:
    """The score with its mark of significance, and its margin."""
    digits = scores.metric.digits
    value = f"{scores.values[system]:.{digits}f}"
    if not scores.intervals:
        return value, ""
    low, high = scores.intervals[system]
    star = "*" if scores.p_values[system][0] < SIGNIFICANCE else ""
    return value + star, f"±{(high - low) / 2:.{digits}f}"


def _plot_ranking(comparison: Comparison) -> str:
    lead, order = comparison.lead, comparison.ranking()
    figure, [panel] = new_figure(size=(7.5, 0.8 + 0.26 * len(order)))
    panel.plot([lead.values[system] for system in order], range(len(order)), "o")
    for row, system in enumerate(order if lead.intervals else []):
        panel.hlines(row, *lead.intervals[system], color=COLOURS[0])
    names = [comparison.systems[system].name for system in order]
    panel.set_yticks(range(len(order)), names, parse_math=False)
    panel.set(xlabel=lead.metric.label, ylim=(len(order) - 0.5, -0.5))
    return data_url(figure)


def _plot_errors(comparison: Comparison, kinds: Sequence[Scores]) -> str:
    """A panel for each kind, as lexical errors would dwarf the others on one scale."""
    order = comparison.ranking()
    figure, panels = new_figure(len(kinds), size=(3.4, 0.9 + 0.26 * len(order)))
    for panel, scores, colour in zip(panels, kinds, COLOURS, strict=False):
        panel.barh(range(len(order)), [scores.values[system] for system in order], color=colour)
        for row, system in enumerate(order if scores.intervals else []):
            panel.hlines(row, *scores.intervals[system], color="#222222")
        panel.set(title=scores.metric.label, yticks=[], ylim=(len(order) - 0.5, -0.5))
    names = [comparison.systems[system].name for system in order]
    panels[0].set_yticks(range(len(order)), names, parse_math=False)
    return data_url(figure)


def _breakdown(comparison: Comparison, title: str, groups: Groups) -> dict[str, object]:
    lead, order = comparison.lead, comparison.ranking()
    values = np.array([[lead.on(lines, system) for lines in groups.values()] for system in order])
    best = (lead.metric.direction * values).argmax(axis=0)
    plot = _plot_lengths(comparison, title, groups) if title.endswith("length") else None
    return {"title": title, "groups": groups, "scores": values, "best": best, "plot": plot}


def _plot_lengths(comparison: Comparison, title: str, groups: Groups) -> str:
    """The lead score, and the length ratio, which shows a system that shortens long input."""
    shown = [comparison.lead, *filter(None, [comparison.scores.get("length_ratio")])]
    order = comparison.ranking()[: len(COLOURS)]
    figure, panels = new_figure(len(shown), size=(5.2, 3.2))
    for panel, scores in zip(panels, shown, strict=True):
        for system in order:
            panel.plot(list(groups), [scores.on(lines, system) for lines in groups.values()], "o-")
        panel.set(xlabel=f"{title} in words", ylabel=scores.metric.label)
    names = [comparison.systems[system].name.replace("$", r"\$") for system in order]
    figure.legend(panels[0].lines, names, loc="outside right upper", frameon=False)
    return data_url(figure)


def _line(
    comparison: Comparison, line: int, values: list[float], sources: Sequence[str] | None
) -> dict[str, object]:
    """One line, with systems that wrote the same thing together and the best output first."""
    references = [reference[line] for reference in comparison.references]
    known = {word.casefold() for reference in references for word in words(reference)}
    direction = comparison.lead.metric.direction
    writers: dict[str, list[int]] = {}
    for system in sorted(range(len(values)), key=lambda system: -direction * values[system]):
        writers.setdefault(comparison.systems[system].lines[line], []).append(system)
    outputs = []
    for text, systems in writers.items():
        new = [(a, b) for a, b in word_spans(text) if known and text[a:b].casefold() not in known]
        names = ", ".join(comparison.systems[system].name for system in systems)
        outputs.append((names, values[systems[0]], runs(text, {"new": new})))
    source = sources[line] if sources else None
    return {"number": line + 1, "source": source, "references": references, "outputs": outputs}
