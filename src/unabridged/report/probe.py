"""One LSTM unit's value through whole translations."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from unabridged.report.plots import COLOURS, new_figure

_SHOWN = 5

Trace = tuple[Sequence[float], Sequence[float]]


def counter_plot(unit: int, traces: Sequence[Trace], fits: Mapping[str, Sequence[float]]) -> Figure:
    """`traces` run through a source and its target. Some of unlike lengths are shown."""
    figure, (values, quality) = new_figure(2)
    ordered = sorted(traces, key=lambda trace: len(trace[0]))
    for number, colour in zip(range(_SHOWN), COLOURS, strict=False):
        source, target = ordered[number * (len(ordered) - 1) // (_SHOWN - 1)]
        values.plot(range(1 - len(source), 1), source, color=colour)
        values.plot(range(len(target) + 1), [source[-1], *target], "--", color=colour)
        values.plot(len(target), target[-1], "o", color=colour, markersize=4)
    values.set(title=f"Unit {unit}: reading, then writing", ylabel="Cell")
    values.set_xlabel("Subwords since the source's end")
    for name, own in fits.items():
        quality.plot(range(1, len(own) + 1), own, "o-", markersize=4, label=name)
    quality.set(title="Position from the cells", xlabel="Units", ylabel="R², held out")
    quality.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    quality.legend(frameon=False)
    return figure
