"""Parallel texts that a caller gives as files or as lists of lines."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from unabridged.errors import InputError
from unabridged.text.lines import read_parallel

Lines: TypeAlias = str | Path | Iterable[str]
"""The path of a file, or the lines themselves."""


@dataclass(frozen=True)
class Column:
    name: str
    """For messages: the file's path, if it is a file."""
    lines: Sequence[str]
    path: Path | None = None

    @staticmethod
    def read(
        texts: Mapping[str, Lines], encoding: str, limit: int | None = None
    ) -> dict[str, "Column"]:
        """Read texts that must match line for line. A file that is named twice is read once."""
        paths = {name: Path(text) for name, text in texts.items() if isinstance(text, str | Path)}
        files = list(dict.fromkeys(paths.values()))
        # Lists are compared with whole files.
        most = limit if len(paths) == len(texts) else None
        rows = list(itertools.islice(read_parallel(files, encoding), most))
        columns = {
            name: Column(str(path), [row[files.index(path)] for row in rows], path)
            if (path := paths.get(name))
            else Column(name, _checked(text, name))
            for name, text in texts.items()
        }
        first, *others = columns.values()
        if odd := next((one for one in others if len(one.lines) != len(first.lines)), None):
            raise InputError(
                f"{first.name} has {len(first.lines)} lines but {odd.name} has {len(odd.lines)}; "
                "they must match line for line"
            )
        return {name: Column(c.name, c.lines[:limit], c.path) for name, c in columns.items()}


def as_files(pair: Sequence[Lines], stem: Path, encoding: str) -> tuple[Path, Path]:
    """The two sides as files. One that is given as lines is written to a name made of `stem`."""
    if not isinstance(pair, Sequence) or isinstance(pair, str) or len(pair) != 2:
        raise InputError(f"{stem.name} must be two files, or two lists of lines")
    paths = []
    for side, text in enumerate(pair, 1):
        paths.append(Path(text) if isinstance(text, str | Path) else stem.with_suffix(f".{side}"))
        if not isinstance(text, str | Path):
            lines = (" ".join(line.splitlines()) + "\n" for line in _checked(text, stem.name))
            try:
                paths[-1].write_text("".join(lines), encoding)
            except (UnicodeError, LookupError) as error:
                raise InputError(f"{stem.name} is not {encoding} text: {error}") from None
    return paths[0], paths[1]


def _checked(text: object, name: str) -> list[str]:
    lines: list[Any] = list(text) if isinstance(text, Iterable) else [text]
    for number, line in enumerate(lines, 1):
        if not isinstance(line, str):
            raise InputError(f"{name}, line {number}, is {type(line).__name__}; give strings")
    return lines
