"""The stored documents and their segments."""

import json
import secrets
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from unabridged.formats import Segment
from unabridged.serve.http.errors import NotFound, Refusal
from unabridged.serve.store.corrections import Corrections, insert_correction
from unabridged.serve.store.database import Database
from unabridged.serve.store.records import Entry, Findings, LanguagePair, Summary

# Why a segment awaits the model, the most pressing last.
SWEEP, UNTRANSLATED, RELATED = 1, 2, 3

_SUMMARIES = """
    SELECT id, name, source, target, created, documents.clock, count(*) AS segments,
        sum(state = 'waiting') AS waiting, sum(state = 'accepted') AS accepted,
        sum(due > 0) AS due, sum(unjudged) AS unjudged,
        EXISTS (
            SELECT * FROM corrections AS c
            WHERE c.source = documents.source AND c.target = documents.target AND c.id > taught
        ) AS learning
    FROM documents JOIN segments ON document = id
"""


class Conflict(Refusal):
    status = 409

    def __init__(self, current: Entry) -> None:
        super().__init__(f"Segment {current.number + 1} was changed elsewhere after you read it")
        self.current = current


class Batch(NamedTuple):
    document: str
    pair: LanguagePair
    entries: list[Entry]


class Unreviewed(NamedTuple):
    number: int
    plain: str
    risk: float


class Store:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.corrections = Corrections(database)

    def add(
        self,
        name: str,
        pair: LanguagePair,
        settings: dict[str, Any],
        content: bytes,
        segments: Sequence[Segment],
    ) -> Summary:
        document = secrets.token_hex(8)
        rows = [(document, number, *_first_row(one)) for number, one in enumerate(segments)]
        with self._database.writing() as db:
            [last] = db.execute("SELECT coalesce(max(id), 0) FROM corrections").fetchone()
            db.execute(
                "INSERT INTO documents (id, name, source, target, settings, taught, swept)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                (document, name, *pair, json.dumps(settings), last, last),
            )
            db.execute("INSERT INTO files VALUES (?, ?)", (document, content))
            db.executemany(
                "INSERT INTO segments"
                " (document, number, segment, plain, text, state, due, unjudged)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                rows,
            )
            return _summary(db, document)

    def delete(self, document: str) -> None:
        with self._database.writing() as db:
            _pair(db, document)
            db.execute("DELETE FROM documents WHERE id = ?", (document,))

    def backlog(self) -> int:
        """How many segments have never been translated."""
        with self._database.reading() as db:
            query = "SELECT count(*) FROM segments WHERE due = ? AND due > 0"
            return int(db.execute(query, (UNTRANSLATED,)).fetchone()[0])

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
        return summary, sorted(map(_entry, rows), key=lambda entry: entry.number)

    def file(self, document: str) -> tuple[dict[str, Any], bytes]:
        """The settings with which the file was opened, and its bytes."""
        with self._database.reading() as db:
            _pair(db, document)
            settings, content = db.execute(
                "SELECT settings, content FROM documents JOIN files ON document = id WHERE id = ?",
                (document,),
            ).fetchone()
        return json.loads(settings), content

    def entry(self, document: str, number: int) -> tuple[LanguagePair, Entry]:
        with self._database.reading() as db:
            return _pair(db, document), _one(db, document, number)

    def save(
        self, document: str, number: int, version: int, text: str, accept: bool, findings: Findings
    ) -> Entry:
        """Store a person's text, unless another save came after the `version` that they saw."""
        state = "accepted" if accept else "draft"
        with self._database.writing() as db:
            pair, current = _pair(db, document), _one(db, document, number)
            if current.version != version:
                # A client that never heard the answer to its save may safely repeat it.
                if (current.text, current.state) == (text, state):
                    return current
                raise Conflict(current)
            db.execute(
                "UPDATE segments SET text = ?, state = ?, version = version + 1, findings = ?,"
                " due = 0, unjudged = ?, clock = ? WHERE document = ? AND number = ?",
                (text, state, _json(findings), not accept, _tick(db, document), document, number),
            )
            plain = current.segment.plain
            if accept and plain(text).strip():
                insert_correction(db, pair, plain(), plain(text), document, number)
            return _one(db, document, number)

    def due(self, most: int, skipped: Collection[str]) -> Batch | None:
        """The most pressing segments that await the model, from a document that is not skipped."""
        with self._database.reading() as db:
            first = db.execute(
                "SELECT document, due FROM segments WHERE due > 0"
                " AND document NOT IN (SELECT value FROM json_each(?)) ORDER BY due DESC LIMIT 1",
                (json.dumps(list(skipped)),),
            ).fetchone()
            if first is None:
                return None
            rows = db.execute(
                "SELECT * FROM segments WHERE document = ? AND due = ? AND due > 0"
                " ORDER BY number LIMIT ?",
                (*first, most),
            )
            return Batch(first["document"], _pair(db, first["document"]), list(map(_entry, rows)))

    def unjudged(self, most: int) -> Batch | None:
        with self._database.reading() as db:
            first = db.execute("SELECT document FROM segments WHERE unjudged LIMIT 1").fetchone()
            if first is None:
                return None
            rows = db.execute(
                "SELECT * FROM segments WHERE document = ? AND unjudged ORDER BY number LIMIT ?",
                (*first, most),
            )
            return Batch(first["document"], _pair(db, first["document"]), list(map(_entry, rows)))

    def put_translations(self, document: str, entries: Iterable[Entry]) -> None:
        """Store the model's texts, except where a person has written meanwhile."""
        with self._database.writing() as db:
            clock = _tick(db, document)
            db.executemany(
                "UPDATE segments SET text = ?, findings = ?, unjudged = ?, state = 'machine',"
                " due = 0, clock = ? WHERE document = ? AND number = ? AND version = 0",
                (
                    (one.text, _json(found), found.quality is None, clock, document, one.number)
                    for one in entries
                    for found in [one.findings]
                ),
            )

    def put_findings(self, document: str, entries: Iterable[Entry]) -> None:
        """Store estimates, except where the text has changed meanwhile."""
        with self._database.writing() as db:
            clock = _tick(db, document)
            db.executemany(
                "UPDATE segments SET findings = ?, unjudged = 0, clock = ?"
                " WHERE document = ? AND number = ? AND text = ? AND unjudged",
                ((_json(one.findings), clock, document, one.number, one.text) for one in entries),
            )

    def cursors(self, document: str) -> tuple[LanguagePair, int, int]:
        """The document's pair, and the last corrections that reached some and all of it."""
        with self._database.reading() as db:
            pair = _pair(db, document)
            query = "SELECT taught, swept FROM documents WHERE id = ?"
            taught, swept = db.execute(query, (document,)).fetchone()
        return pair, taught, swept

    def unreviewed(self, document: str) -> list[Unreviewed]:
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT number, plain, coalesce(json_extract(findings, '$.risk'), 0) FROM segments"
                " WHERE document = ? AND state = 'machine' ORDER BY number",
                (document,),
            )
            return [Unreviewed(*row) for row in rows]

    def make_due(self, document: str, taught: int, related: Iterable[int], sweep: bool) -> None:
        """Have unreviewed segments translated again: these first, and with `sweep` all others."""
        again = "UPDATE segments SET due = max(due, ?) WHERE document = ? AND state = 'machine'"
        with self._database.writing() as db:
            db.executemany(f"{again} AND number = ?", ((RELATED, document, n) for n in related))
            db.execute("UPDATE documents SET taught = ? WHERE id = ?", (taught, document))
            if sweep:
                db.execute(again, (SWEEP, document))
                db.execute("UPDATE documents SET swept = taught WHERE id = ?", (document,))


