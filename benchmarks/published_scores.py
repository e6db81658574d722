"""Compare `evaluate` with the BLEU and chrF that the organisers of WMT21 published.

python benchmarks/published_scores.py DATA
"""

import sys
from pathlib import Path

from unabridged.evaluation import systems as evaluation
from unabridged.metrics.options import MetricOptions
from unabridged.text.languages import Language
from unabridged.text.tables import read_table

# Each set's references, by the letters that the published table uses.
SETS = {"de-en": "AB", "en-de": "ACD"}


def main(data: Path) -> None:
    options = MetricOptions(metrics="bleu,chrf", resamples=0)
    for pair, letters in SETS.items():
        folder, target = data / f"wmt21-{pair}", pair[3:]
        columns = {name: (name,) for name in ("system", "metric", "score")}
        published = {
            (row.cells["system"], row.cells["metric"]): row.number("score")
            for row in read_table(folder / "automatic_scores.tsv.gz", columns)
        }
        paths = {one: folder / f"test_ref{one}.{target}.gz" for one in letters}
        paths["A"] = folder / f"test.{target}.gz"
        choices = {one: [path] for one, path in paths.items()} | {"all": list(paths.values())}
        systems, gaps = sorted((folder / "systems").iterdir()), []
        for choice, references in choices.items():
            files = evaluation.Files(systems, references)
            comparison = evaluation.load(files, Language(target), options, "utf-8").comparison
            comparison.measure()
            gaps += [
                abs(value - published[system.name, f"{name}-{choice}"])
                for name in ("bleu", "chrf")
                for system, value in zip(
                    comparison.systems, comparison.scores[name].values, strict=True
                )
            ]
        print(f"{pair}: {len(gaps)} of {len(published)} figures, largest gap {max(gaps):.2g}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
