"""The `unabridged` command: its subcommands, and the one place where errors become exits."""

import logging
import signal
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from unabridged.cli.align import align
from unabridged.cli.audit import audit
from unabridged.cli.back_translate import back_translate
from unabridged.cli.check import check
from unabridged.cli.console import note
from unabridged.cli.corpus import corpus
from unabridged.cli.estimate import estimate, fit_quality
from unabridged.cli.evaluate import evaluate
from unabridged.cli.export import export
from unabridged.cli.help import Commands, with_first
from unabridged.cli.models import models
from unabridged.cli.phrases import phrases
from unabridged.cli.probe import probe
from unabridged.cli.recipe import recipe
from unabridged.cli.repair import repair
from unabridged.cli.score import score
from unabridged.cli.selfcheck import selfcheck
from unabridged.cli.serve import serve
from unabridged.cli.train import train
from unabridged.cli.translate import translate
from unabridged.cli.tune import tune
from unabridged.errors import UnabridgedError

_COMMANDS: dict[str, list[Callable[..., object]]] = {
    "To translate files": [translate, serve, models],
    "To check a translation": [check, estimate, evaluate, fit_quality],
    "To train a model": [train, back_translate, repair, export, recipe],
    "To study a model": [audit, score, tune, selfcheck, align, phrases, probe],
}
# For the commands with more than a screenful of options: those that most people use.
_FIRST_FLAGS = {
    "translate": "--from --to --output --model --endpoint --glossary --memory --columns "
    "--redo --dry-run --strict --json",
    "serve": "--from --to --model --host --port --store --api-keys --glossary --memory --threads",
    "train": "--from --to --train --dev --output --init --arch --preset --max-minutes --config "
    "--threads",
}

app = typer.Typer(
    cls=Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 100, "help_option_names": ["--help", "-h"]},
)
for _panel, _commands in _COMMANDS.items():
    for _command in _commands:
        _layout = with_first(_FIRST_FLAGS.get(_command.__name__, "").split())
        app.command(cls=_layout, rich_help_panel=_panel)(_command)
app.add_typer(corpus, name="corpus", rich_help_panel="To train a model")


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
