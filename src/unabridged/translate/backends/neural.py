"""A network under `Translator`."""

import itertools
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from unabridged.engine.engine import Engine
from unabridged.engine.options import EngineOptions
from unabridged.errors import InputError
from unabridged.model.folder import Model
from unabridged.search.driver import Job, Task
from unabridged.search.forced import Scores, force, force_each
from unabridged.search.options import SearchOptions
from unabridged.search.scorer import NO_CONTEXT, Hypothesis
from unabridged.translate.adapt.memory import Memory
from unabridged.translate.alignment import Links, align
from unabridged.translate.backends.base import SECOND_TRY_DRAFTS, Backend, Draft, Query
from unabridged.translate.backends.memory_bias import guidance
from unabridged.translate.backends.neural_context import ContextEncoder, lost_its_place
from unabridged.translate.backends.unknown_letters import Likings, Speller
from unabridged.translate.context import worth_keeping
from unabridged.translate.inputs import TextPair
from unabridged.translate.options import ContextOptions, TranslateOptions
from unabridged.translate.protection import Masker

if TYPE_CHECKING:
    from unabridged.translate.adapt.dynamic_evaluation import Adaptation

# A second try looks further from the model's first choice, for an output without the fault.
_SECOND_TRY = SearchOptions(beam=4, nbest=SECOND_TRY_DRAFTS, max_gap=2.5, max_lag=4)
# Nats below its step's best that a token of a candidate may lie. The default leaves few to choose.
_WIDER_GAP = 2.0


