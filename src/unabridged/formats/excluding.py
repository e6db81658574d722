"""What `--exclude` and `.gitignore` take out of a run: files, and the keys of catalogues."""

import fnmatch
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from unabridged.errors import ConfigError
from unabridged.formats.document import Changes, Document, Passage

_BELOW = ("", ".*", " [[]*", " #*")


class Exclusions:
    """Of the files in a folder."""

    def __init__(self, folder: Path, patterns: Sequence[str]) -> None:
        self._folder = folder = Path(os.path.abspath(folder))  # noqa: PTH100
        try:
            self._excluded = GitIgnoreSpec.from_lines(patterns)
        except ValueError as error:
            raise ConfigError(f"--exclude: {error}; write it as in a .gitignore") from None
        self._rules = cache(_rules_in)
        above = [folder, *folder.parents]
        top = next((n for n, one in enumerate(above) if (one / ".git").exists()), 0)
        # A folder that was named is wanted, though it be ignored, as a built site is.
        self._outer = [one for one in above[1 : top + 1] if not self._verdict(one, folder, True)]

    def reason(self, relative: Path, is_folder: bool) -> str:
        """Empty if it is wanted. As in git, the nearest `.gitignore` that names it decides."""
        if self._excluded.match_file(relative.as_posix() + "/" * is_folder):
            return "--exclude"
        holders = [*(self._folder / one for one in relative.parents), *self._outer]
        verdicts = (self._verdict(one, self._folder / relative, is_folder) for one in holders)
        return ".gitignore" * bool(next((one for one in verdicts if one is not None), False))

    def _verdict(self, holder: Path, path: Path, is_folder: bool) -> bool | None:
        name = path.relative_to(holder).as_posix() + "/" * is_folder
        return self._rules(holder).check_file(name).include


def _rules_in(folder: Path) -> GitIgnoreSpec:
    try:
        text = (folder / ".gitignore").read_text("utf-8-sig", "surrogateescape")
    except OSError:
        text = ""
    return GitIgnoreSpec.from_lines(filter(_is_rule, text.splitlines()))


def _is_rule(line: str) -> bool:
    """git passes over a line that it cannot read."""
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def without_keys(document: Document, patterns: Sequence[str]) -> Document:
    """A key takes along those below it, and the cases of its plural."""
    pattern = re.compile(
        "|".join(fnmatch.translate(one + end) for one in patterns for end in _BELOW)
    )
    wanted = [not pattern.match(one.key) for one in document.segments]
    pairs = list(zip(document.segments, wanted, strict=True))

    def write(changes: Changes) -> bytes:
        rest = iter(changes)
        return document.write([next(rest) if own else None for own in wanted])

    kept = [Passage(one.key, one.plain(), "--exclude") for one, own in pairs if not own]
    return replace(
        document,
        segments=[one for one, own in pairs if own],
        write=write,
        kept=[*document.kept, *kept],
        left_out=[one for one in document.left_out if not pattern.match(one.key)],
    )
