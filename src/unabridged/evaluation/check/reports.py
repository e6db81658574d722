"""What a check found: as a record, a summary, SARIF and TMX."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from unabridged.evaluation.check.comparing import Comparison, Fault
from unabridged.evaluation.check.options import CheckOptions
from unabridged.evaluation.check.reading import Sentence, Text
from unabridged.records import CheckResult
from unabridged.text.flags import MEANINGS
from unabridged.text.languages import Language
from unabridged.text.output import write_text
from unabridged.text.tmx import write_tmx

# For someone who reads only the source.
LABELS = {
    "unrelated": "Not a translation",
    "wrong_language": "Wrong language",
    "omission": "Left out",
    "hallucination": "Says something else",
    "untranslated": "Not translated",
    "number_changed": "Number differs",
    "unit_changed": "Unit differs",
    "date_changed": "Date or time differs",
    "negation_changed": "Negation differs",
    "placeholder_changed": "Placeholder or tag differs",
    "addition": "Added",
    "looping": "Repeats itself",
    "term_missing": "Glossary term not used",
    "name_changed": "Name differs",
    "inconsistent": "Translated differently before",
}
_IN_SUMMARY = 10
_QUOTED_CHARACTERS = 90


class Placed(NamedTuple):
    comparison: Comparison
    fault: Fault

    @property
    def label(self) -> str:
        return LABELS.get(self.fault.flag, self.fault.flag)

    @property
    def quoted(self) -> str:
        """The words at fault."""
        texts = dict.fromkeys(filter(None, (self.fault.source, self.fault.translation)))
        return " → ".join(f"“{_shortened(text)}”" for text in texts)

    @property
    def sides(self) -> list[tuple[Text, Sentence | None]]:
        texts, fault = self.comparison.texts, self.fault
        return [(texts.source, fault.source_at), (texts.translation, fault.translation_at)]

    @property
    def places(self) -> str:
        return ", ".join(dict.fromkeys(_place(*side) for side in self.sides))


@dataclass(frozen=True)
class Report:
    comparisons: Sequence[Comparison]
    languages: tuple[Language, Language]
    unread: Sequence[tuple[str, str]]

    @cached_property
    def findings(self) -> list[Placed]:
        """The worst first."""
        placed = (Placed(one, fault) for one in self.comparisons for fault in one.faults())
        return sorted(placed, key=lambda one: one.fault.rank)

    @property
    def headline(self) -> str:
        texts = [one.texts for one in self.comparisons]
        if len(texts) == 1 and (verdict := self.comparisons[0].verdict):
            source, translation = texts[0].source.name, texts[0].translation.name
            if verdict == "unrelated":
                return f"{translation} does not seem to be a translation of {source}."
            return f"{translation} does not seem to be in {self.languages[1].name}; check --to."
        units = "entries" if all(one.links is not None for one in texts) else "sentences"
        checked = f"{sum(len(one.source.sentences) for one in texts):,} {units}"
        checked += f" of {len(texts):,} files" * (len(texts) > 1)
        if not self.findings:
            return f"No findings in {checked}."
        counts = Counter(one.label.lower() for one in self.findings)
        kinds = ", ".join(f"{label} ({count:,})" for label, count in counts.items())
        return (
            f"{len(self.findings):,} finding{'s' * (len(self.findings) > 1)} in {checked}: {kinds}."
        )

    def summary(self) -> str:
        if len(self.comparisons) == 1 and self.comparisons[0].verdict:
            return self.headline
        lines = [
            f"{one.label}: {one.quoted}\n    {one.places}" for one in self.findings[:_IN_SUMMARY]
        ]
        if (more := len(self.findings) - _IN_SUMMARY) > 0:
            lines.append(f"And {more:,} more, which --html and --json list.")
        return "\n".join([*lines, self.headline])

    def result(self) -> CheckResult:
        links, sentences = [], {"source": list[Any](), "translation": list[Any]()}
        for one in self.comparisons:
            # Through a folder, the numbers run on from file to file.
            first, other = map(len, sentences.values())
            links += [
                {"source": [first + n for n in own], "translation": [other + n for n in theirs]}
                for own, theirs in one.links
            ]
            for side, text in (
                ("source", one.texts.source),
                ("translation", one.texts.translation),
            ):
                sentences[side] += [{"at": own.at, "text": own.text} for own in text.sentences]
        result = CheckResult(
            findings=[_finding(one) for one in self.findings],
            links=links,
            sentences=sentences,
            unread=[{"place": place, "reason": reason} for place, reason in self.unread],
        )
        result.report = self
        return result

    def write(self, options: CheckOptions) -> None:
        from unabridged.evaluation.check.page import write_comparison

        if options.html:
            write_comparison(options.html, self)
        if options.sarif:
            with write_text(options.sarif, backup=True) as stream:
                json.dump(self._sarif(), stream, indent=1)
        if options.tmx:
            with write_text(options.tmx, backup=True) as stream:
                write_tmx(stream, self._sound_pairs(), *self.languages)

    def _sound_pairs(self) -> Iterator[tuple[str, str]]:
        for one in self.comparisons:
            sound = (row for row in one.rows if row.is_paired and not row.faults)
            yield from (row.texts for row in sound if not one.verdict)

    def _sarif(self) -> dict[str, Any]:
        """SARIF 2.1.0. A result is located in the translation, and related to its source."""
        rules = [
            {"id": flag, "shortDescription": {"text": MEANINGS[flag].capitalize()}}
            for flag in dict.fromkeys(one.fault.flag for one in self.findings)
        ]
        results = []
        for one in self.findings:
            source, translation = (_location(*side) for side in one.sides)
            # Brackets would make a link of the user's words, and braces a placeholder.
            text = f"{one.label}: {one.quoted}".replace("\\", "\\\\")
            for sign, escaped in ("[", r"\["), ("]", r"\]"), ("{", "{{"), ("}", "}}"):
                text = text.replace(sign, escaped)
            results.append(
                {
                    "ruleId": one.fault.flag,
                    "level": "note" if one.fault.flag == "inconsistent" else "warning",
                    "message": {"text": text},
                    "locations": [translation if one.fault.translation_at else source],
                    "relatedLocations": [source | {"id": 1, "message": {"text": "The source"}}],
                }
            )
        driver = {"name": "Unabridged", "version": version("unabridged"), "rules": rules}
        return {
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{"tool": {"driver": driver}, "results": results}],
        }


def _finding(one: Placed) -> dict[str, Any]:
    fault, texts = one.fault, one.comparison.texts
    return {
        "flag": fault.flag,
        "source": fault.source,
        "translation": fault.translation,
        "source_at": fault.source_at.at if fault.source_at else None,
        "translation_at": fault.translation_at.at if fault.translation_at else None,
        "source_file": texts.source.name,
        "translation_file": texts.translation.name,
    }


def _location(text: Text, sentence: Sentence | None) -> dict[str, Any]:
    path = Path(text.name)
    if path.is_absolute() and path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix())
    line = (sentence and text.line_of(sentence)) or 1
    place = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}
    keyed = sentence and isinstance(sentence.at, str)
    return place | ({"logicalLocations": [{"name": sentence.at}]} if sentence and keyed else {})


def _place(text: Text, sentence: Sentence | None) -> str:
    if sentence is None:
        return f"{text.name} (missing or empty)"
    at = sentence.at
    return f"{text.name}:{at}" if isinstance(at, int) else f"{text.name} ({_shortened(at)})"


def _shortened(text: str) -> str:
    """On one line, and without the control characters that a terminal would obey."""
    text = text if len(text) <= _QUOTED_CHARACTERS else text[: _QUOTED_CHARACTERS - 1] + "…"
    return "".join(" " if one < " " or "\x7f" <= one < "\xa0" else one for one in text)