class Neural(Backend):
    def __init__(self, model: Model, options: EngineOptions) -> None:
        super().__init__(model.name, model.vocabulary.source, model.vocabulary.target)
        self.model, self.engine = model, Engine(model, options)
        self.max_source_tokens = model.max_source_length
        self.masker = Masker(model.vocabulary)
        self.scorer = self
        self._speller = Speller(model.vocabulary)
        self._planner = replace(self.engine.planner, shortlist=True)
        self.adapter = self if model.arch == "transformer" else None
        self._adapting: Adaptation | None = None
        self._lock = threading.Lock()

    @property
    def _adaptation(self) -> "Adaptation":
        """Made when first needed, as it takes torch and the unpacked weights."""
        from unabridged.translate.adapt.dynamic_evaluation import Adaptation

        with self._lock:
            self._adapting = self._adapting or Adaptation(self.model, self.engine, self.masker)
            return self._adapting

    def count(self, text: str) -> int:
        return len(self.model.vocabulary.encode_source(text))

    def context_sentences(self, options: ContextOptions) -> int:
        return ContextEncoder.of(self.model, self.masker, options).sentences

    def widened(self, options: TranslateOptions, count: int) -> TranslateOptions:
        if options.search in ("sample", "mbr"):
            return options.replace(nbest=count, seed=options.seed + 1)
        gap = _WIDER_GAP if options.max_gap is None else options.max_gap
        beam = max(count, options.beam)
        return options.replace(search="beam", beam=beam, nbest=count, max_gap=gap)

    def search(self, query: Query) -> Task[list[Draft]]:
        vocabulary, options = self.model.vocabulary, query.options
        context = ContextEncoder.of(self.model, self.masker, options).context(
            query.history, query.source
        )
        bonuses = yield from guidance(self.model, query.source, query.matches, options.match_weight)
        search: SearchOptions = options
        if query.again:
            search = _SECOND_TRY.replace(min_ratio=options.min_ratio, max_ratio=options.max_ratio)
        forced = vocabulary.encode_target(query.prefix) if query.prefix else []
        given = vocabulary.encode_source(query.source)
        required = [vocabulary.encode_term(due) for due in sorted({d for _, d in query.required})]
        found: list[Hypothesis] = yield self._planner.job(
            given,
            search,
            prefix=forced,
            avoid=[vocabulary.unknown] if query.again and vocabulary.unknown is not None else [],
            seed=query.seed,
            context=context,
            bonuses=bonuses,
            required=[phrase for phrase in required if vocabulary.unknown not in phrase],
            joiners=self._speller.joiners if required else None,
        )
        drafts = []
        for hypothesis in found[: search.nbest]:
            tokens = hypothesis.tokens
            likings = [] if options.bare else (yield from self._speller.likings(given, tokens))
            text, lacking = self._spell(tokens, query.prefix, forced, likings)
            faults = {
                "unknown_token": lacking,
                "cut_off": hypothesis.stop == "limit",
                "unproven": hypothesis.proven is False,
            }
            flags = tuple(flag for flag, present in faults.items() if present)
            drafts.append(Draft(text, hypothesis.log_prob, hypothesis.score, flags))
        after_context = drafts and context.joined and not options.bare
        if after_context and lost_its_place(query.source, drafts[0].text, query.history[-1]):
            return []
        return drafts

    def source_contribution(self, translation: str, log_prob: float) -> Task[float | None]:
        """Against a lone full stop. An output that has come loose is as probable under either."""
        given = self.model.vocabulary.encode_source(".")
        tokens = self.model.vocabulary.encode_target(translation)
        if len(tokens) > self.model.max_target_length or not self.model.reaches(1, len(tokens)):
            return None
        blind: Scores = yield Job(given, force(tokens))
        return (log_prob - blind.log_prob) / (len(tokens) + 1)

    def run(self, tasks: Sequence[Task[None]]) -> None:
        self.engine.run_tasks(tasks, lambda _: None)

    def align(self, source: Sequence[str], target: Sequence[str]) -> Links:
        if self.model.arch != "transformer":
            return align(source, target)
        with self.engine.torch_threads():
            return align(source, target, self.model)

    @cached_property
    def fingerprint(self) -> str:
        frame = self.model.vocabulary.frame
        return f"{self.model.fingerprint()} {frame.before} {frame.after}"

    def score(
        self,
        pairs: Sequence[TextPair],
        first: int,
        before: Sequence[Sequence[TextPair]] | None,
        options: ContextOptions,
    ) -> list[Scores]:
        model, rows = self.model, []
        encoder = ContextEncoder.of(model, self.masker, options)
        for number, (source, target) in enumerate(pairs, first + 1):
            given = model.vocabulary.encode_source(source)
            wanted = model.vocabulary.encode_target(target)
            if len(given) > model.max_source_length or len(wanted) > model.max_target_length:
                raise InputError(
                    f"line {number} has {len(given)} source and {len(wanted)} target subwords, but "
                    f"the model takes {model.max_source_length} and {model.max_target_length}; "
                    "split the line"
                )
            if not model.reaches(len(given), len(wanted)):
                raise InputError(
                    f"line {number} has more target subwords than this model can make of its "
                    "source, so its probability is zero; leave the line out"
                )
            earlier = before[number - first - 1] if before else ()
            context = encoder.context([pair for pair in earlier if worth_keeping(*pair)], source)
            fits = len(wanted) + context.size <= model.max_target_length
            rows.append(((given, context if fits else NO_CONTEXT), wanted))
        jobs = [
            Job(given, force_each([wanted for _, wanted in rivals]), context=context)
            for (given, context), rivals in itertools.groupby(rows, key=lambda row: row[0])
        ]
        return [scores for rivals in self.engine.run(jobs) for scores in rivals]

    def learn(self, pairs: Sequence[TextPair], rate: float) -> None:
        self._adaptation.learn(pairs, rate)

    def reset(self) -> None:
        self._adaptation.reset()

    def save_adaptation(self, path: Path, memory: Memory) -> None:
        from unabridged.translate.adapt.state_file import save_learned

        save_learned(path, self._adaptation, memory)

    def load_adaptation(self, path: Path, memory: Memory) -> None:
        from unabridged.translate.adapt.state_file import load_learned

        load_learned(path, self._adaptation, memory)

    def _spell(
        self, tokens: tuple[int, ...], prefix: str, forced: list[int], likings: Likings
    ) -> tuple[str, bool]:
        if not forced:
            return self._speller.spell(tokens, likings)
        # The prefix stays as it was typed, even where the model cannot spell it.
        rest = tokens[len(forced) :]
        passed = sum(token == self.model.vocabulary.unknown for token in forced)
        text, lacking = self._speller.spell(rest, likings[passed:])
        decode = self.model.vocabulary.decode
        spaced = decode(tokens)[len(decode(forced)) :].startswith(" ")
        return prefix + " " * spaced + text, lacking
