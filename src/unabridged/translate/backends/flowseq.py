"""A FlowSeq model under `Translator`. With a rescorer, this is noisy parallel decoding (NPD)."""

import copy
import itertools
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast

from unabridged.engine.device import choose_device, cores, gpu_memory, torch_threads
from unabridged.engine.options import EngineOptions
from unabridged.errors import ConfigError
from unabridged.model.flowseq.decoding import Order, ParallelDecoder
from unabridged.model.flowseq.network import FlowNetwork
from unabridged.model.folder import Model
from unabridged.search.driver import Job, Task
from unabridged.translate.backends.base import Backend, Draft, Query, Scoring
from unabridged.translate.backends.prefixes import after_prefix
from unabridged.translate.backends.unknown_letters import Speller
from unabridged.translate.options import ContextOptions, TranslateOptions
from unabridged.translate.protection import Masker

# A wider beam draws more latents for these lengths, as the others are seldom right.
_MOST_LENGTHS = 5
_SECOND_TRY_CANDIDATES = 15
_SPARE_SUBWORDS = 10
_FOLLOWED = {"search": ("beam", "greedy"), "rank": (None, "length", "none")}
_UNFOLLOWED = ("alpha", "reward", "length_ratio", "max_gap", "max_lag", "max_rank", "match_weight")


class FlowSeq(Backend):
    parallel = True

    def __init__(self, model: Model, options: EngineOptions) -> None:
        super().__init__(model.name, model.vocabulary.source, model.vocabulary.target)
        if options.precision not in ("auto", "float32"):
            raise ConfigError(f"model {model.name} runs in float32 only; leave out --precision")
        assert isinstance(model.network, FlowNetwork)
        network = copy.deepcopy(model.network).to(choose_device(options.device)).eval()
        self.model, self.decoder = model, ParallelDecoder(network, model.vocabulary.frame)
        self.max_source_tokens = model.max_source_length
        self.masker = Masker(model.vocabulary)
        self.speller = Speller(model.vocabulary)
        self.cores = options.threads or cores()

    def count(self, text: str) -> int:
        return len(self.model.vocabulary.encode_source(text))

    def check_options(self, options: TranslateOptions) -> None:
        usual = TranslateOptions()
        harmless = {name: (getattr(usual, name),) for name in _UNFOLLOWED}
        for name, values in (_FOLLOWED | harmless | {"context": (None, "none")}).items():
            if (value := getattr(options, name)) not in values:
                raise ConfigError(
                    f"model {self.name} is FlowSeq, and --{name.replace('_', '-')} {value} needs "
                    "one that writes word by word; leave it out"
                )

    def translate(self, query: Query) -> list[Draft]:
        return self._translate_all([query])[0]

    def search(self, query: Query) -> Task[list[Draft]]:
        """The query itself is the job, which only `run` will see."""
        drafts: list[Draft] = yield cast(Job[Any], query)
        return drafts

    def run(self, tasks: Sequence[Task[None]]) -> None:
        """Each round answers the next query of every unfinished task, as one batch."""
        replies: dict[Task[None], list[Draft] | None] = dict.fromkeys(tasks)
        while replies:
            asked = {}
            for task, reply in replies.items():
                with suppress(StopIteration):
                    asked[task] = cast(Query, task.send(reply))
            replies = dict(zip(asked, self._translate_all([*asked.values()]), strict=True))

    @property
    def fingerprint(self) -> str:
        judge = self.rescorer.model.fingerprint() if self.rescorer else ""
        return f"{self.model.fingerprint()} {judge}"

    @gpu_memory("take a smaller model")
    def _translate_all(self, queries: Sequence[Query]) -> list[list[Draft]]:
        orders = [*map(self._order, queries)]
        with torch_threads(self.cores):
            found = self.decoder.propose(orders)
            raw = [
                (order.source, candidate.tokens)
                for query, order, own in zip(queries, orders, found, strict=True)
                for candidate in own
                if query.options.rank == "none"
            ]
            log_probs = iter(self.decoder.log_probs(raw))
        lists = []
        for query, own in zip(queries, found, strict=True):
            drafts = []
            for tokens, score in own:
                text, lacking = self.speller.spell(tokens)
                log_prob = next(log_probs) if query.options.rank == "none" else None
                score = score if log_prob is None else log_prob
                drafts.append(Draft(text, log_prob, score, ("unknown_token",) * lacking))
            lists.append(drafts)
        if self.rescorer:
            lists = _rescored(self.rescorer, queries, lists)
        return [*map(_best, queries, lists)]

    def _order(self, query: Query) -> Order:
        options, source = query.options, self.model.vocabulary.encode_source(query.source)
        count = max(query.wanted, 1 if options.search == "greedy" else options.beam)
        if query.again or query.prefix:
            count = max(count, _SECOND_TRY_CANDIDATES)
        raw = options.rank == "none"
        return Order(
            source,
            lengths=count if raw else min(count, _MOST_LENGTHS),
            candidates=count,
            shortest=max(int(options.min_ratio * len(source)), 0 if raw else 1),
            longest=options.max_ratio * len(source) + _SPARE_SUBWORDS,
        )


def _rescored(
    rescorer: Scoring, queries: Sequence[Query], lists: Sequence[list[Draft]]
) -> list[list[Draft]]:
    """The rescorer reads text, so its subwords may be others. It passes over what is too long."""
    model = rescorer.model
    pairs = [
        [(query.source, draft.text) for draft in drafts]
        for query, drafts in zip(queries, lists, strict=True)
    ]
    fits = [all(model.reaches(*model.vocabulary.lengths(*pair)) for pair in own) for own in pairs]
    scored = [pair for own in itertools.compress(pairs, fits) for pair in own]
    scores = iter(rescorer.score(scored, 0, None, ContextOptions()))

    def judged(query: Query, draft: Draft) -> Draft:
        found = next(scores)
        tokens = 1 if query.options.rank == "none" else len(found.token_log_probs)
        return draft._replace(log_prob=found.log_prob, score=found.log_prob / tokens)

    return [
        [judged(query, draft) for draft in drafts] if fit else drafts
        for query, drafts, fit in zip(queries, lists, fits, strict=True)
    ]


def _best(query: Query, drafts: Sequence[Draft]) -> list[Draft]:
    ranked = sorted(drafts, key=lambda draft: -draft.score)
    return (after_prefix(query.prefix, ranked) if query.prefix else ranked)[: query.wanted]
