"""The backlog: which segments await the model or an estimate, and storing what comes back."""

import json
import sqlite3
from collections.abc import Collection, Iterable
from typing import NamedTuple

from unabridged.serve.store import rows
from unabridged.serve.store.database import Database
from unabridged.serve.store.records import Entry, LanguagePair


class Batch(NamedTuple):
    document: str
    pair: LanguagePair
    revision: int
    entries: list[Entry]


class Unreviewed(NamedTuple):
    number: int
    plain: str
    risk: float


class Backlog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def untranslated(self) -> int:
        with self._database.reading() as db:
            query = "SELECT count(*) FROM segments WHERE due = ? AND due > 0"
            return int(db.execute(query, (rows.UNTRANSLATED,)).fetchone()[0])

    def due(self, most: int, skipped: Collection[str]) -> Batch | None:
        """The most pressing segments that await the model, from a document that is not skipped."""
        with self._database.reading() as db:
            first = db.execute(
                "SELECT document, due FROM segments WHERE due > 0"
                " AND document NOT IN (SELECT value FROM json_each(?)) ORDER BY due DESC LIMIT 1",
                (json.dumps(list(skipped)),),
            ).fetchone()
            return _batch(db, first[0], f"due = {first[1]:d} AND due > 0", most) if first else None

    def unjudged(self, most: int) -> Batch | None:
        with self._database.reading() as db:
            first = db.execute("SELECT document FROM segments WHERE unjudged LIMIT 1").fetchone()
            return _batch(db, first[0], "unjudged", most) if first else None

    def put_translations(self, batch: Batch, entries: Iterable[Entry]) -> None:
        """Store the model's texts, except where a person's has come meanwhile.

        If a correction was withdrawn meanwhile, any of them may reuse it, so all stay due.
        """
        with self._database.writing() as db:
            if rows.revision_of(db, batch.pair) != batch.revision:
                return
            clock = rows.tick(db, batch.document)
            for one in entries:
                findings, unjudged = rows.findings_json(one.findings), one.findings.quality is None
                db.execute(
                    "UPDATE segments SET text = ?, findings = ?, unjudged = ?, state = 'machine',"
                    " due = 0, clock = ? WHERE document = ? AND number = ? AND due > 0",
                    (one.text, findings, unjudged, clock, batch.document, one.number),
                )

    def put_findings(self, batch: Batch, entries: Iterable[Entry]) -> None:
        """Store estimates, except where the text has changed meanwhile."""
        with self._database.writing() as db:
            clock = rows.tick(db, batch.document)
            for one in entries:
                db.execute(
                    "UPDATE segments SET findings = ?, unjudged = 0, clock = ? WHERE document = ?"
                    " AND number = ? AND text = ? AND version = ? AND unjudged",
                    (
                        *(rows.findings_json(one.findings), clock),
                        *(batch.document, one.number, one.text, one.version),
                    ),
                )

    def cursors(self, document: str) -> tuple[LanguagePair, int, int]:
        """The document's pair, and the last corrections that reached some and all of it."""
        with self._database.reading() as db:
            pair = rows.pair_of(db, document)
            query = "SELECT related_cursor, sweep_cursor FROM documents WHERE id = ?"
            related_cursor, sweep_cursor = db.execute(query, (document,)).fetchone()
        return pair, related_cursor, sweep_cursor

    def unreviewed(self, document: str) -> list[Unreviewed]:
        with self._database.reading() as db:
            found = db.execute(
                "SELECT number, plain, coalesce(json_extract(findings, '$.risk'), 0) FROM segments"
                " WHERE document = ? AND state = 'machine' ORDER BY number",
                (document,),
            )
            return [Unreviewed(*row) for row in found]

    def make_due(self, document: str, cursor: int, related: Iterable[int], sweep: bool) -> None:
        """Have unreviewed segments translated again: these first, and with `sweep` all others."""
        with self._database.writing() as db:
            for number in related:
                rows.make_due(db, document, number, rows.RELATED)
            db.execute("UPDATE documents SET related_cursor = ? WHERE id = ?", (cursor, document))
            if sweep:
                db.execute("UPDATE documents SET sweep_cursor = ? WHERE id = ?", (cursor, document))
                db.execute(
                    "UPDATE segments SET due = max(due, ?)"
                    " WHERE document = ? AND state = 'machine' AND dismissed = '[]'",
                    (rows.SWEEP, document),
                )


def _batch(db: sqlite3.Connection, document: str, condition: str, most: int) -> Batch:
    query = f"SELECT * FROM segments WHERE document = ? AND {condition} ORDER BY number LIMIT ?"
    entries = list(map(rows.entry_of, db.execute(query, (document, most))))
    pair = rows.pair_of(db, document)
    return Batch(document, pair, rows.revision_of(db, pair), entries)
