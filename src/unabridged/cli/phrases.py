"""`unabridged phrases`: how an NPMT model cuts sentences and their translations into phrases."""

from pathlib import Path
from typing import Annotated

import typer

from unabridged.cli import flags
from unabridged.cli.console import as_json, print_table
from unabridged.engine.options import EngineOptions
from unabridged.text.lines import read_parallel
from unabridged.text.windows import windows


def phrases(
    *,
    model: Annotated[str, typer.Option("--model", "-m", help="A folder from --arch npmt.")],
    source: flags.Source,
    target: Annotated[
        Path | None, typer.Option("--target", help="Default: the model's own translations.")
    ] = None,
    from_: flags.From = None,
    to: flags.To = None,
    json: flags.Json = False,
    encoding: flags.Encoding = "utf-8",
) -> None:
    """Show the phrases that an NPMT model finds in each line and its translation."""
    rows = read_parallel([source, target] if target else [source], encoding)

    from unabridged.model.folder import load_model
    from unabridged.translate import phrases as view
    from unabridged.translate.backends.neural import Neural
    from unabridged.translate.translator import Translator

    loaded = load_model(model, from_, to)
    view.segmental(loaded)
    if target is None:
        translator = Translator(Neural(loaded, EngineOptions()))
        rows = (
            (line, found.text)
            for window in windows(row[0] for row in rows)
            for line, found in zip(window, translator.translate(window, bare=True), strict=True)
        )
    for number, (line, translation) in enumerate(rows, 1):
        pairs = view.phrases(loaded, line, translation)
        if json:
            print(as_json({"translation": translation, "phrases": pairs}))
        else:
            print_table([f"Line {number}", ""], pairs or [("(blank, or too long)", "")])
            print()
