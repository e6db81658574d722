"""What comes before a network's first step: learning subwords, and encoding the text."""

import itertools
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import torch

from unabridged.corpus.store import Counts, Store, read_counts, write_store
from unabridged.corpus.subwords import UNKNOWN, learn_subwords, name_languages
from unabridged.errors import ConfigError, InputError, ModelError
from unabridged.model.folder import Model, copy_tokenizer
from unabridged.model.hf.tokenizer_files import read_vocabulary, source_tag, target_tag
from unabridged.model.locate import ZERO_SHOT
from unabridged.model.subwords import WORD_START
from unabridged.model.vocabulary import MASK_PIECE, SYNTHETIC_PIECE, Vocabulary
from unabridged.model.zero_shot import note_training
from unabridged.pipelines.job import Text, TrainingJob
from unabridged.pipelines.shares import (
    Survey,
    against_off_target,
    change_for,
    has_zero_shot,
    share_out,
    survey,
)
from unabridged.text.lines import read_lines
from unabridged.train.mixture import Stream
from unabridged.train.networks import adapt, fresh_network
from unabridged.train.options import TrainOptions
from unabridged.train.presets import Means, fit_to_corpus
from unabridged.train.run_folder import FREE, RunFolder

log = logging.getLogger("unabridged")

_SAMPLED_TARGETS = 200_000


