"""`unabridged translate`, for text that is read a line at a time."""

import itertools
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TYPE_CHECKING

import typer

from unabridged.cli.console import as_json, note, progress
from unabridged.formats.document import InputFile
from unabridged.formats.job import format_of_path, is_text_file
from unabridged.formats.merge.record import has_record
from unabridged.formats.merge.streams import StreamedOutput
from unabridged.formats.options import FileOptions
from unabridged.text.flags import explained
from unabridged.text.output import is_stream, write_text
from unabridged.translate.inputs import no_progress
from unabridged.translate.lines import LineJob, LineOptions, Windows
from unabridged.translate.options import TranslateOptions
from unabridged.translate.result import Translation

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator

_LINES_NAMED = 20


def translate_lines(
    load: Callable[[], "Translator"],
    file: Path | None,
    output: Path | None,
    lines: LineOptions,
    options: TranslateOptions,
    files: FileOptions,
    encoding: str | None,
    json: bool,
) -> int:
    """Returns how many lines have flags."""
    job = LineJob(file, output, lines, encoding or "utf-8")
    translator = load()
    is_text = bool(file and file.is_file() and is_text_file(format_of_path(file)))
    recorded = None
    if output and not is_stream(output) and (is_text or has_record(output)):
        source = InputFile(str(file), b"", translator.source, translator.target, files, encoding)
        is_report = json or options.nbest > 1
        recorded = StreamedOutput(source if is_text and not is_report else None, output)
    with ExitStack() as stack:
        stack.enter_context(translator.working_on(output))
        typing = file is None and sys.stdin.isatty()
        advance = no_progress if typing else stack.enter_context(progress("lines", job.total))
        prose = is_text and not files.format
        windows = stack.enter_context(job.run(translator, options, advance, prose))
        if windows is None:
            raise typer.Exit
        writing = recorded.open() if recorded else write_text(output) if output else None
        stream = stack.enter_context(writing) if writing else sys.stdout
        corrected = recorded.corrections.flags if recorded else {}
        return _write(windows, stream, json, options.nbest > 1, corrected)


def _write(
    windows: Windows,
    stream: IO[str],
    json: bool,
    nbest: bool,
    corrected: Mapping[int, Sequence[str]],
) -> int:
    """Write every result and report the flags. Returns how many lines have any."""
    numbers = itertools.count(1)
    counts: Counter[str] = Counter()
    flagged = 0
    for window in windows:
        warnings = []
        for line, number in zip(window, numbers, strict=False):
            stream.write(_format(line, number, json, nbest))
            flags = corrected.get(number - 1, line.flags)
            counts.update(flags)
            flagged += bool(flags)
            if flags and flagged <= _LINES_NAMED:
                warnings.append(f"line {number}: {explained(flags)}")
        stream.flush()
        for warning in warnings:
            note(warning)
    if flagged:
        kinds = ", ".join(f"{count} {flag}" for flag, count in counts.most_common())
        more = " --json gives every line's flags." if flagged > _LINES_NAMED and not json else ""
        note(f"Lines to check: {flagged} of {next(numbers) - 1} ({kinds}).{more}")
    return flagged


def _format(translation: Translation, number: int, json: bool, nbest: bool) -> str:
    if json:
        return as_json(translation.as_dict(nbest)) + "\n"
    if not nbest:
        return translation.text + "\n"
    return "".join(
        f"{number}\t{'' if one.log_prob is None else f'{one.log_prob:.4f}'}\t{one.text}\n"
        for one in translation.nbest
    )