def _first_row(segment: Segment) -> tuple[str, str, str, str, int, bool]:
    start = segment.model_dump_json(), segment.plain()
    if segment.translation is None:
        return *start, "", "waiting", UNTRANSLATED, False
    state = "accepted" if segment.reviewed else "draft"
    return *start, segment.translation, state, 0, not segment.reviewed


def _pair(db: sqlite3.Connection, document: str) -> LanguagePair:
    row = db.execute("SELECT source, target FROM documents WHERE id = ?", (document,)).fetchone()
    if row is None:
        raise NotFound("There is no such document; it may have been deleted")
    return LanguagePair(*row)


def _summary(db: sqlite3.Connection, document: str) -> Summary:
    _pair(db, document)
    return Summary(**db.execute(f"{_SUMMARIES} WHERE id = ?", (document,)).fetchone())


def _one(db: sqlite3.Connection, document: str, number: int) -> Entry:
    query = "SELECT * FROM segments WHERE document = ? AND number = ?"
    if (row := db.execute(query, (document, number)).fetchone()) is None:
        raise NotFound("The document has no such segment")
    return _entry(row)


def _entry(row: sqlite3.Row) -> Entry:
    return Entry(
        number=row["number"],
        segment=Segment.model_validate_json(row["segment"]),
        text=row["text"],
        state=row["state"],
        version=row["version"],
        findings=Findings.model_validate_json(row["findings"]),
    )


def _json(findings: Findings) -> str:
    return findings.model_dump_json(exclude_defaults=True)


def _tick(db: sqlite3.Connection, document: str) -> int:
    db.execute("UPDATE documents SET clock = clock + 1 WHERE id = ?", (document,))
    row = db.execute("SELECT clock FROM documents WHERE id = ?", (document,)).fetchone()
    return int(row[0]) if row else 0
