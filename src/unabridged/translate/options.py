"""The options of loading a translator, and of each call of it."""

import os
from pathlib import Path
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from unabridged.engine.options import EngineOptions
from unabridged.options import Options
from unabridged.phrase.options import RESCORING_FEATURES, RESCORING_WEIGHTS
from unabridged.quality.options import EncoderOptions
from unabridged.search.options import SearchOptions

CANDIDATES = 8
MOST_CONTEXT = 16
RATE = 2.5
"""The size of a step of adaptation."""


class AidOptions(Options):
    model_config = ConfigDict(title="Terms and memory")

    glossary: Path | None = Field(
        None, description="CSV or TSV of terms. One without a translation is kept as it is."
    )
    memory: Path | None = Field(None, description="A translation memory, as TMX.")
    adaptation: Path | None = Field(None, description="Start from what --save-adaptation wrote.")

    @property
    def files(self) -> list[Path]:
        return [value for _, value in self if isinstance(value, Path)]


class HybridOptions(Options):
    model_config = ConfigDict(title="With a phrase-based model")

    fallback: str | None = Field(
        None, description="This model translates a sentence that two tries leave flagged."
    )
    rescore: str | None = Field(
        None,
        description="Rescore n-best lists with this model's word table and language model. For "
        "FlowSeq, name a Transformer.",
    )
    rescore_weights: tuple[float, ...] = Field(
        RESCORING_WEIGHTS, description=f"From tune --rescore: {', '.join(RESCORING_FEATURES)}."
    )

    @model_validator(mode="after")
    def _weights_need_a_model(self) -> Self:
        if "rescore_weights" in self.model_fields_set and not self.rescore:
            raise ValueError("--rescore-weights needs --rescore, with a phrase-based model")
        return self


class LanguageModelOptions(Options):
    model_config = ConfigDict(title="Language models")

    endpoint: str | None = Field(
        None,
        description="Translate through this OpenAI-compatible API, like http://127.0.0.1:8080/v1. "
        "--model is then its name for the model. A key is read from UNABRIDGED_API_KEY.",
    )
    prompt: str | None = Field(
        None, description="What the model is asked, with {text}, {source} and {target}."
    )
    concurrency: int = Field(16, ge=1, le=256, description="Requests to the endpoint at once.")
    timeout: float = Field(300, gt=0, description="Seconds to wait for one of its replies.")


class TranslatorOptions(
    EngineOptions, LanguageModelOptions, EncoderOptions, HybridOptions, AidOptions
):
    model_config = ConfigDict(title="Pivoting")

    via: str | None = Field(None, description="Translate through this language, in two steps.")
    via_model: str | Path | None = Field(None, description="For the second step. Default: --model.")
    encoding: str = Field("utf-8", description="Encoding of the glossary.")


class RerankOptions(Options):
    model_config = ConfigDict(title="Quality estimation")

    estimate: bool = Field(
        False, description="Estimate each line's quality: more flags, and with --json the scores."
    )
    rerank: bool = Field(
        False, description=f"Of {CANDIDATES} candidates, or --nbest, put the best by quality first."
    )
    retry_below: float | None = Field(
        None, gt=0, le=100, description="Rerank only the lines whose quality is below this."
    )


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


class TranslateOptions(SearchOptions, ContextOptions, RerankOptions):
    model_config = ConfigDict(title="Translation")

    checks: Literal["all", "form"] = Field(
        default=os.environ.get("UNABRIDGED_CHECKS", "all"),
        validate_default=True,
        description="all checks meaning too, with a small encoder. form checks form and facts, and "
        "needs no second model.",
    )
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
