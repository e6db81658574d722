"""Running an experiment from one TOML file: train each model, measure it, and make tables."""

import json
import logging
import math
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from unabridged.corpus.lengths import Measure, word_lengths
from unabridged.corpus.sifting import ParallelFiles
from unabridged.engine.options import EngineOptions
from unabridged.errors import ConfigError
from unabridged.model.folder import load_model
from unabridged.model.locate import MANIFEST, read_json
from unabridged.pipelines.job import Bar, Text, make_job
from unabridged.pipelines.repair import write_repaired
from unabridged.pipelines.training import train
from unabridged.quality.estimator import Estimator
from unabridged.recipe.columns import Column
from unabridged.recipe.results import Result
from unabridged.recipe.schema import INIT, Listed, Recipe
from unabridged.recipe.tables import draw, fill, format_table
from unabridged.recipe.texts import Texts, length_table
from unabridged.report.plots import save_figure
from unabridged.text.languages import Language
from unabridged.text.lines import digest_lines
from unabridged.text.output import write_text
from unabridged.text.output_folder import make_folder
from unabridged.train.run_folder import RunFolder
from unabridged.translate.options import TranslateOptions
from unabridged.translate.translator import Translator

log = logging.getLogger("unabridged")

RESULTS = "results.md"
_STAMP_VERSION = 1


def run_recipe(
    recipe: Recipe,
    data: Path,
    output: Path,
    bar: Bar,
    only: str | None = None,
    overwrite: bool = False,
) -> str:
    """Do whatever is not yet done, and give the tables, which also go to `results.md`."""
    if only is not None and only not in recipe.models:
        raise ConfigError(f"the recipe has no model {only}; it has {', '.join(recipe.models)}")
    run, names = (
        _Run(recipe, Texts(recipe, data, output / "text"), output),
        [only] if only else [*recipe.models],
    )
    make_folder(output)
    run.texts.check_tests()
    for name in names:
        log.info("model %s", name)
        run.train(name, bar, overwrite)
    if int(os.environ.get("RANK", 0)):
        return ""
    texts = []
    for table in recipe.tables:
        models = {Listed.parse(name).model for group in table.groups for name in group}
        if models <= {*names, INIT}:
            groups = fill(table, run)
            texts.append(format_table(table, groups))
            if table.plot:
                save_figure(draw(table.plot, groups), output / table.plot.file)
                texts.append(f"![{table.title}]({table.plot.file})\n")
    if not only:
        with write_text(output / RESULTS, backup=True) as stream:
            stream.write("\n".join(texts))
    return "\n".join(texts)


