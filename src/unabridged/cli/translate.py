"""`unabridged translate`"""

import functools
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from unabridged.cli import flags
from unabridged.cli.console import progress
from unabridged.errors import ConfigError
from unabridged.formats.options import FileOptions
from unabridged.text.languages import Language
from unabridged.text.output import check_apart
from unabridged.translate.lines import LineOptions
from unabridged.translate.options import TranslateOptions, TranslatorOptions

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator


@flags.with_options
def translate(
    *,
    file: Annotated[
        Path | None, typer.Argument(help="A file or a folder. Default: standard input.")
    ] = None,
    source: flags.From = None,
    target: flags.To = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: standard output.")
    ] = None,
    model: flags.Model = None,
    json: flags.Json = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 if anything is flagged.")
    ] = False,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run", help="Show what would be translated, kept and skipped, and stop."
        ),
    ] = False,
    encoding: Annotated[
        str | None, typer.Option(help="Of the input. Default: as it declares, or else UTF-8.")
    ] = None,
    files: FileOptions,
    options: TranslateOptions,
    lines: LineOptions,
    loading: TranslatorOptions,
) -> None:
    """Translate a file, a folder or a pipe, and name what needs checking."""
    from unabridged.cli.translate_files import FileReport, planned_job, show_plan
    from unabridged.cli.translate_lines import translate_lines
    from unabridged.formats.file_translation import open_job
    from unabridged.formats.job import FileJob, Run
    from unabridged.formats.line_job import StreamedJob, is_streamed

    @functools.cache
    def load() -> "Translator":
        from unabridged.translate.translator import Translator

        given = loading.given() | ({"encoding": encoding} if encoding else {})
        translator = Translator.load(model, source, target, **given)
        lines.check_model(translator)
        return translator

    def languages() -> tuple[Language, Language]:
        if source and target:
            return Language.parse(source), Language.parse(target)
        return load().source, load().target

    file = None if file == Path("-") else file
    if loading.encoder or loading.fitted:
        options = options.replace(estimate=True)
    if output and not (file and file.is_dir()):
        check_apart(output, loading.files)
    lines.check_outputs([file, output, lines.docids, loading.glossary])
    if dry_run:
        job = planned_job(file, output, languages(), files, encoding)
        left_out = show_plan([job.plan()] if isinstance(job, FileJob) else job.plan(), json)
        raise typer.Exit(int(strict and bool(left_out)))
    for_lines = {
        "--prefix": lines.prefix,
        "--resume or torchrun": lines.in_parts,
        "--docids": lines.docids,
        "learning": lines.learns,
        "--nbest without --json": options.nbest > 1 and not json,
    }
    if is_streamed(file, files, any(for_lines.values()) or json or options.bare) or not file:
        streamed = StreamedJob(file, output, lines, files, encoding)
        typing = file is None and sys.stdin.isatty()
        flagged = translate_lines(streamed, load(), options, json, typing)
    else:
        for name in filter(for_lines.get, for_lines):
            raise ConfigError(f"{name} is for plain text; leave it out, or give --format text")
        job = open_job(file, output, languages(), files, encoding)
        if isinstance(job, FileJob) and job.kind.binary and not (output or json):
            raise ConfigError(f"{file} is no text file; name its translation with --output")
        run = Run(load(), options, functools.partial(progress, "segments"))
        report = FileReport(json, options.nbest > 1, file.is_dir())
        report.show([job.run(run)] if isinstance(job, FileJob) else job.run(run))
        flagged = report.flagged
        for pair in report.approved if lines.save_memory or lines.save_adaptation else ():
            load().memory.add(*pair)
    lines.save(load())
    raise typer.Exit(int(strict and bool(flagged)))
