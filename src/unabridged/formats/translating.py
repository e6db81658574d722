"""Translating segments: the plain text goes to the translator whole, and the tags follow."""

import itertools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from unabridged.formats.opening import open_document
from unabridged.formats.segment import Segment, Target
from unabridged.formats.tagging.masking import SegmentMask
from unabridged.formats.tagging.projection import project
from unabridged.text.windows import windows
from unabridged.translate.inputs import Input, Progress, no_progress
from unabridged.translate.options import TranslateOptions
from unabridged.translate.result import Translation, join, listed

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator

_TRIES_TO_FIT = 4


def translate_document(
    translator: "Translator",
    segments: Mapping[int, Segment],
    options: TranslateOptions | None = None,
    progress: Progress = no_progress,
) -> dict[int, Translation]:
    """A valid, tagged translation of each segment, by its place in the document.

    Running text has the segments before it as context, up to a place that is not asked for. Other
    segments stand alone, so equal ones are translated once.
    """
    options = options or TranslateOptions()
    equals: dict[Hashable, list[int]] = {}
    documents: dict[int, Hashable] = {}
    for done, (place, one) in enumerate(sorted(segments.items())):
        same = (
            place if one.running else (one.source, one.tags, one.syntax, one.count, one.max_length)
        )
        equals.setdefault(same, []).append(place)
        documents[place] = ("run", place - done) if one.running else ("entry", place)
    places = {own[0]: own for own in equals.values()}
    waiting = iter(places)
    found: dict[int, Translation] = {}
    for texts in windows(segments[place].plain() for place in places):
        inputs = [
            Input(text, place, document=documents[place], mask=SegmentMask(segments[place]))
            for text, place in zip(texts, waiting, strict=False)
        ]
        translations = translator.translate_inputs(inputs, options, progress)
        for given, plain in zip(inputs, translations, strict=True):
            tagged = _tagged(translator, segments[given.number], plain)
            if "too_long" in tagged.flags:
                tagged = _shorter(translator, given, segments[given.number], options, tagged)
            found |= dict.fromkeys(places[given.number], tagged)
        progress(sum(len(places[given.number]) - 1 for given in inputs))
    return {place: found[place] for place in segments}


def translate_segments(
    translator: "Translator", segments: Sequence[Segment], options: TranslateOptions | None = None
) -> list[Translation]:
    """`translate_document` for segments that follow one another."""
    return list(translate_document(translator, dict(enumerate(segments)), options).values())


def add_tags(translator: "Translator", segment: Segment, translation: str) -> str:
    """Put a segment's tags on the matching words of a plain translation."""
    return project(segment, translation, translator.align)[0]


def translate_html(
    translator: "Translator",
    htmls: Sequence[str],
    options: TranslateOptions | None = None,
    progress: Progress = no_progress,
) -> list[Translation]:
    """Translate pages or fragments of HTML, each as a document of its own."""
    # The byte-order mark overrules any encoding that the page declares.
    pages = [
        open_document(
            "text.html", html.encode("utf-8-sig", "replace"), translator.source, translator.target
        )
        for html in htmls
    ]
    # A place is left out after each page, so that none is the context of the next.
    places = itertools.count()
    segments = {
        next(places) + number: one for number, page in enumerate(pages) for one in page.segments
    }
    done = iter(translate_document(translator, segments, options, progress).values())
    results = []
    for page in pages:
        lists = [next(done).nbest for _ in page.segments]
        versions = []
        for rank in range(max(map(len, lists), default=1)):
            chosen = [own[rank if rank < len(own) else 0] for own in lists]
            text = page.render([Target(one.text) for one in chosen]).decode("utf-8-sig")
            versions.append(replace(join(chosen), text=text))
        results.append(listed(versions))
    return results


def _shorter(
    translator: "Translator",
    given: Input,
    segment: Segment,
    options: TranslateOptions,
    long: Translation,
) -> Translation:
    """A runner-up that fits the file's limit and has no other fault, if there is one."""
    if options.nbest > 1 or options.bare:
        return long
    wider = translator.backend.widened(options, _TRIES_TO_FIT)
    (found,) = translator.translate_inputs([given], wider)
    nbest = _tagged(translator, segment, found).nbest
    fitting = (one for one in nbest if not one.flags)
    return replace(next(fitting, long), alternatives=())


def _tagged(translator: "Translator", segment: Segment, found: Translation) -> Translation:
    tagged: dict[str, Translation] = {}
    for one in () if "placeholder_changed" in found.flags else found.nbest:
        text, sure = project(segment, one.text, translator.align)
        if segment.problem(text) is None:
            marked = one if sure else one.flagged("markup_unsure")
            marked = marked if segment.fits(text) else marked.flagged("too_long")
            tagged.setdefault(text, replace(marked, text=text))
    if tagged:
        return listed(sorted(tagged.values(), key=lambda one: "too_long" in one.flags))
    return Translation(segment.source, flags=found.flags).flagged("untranslated")
