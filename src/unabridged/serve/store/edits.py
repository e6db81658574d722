"""Saving what people write: drafts, accepted translations and dismissed flags."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from unabridged.formats import Segment
from unabridged.serve.http.schemas import Text
from unabridged.serve.store import corrections, rows
from unabridged.serve.store.database import Database
from unabridged.serve.store.records import Correction, Entry, Findings, LanguagePair, State

Name = Annotated[str, Field(pattern=r"^\w{0,40}$")]
Count = Annotated[int, Field(ge=0, le=2**53)]
Check = Callable[[LanguagePair, Entry, str], Findings]
"""The quick findings of an entry's new text."""


class Edit(BaseModel):
    text: Text
    version: Count = Field(description="That of the entry from which the edit began.")
    accept: bool = Field(False, description="Without this it is a draft, and teaches nothing.")


class TextEdit(Edit):
    """An edit from a client that goes on typing without waiting for answers."""

    number: Count
    revert: bool = Field(False, description="The text is the machine's again, as after an undo.")
    writer: Name = Field("", description="A name that the client has made up for itself.")
    seen: dict[Name, Count] = Field(
        {},
        description="The last edit of each writer that this text builds on, counting this one. "
        "Their saves since `version` are no conflict.",
    )

    @property
    def sequence(self) -> int:
        return self.seen.get(self.writer, 0)


class FlagEdit(BaseModel):
    number: Count
    flag: Name
    dismissed: bool


class Saved(BaseModel):
    entry: Entry
    conflict: bool = Field(description="Someone else saved first, so the edit was not stored.")


def trimmed(segment: Segment, text: str) -> str:
    """Without stray space at its ends. gettext refuses a line break that the source lacks."""
    if text == segment.translation or segment.source != segment.source.strip():
        return text
    return text.strip()


class Edits:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(
        self, document: str, edits: Sequence[TextEdit | FlagEdit], check: Check
    ) -> list[Saved]:
        """Store them in one transaction. What cannot be accepted is still kept, as a draft."""
        with self._database.writing() as db:
            saving = _Saving(db, document, check)
            conflicts = [not saving.apply(edit) for edit in edits]
            corrections.retract(db, saving.pair, saving.withdrawn)
            saving.fill_equal_segments()
            return [
                Saved(entry=saving.entry(edit.number), conflict=conflict)
                for edit, conflict in zip(edits, conflicts, strict=True)
            ]


class _Saving:
    def __init__(self, db: sqlite3.Connection, document: str, check: Check) -> None:
        self.pair = rows.pair_of(db, document)
        self.withdrawn: list[Correction] = []
        self._db, self._document, self._check = db, document, check
        self._clock = rows.tick(db, document)
        self._accepted: list[int] = []

    def entry(self, number: int) -> Entry:
        return rows.entry_of(rows.segment_row(self._db, self._document, number))

    def apply(self, edit: TextEdit | FlagEdit) -> bool:
        """False if it is in conflict with what someone else has saved."""
        row = rows.segment_row(self._db, self._document, edit.number)
        current = rows.entry_of(row)
        if isinstance(edit, FlagEdit):
            flags = {*current.dismissed} - {edit.flag} | ({edit.flag} if edit.dismissed else set())
            # The dismissal is of this text, and must not hide a fault of the model's next.
            due = 0 if flags and current.state == "machine" else row["due"]
            self._update(edit.number, dismissed=json.dumps(sorted(flags)), due=due)
            return True
        if edit.writer and edit.writer == row["writer"] and edit.sequence <= row["sequence"]:
            return True  # it is a repeat, or a later edit has overtaken it
        text = trimmed(current.segment, edit.text) if edit.accept else edit.text
        accepted = edit.accept and not current.segment.problem(text)
        follows = row["writer"] and edit.seen.get(row["writer"], -1) >= row["sequence"]
        if edit.version != current.version and not follows:
            if text != current.text:
                return False
            if not accepted or current.state == "accepted":
                return True
        state: State = "accepted" if accepted else "machine" if edit.revert else "draft"
        self._write(current, text, state, edit)
        return True

    def fill_equal_segments(self) -> None:
        """Give each accepted text to the untouched segments that have the same source."""
        accepted = [one for one in map(self.entry, self._accepted) if one.state == "accepted"]
        by_source = {_likeness(one.segment): one for one in accepted}
        plains = json.dumps([one.segment.plain() for one in accepted])
        query = (
            "SELECT * FROM segments WHERE document = ? AND state IN ('machine', 'waiting')"
            " AND plain IN (SELECT value FROM json_each(?))"
        )
        equal = self._db.execute(query, (self._document, plains)).fetchall() if accepted else []
        for entry in map(rows.entry_of, equal):
            if model := by_source.get(_likeness(entry.segment)):
                findings = rows.findings_json(Findings(flags=model.findings.flags, match=1))
                filled = {"text": model.text, "state": "machine", "findings": findings}
                self._update(entry.number, due=0, unjudged=True, **filled)

    def _write(self, current: Entry, text: str, state: State, edit: TextEdit) -> None:
        self._update(
            current.number,
            text=text,
            state=state,
            version=current.version + 1,
            findings=rows.findings_json(self._check(self.pair, current, text)),
            due=0,
            unjudged=True,
            writer=edit.writer,
            sequence=edit.sequence,
        )
        place, plain = (self._document, current.number), current.segment.plain
        self.withdrawn += corrections.remove(self._db, *place)
        if state == "accepted":
            self._accepted.append(current.number)
            if plain().strip() and plain(text).strip():
                corrections.insert(self._db, self.pair, plain(), plain(text), *place)

    def _update(self, number: int, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self._db.execute(
            f"UPDATE segments SET {assignments}, clock = ? WHERE document = ? AND number = ?",
            (*columns.values(), self._clock, self._document, number),
        )


def _likeness(segment: Segment) -> tuple[str, str | None, int | None]:
    """Plural forms may share a source, and are not equal. The page has the same rule."""
    return segment.source, segment.syntax, segment.count
