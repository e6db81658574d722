"""Measuring one model on one test set. Each figure is taken when first asked for, and stored."""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from unabridged.audit.measure import audit
from unabridged.audit.options import AuditOptions
from unabridged.errors import ConfigError
from unabridged.metrics.base import Metric, Numbers, ReferenceMetric, ratio
from unabridged.metrics.corpus import tokeniser_for
from unabridged.metrics.error_kinds import error_metrics
from unabridged.metrics.sacre import bleu_metric, chrf_metric, ter_metric
from unabridged.quality.estimator import Estimator
from unabridged.quality.language import is_in
from unabridged.recipe.columns import AUDITED
from unabridged.text.languages import Language
from unabridged.text.output import write_text
from unabridged.text.words import words
from unabridged.translate.options import TranslateOptions
from unabridged.translate.translator import Translator

FORMAT_VERSION = 2

_MEAN = Metric("mean", "", "", ratio)
_OMITS = {"omission", "empty", "short"}


@dataclass
class Result:
    path: Path
    subject: object
    """All that the figures depend on beside the test text, as plain JSON."""
    pairs: Sequence[tuple[str, ...]]
    language: Language
    load: Callable[[], Translator]
    estimator: Callable[[], Estimator]
    audit: AuditOptions | None = None
    search: TranslateOptions = field(default_factory=TranslateOptions)

    def measure(self, name: str) -> tuple[Metric, Numbers]:
        """Each line's statistics, and how their sum becomes a score."""
        if name not in self._stored:
            self._stored.update(self._audited() if name in AUDITED else {name: self._take(name)})
            self._save()
        return self._metrics.get(name, _MEAN), np.array(self._stored[name], dtype=float)

    @property
    def translations(self) -> list[str]:
        if "translations" not in self._stored:
            sources = [source for source, _ in self.pairs]
            # An experiment measures its own model, so no encoder helps unless it is asked to.
            found = self.load().translate(sources, **{"checks": "form"} | self.search.given())
            self._stored["translations"] = [one.text for one in found]
            self._save()
        return list(self._stored["translations"])

    @cached_property
    def _stored(self) -> dict[str, Any]:
        described = json.dumps([FORMAT_VERSION, self.subject, self.pairs]).encode()
        fresh = {"format_version": FORMAT_VERSION, "subject": hashlib.sha256(described).hexdigest()}
        stored: dict[str, Any] = {}
        with suppress(FileNotFoundError, ValueError):
            stored = json.loads(self.path.read_bytes())
        return stored if stored.get("subject") == fresh["subject"] else fresh

    @cached_property
    def _metrics(self) -> dict[str, ReferenceMetric]:
        return {
            "bleu": bleu_metric(tokeniser_for(self.language), lowercase=False, references=1),
            "chrf": chrf_metric(False, 1),
            "ter": ter_metric(self.language, 1),
        } | {metric.name: metric for metric in error_metrics(self.language, "")}

    def _take(self, name: str) -> list[list[float]]:
        lines = [(*pair, own) for pair, own in zip(self.pairs, self.translations, strict=True)]
        if name == "length":
            return [[len(words(own)), len(words(reference))] for _, reference, own in lines]
        if name == "language":
            return [[100 * is_in(own, self.language), 1] for _, _, own in lines]
        if name == "omission":
            found = self.estimator().stream((source, own) for source, _, own in lines)
            return [[100 * bool(_OMITS.intersection(one.flags)), 1] for one in found]
        if name not in self._metrics:
            raise ConfigError(f"{self.language.name} has no stemmer; take {name} out of the recipe")
        statistics = self._metrics[name].statistics
        return [[*map(float, statistics(own, [reference]))] for _, reference, own in lines]

    def _audited(self) -> dict[str, list[list[float]]]:
        """Under the widest search."""
        sources, references = zip(*self.pairs, strict=True)
        found = audit(self.load(), sources, references, self.audit).sentences
        return {
            "length_ratio": [[len(each.outputs[-1].tokens), each.full_length] for each in found],
            "empty_ratio": [[each.outputs[-1].empty, 1] for each in found],
            "min": [[each.min_log_prob or 0.0, 1] for each in found],
            "eos": [[each.eos_log_prob, 1] for each in found],
            "ref": [[each.reference_token_log_prob or 0.0, 1] for each in found],
        }

    def _save(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with write_text(self.path, backup=True) as stream:
            json.dump(self._stored, stream, ensure_ascii=False)
