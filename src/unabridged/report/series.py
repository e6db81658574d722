"""Several systems' scores over named conditions, with their intervals."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from unabridged.report.plots import COLOURS, new_figure

_MARKERS = "osD^v<>PX*h"
_APART = 0.06

Point = tuple[float, float, float, float]
"""A condition's number, the score there, and its interval."""


class Panel(NamedTuple):
    title: str
    series: Mapping[str, Sequence[Point]]


def series_plot(panels: Sequence[Panel], conditions: Sequence[str], axis: str = "") -> Figure:
    """With an `axis` name the conditions are in an order, and lines join them. With no
    conditions, the points lie where their numbers say."""
    # Past the last colour, lines are dashed, and get more room.
    scale = 1.5 if len(panels[0].series) > len(COLOURS) else 1
    width = max(3.3, 0.7 * len(conditions), 6 / len(panels))
    figure, axes = new_figure(len(panels), (scale * width, scale * 3.3))
    for panel, own in zip(panels, axes, strict=True):
        for number, (name, points) in enumerate(panel.series.items()):
            shift = (
                min(_APART, 0.3 / len(panel.series))
                * bool(conditions)
                * (number - (len(panel.series) - 1) / 2)
            )
            line = "-" if number < len(COLOURS) else "--"
            own.errorbar(
                [place + shift for place, *_ in points],
                [value for _, value, _, _ in points],
                [
                    [max(0, value - low) for _, value, low, _ in points],
                    [max(0, high - value) for _, value, _, high in points],
                ],
                fmt=_MARKERS[number % len(_MARKERS)] + line * bool(axis and conditions),
                markersize=4,
                elinewidth=0.8,
                label=name,
            )
        own.set(title=panel.title, xlabel=axis)
        if conditions:
            own.set_xticks(range(len(conditions)), conditions, parse_math=False)
            own.set_xlim(-0.4, len(conditions) - 0.6)
    handles, names = axes[0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside lower center", ncols=4, frameon=False)
    return figure
