"""The record beside an output: its source, and what the machine wrote for each segment.

It is a zip archive of `record.json` and attachments. Version 1 was that JSON alone.
"""

import gzip
import hashlib
import logging
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal, NamedTuple

from pydantic import BaseModel, Field

from unabridged.errors import InputError
from unabridged.text.output import back_up, is_stream, replacing, reporting_failure, write_binary

SUFFIX = ".unabridged"
_INDEX = "record.json"
_BLOCK = 1 << 20

_log = logging.getLogger("unabridged")

Attachments = Mapping[str, Iterable[bytes]]


class OutputChanged(Exception):
    """Someone saved the output after it was read."""


class Written(BaseModel):
    key: str
    source: str
    """A digest. It is empty if the source brought its own translation."""
    hints: tuple[str, ...] = ()
    text: str
    reviewed: bool
    """The text is a person's. With flags, it awaits another look."""
    flags: tuple[str, ...] = ()


class Record(BaseModel):
    format: Literal[1, 2] = 2
    languages: str = ""
    settings: str = ""
    """Digests: of the model and its options, of the input and of the output."""
    input: str = ""
    output: str = ""
    segments: list[Written] = []
    edited: bool = False
    """The output held a person's edits when this was written."""
    kind: str = ""
    """The format's name; `stream` for text translated line for line; `report` for its JSON."""
    chosen_format: str | None = None
    columns: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    linked: tuple[str, ...] = ()
    encoding: str | None = None
    typed: list[str] = []
    """In a bilingual catalogue, the words that people added."""
    staged: str = ""
    replaced: str = ""
    """The end of the name of the file that was to become the output, and the old one's digest."""
    path: Path | None = Field(None, exclude=True)

    def attachment(self, name: str) -> bytes:
        assert self.path
        with _reading(self.path), zipfile.ZipFile(self.path) as archive:
            return archive.read(name)

    def is_all_ours(self, output_digest: str) -> bool:
        """Whether an output with this digest holds nothing that a person did."""
        # Version 1 kept a record through edits only if it took them for corrections.
        corrected = any(one.reviewed and one.source for one in self.segments)
        return output_digest == self.output and not self.edited and not corrected


class Seen(NamedTuple):
    """An output as it was at one moment."""

    digest: str
    """Empty if there is no file, or nothing in it."""
    record: Record | None


def digest(data: bytes | str) -> str:
    raw = data.encode(errors="replace") if isinstance(data, str) else data
    return hashlib.sha256(raw).hexdigest()[:20]


def blocks(path: Path) -> Iterator[bytes]:
    """The content of a plain or `.gz` file."""
    try:
        with gzip.open(path) if is_packed(path) else path.open("rb") as stream:
            while block := stream.read(_BLOCK):
                yield block
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {reason}; check the path and the file") from None


def digest_output(path: Path) -> str:
    whole, size = hashlib.sha256(), 0
    for block in blocks(path) if path.is_file() else ():
        whole.update(block)
        size += len(block)
    return whole.hexdigest()[:20] if size else ""


def look_at(output: Path | None) -> Seen:
    if output is None or is_stream(output) or not (found := digest_output(output)):
        return Seen("", None)
    return Seen(found, _committed(output, found) or _load(record_path(output)))


def has_record(output: Path) -> bool:
    return record_path(output).exists() or _pending_path(output).exists()


def record_path(output: Path) -> Path:
    return output.with_name(f".{os.fsdecode(os.fsencode(output.name)[:240])[:200]}{SUFFIX}")


def keep_backup(output: Path, reason: str) -> Path:
    """It is named before the output is replaced, so that a kill cannot hide it."""
    backup = back_up(output)
    _log.warning("%s: %s. The file is kept as it was in %s.", output, reason, backup)
    return backup


def save(
    output: Path, content: Iterable[bytes], record: Record, attachments: Attachments, seen: Seen
) -> None:
    """Replace the output and its record, so that a failure at any point leaves a pair that match.

    The new record is written first under another name, and counts once the output has changed.
    `record` and `attachments` are read after `content`, which may fill them.
    """
    pending = _pending_path(output)
    with reporting_failure(output):
        _settle(output, bool(_committed(output, seen.digest)))
        record.replaced = seen.digest
        try:
            with replacing(output) as staged:
                record.output = _write(staged, content, output)
                record.staged = "".join(staged.suffixes[-2:])
                try:
                    _write_record(pending, record, attachments, output)
                    if digest_output(output) != seen.digest:
                        raise OutputChanged
                except BaseException:
                    pending.unlink(missing_ok=True)
                    raise
        except BaseException:
            _settle(output, digest_output(output) == record.output)
            raise
        _settle(output, True)


def save_record(output: Path, record: Record, attachments: Attachments, seen: Seen) -> None:
    """For an output that stays as it is."""
    path, record.output = record_path(output), seen.digest
    with reporting_failure(output):
        _settle(output, bool(_committed(output, seen.digest)))
        passing = {"staged", "replaced"}
        same = seen.record and seen.record.model_dump(exclude=passing) == record.model_dump(
            exclude=passing
        )
        if not same or path.stat().st_mode != output.stat().st_mode:
            _write_record(path, record, attachments, output)


def _pending_path(output: Path) -> Path:
    return record_path(output).with_suffix(f"{SUFFIX}-new")


def _committed(output: Path, output_digest: str) -> Record | None:
    """The record of a run that was killed after it had replaced the output."""
    if (record := _load(_pending_path(output))) and output_digest != record.output:
        waiting = any(output.resolve().parent.glob(f".*{record.staged}"))
        return None if waiting or output_digest == record.replaced else record
    return record


def _settle(output: Path, committed: bool) -> None:
    if (pending := _pending_path(output)).exists():
        if committed:
            pending.replace(record_path(output))
        else:
            pending.unlink()


def _write(path: Path, content: Iterable[bytes], output: Path) -> str:
    whole = hashlib.sha256()
    with path.open("wb") as raw, _compressing(raw, output) as stream:
        for block in content:
            whole.update(block)
            stream.write(block)
    return whole.hexdigest()[:20]


def _compressing(raw: IO[bytes], output: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.GzipFile("", "wb", 6, raw, 0) if is_packed(output) else raw


def _write_record(path: Path, record: Record, attachments: Attachments, like: Path) -> None:
    members = {_INDEX: [record.model_dump_json().encode()], **attachments}
    with write_binary(path, like=like) as raw, zipfile.ZipFile(raw, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(member, "w", force_zip64=True) as stream:
                stream.writelines(content)


def _load(path: Path) -> Record | None:
    if not path.is_file():
        return None
    with _reading(path):
        if zipfile.is_zipfile(path):
            index = Record(path=path).attachment(_INDEX)
        else:
            index = path.read_bytes()
        return Record.model_validate_json(index).model_copy(update={"path": path})


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, OSError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(
            f"{path} is damaged, or from a later version; restore it, or remove it and give "
            "--redo all"
        ) from None


def is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"
