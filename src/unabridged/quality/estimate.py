"""What is known of one translation without a reference."""

from dataclasses import asdict, dataclass, field
from typing import Any

from unabridged.errors import InputError
from unabridged.text.words import Span

MAX_CHARACTERS = 50_000


@dataclass(frozen=True)
class GlassBox:
    """Log-probabilities are natural, and means run over the subwords and the EoS."""

    token_log_prob: float
    token_log_prob_std: float
    entropy: float
    dropout_log_prob: float
    dropout_variance: float
    contrastive_gain: float
    """The most that deleting one part of the source raises `token_log_prob`."""
    contrastive_omitted: list[Span]


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """Spans count characters from 0, with the end left out. See docs/checking/estimate.md."""

    quality: float
    fidelity: float
    omission: float
    hallucination: float
    omitted: list[Span] = field(default_factory=list)
    unsupported: list[Span] = field(default_factory=list)
    suspect: list[Span] = field(default_factory=list)
    changed_in_source: list[Span] = field(default_factory=list)
    changed_in_target: list[Span] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    fluency: float | None = None
    mewr: float | None = None
    rating: float | None = None
    hter: float | None = None
    glass_box: GlassBox | None = None

    def as_dict(self) -> dict[str, Any]:
        """Plain data, without what was not computed."""
        values = asdict(self)
        values |= values.pop("glass_box") or {}
        return {
            name: float(f"{value:.5g}") if isinstance(value, float) else value
            for name, value in values.items()
            if value is not None
        }


def check_length(text: str, place: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{place}: over {MAX_CHARACTERS:,} characters; break it into paragraphs to estimate it"
        )
