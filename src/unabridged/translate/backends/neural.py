"""A network under `Translator`."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from unabridged.engine.engine import Engine
from unabridged.engine.options import EngineOptions
from unabridged.errors import InputError, ModelError
from unabridged.model.folder import Model
from unabridged.search.driver import Job, Task
from unabridged.search.forced import Scores, force_each
from unabridged.search.scorer import NO_CONTEXT, Hypothesis
from unabridged.search.steering import Bonuses
from unabridged.translate.adapt.dynamic_evaluation import Adaptation
from unabridged.translate.adapt.memory import Match, Memory
from unabridged.translate.adapt.state_file import load_learned, save_learned
from unabridged.translate.backends.base import Draft, Query
from unabridged.translate.backends.memory_bias import guidance
from unabridged.translate.backends.unknown_letters import Likings, Speller
from unabridged.translate.context import Reader, TextPair, worth_keeping
from unabridged.translate.options import ContextOptions
from unabridged.translate.protection import Masker


class Neural:
    def __init__(self, model: Model, options: EngineOptions) -> None:
        self.model = model
        self.engine = Engine(model, options)
        self.name, self.room = model.name, model.max_source_length
        self.source, self.target = model.vocabulary.source, model.vocabulary.target
        self.masker = Masker(model.vocabulary)
        self.adapts = model.arch == "transformer"
        self._adaptation = Adaptation(model, self.engine, self.masker) if self.adapts else None
        self._speller = Speller(model.vocabulary)

    @property
    def adaptation(self) -> Adaptation:
        if self._adaptation is None:
            raise ModelError(f"model {self.name} is {self.model.arch}; only a Transformer adapts")
        return self._adaptation

    def count(self, text: str) -> int:
        return len(self.model.vocabulary.encode_source(text))

    def reader(self, options: ContextOptions) -> Reader:
        return Reader.of(self.model, self.masker, options)

    def guidance(
        self, source: str, matches: Sequence[Match], weight: float
    ) -> Task[Bonuses | None]:
        return guidance(self.model, source, matches, weight)

    def search(self, query: Query) -> Task[list[Draft]]:
        vocabulary = self.model.vocabulary
        forced = vocabulary.encode_target(query.prefix) if query.prefix else []
        given = vocabulary.encode_source(query.source)
        required = [vocabulary.encode_target(due) for due in sorted({d for _, d in query.required})]
        found: list[Hypothesis] = yield self.engine.planner.job(
            given,
            query.options,
            prefix=forced,
            avoid=[vocabulary.unknown] if query.again and vocabulary.unknown is not None else [],
            seed=query.seed,
            context=query.context,
            bonuses=query.bonuses,
            required=[phrase for phrase in required if vocabulary.unknown not in phrase],
            joiners=self._speller.joiners if required else None,
        )
        drafts = []
        for hypothesis in found[: query.options.nbest]:
            tokens = hypothesis.tokens
            likings = [] if query.bare else (yield from self._speller.likings(given, tokens))
            text, lacking = self._spell(tokens, query.prefix, forced, likings)
            faults = {
                "unknown_token": lacking,
                "cut_off": hypothesis.stop == "limit",
                "unproven": hypothesis.proven is False,
            }
            flags = tuple(flag for flag, present in faults.items() if present)
            drafts.append(Draft(text, hypothesis.log_prob, hypothesis.score, flags))
        return drafts

    def run(self, tasks: Sequence[Task[None]]) -> None:
        self.engine.run_tasks(tasks, lambda _: None)

    def fingerprint(self) -> str:
        return f"{self.model.fingerprint()} {self.engine.precision}"

    def score(
        self,
        pairs: Sequence[TextPair],
        first: int,
        before: Sequence[Sequence[TextPair]] | None,
        options: ContextOptions,
    ) -> list[Scores]:
        model, reader, rows = self.model, self.reader(options), []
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
            context = reader.context([pair for pair in earlier if worth_keeping(*pair)], source)
            fits = len(wanted) + context.size <= model.max_target_length
            rows.append(((given, context if fits else NO_CONTEXT), wanted))
        jobs = [
            Job(given, force_each([wanted for _, wanted in rivals]), context=context)
            for (given, context), rivals in itertools.groupby(rows, key=lambda row: row[0])
        ]
        return [scores for rivals in self.engine.run(jobs) for scores in rivals]

    def save_adaptation(self, path: Path, memory: Memory) -> None:
        save_learned(path, self.adaptation, memory)

    def load_adaptation(self, path: Path, memory: Memory) -> None:
        load_learned(path, self.adaptation, memory)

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
