"""Results go to standard output; progress and warnings go to standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

_LOG_EVERY_SECONDS = 30


def note(message: str) -> None:
    """Tell the user something that is no part of the result."""
    print(message, file=sys.stderr, flush=True)


def as_json(value: object) -> str:
    """One line of JSON. Characters that some readers take for line ends are escaped."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    return text.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a table whose cells are plain text, never markup."""
    table = Table(*header, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    width = None if sys.stdout.isatty() else 200
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Give a function that adds finished work: a bar on a terminal, a rare line in a log."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
        refresh_per_second=4,
    )
    task = bar.add_task(label, total=total)
    logged = time.monotonic()

    def advance(amount: float) -> None:
        nonlocal logged
        bar.advance(task, amount)
        if bar.disable and time.monotonic() - logged > _LOG_EVERY_SECONDS:
            logged = time.monotonic()
            of_total = f" of {total:,.0f}" if total else ""
            note(f"{label}: {bar.tasks[0].completed:,.0f}{of_total}")

    with bar:
        yield advance
