"""Translating inputs that a file's format has masked, so that each comes back as it can take it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from unabridged.translate.adapt.memory import Memory
from unabridged.translate.inputs import Input, Mask, Progress, no_progress
from unabridged.translate.options import TranslateOptions
from unabridged.translate.result import Translation, listed

Translate = Callable[[Sequence[Input], TranslateOptions, Progress], list[Translation]]


def through_masks(
    translate: Translate,
    memory: Memory,
    inputs: Sequence[Input],
    options: TranslateOptions,
    progress: Progress,
) -> list[Translation]:
    """Where even the strictest mask fails, the source stands in."""

    def attempt(given: list[Input], progress: Progress) -> list[Translation | None]:
        masked = [replace(one, text=one.mask.text) if one.mask else one for one in given]
        pairs = zip(given, translate(masked, options, progress), strict=True)
        return [_restored(one.mask, found) if one.mask else found for one, found in pairs]

    inputs = [replace(one, mask=None) if _is_known(memory, one) else one for one in inputs]
    found = attempt(inputs, progress)
    stricter = {
        place: replace(one, mask=one.mask.strictest(), document=None)
        for place, one in enumerate(inputs)
        if one.mask and found[place] is None
    }
    again = dict(zip(stricter, attempt([*stricter.values()], no_progress), strict=True))
    copied = "untranslated", "placeholder_changed"
    return [
        found[place] or again[place] or Translation(one.text, flags=copied)
        for place, one in enumerate(inputs)
    ]


def _is_known(memory: Memory, one: Input) -> bool:
    """Whether the memory has a usable translation of the very text, which then needs no mask."""
    if one.mask is None or (known := memory.exact(one.text)) is None:
        return False
    return known.startswith(one.prefix) and one.mask.accepts(known)


def _restored(mask: Mask, translation: Translation) -> Translation | None:
    """The best of the n-best list that kept everything, with the others that did."""
    kept = [
        replace(one, text=text)
        for one in translation.nbest
        if (text := mask.restore(one.text)) is not None
    ]
    return listed(kept) if kept else None
