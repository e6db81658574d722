"""One file's update: which segments need the model, and the output once they are translated."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from unabridged.errors import InputError
from unabridged.formats.document import Change, Document, InputFile
from unabridged.formats.merge import earlier, streams
from unabridged.formats.merge.corrections import Earlier, text_of
from unabridged.formats.merge.earlier import Inheritance, input_digest, read_back, words
from unabridged.formats.merge.files import JsonMerge, TextMerge
from unabridged.formats.merge.outlines import merge_by_key
from unabridged.formats.merge.packages import PackageMerge, hollowed, is_package
from unabridged.formats.merge.record import Attachments, Record, Written, digest
from unabridged.formats.opening import Format
from unabridged.formats.segment import Segment, Target
from unabridged.translate.result import Translation

_KEYS_NAMED = 5


@dataclass(frozen=True, slots=True)
class Outcome:
    segment: Segment
    target: Target
    status: Literal["new", "kept", "reviewed", "deleted"]
    translation: Translation | None = None
    """What the model made, if it is new."""

    @property
    def flags(self) -> Sequence[str]:
        """What is still to be checked."""
        return () if self.target.reviewed or self.status == "deleted" else self.target.flags


@dataclass(frozen=True)
class Merged:
    data: bytes
    outcomes: list[Outcome]
    record: Record
    attachments: Attachments
    loss: str
    """What of a person's work the old output has and `data` lacks. Empty if nothing."""


