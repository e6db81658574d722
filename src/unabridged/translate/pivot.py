"""Pivoting: translating through a third language, for a pair that no model has."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from unabridged.translate.adapt.glossary import Term, spelled
from unabridged.translate.inputs import Input, Progress, no_progress
from unabridged.translate.options import TranslateOptions
from unabridged.translate.pipeline import Pipeline
from unabridged.translate.result import Translation, join, listed
from unabridged.translate.terms import checked


@dataclass(frozen=True)
class Pivot:
    """Scores add up over the two steps, and a flag from either stays.

    Neither model sees both ends. So of the memory only exact matches count, and a glossary's term
    that the second model misses is carried through both as a placeholder. Context does not pass
    from one window to the next.
    """

    first: Pipeline
    second: Pipeline
    ends: Pipeline
    """Holds the glossary and the memory, which are for the two ends."""

    def translate(
        self, inputs: Sequence[Input], options: TranslateOptions, progress: Progress
    ) -> list[Translation]:
        found = self._both_steps(inputs, options, progress)
        lacking = {
            place: _TermMask(one.text, self.ends.glossary.find(one.text))
            for place, one in enumerate(inputs)
            if "term_missing" in found[place].flags and not (options.bare or found[place].match)
        }
        masked = [replace(inputs[place], text=mask.text) for place, mask in lacking.items()]
        again = self._both_steps(masked, options, no_progress)
        for (place, mask), one in zip(lacking.items(), again, strict=True):
            if one.flagged("pieced").harm <= found[place].flagged("pieced").harm:
                found[place] = listed([replace(o, text=mask.restore(o.text)) for o in one.nbest])
        return found

    def _both_steps(
        self, inputs: Sequence[Input], options: TranslateOptions, progress: Progress
    ) -> list[Translation]:
        def half(done: float) -> None:
            progress(done / 2)

        given = [replace(one, prefix="", before=()) for one in inputs]
        between = self.first.translate(given, options.replace(nbest=1), half)
        pairs = list(zip(inputs, between, strict=True))
        found = self.second.translate(
            [replace(one, text=middle.text, before=()) for one, middle in pairs], options, half
        )
        return [
            self.ends.remembered(one.text, one.prefix)
            or checked(_after(middle, last), self.ends.glossary.find(one.text))
            for (one, middle), last in zip(pairs, found, strict=True)
        ]


class _TermMask:
    def __init__(self, text: str, terms: Sequence[Term]) -> None:
        names = (name for n in itertools.count() if (name := f"{{term{n}}}") not in text)
        self._terms = {name: spelled(term, text) for term, name in zip(terms, names, strict=False)}
        for term, name in reversed([*zip(terms, self._terms, strict=True)]):
            text = text[: term.start] + name + text[term.end :]
        self.text = text

    def restore(self, translation: str) -> str:
        for name, term in self._terms.items():
            translation = translation.replace(name, term)
        return translation


def _after(middle: Translation, last: Translation) -> Translation:
    others = tuple(_after(middle, other) for other in last.alternatives)
    return replace(join([middle, last]), text=last.text, alternatives=others)
