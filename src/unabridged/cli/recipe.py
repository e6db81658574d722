"""`unabridged recipe`: run an experiment that one TOML file describes."""

from pathlib import Path
from typing import Annotated

import typer

from unabridged.cli.train import Overwrite, bar


def recipe(
    path: Annotated[Path, typer.Argument(metavar="TOML", help="The recipe.")],
    *,
    data: Annotated[Path, typer.Option("--data", help="The folder of the files that it names.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="For its models and tables.")],
    only: Annotated[str | None, typer.Option("--only", help="Do just this model.")] = None,
    overwrite: Overwrite = False,
    threads: Annotated[int | None, typer.Option(min=1, help="Cores to use. Default: all.")] = None,
) -> None:
    """Train and measure a recipe's models, and print its tables. Repeat the command to resume."""
    from unabridged.recipe.run import run_recipe
    from unabridged.recipe.schema import read_recipe

    read = read_recipe(path)
    if threads:
        read = read.replace(train=read.train.replace(threads=threads))
    print(run_recipe(read, data, output, bar, only, overwrite), end="")
