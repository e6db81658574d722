"""Translating plain text line for line, from a pipe or a file of any size."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import ConfigDict, Field

from unabridged.errors import ConfigError, InputError
from unabridged.text.lines import count_lines, read_lines
from unabridged.text.output import check_apart, digest_file
from unabridged.text.windows import WINDOW_LINES, Cutter, windows, with_pauses
from unabridged.text.wrapping import sentence_windows
from unabridged.translate.adapt.online import LearningOptions, learn_line
from unabridged.translate.inputs import Progress, no_progress
from unabridged.translate.options import TranslateOptions
from unabridged.translate.pieces import over_wrapped_lines
from unabridged.translate.result import Translation
from unabridged.translate.shards import check_parts_folder, translate_in_parts
from unabridged.translate.stream import Stream

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator

Windows = Iterator[list[Translation]]


class LineOptions(LearningOptions):
    model_config = ConfigDict(title="Plain text")

    prefix: str = Field("", description="Begin every translation with this text.")
    resume: bool = Field(False, description="Keep finished parts, so that a killed run can go on.")
    docids: Path | None = Field(None, description="Each line's document. It is the line's context.")

    @property
    def in_parts(self) -> bool:
        return self.resume or int(os.environ.get("WORLD_SIZE", 1)) > 1


class LineJob:
    """Files that were found fit for the job. No model is needed before `run`."""

    def __init__(
        self,
        path: Path | None,
        output: Path | None,
        options: LineOptions,
        encoding: str = "utf-8",
        noted: Callable[[str], str] = str,
    ) -> None:
        """With no `path`, the lines come from standard input. Each passes through `noted`."""
        self._output, self._options = output, options
        self._lines = map(noted, read_lines(path, encoding))
        self.total = count_lines(path, encoding) if path and path.is_file() else None
        if options.in_parts and (self.total is None or output is None):
            raise ConfigError("--resume and torchrun need a FILE to read and an --output to write")
        if options.in_parts and options.learns:
            raise ConfigError("learning takes each line in turn; leave out --resume and torchrun")
        if output:
            check_apart(output, [path, options.docids, options.learn_from])
        if output and options.in_parts:
            check_parts_folder(output)
        self._docids, self._post_edits = (
            Alongside(beside, path, self.total, encoding) if beside else None
            for beside in (options.docids, options.learn_from)
        )

    def may_join(self, options: TranslateOptions) -> bool:
        """False if an option counts on single lines."""
        by_line = self._docids or self._options.prefix or self._options.learns
        return not (by_line or options.bare or options.nbest > 1)

    @contextmanager
    def run(
        self,
        translator: "Translator",
        options: TranslateOptions,
        progress: Progress = no_progress,
        prose: bool = False,
    ) -> Iterator[Windows | None]:
        """The translations, a window at a time. Under torchrun, only the first process has them.

        In `prose`, wrapped sentences are translated whole.
        """
        translate = partial(translator.translate_inputs, options=options, progress=progress)
        cut: Cutter = windows
        if prose:
            languages = translator.source, translator.target
            translate = partial(over_wrapped_lines, translate, languages)
            cut = partial(sentence_windows, language=translator.source)
        stream = Stream(translate, self._docids, one_document=bool(options.context))
        if not (self._options.in_parts and self._output):
            yield self._in_order(translator, stream, cut)
            return

        def part(lines: list[str], first: int) -> list[Translation]:
            stream.start_at(first)
            return stream.translate(lines, [self._options.prefix] * len(lines))

        docids = self._options.docids and digest_file(self._options.docids)
        settings = repr((translator.fingerprint(), options, self._options.prefix, docids, prose))
        lines, output = self._lines, self._output
        with translate_in_parts(lines, output, settings, part, progress, cut) as parts:
            yield parts

    def _in_order(self, translator: "Translator", stream: Stream, cut: Cutter) -> Windows:
        options = self._options
        # A line is learned after it is translated, so none sees its own post-edit.
        most = 1 if options.learns else WINDOW_LINES
        is_pipe = self.total is None
        for lines in windows(with_pauses(self._lines), most) if is_pipe else cut(self._lines, most):
            found = stream.translate(lines, [options.prefix] * len(lines))
            yield found
            if options.learns:
                post_edit = next(self._post_edits) if self._post_edits else None
                if post_edit and post_edit.strip():
                    stream.correct(post_edit)
                learn_line(translator, lines[0], found[0], post_edit, options)
        for beside in filter(None, (self._docids, self._post_edits)):
            beside.finish()


class Alongside:
    """A file that has a line for each line of the input. Where it can be, that is checked first."""

    def __init__(self, path: Path, beside: Path | None, total: int | None, encoding: str) -> None:
        held = None if path.is_file() else list(read_lines(path, encoding))
        self._count = count_lines(path, encoding) if held is None else len(held)
        self._lines = read_lines(path, encoding) if held is None else iter(held)
        self._names, self._read = (beside or "standard input", path), 0
        if total not in (None, self._count):
            raise self._unequal(str(total))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        self._read += 1
        if self._read > self._count:
            raise self._unequal(f"over {self._count}")
        return next(self._lines)

    def finish(self) -> None:
        if self._read < self._count:
            raise self._unequal(str(self._read))

    def _unequal(self, total: str) -> InputError:
        return InputError(
            f"{self._names[0]} has {total} lines but {self._names[1]} has {self._count}; "
            "the files must match line for line"
        )
