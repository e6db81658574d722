"""A recipe's figures as Markdown and as plots, each with a 95% interval over the test sentences."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Protocol

from matplotlib.figure import Figure

from unabridged.metrics.base import Metric, Numbers
from unabridged.metrics.bootstrap import interval, p_value, resample
from unabridged.metrics.breakdown import by_length
from unabridged.recipe.columns import GENERAL, LOOKS, TRAINED, Column
from unabridged.recipe.results import Result
from unabridged.recipe.schema import Plot, Table
from unabridged.report.series import Panel, Point, series_plot

_RESAMPLES = 1000
_Z = 1.96
_SIGNIFICANT = 0.05
# Resampling fewer lines than this says nothing.
_LEAST_LINES = 20


class Results(Protocol):
    def result(self, name: str, test: str, beam: int | None) -> Result: ...

    def fact(self, name: str, column: Column) -> float:
        """A figure of a model's training, or NaN."""


class _Part(NamedTuple):
    label: str
    models: tuple[str, ...]
    test: str
    beam: int | None
    lines: list[int] | None


class Cell(NamedTuple):
    value: float
    bounds: tuple[float, float] | None = None
    differs: bool = False
    """From the first model of its group, by a paired bootstrap."""


@dataclass(frozen=True)
class Group:
    label: str
    models: tuple[str, ...]
    cells: dict[Column, list[Cell]]


def fill(table: Table, results: Results) -> list[Group]:
    return [
        Group(part.label, part.models, {c: _cells(c, part, results) for c in table.wanted})
        for part in _parts(table, results)
    ]


def format_table(table: Table, groups: list[Group]) -> str:
    labelled = any(group.label for group in groups)
    headings = [*[""] * labelled, "Model", *(LOOKS[column].heading for column in table.columns)]
    rows = [headings, ["---"] * len(headings)]
    for group in groups:
        for place, model in enumerate(group.models):
            cells = [
                _show(group.cells[column][place], LOOKS[column].style, table.intervals)
                if place or not column.endswith("_gain")
                else ""
                for column in table.columns
            ]
            rows.append([*["" if place else group.label] * labelled, model, *cells])
    starred = "" if table.intervals else "\n\\* Differs from its group's first row, p < 0.05.\n"
    return f"### {table.title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows) + starred


def draw(plot: Plot, groups: list[Group]) -> Figure:
    def position(number: int, place: int) -> float:
        return groups[number].cells[plot.against][place].value if plot.against else number

    def panel(column: Column) -> Panel:
        series: dict[str, list[Point]] = {}
        for number, group in enumerate(groups):
            for place, cell in enumerate(group.cells[column]):
                bounds = cell.bounds or (cell.value, cell.value)
                name = (plot.series or group.models)[place]
                series.setdefault(name, []).append((position(number, place), cell.value, *bounds))
        return Panel(LOOKS[column].heading.replace("first row", next(iter(series)).lower()), series)

    if plot.against:
        return series_plot([*map(panel, plot.columns)], [], LOOKS[plot.against].heading)
    return series_plot([*map(panel, plot.columns)], [group.label for group in groups], plot.axis)


def wilson(count: float, total: int) -> tuple[float, float]:
    """The interval of a share. Resampling would give a share of none no width."""
    spread = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
    low, high = ((count + _Z**2 / 2 + side * spread) / (total + _Z**2) for side in (-1, 1))
    return max(low, 0.0), min(high, 1.0)


def _parts(table: Table, results: Results) -> Iterator[_Part]:
    beams: Sequence[int | None] = table.beams or [None]
    for (number, models), test, beam in product(enumerate(table.groups), table.tests, beams):
        names = [*table.labels[number : number + 1], *[test] * (len(table.tests) > 1)]
        names += [f"{beam}"] * bool(beam)
        if not table.by_length:
            yield _Part(", ".join(names), models, test, beam, None)
            continue
        sources = [source for source, _ in results.result(models[0], test, beam).pairs]
        for span, lines in by_length(sources).items():
            if len(lines) >= _LEAST_LINES:
                yield _Part(", ".join([*names, span]), models, test, beam, lines)


def _cells(column: Column, part: _Part, results: Results) -> list[Cell]:
    if column in TRAINED:
        return [Cell(results.fact(model, column)) for model in part.models]
    test, lines = "general" if column in GENERAL else part.test, part.lines
    found = [results.result(model, test, part.beam) for model in part.models]
    measured = [
        result.measure("bleu" if column in GENERAL else column.removesuffix("_gain"))
        for result in found
    ]
    rows = [(metric, own if lines is None else own[lines]) for metric, own in measured]
    estimates = [_estimate(*one) for one in rows]
    base, base_draws = estimates[0]
    cells = []
    for (_, own), (value, draws) in zip(rows, estimates, strict=True):
        differs = p_value(value - base, draws - base_draws) < _SIGNIFICANT
        if column.endswith("_gain"):
            cells.append(Cell(value - base, interval(draws - base_draws), differs))
        elif column == "empty_ratio":
            cells.append(Cell(value, wilson(own[:, 0].sum(), len(own)), differs))
        else:
            cells.append(Cell(value, interval(draws), differs))
    return cells


def _estimate(metric: Metric, statistics: Numbers) -> tuple[float, Numbers]:
    """The score and its resamples. One seed gives every model the same draws."""
    return metric.score(statistics.sum(0)), resample(metric, [statistics], _RESAMPLES, seed=0)[0]


def _show(cell: Cell, style: str, intervals: bool) -> str:
    if math.isnan(cell.value):
        return ""
    if cell.bounds and intervals:
        return f"{cell.value:{style}} ({cell.bounds[0]:{style}} to {cell.bounds[1]:{style}})"
    return f"{cell.value:{style}}" + "\\*" * cell.differs
