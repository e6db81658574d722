"""`unabridged translate`, for files that are read whole, and for folders."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from unabridged.cli.console import as_json, note
from unabridged.errors import ConfigError, InputError
from unabridged.formats import FileOptions
from unabridged.formats.file_translation import segments_of
from unabridged.formats.folder import Untranslated
from unabridged.formats.job import FileResult, format_of_path, is_text_file, is_too_large
from unabridged.formats.unsupported import refuse_if_known
from unabridged.text.flags import explained

_SEGMENTS_NAMED = 20


def is_streamed(file: Path | None, options: FileOptions, by_line: bool) -> bool:
    """Whether it is read a line at a time. A `.txt` is only if it must be, or `by_line` asks."""
    if file is None:
        if options.columns or options.format not in (None, "text", "txt"):
            raise ConfigError("--format and --columns need a FILE; standard input is plain text")
        return True
    if file.is_dir():
        return False
    if not (kind := format_of_path(file, options)):
        refuse_if_known(str(file))
    if options.columns and not (kind and kind.tabular):
        raise ConfigError(
            f"--columns is for tables; leave it out, or read {file} with --format csv"
        )
    if is_text_file(kind) and file.is_file() and not (options.format or by_line):
        return is_too_large(file)
    return not kind or (kind.lines and not options.columns)


@dataclass
class FileReport:
    """Prints each result as it comes."""

    json: bool
    nbest: bool
    flagged: int = 0
    approved: list[tuple[str, str]] = field(default_factory=list)
    """The reviewed translations that were met, as plain text."""

    def show(self, results: Iterable[FileResult | Untranslated]) -> None:
        passed: dict[tuple[str, str], list[str]] = defaultdict(list)
        total = failed = 0
        for one in results:
            total += 1
            if isinstance(one, FileResult):
                self._print(one)
                self._summarise(one)
            elif one.status == "failed":
                note(f"error: {one.reason}")
                failed += 1
            else:
                passed[one.status, one.reason].append(str(one.file))
        for (status, reason), names in sorted(passed.items()):
            note(f"{status.capitalize()} ({reason}): {', '.join(names)}")
        if failed:
            raise InputError(f"{failed} of {total} files were left out; see above")

    def _print(self, result: FileResult) -> None:
        if self.json:
            for one in segments_of(result):
                print(as_json(one.as_dict(self.nbest)))
        elif result.output is None:
            sys.stdout.buffer.write(result.data)
        sys.stdout.flush()

    def _summarise(self, result: FileResult) -> None:
        outcomes = result.outcomes
        flagged = [one for one in outcomes if one.flags]
        for one in flagged[: max(0, _SEGMENTS_NAMED - self.flagged)]:
            note(f"{one.segment.key}: {explained(one.flags)}")
        self.flagged += len(flagged)
        self.approved += [
            (one.segment.plain(), one.segment.plain(one.target.text))
            for one in outcomes
            if one.status == "reviewed"
        ]
        statuses = Counter(one.status for one in outcomes)
        summary = f"{result.output or result.file}: {statuses['new']} translated"
        if kept := statuses["kept"] + statuses["reviewed"]:
            summary += f", {kept} kept ({statuses['reviewed']} reviewed)"
        if statuses["deleted"]:
            summary += f", {statuses['deleted']} moved or deleted by hand"
        counts = Counter(flag for one in flagged for flag in one.flags)
        kinds = ", ".join(f"{count} {flag}" for flag, count in counts.most_common())
        note(summary + (f". To check: {len(flagged)} ({kinds})." if flagged else "."))
