"""What an audit found, sentence by sentence and summed up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from unabridged.metrics.corpus import bleu
from unabridged.text.languages import Language

# Upper ends of the bands of source length, in subwords.
BANDS = (10, 20, 30, 40)
_SAME_SCORE = 1e-4


@dataclass(frozen=True)
class Output:
    text: str
    tokens: tuple[int, ...]
    log_prob: float
    copy: bool
    proven: bool | None = None

    @property
    def empty(self) -> bool:
        """Tokens that spell nothing are as empty as none."""
        return not self.text.strip()


@dataclass(frozen=True)
class Silence:
    """What the IBM models of a phrase-based model give one sentence's empty output."""

    lengths: Sequence[float]
    """Model 1's probability of each target length, from 0."""
    words: Sequence[tuple[str, float]]
    """Each source word, and Model 3's log-probability that it yields no word."""


@dataclass(frozen=True)
class Sentence:
    line: int
    source: str
    source_length: int
    reference: str | None
    full_length: int
    """Subwords in the reference or, without one, in the default search's output."""
    eos_log_prob: float
    min_log_prob: float | None
    reference_token_log_prob: float | None
    default: Output
    """What the default search of `translate` finds."""
    outputs: tuple[Output, ...]
    """One for each of the audit's searches, ranked raw."""
    silence: Silence | None = None

    @property
    def favourite(self) -> Output:
        """The most probable output that we know of, the empty one included if it can be one."""
        nothing = [] if self.silence else [Output("", (), self.eos_log_prob, copy=False)]
        return max(*self.outputs, self.default, *nothing, key=lambda output: output.log_prob)

    def is_short(self, output: Output) -> bool:
        return output.empty or 2 * len(output.tokens) < self.full_length


@dataclass(frozen=True)
class Summary:
    """Shares of sentences, but for the length ratio, which is of subword totals."""

    sentences: int
    empty_ratio: float
    short_ratio: float
    copy_ratio: float
    length_ratio: float
    bleu: float | None


@dataclass(frozen=True)
class Audit:
    model: str
    source: Language
    target: Language
    precision: str
    beams: tuple[int | None, ...]
    """The width of each search. None is exact search, which comes last."""
    sentences: list[Sentence]
    skipped: int
    """Lines left out for being blank, or too long for the model."""

    @property
    def has_references(self) -> bool:
        return self.sentences[0].reference is not None

    @property
    def ibm(self) -> dict[str, float] | None:
        """For a phrase-based model, what its IBM models give the empty output."""
        silences = [sentence.silence for sentence in self.sentences if sentence.silence]
        if not silences:
            return None
        return {
            "length_table_empty_probability": fmean(one.lengths[0] for one in silences),
            "fertility_empty_log_prob": fmean(each.eos_log_prob for each in self.sentences),
            "zero_fertility_probability": fmean(
                math.exp(log_prob) for one in silences for _, log_prob in one.words
            ),
        }

    def summarise(self, outputs: Sequence[Output], sentences: Sequence[Sentence] = ()) -> Summary:
        """Sum up one output for each sentence: by default, for each of the audit's."""
        sentences = sentences or self.sentences
        references = [sentence.reference or "" for sentence in sentences]
        texts = [output.text for output in outputs]
        wanted = sum(sentence.full_length for sentence in sentences)
        return Summary(
            sentences=len(sentences),
            empty_ratio=fmean(output.empty for output in outputs),
            short_ratio=fmean(map(Sentence.is_short, sentences, outputs)),
            copy_ratio=fmean(output.copy for output in outputs),
            length_ratio=sum(len(output.tokens) for output in outputs) / max(wanted, 1),
            bleu=bleu(texts, references, self.target) if self.has_references else None,
        )

    def as_dict(self) -> dict[str, Any]:
        """The figures, as `audit --json` prints them."""
        per_token = [sentence.reference_token_log_prob or 0.0 for sentence in self.sentences]
        least = [each.min_log_prob for each in self.sentences if each.min_log_prob is not None]
        return {
            "model": self.model,
            "source": str(self.source),
            "target": str(self.target),
            "precision": self.precision,
            "sentences": len(self.sentences),
            "skipped": self.skipped,
            "eos_log_prob": fmean(sentence.eos_log_prob for sentence in self.sentences),
            "min_log_prob": fmean(least) if least else None,
            "reference_token_log_prob": fmean(per_token) if self.has_references else None,
            "ibm": self.ibm,
            "searches": [self._search(number) for number in range(len(self.beams))],
            "default_search": vars(self.summarise([each.default for each in self.sentences])),
        }

    def _search(self, number: int) -> dict[str, Any]:
        beam = self.beams[number]
        outputs = [sentence.outputs[number] for sentence in self.sentences]
        found = {"search": "beam" if beam else "exact", "beam": beam}
        extra: dict[str, Any] = {"by_source_length": self._by_length(number)}
        if self.beams[-1] is None:
            extra["search_error_ratio"] = fmean(
                each.outputs[-1].log_prob > each.outputs[number].log_prob + _SAME_SCORE
                for each in self.sentences
            )
        if beam is None:
            extra["proven_ratio"] = fmean(bool(output.proven) for output in outputs)
        return found | vars(self.summarise(outputs)) | extra

    def _by_length(self, number: int) -> list[dict[str, Any]]:
        bands = []
        for low, high in zip((0, *BANDS), (*BANDS, None), strict=True):
            inside = [
                s for s in self.sentences if low < s.source_length <= (high or s.source_length)
            ]
            if inside:
                summary = self.summarise([sentence.outputs[number] for sentence in inside], inside)
                name = f"{low + 1}-{high}" if high else f"{low + 1}+"
                bands.append({"source_length": name} | vars(summary))
        return bands
