"""Pivoting: translating through a third language, for a pair that no model has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from unabridged.translate.inputs import Input, Progress
from unabridged.translate.options import TranslateOptions
from unabridged.translate.pipeline import Pipeline
from unabridged.translate.result import Translation, join
from unabridged.translate.terms import checked


@dataclass(frozen=True)
class Pivot:
    """Scores add up over the two steps, and a flag from either stays.

    Neither model sees both ends. So a glossary's terms are checked but not enforced, and of the
    memory only exact matches count. Context does not pass from one window to the next.
    """

    first: Pipeline
    second: Pipeline
    ends: Pipeline
    """Holds the glossary and the memory, which are for the two ends."""

    def translate(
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


def _after(middle: Translation, last: Translation) -> Translation:
    others = tuple(_after(middle, other) for other in last.alternatives)
    return replace(join([middle, last]), text=last.text, alternatives=others)
