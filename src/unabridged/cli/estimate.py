"""`unabridged estimate` and `unabridged fit-quality`: judging without a reference."""

import itertools
from pathlib import Path
from typing import Annotated

import typer

from unabridged.cli import flags
from unabridged.cli.console import as_json, note, print_table, progress
from unabridged.engine.options import EngineOptions
from unabridged.quality.estimate import check_length
from unabridged.quality.options import EncoderOptions, EstimateOptions
from unabridged.quality.survey import Line, Survey
from unabridged.text.languages import Language
from unabridged.text.lines import read_lines, read_parallel
from unabridged.text.output import check_apart

_IN_TABLE = 20
_ON_PAGE = 200

Model = Annotated[
    str | None,
    typer.Option("--model", "-m", help="A translation model for the pair, to add its own view."),
]
Riskiest = Annotated[
    int | None,
    typer.Option(min=1, help=f"Lines to show. Default: {_IN_TABLE}, and {_ON_PAGE} on the page."),
]
Strict = Annotated[bool, typer.Option("--strict", help="Exit with 1 if any line is flagged.")]


@flags.with_options
def estimate(
    *,
    source_file: flags.Source,
    target_file: flags.Target,
    source: flags.From = None,
    target: flags.To = None,
    model: Model = None,
    json: flags.Json = False,
    html: flags.Html = None,
    riskiest: Riskiest = None,
    strict: Strict = False,
    encoding: flags.Encoding = "utf-8",
    options: EstimateOptions,
    engine: EngineOptions,
) -> None:
    """Judge any system's translations from their source alone, and show the lines to distrust."""
    files = [source_file, target_file]
    pairs, again = itertools.tee((row[0], row[1]) for row in read_parallel(files, encoding))
    totals = [_count(file, encoding) for file in files if file.is_file()]
    if html:
        check_apart(html, files)

    from unabridged.quality import page
    from unabridged.quality.estimator import Estimator

    estimator = Estimator.load(
        source, target, model=model, **options.model_dump(), **engine.model_dump()
    )
    survey = Survey(riskiest or _ON_PAGE)
    with progress("Estimating", max(totals, default=None)) as advance:
        for number, (found, pair) in enumerate(zip(estimator.stream(pairs), again, strict=True), 1):
            if json:
                print(as_json(found.as_dict()))
            survey.add(Line(number, *pair, found))
            advance(1)
    if not json:
        if survey.lines:
            print_table(*page.table(survey.riskiest()[: riskiest or _IN_TABLE]))
            print()
        print(survey.summary(), estimator.signature, sep="\n")
    if html:
        subject = f"{target_file.name}, translated from {source_file.name}"
        page.write_survey(html, survey, subject, estimator.signature)
        note(f"The report is in {html}")
    if strict and survey.flagged:
        raise typer.Exit(1)


@flags.with_options
def fit_quality(
    *,
    table: Annotated[
        Path, typer.Argument(help="CSV or TSV: source, translation, and rating, hter or post_edit.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The JSON file to write.")],
    source: flags.From = None,
    target: Annotated[str, typer.Option("--to", help="Target language, such as de.")],
    column: Annotated[str | None, typer.Option(help="The heading of the labels.")] = None,
    json: flags.Json = False,
    encoding: flags.Encoding = "utf-8",
    options: EncoderOptions,
    engine: EngineOptions,
) -> None:
    """Fit `quality` to your own ratings or post-edits. Use the result with --fitted."""
    from unabridged.quality.training.labels import read_labelled

    labelled = read_labelled(table, Language.parse(target), column, encoding)
    check_apart(output, [table])
    if labelled.unlabelled:
        note(f"Rows left out, as their label is blank: {labelled.unlabelled}")

    from unabridged.quality.estimator import Estimator
    from unabridged.quality.training.own_fit import fit_own

    estimator = Estimator.load(source, target, **options.model_dump(), **engine.model_dump())
    with progress("Encoding", len(labelled.pairs)) as advance:
        fitted = fit_own(estimator, labelled, advance)
    fit = fitted.fit
    fit.write(output)
    if json:
        scale = fit.model_dump(include={"predicts", "worst", "best"})
        agreement = {"pearson": fitted.pearson, "shipped_pearson": fitted.shipped_pearson}
        print(as_json({"rows": fitted.rows} | scale | agreement))
        return
    print(
        f"Fitted to {fitted.rows:,} rows; the {fit.predicts} runs from {fit.worst:g} (worst) to "
        f"{fit.best:g} (best).\nPearson with your labels: {fitted.pearson:.3f} with each row left "
        f"out in turn, against {fitted.shipped_pearson:.3f} for the shipped quality.\n"
        f"Use it with: unabridged estimate --fitted {output}"
    )


def _count(path: Path, encoding: str) -> int:
    """Count the lines, and refuse one that is too long before any work is done."""
    number = 0
    for number, line in enumerate(read_lines(path, encoding), 1):
        check_length(line, f"{path}, line {number}")
    return number
