"""The learning curve of a training run."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from unabridged.report.plots import new_figure


def learning_curve(history: Sequence[Mapping[str, float]]) -> Figure:
    """Plot validations, each with its `step`, `train_loss`, `dev_loss` and `dev_bleu`."""
    figure, (losses, quality) = new_figure(2)
    # Training draws this after every validation, and finding the margins would double the time.
    figure.set_layout_engine(None)
    figure.subplots_adjust(left=0.08, right=0.98, bottom=0.15, top=0.9, wspace=0.22)
    steps = [point["step"] for point in history]
    for panel, key, label in (
        (losses, "train_loss", "training objective"),
        (losses, "dev_loss", "dev, unsmoothed"),
        (quality, "dev_bleu", "dev"),
    ):
        panel.plot(steps, [point[key] for point in history], "o-", markersize=3, label=label)
    losses.set(xlabel="Step", ylabel="Nats a token", title="Loss", xlim=(0, None))
    losses.legend(frameon=False)
    quality.set(xlabel="Step", ylabel="BLEU", title="Dev BLEU, greedy search", xlim=(0, None))
    return figure
