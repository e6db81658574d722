"""Every option of training. They live apart from their readers so that `--help` needs no torch."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, field_validator

from unabridged.errors import ConfigError
from unabridged.options import Options
from unabridged.phrase.options import PhraseOptions
from unabridged.text.lines import read_lines

PresetName = Literal["tiny", "small", "medium", "base"]


def _yes_or_no(value: object) -> object:
    return ("yes" if value else "no") if isinstance(value, bool) else value


class ShapeOptions(Options):
    """The network. Its sizes are for a model trained from scratch."""

    model_config = ConfigDict(title="Network")

    arch: Literal["transformer", "phrase", "npmt", "lstm", "flowseq"] = Field(
        default="transformer", description="The kind of model."
    )
    preset: PresetName | None = Field(
        default=None, description="Sizes and rates. Default: what suits the corpus and machine."
    )
    vocabulary: int = Field(
        default=4096, ge=16, le=500_000, description="Subwords, for both languages together."
    )
    width: int = Field(default=192, ge=8, le=8192, multiple_of=2, description="Size of a state.")
    heads: int = Field(default=3, ge=1, description="Attention heads.")
    feed_forward: int = Field(default=384, ge=1, le=65_536, description="Hidden size in a layer.")
    encoder_layers: int = Field(default=3, ge=1, le=100, description="Depth of the encoder.")
    decoder_layers: int = Field(default=3, ge=1, le=100, description="Depth of the decoder.")
    dropout: float = Field(
        default=0.1, ge=0, lt=1, description="If unset, it rises as a small corpus is reread."
    )
    grow: int = Field(
        default=0,
        ge=0,
        le=100,
        description="Freeze the --init model and train this many new layers on each side.",
    )
    context: Literal["encoder", "cache", "memory"] | None = Field(
        default=None,
        description="Teach the --init model to read earlier sentences this way. Needs --docids.",
    )
    context_sentences: int = Field(default=2, ge=1, le=16, description="How many it reads.")
    cache_slots: int = Field(default=25, ge=1, le=4096, description="Words that the cache holds.")
    source_embedding: Literal["table", "sde"] = Field(
        default="table", description="sde adds a vector made of each word's character n-grams."
    )
    encoder: str | None = Field(
        default=None,
        description="A pretrained BERT or XLM-R that reads the source: name or folder.",
    )
    encoder_mix: int = Field(
        default=5, ge=1, le=100, description="How many of its layers are mixed. 1 is the top one."
    )
    head_start: Literal["yes", "no"] | None = Field(
        default=None,
        description="Start from a word aligner's counts. Default: for FlowSeq, and for a tiny "
        "or small Transformer if sentences are long.",
    )
    attention: bool = Field(default=True, description="LSTM: whether the decoder has attention.")
    window: int = Field(
        default=7, ge=1, le=31, description="NPMT: the subwords that reordering sees. Odd."
    )
    segment_length: int = Field(
        default=3, ge=1, le=12, description="NPMT: the most subwords that one position emits."
    )
    latent: int = Field(
        default=16, ge=2, le=1024, description="FlowSeq: the size of a subword's latent vector."
    )
    flow_steps: int = Field(
        default=4, ge=1, le=100, description="FlowSeq: the couplings in the prior's flow."
    )
    word_dropout: float = Field(
        default=0.2, ge=0, lt=1, description="FlowSeq: the target's share that the posterior lacks."
    )
    kl_warmup: int = Field(
        default=200, ge=1, description="FlowSeq: steps until the KL term has its full weight."
    )

    _boolean = field_validator("head_start", mode="before")(_yes_or_no)


class ObjectiveOptions(Options):
    model_config = ConfigDict(title="Objective")

    label_smoothing: float = Field(
        default=0.1,
        ge=0,
        lt=1,
        description="Probability spread over the wrong tokens. With --init: as that model was "
        "trained, or 0 if it does not say.",
    )
    eos: Literal["single", "multi"] | None = Field(
        default=None,
        description="One EoS type, or one for each length. Default: single, or as --init has it.",
    )
    eos_types: int = Field(
        default=512, ge=2, le=4096, description="MultiEoS types. Longer targets are dropped."
    )
    wrong_length_eos: Literal["forbid", "renormalise"] = Field(
        default="forbid",
        description="MultiEoS: wrong-length types keep their probability, or are masked first.",
    )
    length_prior: Literal["yes", "no"] | None = Field(
        default=None,
        description="MultiEoS: tell the types the source's length. Default: if it converts --init.",
    )
    smooth_onto_eos: Literal["yes", "no"] | None = Field(
        default=None, description="Give EoS types a share of smoothing. Default: if single EoS."
    )
    smooth_at_eos: Literal["yes", "no"] | None = Field(
        default=None, description="Smooth where the right token is EoS. Default: if single EoS."
    )
    adversarial: float = Field(
        default=0.0, ge=0, le=1, description="Adversarial MLE's alpha; 0.005 is usual."
    )
    risk: float = Field(
        default=0.0, ge=0, le=1, description="Share of minimum risk in the loss. Needs --init."
    )
    risk_samples: int = Field(default=4, ge=1, le=512, description="Samples for each source.")
    risk_sharpness: float = Field(default=0.3, gt=0, description="Minimum risk's alpha.")

    _booleans = field_validator("length_prior", "smooth_onto_eos", "smooth_at_eos", mode="before")(
        _yes_or_no
    )


class DataOptions(Options):
    model_config = ConfigDict(title="Data")

    batch_tokens: int = Field(
        default=2400, ge=1, le=10**7, description="Tokens a side in a step, over all processes."
    )
    parts: int = Field(
        default=2, ge=1, le=10_000, description="Passes that make a step. More use less memory."
    )
    max_length: int = Field(
        default=256, ge=1, le=4096, description="Drop pairs with more subwords on a side."
    )
    dev_lines: int = Field(default=1000, ge=1, description="Validate on at most this many pairs.")


class MixtureOptions(Options):
    model_config = ConfigDict(title="More pairs (--also, --synthetic)")

    both_ways: bool = Field(default=False, description="Learn each pair's reverse too.")
    pair_temperature: float = Field(
        default=5.0, ge=1, le=1000, description="1 draws pairs by their size; more evens them out."
    )
    denoising: float = Field(
        default=0.2,
        ge=0,
        lt=1,
        description="With several targets, or no --train: the share of pairs that restore garbled "
        "text in its own language.",
    )
    synthesis: Literal["beam", "sample", "noise"] = Field(
        default="beam",
        description="How --mono makes sources. noise garbles beam's, or those of --synthetic.",
    )
    tagged: bool = Field(default=True, description="Mark synthetic sources with a tag.")


class MonoOptions(Options):
    model_config = ConfigDict(title="One-language text (--mono)")

    rounds: int | None = Field(
        default=None,
        ge=0,
        le=100,
        description="Of back-translation. Default: 1 with --train, and 3 without.",
    )
    pretrain: Literal["mass"] | None = Field(
        default=None, description="First learn both languages, by filling in masked spans."
    )
    round_lines: int | None = Field(
        default=None, ge=1, description="Back-translate only so many lines in each round."
    )
    teacher: str | None = Field(
        default=None,
        description="What back-translates first: phrase, transformer, or a model of the reverse "
        "pair by name or folder. Default: phrase, or transformer to sample.",
    )
    teacher_rounds: int = Field(
        default=3, ge=1, le=100, description="Without --train: the phrase-based teacher's rounds."
    )


class LoopOptions(Options):
    model_config = ConfigDict(title="Schedule")

    max_steps: int | None = Field(
        default=None, ge=1, description="Fit the schedule to these steps."
    )
    max_minutes: float | None = Field(
        default=None, gt=0, description="Fit the schedule to this time, start to finish."
    )
    seed: int = Field(default=1, ge=0, lt=2**63, description="For weights, batches and dropout.")
    optimiser: Literal["muon", "adam"] = Field(
        default="muon", description="For the layers' matrices. The rest always has AdamW."
    )
    learning_rate: float = Field(default=8e-3, gt=0, description="The peak rate.")
    encoder_rate: float = Field(
        default=0.0, ge=0, description="The --encoder's own peak rate, such as 2e-5. 0 freezes it."
    )
    weight_decay: float = Field(default=0.1, ge=0, description="For matrices and tables.")
    warmup: int = Field(default=80, ge=1, description="Steps until the peak rate.")
    decay: float = Field(
        default=0.6, ge=0, le=1, description="The last share of the run, where the rate falls to 0."
    )
    clip: float = Field(default=1.0, gt=0, description="The largest gradient norm.")
    validate_every: int = Field(default=300, ge=1, description="Steps between validations.")
    patience: int = Field(
        default=8, ge=1, description="Stop after so many validations with no better BLEU or loss."
    )
    average: int = Field(default=4, ge=1, description="Also try the mean of so many checkpoints.")
    save_seconds: float = Field(default=20, ge=0, description="Time between saves for resuming.")


class MachineOptions(Options):
    model_config = ConfigDict(title="Machine")

    device: str = Field(default="auto", description="cpu, cuda or cuda:1; auto prefers a GPU.")
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        default="auto", description="auto mixes in bfloat16 where the hardware has it."
    )
    threads: int | None = Field(default=None, ge=1, le=1024, description="For each process.")


class TrainOptions(
    PhraseOptions,
    MachineOptions,
    LoopOptions,
    MonoOptions,
    MixtureOptions,
    DataOptions,
    ObjectiveOptions,
    ShapeOptions,
):
    """All the groups as one, which is what a TOML file fills."""


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads("\n".join(read_lines(path)))
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not TOML: {error}; correct that line") from None