class Update:
    """Needs no model until `merged`. A damaged output is refused at once."""

    def __init__(
        self,
        file: InputFile,
        kind: Format,
        document: Document,
        output: InputFile | None,
        record: Record | None,
    ) -> None:
        self._file, self._kind, self._output = file, kind, output
        self._languages = f"{file.source} {file.target}"
        self._lines: streams.Corrections | None = None
        self._record = record
        self.inherited = self._inherit(document) if output else Inheritance(document)

    def wanted(self, settings: Container[str]) -> list[int]:
        """The places that need translating. Under other `settings`, all of the machine's do."""
        redo, carried = self._file.options.redo, self.inherited.carried
        is_stale = bool(self._record and self._record.settings not in settings)

        def is_wanted(segment: Segment, old: Earlier | None) -> bool:
            if old is None:
                return segment.translation is None or bool(redo and not segment.reviewed)
            if old.layout != "same" or self._is_reviewed(old):
                return False
            is_outdated = is_stale or "failed" in old.flags or "source_changed" in old.flags
            return bool(redo) or (not old.by_hand and is_outdated)

        return [
            place
            for place, segment in enumerate(self.inherited.document.segments)
            if redo == "all" or is_wanted(segment, carried.get(place))
        ]

    def merged(self, made: Mapping[int, Translation], settings: str) -> Merged:
        inherited, file = self.inherited, self._file
        outcomes, changes, written = [], [], []
        for place, segment in enumerate(inherited.document.segments):
            old = None if place in made else inherited.carried.get(place)
            outcome = self._outcome(segment, old, made.get(place))
            if place in inherited.deleted:
                outcome = replace(outcome, status="deleted")
            is_given = segment.translation is not None and place not in made
            outcomes.append(outcome)
            changes.append(None if is_given else Change(outcome.segment, *outcome.target))
            written.append(
                Written.model_construct(
                    key=segment.key,
                    source="" if is_given and not old else digest(segment.source),
                    hints=tuple(tag.hint for tag in segment.tags),
                    text=outcome.target.text,
                    reviewed=bool(old and old.by_hand),
                    flags=tuple(outcome.target.flags),
                )
            )
        rendered = inherited.document.write(changes)
        data, lost = self._with_edits(rendered, not made, [one.key for one in written])
        typed = inherited.typed & words(data) if inherited.typed else frozenset()
        record = Record(
            languages=self._languages,
            settings=settings,
            input=input_digest(file),
            segments=written,
            edited=data != rendered or bool(typed),
            kind=self._kind.name,
            chosen_format=file.options.format,
            columns=file.options.columns,
            exclude=file.options.exclude,
            linked=tuple(sorted(file.linked)),
            encoding=file.encoding,
            typed=sorted(word.decode("latin-1") for word in typed),
        )
        kept = {"output": data} if self._kind.kind == "bilingual" else {"source": file.data}
        redone = (inherited.carried.get(place) for place in made)
        keys = [*inherited.unplaced, *(old.key for old in redone if old and old.by_hand)]
        loss = _loss(keys, lost or typed != inherited.typed)
        return Merged(data, outcomes, record, {k: [hollowed(v)] for k, v in kept.items()}, loss)

    def _inherit(self, document: Document) -> Inheritance:
        file, kind, output, record = self._file, self._kind, self._output, self._record
        assert output
        is_usable = not record or (
            record.languages == self._languages and record.kind in ("", kind.name, streams.KIND)
        )
        if file.options.redo == "all" or not is_usable or (not record and kind.kind == "document"):
            self._record = None
            # A catalogue of several languages is its own output for each in turn.
            is_own_source = output.data == file.data and file.options.redo != "all"
            is_ours = record and record.is_all_ours(digest(output.data))
            return Inheritance(document, at_risk=not (is_own_source or is_ours))
        if record and record.kind == streams.KIND:
            self._record = None
            inherited, self._lines = streams.inherit(file, kind, document, output, record)
            return inherited
        if kind.kind == "bilingual":
            return earlier.from_bilingual(file, kind, document, output, record)
        return earlier.from_monolingual(file, kind, document, output, record)

    def _is_reviewed(self, old: Earlier) -> bool:
        if self._kind.kind == "bilingual":
            return bool(old.found and old.found.reviewed and old.flags == old.found.flags)
        return old.by_hand and not old.flags

    def _outcome(self, segment: Segment, old: Earlier | None, made: Translation | None) -> Outcome:
        if made:
            return Outcome(segment, Target(made.text, False, made.flags), "new", made)
        if segment.translation is not None or old is None:
            given = Target(text_of(segment), segment.reviewed, segment.flags)
            return Outcome(segment, given, "reviewed" if segment.reviewed else "kept")
        segment, text = old.fitted(segment, self._kind.kind == "document")
        is_reviewed = self._is_reviewed(old)
        target = Target(text, is_reviewed, () if is_reviewed else old.flags)
        if old.layout == "deleted":
            return Outcome(segment, target, "deleted")
        return Outcome(segment, target, "reviewed" if is_reviewed and old.found else "kept")

    def _with_edits(self, rendered: bytes, is_idle: bool, keys: list[str]) -> tuple[bytes, bool]:
        """The new file with the output's edits beyond its segments, and whether any is lost."""
        base, output, record = self.inherited.base, self._output, self._record
        if self._lines:
            return self._lines.over(rendered), self._lines.lost
        if output and record and is_idle and _has_same_source(record, self._file):
            return output.data, False
        if base is None or output is None:
            return rendered, self.inherited.at_risk
        try:
            reopen = partial(earlier.reopened, self._file, self._kind, keys=keys)
            versions = base, output.data, rendered
            if self.inherited.document.outline and (merged := merge_by_key(versions, reopen)):
                return merged
            data, lost = self._three_way(base, output.data, rendered)
            if data != output.data:
                self._check(data, base, rendered, keys)
        except InputError:
            return rendered, True
        return data, lost

    def _three_way(self, base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
        if is_package(theirs):
            if self._kind.tabular:  # a workbook's parts refer to one another by position
                return theirs, True
            return (package := PackageMerge()).file(base, ours, theirs), package.lost
        old, own, new = (JsonMerge.parse(data) for data in (base, ours, theirs))
        if old and own and new:
            tree = JsonMerge(adopting=self._record is None)
            return tree.file(old, own, new), tree.lost
        return (text := TextMerge()).file(base, ours, theirs), text.lost

    def _check(self, merged: bytes, base: bytes, rendered: bytes, keys: Sequence[str]) -> None:
        """Refuse a merge that cannot be read, or that hides new text, as in a comment."""
        found = read_back(self._file, self._kind, merged, keys)
        if self._kind.kind == "keyed":
            if len({one.key for one in found}) < len(found) and len(set(keys)) == len(keys):
                raise InputError("a key is there twice")
            return
        new, old = (read_back(self._file, self._kind, data, keys) for data in (rendered, base))
        if _words(new) - _words(old) - _words(found):
            raise InputError("new text is hidden")


def _has_same_source(record: Record, file: InputFile) -> bool:
    was = record.input, record.exclude, frozenset(record.linked)
    return was == (input_digest(file), file.options.exclude, file.linked)


def _words(segments: Sequence[Segment]) -> set[bytes]:
    return words(" ".join(one.plain(text_of(one)) for one in segments).encode())


def _loss(keys: Sequence[str], other_edits: bool) -> str:
    named = ", ".join(keys[:_KEYS_NAMED]) + ", …" * (len(keys) > _KEYS_NAMED)
    if keys:
        return f"what was written by hand for {named} is replaced, or its source is gone"
    return "it has text or edits that the new translation lacks" * other_edits
