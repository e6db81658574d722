"""The job behind `evaluate`: read a test set and its systems, check them, and score them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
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
from unabridged.text.columns import Column, Lines
from unabridged.text.languages import Language

if TYPE_CHECKING:
    from unabridged.quality.estimator import Estimator

# The fields of an estimate that are averaged for a system: label, direction, digits and margin.
# The margins are about what each holds against a person's free translation beside a literal one.
_ESTIMATED = {
    "quality": ("Quality", 1, 1, 6.0),
    "omission": ("Omission", -1, 3, 0.05),
    "hallucination": ("Hallucination", -1, 3, 0.05),
    "fidelity": ("Fidelity", 1, 3, 0.05),
    "fluency": ("Fluency", 1, 3, 0.0),
    "mewr": ("MEWR", 1, 3, 0.05),
}


@dataclass(frozen=True)
class TestSet:
    """Texts that match line for line. There are no post-edits, or one for each system."""

    names: Sequence[str]
    systems: Sequence[Column]
    references: Sequence[Column]
    post_edits: Sequence[Column]
    sources: Column | None
    domains: Column | None

    @staticmethod
    def read(
        systems: Mapping[str, Lines] | Sequence[str | Path],
        references: Sequence[Lines],
        post_edits: Sequence[Lines],
        sources: Lines | None,
        domains: Lines | None,
        encoding: str,
    ) -> "TestSet":
        if not systems or any(isinstance(t, str | Path) for t in (systems, references, post_edits)):
            raise ConfigError("give the systems, references and post-edits as a list of texts each")
        if post_edits and len(post_edits) != len(systems):
            raise ConfigError(
                f"{len(systems)} systems but {len(post_edits)} files of post-edits; "
                "give --post-edits once for each system, in the same order"
            )
        named = isinstance(systems, Mapping)
        names = [*systems] if named else _names([*map(Path, systems)])
        kinds: dict[str, Iterable[Lines]] = {
            "system": systems.values() if isinstance(systems, Mapping) else systems,
            "reference": references,
            "post-edit": post_edits,
        }
        groups = [{f"{kind} {n}": t for n, t in enumerate(own, 1)} for kind, own in kinds.items()]
        texts = groups[0] | groups[1] | groups[2] | {"sources": sources, "domains": domains}
        found = Column.read({key: t for key, t in texts.items() if t is not None}, encoding)
        own, wanted, edited = ([found[key] for key in group] for group in groups)
        if not own[0].lines:
            raise InputError(f"{own[0].name} has no lines; there is nothing to score")
        labels = [*map(str, names)]
        return TestSet(labels, own, wanted, edited, found.get("sources"), found.get("domains"))

    @property
    def paths(self) -> list[Path | None]:
        texts = [*self.systems, *self.references, *self.post_edits, self.sources, self.domains]
        return [text.path for text in texts if text]

    def comparison(self, language: Language, options: MetricOptions) -> Comparison:
        """Checked, with nothing scored yet."""
        if self.post_edits or (self.references and options.wants("ter")):
            for text in (*self.systems, *self.references, *self.post_edits):
                _check_for_ter(text, language)
        systems = [
            System(name, text.lines, edited.lines if edited else None)
            for name, text, edited in zip_longest(self.names, self.systems, self.post_edits)
        ]
        return Comparison(systems, [text.lines for text in self.references], language, options)

    def groups(self) -> dict[str, Groups]:
        groups = {}
        if self.sources:
            groups["source length"] = by_length(self.sources.lines)
        elif wanted := [*self.references, *self.post_edits]:
            groups["reference length"] = by_length(wanted[0].lines)
        if self.domains:
            groups["domain"] = by_domain(self.domains.lines)
        return groups

    def source_language(self) -> str | None:
        """A guess, for when none is given."""
        from unabridged.quality.language import identifier

        text = " ".join(self.sources.lines[:100]) if self.sources else ""
        label, chance = identifier().classify(text[:5000])
        return str(label) if chance > 0.99 and Language.find(label) else None

    def check_for_estimates(self) -> None:
        for text in filter(None, [self.sources, *self.systems]):
            for number, line in enumerate(text.lines, 1):
                check_length(line, f"{text.name}, line {number}")

    def add_estimates(
        self, comparison: Comparison, estimator: "Estimator", advance: Callable[[float], None]
    ) -> None:
        """Add the scores that need no reference. `advance` is told each share of the work."""
        assert self.sources
        count, sources = len(self.systems), self.sources.lines
        # Line by line, so that a source, and any output that systems share, is encoded once.
        pairs = (
            (source, system.lines[line])
            for line, source in enumerate(sources)
            for system in self.systems
        )
        columns: dict[str, list[float]] = {name: [] for name in _ESTIMATED}
        for estimate in estimator.stream(pairs):
            for name, column in columns.items():
                if (value := getattr(estimate, name)) is not None:
                    column.append(value)
            advance(1 / count / len(sources))
        for name, (label, direction, digits, margin) in _ESTIMATED.items():
            if column := columns[name]:
                signature = estimator.signature if name == "quality" else ""
                if name == "quality" and (estimator.own or estimator.follows_experts):
                    margin = 0
                metric = Metric(name, label, signature, ratio, direction, digits, margin)
                comparison.add_mean(metric, [column[system::count] for system in range(count)])


def _check_for_ter(text: Column, language: Language) -> None:
    for number, line in enumerate(text.lines, 1):
        if ter_words(line, language) > MAX_TER_WORDS:
            raise InputError(
                f"{text.name}, line {number}: TER takes at most {MAX_TER_WORDS:,} words a line; "
                "break the line, or leave TER out with --metrics bleu,chrf,nist,rouge,errors"
            )


def _names(paths: Sequence[Path]) -> list[str]:
    """The shortest way to name the files that still tells them apart."""
    files = [path.name.removesuffix(".gz") for path in paths]
    endings = {Path(file).suffix for file in files}
    stems = [Path(file).stem for file in files] if len(endings) == 1 else files
    return stems if len(set(stems)) == len(paths) else [str(path) for path in paths]
