"""`unabridged selfcheck`"""

import itertools
from pathlib import Path
from typing import Annotated

import typer

from unabridged.cli import flags
from unabridged.cli.console import print_table
from unabridged.engine.options import EngineOptions
from unabridged.errors import ConfigError, InputError
from unabridged.text.lines import read_parallel

_MOST_LINES = 20


@flags.with_options
def selfcheck(
    *,
    model: flags.Model = None,
    source: flags.From = None,
    target: flags.To = None,
    source_file: Annotated[
        Path | None, typer.Option("--source", help=f"Use the first {_MOST_LINES} lines of this.")
    ] = None,
    target_file: Annotated[
        Path | None, typer.Option("--target", help="Default: the model's own translations.")
    ] = None,
    encoding: flags.Encoding = "utf-8",
    engine: EngineOptions,
) -> None:
    """Check that we score a checkpoint as transformers does. Exit with 1 if we don't."""
    if target_file and not source_file:
        raise ConfigError("--target needs --source")
    files = [file for file in (source_file, target_file) if file]
    rows = list(itertools.islice(read_parallel(files, encoding), _MOST_LINES))
    if source_file and not rows:
        raise InputError(f"{source_file} is empty; give some sentences, or leave --source out")

    from unabridged.audit.selfcheck import SENTENCES, TOLERANCE, compare
    from unabridged.model.folder import load_model

    sources = [row[0] for row in rows] or SENTENCES
    targets = [row[1] for row in rows] if target_file else None
    loaded = load_model(model, source, target, causal=True)
    found, precision = compare(loaded, engine, sources, targets)
    print_table(
        ["Line", "transformers", "Ours, float32", f"Ours, {precision}", "Faults"],
        [
            [
                str(line),
                *(f"{s:.4f}" for s in (one.reference, one.float32, one.fast)),
                "; ".join(one.faults),
            ]
            for line, one in enumerate(found, 1)
        ],
    )
    if wrong := sum(bool(one.faults) for one in found):
        print(f"FAILED on {wrong} of {len(found)} lines. Don't rely on our results for this model.")
        raise typer.Exit(1)
    print(f"Passed: in float32 every score is within {TOLERANCE} of that of transformers.")
