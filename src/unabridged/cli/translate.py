"""`unabridged translate`"""

import functools
import itertools
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from unabridged.cli import flags
from unabridged.cli.console import as_json, note, progress
from unabridged.engine.options import EngineOptions
from unabridged.errors import ConfigError
from unabridged.formats.options import FileOptions
from unabridged.text.flags import explained
from unabridged.text.languages import Language
from unabridged.text.lines import count_lines, read_lines
from unabridged.text.output import check_apart, write_text
from unabridged.text.windows import WINDOW_LINES, windows, with_pauses
from unabridged.translate.adapt.online import (
    AidOptions,
    Alongside,
    LearningOptions,
    Teacher,
    digest,
)
from unabridged.translate.hybrid import HybridOptions
from unabridged.translate.options import TranslateOptions
from unabridged.translate.rerank import Reviewed, ReviewOptions, load_review
from unabridged.translate.result import Translation
from unabridged.translate.stream import Reading

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator

_LINES_NAMED = 20


@flags.with_options
def translate(
    *,
    file: Annotated[
        Path | None, typer.Argument(help="A file or a folder. Default: standard input.")
    ] = None,
    model: flags.Model = None,
    source: flags.From = None,
    target: flags.To = None,
    via: Annotated[
        str | None, typer.Option("--via", help="Translate through this language, in two steps.")
    ] = None,
    via_model: Annotated[
        str | None, typer.Option("--via-model", help="For the second step. Default: --model.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: standard output.")
    ] = None,
    json: flags.Json = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 if anything is flagged.")
    ] = False,
    prefix: Annotated[str, typer.Option(help="Begin every translation with this text.")] = "",
    resume: Annotated[
        bool,
        typer.Option("--resume", help="Keep finished parts, so that a killed run can go on."),
    ] = False,
    docids: flags.Docids = None,
    encoding: flags.Encoding = "utf-8",
    options: TranslateOptions,
    files: FileOptions,
    aids: AidOptions,
    hybrid: HybridOptions,
    learning: LearningOptions,
    reviewing: ReviewOptions,
    engine: EngineOptions,
) -> None:
    """Translate text line for line, or a catalogue, document, table or folder in its own format.

    Whatever needs checking is named.
    """
    from unabridged.cli.translate_files import FileCommand, Review, is_structured

    @functools.cache
    def load() -> "tuple[Translator, Review]":
        from unabridged.translate.translator import Translator

        translator = Translator.load(
            model, source, target, via=via, via_model=via_model, **engine.model_dump()
        )
        aids.apply(translator, encoding)
        hybrid.apply(translator)
        learning.check_model(translator)
        return translator, load_review(translator, reviewing, options, engine, prefix)

    file = None if file == Path("-") else file
    if is_structured(file, files) and file:
        for_lines = {
            "--prefix": prefix,
            "--resume": resume,
            "torchrun": int(os.environ.get("WORLD_SIZE", 1)) > 1,
            "--docids": docids,
            "--bare": options.bare,
            "learning": learning.wanted,
            "--nbest without --json": options.nbest > 1 and not json,
        }
        for name in filter(for_lines.get, for_lines):
            raise ConfigError(f"{name} is for plain text; leave it out, or give --format text")
        if output and not file.is_dir():
            check_apart(output, aids.files)
        learning.check_outputs([file, output, aids.glossary])
        languages = (
            (Language.parse(source), Language.parse(target))
            if source and target
            else (load()[0].source, load()[0].target)
        )
        aided = digest([path for path in aids.files if path.is_file()])
        chosen = (options.replace(nbest=1), reviewing, hybrid)
        models = (model, via, via_model) if via or via_model else model
        settings = repr((models, [one.model_dump(exclude_defaults=True) for one in chosen], aided))
        command = FileCommand(
            load,
            languages,
            files,
            options,
            None if encoding == "utf-8" else encoding,
            settings,
            json,
        )
        command.run(file, output)
        if learning.save_memory or learning.save_adaptation:
            for pair in command.approved:
                load()[0].memory.add(*pair)
            learning.save(load()[0])
        raise typer.Exit(int(strict and command.flagged > 0))
    lines = read_lines(file, encoding)
    total = count_lines(file, encoding) if file and file.is_file() else None
    in_parts = resume or int(os.environ.get("WORLD_SIZE", 1)) > 1
    if in_parts and (total is None or output is None):
        raise ConfigError("--resume and torchrun need a FILE to read and an --output to write")
    if in_parts and learning.wanted:
        raise ConfigError("learning takes each line in turn; leave out --resume and torchrun")
    if output:
        check_apart(output, [file, docids, learning.learn_from, *aids.files])
    learning.check_outputs([file, output, docids, aids.glossary])
    ids, post_edits = (
        Alongside(path, file, total, encoding) if path else None
        for path in (docids, learning.learn_from)
    )

    translator, review = load()
    with ExitStack() as stack:
        typing = file is None and sys.stdin.isatty()
        advance = (lambda _: None) if typing else stack.enter_context(progress("lines", total))
        reading = Reading(translator, options, ids, prefix, advance)
        teacher = Teacher(translator, reading, learning, post_edits) if learning.wanted else None

        def run(window: list[str], first: int) -> list[Translation]:
            reading.start_at(first)
            return reading.translate(window)

        def in_order() -> Iterator[list[Reviewed]]:
            arriving = with_pauses(lines) if total is None else lines
            for window in windows(arriving, 1 if teacher else WINDOW_LINES):
                reviewed = review(window, reading.translate(window))
                yield reviewed
                if teacher:
                    teacher.learn(window[0], reviewed[0].translation)
            for beside in filter(None, (ids, post_edits)):
                beside.finish()

        results = in_order()
        if in_parts and output:
            from unabridged.translate.shards import PART_LINES, translate_in_parts

            aided = digest([docids, *aids.files])
            settings = repr((translator.fingerprint(), options, prefix, aided))
            parts = stack.enter_context(translate_in_parts(lines, output, settings, run, advance))
            if parts is None:
                return
            results = map(review, windows(read_lines(file, encoding), PART_LINES), parts)
        stream = stack.enter_context(write_text(output)) if output else sys.stdout
        flagged = _write(results, stream, json, options.nbest > 1)
    learning.save(translator)
    if strict and flagged:
        raise typer.Exit(1)


