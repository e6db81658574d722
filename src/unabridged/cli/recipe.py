"""`unabridged recipe`: run an experiment that one TOML file describes."""

from pathlib import Path
from typing import Annotated

import typer

from unabridged.cli.train import watching


def recipe(
    path: Annotated[Path, typer.Argument(metavar="TOML", help="The recipe.")],
    *,
    data: Annotated[Path, typer.Option("--data", help="The folder of the files that it names.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="For its models and tables.")],
    only: Annotated[str | None, typer.Option("--only", help="Do just this model.")] = None,
) -> None:
    """Train and measure a recipe's models, and print its tables. Repeat the command to resume."""
    from unabridged.pipelines.recipe import read_recipe, run_recipe

    print(run_recipe(read_recipe(path), data, output, watching, only), end="")
