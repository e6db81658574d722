"""Which two columns of a table, or keys of a record, hold the source and the target."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from unabridged.errors import ConfigError
from unabridged.text.languages import Language
from unabridged.text.tables import heading

_ROLES = (("source", "src"), ("target", "tgt", "trg", "translation"))
_AFFIX = re.compile(r"^(text|sentence|translation)_|_(text|sentence)$")
# A language's name or code, and then at most its script and region.
_LANGUAGE = re.compile(r"[a-z]+(_[a-z0-9]{2,4}){0,2}")


@dataclass(frozen=True)
class Sides:
    """What the user said of a corpus's two sides."""

    source: Language | None = None
    target: Language | None = None
    columns: tuple[str, ...] = ()
    """Two headings, keys, or numbers from 1."""

    @staticmethod
    def parse(source: str | None, target: str | None, columns: str | None = None) -> "Sides":
        names = tuple(name.strip() for name in columns.split(",")) if columns else ()
        if names and (len(names) != 2 or names[0] == names[1]):
            raise ConfigError(f"--columns is {columns}; name two, the source's first, as in de,en")
        ours, theirs = (Language.parse(code) if code else None for code in (source, target))
        return Sides(ours, theirs, names)

    @property
    def numbers(self) -> tuple[int, int] | None:
        """The places, from 0, of columns that were given by number."""
        if self.columns and all(name.isdecimal() and int(name) for name in self.columns):
            return int(self.columns[0]) - 1, int(self.columns[1]) - 1
        return None

    def among(self, names: Sequence[str]) -> tuple[int, int] | None:
        """The places of the two sides, by --columns, by language, or as `source` and `target`."""
        labels = [_label(name) for name in names]
        wanted: list[Sequence[str | None]]
        if self.columns and not self.numbers:
            wanted = [[_label(name)] for name in self.columns]
        else:
            tags = [label for label in labels if _LANGUAGE.fullmatch(label)]
            own = [one.best_of(tags) if one else None for one in (self.source, self.target)]
            wanted = [[label] for label in own] if all(own) else list(_ROLES)
        first, second = (
            next((labels.index(label) for label in side if label in labels), None)
            for side in wanted
        )
        return None if first is None or second is None or first == second else (first, second)


def names_languages(cells: Sequence[str]) -> bool:
    """Whether a row is surely a header of languages. "No" and "Ja" are words, and not codes."""
    found = [(cell.strip(), Language.find(cell)) for cell in cells]
    return (
        sum(
            bool(language and cell in (language.name, language.code[:2], language.code[:2].upper()))
            for cell, language in found
        )
        >= 2
    )


def _label(name: str) -> str:
    return _AFFIX.sub("", heading(name))
