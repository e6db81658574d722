"""The glossary of each language pair, as reviewers add to it."""

import sqlite3

from unabridged.serve.http.errors import NotFound
from unabridged.serve.store import rows
from unabridged.serve.store.database import Database
from unabridged.serve.store.records import LanguagePair, Term
from unabridged.translate.adapt.glossary import Glossary


class Terms:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Term]:
        with self._database.reading() as db:
            return [Term(**row) for row in db.execute("SELECT * FROM terms ORDER BY id")]

    def add(self, pair: LanguagePair, original: str, translation: str) -> None:
        """It replaces an earlier entry. A term without a translation is kept as it is."""
        [entry] = Glossary({original: translation}).entries()
        with self._database.writing() as db:
            db.execute(
                "REPLACE INTO terms (source, target, original, translation) VALUES (?, ?, ?, ?)",
                (*pair, *entry),
            )
            _apply(db, pair, *entry)

    def delete(self, term: int) -> None:
        with self._database.writing() as db:
            query = "SELECT source, target, original, translation FROM terms WHERE id = ?"
            if (row := db.execute(query, (term,)).fetchone()) is None:
                raise NotFound("There is no such term; it may have been deleted")
            db.execute("DELETE FROM terms WHERE id = ?", (term,))
            _apply(db, LanguagePair(*row[:2]), *row[2:])


def _apply(db: sqlite3.Connection, pair: LanguagePair, original: str, translation: str) -> None:
    """Have the untouched segments that hold the term translated again."""
    rows.revise(db, pair)
    glossary = Glossary({original: translation})
    # Most segments fail this test, which is far quicker than the glossary's own.
    start = original.casefold().replace("’", "'").replace("'", " ").split()[0]
    for document, number, plain, _ in rows.machine_rows(db, pair):
        if start in plain.casefold() and glossary.find(plain):
            rows.make_due(db, document, number, rows.RELATED)
