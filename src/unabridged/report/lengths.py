"""The picture of Q(l|m)."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from unabridged.report.plots import new_figure

_SHOWN = 0.995
_MOST_CELLS = 400


def length_plot(counts: Mapping[tuple[int, int], int], unit: str, perplexity: float) -> Figure:
    """All of Q as a heat map, and three slices of it. `counts` is by (source, target) length."""
    lengths, weights = np.array(list(counts)), np.array(list(counts.values()))

    def quantile(values: np.ndarray, share: float) -> int:
        return int(np.quantile(values, share, weights=weights, method="inverted_cdf"))

    # A few overlong lines would squeeze the rest into a corner.
    edges = [min(quantile(side, _SHOWN), _MOST_CELLS) + 1 for side in lengths.T]
    totals = np.bincount(lengths[:, 0], weights)
    shown = (lengths < edges).all(1)
    table = np.zeros(edges)
    table[tuple(lengths[shown].T)] = weights[shown] / totals[lengths[shown, 0]]

    figure, (whole, slices) = new_figure(2, (4.6, 3.6))
    darkest = max(table[min(quantile(lengths[:, 0], 0.1), edges[0] - 1)].max(), 0.05)
    image = whole.imshow(table.T, origin="lower", aspect="auto", cmap="Blues", vmax=darkest)
    figure.colorbar(image, label="Q(l|m)", extend="max")
    whole.grid(False)
    whole.set_title(f"Perplexity {perplexity:.1f}")
    whole.set(xlabel=f"Source {unit}, m", ylabel=f"Target {unit}, l")
    whole.yaxis.set_major_locator(MaxNLocator(integer=True))
    for source in sorted({quantile(lengths[:, 0], share) for share in (0.1, 0.5, 0.9)}):
        if source < edges[0]:
            slices.plot(table[source], "o-", markersize=2.5, label=f"m = {source}")
    slices.set(xlabel=f"Target {unit}, l", ylabel="Q(l|m)", title="Short, middle and long sources")
    if slices.lines:
        slices.legend(frameon=False)
    for panel in (whole, slices):
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure
