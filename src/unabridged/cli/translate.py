"""`unabridged translate`"""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from unabridged.cli import flags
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
    encoding: Annotated[
        str | None, typer.Option(help="Of the input. Default: as it declares, or else UTF-8.")
    ] = None,
    files: FileOptions,
    options: TranslateOptions,
    lines: LineOptions,
    loading: TranslatorOptions,
) -> None:
    """Translate a file, a folder or a pipe, and name what needs checking."""
    from unabridged.cli.translate_files import FileCommand, is_structured
    from unabridged.cli.translate_lines import translate_lines

    @functools.cache
    def load() -> "Translator":
        from unabridged.translate.translator import Translator

        given = loading.given() | ({"encoding": encoding} if encoding else {})
        translator = Translator.load(model, source, target, **given)
        lines.check_model(translator)
        return translator

    file = None if file == Path("-") else file
    if loading.encoder or loading.fitted:
        options = options.replace(estimate=True)
    if output and not (file and file.is_dir()):
        check_apart(output, loading.files)
    lines.check_outputs([file, output, lines.docids, loading.glossary])
    if is_structured(file, files) and file:
        for_lines = {
            "--prefix": lines.prefix,
            "--resume or torchrun": lines.in_parts,
            "--docids": lines.docids,
            "learning": lines.learns,
            "--nbest without --json": options.nbest > 1 and not json,
        }
        for name in filter(for_lines.get, for_lines):
            raise ConfigError(f"{name} is for plain text; leave it out, or give --format text")
        languages = (
            (Language.parse(source), Language.parse(target))
            if source and target
            else (load().source, load().target)
        )
        command = FileCommand(load, languages, files, options, encoding, json)
        command.run(file, output)
        flagged = command.flagged
        for pair in command.approved if lines.save_memory or lines.save_adaptation else ():
            load().memory.add(*pair)
    else:
        flagged = translate_lines(load, file, output, lines, options, encoding or "utf-8", json)
    lines.save(load())
    raise typer.Exit(int(strict and bool(flagged)))
