"""Translating a file, or a folder of them, into another: only what is new, and nothing lost."""

import gzip
import logging
import os
import shutil
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from unabridged.errors import InputError
from unabridged.formats import updating
from unabridged.formats.document import InputFile
from unabridged.formats.opening import MAX_FILE_BYTES, Format, format_of, output_name
from unabridged.formats.options import FileOptions
from unabridged.formats.segment import Segment, Target
from unabridged.formats.updating import Record, Update
from unabridged.text.languages import Language
from unabridged.text.output import check_apart, check_writable, replacing
from unabridged.translate.result import Translation

Translate = Callable[[Mapping[int, Segment]], Mapping[int, Translation]]

_log = logging.getLogger("unabridged")


@dataclass(frozen=True)
class Outcome:
    segment: Segment
    target: Target
    translation: Translation | None
    """None if the segment had one already."""


@dataclass(frozen=True)
class FileJob:
    """A file that was read and understood. No model is needed before `run`."""

    reading: InputFile
    kind: Format
    output: Path | None
    earlier: InputFile | None
    update: Update
    settings: str

    @classmethod
    def open(
        cls,
        path: Path,
        output: Path | None,
        languages: tuple[Language, Language],
        options: FileOptions,
        encoding: str | None = None,
        settings: str = "",
    ) -> "FileJob":
        """When `settings` differ from the earlier run's, its unreviewed work is done again."""
        kind = format_of_path(path, options)
        if kind is None:
            raise InputError(f"{path}: its format is not known; name it with --format")
        options = options.replace(format=kind.name)
        reading = InputFile(str(path), _read(path), *languages, options, encoding)
        earlier = record = None
        if output:
            in_place = output.resolve() == path.resolve()
            # A catalogue only gains from being translated, so it may be its own output.
            harmless = kind.kind == "bilingual" and options.redo != "all"
            check_apart(output, [] if harmless and output_name(path.name) == path.name else [path])
            other = format_of_path(output, FileOptions())
            if (
                other
                and (other.tabular or not other.lines)
                and other.name not in (kind.name, _by_suffix(path))
            ):
                raise InputError(
                    f"cannot write {output}: formats are not converted; name a {kind.name} file"
                )
            if not in_place and output.is_file() and output.stat().st_size:
                written_in = encoding if kind.keeps_encoding else None
                earlier = replace(
                    reading, name=str(output), data=_read(output), encoding=written_in
                )
                record = None if kind.kind == "bilingual" else _load_record(output)
        update = updating.update(reading, kind, earlier, record, settings)
        return cls(reading, kind, output, earlier, update, settings)

    @property
    def wanted(self) -> list[int]:
        """The places of the segments that need translating."""
        redo = self.reading.options.redo
        return [
            place
            for place, one in enumerate(self.update.document.segments)
            if one.translation is None or redo == "all" or (redo and not one.reviewed)
            if not self.update.settled
        ]

    def run(self, translate: Translate) -> tuple[bytes, list[Outcome]]:
        """The translated file, which is also written if there is an output."""
        segments = self.update.document.segments
        made = translate({place: segments[place] for place in self.wanted})
        outcomes = [
            Outcome(one, Target(made[place].text, False, made[place].flags), made[place])
            if place in made
            else Outcome(one, Target(one.translation or one.source, one.reviewed, one.flags), None)
            for place, one in enumerate(segments)
        ]
        if self.update.settled and self.earlier:
            return self.earlier.data, outcomes
        new = made.keys() | self.update.carried
        data = self.update.document.render(
            [one.target if place in new else None for place, one in enumerate(outcomes)]
        )
        if self.output:
            self._save(self.output, data, outcomes)
        return data, outcomes

    def _save(self, output: Path, data: bytes, outcomes: Sequence[Outcome]) -> None:
        bilingual = self.kind.kind == "bilingual"
        if not self.earlier or self.earlier.data != data:
            risked = self.earlier if self.update.by_hand else None
            if risked and (not bilingual or updating.loses_work(risked, data)):
                _write(spare := output.with_name(f"{output.name}.bak"), output.read_bytes())
                _log.info(
                    "%s held changes by hand, so it is kept as it was in %s.", output, spare.name
                )
            _write(output, gzip.compress(data, mtime=0) if _is_packed(output) else data)
        if not bilingual and output.is_file():
            written = [(one.segment, one.target) for one in outcomes]
            record = updating.record_of(self.reading, self.settings, data, written)
            _write(_record_path(output), record.model_dump_json().encode())


def format_of_path(path: Path, options: FileOptions) -> Format | None:
    return format_of(path.stem if _is_packed(path) else path.name, options.format)


def mirror(folder: Path, output: Path, options: FileOptions) -> list[tuple[Path, Path, bool]]:
    """Each file of a folder, its place in the output, and whether it is translated or copied."""
    if output.is_file() or folder.resolve().is_relative_to(output.resolve()):
        raise InputError(f"cannot write {output}: name a folder that does not hold the input")
    found: dict[Path, tuple[Path, Path, bool]] = {}
    for root, folders, names in os.walk(folder):
        here = Path(root)
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and (here / name).resolve() != output.resolve()
        )
        for path in (here / name for name in sorted(names) if name[0] != "."):
            kind = format_of_path(path, FileOptions())
            chosen = format_of("", options.format) if options.format else kind
            table = kind and kind.tabular
            translated = bool(
                kind and chosen and kind.name == chosen.name and (options.columns or not table)
            )
            name = output_name(path.name) if translated else path.name
            target = output / here.relative_to(folder) / name
            if path.is_file():
                # Of a catalogue and its template, the catalogue comes first and is taken.
                found.setdefault(target, (path, target, translated))
    return list(found.values())


def copy_if_newer(path: Path, output: Path) -> None:
    """A picture that was localised in the output stays until its source changes."""
    if not output.exists() or output.stat().st_mtime < path.stat().st_mtime:
        with replacing(output) as temporary:
            shutil.copyfile(path, temporary)


def _by_suffix(path: Path) -> str | None:
    kind = format_of_path(path, FileOptions())
    return kind.name if kind else None


def _is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _read(path: Path) -> bytes:
    """No more than it takes to tell that a file is too large."""
    try:
        with gzip.open(path) if _is_packed(path) else path.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {reason}; check the path and the file") from None
    return data


def _write(path: Path, data: bytes) -> None:
    check_writable(path)
    if path.exists() and not path.is_file():  # a device or a pipe must not be renamed over
        path.write_bytes(data)
        return
    with replacing(path) as temporary:
        temporary.write_bytes(data)


def _record_path(output: Path) -> Path:
    return output.with_name(f".{output.name[:200]}.unabridged")


def _load_record(output: Path) -> Record | None:
    path = _record_path(output)
    try:
        return Record.model_validate_json(path.read_bytes()) if path.is_file() else None
    except ValidationError:
        raise InputError(
            f"{path} is damaged, or from a later version; remove it to translate {output.name} anew"
        ) from None
