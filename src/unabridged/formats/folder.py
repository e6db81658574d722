"""Mirroring a folder: its files are translated or copied, and all that is left out is named."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from unabridged.errors import InputError
from unabridged.formats.document import UnsupportedFormat
from unabridged.formats.excluding import Exclusions
from unabridged.formats.job import FileJob, FilePlan, FileResult, NotOurs, Run, format_of_path
from unabridged.formats.merge.record import SUFFIX
from unabridged.formats.opening import MAX_FILE_BYTES, SUFFIXES, format_of, output_name
from unabridged.formats.options import FileOptions
from unabridged.formats.prose.anchors import linked_anchors, possible_in
from unabridged.formats.unsupported import UNSUPPORTED
from unabridged.text.languages import Language
from unabridged.text.lines import read_bytes
from unabridged.text.output import (
    WRITTEN,
    digest_file,
    read_manifest,
    real,
    replacing,
    reporting_failure,
    write_manifest,
)

_COPIES = f".copies{WRITTEN}"
"""The manifest of the files that were copied into an output folder."""


class Untranslated(NamedTuple):
    """A file or folder of the source that was not translated."""

    file: Path
    status: Literal["copied", "skipped", "failed"]
    reason: str


class _Entry(NamedTuple):
    file: Path
    output: Path
    why_copied: str
    """Empty if it is to be translated."""


class FolderJob:
    """A folder that was walked. No model is needed before `run`."""

    def __init__(
        self,
        folder: Path,
        output: Path,
        languages: tuple[Language, Language],
        options: FileOptions,
        encoding: str | None = None,
    ) -> None:
        if (os.path.lexists(output) and not output.is_dir()) or real(folder).is_relative_to(
            real(output)
        ):
            raise InputError(f"cannot write {output}: name a folder that does not hold the input")
        self._output, self._languages = output, languages
        self._options, self._encoding = options, encoding
        self.entries = list(walk(folder, output, options))
        if not any(isinstance(one, _Entry) and not one.why_copied for one in self.entries):
            passed = [f"{one.file} ({_reason(one)})" for one in self.entries]
            raise InputError(
                f"{folder}: nothing to translate; the formats are {' '.join(SUFFIXES)}, and "
                "tables need --columns"
                + f". It holds {', '.join(passed[:10])}{', …' * (len(passed) > 10)}"
                * bool(passed)
            )
        pages = (_linking_text(one.file) for one in self.entries if isinstance(one, _Entry))
        self._linked = {anchor for text in pages for anchor in linked_anchors(text, across=True)}

    def run(self, run: Run) -> Iterator[FileResult | Untranslated]:
        """Each file as it is done. A bad one stops no other."""
        manifest = self._output / _COPIES
        before = read_manifest(manifest)
        copies = dict(before)
        try:
            for one in self.entries:
                try:
                    yield self._mirrored(one, run, copies) if isinstance(one, _Entry) else one
                except InputError as error:
                    yield Untranslated(one.file, "failed", str(error))
        finally:
            if copies != before:
                write_manifest(manifest, copies)

    def plan(self) -> Iterator[FilePlan | Untranslated]:
        """What `run` would do. Nothing is written."""
        copies = read_manifest(self._output / _COPIES)
        for one in self.entries:
            try:
                job = self._open(one, copies) if isinstance(one, _Entry) else one
            except InputError as error:
                job = Untranslated(one.file, "failed", str(error))
            yield job.plan() if isinstance(job, FileJob) else job

    def _mirrored(self, one: _Entry, run: Run, copies: dict[str, str]) -> FileResult | Untranslated:
        name = one.output.relative_to(self._output).as_posix()
        if blocked := [p for p in one.output.parents if os.path.lexists(p) and not p.is_dir()]:
            raise InputError(f"cannot write {one.output}: {blocked[0]} is no folder; rename it")
        with reporting_failure(one.output):
            one.output.parent.mkdir(parents=True, exist_ok=True)
        job = self._open(one, copies)
        if isinstance(job, FileJob):
            return job.run(run)
        return (
            _copy(one._replace(why_copied=job.reason), name, copies)
            if job.status == "copied"
            else job
        )

    def _open(self, one: _Entry, copies: dict[str, str]) -> FileJob | Untranslated:
        if one.why_copied:
            return Untranslated(one.file, "copied", one.why_copied)
        text = _linking_text(one.file) if self._linked else ""
        try:
            return FileJob.open(
                one.file,
                one.output if one.output.parent.is_dir() else None,
                self._languages,
                self._options,
                self._encoding,
                in_folder=True,
                linked=possible_in(text, self._linked) if text else frozenset(),
                copy_digest=copies.get(one.output.relative_to(self._output).as_posix(), "")[:20],
            )
        except UnsupportedFormat as error:
            reason = str(error).removeprefix(f"{one.file}: ").removeprefix("this is ")
            return Untranslated(one.file, "copied", reason)
        except NotOurs:
            reason = "its translation is not known to be ours; --redo all moves that to a backup"
            return Untranslated(one.file, "skipped", reason)


def walk(folder: Path, output: Path, options: FileOptions) -> Iterator[_Entry | Untranslated]:
    """All that a folder holds, in order, but for the output and our own records."""
    taken: dict[Path, Path] = {}
    waiting, own, exclusions = [folder], real(output), Exclusions(folder, options.exclude)
    while waiting:
        try:
            paths = sorted((here := waiting.pop()).iterdir())
            kinds = [(path.is_dir(), path.is_symlink(), path.is_file()) for path in paths]
        except OSError as error:
            yield Untranslated(here, "failed", f"cannot read {here}: {error.strerror}")
            continue
        inner = []
        for path, (is_folder, is_link, is_file) in zip(paths, kinds, strict=True):
            if (is_folder and real(path) == own) or path.name.endswith((SUFFIX, WRITTEN)):
                continue
            if path.name.startswith("."):
                yield Untranslated(path, "skipped", "hidden")
            elif reason := exclusions.reason(path.relative_to(folder), is_folder):
                yield Untranslated(path, "skipped", reason)
            elif is_folder and is_link:
                yield Untranslated(path, "skipped", "a link to a folder, which is not followed")
            elif is_folder:
                inner.append(path)
            elif not is_file:
                yield Untranslated(path, "skipped", "a broken link" if is_link else "not a file")
            else:
                why_copied = _why_copied(path, options)
                if not why_copied and (kind := format_of(path.name)) and kind.converts_to:
                    reason = f"for links to it; its translation is a {kind.output_suffix} file"
                    yield _Entry(path, output / path.relative_to(folder), reason)
                name = path.name if why_copied else output_name(path.name)
                target = output / here.relative_to(folder) / name
                # Of a catalogue and its template, the catalogue comes first and is taken.
                if (first := taken.setdefault(target, path)) == path:
                    yield _Entry(path, target, why_copied)
                else:
                    yield Untranslated(path, "skipped", f"{first.name} has the same output")
        waiting += reversed(inner)


def _linking_text(path: Path) -> str:
    """Empty unless it is a page whose headings are linked to."""
    try:
        links = (kind := format_of_path(path)) and kind.links
        return read_bytes(path, MAX_FILE_BYTES).decode(errors="replace") if links else ""
    except InputError:  # which is reported when its turn comes
        return ""


def _why_copied(path: Path, options: FileOptions) -> str:
    if (kind := format_of_path(path)) is None:
        known = UNSUPPORTED.get(Path(path.name.lower().removesuffix(".gz")).suffix)
        return f"{known[0]}, which is not supported" if known else "not of a known format"
    if options.format and (chosen := format_of("", options.format)) and chosen.name != kind.name:
        return "not of the format that was asked for"
    return "a table, which needs --columns" * (kind.tabular and not options.columns)


def _copy(one: _Entry, name: str, copies: dict[str, str]) -> Untranslated:
    """A copy replaces only an earlier copy, so a picture that was localised stays."""
    try:
        new = digest_file(one.file)
        old = digest_file(one.output) if one.output.is_file() else None
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    if old != new:
        if os.path.lexists(one.output) and (old is None or old != copies.get(name)):
            reason = "the output has a version that is not our copy; delete that to get a new one"
            return Untranslated(one.file, "skipped", reason)
        with replacing(one.output) as temporary:
            shutil.copyfile(one.file, temporary)
    copies[name] = new
    return Untranslated(one.file, "copied", one.why_copied)


def _reason(one: _Entry | Untranslated) -> str:
    return one.why_copied if isinstance(one, _Entry) else one.reason