def _write(results: Iterable[list[Reviewed]], stream: IO[str], json: bool, nbest: bool) -> int:
    """Write every result and report the flags. Returns how many lines have any."""
    numbers = itertools.count(1)
    counts: Counter[str] = Counter()
    flagged = 0
    for window in results:
        warnings = []
        for line, number in zip(window, numbers, strict=False):
            stream.write(_format(line, number, json, nbest))
            counts.update(line.flags)
            flagged += bool(line.flags)
            if line.flags and flagged <= _LINES_NAMED:
                warnings.append(f"line {number}: {explained(line.flags)}")
        stream.flush()
        for warning in warnings:
            note(warning)
    if flagged:
        kinds = ", ".join(f"{count} {flag}" for flag, count in counts.most_common())
        more = " --json gives every line's flags." if flagged > _LINES_NAMED and not json else ""
        note(f"Lines to check: {flagged} of {next(numbers) - 1} ({kinds}).{more}")
    return flagged


def _format(line: Reviewed, number: int, json: bool, nbest: bool) -> str:
    translation = line.translation
    listed = (translation, *translation.alternatives)
    if json:
        records = [_record(each) for each in listed]
        return as_json(records[0] | line.scores | ({"nbest": records} if nbest else {})) + "\n"
    if nbest:
        return "".join(f"{number}\t{each.log_prob:.4f}\t{each.text}\n" for each in listed)
    return translation.text + "\n"


def _record(translation: Translation) -> dict[str, object]:
    return {
        "translation": translation.text,
        "log_prob": translation.log_prob,
        "score": translation.score,
        "flags": list(translation.flags),
    } | ({"match": translation.match} if translation.match else {})
