"""`unabridged evaluate`: score and compare systems, with references or without."""

from pathlib import Path
from typing import Annotated

import typer

from unabridged.cli import flags
from unabridged.cli.console import as_json, note, print_table, progress
from unabridged.engine.options import EngineOptions
from unabridged.errors import ConfigError
from unabridged.metrics.options import MetricOptions
from unabridged.quality.options import EstimateOptions
from unabridged.text.languages import Language
from unabridged.text.output import check_apart

Systems = Annotated[
    list[Path], typer.Argument(help="Each system's output. The first is the baseline.")
]
References = Annotated[
    list[Path] | None, typer.Option("--reference", help="A reference; repeat it for several.")
]
PostEdits = Annotated[
    list[Path] | None,
    typer.Option("--post-edits", help="Corrections of a system's output, for HTER; one a system."),
]
Source = Annotated[Path | None, typer.Option("--source", help="The text that was translated.")]
Domains = Annotated[Path | None, typer.Option("--domains", help="Each line's domain, one a line.")]
Estimate = Annotated[
    bool,
    typer.Option("--estimate", help="Add the scores that need no reference. Default without one."),
]


@flags.with_options
def evaluate(
    *,
    systems: Systems,
    references: References = None,
    to: Annotated[str, typer.Option("--to", help="The language of the output, such as de.")],
    from_: flags.From = None,
    source: Source = None,
    post_edits: PostEdits = None,
    domains: Domains = None,
    estimate: Estimate = False,
    json: flags.Json = False,
    html: flags.Html = None,
    encoding: flags.Encoding = "utf-8",
    metrics: MetricOptions,
    estimation: EstimateOptions,
    engine: EngineOptions,
) -> None:
    """Score and compare systems, with references or without."""
    from unabridged.evaluation import systems as evaluation
    from unabridged.report import comparison as report

    language = Language.parse(to)
    estimate = estimate or bool(estimation.model_fields_set) or not (references or post_edits)
    if estimate and not source:
        judged = "scores without a reference need --source, the text that was translated"
        raise ConfigError(judged if references or post_edits else f"give --reference; {judged}")
    files = evaluation.Files(systems, references or (), post_edits or (), source, domains)
    if html:
        check_apart(html, files.paths)
    job = evaluation.load(files, language, metrics, encoding)
    comparison, lines = job.comparison, len(job.comparison.systems[0].lines)
    if estimate and job.sources:
        evaluation.check_for_estimates(files, job)

        from unabridged.quality.estimator import Estimator

        estimator = Estimator.load(from_, to, **estimation.model_dump(), **engine.model_dump())
        with progress("Estimating", lines) as advance:
            evaluation.add_estimates(comparison, job.sources, estimator, advance)
    with progress("Scoring", lines) as advance:
        comparison.measure(advance)
    if json:
        print(as_json(report.summary(comparison, job.groups)))
    else:
        print_table(*report.table(comparison))
        if "lexical_errors" in comparison.scores:
            print()
            print_table(*report.table(comparison, errors=True))
        print(f"\n{report.legend(comparison)}".rstrip())
        for scores in comparison.scores.values():
            if scores.metric.signature and scores.metric.direction:
                print(f"{scores.metric.label}: {scores.metric.signature}")
    if html:
        report.write_comparison(html, comparison, job.groups, job.sources)
        note(f"The report is in {html}")
