"""The checks of a translation, run on the pairs of a corpus: form, facts, language and meaning."""

import multiprocessing
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import islice

from pydantic import ConfigDict, Field

from unabridged.corpus.sifting import Verdict
from unabridged.engine.options import EngineOptions
from unabridged.errors import ConfigError
from unabridged.options import Options
from unabridged.quality.finding import Languages, Meaning
from unabridged.text.flags import in_order

LEAST_FIDELITY = 0.5
MISALIGNED = {"misaligned": "the two sides differ in meaning"}

# A corpus smaller than one window is checked sooner than other processes would start.
_WINDOW, _SHARE = 4096, 128
_ENCODED_AT_ONCE = 128
# Each process holds a language identifier of its own.
_MOST_PROCESSES = 8

Pair = tuple[str, str]


class AlignmentOptions(Options):
    model_config = ConfigDict(title="Meaning")

    misaligned: bool = Field(
        False, description="Check meaning too: omissions, additions, negations. Runs an encoder."
    )
    min_fidelity: float = Field(
        LEAST_FIDELITY, gt=0, lt=1, description="The fidelity under which a pair is misaligned."
    )
    encoder: str | None = Field(None, description="labse (the default), or small (faster).")

    @property
    def wanted(self) -> bool:
        """Giving any of these options turns the checks on."""
        return self.misaligned or bool(self.model_fields_set - {"misaligned"})


def with_flags(
    verdicts: Iterable[Verdict], languages: Languages, keep: Collection[str], threads: int | None
) -> Iterator[Verdict]:
    """The verdicts, with a flag of form, facts or language as the reason for each that has one."""
    flags_of = partial(pair_flags, languages=languages)
    processes = threads or min(os.cpu_count() or 1, _MOST_PROCESSES)
    with ExitStack() as stack:
        pool = None

        def judge(pairs: Sequence[Pair]) -> Iterable[Sequence[str]]:
            nonlocal pool
            if pool is None and processes > 1 and len(pairs) > _WINDOW // 2:
                starter = multiprocessing.get_context("spawn")
                pool = stack.enter_context(ProcessPoolExecutor(processes, starter))
            return pool.map(flags_of, pairs, chunksize=_SHARE) if pool else map(flags_of, pairs)

        yield from _judged(verdicts, judge, keep, _WINDOW)


def pair_flags(pair: Pair, languages: Languages) -> list[str]:
    """The wrong language comes first, as it explains the others. It may be on either side."""
    from unabridged.quality.checks import check
    from unabridged.quality.language import is_foreign

    source, target = usual = _in_usual_case(pair)
    flags = check(*pair, languages)
    if flags and usual != pair:
        # Small letters show a unit such as "KM", and hide a placeholder such as "{NAME}".
        flags = [flag for flag in check(*usual, languages) if flag in flags]
    foreign = (languages[1] and is_foreign(source, target, languages[1])) or (
        languages[0] and is_foreign(target, source, languages[0])
    )
    return ["wrong_language", *flags] if foreign else flags


def with_meaning(
    verdicts: Iterable[Verdict],
    languages: Languages,
    keep: Collection[str],
    options: AlignmentOptions,
    engine: EngineOptions,
) -> Iterator[Verdict]:
    """The verdicts, with a reason for each pair that passed but whose sides differ in meaning."""
    import torch

    from unabridged.quality.encoder import Encoder
    from unabridged.quality.meaning import check_meaning

    if engine.threads:
        torch.set_num_threads(engine.threads)
    encoder = Encoder.load(options.encoder, engine)
    if unknown := [one for one in languages if one and not encoder.kind.knows(one)]:
        raise ConfigError(
            f"this encoder does not know {unknown[0].name}, and would drop sound pairs; "
            "use --encoder labse"
        )

    def reasons(meaning: Meaning | None) -> list[str]:
        if meaning is None:
            return []
        flags = in_order(found.flag for found in meaning.findings)
        return ["misaligned", *flags] if meaning.similarity < options.min_fidelity else [*flags]

    def judge(pairs: Sequence[Pair]) -> Iterable[Sequence[str]]:
        return map(reasons, check_meaning(encoder, map(_in_usual_case, pairs), languages))

    return _judged(verdicts, judge, keep, _ENCODED_AT_ONCE)


def _judged(
    verdicts: Iterable[Verdict],
    judge: Callable[[Sequence[Pair]], Iterable[Sequence[str]]],
    keep: Collection[str],
    at_once: int,
) -> Iterator[Verdict]:
    """`judge` gives all the reasons against each pair that has passed so far."""
    verdicts = iter(verdicts)
    while window := list(islice(verdicts, at_once)):
        found = iter(judge([verdict[:2] for verdict in window if verdict[2] is None]))
        for source, target, reason in window:
            if reason is None:
                reason = next((one for one in next(found) if one not in keep), None)
            yield source, target, reason


def _in_usual_case(pair: Pair) -> Pair:
    """Neither the encoders nor the language identifier can read text in capitals."""
    source, target = (text.capitalize() if _is_in_capitals(text) else text for text in pair)
    return source, target


def _is_in_capitals(text: str) -> bool:
    return sum(map(str.isupper, text)) > 0.8 * sum(map(str.isalpha, text))
