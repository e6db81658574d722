"""The Python calls behind the commands. Further keywords are the command's flags, with `_` for `-`.

A text is the path of a file, or its lines. Heavy imports wait until a call needs them.
"""

import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unabridged.audit.options import AuditOptions
from unabridged.engine.options import EngineOptions
from unabridged.errors import ConfigError
from unabridged.metrics.options import MetricOptions
from unabridged.options import Options
from unabridged.pipelines.job import Bar, JobOptions, read_config
from unabridged.quality.options import EstimateOptions
from unabridged.records import (
    AuditResult,
    EvaluationResult,
    ExportResult,
    LongInputsResult,
    RepairResult,
    TrainingResult,
)
from unabridged.text.columns import Column, Lines, as_files
from unabridged.text.languages import Language
from unabridged.text.output import check_apart
from unabridged.train.options import TrainOptions
from unabridged.train.repair_options import RepairOptions

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator


def audit_model(
    translator: "Translator",
    sources: Lines,
    references: Lines | None = None,
    *,
    html: str | Path | None = None,
    encoding: str = "utf-8",
    progress: Callable[[float], None] = lambda _: None,
    **options: Any,
) -> AuditResult | LongInputsResult:
    """Measure how much a model prefers empty and short outputs. `progress` counts lines."""
    from unabridged.audit import measure, page
    from unabridged.audit.long_inputs import audit_long_inputs
    from unabridged.audit.verdict import verdict_on

    settings = AuditOptions(**options)
    texts = {"sources": sources} | ({} if references is None else {"references": references})
    if html:
        check_apart(Path(html), _paths(texts.values()))
    found = Column.read(texts, encoding, settings.limit)
    lines = {name: column.lines for name, column in found.items()}
    if not measure.gives_probabilities(translator):
        if ignored := [*options.keys() - {"limit"}, *["html"] * bool(html)]:
            raise ConfigError(f"this model gives no probabilities; leave out --{ignored[0]}")
        with translator.working_on(None):
            sizes, verdict = audit_long_inputs(translator.backend, lines["sources"], progress)
        pair = {"source": str(translator.source), "target": str(translator.target)}
        name = translator.backend.name
        return LongInputsResult(model=name, **pair, sizes=sizes, verdict=asdict(verdict))
    audit = measure.audit(translator, lines["sources"], lines.get("references"), settings, progress)
    if html:
        page.write_report(audit, translator.backend.scorer, Path(html))
    return AuditResult(**audit.as_dict(), verdict=asdict(verdict_on(audit)))


def evaluate_systems(
    systems: Mapping[str, Lines] | Sequence[str | Path],
    references: Sequence[Lines] | None = None,
    *,
    target: str,
    source: str | None = None,
    sources: Lines | None = None,
    post_edits: Sequence[Lines] | None = None,
    domains: Lines | None = None,
    estimate: bool = False,
    html: str | Path | None = None,
    encoding: str = "utf-8",
    bar: Bar = lambda _: nullcontext(lambda _: None),
    **options: Any,
) -> EvaluationResult:
    """Score and compare systems, of which the first is the baseline.

    `source` and `target` are languages, and `sources` is the text that was translated.
    """
    from unabridged.evaluation.systems import TestSet
    from unabridged.report import comparison as report

    metrics, estimation, engine = _split(options, MetricOptions, EstimateOptions, EngineOptions)
    estimate = estimate or bool(estimation) or not (references or post_edits)
    if estimate and sources is None:
        needed = "scores without a reference need --source, the text that was translated"
        raise ConfigError(needed if references or post_edits else f"give --reference; {needed}")
    language, scoring = Language.parse(target), MetricOptions(**metrics)
    settings = EstimateOptions(**estimation).model_dump() | EngineOptions(**engine).model_dump()
    test = TestSet.read(systems, references or (), post_edits or (), sources, domains, encoding)
    if html:
        check_apart(Path(html), test.paths)
    comparison, groups = test.comparison(language, scoring), test.groups()
    if estimate:
        test.check_for_estimates()

        from unabridged.quality.estimator import Estimator

        estimator = Estimator.load(source or test.source_language(), target, **settings)
        with bar("estimating") as advance:
            test.add_estimates(comparison, estimator, advance)
    with bar("scoring") as advance:
        comparison.measure(lambda lines: advance(lines / len(test.systems[0].lines)))
    if html:
        shown = test.sources.lines if test.sources else None
        report.write_comparison(Path(html), comparison, groups, shown)
    result = EvaluationResult(**report.summary(comparison, groups))
    result.comparison = comparison
    return result


