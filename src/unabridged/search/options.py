"""The options that choose and tune a search."""

import math
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from unabridged.errors import ConfigError
from unabridged.options import Options
from unabridged.search.ranking import Rule

MAX_BEAM = 4096
DEFAULT_GAP = 1.0
DEFAULT_LAG = 1.0
# The options that only some searches, or some ranking rules, read.
_READ_BY_SEARCH = {
    "beam": ("beam",),
    "max_lag": ("beam",),
    "budget": ("exact",),
    "samples": ("mbr",),
    **dict.fromkeys(("temperature", "epsilon", "seed"), ("sample", "mbr")),
    **dict.fromkeys(("max_gap", "max_rank"), ("beam", "exact")),
    **dict.fromkeys(("alpha", "coverage", "reward", "length_ratio"), ("beam", "greedy", "exact")),
}
_READ_BY_RULE = {
    "alpha": ("length", "gnmt"),
    "reward": ("reward", "bounded"),
    # `tune` prints the ratio beside a plain reward too.
    "length_ratio": ("bounded", "adaptive", "bp", "reward"),
}


class SearchOptions(Options):
    model_config = ConfigDict(title="Search")

    search: Literal["beam", "greedy", "exact", "sample", "mbr"] = Field(
        default="beam", description="How to look for the translation."
    )
    beam: int = Field(default=4, ge=1, le=MAX_BEAM, description="Beam width. 1 is greedy search.")
    nbest: int = Field(default=1, ge=1, le=512, description="How many translations to give.")
    rank: Rule | None = Field(
        default=None,
        description="How finished outputs are ranked. 'none' is raw log-probability, with no "
        "discrepancy limit and the empty output allowed. Default: length; for exact search, none.",
    )
    alpha: float | None = Field(
        default=None, ge=0, le=4, description="Exponent of the length. Default: 1; for gnmt, 0.6."
    )
    coverage: float = Field(default=0.0, ge=0, description="Weight of gnmt's coverage penalty.")
    reward: float = Field(default=0.5, description="Nats for each token, for reward and bounded.")
    length_ratio: float = Field(
        default=1.1,
        gt=0,
        le=20,
        description="Expected target subwords for each source one, for bounded, adaptive and bp.",
    )
    max_gap: float | None = Field(
        default=None,
        ge=0,
        allow_inf_nan=True,
        description="Discrepancy limit: no token lies more nats than this below its step's best. "
        f"Default: {DEFAULT_GAP:g} for beam search; inf turns it off.",
    )
    max_lag: float | None = Field(
        default=None,
        gt=0,
        allow_inf_nan=True,
        description="Drop a prefix that lies this many nats behind the best one. "
        f"Default: {DEFAULT_LAG:g} with the default discrepancy limit, and otherwise inf.",
    )
    max_rank: int | None = Field(
        default=None, ge=1, description="Discrepancy limit: each token is among its step's top N."
    )
    min_ratio: float = Field(
        default=0.0, ge=0, description="Least target subwords for each source one."
    )
    max_ratio: float = Field(
        default=2.5, gt=0, description="Most target subwords for each source one, plus 10."
    )
    budget: int = Field(
        default=200_000, ge=1, description="Prefixes that exact search may visit in a sentence."
    )
    samples: int = Field(default=32, ge=1, le=512, description="Samples that mbr compares.")
    temperature: float = Field(default=1.0, ge=0.01, description="For sample and mbr.")
    epsilon: float | None = Field(
        default=None,
        ge=0,
        lt=1,
        description="Never sample a token less probable than this. Default: 0; for mbr, 0.02.",
    )
    seed: int = Field(default=0, ge=0, description="For sample and mbr.")

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.coverage and self.rule != "gnmt":
            raise ValueError("coverage is a part of the gnmt rule; set rank to gnmt")
        if self.search == "exact" and (self.rule == "adaptive" or self.coverage):
            raise ValueError("exact search cannot rank by adaptive or coverage; use another rank")
        if self.search in ("greedy", "exact") and self.nbest > 1:
            raise ValueError(f"{self.search} search finds one output; use beam search for nbest")
        return self

    def refuse_ignored(self) -> None:
        choices = ("search", self.search, _READ_BY_SEARCH), ("rank", self.rule, _READ_BY_RULE)
        for choice, chosen, readers in choices:
            for name in self.given():
                if chosen not in readers.get(name, [chosen]):
                    raise ConfigError(
                        f"--{choice} {chosen} ignores --{name.replace('_', '-')}; leave it out, or "
                        f"use --{choice} {readers[name][0]}"
                    )

    @property
    def rule(self) -> Rule:
        return self.rank or ("none" if self.search == "exact" else "length")

    @property
    def default_limits(self) -> bool:
        """Whether the limits that keep wide beams sound apply without having been asked for."""
        return self.search == "beam" and self.rule != "none" and self.max_gap is None

    @property
    def gap(self) -> float:
        return (
            DEFAULT_GAP
            if self.default_limits
            else math.inf
            if self.max_gap is None
            else self.max_gap
        )

    @property
    def lag(self) -> float:
        return self.max_lag or (DEFAULT_LAG if self.default_limits else math.inf)
