"""`unabridged check`"""

from pathlib import Path
from typing import Annotated

import typer

from unabridged.cli import flags
from unabridged.cli.console import as_json, note, progress
from unabridged.engine.options import EngineOptions
from unabridged.evaluation.check.options import CheckOptions

_UNREAD_NAMED = 10


@flags.with_options
def check(
    *,
    original: Annotated[
        Path,
        typer.Argument(metavar="SOURCE", help="A file or a folder; or a PO, XLIFF or TMX alone."),
    ],
    translation: Annotated[
        Path | None, typer.Argument(metavar="[TRANSLATION]", help="In any format that we read.")
    ] = None,
    source: Annotated[str, typer.Option("--from", help="Source language, such as en.")],
    target: Annotated[str, typer.Option("--to", help="Target language, such as de.")],
    json: flags.Json = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 if anything is found.")
    ] = False,
    options: CheckOptions,
    engine: EngineOptions,
) -> None:
    """Find what anyone's translation of a document leaves out, adds or changes."""
    from unabridged.evaluation.check.documents import check_documents

    with progress("Checking, per cent", 100) as advance:
        result = check_documents(
            original,
            translation,
            source=source,
            target=target,
            progress=lambda done: advance(100 * done),
            **options.given(),
            **engine.given(),
        )
    print(as_json(result) if json else result.report.summary())
    for one in result.unread[:_UNREAD_NAMED]:
        note(f"Not checked: {one.place} ({one.reason})")
    if (more := len(result.unread) - _UNREAD_NAMED) > 0:
        note(f"Not checked: {more:,} more, which --html and --json list")
    if options.html:
        note(f"The report is in {options.html}")
    raise typer.Exit(int(strict and bool(result.findings)))
