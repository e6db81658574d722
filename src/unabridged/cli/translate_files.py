"""`unabridged translate`, for structured files and folders."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from unabridged import formats
from unabridged.cli.console import as_json, note, progress
from unabridged.errors import ConfigError, InputError
from unabridged.formats import FileOptions
from unabridged.formats.job import FileJob, Outcome, copy_if_newer, format_of_path, mirror
from unabridged.formats.translating import translate_document
from unabridged.formats.unsupported import refuse_if_known
from unabridged.text.flags import explained
from unabridged.text.languages import Language
from unabridged.translate.options import TranslateOptions

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator

_SEGMENTS_NAMED = 20


def is_structured(file: Path | None, options: FileOptions) -> bool:
    """False for what is read a line at a time. That is a TSV too, unless columns are chosen."""
    if file is None:
        if options.columns or options.format not in (None, "text", "txt"):
            raise ConfigError("--format and --columns need a FILE; standard input is plain text")
        return False
    kind = format_of_path(file, options)
    if not kind and not file.is_dir():
        refuse_if_known(str(file))
    lines = not kind or (kind.lines and not options.columns)
    if options.columns and not file.is_dir() and not (kind and kind.tabular):
        raise ConfigError(
            f"--columns is for tables; leave it out, or read {file} with --format csv"
        )
    return file.is_dir() or not lines


@dataclass
class FileCommand:
    load: Callable[[], "Translator"]
    """Called when the model is first needed, so that a bad file is refused at once."""
    languages: tuple[Language, Language]
    files: FileOptions
    search: TranslateOptions
    encoding: str | None
    json: bool
    flagged: int = 0
    approved: list[tuple[str, str]] = field(default_factory=list)
    """The reviewed translations that were met, as plain text."""
    _loading: bool = field(default=False, init=False)

    def run(self, path: Path, output: Path | None) -> None:
        if not path.is_dir():
            self._file(path, output, self.files)
            return
        if output is None:
            raise ConfigError(f"{path} is a folder; name another for its translation with --output")
        listed, failed = mirror(path, output, self.files), 0
        if not any(translated for _, _, translated in listed):
            raise InputError(
                f"{path}: nothing to translate; the formats are "
                f"{' '.join(formats.SUFFIXES)}, and tables need --columns"
            )
        for file, target, translated in listed:
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                if translated:
                    self._file(file, target, self.files.replace(format=None))
                else:
                    copy_if_newer(file, target)
            except InputError as error:
                if self._loading:  # a bad glossary or memory would fail every file alike
                    raise
                note(f"error: {error}")
                failed += 1
        if copied := Counter(file.suffix or file.name for file, _, own in listed if not own):
            note(f"Copied as they are: {', '.join(f'{n} {kind}' for kind, n in copied.items())}.")
        if failed:
            raise InputError(f"{failed} of {len(listed)} files were left out; see above")

    @cached_property
    def _settings(self) -> str:
        self._loading = True
        fingerprint = self.load().fingerprint()
        self._loading = False
        return repr((fingerprint, self.search.replace(nbest=1).model_dump(exclude_defaults=True)))

    def _file(self, path: Path, output: Path | None, options: FileOptions) -> None:
        job = FileJob.open(path, output, self.languages, options, self.encoding, self._settings)
        if output is None and job.kind.binary and not self.json:
            raise ConfigError(f"{path} is no text file; name its translation with --output")
        with progress("segments", len(job.wanted)) as advance:
            data, outcomes = job.run(
                lambda segments: translate_document(self.load(), segments, self.search, advance)
            )
        if self.json:
            for one in outcomes:
                print(as_json(self._record(path, one)))
        elif output is None:
            sys.stdout.buffer.write(data)
        sys.stdout.flush()
        self._report(output or path, outcomes)

    def _record(self, path: Path, one: Outcome) -> dict[str, object]:
        record: dict[str, object] = {
            "file": path.as_posix().encode(errors="replace").decode(),
            "key": one.segment.key,
            "source": one.segment.source,
            "translation": one.target.text,
            "status": "new" if one.translation else "reviewed" if one.target.reviewed else "kept",
            "flags": list(one.target.flags),
        }
        return record | (one.translation.as_dict(self.search.nbest > 1) if one.translation else {})

    def _report(self, name: Path, outcomes: Sequence[Outcome]) -> None:
        flagged = [one for one in outcomes if one.target.flags and not one.target.reviewed]
        for one in flagged[: max(0, _SEGMENTS_NAMED - self.flagged)]:
            note(f"{one.segment.key}: {explained(one.target.flags)}")
        self.flagged += len(flagged)
        reviewed = [one for one in outcomes if one.target.reviewed]
        self.approved += [
            (one.segment.plain(), one.segment.plain(one.target.text)) for one in reviewed
        ]
        new = sum(one.translation is not None for one in outcomes)
        counts = Counter(flag for one in flagged for flag in one.target.flags)
        kinds = ", ".join(f"{count} {flag}" for flag, count in counts.most_common())
        summary = f"{name}: {new} translated"
        if kept := len(outcomes) - new:
            summary += f", {kept} kept ({len(reviewed)} reviewed)"
        note(summary + (f". To check: {len(flagged)} ({kinds})." if flagged else "."))
