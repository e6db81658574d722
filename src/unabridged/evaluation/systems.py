"""The job behind `evaluate`: read a test set and its systems, check them, and score them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from unabridged.errors import ConfigError, InputError
from unabridged.metrics.base import Metric, ratio
from unabridged.metrics.breakdown import Groups, by_domain, by_length
from unabridged.metrics.comparison import Comparison, System
from unabridged.metrics.options import MetricOptions
from unabridged.metrics.sacre import MAX_TER_WORDS, ter_words
from unabridged.quality.estimate import check_length
from unabridged.text.languages import Language
from unabridged.text.lines import read_parallel

if TYPE_CHECKING:
    from unabridged.quality.estimator import Estimator

# The fields of an estimate that are averaged for a system: label, direction, digits.
_ESTIMATED = {
    "quality": ("Quality", 1, 1),
    "omission": ("Omission", -1, 3),
    "hallucination": ("Hallucination", -1, 3),
    "fidelity": ("Fidelity", 1, 3),
    "fluency": ("Fluency", 1, 3),
    "mewr": ("MEWR", 1, 3),
}
_CAUTION = "That finds a broken system, but may put good ones in the wrong order."


@dataclass(frozen=True)
class Files:
    """Files that match line for line. There are no post-edits, or one for each system."""

    systems: Sequence[Path]
    references: Sequence[Path] = ()
    post_edits: Sequence[Path] = ()
    source: Path | None = None
    domains: Path | None = None

    @property
    def compared(self) -> list[Path]:
        return [*self.systems, *self.references, *self.post_edits]

    @property
    def paths(self) -> list[Path]:
        """Each file once."""
        return list(dict.fromkeys([*self.compared, *filter(None, [self.source, self.domains])]))


@dataclass(frozen=True)
class Evaluation:
    comparison: Comparison
    groups: dict[str, Groups]
    sources: Sequence[str] | None


def load(files: Files, language: Language, options: MetricOptions, encoding: str) -> Evaluation:
    """Read and check everything; nothing is scored yet."""
    if files.post_edits and len(files.post_edits) != len(files.systems):
        raise ConfigError(
            f"{len(files.systems)} systems but {len(files.post_edits)} files of post-edits; "
            "give --post-edits once for each system, in the same order"
        )
    paths = files.paths
    rows = list(read_parallel(paths, encoding))
    if not rows:
        raise InputError(f"{paths[0]} has no lines; there is nothing to score")
    texts = dict(zip(paths, zip(*rows, strict=True), strict=True))
    if files.post_edits or (files.references and options.wants("ter")):
        for path in files.compared:
            _check_for_ter(path, texts[path], language)
    edits = [texts[path] for path in files.post_edits]
    systems = [
        System(name, texts[path], edited)
        for name, path, edited in zip_longest(_names(files.systems), files.systems, edits)
    ]
    sources = texts[files.source] if files.source else None
    groups = {}
    if sources:
        groups["source length"] = by_length(sources)
    elif judges := [*files.references, *files.post_edits]:
        groups["reference length"] = by_length(texts[judges[0]])
    if files.domains:
        groups["domain"] = by_domain(texts[files.domains])
    references = [texts[path] for path in files.references]
    return Evaluation(Comparison(systems, references, language, options), groups, sources)


def check_for_estimates(files: Files, job: Evaluation) -> None:
    texts = [job.sources or (), *(system.lines for system in job.comparison.systems)]
    for path, lines in zip([files.source, *files.systems], texts, strict=True):
        for number, line in enumerate(lines, 1):
            check_length(line, f"{path}, line {number}")


def add_estimates(
    comparison: Comparison,
    sources: Sequence[str],
    estimator: "Estimator",
    advance: Callable[[float], None] = lambda _: None,
) -> None:
    """Add the scores that need no reference. `advance` counts lines."""
    count = len(comparison.systems)
    # Line by line, so that a source, and any output that systems share, is encoded once.
    pairs = (
        (source, system.lines[line])
        for line, source in enumerate(sources)
        for system in comparison.systems
    )
    columns: dict[str, list[float]] = {name: [] for name in _ESTIMATED}
    for estimate in estimator.stream(pairs):
        for name, column in columns.items():
            if (value := getattr(estimate, name)) is not None:
                column.append(value)
        advance(1 / count)
    for name, (label, direction, digits) in _ESTIMATED.items():
        if column := columns[name]:
            signature = estimator.signature if name == "quality" else ""
            metric = Metric(name, label, signature, ratio, direction, digits, _CAUTION)
            comparison.add_mean(metric, [column[system::count] for system in range(count)])


def _check_for_ter(path: Path, lines: Sequence[str], language: Language) -> None:
    for number, line in enumerate(lines, 1):
        if ter_words(line, language) > MAX_TER_WORDS:
            raise InputError(
                f"{path}, line {number}: TER takes at most {MAX_TER_WORDS:,} words a line; "
                "break the line, or leave TER out with --metrics bleu,chrf,nist,rouge,errors"
            )


def _names(paths: Sequence[Path]) -> list[str]:
    """The shortest way to name the files that still tells them apart."""
    files = [path.name.removesuffix(".gz") for path in paths]
    endings = {Path(file).suffix for file in files}
    stems = [Path(file).stem for file in files] if len(endings) == 1 else files
    return stems if len(set(stems)) == len(paths) else [str(path) for path in paths]
