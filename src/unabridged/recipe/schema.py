"""What a recipe's TOML file may say."""

import itertools
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from unabridged.audit.options import AuditOptions
from unabridged.errors import ConfigError
from unabridged.options import Options
from unabridged.quality.options import EncoderOptions
from unabridged.recipe.columns import AUDITED, GENERAL, Column
from unabridged.search.options import MAX_BEAM
from unabridged.train.options import TrainOptions, read_toml
from unabridged.train.repair_options import RepairOptions
from unabridged.translate.options import TranslateOptions

INIT = "init"
MAIN_TEST = "test"

Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
Files = tuple[str, str]


class Listed(NamedTuple):
    """A table's name for a row: `model`, `model/stage`, and either with `+search`."""

    model: str
    stage: str
    search: str

    @staticmethod
    def parse(name: str) -> "Listed":
        rest, _, search = name.partition("+")
        return Listed(*rest.partition("/")[::2], search)


class Parallel(Options):
    """Its languages are by default those of the data that it is a part of."""

    files: Files
    source: str | None = None
    target: str | None = None


class Test(Parallel):
    via: str | None = None


class Data(Options):
    """File names are relative to the data folder, source first."""

    source: str | None = None
    target: str | None = None
    train: Files | tuple[()] = ()
    dev: Files | tuple[()] = ()
    test: Files | None = None
    general: Files | None = None
    """A second test set, from outside the training text's domain."""
    tests: dict[Name, Test] = Field(default_factory=dict)
    test_lines: int | None = Field(default=None, ge=1)
    """Measure on only the first so many lines of each."""
    mono: Files | None = None
    also: tuple[Parallel, ...] = ()
    top: float | None = Field(default=None, gt=0, le=100)
    """Train on the pairs that `corpus filter --top` keeps."""
    subwords_of: Name | None = None
    """An earlier model, whose subwords `top` counts in place of words."""
    at_random: bool = False
    """In their place, on as many pairs drawn at random."""
    hold_out: int | None = Field(default=None, ge=1)
    """Take so many pairs from all over `train`, to test on in place of `test`."""

    @property
    def all_tests(self) -> dict[str, Test]:
        plain = {MAIN_TEST: self.train if self.hold_out else self.test, "general": self.general}
        return {name: Test(files=files) for name, files in plain.items() if files} | self.tests


class ModelOptions(TrainOptions):
    data: Name | None = None
    """One of the recipe's `sets`."""
    pairs: int | None = Field(default=None, ge=1)
    """Stands for `{pairs}` in the names of files."""
    init: Name | None = None
    """An earlier model of the recipe, to fine-tune."""
    repair: RepairOptions | None = None
    """Repair `init` in place of training it."""


class Plot(Options):
    file: Annotated[str, Field(pattern=r"^\w[\w.-]*\.(png|svg|pdf)$")]
    columns: tuple[Column, ...] = Field(min_length=1)
    series: tuple[str, ...] = ()
    """A name for each place in a group of models. With none, each model is a series."""
    axis: str = ""
    against: Column | None = None
    """Place each model by this column, and not by its group."""


class Table(Options):
    title: str
    models: tuple[str, ...] | tuple[tuple[str, ...], ...] = Field(min_length=1)
    """One group, or several. Each model is compared with the first of its group."""
    columns: tuple[Column, ...] = Field(min_length=1)
    labels: tuple[str, ...] = ()
    """A name for each group."""
    tests: tuple[str, ...] = Field(default=(MAIN_TEST,), min_length=1)
    beams: tuple[Annotated[int, Field(ge=1, le=MAX_BEAM)], ...] = ()
    by_length: bool = False
    intervals: bool = True
    plot: Plot | None = None

    @property
    def groups(self) -> list[tuple[str, ...]]:
        names = tuple(model for model in self.models if isinstance(model, str))
        return [names] if names else [tuple(group) for group in self.models]

    @property
    def wanted(self) -> set[Column]:
        plotted = (*self.plot.columns, self.plot.against) if self.plot else ()
        return {*self.columns, *filter(None, plotted)}


class Recipe(Options):
    version: Literal[1]
    init: str | None = None
    """A model that all the others fine-tune. Tables may list it, unchanged, as `init`."""
    data: Data
    sets: dict[Name, Data] = Field(default_factory=dict)
    """What other data changes in `data`."""
    train: TrainOptions = TrainOptions()
    models: dict[Name, ModelOptions] = Field(min_length=1)
    """What each model changes in `train`."""
    searches: dict[Name, TranslateOptions] = Field(default_factory=dict)
    """In a table, `a+b` is the model `a` with the search `b`."""
    audit: AuditOptions | None = None
    estimate: EncoderOptions = EncoderOptions()
    tables: tuple[Table, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.init and INIT in self.models:
            raise ValueError(f"{INIT} names the model that the others start from; rename yours")
        for name, model in self.models.items():
            if model.data and model.data not in self.sets:
                raise ValueError(
                    f"model {name} names the data {model.data}, which is not in [sets]"
                )
            earlier = [*itertools.takewhile(name.__ne__, self.models)]
            if (model.init or model.repair) and model.init not in earlier:
                raise ValueError(f"model {name} needs an init that names a model above it")
            data = self.data_of(name)
            if data.subwords_of and data.subwords_of not in earlier:
                raise ValueError(f"model {name} needs a subwords_of that names a model above it")
            if not (data.source and data.target):
                raise ValueError(f"model {name} needs a source and a target in its data")
            if bool(data.train) != bool(data.dev) or not (data.train or data.mono):
                raise ValueError(
                    f"model {name} needs both train and dev in its data, or mono alone"
                )
        for table in self.tables:
            self._check(table)
        return self

    def _check(self, table: Table) -> None:
        subject, groups = f"table {table.title!r}", table.groups
        if not all(groups) or (table.labels and len(table.labels) != len(groups)):
            raise ValueError(f"{subject} needs a model in each group, and one label for each")
        if table.plot and 0 < len(table.plot.series) < max(map(len, groups)):
            raise ValueError(f"{subject} needs a name in its plot's series for each of a group")
        if AUDITED & table.wanted and (self.audit is None or table.by_length):
            raise ValueError(f"{subject} needs an [audit] section, and no by_length")
        for name in itertools.chain.from_iterable(groups):
            own = Listed.parse(name)
            if own.model not in {*self.models, self.init and INIT}:
                raise ValueError(f"{subject} names {name}, which is no model")
            if own.search and own.search not in self.searches:
                raise ValueError(f"{subject} names {name}, whose search is not in [searches]")
            tests = {*table.tests, *["general"] * bool(GENERAL & table.wanted)}
            if missing := tests - self.data_of(name).all_tests.keys():
                raise ValueError(f"{subject} needs a {min(missing)} test set in the data of {name}")

    def data_of(self, name: str) -> Data:
        model = self.models.get(Listed.parse(name).model)
        if not (model and model.data):
            return self.data
        own = self.sets[model.data]
        return self.data.replace(**{key: getattr(own, key) for key in own.model_fields_set})

    def options_of(self, name: str) -> TrainOptions:
        """A phrase-based model, or one with its own `init`, takes only the seed of `train`."""
        own = self.models[name].model_dump(
            exclude_unset=True, exclude={"data", "pairs", "init", "repair"}
        )
        shared = self.train.given()
        if own.get("arch") == "phrase" or self.models[name].init:
            shared = {key: shared[key] for key in shared.keys() & {"seed", "threads"}}
        return TrainOptions(**shared | own)


def read_recipe(path: Path) -> Recipe:
    values = read_toml(path)
    try:
        return Recipe(**values)
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None
