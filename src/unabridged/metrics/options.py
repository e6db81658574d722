"""The options of scoring against references."""

from typing import Literal

from pydantic import ConfigDict, Field, field_validator

from unabridged.options import Options

METRICS = ("bleu", "chrf", "chrf++", "ter", "nist", "rouge", "errors")


class MetricOptions(Options):
    model_config = ConfigDict(title="Metrics")

    metrics: str = Field(
        ",".join(METRICS), description="The metrics to compute. TER is by far the slowest."
    )
    tokenize: Literal["13a", "intl", "zh", "char", "none", "ja-mecab", "ko-mecab"] | None = Field(
        None, description="The tokeniser of BLEU and NIST. Default: by the language."
    )
    lowercase: bool = Field(False, description="Ignore case in BLEU, chrF and NIST.")
    resamples: int = Field(
        1000, ge=0, le=100_000, description="Draws for intervals and significance; 0 for none."
    )
    seed: int = Field(12345, ge=0, description="Seed of those draws.")

    @field_validator("metrics")
    @classmethod
    def _known(cls, value: str) -> str:
        names = value.lower().replace("chrf_pp", "chrf++").replace(",", " ").split()
        if not names or not set(names) <= set(METRICS):
            raise ValueError(f"choose among {', '.join(METRICS)}")
        return ",".join(names)

    def wants(self, name: str) -> bool:
        return name in self.metrics.split(",")