@dataclass(frozen=True)
class Preparation:
    job: TrainingJob
    asked: TrainOptions
    base: Model | None

    @property
    def run_folder(self) -> RunFolder:
        return RunFolder(self.job.output)

    @cached_property
    def texts(self) -> list[Text]:
        """All that is learned from. The job's own text is first."""
        job, known = self.job, self.base and self.base.vocabulary
        pair = (known.source, known.target) if known else job.languages()
        texts = [Text(*pair, job.train, job.kind, job.encoding), *job.also]
        turned = (text.reversed() for text in texts if text.kind == "real" and self.asked.both_ways)
        texts = list(dict.fromkeys([*texts, *turned]))
        return texts + (against_off_target(texts) if self.asked.denoising and not known else [])

    @cached_property
    def surveys(self) -> list[Survey]:
        docids = self.job.docids
        return [survey(text, docids and docids[0]) for text in self.texts]

    @cached_property
    def dev(self) -> Survey:
        docids = self.job.docids
        return survey(replace(self.texts[0], files=self.job.dev), docids and docids[1])

    @property
    def counts(self) -> list[Counts]:
        return [read_counts(self._store(number)) for number in range(len(self.texts))]

    def settle(self, options: TrainOptions, means: Means) -> TrainOptions:
        """Settle the options, learn subwords and encode the text, unless this run already has."""
        run_folder, given = self.run_folder, self.asked.given()
        identity = {key: value for key, value in given.items() if key not in FREE} | {
            "training text": self.surveys[0].digest,
            "dev text": self.dev.digest,
            "languages": [str(self.texts[0].source), str(self.texts[0].target)],
            "init": self.job.init,
        }
        if len(self.texts) > 1:
            identity["other text"] = [
                f"{text.kind} {text.source} {text.target} {found.digest}"
                for text, found in zip(self.texts, self.surveys, strict=True)
            ]
        if earlier := run_folder.recall(identity, self.job.resume):
            kept = {key: value for key, value in earlier.given().items() if key not in FREE}
            options = TrainOptions(**given | kept)
        else:
            log.info("preparing %s pairs in %s", f"{means.pairs:,}", run_folder.folder)
            self._write_tokenizer(options)
            model = self.starting_model(options)
            for number in range(len(self.texts)):
                self._encode(number, model, options.max_length)
            if has_zero_shot(self.texts) or (run_folder.tokenizer / ZERO_SHOT).exists():
                self._note_subwords(model)
        options = fit_to_corpus(options, means, sum(one.target_tokens for one in self.counts))
        run_folder.record(identity, options)
        run_folder.finished.unlink(missing_ok=True)
        return options

    def starting_model(self, options: TrainOptions) -> Model:
        torch.manual_seed(options.seed)
        name, folder, base = str(self.job.output), self.run_folder.tokenizer, self.base
        if base and not folder.exists():
            return Model(name, adapt(base.trainable, options), base.vocabulary)
        network = adapt(base.trainable, options) if base else fresh_network(options, folder)
        pair = self.texts[0].source, self.texts[0].target
        return Model(name, network, read_vocabulary(folder, network.config, pair))

    def streams(self, model: Model, options: TrainOptions) -> list[Stream]:
        tag = model.vocabulary.source_subwords.token(SYNTHETIC_PIECE)
        if tag is None and options.tagged and "tagged" in self.asked.model_fields_set:
            raise ConfigError("this model has no tag for synthetic text; leave out --tagged")
        tagging = options.tagged and any(text.kind == "real" for text in self.texts)
        streams, shares = [], share_out(self.texts, [one.pairs for one in self.counts], options)
        for number, text in enumerate(self.texts):
            vocabulary = self._vocabulary(model, text)
            frame = vocabulary.frame
            if text.kind == "synthetic" and tagging and tag is not None:
                frame = replace(frame, before=(*frame.before, tag))
            change = change_for(text, vocabulary, model.trainable.config.source_vocabulary, options)
            streams.append(Stream(self._store(number), frame, shares[number], change))
        return streams

    def _store(self, number: int) -> Path:
        return self.run_folder.corpus / str(number) if number else self.run_folder.corpus

    def _vocabulary(self, model: Model, text: Text) -> Vocabulary:
        own, pair = model.vocabulary, (text.source, text.target)
        if pair == (own.source, own.target):
            return own
        try:
            return read_vocabulary(own.folder, model.trainable.config, pair)
        except ModelError as error:
            reason = str(error).replace("--model", "--init")
            raise ModelError(f"model {self.job.init}: {reason}") from None

    def _write_tokenizer(self, options: TrainOptions) -> None:
        folder, texts = self.run_folder.tokenizer, self.texts
        sources = list(dict.fromkeys(str(text.source) for text in texts))
        targets = list(dict.fromkeys(str(text.target) for text in texts))
        if self.base is None:
            extras = [target_tag(language) for language in targets if len(targets) > 1]
            if options.source_embedding == "sde" and len(sources) > 1:
                extras += map(source_tag, sources)
            if any(text.kind != "real" for text in texts):
                extras += [MASK_PIECE, SYNTHETIC_PIECE]
            if options.encoder and (len(targets) > 1 or options.synthesis == "noise"):
                raise ConfigError(
                    "an --encoder reads plain text, so it has one target language and no noise; "
                    "leave out one or the other"
                )
            lines, characters = self._subword_text(options)
            learn_subwords(lines, characters, options.vocabulary, folder, extras)
        elif self.job.continues or (self.base.vocabulary.folder / ZERO_SHOT).exists():
            copy_tokenizer(self.base, folder)
        if self.base is None or self.job.continues:
            name_languages(folder, sources, targets)

    def _note_subwords(self, model: Model) -> None:
        """Single characters are never foreign, so that any name can be spelled."""
        if not self.run_folder.tokenizer.exists():
            return
        subwords = model.vocabulary.target_subwords
        longer = {
            token
            for token in range(UNKNOWN + 1, model.trainable.config.target_vocabulary)
            if len((subwords.piece(token) or "").lstrip(WORD_START)) > 1
        }
        foreign = {text.target: set(longer) for text in self.texts}
        for number, text in enumerate(self.texts):
            foreign[text.target] -= Store(self._store(number)).target_types(_SAMPLED_TARGETS)
        pairs = [(text.source, text.target) for text in self.texts]
        note_training(self.run_folder.tokenizer, pairs, foreign)

    def _subword_text(self, options: TrainOptions) -> tuple[Iterable[str], int]:
        """Small corpora are repeated, so that their languages get a fair share of the subwords."""
        surveyed = [*zip(self.texts, self.surveys, strict=True)]
        surveyed += [(text, survey(text)) for text in self.job.later]
        sizes = {frozenset(text.files): (text, found.characters) for text, found in surveyed}
        real = [size for text, size in sizes.values() if text.kind == "real"]
        passes: list[tuple[Text, int]] = []
        for text, size in sizes.values():
            boost = (max(real) / size) ** (1 - 1 / options.pair_temperature) if size in real else 1
            passes += [(text, size)] * max(1, round(boost))

        def sides(text: Text) -> Iterable[Sequence[str]]:
            alone = options.encoder or text.files[0] == text.files[1]
            return (pair[1:] if alone else pair for pair in text.read())

        rows = itertools.chain.from_iterable(sides(text) for text, _ in passes)
        return itertools.chain.from_iterable(rows), sum(size for _, size in passes)

    def _encode(self, number: int, model: Model, max_length: int) -> None:
        job, text, folder = self.job, self.texts[number], self._store(number)
        vocabulary, config = self._vocabulary(model, text), model.trainable.config
        pairs = (
            (vocabulary.encode_source(source), vocabulary.encode_target(target))
            for source, target in text.read()
        )
        max_source_tokens = model.max_source_length - (text.kind == "synthetic")
        longest = min(max_length, max_source_tokens), min(max_length, model.max_target_length)
        docids = read_lines(job.docids[0], job.encoding) if job.docids else None
        if job.docids and model.transformer.config.context_kind == "memory":
            # It shares the decoder's places with the sentence.
            longest = longest[0], min(longest[1], model.max_target_length * 2 // 3)
        size = max(config.source_vocabulary, config.target_vocabulary)
        write_store(folder, pairs, size, longest, docids, model.reaches)
        if job.docids and not read_counts(folder).pairs:
            raise InputError(
                f"{job.docids[0]} leaves no document with two usable lines; "
                "give the lines of a document the same id, and keep them together"
            )
        if not read_counts(folder).pairs:
            raise InputError(
                f"every pair of {text.files[0]} is empty or over {min(longest)} subwords; "
                "put one sentence on a line, or raise --max-length"
            )
