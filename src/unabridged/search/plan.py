"""From options and a source sentence to the job that searches for its translations."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from unabridged.search.beam import beam, greedy, scouted_beam
from unabridged.search.constrained import Joiners, constrained
from unabridged.search.driver import Job
from unabridged.search.exact import BATCH, exact
from unabridged.search.mbr import mbr
from unabridged.search.options import DEFAULT_GAP, DEFAULT_LAG, SearchOptions
from unabridged.search.prefixes import Space
from unabridged.search.ranking import Ranking
from unabridged.search.sampling import Sampler, sample
from unabridged.search.scorer import NO_CONTEXT, Context, Hypothesis, Search, Tokens
from unabridged.search.steering import Bonuses, steer

_SPARE_LENGTH = 10
_MBR_EPSILON = 0.02
_WORTH_SCOUTING = 32
_WIDTH_FOR_PHRASES = 8


@dataclass(frozen=True, kw_only=True)
class Planner:
    """Makes search jobs for one model."""

    eos: int
    max_length: int
    decode: Callable[[Tokens], str]
    shortlist: bool = False
    """Whether beam and greedy search may trade a little exactness for speed."""

    def job(
        self,
        source: Tokens,
        options: SearchOptions,
        *,
        prefix: Tokens = (),
        avoid: Tokens = (),
        seed: Sequence[int] = (),
        context: Context = NO_CONTEXT,
        bonuses: Bonuses | None = None,
        required: Sequence[Tokens] = (),
        joiners: Joiners | None = None,
    ) -> Job[list[Hypothesis]]:
        """`seed` tells this sentence's random draws from those of the others.

        With `required` phrases the search is always a beam search, and may find nothing.
        """
        room = replace(self, max_length=max(1, self.max_length - context.size))
        job = room._job(source, options, prefix, avoid, seed, required, joiners)
        search = job.search if bonuses is None else steer(job.search, bonuses, self.eos)
        return Job(source, search, job.rows, context)

    def _job(
        self,
        source: Tokens,
        options: SearchOptions,
        prefix: Tokens,
        avoid: Tokens,
        seed: Sequence[int],
        required: Sequence[Tokens],
        joiners: Joiners | None,
    ) -> Job[list[Hypothesis]]:
        # The limits come from this sentence alone, so its neighbours in a batch cannot change them.
        longest = int(options.max_ratio * len(source)) + _SPARE_LENGTH + len(prefix)
        longest = min(longest + sum(map(len, required)), self.max_length)
        shortest = max(math.ceil(options.min_ratio * len(source)), options.rule != "none")
        space = Space(
            max_length=longest,
            min_length=min(shortest, longest),
            prefix=tuple(prefix[:longest]),
            avoid=tuple(avoid),
            max_gap=options.gap,
            max_rank=options.max_rank,
            shortlist=self.shortlist and options.search in ("beam", "greedy"),
        )

        def ranking() -> Ranking:
            usual_alpha = 0.6 if options.rule == "gnmt" else 1.0
            return Ranking(
                options.rule,
                longest,
                expected=round(options.length_ratio * len(source)) + 1,
                alpha=usual_alpha if options.alpha is None else options.alpha,
                reward=options.reward,
                coverage=options.coverage,
            )

        if required:
            width = max(options.beam, options.nbest, _WIDTH_FOR_PHRASES)
            lag = options.lag
            if options.max_gap is None:
                space, lag = replace(space, max_gap=DEFAULT_GAP), options.max_lag or DEFAULT_LAG
            search = constrained(
                space, ranking(), required, self.eos, width, options.nbest, lag, joiners
            )
            return Job(source, search, width)
        if options.search in ("sample", "mbr"):
            return self._sampling_job(source, space, options, seed)
        if options.search == "exact":
            return Job(source, exact(space, ranking(), options.budget), BATCH // 4)
        width = max(options.beam, options.nbest)
        if options.search == "greedy" or width == 1:
            return Job(source, greedy(space, ranking()))
        if width >= _WORTH_SCOUTING and (options.rule, options.nbest, options.lag) == (
            "none",
            1,
            math.inf,
        ):
            return Job(source, scouted_beam(space, ranking(), width), width)
        return Job(source, _beam(space, ranking, width, options), width)

    def _sampling_job(
        self, source: Tokens, space: Space, options: SearchOptions, seed: Sequence[int]
    ) -> Job[list[Hypothesis]]:
        usual_epsilon = _MBR_EPSILON if options.search == "mbr" else 0.0
        sampler = Sampler(
            eos=self.eos,
            random=np.random.default_rng([options.seed, *seed]),
            temperature=options.temperature,
            epsilon=usual_epsilon if options.epsilon is None else options.epsilon,
        )
        if options.search == "sample":
            return Job(source, sample(space, sampler, options.nbest), options.nbest)
        return Job(
            source, mbr(sample(space, sampler, options.samples), self.decode), options.samples
        )


def _beam(
    space: Space, ranking: Callable[[], Ranking], width: int, options: SearchOptions
) -> Search[list[Hypothesis]]:
    """Where the default limits leave too few outputs, the best others follow them."""
    nbest = options.nbest
    found = yield from beam(space, ranking(), width, nbest, options.lag)
    if options.default_limits and len(found) < nbest:
        others = yield from beam(replace(space, max_gap=math.inf), ranking(), width, nbest)
        known = {hypothesis.tokens for hypothesis in found}
        found += [hypothesis for hypothesis in others if hypothesis.tokens not in known]
    return found[:nbest]
