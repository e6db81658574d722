"""The options of word alignment and of training a phrase-based model."""

import os
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, Field

from unabridged.options import Options

Symmetry = Literal["grow-diag-final-and", "intersection", "union", "forward", "reverse"]

MAX_ORDER = 8
# The decoder keeps the words covered beyond the first gap in one machine word.
MAX_DISTORTION = 30

RESCORING_FEATURES = ("lexical forward", "lexical reverse", "language model", "word reward")
RESCORING_WEIGHTS = (0.03, 0.05, 0.02, 0.3)


def usable_threads(asked: int | None) -> int:
    """Between its kernels the decoder holds the interpreter's lock, so many threads don't pay."""
    return asked or min(os.cpu_count() or 1, 4)


class AlignOptions(Options):
    model_config = ConfigDict(title="Word alignment")

    model1_rounds: int = Field(default=5, ge=1, le=100, description="EM rounds of IBM Model 1.")
    diagonal_rounds: int = Field(
        default=5, ge=0, le=100, description="Rounds of Model 2, with a diagonal prior."
    )
    model3_rounds: int = Field(default=3, ge=0, le=100, description="Rounds of Model 3.")
    symmetrise: Symmetry = Field(
        default="grow-diag-final-and", description="How the two directions' links are joined."
    )
    stem_letters: int = Field(
        default=5, ge=0, description="Align words by so many first letters. 0 takes them whole."
    )
    max_words: int = Field(
        default=100, ge=1, le=1000, description="Leave out pairs with more words on a side."
    )


class PhraseOptions(AlignOptions):
    model_config = ConfigDict(title="Phrase-based (--arch phrase)")

    phrase_length: int = Field(default=7, ge=1, le=12, description="The most words in a phrase.")
    lm_order: int = Field(
        default=5, ge=1, le=MAX_ORDER, description="The language model's longest n-gram."
    )
    lm_text: Path | None = Field(
        default=None, description="More target-language text for the language model."
    )
    arpa: Path | None = Field(default=None, description="Use this language model, in ARPA format.")
    distortion_limit: int = Field(
        default=6, ge=0, le=MAX_DISTORTION, description="The longest jump. 0 keeps the order."
    )
    tuning_rounds: int = Field(
        default=10, ge=0, le=100, description="The most rounds of MERT. 0 keeps the first weights."
    )
