"""The stored corrections of each language pair, and the weights that were learned from them."""

import sqlite3
from collections.abc import Iterable, Sequence

from rapidfuzz import fuzz, process

from unabridged.serve.store import rows
from unabridged.serve.store.database import Database
from unabridged.serve.store.records import Correction, LanguagePair, Memory
from unabridged.text.languages import Language
from unabridged.text.sentences import split_sentences
from unabridged.text.words import tidy

ALIKE = 60
"""The similarity, out of 100, from which a correction bears on another segment."""

_COLUMNS = "id, original, translation, document, number"
_FEW_SENTENCES = 50


class Corrections:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, pair: LanguagePair, original: str, translation: str) -> None:
        with self._database.writing() as db:
            insert(db, pair, original, translation)

    def after(self, pair: LanguagePair, last: int = 0) -> list[Correction]:
        """The corrections since the one with that id, oldest first."""
        with self._database.reading() as db:
            return _after(db, pair, last)

    def revision(self, pair: LanguagePair) -> int:
        """Rises when a correction is withdrawn, or the glossary changes."""
        with self._database.reading() as db:
            return rows.revision_of(db, pair)

    def memories(self) -> list[Memory]:
        with self._database.reading() as db:
            found = db.execute(
                "SELECT source, target, count(*) AS corrections FROM corrections GROUP BY 1, 2"
            )
            return [Memory(**row) for row in found]

    def forget(self, pair: LanguagePair) -> None:
        """Withdraw them all. The adapted weights had a hand in every machine translation."""
        with self._database.writing() as db:
            if not (forgotten := _after(db, pair, 0)):
                return
            db.execute("DELETE FROM corrections WHERE source = ? AND target = ?", pair)
            retract(db, pair, forgotten)
            for row in rows.machine_rows(db, pair):
                rows.make_due(db, row["document"], row["number"], rows.SWEEP)

    def adaptation(self, pair: LanguagePair, model: str) -> tuple[int, bytes] | None:
        """The last correction that the stored weights reflect, and those weights."""
        with self._database.reading() as db:
            row = db.execute(
                "SELECT learned, content FROM adaptations"
                " WHERE source = ? AND target = ? AND model = ?",
                (*pair, model),
            ).fetchone()
        return (row["learned"], row["content"]) if row else None

    def keep_adaptation(
        self, pair: LanguagePair, model: str, revision: int, learned: int, content: bytes
    ) -> None:
        """Nothing is kept if a correction may have been withdrawn since that revision."""
        with self._database.writing() as db:
            if rows.revision_of(db, pair) == revision:
                values = (*pair, model, learned, content)
                db.execute("REPLACE INTO adaptations VALUES (?, ?, ?, ?, ?)", values)


def insert(
    db: sqlite3.Connection,
    pair: LanguagePair,
    original: str,
    translation: str,
    document: str | None = None,
    number: int | None = None,
) -> None:
    db.execute(
        "INSERT INTO corrections (source, target, original, translation, document, number)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (*pair, original, translation, document, number),
    )


def remove(db: sqlite3.Connection, document: str, number: int) -> list[Correction]:
    """Delete a segment's correction, if it has one. The caller must `retract` what this gives."""
    own = "FROM corrections WHERE document = ? AND number = ?"
    found = db.execute(f"SELECT {_COLUMNS} {own}", (document, number)).fetchall()
    db.execute(f"DELETE {own}", (document, number))
    return [Correction(*row) for row in found]


def retract(db: sqlite3.Connection, pair: LanguagePair, deleted: Sequence[Correction]) -> None:
    """Undo what deleted corrections did to the stored weights and to machine translations.

    A translation that reused one is emptied at once, so that it can be neither read nor
    downloaded. One that was only drawn towards one stands until it has been made again.
    """
    if not deleted:
        return
    rows.revise(db, pair)
    db.execute(
        "DELETE FROM adaptations WHERE source = ? AND target = ? AND learned >= ?",
        (*pair, min(one.id for one in deleted)),
    )
    standing = {(one.original, one.translation) for one in _after(db, pair, 0)}
    gone = {(one.original, one.translation) for one in deleted} - standing
    originals = [original for original, _ in gone]
    source, target = pair.languages
    sources = _sentences(originals, source)
    targets = _sentences((translation for _, translation in gone), target)
    for document, number, plain, match in rows.machine_rows(db, pair) if gone else ():
        if _shares(plain, sources, source):
            entry = rows.entry_of(rows.segment_row(db, document, number))
            if _shares(entry.segment.plain(entry.text), targets, target):
                _empty(db, document, number)
        if match and process.extractOne(plain, originals, scorer=fuzz.ratio, score_cutoff=ALIKE):
            rows.make_due(db, document, number, rows.RELATED)


def _after(db: sqlite3.Connection, pair: LanguagePair, last: int) -> list[Correction]:
    query = f"SELECT {_COLUMNS} FROM corrections WHERE source = ? AND target = ? AND id > ?"
    return [Correction(*row) for row in db.execute(f"{query} ORDER BY id", (*pair, last))]


def _sentences(texts: Iterable[str], language: Language) -> set[str]:
    """The memory reuses the sentences of a correction singly too."""
    return {tidy(one) for text in texts for one in (text, *split_sentences(text, language))} - {""}


def _shares(text: str, sentences: set[str], language: Language) -> bool:
    # Looking for a few sentences is far quicker than splitting every segment.
    if len(sentences) <= _FEW_SENTENCES and not any(map(tidy(text).__contains__, sentences)):
        return False
    return not sentences.isdisjoint(_sentences([text], language))


def _empty(db: sqlite3.Connection, document: str, number: int) -> None:
    db.execute(
        "UPDATE segments SET text = '', state = 'waiting', findings = '{}', dismissed = '[]',"
        " unjudged = 0, due = ?, clock = ? WHERE document = ? AND number = ?",
        (rows.RELATED, rows.tick(db, document), document, number),
    )
