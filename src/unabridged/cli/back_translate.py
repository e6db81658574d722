"""`unabridged back-translate`: synthetic training pairs from text in the target language."""

from pathlib import Path
from typing import Annotated

import typer

from unabridged.cli import flags
from unabridged.cli.console import note, progress
from unabridged.corpus.sifting import check_outputs
from unabridged.engine.options import EngineOptions
from unabridged.search.options import SearchOptions
from unabridged.text.lines import check_rereadable, count_lines
from unabridged.translate.options import TranslateOptions

Outputs = Annotated[
    tuple[Path, Path],
    typer.Option("--output", "-o", metavar="SRC TGT", help="The translations, and their lines."),
]


@flags.with_options
def back_translate(
    *,
    file: Annotated[Path, typer.Argument(help="Real text in the language that you want to write.")],
    model: flags.Model = None,
    source: Annotated[str | None, typer.Option("--from", help="The language of FILE.")] = None,
    target: Annotated[str | None, typer.Option("--to", help="The other language.")] = None,
    outputs: Outputs,
    report: Annotated[
        Path | None, typer.Option(help="List the dropped lines here, as TSV.")
    ] = None,
    encoding: flags.Encoding = "utf-8",
    search: SearchOptions,
    engine: EngineOptions,
) -> None:
    """Make pairs for train --synthetic, keeping those that pass the checks. Repeat to resume."""
    check_rereadable(file)
    lines = count_lines(file, encoding)
    check_outputs([file], [*outputs, report])

    from unabridged.pipelines import back_translation
    from unabridged.translate.translator import Translator

    reverse = Translator.load(model, source, target, **engine.model_dump())
    options = TranslateOptions(**search.model_dump(exclude_unset=True), checks="form")
    with progress("lines", lines) as advance:
        account = back_translation.back_translate(
            reverse, file, outputs, options, encoding, advance, report
        )
    if account:
        note(back_translation.describe(account))
