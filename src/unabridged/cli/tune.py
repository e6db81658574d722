"""`unabridged tune`"""

import itertools
import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from unabridged.cli import flags
from unabridged.cli.console import note, progress
from unabridged.engine.options import EngineOptions
from unabridged.search.options import SearchOptions
from unabridged.text.lines import read_parallel
from unabridged.translate.hybrid import tune_rescoring
from unabridged.translate.options import TranslateOptions


@flags.with_options
def tune(
    *,
    source_file: flags.Source,
    reference: Annotated[Path, typer.Option(help="Its translation, line for line.")],
    model: flags.Model = None,
    source: flags.From = None,
    target: flags.To = None,
    rank: Annotated[Literal["reward", "bounded"], typer.Option(help="The rule.")] = "reward",
    beam: Annotated[int, typer.Option(help="The best reward depends on the width.")] = 4,
    max_gap: Annotated[
        float | None, typer.Option(help="The discrepancy limit, as for translate.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many lines to use, from the top.")] = 500,
    rescore: Annotated[
        str | None, typer.Option(help="Tune the weights of rescoring by this phrase-based model.")
    ] = None,
    encoding: flags.Encoding = "utf-8",
    engine: EngineOptions,
) -> None:
    """Tune the word reward or rescoring on a dev set, and print the flags for translate."""
    options = SearchOptions(rank=rank, beam=beam, max_gap=max_gap)
    pairs = list(itertools.islice(read_parallel([source_file, reference], encoding), limit))

    from unabridged.translate import tuning
    from unabridged.translate.translator import Translator

    translator = Translator.load(model, source, target, **engine.model_dump())
    if rescore:
        search = TranslateOptions(beam=beam, max_gap=max_gap, checks="form")
        with progress("lines", len(pairs)) as advance:
            found = tune_rescoring(translator, rescore, pairs, search, advance)
        note(f"BLEU on these lines: {found.bleu_before:.2f}, and rescored {found.bleu_after:.2f}")
        weights = ",".join(map(str, found.weights))
        print(f"--rescore {shlex.quote(rescore)} --rescore-weights {weights}")
        return
    tuned = tuning.tune(
        translator,
        pairs,
        options,
        lambda trial: note(f"reward {trial.reward:.3f}: {-trial.shortfall:+.2f} subwords a line"),
    )
    values = tuned.options.model_dump(exclude_unset=True, exclude_none=True)
    print(*(f"--{name.replace('_', '-')} {value}" for name, value in values.items()))
