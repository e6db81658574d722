"""Running an experiment from one TOML file: train each model, measure it, and make tables."""

import itertools
import json
import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from unabridged.audit.measure import audit
from unabridged.audit.options import AuditOptions
from unabridged.corpus.sifting import ParallelFiles
from unabridged.engine.options import EngineOptions
from unabridged.errors import ConfigError
from unabridged.metrics.corpus import tokeniser_for
from unabridged.metrics.sacre import bleu_metric
from unabridged.model.folder import Model, load_model
from unabridged.options import Options
from unabridged.pipelines.fit import Job, fit
from unabridged.pipelines.recipe_tables import AUDITED, GENERAL, Column, Result, format_table
from unabridged.text.output import write_text
from unabridged.train.loop import Watcher
from unabridged.train.options import TrainOptions, read_toml
from unabridged.translate.translator import Translator

log = logging.getLogger("unabridged")

FORMAT_VERSION = 1
RESULTS = "results.md"
INIT = "init"

Pairs = list[tuple[str, ...]]
Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class Data(Options):
    """File names are relative to the data folder, source first."""

    source: str
    target: str
    train: tuple[str, str]
    dev: tuple[str, str]
    test: tuple[str, str]
    general: tuple[str, str] | None = None
    """A second test set, from outside the training text's domain."""
    test_lines: int | None = Field(default=None, ge=1)
    """Measure on only the first so many lines of each."""


class Table(Options):
    title: str
    models: tuple[str, ...] = Field(min_length=1)
    columns: tuple[Column, ...] = Field(min_length=1)


class Recipe(Options):
    version: Literal[1]
    init: str | None = None
    """A model that all the others fine-tune. Tables may list it, unchanged, as `init`."""
    data: Data
    train: TrainOptions = TrainOptions()
    models: dict[Name, TrainOptions] = Field(min_length=1)
    """What each model changes in `train`."""
    audit: AuditOptions | None = None
    tables: tuple[Table, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_tables(self) -> Self:
        if self.init and INIT in self.models:
            raise ValueError(f"{INIT} names the model that the others start from; rename yours")
        for table in self.tables:
            if unknown := set(table.models) - self.models.keys() - {self.init and INIT}:
                raise ValueError(f"table {table.title!r} names {min(unknown)}, which is no model")
            if self.audit is None and AUDITED.intersection(table.columns):
                raise ValueError(f"table {table.title!r} needs an [audit] section; add one")
            if self.data.general is None and GENERAL.intersection(table.columns):
                raise ValueError(f"table {table.title!r} needs a general test set in [data]")
        return self

    def tabulate(self, results: dict[str, Result]) -> str:
        """Markdown, for each table whose models all have results."""
        return "\n".join(
            format_table(table.title, table.columns, {name: results[name] for name in table.models})
            for table in self.tables
            if results.keys() >= set(table.models)
        )


def read_recipe(path: Path) -> Recipe:
    values = read_toml(path)
    try:
        return Recipe(**values)
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None


def run_recipe(
    recipe: Recipe,
    data: Path,
    output: Path,
    watching: Callable[[str], AbstractContextManager[Watcher]],
    only: str | None = None,
) -> str:
    """Do whatever is not yet done, and give the tables, which also go to `results.md`."""
    if only is not None and only not in recipe.models:
        raise ConfigError(f"the recipe has no model {only}; it has {', '.join(recipe.models)}")
    files, source, target = recipe.data, recipe.data.source, recipe.data.target
    train, dev = ((data / ours, data / theirs) for ours, theirs in (files.train, files.dev))
    test, general = (
        list(itertools.islice(ParallelFiles(data / names[0], data / names[1]), files.test_lines))
        if names
        else []
        for names in (files.test, files.general)
    )

    def measure(model: Model, name: str) -> Result:
        return measure_once(model, output / f"{name}.json", test, general, recipe.audit)

    results = {}
    for name in [only] if only else recipe.models:
        log.info("model %s", name)
        job = Job(
            train=train,
            dev=dev,
            output=output / name,
            source=source,
            target=target,
            init=recipe.init,
        )
        with watching(name) as watch:
            if fit(job, recipe.train.replace(**recipe.models[name].given()), watch):
                results[name] = measure(load_model(job.output), name)
    if recipe.init and results:
        results[INIT] = measure(load_model(recipe.init, source, target), INIT)
    tables = recipe.tabulate(results)
    if tables and not only:
        with write_text(output / RESULTS) as stream:
            stream.write(tables)
    return tables


def measure_once(
    model: Model, path: Path, pairs: Pairs, general: Pairs, options: AuditOptions | None
) -> Result:
    """Measure a model, unless the file holds this very measurement."""
    subject = {
        "format_version": FORMAT_VERSION,
        "weights": model.fingerprint(),
        "audit": options and options.model_dump(mode="json"),
        "test": [list(pair) for pair in pairs],
    } | ({"general": [list(pair) for pair in general]} if general else {})
    stored: dict[str, Any] = {}
    with suppress(FileNotFoundError, ValueError):
        stored = json.loads(path.read_text(encoding="utf-8"))
    if stored.get("subject") != subject:
        stored = {"subject": subject, "result": vars(_measure(model, pairs, general, options))}
        with write_text(path) as stream:
            json.dump(stored, stream, ensure_ascii=False)
    return Result(**stored["result"])


def _measure(model: Model, pairs: Pairs, general: Pairs, options: AuditOptions | None) -> Result:
    # Rounding to int8 would blur the log-probabilities that the tables compare.
    translator = Translator(model, EngineOptions(precision="float32"))
    sources, references = zip(*pairs, strict=True)
    metric = bleu_metric(tokeniser_for(model.vocabulary.target), lowercase=False, references=1)

    def statistics(lines: Pairs) -> list[list[float]]:
        found = zip(translator.translate([line[0] for line in lines]), lines, strict=True)
        return [list(metric.statistics(one.text, [line[1]])) for one, line in found]

    sentences = audit(translator, sources, references, options).sentences if options else []
    return Result(
        pairs=model.notes.get("pairs", 0),
        bleu=statistics(pairs),
        general_bleu=statistics(general),
        sentences={
            "length": [len(each.outputs[-1].tokens) for each in sentences],
            "reference_length": [each.full_length for each in sentences],
            "empty": [each.outputs[-1].empty for each in sentences],
            "min": [each.min_log_prob or 0.0 for each in sentences],
            "eos": [each.eos_log_prob for each in sentences],
            "ref": [each.reference_token_log_prob or 0.0 for each in sentences],
        },
    )
