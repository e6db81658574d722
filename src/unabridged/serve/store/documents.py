"""The stored documents and their segments."""

import json
import secrets
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

from unabridged.formats import Segment
from unabridged.serve.store.backlog import Backlog
from unabridged.serve.store.corrections import Corrections
from unabridged.serve.store.database import Database
from unabridged.serve.store.edits import Edits
from unabridged.serve.store.records import Entry, Findings, LanguagePair, LeftOut, Summary
from unabridged.serve.store.rows import UNTRANSLATED, entry_of, findings_json, pair_of, segment_row
from unabridged.serve.store.terms import Terms

_SUMMARIES = """
    SELECT id, name, source, target, created, documents.clock, count(*) AS segments,
        sum(state = 'waiting') AS waiting, sum(state = 'accepted') AS accepted,
        sum(due > 0) AS due, sum(unjudged) AS unjudged,
        EXISTS (
            SELECT * FROM corrections AS c
            WHERE c.source = documents.source AND c.target = documents.target
                AND c.id > related_cursor
        ) AS learning
    FROM documents JOIN segments ON document = id
"""


class Store:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.corrections, self.terms = Corrections(database), Terms(database)
        self.edits, self.backlog = Edits(database), Backlog(database)

    def add(
        self,
        name: str,
        pair: LanguagePair,
        settings: dict[str, Any],
        content: bytes,
        segments: Sequence[Segment],
        left_out: Sequence[LeftOut],
        findings: Mapping[int, Findings],
    ) -> Summary:
        """`findings` are those of the segments that have been checked already, by number."""
        document = secrets.token_hex(8)
        with self._database.writing() as db:
            [last] = db.execute("SELECT coalesce(max(id), 0) FROM corrections").fetchone()
            db.execute(
                "INSERT INTO documents"
                " (id, name, source, target, settings, related_cursor, sweep_cursor)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                (document, name, *pair, json.dumps(settings), last, last),
            )
            db.execute("INSERT INTO files VALUES (?, ?)", (document, content))
            _extend(db, document, segments, left_out)
            db.executemany(
                "UPDATE segments SET findings = ?, unjudged = 0 WHERE document = ? AND number = ?",
                ((findings_json(own), document, number) for number, own in findings.items()),
            )
            return _summary(db, document)

    def to_read_again(self) -> list[str]:
        with self._database.reading() as db:
            return [row[0] for row in db.execute("SELECT id FROM documents WHERE left_out IS NULL")]

    def extend(
        self, document: str, segments: Sequence[Segment], left_out: Sequence[LeftOut]
    ) -> None:
        with self._database.writing() as db:
            _extend(db, document, segments, left_out)

    def left_out(self, document: str) -> list[LeftOut]:
        with self._database.reading() as db:
            row = db.execute("SELECT left_out FROM documents WHERE id = ?", (document,)).fetchone()
        return [LeftOut(**one) for one in json.loads((row and row[0]) or "[]")]

    def delete(self, document: str) -> None:
        with self._database.writing() as db:
            pair_of(db, document)
            db.execute("DELETE FROM documents WHERE id = ?", (document,))

    def summaries(self) -> list[Summary]:
        with self._database.reading() as db:
            rows = db.execute(f"{_SUMMARIES} GROUP BY id ORDER BY documents.rowid DESC")
            return [Summary(**row) for row in rows]

    def read(self, document: str, since: int = -1) -> tuple[Summary, list[Entry]]:
        """The document, with the segments that changed after its clock showed `since`."""
        with self._database.reading() as db:
            summary = _summary(db, document)
            rows = db.execute(
                "SELECT * FROM segments WHERE document = ? AND clock > ?", (document, since)
            ).fetchall()
        return summary, sorted(map(entry_of, rows), key=lambda entry: entry.number)

    def file(self, document: str) -> tuple[dict[str, Any], bytes]:
        """The settings with which the file was opened, and its bytes."""
        with self._database.reading() as db:
            pair_of(db, document)
            settings, content = db.execute(
                "SELECT settings, content FROM documents JOIN files ON document = id WHERE id = ?",
                (document,),
            ).fetchone()
        return json.loads(settings), content

    def entry(self, document: str, number: int) -> tuple[LanguagePair, Entry]:
        with self._database.reading() as db:
            return pair_of(db, document), entry_of(segment_row(db, document, number))


def _extend(
    db: sqlite3.Connection, document: str, segments: Sequence[Segment], left_out: Sequence[LeftOut]
) -> None:
    [first] = db.execute("SELECT count(*) FROM segments WHERE document = ?", (document,)).fetchone()
    db.executemany(
        "INSERT INTO segments (document, number, segment, plain, text, state, due, unjudged)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        ((document, number, *_first_row(one)) for number, one in enumerate(segments, first)),
    )
    listed = json.dumps([one.model_dump() for one in left_out])
    db.execute("UPDATE documents SET left_out = ? WHERE id = ?", (listed, document))


def _first_row(segment: Segment) -> tuple[str, str, str, str, int, bool]:
    start = segment.model_dump_json(), segment.plain()
    if not segment.translation:
        return *start, "", "waiting", UNTRANSLATED, False
    state = "accepted" if segment.reviewed else "draft"
    return *start, segment.translation, state, 0, not segment.reviewed


def _summary(db: sqlite3.Connection, document: str) -> Summary:
    pair_of(db, document)
    return Summary(**db.execute(f"{_SUMMARIES} WHERE id = ?", (document,)).fetchone())
