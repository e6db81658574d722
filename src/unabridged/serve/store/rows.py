"""Reading and writing single rows, within a transaction that the caller holds."""

import json
import sqlite3

from unabridged.formats import Segment
from unabridged.serve.http.errors import NotFound
from unabridged.serve.store.records import Entry, Findings, LanguagePair

# Why a segment awaits the model, the most pressing last.
SWEEP, UNTRANSLATED, RELATED = 1, 2, 3


def pair_of(db: sqlite3.Connection, document: str) -> LanguagePair:
    row = db.execute("SELECT source, target FROM documents WHERE id = ?", (document,)).fetchone()
    if row is None:
        raise NotFound("There is no such document; it may have been deleted")
    return LanguagePair(*row)


def segment_row(db: sqlite3.Connection, document: str, number: int) -> sqlite3.Row:
    query = "SELECT * FROM segments WHERE document = ? AND number = ?"
    row: sqlite3.Row | None = db.execute(query, (document, number)).fetchone()
    if row is None:
        raise NotFound("The document has no such segment")
    return row


def machine_rows(db: sqlite3.Connection, pair: LanguagePair) -> list[sqlite3.Row]:
    """The translations that nobody has touched, in all the pair's documents."""
    return db.execute(
        "SELECT document, number, plain, json_extract(findings, '$.match') AS match"
        " FROM documents JOIN segments ON document = id"
        " WHERE source = ? AND target = ? AND state = 'machine'",
        pair,
    ).fetchall()


def entry_of(row: sqlite3.Row) -> Entry:
    return Entry(
        number=row["number"],
        segment=Segment.model_validate_json(row["segment"]),
        text=row["text"],
        state=row["state"],
        version=row["version"],
        findings=Findings.model_validate_json(row["findings"]),
        dismissed=json.loads(row["dismissed"]),
        clock=row["clock"],
    )


def findings_json(findings: Findings) -> str:
    return findings.model_dump_json(exclude_defaults=True)


def make_due(db: sqlite3.Connection, document: str, number: int, why: int) -> None:
    """Have a machine translation made again, unless a person has vouched for it."""
    db.execute(
        "UPDATE segments SET due = max(due, ?)"
        " WHERE document = ? AND number = ? AND state = 'machine' AND dismissed = '[]'",
        (why, document, number),
    )


def tick(db: sqlite3.Connection, document: str) -> int:
    db.execute("UPDATE documents SET clock = clock + 1 WHERE id = ?", (document,))
    row = db.execute("SELECT clock FROM documents WHERE id = ?", (document,)).fetchone()
    return int(row[0]) if row else 0


def revision_of(db: sqlite3.Connection, pair: LanguagePair) -> int:
    query = "SELECT revision FROM revisions WHERE source = ? AND target = ?"
    row = db.execute(query, pair).fetchone()
    return int(row[0]) if row else 0


def revise(db: sqlite3.Connection, pair: LanguagePair) -> None:
    db.execute("REPLACE INTO revisions VALUES (?, ?, ?)", (*pair, revision_of(db, pair) + 1))
