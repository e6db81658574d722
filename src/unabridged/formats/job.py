"""Translating one file into another: only what is new, and with nothing of a person's lost."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from unabridged.errors import InputError
from unabridged.formats.document import Document, InputFile
from unabridged.formats.merge import record
from unabridged.formats.merge.record import (
    OutputChanged,
    blocks,
    digest,
    is_packed,
    keep_backup,
    look_at,
)
from unabridged.formats.merge.update import Merged, Outcome, Update
from unabridged.formats.opening import MAX_FILE_BYTES, Format, format_of, output_name, read
from unabridged.formats.options import FileOptions
from unabridged.formats.translating import translate_document
from unabridged.formats.unsupported import refuse_if_known
from unabridged.text.languages import Language
from unabridged.text.output import check_apart, is_stream, real, write_binary
from unabridged.translate.inputs import Progress, no_progress
from unabridged.translate.options import TranslateOptions
from unabridged.translate.result import Translation

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator

ProgressBar = Callable[[int], AbstractContextManager[Progress]]
"""Given the number of segments to translate."""


class NotOurs(InputError):
    """The output is there already, and we have no record of writing it."""


def no_bar(_: int) -> AbstractContextManager[Progress]:
    return nullcontext(no_progress)


class Run:
    """A translator with its options, for any number of files."""

    def __init__(
        self, translator: "Translator", options: TranslateOptions, bar: ProgressBar = no_bar
    ) -> None:
        self.translator, self.options, self.bar = translator, options, bar
        chosen = options.replace(nbest=1).model_dump(exclude_defaults=True)
        self.settings = digest(repr((translator.fingerprint(), chosen)))
        self.same_settings = {self.settings}
        if not (chosen or translator.via or translator.glossary.entries() or translator.memory):
            # A record of version 1 knew a model by the name that was given, if any was.
            names = [name := translator.backend.name, *[None] * ("opus-mt" in name)]
            self.same_settings |= {digest(repr((one, [{}, {}, {}], []))) for one in names}


@dataclass(frozen=True)
class FileResult:
    file: Path
    output: Path | None
    data: bytes
    """The translated file."""
    document: Document
    outcomes: list[Outcome]
    backup: Path | None = None
    """Where the earlier output is, if it held a person's work that has no place in this one."""


@dataclass(frozen=True)
class FilePlan:
    file: Path
    document: Document
    wanted: list[int]
    """The places of the segments that need the model."""


