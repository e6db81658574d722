"""Reading a glossary from CSV or TSV, with a header or without."""

import logging
from pathlib import Path

from unabridged.errors import InputError
from unabridged.text.languages import Language
from unabridged.text.tables import heading, read_rows
from unabridged.translate.adapt.glossary import Glossary

_SOURCE = {"source", "src", "source_term", "source_text", "term", "original", "from"}
_TARGET = {"target", "tgt", "target_term", "target_text", "translation", "to"}
_NO_TABLES = {".json", ".ods", ".po", ".tbx", ".tmx", ".xls", ".xlsx", ".xml"}
_HEADER_WITHIN = 30


def read_glossary(
    path: Path, source: Language, target: Language, encoding: str = "utf-8"
) -> Glossary:
    """A header names the two columns, or their languages. With none, they are the first two."""
    if (suffix := path.suffix.lower()) in _NO_TABLES:
        remedy = "give it as --memory" if suffix == ".tmx" else "save it as CSV"
        raise InputError(f"{path}: a glossary is CSV or TSV; {remedy}")
    rows = read_rows(path, encoding)
    header, places = [], (0, 1)
    for index, (_, cells) in enumerate(rows[:_HEADER_WITHIN]):
        ours, theirs = _column(cells, source, _SOURCE), _column(cells, target, _TARGET)
        if ours is not None and theirs is not None and ours != theirs:
            header, places, rows = cells, (ours, theirs), rows[index + 1 :]
            break
    else:
        _check_languages(path, rows[0][1] if rows else [], source, target)
    glossary = Glossary()
    for number, cells in rows:
        term, translation = (cells[place] if place < len(cells) else "" for place in places)
        try:
            if len(cells) > max(len(header), 2):
                raise InputError(
                    f"{len(cells)} cells; put quotes around a term that holds the separator, "
                    f"or add a header that names the {source} and {target} columns"
                )
            if cells != header and (term or translation):
                glossary.add(term, translation)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not glossary:
        logging.getLogger("unabridged").warning("warning: %s holds no terms", path)
    return glossary


def _column(cells: list[str], language: Language, names: set[str]) -> int | None:
    headings = [heading(cell) for cell in cells]
    for place, name in enumerate(headings):
        if name in names:
            return place
    codes = [name for name in headings if name.count("_") < 3]
    own = language.best_of(codes)
    return None if own is None else headings.index(own)


def _check_languages(path: Path, first: list[str], source: Language, target: Language) -> None:
    """A first row such as `en,fr` is the header of another pair's glossary."""
    named = [Language.find(cell) for cell in first]
    if len(named) > 1 and all(named) and any(len(cell) == 2 for cell in first):
        raise InputError(
            f"{path}: its columns are {', '.join(first)}, but {source} and {target} are needed; "
            "check --from and --to"
        )