def train_model(
    train: str | Path | Sequence[Lines] | None = None,
    dev: str | Path | Sequence[Lines] | None = None,
    output: str | Path | None = None,
    *,
    config: str | Path | None = None,
    bar: Bar = lambda _: nullcontext(lambda _: None),
    **options: Any,
) -> TrainingResult | None:
    """Train a model, or fine-tune one. The same call again resumes it.

    A corpus is two texts, or one file that holds both sides. `source` and `target` are the
    languages. Under `torchrun`, only one process has a result.
    """
    from unabridged.pipelines import training
    from unabridged.pipelines.corpora import as_plain_files

    started = time.monotonic()
    given = options | {"train": train, "dev": dev, "output": output}
    given = {key: value for key, value in given.items() if value is not None}
    values = (read_config(Path(config)) if config else {}) | given
    own, rest = _split(values, JobOptions, TrainOptions)
    with tempfile.TemporaryDirectory() as folder:
        for name in own.keys() & {"train", "dev", "mono", "synthetic", "docids"}:
            if name not in ("train", "dev") or not _is_one_file(own[name]):
                own[name] = as_files(own[name], Path(folder, name), own.get("encoding", "utf-8"))
        job, settings = JobOptions(**own), TrainOptions(**rest)
        job = as_plain_files(job, Path(folder))
        return training.train(job.job(), settings, bar, started, job.overwrite)


def repair_model(
    model: str | Path | None,
    train: tuple[Lines, Lines],
    dev: tuple[Lines, Lines],
    output: str | Path,
    *,
    source: str | None = None,
    target: str | None = None,
    overwrite: bool = False,
    encoding: str = "utf-8",
    **options: Any,
) -> RepairResult:
    """Write a copy of a model whose own probabilities no longer favour short outputs."""
    started = time.monotonic()
    own, machine = _split(options, RepairOptions, EngineOptions)
    settings = RepairOptions(**own), EngineOptions(**machine)

    from unabridged.corpus.sifting import ParallelFiles
    from unabridged.pipelines.repair import write_repaired

    with tempfile.TemporaryDirectory() as folder:
        learned, checked = (
            ParallelFiles(*as_files(text, Path(folder, name), encoding), encoding)
            for name, text in (("train", train), ("dev", dev))
        )
        trial = write_repaired(
            model, (source, target), learned, checked, Path(output), *settings, overwrite, started
        )
    return RepairResult(output=str(output), **asdict(trial), faults=trial.faults)


def export_model(
    model: str | Path | None,
    output: str | Path,
    *,
    format: str = "transformers",
    source: str | None = None,
    target: str | None = None,
    quantization: str = "float32",
) -> ExportResult:
    """Write a model for `transformers` or `ctranslate2`, or its language model as `arpa`."""
    if format not in ("transformers", "ctranslate2", "arpa"):
        raise ConfigError(f"--format is {format!r}; use transformers, ctranslate2 or arpa")
    if quantization not in ("float32", "float16", "bfloat16", "int8"):
        raise ConfigError(f"--quantization is {quantization!r}; use float32, (b)float16 or int8")
    if quantization != "float32" and format != "ctranslate2":
        raise ConfigError("--quantization is for --format ctranslate2; remove it")
    if format == "arpa":
        return _export_arpa(model, Path(output), source, target)

    from unabridged.model.export.common import EXPORT_FOLDER, Export
    from unabridged.model.export.ctranslate2 import export_ctranslate2
    from unabridged.model.export.transformers import export_transformers
    from unabridged.model.folder import load_model

    EXPORT_FOLDER.check(Path(output), [model])
    loaded = Export.of(load_model(model, source, target, any_pair=True))
    if format == "ctranslate2":
        export_ctranslate2(loaded, Path(output), quantization)
    else:
        export_transformers(loaded, Path(output))
    return ExportResult(
        output=str(output),
        format=format,
        source=str(loaded.model.vocabulary.source),
        target=str(loaded.model.vocabulary.target),
        source_prefix=loaded.prefix,
        trust_remote_code=loaded.network.config.ending.kind != "single",
    )


def _export_arpa(
    name: str | Path | None, output: Path, source: str | None, target: str | None
) -> ExportResult:
    from unabridged.phrase.folder import load_phrase_model
    from unabridged.phrase.lm.arpa import write_arpa

    if name is None:
        raise ConfigError("--format arpa needs --model, with a phrase-based model's folder")
    check_apart(output, [name])
    model = load_phrase_model(name, source, target)
    write_arpa(model.language_model, output)
    return ExportResult(
        output=str(output),
        format="arpa",
        source=str(model.source.language),
        target=str(model.target.language),
        source_prefix="",
        trust_remote_code=False,
    )


def _split(values: Mapping[str, Any], *groups: type[Options]) -> list[dict[str, Any]]:
    """Each group's values. The last gets the unknown names too, to refuse."""
    left = dict(values)
    parts = [{key: left.pop(key) for key in g.model_fields if key in left} for g in groups[:-1]]
    return [*parts, left]


def _is_one_file(text: object) -> bool:
    alone = text[0] if isinstance(text, list | tuple) and len(text) == 1 else text
    return isinstance(alone, str | Path)


def _paths(texts: Iterable[Lines]) -> list[Path]:
    return [Path(text) for text in texts if isinstance(text, str | Path)]
