"""`unabridged translate`, for files that are read whole, and for folders."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from unabridged.cli.console import as_json, note
from unabridged.errors import ConfigError, InputError
from unabridged.formats import Document, FileOptions, Passage
from unabridged.formats.file_translation import file_label, segments_of
from unabridged.formats.folder import FolderJob, Untranslated
from unabridged.formats.job import FileJob, FilePlan, FileResult
from unabridged.formats.line_job import is_streamed
from unabridged.formats.segment import count_words
from unabridged.text.flags import explained
from unabridged.text.languages import Language

_SEGMENTS_NAMED = 20
_CHARACTERS_QUOTED = 60
_WOULD = {"copied": "copy", "skipped": "skip", "failed": "error"}


@dataclass
class FileReport:
    """Prints each result as it comes."""

    json: bool
    nbest: bool
    in_folder: bool
    flagged: int = 0
    """Flagged segments, and passages that were left out."""
    words: Counter[str] = field(default_factory=Counter)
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
        note(word_counts(self.words))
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
            place = f"{file_label(result.file)}, " * self.in_folder + one.segment.key
            note(f"{place}: {explained(one.flags)}")
        self.flagged += len(flagged) + len(result.document.left_out)
        self.words += words_of(result.document)
        for passage in result.document.left_out:
            note(left_out_line(result.file, passage))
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


def planned_job(
    file: Path | None,
    output: Path | None,
    languages: tuple[Language, Language],
    options: FileOptions,
    encoding: str | None,
) -> FileJob | FolderJob:
    """For `--dry-run`, which needs no output."""
    if file is None:
        raise ConfigError("--dry-run needs a FILE or a folder")
    if file.is_dir():
        return FolderJob(file, output or file / ".no output", languages, options, encoding)
    if is_streamed(file, options, by_line=False):
        options, output = options.replace(format="text"), None
    return FileJob.open(file, output, languages, options, encoding)


def show_plan(plans: Iterable[FilePlan | Untranslated], json: bool) -> int:
    """`--dry-run`: a line for each file. Returns how many passages would be left out."""
    words, left_out, failed = Counter[str](), 0, 0
    for one in plans:
        if isinstance(one, Untranslated):
            failed += one.status == "failed"
            record = {"file": file_label(one.file), "status": one.status, "reason": one.reason}
            print(
                as_json(record)
                if json
                else f"{record['file']}: {_WOULD[one.status]} ({one.reason})"
            )
            continue
        document, name = one.document, file_label(one.file)
        words += (own := words_of(document))
        left_out += len(document.left_out)
        if json:
            wanted = [document.segments[place] for place in one.wanted]
            record = {"file": name, "status": "translated"}
            listed = {
                "segments": [{"key": new.key, "source": new.source} for new in wanted],
                "kept": [passage._asdict() for passage in document.kept],
                "left_out": [passage._asdict() for passage in document.left_out],
            }
            print(as_json(record | listed))
            continue
        kept = f"; keep {own['kept']:,} words on purpose" * bool(own["kept"])
        print(f"{name}: translate {len(one.wanted):,} of {len(document.segments):,} segments{kept}")
        for passage in document.left_out:
            print(left_out_line(one.file, passage))
    sys.stdout.flush()
    note(f"Dry run: nothing was written. {word_counts(words)}")
    if failed:
        raise InputError(f"{failed} files cannot be read; see above")
    return left_out


def words_of(document: Document) -> Counter[str]:
    return Counter(
        translated=document.translated_words,
        kept=document.kept_words,
        left_out=sum(count_words(one.text) for one in document.left_out),
    )


def word_counts(words: Counter[str]) -> str:
    return (
        f"Words: {words['translated']:,} translated, {words['kept']:,} kept on purpose, "
        f"{words['left_out']:,} left out."
    )


def left_out_line(file: Path, passage: Passage) -> str:
    text = " ".join(passage.text.split())
    text = text[:_CHARACTERS_QUOTED] + "…" * (len(text) > _CHARACTERS_QUOTED)
    return f"{file_label(file)}, {passage.key}: left_out {text!r} ({passage.reason})"
