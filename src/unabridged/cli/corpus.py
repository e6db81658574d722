"""`unabridged corpus`: check, clean, measure and filter parallel text."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from unabridged.cli import flags
from unabridged.cli.console import as_json, note, print_table, progress
from unabridged.cli.help import ONE_OR_TWO, Commands, with_first
from unabridged.corpus.checks import FAULTS, find_faults, usual_ratio
from unabridged.corpus.columns import Sides
from unabridged.corpus.lengths import LengthTable, Measure, word_lengths
from unabridged.corpus.options import CheckOptions
from unabridged.corpus.overlap import wordings
from unabridged.corpus.reading import UNREADABLE, Corpus, read_texts
from unabridged.corpus.sifting import Account, Verdict, check_outputs, sift
from unabridged.corpus.writing import check_format
from unabridged.engine.options import EngineOptions
from unabridged.errors import ConfigError, InputError
from unabridged.quality.cleaning import MISALIGNED, AlignmentOptions, with_flags, with_meaning
from unabridged.text.flags import MEANINGS

corpus = typer.Typer(
    cls=Commands, no_args_is_help=True, help="Check, clean, measure and filter parallel text."
)

_FACTS = ("number_changed", "unit_changed", "date_changed")

Item = TypeVar("Item")
Source = Annotated[
    Path,
    typer.Argument(
        metavar="SRC",
        help="Source text, one segment a line; or both sides, as TSV, TMX, JSON Lines or Parquet.",
    ),
]
Target = Annotated[
    Path | None, typer.Argument(metavar="[TGT]", help="Its translation, line for line.")
]
Outputs = Annotated[
    list[Path],
    typer.Option(
        "--output",
        "-o",
        metavar=ONE_OR_TWO,
        help="Write the kept pairs to two files, or to one .tsv, .jsonl or .tmx.",
    ),
]
Dev = Annotated[
    list[Path] | None,
    typer.Option("--dev", metavar=ONE_OR_TWO, help="Drop what overlaps this. May be repeated."),
]
Test = Annotated[
    list[Path] | None, typer.Option("--test", metavar=ONE_OR_TWO, help="The same, for test text.")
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
    target: Target = None,
    from_: flags.From = None,
    to: flags.To = None,
    dev: Dev = None,
    test: Test = None,
    report: Report = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 if a pair is faulty.")] = False,
    columns: flags.CorpusColumns = None,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
    limits: CheckOptions,
    meaning: AlignmentOptions,
    engine: EngineOptions,
) -> None:
    """Count the pairs that `clean` would drop, and say why."""
    files = _corpus(source, target, Sides.parse(from_, to, columns), encoding)
    account = _clean(files, [], report, [*(dev or ()), *(test or ())], limits, meaning, engine)
    summary = f"{account.kept:,} of {account.pairs:,} pairs are sound"
    _print_account(account, _reasons(meaning), json, summary)
    if strict and account.dropped:
        raise typer.Exit(1)


@corpus.command(cls=with_first())
@flags.with_options
def clean(
    *,
    source: Source,
    target: Target = None,
    outputs: Outputs,
    from_: flags.From = None,
    to: flags.To = None,
    dev: Dev = None,
    test: Test = None,
    report: Report = None,
    columns: flags.CorpusColumns = None,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
    limits: CheckOptions,
    meaning: AlignmentOptions,
    engine: EngineOptions,
) -> None:
    """Drop the pairs that are broken, repeated, mistranslated, or in the dev or test text."""
    files = _corpus(source, target, Sides.parse(from_, to, columns), encoding)
    check_format(outputs, files.sides)
    account = _clean(files, outputs, report, [*(dev or ()), *(test or ())], limits, meaning, engine)
    summary = f"kept {account.kept:,} of {account.pairs:,} pairs"
    _print_account(account, _reasons(meaning), json, summary)


@corpus.command(cls=with_first())
def lengths(
    *,
    source: Source,
    target: Target = None,
    plot: Annotated[Path | None, typer.Option("--plot", help="A .png, .svg or .pdf.")] = None,
    model: Tokenizer = None,
    from_: flags.From = None,
    to: flags.To = None,
    columns: flags.CorpusColumns = None,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Estimate Q(l|m), the target's length given the source's, and its perplexity."""
    files = _corpus(source, target, Sides.parse(from_, to, columns), encoding)
    check_outputs(files.files, [plot])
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
    target: Target = None,
    outputs: Outputs,
    top: Annotated[float, typer.Option("--top", help="Percent of pairs to cover.")] = 75,
    report: Report = None,
    model: Tokenizer = None,
    from_: flags.From = None,
    to: flags.To = None,
    columns: flags.CorpusColumns = None,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Keep the pairs whose target has one of the commonest lengths for their source's length."""
    if not 1 <= top <= 100:
        raise ConfigError(f"--top is {top:g}; give a percentage from 1 to 100, such as 75")
    files = _corpus(source, target, Sides.parse(from_, to, columns), encoding)
    check_format(outputs, files.sides)
    check_outputs(files.files, [*outputs, report])
    measure = _measure(model, from_, to)
    table = _count(files, measure)
    kept = table.top(top)

    def judge(verdicts: Iterable[Verdict]) -> Iterator[Verdict]:
        for ours, theirs, fault in verdicts:
            common = fault or measure(ours, theirs) in kept.counts
            yield ours, theirs, fault if common else "length"

    account = _sift(files, judge, outputs, report, "filtering")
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


