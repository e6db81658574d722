"""`unabridged audit`"""

import itertools
from pathlib import Path
from typing import Annotated, Any

import typer

from unabridged.api import audit_model
from unabridged.audit.options import AuditOptions
from unabridged.cli import flags
from unabridged.cli.console import as_json, print_table, progress
from unabridged.engine.options import EngineOptions
from unabridged.text.lines import read_parallel
from unabridged.text.output import check_apart
from unabridged.translate.options import LanguageModelOptions


@flags.with_options
def audit(
    *,
    source_file: flags.Source,
    reference: Annotated[
        Path | None, typer.Option(help="Its translation, if you have one.")
    ] = None,
    model: flags.Model = None,
    source: flags.From = None,
    target: flags.To = None,
    json: flags.Json = False,
    html: flags.Html = None,
    strict: Annotated[
        bool,
        typer.Option("--strict", help="Exit with 1 if the model prefers empty or short outputs."),
    ] = False,
    encoding: flags.Encoding = "utf-8",
    options: AuditOptions,
    language_model: LanguageModelOptions,
    engine: EngineOptions,
) -> None:
    """Measure how much a model prefers empty and short outputs, and say what to do about it."""
    files = [source_file, reference] if reference else [source_file]
    rows = list(itertools.islice(read_parallel(files, encoding), options.limit))
    if html:
        check_apart(html, [*files, model])

    from unabridged.translate.translator import Translator

    translator = Translator.load(model, source, target, **language_model.given(), **engine.given())
    sources, references = [row[0] for row in rows], [row[1] for row in rows] if reference else None
    with progress("auditing", len(rows)) as advance:
        result = audit_model(
            translator, sources, references, html=html, progress=advance, **options.given()
        )
    verdict = result.verdict
    if json:
        print(as_json(result))
    else:
        (_print_sizes if "sizes" in result else _print_figures)(result)
        print("", verdict.headline, *verdict.findings, sep="\n")
        print(*(f"- {advice}" for advice in verdict.advice), sep="\n")
        if html:
            print(f"\nThe report is in {html}")
    if strict and verdict.level == "bad":
        raise typer.Exit(1)


def _print_sizes(figures: dict[str, Any]) -> None:
    print("{model}, {source} to {target}\n".format(**figures))
    cells = "{lines} {requests} {whole_ratio:.1%} {kept_ratio:.1%} {length_ratio:.2f}"
    cells += " {failed_ratio:.1%}"
    print_table(
        ["Lines at once", "Requests", "Whole", "Lines kept", "Length ratio", "Cut or failed"],
        [cells.format(**row).split() for row in figures["sizes"]],
    )


def _print_figures(figures: dict[str, Any]) -> None:
    print("{model}, {source} to {target}, {sentences} sentences, {precision}".format(**figures))
    if figures["skipped"]:
        print(f"Blank or overlong lines left out: {figures['skipped']}")
    first = (
        "Empty output: probability {ibm[length_table_empty_probability]:.2g} by the length table, "
        "log-probability {eos_log_prob:.2f} by the fertilities"
        if figures["ibm"]
        else "Empty output: log-probability {eos_log_prob:.2f}"
        if figures["min_log_prob"] is None
        else "First position: log P(EoS) {eos_log_prob:.2f}, minimum {min_log_prob:.2f}"
    )
    print(first.format(**figures))
    if figures["reference_token_log_prob"] is not None:
        print(f"Reference: {figures['reference_token_log_prob']:.2f} for each token")
    rows = {
        f"beam {search['beam']}" if search["beam"] else "exact": search
        for search in figures["searches"]
    } | {"(default search)": figures["default_search"]}
    columns = {
        "empty_ratio": ("Empty", ".1%"),
        "short_ratio": ("Short", ".1%"),
        "copy_ratio": ("Copies", ".1%"),
        "length_ratio": ("Length ratio", ".2f"),
        "bleu": ("BLEU", ".1f"),
        "search_error_ratio": ("Search errors", ".1%"),
        "proven_ratio": ("Proven", ".1%"),
    }
    keys = [key for key in columns if any(row.get(key) is not None for row in rows.values())]
    print()
    print_table(
        ["Ranked raw", *(columns[key][0] for key in keys)],
        [
            [name, *(format(row[key], columns[key][1]) if key in row else "" for key in keys)]
            for name, row in rows.items()
        ],
    )
