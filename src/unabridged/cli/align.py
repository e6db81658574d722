"""`unabridged align`: word alignments for parallel text."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from unabridged.cli import flags
from unabridged.cli.console import note, progress
from unabridged.errors import ConfigError
from unabridged.phrase.options import AlignOptions
from unabridged.text.languages import Language
from unabridged.text.lines import read_parallel
from unabridged.text.output import check_apart, write_text
from unabridged.text.words import words

Output = Annotated[Path | None, typer.Option("--output", "-o", help="Default: standard output.")]
Tokenise = Annotated[
    bool,
    typer.Option(
        "--tokenise",
        help="Cut raw text into tokens, and print both sides' before the links, with tabs between. "
        "Needs --from and --to.",
    ),
]
Threads = Annotated[int, typer.Option(min=1, help="2 aligns both directions at once.")]

_LINES_SAMPLED = 200


@flags.with_options
def align(
    *,
    source: flags.Source,
    target: flags.Target,
    output: Output = None,
    tokenise: Tokenise = False,
    from_: flags.From = None,
    to: flags.To = None,
    threads: Threads = 2,
    encoding: flags.Encoding = "utf-8",
    options: AlignOptions,
) -> None:
    """Link the words of parallel text. Each line of links counts space-separated words from 0."""
    languages = [Language.parse(language) for language in (from_, to) if language]
    if tokenise and len(languages) < 2:
        raise ConfigError("--tokenise needs the two languages; give --from and --to")
    if output:
        check_apart(output, [source, target])
    pairs = list(read_parallel([source, target], encoding))
    columns = [[pair[side] for pair in pairs] for side in (0, 1)]

    from unabridged.phrase.align.pharaoh import pharaoh, tokenised

    if tokenise:
        sources, targets = map(tokenised, columns, languages)
    else:
        sources, targets = ([line.split() for line in lines] for lines in columns)
        for path, lines in zip((source, target), columns, strict=True):
            sample = " ".join(lines[:_LINES_SAMPLED])
            if len(words(sample)) > 4 * len(sample.split()):
                note(f"warning: {path} has few spaces between its words; give --tokenise")
    with progress("aligning, percent", 100) as advance:
        found = pharaoh(sources, targets, options, threads, lambda share: advance(100 * share))
    with write_text(output, backup=True) if output else nullcontext(sys.stdout) as stream:
        for left, right, links in zip(sources, targets, found, strict=True):
            tokens = f"{' '.join(left)}\t{' '.join(right)}\t" if tokenise else ""
            stream.write(f"{tokens}{links}\n")
