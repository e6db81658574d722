"""Running an experiment from one TOML file: train each model, measure it, and make tables."""

import hashlib
import itertools
import json
import logging
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from unabridged.corpus.sifting import ParallelFiles
from unabridged.errors import ConfigError
from unabridged.model.files import MANIFEST, read_json
from unabridged.pipelines.job import Bar, Job, MonoJob, Text, named_pair
from unabridged.pipelines.recipe_file import INIT, Parallel, Recipe, find_file
from unabridged.pipelines.recipe_results import Result
from unabridged.pipelines.recipe_tables import draw, fill, format_table
from unabridged.pipelines.training import train
from unabridged.quality.estimator import Estimator
from unabridged.report.plots import save_figure
from unabridged.text.languages import Language
from unabridged.text.lines import read_lines
from unabridged.text.output import write_text
from unabridged.train.workspace import Workspace
from unabridged.translate.translator import Translator

log = logging.getLogger("unabridged")

RESULTS = "results.md"
_STAMP_VERSION = 1


def run_recipe(recipe: Recipe, data: Path, output: Path, bar: Bar, only: str | None = None) -> str:
    """Do whatever is not yet done, and give the tables, which also go to `results.md`."""
    if only is not None and only not in recipe.models:
        raise ConfigError(f"the recipe has no model {only}; it has {', '.join(recipe.models)}")
    run, names = _Run(recipe, data, output), [only] if only else [*recipe.models]
    output.mkdir(parents=True, exist_ok=True)
    for name in names:
        log.info("model %s", name)
        run.train(name, bar)
    if int(os.environ.get("RANK", 0)):
        return ""
    texts = []
    for table in recipe.tables:
        models = {name.partition("/")[0] for group in table.groups for name in group}
        if models <= {*names, INIT}:
            groups = fill(table, run.result)
            texts.append(format_table(table, groups))
            if table.plot:
                save_figure(draw(table.plot, groups), output / table.plot.file)
                texts.append(f"![{table.title}]({table.plot.file})\n")
    if not only:
        with write_text(output / RESULTS) as stream:
            stream.write("\n".join(texts))
    return "\n".join(texts)


@dataclass(frozen=True)
class _Run:
    recipe: Recipe
    data: Path
    output: Path
    results: dict[tuple[str, str], Result] = field(default_factory=dict)

    def train(self, name: str, bar: Bar) -> None:
        """A stamp beside the model tells what it was made from."""
        data, options = self.recipe.data_of(name), self.recipe.options_of(name)
        own = {
            key: self._files(name, Parallel(files=files)) if files else None
            for key, files in (("train", data.train), ("dev", data.dev), ("mono", data.mono))
        }
        also = [Text(*self._pair(name, one), self._files(name, one)) for one in data.also]
        files = [*filter(None, own.values()), *(text.files for text in also)]
        subject = {
            "options": options.model_dump(mode="json", exclude_unset=True, exclude={"threads"}),
            "init": self.recipe.init,
            "languages": [data.source, data.target, *(f"{t.source} {t.target}" for t in also)],
            "text": [_digest(path) for pair in files for path in pair],
        }
        if self._stamp(name).get("subject") == subject and (self.output / name / MANIFEST).exists():
            return
        common: dict[str, Any] = {"output": self.output / name, "init": self.recipe.init}
        common |= {"train": own["train"], "dev": own["dev"], "also": tuple(also)}
        job: Job | MonoJob = Job(source=data.source, target=data.target, **common)
        if own["mono"]:
            source, target = named_pair(data.source, data.target)
            job = MonoJob(source=source, target=target, mono=own["mono"], **common)
        # A resumed run's earlier time is unknown.
        afresh, started = not Workspace(job.output).folder.exists(), time.process_time()
        if train(job, options, bar):
            facts = {"minutes": (time.process_time() - started) / 60} if afresh else {}
            with write_text(self.output / f"{name}.json") as stream:
                json.dump(
                    {"format_version": _STAMP_VERSION, "subject": subject, "facts": facts}, stream
                )

    def result(self, name: str, test: str) -> Result:
        if (name, test) not in self.results:
            self.results[name, test] = self._result(name, test)
        return self.results[name, test]

    def _result(self, name: str, test: str) -> Result:
        recipe, data = self.recipe, self.recipe.data_of(name)
        own, model = data.all_tests[test], self._model(name)
        source, target = map(str, self._pair(name, own))
        manifest = read_json(model / MANIFEST) if isinstance(model, Path) else {}
        pairs = manifest.get("notes", {}).get("pairs")
        threads = recipe.train.threads
        audit, estimate = (
            one and one.model_dump(mode="json") for one in (recipe.audit, recipe.estimate)
        )
        return Result(
            self.output / "results" / f"{name.replace('/', '.')}.{test}.json",
            [manifest or model, source, target, own.via, audit, estimate],
            list(itertools.islice(ParallelFiles(*self._files(name, own)), data.test_lines)),
            Language.parse(target),
            # Rounding to int8 would blur the log-probabilities that the tables compare.
            lambda: Translator.load(
                model, source, target, via=own.via, precision="float32", threads=threads
            ),
            lambda: _estimator(recipe.estimate.encoder, threads),
            recipe.audit,
            self._stamp(name).get("facts", {}) | ({"pairs": pairs} if pairs else {}),
        )

    def _model(self, name: str) -> str | Path:
        """`a/round-1` is a stage of the model `a`."""
        if name == INIT and self.recipe.init:
            return self.recipe.init
        whole, _, stage = name.partition("/")
        folder = Workspace(self.output / whole).rounds / stage if stage else self.output / name
        if not (folder / MANIFEST).exists():
            raise ConfigError(f"a table names {name}, but {folder} is no model; correct the name")
        return folder

    def _stamp(self, name: str) -> dict[str, Any]:
        with suppress(FileNotFoundError, NotADirectoryError, ValueError):
            return dict(json.loads((self.output / f"{name}.json").read_bytes()))
        return {}

    def _pair(self, name: str, text: Parallel) -> tuple[Language, Language]:
        data = self.recipe.data_of(name)
        return named_pair(text.source or data.source, text.target or data.target)

    def _files(self, name: str, text: Parallel) -> tuple[Path, Path]:
        data, model = self.recipe.data_of(name), self.recipe.models.get(name.partition("/")[0])
        values: dict[str, object] = {
            "source": text.source or data.source,
            "target": text.target or data.target,
            "pairs": model and model.pairs,
        }
        ours, theirs = (find_file(f, values, self.data, self.output / "text") for f in text.files)
        return ours, theirs


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    for line in read_lines(path):
        digest.update(f"{line}\n".encode())
    return digest.hexdigest()


@cache
def _estimator(encoder: str | None, threads: int | None) -> Estimator:
    return Estimator.load(encoder=encoder, threads=threads)
