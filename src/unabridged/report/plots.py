"""One look for every plot, and the two places a plot goes: into a page or into a file."""

import base64
import io
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from unabridged.errors import InputError
from unabridged.text.output import write_binary

COLOURS = ("#1f6fb2", "#d1541f", "#2e8b57", "#8a5fbf", "#b8860b", "#c2417f", "#4aa3a8", "#666666")


def new_figure(
    panels: int = 1, size: tuple[float, float] = (4.6, 3.2)
) -> tuple[Figure, list[Axes]]:
    """A row of styled panels, each of `size` inches."""
    figure = Figure(figsize=(size[0] * panels, size[1]), layout="constrained")
    axes = [figure.add_subplot(1, panels, number + 1) for number in range(panels)]
    for panel in axes:
        panel.set_prop_cycle(color=COLOURS)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(color="#e6e6e6")
        panel.set_axisbelow(True)
    return figure, axes


def image_bytes(figure: Figure, kind: str) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format=kind, dpi=130, metadata={"Date": None} if kind == "svg" else None)
    return image.getvalue()


def data_url(figure: Figure) -> str:
    """The figure as the `src` of an image."""
    return "data:image/svg+xml;base64," + base64.b64encode(image_bytes(figure, "svg")).decode()


def save_figure(figure: Figure, path: Path, *, backup: bool = True) -> None:
    """Write the figure as PNG, SVG or PDF, by the ending of `path`."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("png", "svg", "pdf"):
        raise InputError(f"cannot write a plot to {path}; end the name in .png, .svg or .pdf")
    with write_binary(path, backup=backup) as stream:
        stream.write(image_bytes(figure, kind))
