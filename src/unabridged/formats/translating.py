"""Translating segments: the plain text goes to the translator whole, and the tags follow."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from unabridged.formats.opening import open_document
from unabridged.formats.placeholders import placeholder_problem
from unabridged.formats.segment import Segment, Target, has_words
from unabridged.formats.tagging.masking import Hidden
from unabridged.formats.tagging.projection import project
from unabridged.translate.alignment import aligner_of
from unabridged.translate.options import TranslateOptions
from unabridged.translate.result import Translation, join

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator

Improve = Callable[[list[str], list[Translation]], list[Translation]]
"""Given what the translator read and wrote, it may flag or replace the translations."""

_SECOND_TRY = TranslateOptions(beam=4, nbest=4, max_gap=2.5)


def translate_segments(
    translator: "Translator",
    segments: Sequence[Segment],
    options: TranslateOptions | None = None,
    progress: Callable[[float], None] = lambda _: None,
    docids: Sequence[str] | None = None,
    improve: Improve = lambda _, translations: translations,
) -> list[Translation]:
    """A valid, tagged translation of each segment. Without `docids`, they share one document."""
    options = options or TranslateOptions()
    hidden = [Hidden(segment) for segment in segments]
    known = [_remembered(translator, segment) for segment in segments]
    texts = [
        segment.plain() if own else one.text
        for segment, own, one in zip(segments, known, hidden, strict=True)
    ]
    own = [
        f"document {docids[place] if docids else ''}" if segment.running else f"entry {place}"
        for place, segment in enumerate(segments)
    ]
    first = translator.translate_window(texts, options, progress=progress, docids=own)
    found = [
        new if own else _restored(one, new)
        for own, one, new in zip(known, hidden, improve(texts, first), strict=True)
    ]
    for attempt in (_disguised, _between_placeholders):
        if failed := [place for place, one in enumerate(found) if one is None]:
            again = attempt(translator, [Hidden(segments[n], True) for n in failed], options)
            for place, one in zip(failed, again, strict=True):
                found[place] = one
    return [
        _tagged(translator, segment, one, options.nbest)
        for segment, one in zip(segments, found, strict=True)
    ]


def add_tags(translator: "Translator", segment: Segment, translation: str) -> str:
    """Put a segment's tags on the matching words of a plain translation."""
    return project(segment, translation, aligner_of(translator))[0]


def translate_html(
    translator: "Translator", htmls: Sequence[str], options: TranslateOptions | None = None
) -> list[Translation]:
    """Translate pages or fragments of HTML, each as a document of its own."""
    options = options or TranslateOptions()
    # The byte-order mark overrules any encoding that the page declares.
    pages = [
        open_document(
            "text.html", html.encode("utf-8-sig", "replace"), translator.source, translator.target
        )
        for html in htmls
    ]
    segments = [segment for page in pages for segment in page.segments]
    docids = [str(number) for number, page in enumerate(pages) for _ in page.segments]
    done = iter(translate_segments(translator, segments, options, docids=docids))
    results = []
    for page in pages:
        lists = [(one, *one.alternatives) for one in (next(done) for _ in page.segments)]
        versions = []
        for rank in range(max(map(len, lists), default=1)):
            chosen = [own[rank if rank < len(own) else 0] for own in lists]
            text = page.render([Target(one.text) for one in chosen]).decode("utf-8-sig")
            flags = tuple(dict.fromkeys(flag for one in chosen for flag in one.flags))
            versions.append(replace(join(chosen), text=text, flags=flags, alternatives=()))
        results.append(replace(versions[0], alternatives=tuple(versions[1:])))
    return results


def _remembered(translator: "Translator", segment: Segment) -> bool:
    """Whether the memory has a usable translation of the very text, which then needs no hiding."""
    memory = getattr(translator, "memory", None)
    # Plural forms may share a source.
    known = memory.exact(segment.plain()) if memory and (segment.count or 1) == 1 else None
    return bool(known and not placeholder_problem(segment.plain(), known, segment.syntax))


def _restored(hidden: Hidden, translation: Translation) -> Translation | None:
    """The best of the n-best list that kept everything, with the others that did."""
    kept = [
        replace(one, text=text, alternatives=())
        for one in (translation, *translation.alternatives)
        if (text := hidden.restore(one.text)) is not None
    ]
    return replace(kept[0], alternatives=tuple(kept[1:])) if kept else None


def _disguised(
    translator: "Translator", hidden: list[Hidden], options: TranslateOptions
) -> list[Translation | None]:
    found = translator.translate_window(
        [one.text for one in hidden], _SECOND_TRY, docids=range(len(hidden))
    )
    return list(map(_restored, hidden, found))


def _between_placeholders(
    translator: "Translator", hidden: list[Hidden], options: TranslateOptions
) -> list[Translation | None]:
    """The last resort, which can neither lose a placeholder nor move it."""
    cores = {core for one in hidden for gap in one.gaps() if has_words(core := _core(gap))}
    texts = sorted(cores)
    done = dict(
        zip(texts, translator.translate_window(texts, options.replace(nbest=1)), strict=True)
    )
    results = []
    for one in hidden:
        pieces = [done.get(_core(gap), Translation(_core(gap))) for gap in one.gaps()]
        gaps = [
            gap.replace(_core(gap), piece.text, 1)
            for gap, piece in zip(one.gaps(), pieces, strict=True)
        ]
        whole = replace(join(pieces).flagged("pieced"), text=one.around(gaps))
        results.append(_restored(one, whole))
    return results


def _core(gap: str) -> str:
    return gap.strip(" \t\n.,;:!?()[]'\"`‘’“”")


def _tagged(
    translator: "Translator", segment: Segment, found: Translation | None, nbest: int
) -> Translation:
    if found is None:
        return Translation(segment.source, flags=("untranslated", "placeholder_changed"))
    tagged: list[Translation] = []
    for one in (found, *found.alternatives)[:nbest]:
        text, sure = project(segment, one.text, aligner_of(translator))
        flags = one.flags if sure else (*one.flags, "markup_unsure")
        if segment.problem(text) is None and all(text != other.text for other in tagged):
            tagged.append(replace(one, text=text, flags=flags, alternatives=()))
    if not tagged:
        return replace(found.flagged("untranslated"), text=segment.source, alternatives=())
    return replace(tagged[0], alternatives=tuple(tagged[1:]))