def _corpus(source: Path, target: Path | None, sides: Sides, encoding: str) -> Corpus:
    return Corpus((source, target) if target else (source,), sides, encoding)


def _reasons(meaning: AlignmentOptions) -> dict[str, str]:
    """Those that only a corpus can have. The flags of a translation are reasons too."""
    return FAULTS | (MISALIGNED if meaning.wanted else {})


def _clean(
    files: Corpus,
    outputs: Sequence[Path],
    report: Path | None,
    held_out: Sequence[Path],
    limits: CheckOptions,
    meaning: AlignmentOptions,
    engine: EngineOptions,
) -> Account:
    if unknown := sorted(set(limits.keep) - {*FAULTS, *MISALIGNED, *MEANINGS}):
        raise ConfigError(f"--keep cannot take {unknown[0]}; name a reason such as html or short")
    check_outputs([*files.files, *held_out], [*outputs, report])
    sides, languages = files.sides, (files.sides.source, files.sides.target)
    held = wordings(text for path in held_out for text in read_texts(path, sides, files.encoding))
    ratio = usual_ratio(_watched(files, "measuring"))

    # Without the languages "two" is not 2, and the checks of facts would drop many sound pairs.
    unchecked = () if all(languages) or meaning.wanted else _FACTS

    def judge(verdicts: Iterable[Verdict]) -> Iterable[Verdict]:
        verdicts = find_faults(verdicts, limits, ratio, held)
        verdicts = with_flags(verdicts, languages, (*limits.keep, *unchecked), engine.threads)
        if meaning.wanted:
            verdicts = with_meaning(verdicts, languages, limits.keep, meaning, engine)
        return verdicts

    account = _sift(files, judge, outputs, report, "checking")
    if not all(languages):
        note("give --from and --to to check the languages and the facts too")
    return account


def _sift(
    files: Corpus,
    judge: Callable[[Iterable[Verdict]], Iterable[Verdict]],
    outputs: Sequence[Path],
    report: Path | None,
    label: str,
) -> Account:
    rows, again = itertools.tee(files.rows())
    verdicts = judge((row.source, row.target, row.fault) for row in rows)
    return sift(_watched(verdicts, label), outputs, report, files.sides, (r.line for r in again))


def _measure(model: str | None, from_: str | None, to: str | None) -> Measure:
    if model is None:
        return word_lengths
    from unabridged.model.folder import load_model

    return load_model(model, from_, to).vocabulary.lengths


def _count(files: Corpus, measure: Measure) -> LengthTable:
    table = LengthTable.count(measure(*pair) for pair in _watched(files, "measuring"))
    if not table.pairs:
        raise InputError(f"{files}: there are no pairs; give files with text")
    return table


def _watched(items: Iterable[Item], label: str) -> Iterator[Item]:
    with progress(label, None) as advance:
        for number, item in enumerate(items, 1):
            yield item
            if number % 100 == 0:
                advance(100)


def _print_account(
    account: Account, reasons: Mapping[str, str], json: bool, summary: str, **more: float
) -> None:
    """JSON lists each of `reasons`, and of the others only those that were found."""
    others = {name: why for name, why in (UNREADABLE | MEANINGS).items() if name not in reasons}
    reasons = {**reasons, **{name: why for name, why in others.items() if account.dropped[name]}}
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
