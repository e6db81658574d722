"""Second tries: for each fault, the ways of asking the model again that tend to escape it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from unabridged.quality.facts.comparing import changed_facts
from unabridged.quality.facts.writing import localised
from unabridged.text.languages import Language

FACTS = frozenset({"number_changed", "unit_changed", "date_changed"})
_DETACHED = {"hallucination", "wrong_language"}
_QUOTED = regex.compile(r"(?s)([\"“„«‘] ?)([^\"“”„«»]+?)( ?[\"”“»’][.,]?)?")
_FIRST_LETTER = regex.compile(r"^\p{Ll}(?!\p{Lu})")
_QUOTES = ' "“”„«»'


@dataclass(frozen=True)
class Retry:
    """What the model gets in place of a sentence, and how to take its answer."""

    source: str | None = None
    """None for the sentence as it is."""
    wider: bool = False
    """The search looks further from the model's first choice, and placeholders are respelled."""
    added: str = ""
    """Signs that were put at the source's edges, and come off the answer's."""
    around: tuple[str, str] = ("", "")
    """Signs that were taken from the source's edges, and go on the answer's."""
    carried: Sequence[tuple[str, str]] = ()
    """Placeholders for facts, each with the fact as the target language writes it."""

    def restore(self, answer: str) -> str | None:
        """None if it lost a placeholder."""
        if self.added:
            answer = regex.sub(rf"[{self.added}]+(?=[.!?]$)", "", answer).strip(self.added)
        for name, fact in self.carried:
            if answer.count(name) != 1:
                return None
            answer = answer.replace(name, fact)
        before, after = self.around
        return before + answer + ("" if after == "." and answer.endswith((*".。!?",)) else after)


def retries(
    source: str, answer: str, flags: Sequence[str], languages: tuple[Language, Language]
) -> Iterator[Retry]:
    """The likeliest first. A wider search seldom frees a model that has come loose from its source,
    but so small a change as a dash before the sentence mostly does.
    """
    faults = {"failed"} if "failed" in flags else set(flags)
    if "untranslated" in faults:
        yield from _less_like_a_quotation(source)
    if faults & FACTS and not faults & _DETACHED:
        yield from _with_facts_carried(source, answer, languages)
    if not faults & _DETACHED:
        yield Retry(wider=True)
    if faults & {*_DETACHED, "looping", "addition", "negation_changed"}:
        yield from _reframed(source)


def _reframed(source: str) -> Iterator[Retry]:
    sentence = _FIRST_LETTER.sub(lambda letter: letter[0].upper(), source)
    yield Retry(f"- {sentence}", added=" –—-")
    if regex.search(r"\w\w\.$", sentence):
        yield Retry(sentence[:-1], around=("", "."))
    if not set(sentence) & set(_QUOTES.strip()):
        yield Retry(f'"{sentence}"', added=_QUOTES)


def _less_like_a_quotation(source: str) -> Iterator[Retry]:
    """Models copy what looks like a title or a quotation."""
    if quoted := _QUOTED.fullmatch(source):
        yield Retry(quoted[2], around=(quoted[1], quoted[3] or ""))
    elif source.istitle():
        yield Retry(regex.sub(r"(?<= )\p{Lu}(?=\p{Ll})", lambda letter: letter[0].lower(), source))


def _with_facts_carried(
    source: str, answer: str, languages: tuple[Language, Language]
) -> Iterator[Retry]:
    """Shown a fact in the target language, a model mostly copies it, and fits the grammar to it.

    Failing that, a placeholder carries it across.
    """
    wrong = [found.source for found in changed_facts(source, answer, languages) if found.source]
    facts = localised(source, wrong, *languages)
    names = [f"Y{number}K" for number in range(1, len(facts) + 1)]

    def replaced(forms: Sequence[str]) -> str:
        text = source
        for (start, end), form in reversed(list(zip(facts, forms, strict=True))):
            text = text[:start] + form + text[end:]
        return text

    if facts and (shown := replaced([*facts.values()])) != source:
        yield Retry(shown)
    if facts and not any(name in source for name in names):
        yield Retry(replaced(names), carried=list(zip(names, facts.values(), strict=True)))
