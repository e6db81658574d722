"""`unabridged translate`, for text that is read a line at a time."""

import itertools
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import IO, TYPE_CHECKING

import typer

from unabridged.cli.console import as_json, note, progress
from unabridged.cli.translate_files import word_counts
from unabridged.formats.job import no_bar
from unabridged.formats.line_job import StreamedJob
from unabridged.text.flags import explained
from unabridged.translate.lines import Windows
from unabridged.translate.options import TranslateOptions
from unabridged.translate.result import Translation

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator

_LINES_NAMED = 20


def translate_lines(
    job: StreamedJob, translator: "Translator", options: TranslateOptions, json: bool, typing: bool
) -> int:
    """Returns how many lines have flags. A person who is `typing` them sees no progress bar."""
    nbest = options.nbest > 1
    with (
        no_bar(0) if typing else progress("lines", job.lines.total) as advance,
        job.open(translator, options, advance, is_report=json or nbest) as (windows, stream),
    ):
        if windows is None:
            raise typer.Exit
        count, flagged = _write(windows, stream or sys.stdout, json, nbest, job.corrections.flags)
    # Whoever types lines, or pipes in a single one, sees all of the answer at a glance.
    if job.lines.total is not None or (count > 1 and not typing):
        note(word_counts(job.words))
    return flagged


def _write(
    windows: Windows,
    stream: IO[str],
    json: bool,
    nbest: bool,
    corrected: Mapping[int, Sequence[str]],
) -> tuple[int, int]:
    """Write every result and report the flags. Returns how many lines there are, and with flags."""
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
    count = next(numbers) - 1
    if flagged:
        kinds = ", ".join(f"{count} {flag}" for flag, count in counts.most_common())
        more = " --json gives every line's flags." if flagged > _LINES_NAMED and not json else ""
        note(f"Lines to check: {flagged} of {count} ({kinds}).{more}")
    return count, flagged


def _format(translation: Translation, number: int, json: bool, nbest: bool) -> str:
    if json:
        return as_json(translation.as_dict(nbest)) + "\n"
    if not nbest:
        return translation.text + "\n"
    return "".join(
        f"{number}\t{'' if one.log_prob is None else f'{one.log_prob:.4f}'}\t{one.text}\n"
        for one in translation.nbest
    )
