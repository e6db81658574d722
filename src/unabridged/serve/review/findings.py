"""Estimates for the server. It works without them if the estimator cannot be loaded."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from unabridged.formats import Segment
from unabridged.quality import checks
from unabridged.quality.estimate import MAX_CHARACTERS, Estimate
from unabridged.serve.review.risk import doubt_of_model, doubt_of_quality, risk
from unabridged.serve.store.records import Entry, Findings, LanguagePair
from unabridged.text.flags import in_order
from unabridged.text.words import words
from unabridged.translate.result import Translation

if TYPE_CHECKING:
    from unabridged.quality.estimator import Estimator

Status = Literal["idle", "loading", "ready", "off"]

# The estimator repeats the translator's quick checks, but knows less about placeholders.
_OWN_FLAGS = (
    *("omission", "addition", "hallucination"),
    *("negation_changed", "name_changed", "wrong_language"),
)


class SharedEstimator:
    """One encoder, loaded when first needed, serves every language pair."""

    def __init__(self, load: Callable[[], "Estimator"] | None) -> None:
        self.status: Status = "idle" if load else "off"
        self.failure: str | None = None
        self._load = load
        self._estimator: Estimator | None = None
        self._lock = threading.Lock()

    def of(self, pair: LanguagePair) -> "Estimator | None":
        with self._lock:
            if self.status == "idle":
                self._start()
        source, target = pair.languages
        return self._estimator and replace(self._estimator, source=source, target=target)

    def estimate(
        self, pair: LanguagePair, sources: Sequence[str], translations: Sequence[str]
    ) -> list[Estimate | None]:
        """None for a text that is too long or has no source, and for all without an estimator."""
        texts = list(zip(sources, translations, strict=True))
        if (estimator := self.of(pair)) is None:
            return [None] * len(texts)
        fits = [bool(both[0]) and max(map(len, both)) <= MAX_CHARACTERS for both in texts]
        with self._lock:
            found = estimator.stream(both for both, ok in zip(texts, fits, strict=True) if ok)
            return [next(found) if ok else None for ok in fits]

    def _start(self) -> None:
        assert self._load
        self.status = "loading"
        try:
            self._estimator, self.status = self._load(), "ready"
        except Exception as error:
            reason = str(error) or "out of memory; try --encoder small"
            self.status = "off"
            self.failure = f"Quality is not estimated, so the ranking is rough: {reason}"
            logging.getLogger("unabridged").warning("warning: %s", self.failure)


def first_findings(pair: LanguagePair, segment: Segment, translation: Translation) -> Findings:
    """What the translator itself can say."""
    plain = segment.plain(translation.text)
    doubt = doubt_of_model(translation.log_prob, plain)
    if "omission" in segment.flags:  # it drafts what someone else's translation lacks
        translation = translation.flagged("omission")
    return _quick_findings(pair, segment, translation.text).model_copy(
        update={
            "flags": list(translation.flags),
            "match": translation.match,
            "risk": risk(segment.plain(), plain, doubt, translation.flags),
        }
    )


def findings_of_edit(pair: LanguagePair, entry: Entry, text: str) -> Findings:
    """People drop numbers too, so their text gets the quick checks."""
    # Until the text has its own estimate, the source keeps its marks, or they would flicker.
    kept = entry.findings.model_dump(include={"risk", "omitted"})
    return _quick_findings(pair, entry.segment, text).model_copy(update=kept)


def _quick_findings(pair: LanguagePair, segment: Segment, text: str) -> Findings:
    """The checks that need no model, with the changed facts marked on both sides."""
    found = checks.findings(segment.plain(), segment.plain(text), pair.languages)
    facts = [one for one in found if one.flag.endswith("_changed")]
    return Findings(
        flags=list(in_order(one.flag for one in found)),
        changed_in_source=segment.locate(one.source for one in facts if one.source),
        changed_in_target=segment.locate(
            (one.translation for one in facts if one.translation), text
        ),
    )


def with_estimate(entry: Entry, estimate: Estimate | None) -> Entry:
    if estimate is None:
        return entry.model_copy(
            update={"findings": entry.findings.model_copy(update={"omitted": []})}
        )
    segment, text, before = entry.segment, entry.text, entry.findings
    flags = list(in_order([*before.flags, *(one for one in estimate.flags if one in _OWN_FLAGS)]))
    doubt, plain = doubt_of_quality(estimate.quality), segment.plain(text)
    if entry.state == "machine" and "omission" in segment.flags:
        doubt = 1  # nobody has read any of it
    # A mark under a lone comma or hyphen only distracts.
    suspect = [span for span in estimate.suspect if words(plain[slice(*span)])]
    findings = Findings(
        flags=flags,
        match=before.match,
        # A person has approved this very translation of this very source.
        risk=0 if before.match == 1 else risk(segment.plain(), plain, doubt, flags),
        quality=round(estimate.quality, 1),
        omitted=segment.locate(estimate.omitted),
        changed_in_source=sorted(
            {*before.changed_in_source, *segment.locate(estimate.changed_in_source)}
        ),
        suspect=segment.locate(suspect, text),
        unsupported=segment.locate(estimate.unsupported, text),
        changed_in_target=sorted(
            {*before.changed_in_target, *segment.locate(estimate.changed_in_target, text)}
        ),
    )
    return entry.model_copy(update={"findings": findings})
