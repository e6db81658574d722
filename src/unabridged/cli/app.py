"""The `unabridged` command: its subcommands, and the one place where errors become exits."""

import logging
import signal
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from unabridged.cli import audit, score, selfcheck, translate, tune
from unabridged.cli.align import align
from unabridged.cli.back_translate import back_translate
from unabridged.cli.console import note
from unabridged.cli.corpus import corpus
from unabridged.cli.estimate import estimate, fit_quality
from unabridged.cli.evaluate import evaluate
from unabridged.cli.export import export
from unabridged.cli.phrases import phrases
from unabridged.cli.probe import probe
from unabridged.cli.recipe import recipe
from unabridged.cli.repair import repair
from unabridged.cli.serve import serve
from unabridged.cli.train import train
from unabridged.errors import UnabridgedError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.add_typer(corpus, name="corpus")
app.command()(align)
app.command()(train)
app.command()(back_translate)
app.command()(repair)
app.command()(export)
app.command()(recipe)
app.command()(translate.translate)
app.command()(serve)
app.command()(score.score)
app.command()(phrases)
app.command()(audit.audit)
app.command()(probe)
app.command()(evaluate)
app.command()(estimate)
app.command()(fit_quality)
app.command()(tune.tune)
app.command()(selfcheck.selfcheck)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"unabridged {version('unabridged')}")
        raise typer.Exit


@app.callback()
def _root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Machine translation that leaves nothing out, and says so when it might have."""


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
    log = logging.getLogger("unabridged")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    # Leaving by an exception lets temporary files be removed.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        app(prog_name="unabridged")
    except UnabridgedError as error:
        note(f"error: {error}")
        sys.exit(error.exit_code)
    except OSError as error:
        note(f"error: {error}")
        sys.exit(1)
    except MemoryError:
        note("error: out of memory; use a narrower beam, fewer threads or a smaller model")
        sys.exit(1)
