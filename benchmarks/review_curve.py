"""How many of a post-editor's edits a reviewer meets by reading the riskiest lines first.

python benchmarks/review_curve.py DATA [--encoder labse] [--split dev] [--plot FILE]

The lines are those of DATA/mlqe-pe/SPLIT.ro-en.tsv.gz. A line's edits are its HTER times the words
of its post-edit. Of train, only the rows that the estimator's own fit left out are used.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from unabridged import Estimator
from unabridged.formats import Segment
from unabridged.formats.markup import escape
from unabridged.quality.checks import check
from unabridged.report.plots import new_figure, save_figure
from unabridged.serve.review.findings import with_estimate
from unabridged.serve.store.records import Entry, Findings
from unabridged.text.tables import read_table

SHARE = 0.2
# As in recipes/quality/fit.py.
FITTED_ROWS = 4000

Numbers = NDArray[np.float64]


def read(data: Path, split: str) -> list[dict[str, str]]:
    columns = {name: (name,) for name in ("src", "mt", "pe", "hter")}
    rows = [row.cells for row in read_table(data / f"mlqe-pe/{split}.ro-en.tsv.gz", columns)]
    unseen = np.random.default_rng(0).permutation(len(rows))[FITTED_ROWS:]
    return [rows[index] for index in unseen] if split == "train" else rows


def findings(rows: list[dict[str, str]], estimator: Estimator) -> list[Findings]:
    """What the review page would be told of each line."""
    entries = [
        Entry(
            number=number,
            segment=Segment(key="", source=escape(row["src"])),
            text=escape(row["mt"]),
            state="machine",
            version=0,
            findings=Findings(flags=check(row["src"], row["mt"])),
        )
        for number, row in enumerate(rows)
    ]
    estimates = estimator.stream((row["src"], row["mt"]) for row in rows)
    return [entry.findings for entry in map(with_estimate, entries, estimates)]


def curve(priority: Numbers, effort: Numbers, edits: Numbers) -> tuple[Numbers, Numbers]:
    """The shares of the effort spent and of the edits met, after each line."""
    order = np.argsort(-priority, kind="stable")
    spent, met = (np.append(0, values[order].cumsum() / values.sum()) for values in (effort, edits))
    return spent, met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--encoder", default="labse")
    parser.add_argument("--split", choices=("dev", "train"), default="dev")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    rows = read(arguments.data, arguments.split)
    estimator = Estimator.load("ro", "en", encoder=arguments.encoder, threads=arguments.threads)
    found = findings(rows, estimator)
    source, machine, edited = (
        np.array([len(row[side].split()) for row in rows], float) for side in ("src", "mt", "pe")
    )
    edits = edited * [float(row["hter"]) for row in rows]
    efforts = {"Lines reviewed": np.ones(len(rows)), "Words read, both sides": source + machine}

    figure, panels = new_figure(2)
    for panel, (label, effort) in zip(panels, efforts.items(), strict=True):
        orders = {
            "Riskiest first": np.array([one.risk for one in found]),
            "Lowest quality first": -np.array([one.quality for one in found]),
            "Longest first": machine,
            "Best possible": edits / effort,
        }
        print(f"{label}: {SHARE:.0%}. Edits met:")
        for name, priority in orders.items():
            spent, met = curve(priority, effort, edits)
            print(f"  {name}: {np.interp(SHARE, spent, met):.1%}")
            panel.plot(spent, met, label=name)
        panel.plot([0, 1], [0, 1], ":", color="#666666", label="At random")
        panel.set(xlabel=label, ylabel="Edits met", xlim=(0, 1), ylim=(0, 1.01))
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
    panels[0].legend(frameon=False)
    if arguments.plot:
        save_figure(figure, arguments.plot)


if __name__ == "__main__":
    main()
