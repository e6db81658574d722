"""BLEU of a whole corpus against one reference, from 0 to 100."""

from collections.abc import Sequence

from sacrebleu.metrics.bleu import BLEU

from unabridged.errors import InputError
from unabridged.text.languages import Language


def tokeniser_for(language: Language) -> str:
    """The name of the sacreBLEU tokeniser that suits the language and needs no dictionary."""
    if language.code in ("zh", "yue"):
        return "zh"
    # Korean has spaces, but they leave particles and endings attached to their words.
    return "13a" if language.spaced and language.code != "ko" else "char"


def bleu(hypotheses: Sequence[str], references: Sequence[str], language: Language) -> float:
    """sacreBLEU's BLEU, with the tokeniser for `language`."""
    if len(hypotheses) != len(references):
        raise InputError(
            f"there are {len(hypotheses)} translations but {len(references)} references; "
            "they must match line for line"
        )
    if not hypotheses:
        return 0.0
    metric = BLEU(tokenize=tokeniser_for(language), force=True)
    return float(metric.corpus_score(list(hypotheses), [list(references)]).score)
