"""`unabridged corpus`: check, clean, measure and filter parallel text."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from unabridged.cli import flags
from unabridged.cli.console import as_json, print_table, progress
from unabridged.cli.help import Commands, with_first
from unabridged.corpus.checks import FAULTS, find_faults, usual_ratio
from unabridged.corpus.lengths import LengthTable, Measure, word_lengths
from unabridged.corpus.options import CheckOptions
from unabridged.corpus.sifting import Account, ParallelFiles, Verdict, check_outputs, sift
from unabridged.errors import ConfigError, InputError
from unabridged.quality.misaligned import AlignmentOptions, with_misaligned

corpus = typer.Typer(
    cls=Commands, no_args_is_help=True, help="Check, clean, measure and filter parallel text."
)

Item = TypeVar("Item")
Source = Annotated[Path, typer.Argument(metavar="SRC", help="Source text, one segment a line.")]
Target = Annotated[Path, typer.Argument(metavar="TGT", help="Its translation, line for line.")]
Outputs = Annotated[
    tuple[Path, Path],
    typer.Option("--output", "-o", metavar="SRC TGT", help="Write the kept pairs here."),
]
Report = Annotated[
    Path | None, typer.Option("--report", help="List each dropped pair and why here, as TSV.")
]
Tokenizer = Annotated[
    str | None, typer.Option("--model", "-m", help="Count this model's subwords, not words.")
]


@corpus.command(cls=with_first())
@flags.with_options
def check(
    *,
    source: Source,
    target: Target,
    report: Report = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 if a pair is faulty.")] = False,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
    limits: CheckOptions,
    meaning: AlignmentOptions,
) -> None:
    """Count the pairs that `clean` would drop, and say why."""
    files = ParallelFiles(source, target, encoding)
    check_outputs(files, [report])
    account = sift(_faults(files, limits, meaning), report=report)
    _print_account(
        account,
        FAULTS | meaning.faults,
        json,
        f"{account.kept:,} of {account.pairs:,} pairs are sound",
    )
    if strict and account.dropped:
        raise typer.Exit(1)


@corpus.command(cls=with_first())
@flags.with_options
def clean(
    *,
    source: Source,
    target: Target,
    outputs: Outputs,
    report: Report = None,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
    limits: CheckOptions,
    meaning: AlignmentOptions,
) -> None:
    """Drop empty, overlong, copied, lopsided and duplicate pairs."""
    files = ParallelFiles(source, target, encoding)
    check_outputs(files, [*outputs, report])
    account = sift(_faults(files, limits, meaning), outputs, report)
    _print_account(
        account, FAULTS | meaning.faults, json, f"kept {account.kept:,} of {account.pairs:,} pairs"
    )


@corpus.command(cls=with_first())
def lengths(
    *,
    source: Source,
    target: Target,
    plot: Annotated[Path | None, typer.Option("--plot", help="A .png, .svg or .pdf.")] = None,
    model: Tokenizer = None,
    from_: flags.From = None,
    to: flags.To = None,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Estimate Q(l|m), the target's length given the source's, and its perplexity."""
    files = ParallelFiles(source, target, encoding)
    check_outputs(files, [plot])
    table = _count(files, _measure(model, from_, to))
    unit, perplexity = "subwords" if model else "words", table.perplexity()
    if plot:
        from unabridged.report.lengths import length_plot
        from unabridged.report.plots import save_figure

        save_figure(length_plot(table.counts, unit, perplexity), plot)
    if json:
        cells = [
            {"source": key[0], "target": key[1], "count": table.counts[key], "q": q}
            for key, q in table.probabilities().items()
        ]
        print(as_json({"pairs": table.pairs, "unit": unit, "perplexity": perplexity, "q": cells}))
    else:
        print(f"perplexity of Q(l|m): {perplexity:.2f}, in {unit}, over {table.pairs:,} pairs")


@corpus.command("filter", cls=with_first())
def filter_lengths(
    *,
    source: Source,
    target: Target,
    outputs: Outputs,
    top: Annotated[float, typer.Option("--top", help="Percent of pairs to cover.")] = 75,
    report: Report = None,
    model: Tokenizer = None,
    from_: flags.From = None,
    to: flags.To = None,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Keep the pairs whose target has one of the commonest lengths for their source's length."""
    if not 1 <= top <= 100:
        raise ConfigError(f"--top is {top:g}; give a percentage from 1 to 100, such as 75")
    files = ParallelFiles(source, target, encoding)
    check_outputs(files, [*outputs, report])
    measure = _measure(model, from_, to)
    table = _count(files, measure)
    kept = table.top(top)
    verdicts = (
        (pair[0], pair[1], None if measure(*pair) in kept.counts else "length")
        for pair in _watched(files, "filtering")
    )
    account = sift(verdicts, outputs, report)
    before, after = table.perplexity(), kept.perplexity()
    _print_account(
        account,
        {"length": f"the target's length is outside the top {top:g}%"},
        json,
        f"kept {account.kept:,} of {account.pairs:,} pairs; "
        f"the perplexity of Q(l|m) went from {before:.2f} to {after:.2f}",
        perplexity_before=before,
        perplexity=after,
    )


def _faults(
    files: ParallelFiles, limits: CheckOptions, meaning: AlignmentOptions
) -> Iterator[Verdict]:
    ratio = usual_ratio(_watched(files, "measuring"))
    return with_misaligned(find_faults(_watched(files, "checking"), limits, ratio), meaning)


def _measure(model: str | None, from_: str | None, to: str | None) -> Measure:
    if model is None:
        return word_lengths
    from unabridged.model.folder import load_model

    return load_model(model, from_, to).vocabulary.lengths


def _count(files: ParallelFiles, measure: Measure) -> LengthTable:
    table = LengthTable.count(measure(*pair) for pair in _watched(files, "measuring"))
    if not table.pairs:
        raise InputError(f"{files.source} and {files.target} are empty; give files with text")
    return table


def _watched(items: Iterable[Item], label: str) -> Iterator[Item]:
    with progress(label, None) as advance:
        for number, item in enumerate(items, 1):
            yield item
            if number % 1000 == 0:
                advance(1000)


def _print_account(
    account: Account, reasons: Mapping[str, str], json: bool, summary: str, **more: float
) -> None:
    if json:
        dropped = {reason: account.dropped[reason] for reason in reasons}
        counts = {"pairs": account.pairs, "kept": account.kept, "dropped": dropped}
        print(as_json(counts | {"first_lines": account.lines} | more))
        return
    rows = [
        [reason, f"{account.dropped[reason]:,}", why, ", ".join(map(str, account.lines[reason]))]
        for reason, why in reasons.items()
        if account.dropped[reason]
    ]
    if rows:
        print_table(["Reason", "Pairs", "Meaning", "First lines"], rows)
    print(summary)
