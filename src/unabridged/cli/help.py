"""The layout of `--help`: what most people need comes first, and the rest follows in groups."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup

Row = tuple[str, str]

ONE_OR_TWO = "SRC [TGT]"
"""The metavar of a list option that takes one file or two, as a corpus is either."""

_WIDEST_NAME = 26
# Typer names the Python type of an option that may be repeated.
_LIST = re.compile(r"list\[(\w+)\]")


class Commands(TyperGroup):
    """Lists commands in the order in which they were added, under their panels' names."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Row]] = defaultdict(list)
        for name, command in self.commands.items():
            panel = getattr(command, "rich_help_panel", None)
            summary = (command.help or "").partition("\n")[0].partition(". ")[0].rstrip(".")
            sections[panel if isinstance(panel, str) else "Commands"].append((name, summary))
        options = filter(None, (one.get_help_record(ctx) for one in self.get_params(ctx)))
        _write(formatter, [*sections.items(), ("Options", list(options))])


def with_first(flags: Sequence[str] = ()) -> type[TyperCommand]:
    """A command whose help begins with these flags, or else with those that have no group."""

    class Command(TyperCommand):
        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            own = [one for one in self.params if getattr(one, "metavar", "") == ONE_OR_TWO]
            return super().parse_args(ctx, _repeated(args, [f for one in own for f in one.opts]))

        def format_options(self, ctx: Any, formatter: Any) -> None:
            rows = {
                parameter: row
                for parameter in self.get_params(ctx)
                if (row := parameter.get_help_record(ctx))
            }
            by_flag = {flag: parameter for parameter in rows for flag in parameter.opts}
            arguments = [one for one in rows if isinstance(one, TyperArgument)]
            first = [*arguments, *(by_flag[flag] for flag in flags)]
            sections = {"Options": [rows.pop(parameter) for parameter in first]}
            for parameter, row in rows.items():
                panel = getattr(parameter, "rich_help_panel", None)
                usual = "More options" if flags else "Options"
                sections.setdefault(panel or usual, []).append(row)
            _write(formatter, sections.items())

    return Command


def _repeated(args: Sequence[str], flags: Sequence[str]) -> list[str]:
    """`--train a b` as `--train a --train b`, since Click's options take a fixed number."""
    words: list[str] = []
    for place, word in enumerate(args):
        joined, equals, _ = args[place - 1].partition("=") if place else ("", "", "")
        flag = joined if equals and joined in flags else args[place - 2] if place > 1 else ""
        words += [flag, word] if flag in flags and not word.startswith("-") else [word]
    return words


def _write(formatter: Any, sections: Iterable[tuple[str, list[Row]]]) -> None:
    for title, rows in sections:
        with formatter.section(title):
            named = [(_LIST.sub(lambda kind: kind[1].lower(), name), text) for name, text in rows]
            formatter.write_dl(named, col_max=_WIDEST_NAME)
