"""Settings that go together, and the choice among them when the user makes none."""

import math
from dataclasses import dataclass
from typing import Any

from unabridged.errors import ConfigError
from unabridged.phrase.options import PhraseOptions
from unabridged.train.options import ObjectiveOptions, PresetName, ShapeOptions, TrainOptions

PRESETS: dict[PresetName, dict[str, Any]] = {
    "tiny": {
        "vocabulary": 2048,
        "width": 128,
        "heads": 4,
        "feed_forward": 256,
        "encoder_layers": 2,
        "decoder_layers": 2,
        "batch_tokens": 1200,
        "warmup": 40,
    },
    "small": {},
    "medium": {
        "vocabulary": 16_384,
        "width": 384,
        "heads": 6,
        "feed_forward": 1536,
        "encoder_layers": 6,
        "batch_tokens": 8192,
        "learning_rate": 2e-3,
        "warmup": 500,
        "validate_every": 1000,
    },
    "base": {
        "vocabulary": 32_000,
        "width": 512,
        "heads": 8,
        "feed_forward": 2048,
        "encoder_layers": 6,
        "decoder_layers": 6,
        "batch_tokens": 24_576,
        "parts": 8,
        "learning_rate": 7e-4,
        "weight_decay": 0.05,
        "warmup": 4000,
        "validate_every": 2000,
    },
}
# The fewest pairs, and the least arithmetic in FLOP, that repay a preset over the one below it.
_NEEDS: dict[PresetName, tuple[int, float]] = {
    "base": (1_000_000, 3e17),
    "medium": (100_000, 3e15),
    "small": (5_000, 2e13),
}
# A token costs NPMT several times as much, so it is narrower and takes smaller steps.
_NPMT = {"width": 128, "encoder_layers": 1, "batch_tokens": 1200, "warmup": 40}
# FlowSeq has six layers more than its encoder and decoder, and splitting words costs it most.
_FLOWSEQ = PRESETS["tiny"] | {"vocabulary": 4096}
_FINE_TUNING = {
    "optimiser": "adam",
    "learning_rate": 2e-4,
    "weight_decay": 0.0,
    "warmup": 20,
    "batch_tokens": 2048,
    "validate_every": 100,
    "kl_warmup": 1,
}
# The new layers start from nothing, so they learn as a new network does.
_GROWING = {"optimiser": "muon", "learning_rate": 4e-3}
_RISK = {"learning_rate": 3e-4, "batch_tokens": 128, "dropout": 0.0, "validate_every": 50}
# A part on a frozen network would spend itself on undoing dropout and imitating smoothing.
_CONTEXT = {"batch_tokens": 1024, "parts": 4, "dropout": 0.0, "label_smoothing": 0.0}
_CONTEXT_RATES = {"encoder": 1e-4, "cache": 3e-4, "memory": 1e-3}
_CHANGEABLE = {"arch", "dropout", "grow", "context", "context_sentences", "cache_slots"}
_ELBO_OPTIONS = {"word_dropout", "kl_warmup"}
_FROM_SCRATCH_ONLY = ShapeOptions.model_fields.keys() - _CHANGEABLE - _ELBO_OPTIONS
_RISK_OPTIONS = {"risk", "risk_samples", "risk_sharpness"}
_OWN_OPTIONS = {
    ("phrase",): set(PhraseOptions.model_fields),
    ("npmt",): {"window", "segment_length"},
    ("lstm",): {"attention"},
    ("flowseq",): {"latent", "flow_steps", *_ELBO_OPTIONS},
    ("transformer", "flowseq"): {"heads", "feed_forward", "decoder_layers", "head_start"},
    ("transformer", "lstm"): ObjectiveOptions.model_fields.keys() - _RISK_OPTIONS,
    ("transformer",): (_CHANGEABLE - {"arch", "dropout"})
    | {"source_embedding", "encoder", "encoder_mix", "encoder_rate", *_RISK_OPTIONS},
}