class FileJob:
    """A file and its earlier output, read and understood. No model is needed before `run`."""

    def __init__(self, path: Path, file: InputFile, kind: Format, output: Path | None) -> None:
        self.path, self.file, self.kind, self.output = path, file, kind, output
        self._in_place = bool(output and real(output) == real(path))
        self._disposable = {"", *([] if self._in_place else [digest(file.data)])}
        """The digests of outputs that are nobody's work, such as a copy of the source."""
        self.document = read(file)

    @classmethod
    def open(
        cls,
        path: Path,
        output: Path | None,
        languages: tuple[Language, Language],
        options: FileOptions,
        encoding: str | None = None,
        *,
        in_folder: bool = False,
        linked: frozenset[str] = frozenset(),
        copy_digest: str = "",
    ) -> "FileJob":
        """`copy_digest` is that of a copy that an earlier run put in the output's place."""
        if (kind := format_of_path(path, options)) is None:
            refuse_if_known(str(path))
            raise InputError(f"{path}: its format is not known; name it with --format")
        name = str(path.with_suffix("") if is_packed(path) else path)
        file = InputFile(name, _read(path), *languages, options, encoding, in_folder=in_folder)
        file = replace(file, linked=linked, output_suffix=output.suffix.lower() if output else "")
        if output:
            _check_output(path, output, kind, options)
        job = cls(path, file, kind, output)
        job._disposable.add(copy_digest)
        job._read_output()
        return job

    def plan(self) -> FilePlan:
        """What `run` would translate, if its model and options are those of the last run."""
        record = self._seen.record
        wanted = self.update.wanted({record.settings} if record else ())
        return FilePlan(self.path, self.update.inherited.document, wanted)

    def run(self, run: Run) -> FileResult:
        """Translate what is wanted. An edit that is saved meanwhile is merged in too."""
        with run.translator.working_on(self.output):
            return self._run(run)

    def _run(self, run: Run) -> FileResult:
        done: dict[tuple[int, str], Translation] = {}
        while True:
            segments = self.update.inherited.document.segments
            wanted = self.update.wanted(run.same_settings)
            if missing := {n: segments[n] for n in wanted if (n, segments[n].source) not in done}:
                with run.bar(len(missing)) as advance:
                    found = translate_document(run.translator, missing, run.options, advance)
                done |= {(n, segments[n].source): one for n, one in found.items()}
            made = {n: done[n, segments[n].source] for n in wanted}
            merged = self.update.merged(made, run.settings)
            try:
                backup = self._save(self.output, merged) if self.output else None
            except OutputChanged:
                if self._in_place:
                    self.file = replace(self.file, data=_read(self.path))
                    self.document = read(self.file)
                self._read_output()
                continue
            document = self.update.inherited.document
            return FileResult(
                self.path, self.output, merged.data, document, merged.outcomes, backup
            )

    def _read_output(self) -> None:
        self._seen = seen = look_at(self.output)
        earlier = None
        if self.output and (seen.record or seen.digest not in self._disposable):
            encoding = self.file.encoding if self.kind.keeps_encoding else None
            data = _read(self.output, 4 * MAX_FILE_BYTES)
            earlier = replace(self.file, name=str(self.output), data=data, encoding=encoding)
            if not seen.record and not self._may_replace():
                raise NotOurs(
                    f"{self.output} is not known to be ours, so it stays as it is; name another "
                    "output, or give --redo all to move it to a backup"
                )
        self.update = Update(self.file, self.kind, self.document, earlier, seen.record)

    def _may_replace(self) -> bool:
        """A catalogue is added to. A lone `.txt`, which once had no record, is backed up."""
        is_lone_text = is_text_file(self.kind) and not self.file.in_folder
        return self.kind.kind != "document" or is_lone_text or self.file.options.redo == "all"

    def _save(self, output: Path, merged: Merged) -> Path | None:
        if is_stream(output):
            with write_binary(output) as stream:
                stream.write(merged.data)
            return None
        if record.digest_output(output) != self._seen.digest:
            raise OutputChanged
        if digest(merged.data) == self._seen.digest:
            record.save_record(output, merged.record, merged.attachments, self._seen)
            return None
        backup = keep_backup(output, merged.loss) if merged.loss else None
        record.save(output, [merged.data], merged.record, merged.attachments, self._seen)
        return backup


def format_of_path(path: Path, options: FileOptions | None = None) -> Format | None:
    name = path.stem if is_packed(path) else path.name
    return format_of(name, options.format if options else None)


def is_text_file(kind: Format | None) -> bool:
    return bool(kind and kind.lines and not kind.tabular)


def is_larger(path: Path, most: int) -> bool:
    return (len(_read(path, most)) if is_packed(path) else path.stat().st_size) > most


def _check_output(path: Path, output: Path, kind: Format, options: FileOptions) -> None:
    # A catalogue only gains from being translated, so it may be its own output.
    harmless = kind.kind == "bilingual" and options.redo != "all"
    check_apart(output, [] if harmless and output_name(path.name) == path.name else [path])
    if kind.converts_to:
        if output.suffix.lower() not in kind.converts_to:
            raise InputError(
                f"cannot write {output}: a {kind.name.upper()} is translated into another format; "
                f"name a file that ends in {' or '.join(kind.converts_to[:2])}"
            )
        return
    other, own = format_of_path(output), format_of_path(path)
    if other is None or other.name in (kind.name, own and own.name):
        return
    if other.binary or kind.binary or not (is_text_file(other) or is_text_file(kind)):
        raise InputError(
            f"cannot write {output}: formats are not converted; name a {kind.name} file"
        )


def _read(path: Path, most: int = MAX_FILE_BYTES) -> bytes:
    """No more than it takes to tell that a file is too large."""
    data = bytearray()
    for block in blocks(path):
        data += block
        if len(data) > most:
            break
    return bytes(data)
