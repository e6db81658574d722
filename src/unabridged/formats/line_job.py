"""Translating a file or a pipe as a stream of lines, in memory that does not grow with it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

from unabridged.errors import ConfigError
from unabridged.formats.document import Changes, Document, InputFile
from unabridged.formats.job import FileResult, Run, format_of_path, is_larger, is_text_file
from unabridged.formats.markup import escape, unescape
from unabridged.formats.merge.record import blocks, has_record
from unabridged.formats.merge.streams import Corrections, StreamedOutput
from unabridged.formats.merge.update import Outcome
from unabridged.formats.options import FileOptions
from unabridged.formats.segment import Segment, Target, count_words, has_words
from unabridged.formats.unsupported import refuse_if_known
from unabridged.text.lines import check_rereadable, read_lines
from unabridged.text.output import is_stream, write_text
from unabridged.translate.inputs import Progress, no_progress
from unabridged.translate.lines import LineJob, LineOptions, Windows
from unabridged.translate.options import TranslateOptions
from unabridged.translate.result import Translation

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator

MOST_READ_WHOLE = 2_000_000
"""Bytes of a `.txt` file. As a document, it takes some 80 times its size in memory."""


def is_streamed(file: Path | None, options: FileOptions, by_line: bool) -> bool:
    """Whether it is read a line at a time. A `.txt` is only if it is large, or `by_line` asks."""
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
        return is_larger(file, MOST_READ_WHOLE)
    return not kind or (kind.lines and not options.columns)


class StreamedJob:
    """Lines and their output. That of a `.txt` file has a record, and keeps its corrections."""

    def __init__(
        self,
        path: Path | None,
        output: Path | None,
        lines: LineOptions,
        options: FileOptions,
        encoding: str | None,
    ) -> None:
        self._path, self._output, self._options, self._encoding = path, output, options, encoding
        self.lines = LineJob(path, output, lines, encoding or "utf-8", self._counted)
        self.words: Counter[str] = Counter()
        """Of the lines read so far: how many are `translated`, and how many `kept`."""
        self._recorded: StreamedOutput | None = None

    def _counted(self, line: str) -> str:
        self.words["translated" if has_words(line) else "kept"] += count_words(line)
        return line

    @property
    def corrections(self) -> Corrections:
        return self._recorded.corrections if self._recorded else Corrections()

    @contextmanager
    def open(
        self,
        translator: "Translator",
        options: TranslateOptions,
        progress: Progress = no_progress,
        is_report: bool = False,
    ) -> Iterator[tuple[Windows | None, IO[str] | None]]:
        """The windows of `LineJob.run`, and the output to write them to, if there is one.

        A report, such as JSON, is no translation that corrections could be merged into.
        """
        path, output = self._path, self._output
        is_text = bool(path and path.is_file() and is_text_file(format_of_path(path)))
        prose = is_text and not self._options.format and self.lines.may_join(options)
        if output and not is_stream(output) and (is_text or has_record(output)):
            files = self._options.replace(format=None if prose else "text")
            languages = translator.source, translator.target
            source = InputFile(str(path), b"", *languages, files, self._encoding)
            self._recorded = StreamedOutput(source if is_text and not is_report else None, output)
        with (
            translator.working_on(output),
            self.lines.run(translator, options, progress, prose) as windows,
        ):
            if windows is None or output is None:
                yield windows, None
                return
            with self._recorded.open() if self._recorded else write_text(output) as stream:
                yield windows, stream

    def run(self, run: Run) -> FileResult:
        """For a caller that wants the result of every line."""
        path, output = self._path, self._output
        assert path
        check_rereadable(path)
        with self.open(run.translator, run.options) as (windows, stream):
            made = [line for window in windows or () for line in window]
            text = "".join(f"{line.text}\n" for line in made)
            if stream:
                stream.write(text)
        sources = enumerate(read_lines(path, self._encoding or "utf-8"), 1)
        segments = [Segment(key=f"line {n}", source=escape(line)) for n, line in sources]

        def write(changes: Changes) -> bytes:
            pairs = zip(segments, changes, strict=True)
            lines = (new.text if new else old.source for old, new in pairs)
            return "".join(f"{unescape(line)}\n" for line in lines).encode()

        data = b"".join(blocks(output)) if output and self._recorded else text.encode()
        outcomes = _outcomes(segments, made, self.corrections)
        backup = self._recorded.backup if self._recorded else None
        return FileResult(
            path, output, data, Document(str(path), segments, write), outcomes, backup
        )


def _outcomes(
    segments: list[Segment], made: list[Translation], corrections: Corrections
) -> list[Outcome]:
    outcomes = [
        Outcome(segment, Target(escape(line.text), False, line.flags), "new", line)
        for segment, line in zip(segments, made, strict=True)
    ]
    for place, flags in corrections.flags.items():
        own = corrections.placed.get(place)
        target = Target(escape(" ".join(own.lines)) if own else "", not flags, flags)
        if own and not own.lines:
            outcomes[place] = Outcome(segments[place], target, "deleted")
        else:
            outcomes[place] = Outcome(segments[place], target, "kept" if flags else "reviewed")
    return outcomes