_USUAL_PASSES, _FINE_TUNING_PASSES = 30, 4
_USUAL_MINUTES = 24 * 60
_DEV_LINES_A_MINUTE = 100


@dataclass(frozen=True)
class Means:
    """What a run has to work with."""

    pairs: int
    flops: float
    """A rough rate for all its processes together. It steers choices, never the schedule."""
    processes: int = 1
    fine_tuning: bool = False
    smoothing: float = 0.0
    """What the model to fine-tune is known to have had. More would teach it to stop at once."""


def check_arch(asked: TrainOptions, *archs: str) -> None:
    """Refuse the options that mean nothing to these kinds of model."""
    for owners, names in _OWN_OPTIONS.items():
        if not {*owners} & {*archs} and (foreign := sorted(asked.model_fields_set & names)):
            raise ConfigError(
                f"--{foreign[0].replace('_', '-')} is for --arch {owners[0]}; leave it out"
            )
    if asked.window % 2 == 0:
        raise ConfigError(f"--window {asked.window} has no middle; use an odd number")
    if asked.encoder and asked.source_embedding == "sde":
        raise ConfigError("--encoder and --source-embedding sde do the same job; choose one")


def apply_preset(asked: TrainOptions, means: Means) -> TrainOptions:
    """Fill in what the user left open, as far as that can be done before the text is encoded."""
    given = asked.given()
    if means.fine_tuning:
        if fixed := sorted(given.keys() & _FROM_SCRATCH_ONLY):
            raise ConfigError(f"the --init model settles {fixed[0]}; remove one or the other")
        chosen = _FINE_TUNING | (_GROWING if asked.grow else {}) | (_RISK if asked.risk else {})
        chosen |= {"label_smoothing": 0.0 if asked.eos == "multi" else means.smoothing}
        if asked.context and (asked.grow or asked.risk):
            raise ConfigError("--context is a stage of its own; train with --grow or --risk first")
        if asked.context:
            chosen |= _CONTEXT | {"learning_rate": _CONTEXT_RATES[asked.context]}
    else:
        if asked.grow or asked.risk or asked.context:
            raise ConfigError(
                "--grow, --risk and --context build on a trained model; name it with --init"
            )
        name = asked.preset or suitable(means, asked.max_minutes)
        chosen = PRESETS[name] | {"preset": name}
        if asked.arch == "npmt" and name in ("tiny", "small"):
            chosen |= _NPMT
        if asked.arch == "flowseq" and name in ("tiny", "small"):
            chosen |= _FLOWSEQ
        if asked.arch == "lstm":
            chosen["encoder_layers"] = 1 if name in ("tiny", "small") else 2
    if asked.max_minutes:
        lines = min(asked.dev_lines, math.ceil(asked.max_minutes * _DEV_LINES_A_MINUTE))
        chosen = chosen | {"dev_lines": lines}
    options = TrainOptions(**chosen | given)
    if options.arch in ("transformer", "flowseq") and options.width % options.heads:
        raise ConfigError(
            f"width {options.width} is no multiple of heads {options.heads}; change one"
        )
    return options.replace(parts=math.ceil(options.parts / means.processes) * means.processes)


def fit_to_corpus(options: TrainOptions, means: Means, target_tokens: int) -> TrainOptions:
    """Give a run without limits its length."""
    if options.max_steps is None and options.max_minutes is None:
        passes = _FINE_TUNING_PASSES if means.fine_tuning else _USUAL_PASSES
        steps = math.ceil(passes * target_tokens / options.batch_tokens)
        options = options.replace(max_steps=max(steps, 5 * options.warmup))
    return options


def suitable(means: Means, minutes: float | None) -> PresetName:
    work = means.flops * 60 * (minutes or _USUAL_MINUTES)
    fitting = (n for n, (pairs, flop) in _NEEDS.items() if means.pairs >= pairs and work >= flop)
    return next(fitting, "tiny")
