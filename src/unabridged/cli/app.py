"""The `unabridged` command: its subcommands, and the one place where errors become exits."""

import atexit
import gc
import importlib
import logging
import signal
import sys
from typing import Annotated

import typer

from unabridged.cli.console import note
from unabridged.cli.help import Commands, with_first
from unabridged.errors import UnabridgedError

# Each is a function in the module of its name.
_COMMANDS = {
    "To translate files": ["translate", "serve", "models"],
    "To check a translation": ["check", "estimate", "evaluate", "fit-quality"],
    "To train a model": ["train", "back-translate", "repair", "export", "recipe", "corpus"],
    "To study a model": ["audit", "score", "tune", "selfcheck", "align", "phrases", "probe"],
}
# For the commands with more than a screenful of options: those that most people use.
_FIRST_FLAGS = {
    "translate": "--from --to --output --model --endpoint --glossary --memory --columns "
    "--redo --dry-run --strict --json",
    "serve": "--from --to --model --host --port --store --api-keys --glossary --memory --threads",
    "train": "--from --to --train --dev --output --init --arch --preset --max-minutes --config "
    "--threads",
}


def build_app(wanted: str = "") -> typer.Typer:
    """With every command, unless one is `wanted`: importing and building them all takes long."""
    app = typer.Typer(
        cls=Commands,
        callback=_root,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"max_content_width": 100, "help_option_names": ["--help", "-h"]},
    )
    panels = {name: panel for panel, names in _COMMANDS.items() for name in names}
    for name in [wanted] if wanted in panels else panels:
        own = name.replace("-", "_")
        module = importlib.import_module(f"unabridged.cli.{own.replace('fit_quality', 'estimate')}")
        if isinstance(command := getattr(module, own), typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panels[name])
        else:
            layout = with_first(_FIRST_FLAGS.get(name, "").split())
            app.command(cls=layout, rich_help_panel=panels[name])(command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"unabridged {version('unabridged')}")
        raise typer.Exit


def _root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Machine translation that leaves nothing out, and says so when it might have."""


def main() -> None:
    # Imports make a million objects. The collector would walk them again and again, and at the end.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
    log = logging.getLogger("unabridged")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    # Leaving by an exception lets temporary files be removed.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        build_app(*sys.argv[1:2])(prog_name="unabridged")
    except UnabridgedError as error:
        note(f"error: {error}")
        sys.exit(error.exit_code)
    except OSError as error:
        note(f"error: {error}")
        sys.exit(1)
    except MemoryError:
        note("error: out of memory; use a narrower beam, fewer threads or a smaller model")
        sys.exit(1)
