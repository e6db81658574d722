"""BLEU, chrF, chrF++ and TER from sacreBLEU, as metrics that add up.

sacreBLEU has no public way to a line's statistics, so this calls the methods that its own
significance tests rest on. The tests compare the results with its `corpus_score`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sacrebleu.metrics.base import Metric as SacreMetric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.ter import TER

from unabridged.errors import ConfigError
from unabridged.metrics.base import Numbers, ReferenceMetric
from unabridged.text.languages import Language

# The search for shifts takes about a minute for one line of this length.
MAX_TER_WORDS = 2000


def bleu_metric(tokeniser: str, lowercase: bool, references: int) -> ReferenceMetric:
    return _adapt("bleu", "BLEU", _bleu(tokeniser, lowercase), references)


def chrf_metric(lowercase: bool, references: int) -> ReferenceMetric:
    return _adapt("chrf", "chrF", CHRF(lowercase=lowercase), references)


def chrf_plus_plus_metric(lowercase: bool, references: int) -> ReferenceMetric:
    """chrF++ (Popović 2017), which counts single words and pairs of words too."""
    return _adapt("chrf_pp", "chrF++", CHRF(word_order=2, lowercase=lowercase), references)


def ter_metric(language: Language, references: int) -> ReferenceMetric:
    """TER, which ignores case. Languages without spaces are edited a character at a time."""
    asian = language.code in ("zh", "yue", "ja")
    ter = _adapt("ter", "TER", TER(normalized=asian, asian_support=asian), references)
    if language.spaced or asian:
        return replace(ter, direction=-1)
    return replace(
        ter,
        direction=-1,
        signature=f"{ter.signature}|split:char",
        statistics=lambda line, lines: ter.statistics(" ".join(line), [*map(" ".join, lines)]),
    )


def ter_words(text: str, language: Language) -> int:
    """About how many units TER edits in the text."""
    return len(text.split()) if language.spaced else len(text)


def word_splitter(tokeniser: str, lowercase: bool) -> Callable[[str], list[str]]:
    """A function that splits text as BLEU does."""
    bleu = _bleu(tokeniser, lowercase)
    return lambda text: bleu._preprocess_segment(text).split()


def _bleu(tokeniser: str, lowercase: bool) -> BLEU:
    try:
        return BLEU(tokenize=tokeniser, lowercase=lowercase, force=True)
    except RuntimeError:
        raise ConfigError(
            f"the tokeniser {tokeniser} needs MeCab: pip install 'sacrebleu[{tokeniser[:2]}]'"
        ) from None


def _adapt(name: str, label: str, metric: SacreMetric, references: int) -> ReferenceMetric:
    # Every system's version of a line is scored before the next line.
    @lru_cache(maxsize=1)
    def prepared(*lines: str) -> Any:
        return metric._cache_references([[one] for one in lines])[0]

    def statistics(line: str, lines: Sequence[str]) -> list[float]:
        ours = metric._preprocess_segment(line)
        return list(metric._compute_segment_statistics(ours, prepared(*lines)))

    def score(totals: Numbers) -> float:
        return float(metric._compute_score_from_stats(totals.tolist()).score)

    # sacreBLEU learns the number of references, which is part of the signature, from a line.
    statistics("", [""] * references)
    return ReferenceMetric(name, label, str(metric.get_signature()), score, statistics=statistics)
