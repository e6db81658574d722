"""From the names in a recipe to files of text: filled in, sliced and filtered."""

import itertools
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from unabridged.corpus.lengths import LengthTable, Measure, word_lengths
from unabridged.corpus.sifting import ParallelFiles, sift
from unabridged.errors import ConfigError, InputError
from unabridged.pipelines.job import named_pair
from unabridged.recipe.schema import MAIN_TEST, Files, Listed, Parallel, Recipe
from unabridged.text.languages import Language
from unabridged.text.lines import read_lines
from unabridged.text.output import write_text

_SLICED = re.compile(r"(.+)\[(\d*):(\d*)(?::([1-9]\d*))?\]")


@dataclass(frozen=True)
class Texts:
    """Each method takes the name of a model, whose data it reads."""

    recipe: Recipe
    folder: Path
    cuts: Path
    """For the files that are made of others."""
    _made: set[Path] = field(default_factory=set)
    """Each of those is made once."""

    def pair(self, name: str, text: Parallel) -> tuple[Language, Language]:
        data = self.recipe.data_of(name)
        return named_pair(text.source or data.source, text.target or data.target)

    def files(self, name: str, text: Parallel) -> tuple[Path, Path]:
        data, model = self.recipe.data_of(name), self.recipe.models.get(Listed.parse(name).model)
        values = {
            "source": text.source or data.source,
            "target": text.target or data.target,
            "pairs": model and model.pairs,
        }
        source, target = text.files
        for key, value in values.items():
            if value is None and f"{{{key}}}" in source + target:
                raise ConfigError(f"the files of model {name} need {key}; set it")
            source, target = (file.replace(f"{{{key}}}", str(value)) for file in (source, target))
        return self._find(source), self._find(target)

    def plain(self, name: str, files: Files | tuple[()] | None) -> tuple[Path, Path] | None:
        return self.files(name, Parallel(files=files)) if files else None

    def training(
        self, name: str, counter: Callable[[], Measure] = lambda: word_lengths
    ) -> tuple[Path, Path] | None:
        data = self.recipe.data_of(name)
        if not (whole := self.plain(name, data.train)) or not (data.top or data.hold_out):
            return whole
        outputs = self._cut(f"{name}.source"), self._cut(f"{name}.target")
        if outputs[0] in self._made:
            return outputs
        self._made.add(outputs[0])
        measure = counter()
        pairs = ParallelFiles(*whole)
        common = length_table(whole, measure).top(data.top or 100).counts
        kept = [measure(*pair) in common for pair in pairs]
        if data.at_random:
            random.Random(0).shuffle(kept)
        if data.hold_out:
            # A test line may stand in the text again, with another translation.
            held = {line for pair in _spread(whole, data.hold_out) for line in pair}
            kept = [keep and held.isdisjoint(pair) for pair, keep in zip(pairs, kept, strict=True)]
        verdicts = zip(pairs, kept, strict=True)
        sift(((pair[0], pair[1], None if keep else "left out") for pair, keep in verdicts), outputs)
        return outputs

    def test(self, name: str, test: str) -> list[tuple[str, ...]]:
        data = self.recipe.data_of(name)
        files = self.files(name, data.all_tests[test])
        held = data.hold_out if test == MAIN_TEST and test not in data.tests else None
        lines = _spread(files, held) if held else ParallelFiles(*files)
        if not (pairs := list(itertools.islice(lines, data.test_lines))):
            raise InputError(f"{files[0]} has no lines to test on; check its name and slice")
        return pairs

    def check_tests(self) -> None:
        for table in self.recipe.tables:
            for group, test in itertools.product(table.groups, table.tests):
                first = self.test(group[0], test)
                if odd := next((name for name in group if self.test(name, test) != first), None):
                    raise ConfigError(
                        f"table {table.title!r} compares {odd} with {group[0]}, whose test text "
                        "differs; put them in separate groups"
                    )

    def _find(self, file: str) -> Path:
        if not (sliced := _SLICED.fullmatch(file)):
            return self.folder / file
        bounds = [int(bound) if bound else None for bound in sliced.groups()[1:]]
        path = self._cut(re.sub(r"[^\w.]", "-", file))
        if path not in self._made:
            with write_text(path, backup=True) as stream:
                lines = itertools.islice(read_lines(self.folder / sliced[1]), *bounds)
                stream.writelines(line + "\n" for line in lines)
            self._made.add(path)
        return path

    def _cut(self, file: str) -> Path:
        self.cuts.mkdir(parents=True, exist_ok=True)
        return self.cuts / file


def _spread(files: tuple[Path, Path], count: int) -> list[tuple[str, ...]]:
    """So many pairs, at even distances."""
    pairs = ParallelFiles(*files)
    every = sum(1 for _ in pairs) // count
    if every < 2:
        raise ConfigError(f"hold_out would take over half of {files[0]}; lower it")
    return list(itertools.islice(pairs, 0, every * count, every))


def length_table(files: tuple[Path, Path], measure: Measure = word_lengths) -> LengthTable:
    return LengthTable.count(measure(*pair) for pair in ParallelFiles(*files))
