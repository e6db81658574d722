"""`translate_file`: what the `translate` command does with a file or a folder, for programs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unabridged.errors import ConfigError
from unabridged.formats.folder import FolderJob, Untranslated
from unabridged.formats.job import FileJob, FileResult, Run
from unabridged.formats.line_job import StreamedJob, is_streamed
from unabridged.formats.options import FileOptions
from unabridged.quality.estimate import Estimate
from unabridged.text.languages import Language
from unabridged.translate.lines import LineOptions
from unabridged.translate.options import TranslateOptions
from unabridged.translate.result import Translation

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator


@dataclass(frozen=True, slots=True)
class SegmentResult:
    """A line of `translate --json`."""

    file: str
    key: str
    source: str
    translation: str
    status: str
    """`new`, `kept`, `reviewed`, `left_out`, or `deleted` if a person took it out of the output."""
    flags: list[str]
    made: Translation | None = field(default=None, repr=False)
    """What the model gave, if it is new."""
    reason: str = ""
    """Why it was left out."""

    @property
    def text(self) -> str:
        return self.source

    @property
    def log_prob(self) -> float | None:
        return self.made.log_prob if self.made else None

    @property
    def score(self) -> float | None:
        return self.made.score if self.made else None

    @property
    def match(self) -> float | None:
        return self.made.match if self.made else None

    @property
    def nbest(self) -> list[Translation]:
        return self.made.nbest if self.made else []

    @property
    def estimate(self) -> Estimate | None:
        return self.made.estimate if self.made else None

    def as_dict(self, nbest: bool = False) -> dict[str, Any]:
        names: tuple[str, ...] = ("file", "key", "source", "translation", "status", "flags")
        names += ("text", "reason") if self.reason else ()
        made = self.made.as_dict(nbest) if self.made else {}
        return {name: getattr(self, name) for name in names} | made


@dataclass(frozen=True)
class TranslationReport:
    files: list[FileResult]
    """Each has the translated bytes as `data`, and names its `backup` if one was made."""
    untranslated: list[Untranslated]
    """What a folder's run copied, skipped or failed to read."""

    @property
    def segments(self) -> list[SegmentResult]:
        return [one for result in self.files for one in segments_of(result)]

    @property
    def backups(self) -> list[Path]:
        """Earlier outputs that held a person's work which has no place in the new ones."""
        return [one.backup for one in self.files if one.backup]

    @property
    def flagged(self) -> list[SegmentResult]:
        return [one for one in self.segments if one.flags]

    @property
    def left_out(self) -> list[SegmentResult]:
        return [one for one in self.segments if one.status == "left_out"]


def translate_file(
    translator: "Translator", source: str | Path, output: str | Path | None = None, **options: Any
) -> TranslationReport:
    """Translate a file or a folder, and keep what people did to an earlier `output`.

    `options` are the command's flags for files and for searching, and `encoding`.
    """
    encoding = options.pop("encoding", None)
    given = {name: options.pop(name) for name in FileOptions.model_fields if name in options}
    files, run = FileOptions(**given), Run(translator, TranslateOptions(**options))
    source, output = Path(source), Path(output) if output else None
    job: StreamedJob | FileJob | FolderJob
    if is_streamed(source, files, by_line=run.options.bare):
        job = StreamedJob(source, output, LineOptions(), files, encoding)
    else:
        job = open_job(source, output, (translator.source, translator.target), files, encoding)
    results = list(job.run(run)) if isinstance(job, FolderJob) else [job.run(run)]
    return TranslationReport(
        [one for one in results if isinstance(one, FileResult)],
        [one for one in results if isinstance(one, Untranslated)],
    )


def open_job(
    source: Path,
    output: Path | None,
    languages: tuple[Language, Language],
    options: FileOptions,
    encoding: str | None = None,
) -> FileJob | FolderJob:
    if not source.is_dir():
        return FileJob.open(source, output, languages, options, encoding)
    if output is None:
        raise ConfigError(f"{source} is a folder; name another for its translation with --output")
    return FolderJob(source, output, languages, options, encoding)


def segments_of(result: FileResult) -> list[SegmentResult]:
    file = file_label(result.file)
    left_out = [
        SegmentResult(file, key, text, text, "left_out", ["left_out"], reason=reason)
        for key, text, reason in result.document.left_out
    ]
    return [
        SegmentResult(
            file,
            one.segment.key,
            one.segment.source,
            one.target.text,
            one.status,
            list(one.flags),
            one.translation,
        )
        for one in result.outcomes
    ] + left_out


def file_label(path: Path) -> str:
    """As JSON can hold it."""
    return path.as_posix().encode(errors="replace").decode()
