"""`unabridged evaluate`: score and compare systems, with references or without."""

from pathlib import Path
from typing import Annotated

import typer

from unabridged.api import evaluate_systems
from unabridged.cli import flags
from unabridged.cli.console import as_json, note, print_table
from unabridged.cli.train import bar
from unabridged.engine.options import EngineOptions
from unabridged.metrics.options import MetricOptions
from unabridged.quality.options import EstimateOptions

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
    from unabridged.report import comparison as report

    result = evaluate_systems(
        systems,
        references,
        target=to,
        source=from_,
        sources=source,
        post_edits=post_edits,
        domains=domains,
        estimate=estimate,
        html=html,
        encoding=encoding,
        bar=bar,
        **metrics.given(),
        **estimation.given(),
        **engine.given(),
    )
    comparison = result.comparison
    if json:
        print(as_json(result))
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
        note(f"The report is in {html}")
