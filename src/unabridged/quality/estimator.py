"""Quality estimation: scoring translations from their source alone."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from unabridged.engine.options import EngineOptions
from unabridged.errors import ConfigError, InputError, ModelError
from unabridged.model.folder import Model, load_model
from unabridged.quality import meaning, names, signals
from unabridged.quality.checks import findings
from unabridged.quality.encoder import Encoder, Floats
from unabridged.quality.estimate import Estimate, check_length
from unabridged.quality.finding import Finding
from unabridged.quality.language import is_foreign, is_prose
from unabridged.quality.matching import MatchedPair, chunks, match_pairs
from unabridged.quality.options import EstimateOptions
from unabridged.quality.signals import Subwords
from unabridged.quality.weights import OwnFit, Weights
from unabridged.text.flags import in_order
from unabridged.text.languages import Language
from unabridged.text.lines import is_text
from unabridged.text.words import Span, words

if TYPE_CHECKING:
    from unabridged.quality.fluency import LanguageModel

# The most quality that a line can have when none of it is translated.
_LOWEST_CEILING = 20.0
# What a sure omission costs, besides what the ratings of single sentences have taught.
_OMISSION_POINTS = 20.0


@dataclass(frozen=True)
class Estimator:
    encoder: Encoder
    weights: Weights
    source: Language | None = None
    target: Language | None = None
    own: OwnFit | None = None
    language_model: "LanguageModel | None" = None
    model: Model | None = None

    @classmethod
    def load(
        cls,
        source: str | None = None,
        target: str | None = None,
        model: str | Path | None = None,
        **settings: Any,
    ) -> "Estimator":
        """`settings` are the flags of `estimate`, such as `encoder`, `mewr` and `threads`.

        The languages are optional, but without them no negation or language is checked.
        """
        placing = {
            name: settings.pop(name) for name in EngineOptions.model_fields & settings.keys()
        }
        options, engine = EstimateOptions(**settings), EngineOptions(**placing)
        source_language, target_language = (
            Language.parse(code) if code else None for code in (source, target)
        )
        own = OwnFit.read(options.fitted) if options.fitted else None
        translating = load_model(model, source, target) if model else None
        if translating:
            source_language, target_language = (
                translating.vocabulary.source,
                translating.vocabulary.target,
            )
        encoder = Encoder.load(options.encoder or (own.encoder if own else None), engine)
        weights = Weights.shipped(encoder.kind.name)
        for language in filter(None, [source_language, target_language]):
            if not encoder.kind.knows(language):
                logging.getLogger("unabridged").warning(
                    "warning: the small encoder does not know %s, so most of what it finds will "
                    "be false; use --encoder labse",
                    language.name,
                )
        if own and own.encoder != weights.encoder:
            raise ConfigError(f"{options.fitted} was fitted with --encoder {own.encoder}; use that")
        if own and own.head.inputs != weights.quality.inputs + 1:
            raise ModelError(f"{options.fitted} does not suit this release; run fit-quality again")
        language_model = None
        if options.mewr or options.lm:
            from unabridged.quality.fluency import LanguageModel

            language_model = LanguageModel.load(options.lm, target_language, engine)
        return cls(
            encoder, weights, source_language, target_language, own, language_model, translating
        )

    @property
    def signature(self) -> str:
        """What two sets of scores must share to be compared."""
        shipped = (self._pair if self._correction or self.follows_experts else "any") + "+mqm"
        fit = f"own-{self.own.predicts}" if self.own else shipped
        lm = f"|lm:{self.language_model.pretrained.name}" if self.language_model else ""
        return f"encoder:{self.weights.encoder}|fit:{fit}{lm}"

    @property
    def follows_experts(self) -> bool:
        """Whether `quality` was fitted to tell good translations of this pair from better ones."""
        return self._pair in self.weights.experts

    def estimate(self, sources: Sequence[str], translations: Sequence[str]) -> list[Estimate]:
        if isinstance(sources, str) or len(sources) != len(translations):
            raise InputError("give a list of sources, and a list of as many translations")
        return list(self.stream(zip(sources, translations, strict=True)))

    def stream(self, pairs: Iterable[tuple[str, str]]) -> Iterator[Estimate]:
        """Estimates in the order of the pairs. Memory does not grow with their number."""
        for chunk in chunks(_checked(pairs)):
            matches = match_pairs(self.encoder, chunk)
            estimates = [
                self.estimate_matched(match) if match else self._wordless(*pair)
                for pair, match in zip(chunk, matches, strict=True)
            ]
            if self.language_model:
                from unabridged.quality.fluency import mewr

                fluencies = self.language_model.fluency([target for _, target in chunk])
                estimates = [
                    replace(estimate, fluency=fluency, mewr=mewr(estimate.fidelity, fluency))
                    for estimate, fluency in zip(estimates, fluencies, strict=True)
                ]
            if self.model:
                from unabridged.quality.glassbox import look_inside

                estimates = [
                    replace(estimate, glass_box=look_inside(self.model, *pair))
                    for pair, estimate in zip(chunk, estimates, strict=True)
                ]
            yield from estimates

    def findings(self, match: MatchedPair) -> list[Finding]:
        """The faults of form, facts and meaning, each with its words."""
        languages = self.source, self.target
        found = findings(match.source.text, match.target.text, languages)
        found += meaning.findings(match, self.weights, languages)
        return found + self._changed_names(match, *_clauses(found))

    def estimate_matched(self, match: MatchedPair) -> Estimate:
        """All that the encoder and the quick checks can say."""
        weights, target = self.weights, match.target
        subwords = Subwords.of(match, weights.unmatched, weights.edited)
        found = self.findings(match)
        omitted, unsupported = _clauses(found)
        changed = [one for one in found if one.flag.endswith("_changed")]
        detected = signals.for_detectors(match)
        spans, edited = signals.word_means(target, subwords.edited)
        suspect = [spans[word] for word in np.flatnonzero(edited > weights.thresholds.suspect)]
        features = self.features(match, subwords)
        omission = float(weights.omission.chance(detected))
        quality = features[0] - _OMISSION_POINTS * omission
        if self.follows_experts:
            quality += weights.experts[self._pair](features[1:])
        quality = np.clip(quality, 0, self.ceiling(match, subwords))
        estimate = Estimate(
            quality=100 * float(quality / 100) ** signals.sentences_worth(match),
            fidelity=float(np.clip(match.cosine, 0, 1)),
            # The score is for the whole line, and can be low where one clause of many is gone.
            omission=max(omission, 0.5 * bool(omitted)),
            hallucination=float(weights.hallucination.chance(detected)),
            omitted=omitted,
            unsupported=unsupported,
            suspect=signals.joined(target.text, suspect),
            changed_in_source=sorted({one.source for one in changed if one.source}),
            changed_in_target=sorted({one.translation for one in changed if one.translation}),
            flags=list(in_order(one.flag for one in found)),
        )
        if self.own is None:
            return estimate
        return self._on_own_scale(estimate, self.own.share(features))

    def features(self, match: MatchedPair, subwords: Subwords) -> Floats:
        """A sentence's rating, and then all that it was made from: what a user's fit reads."""
        features = signals.for_quality(match, subwords)
        quality = float(self.weights.quality(features))
        if self._correction:
            quality += float(self.weights.corrections[self._pair](features))
        quality = np.clip(quality, 0, self.ceiling(match, subwords))
        return np.concatenate([[quality], features], dtype=np.float32)

    def ceiling(self, match: MatchedPair, subwords: Subwords) -> float:
        """The most that quality may be. Rated sets hold too few gross faults to teach this."""
        share = signals.matched_share(match, subwords)
        # To the encoder, the right meaning in any language is a perfect translation.
        if (match.copied and is_prose(match.target.text)) or self._is_foreign(match):
            share = 0
        return _LOWEST_CEILING + (100 - _LOWEST_CEILING) * share

    def _is_foreign(self, match: MatchedPair) -> bool:
        texts = match.source.text, match.target.text
        return self.target is not None and is_foreign(*texts, self.target)

    @property
    def _pair(self) -> str:
        return "-".join(one.code if one else "" for one in (self.source, self.target))

    @property
    def _correction(self) -> bool:
        return self._pair in self.weights.corrections

    def _changed_names(
        self, match: MatchedPair, omitted: list[Span], unsupported: list[Span]
    ) -> list[Finding]:
        changes = names.names(match, self.source, self.target, self.encoder.is_name)
        return [
            Finding("name_changed", *((one.span, None) if one.in_source else (None, one.span)))
            for one in names.outside_clauses(changes, match, omitted, unsupported)
            if one.support < self.weights.thresholds.name
        ]

    def _wordless(self, source: str, translation: str) -> Estimate:
        """With words on one side only, all of them are wrong; with none, nothing is."""
        lost, invented = bool(words(source)), bool(words(translation))
        share = float(not lost and not invented)
        estimate = Estimate(
            quality=100 * share,
            fidelity=share,
            omission=float(lost),
            hallucination=float(invented),
            omitted=[(0, len(source))] * lost,
            unsupported=[(0, len(translation))] * invented,
            flags=["empty", "omission"] * lost + ["addition", "hallucination"] * invented,
        )
        return self._on_own_scale(estimate, share)

    def _on_own_scale(self, estimate: Estimate, share: float) -> Estimate:
        if self.own is None:
            return estimate
        value = self.own.worst + share * (self.own.best - self.own.worst)
        if self.own.predicts == "hter":
            return replace(estimate, quality=100 * share, hter=value)
        return replace(estimate, quality=100 * share, rating=value)


def _clauses(found: Sequence[Finding]) -> tuple[list[Span], list[Span]]:
    """Those that were omitted, and those that were added."""
    return (
        [one.source for one in found if one.flag == "omission" and one.source],
        [one.translation for one in found if one.flag == "addition" and one.translation],
    )


def _checked(pairs: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for number, pair in enumerate(pairs, 1):
        for text in pair:
            if not isinstance(text, str):
                raise InputError(f"line {number} is {type(text).__name__}, not a string")
            if not is_text(text):
                raise InputError(f"line {number} holds NUL or a lone surrogate; decode it properly")
            check_length(text, f"line {number}")
        yield pair
