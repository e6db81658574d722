"""`unabridged score`"""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from unabridged.cli import flags
from unabridged.cli.console import as_json, progress
from unabridged.corpus.documents import with_earlier
from unabridged.engine.options import EngineOptions
from unabridged.errors import ConfigError
from unabridged.evaluation.contrastive import prefers_right, read_contrastive, shuffled, summary
from unabridged.text.lines import read_parallel
from unabridged.text.windows import WINDOW_LINES
from unabridged.translate.options import MOST_CONTEXT, ContextOptions

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator

Line = tuple[str, str, list[tuple[str, str]]]


@flags.with_options
def score(
    *,
    source_file: Annotated[
        Path | None, typer.Option("--source", help="Source text, one segment a line.")
    ] = None,
    target_file: Annotated[
        Path | None, typer.Option("--target", help="Its translation, line for line.")
    ] = None,
    docids: flags.Docids = None,
    contrastive: Annotated[
        Path | None, typer.Option(help="Report accuracy on this contrastive test set instead.")
    ] = None,
    shuffle_context: Annotated[
        bool, typer.Option("--shuffle-context", help="Give each test item another's context.")
    ] = False,
    model: flags.Model = None,
    source: flags.From = None,
    target: flags.To = None,
    encoding: flags.Encoding = "utf-8",
    context: ContextOptions,
    engine: EngineOptions,
) -> None:
    """Print the model's log-probability of given translations, as a line of JSON for each.

    It works in float32 unless --precision is given.
    """

    def load() -> "Translator":
        from unabridged.translate.translator import Translator

        settings = {"precision": "float32"} | engine.model_dump(exclude_unset=True)
        return Translator.load(model, source, target, **settings)

    if contrastive and not (source_file or target_file or docids):
        groups = read_contrastive(contrastive, encoding)
        groups, translator = shuffled(groups) if shuffle_context else groups, load()
        with progress("groups", len(groups)) as advance:
            print(as_json(summary(groups, prefers_right(translator, groups, context, advance))))
    elif source_file and target_file and not (contrastive or shuffle_context):
        rows = read_parallel([source_file, target_file, *filter(None, [docids])], encoding)
        _print_scores(load(), _with_earlier(rows, bool(context.context)), context)
    else:
        raise ConfigError("give --source and --target, or else --contrastive")


def _with_earlier(rows: Iterator[tuple[str, ...]], one_document: bool) -> Iterator[Line]:
    """Each pair, and those before it in its document."""
    unnamed = "all" if one_document else ""
    named = ((row[2] if row[2:] else unnamed, (row[0], row[1])) for row in rows)
    return ((*pair, earlier) for pair, earlier in with_earlier(named, MOST_CONTEXT))


def _print_scores(translator: "Translator", lines: Iterator[Line], context: ContextOptions) -> None:
    first = 0
    with progress("lines", None) as advance:
        while window := list(itertools.islice(lines, WINDOW_LINES)):
            sources, targets, before = zip(*window, strict=True)
            found = translator.score(sources, targets, first, before=before, **context.model_dump())
            for one in found:
                print(as_json({"log_prob": one.log_prob, "token_log_probs": one.token_log_probs}))
            first += len(window)
            advance(len(window))
