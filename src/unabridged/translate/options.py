"""The options of `translate`."""

from typing import Literal

from pydantic import ConfigDict, Field

from unabridged.options import Options
from unabridged.search.options import SearchOptions

MOST_CONTEXT = 16
RATE = 2.5
"""The size of a step of adaptation."""


class ContextOptions(Options):
    model_config = ConfigDict(title="Documents")

    context: Literal["none", "prefix", "encoder", "cache", "memory"] | None = Field(
        default=None,
        description="How a sentence sees those before it in its document. "
        "Default: the way the model was trained to, or else prefix.",
    )
    context_sentences: int | None = Field(
        default=None,
        ge=1,
        le=MOST_CONTEXT,
        description="How many it sees. Default: as trained, or else 1.",
    )
    context_subwords: int = Field(
        default=64,
        ge=1,
        description="For prefix: no context that would make the source longer than this. Models "
        "lose their place in long inputs.",
    )


class TranslateOptions(SearchOptions, ContextOptions):
    model_config = ConfigDict(title="Translation")

    bare: bool = Field(
        default=False,
        description="The bare model: one line is one input, with no splitting, protection or "
        "second try.",
    )
    context_run: int = Field(
        default=64,
        ge=1,
        description="A longer document is translated in runs of so many sentences, side by side.",
    )
    min_match: float = Field(
        default=0.4,
        gt=0,
        le=1,
        description="How like a sentence the memory's entry must be to guide it. 1 is exact only.",
    )
    match_weight: float = Field(
        default=3.0, ge=0, le=10, description="Nats for each n-gram shared with a near match."
    )