@dataclass(frozen=True)
class _Run:
    recipe: Recipe
    texts: Texts
    output: Path
    results: dict[tuple[str, str, int | None], Result] = field(default_factory=dict)

    def train(self, name: str, bar: Bar, overwrite: bool) -> None:
        """A stamp beside the model tells what it was made from."""
        recipe, texts, folder = self.recipe, self.texts, self.output / name
        own, data, options = recipe.models[name], recipe.data_of(name), recipe.options_of(name)
        train_files, dev, mono = (
            self._training(name),
            texts.plain(name, data.dev),
            texts.plain(name, data.mono),
        )
        also = tuple(Text(*texts.pair(name, one), texts.files(name, one)) for one in data.also)
        files = [*filter(None, [train_files, dev, mono]), *(text.files for text in also)]
        subject = {
            "options": options.model_dump(mode="json", exclude_unset=True, exclude={"threads"}),
            "init": self._stamp(own.init).get("subject") if own.init else recipe.init,
            "languages": [data.source, data.target, *(f"{t.source} {t.target}" for t in also)],
            "text": [digest_lines(path) for pair in files for path in pair if path.name != "-"],
        } | ({"repair": own.repair.model_dump()} if own.repair else {})
        if self._stamp(name).get("subject") == subject and (folder / MANIFEST).exists():
            return
        init = str(self._model(own.init)) if own.init else recipe.init
        # A resumed run's earlier time is unknown.
        afresh, started = not RunFolder(folder).folder.exists(), time.process_time()
        if own.repair and train_files and dev:
            corpora = ParallelFiles(*train_files), ParallelFiles(*dev)
            engine = EngineOptions(threads=options.threads)
            write_repaired(init, (None, None), *corpora, folder, own.repair, engine, overwrite)
        else:
            common = {
                "train": train_files,
                "dev": dev,
                "also": also,
                "output": folder,
                "init": init,
            }
            job = make_job(data.source, data.target, mono, **common)
            if not train(job, options, bar, overwrite=overwrite):
                return
        facts = {"minutes": (time.process_time() - started) / 60} if afresh else {}
        with write_text(self.output / f"{name}.json", backup=True) as stream:
            json.dump(
                {"format_version": _STAMP_VERSION, "subject": subject, "facts": facts}, stream
            )

    def fact(self, name: str, column: Column) -> float:
        listed = Listed.parse(name)
        if column.endswith("_perplexity") and (files := self._training(listed.model)):
            counter = name if column == "subword_perplexity" else None
            return length_table(files, self._measure(counter)).perplexity()
        pairs = self._manifest(name).get("notes", {}).get("pairs", math.nan)
        facts = {} if listed.stage else self._stamp(listed.model).get("facts", {})
        return float((facts | {"pairs": pairs}).get(column, math.nan))

    def result(self, name: str, test: str, beam: int | None) -> Result:
        if (name, test, beam) not in self.results:
            self.results[name, test, beam] = self._result(name, test, beam)
        return self.results[name, test, beam]

    def _result(self, name: str, test: str, beam: int | None) -> Result:
        recipe, listed, model = self.recipe, Listed.parse(name), self._model(name)
        own, threads = recipe.data_of(name).all_tests[test], recipe.train.threads
        source, target = map(str, self.texts.pair(name, own))
        search = recipe.searches.get(listed.search, TranslateOptions())
        if beam:
            search = search.replace(**{"samples" if search.search == "mbr" else "beam": beam})
        made = [self._stamp(listed.model).get("subject"), self._manifest(name) or model]
        file = f"{name.replace('/', '.')}.{test}{f'.{beam}' if beam else ''}.json"
        return Result(
            self.output / "results" / file,
            [made, source, target, own.via, repr((recipe.audit, recipe.estimate, search))],
            self.texts.test(name, test),
            Language.parse(target),
            # Rounding to int8 would blur the log-probabilities that the tables compare.
            lambda: Translator.load(
                model, source, target, via=own.via, precision="float32", threads=threads
            ),
            lambda: _estimator(recipe.estimate.encoder, threads),
            recipe.audit,
            search,
        )

    def _training(self, name: str) -> tuple[Path, Path] | None:
        return self.texts.training(
            name, lambda: self._measure(self.recipe.data_of(name).subwords_of)
        )

    def _measure(self, name: str | None) -> Measure:
        """Lengths in that model's subwords, or with none in words."""
        if name is None:
            return word_lengths
        data = self.recipe.data_of(name)
        return load_model(self._model(name), data.source, data.target).vocabulary.lengths

    def _model(self, name: str) -> str | Path:
        listed = Listed.parse(name)
        if listed.model == INIT and self.recipe.init:
            return self.recipe.init
        whole = self.output / listed.model
        folder = RunFolder(whole).rounds / listed.stage if listed.stage else whole
        if not (folder / MANIFEST).exists():
            raise ConfigError(f"the recipe names {name}, but {folder} is no model; train it first")
        return folder

    def _manifest(self, name: str) -> dict[str, Any]:
        model = self._model(name)
        return read_json(model / MANIFEST) if isinstance(model, Path) else {}

    def _stamp(self, name: str) -> dict[str, Any]:
        with suppress(FileNotFoundError, ValueError, TypeError):
            return dict(json.loads((self.output / f"{name}.json").read_bytes()))
        return {}


@cache
def _estimator(encoder: str | None, threads: int | None) -> Estimator:
    return Estimator.load(encoder=encoder, threads=threads)
