"""The stored corrections of each language pair, and the weights that were learned from them."""

import sqlite3

from unabridged.serve.store.database import Database
from unabridged.serve.store.records import Correction, LanguagePair, Memory


class Corrections:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, pair: LanguagePair, original: str, translation: str) -> None:
        with self._database.writing() as db:
            insert_correction(db, pair, original, translation)

    def after(self, pair: LanguagePair, last: int = 0) -> list[Correction]:
        """The corrections since the one with that id, oldest first."""
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT id, original, translation, document, number FROM corrections"
                " WHERE source = ? AND target = ? AND id > ? ORDER BY id",
                (*pair, last),
            )
            return [Correction(*row) for row in rows]

    def memories(self) -> list[Memory]:
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT source, target, count(*) AS corrections FROM corrections GROUP BY 1, 2"
            )
            return [Memory(**row) for row in rows]

    def forget(self, pair: LanguagePair) -> None:
        with self._database.writing() as db:
            db.execute("DELETE FROM corrections WHERE source = ? AND target = ?", pair)
            db.execute("DELETE FROM adaptations WHERE source = ? AND target = ?", pair)

    def adaptation(self, pair: LanguagePair, model: str) -> tuple[int, bytes] | None:
        """The last correction that the stored weights reflect, and those weights."""
        with self._database.reading() as db:
            row = db.execute(
                "SELECT learned, content FROM adaptations"
                " WHERE source = ? AND target = ? AND model = ?",
                (*pair, model),
            ).fetchone()
        return (row["learned"], row["content"]) if row else None

    def keep_adaptation(self, pair: LanguagePair, model: str, learned: int, content: bytes) -> None:
        """Nothing is kept if the pair's corrections have been forgotten meanwhile."""
        with self._database.writing() as db:
            db.execute(
                "REPLACE INTO adaptations SELECT ?1, ?2, ?3, ?4, ?5 WHERE EXISTS"
                " (SELECT * FROM corrections WHERE source = ?1 AND target = ?2 AND id <= ?4)",
                (*pair, model, learned, content),
            )


def insert_correction(
    db: sqlite3.Connection,
    pair: LanguagePair,
    original: str,
    translation: str,
    document: str | None = None,
    number: int | None = None,
) -> None:
    """It takes the place of the segment's earlier correction, under a new id."""
    db.execute(
        "REPLACE INTO corrections (source, target, original, translation, document, number)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (*pair, original, translation, document, number),
    )
