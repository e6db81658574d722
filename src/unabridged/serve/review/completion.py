"""The rest of a translation, given how a person has begun it."""

from collections import Counter
from typing import TYPE_CHECKING

import regex

from unabridged.formats import TAG, Segment, add_tags, markup, placeholders
from unabridged.text.sentence_costs import sentences_covered
from unabridged.text.sentences import split_sentences
from unabridged.translate.inputs import Input, Progress
from unabridged.translate.options import TranslateOptions

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator

_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}]++\Z")
_LETTERS = regex.compile(r"[\p{L}\p{M}]*+")
_HALF_TYPED_TAG = regex.compile(r"</?\d{0,6}/?\Z")
# Only one word of each guess is used, so this search is wide and stops soon after the prefix.
_GUESSES = TranslateOptions(beam=8, nbest=8, max_gap=6, max_ratio=0.01, bare=True)


def complete(
    translator: "Translator",
    segment: Segment,
    typed: str,
    options: TranslateOptions,
    progress: Progress,
) -> str:
    """What should follow `typed`, with the tags that it still lacks. It may be empty."""
    if segment.tags and _HALF_TYPED_TAG.search(typed):
        return ""
    if ending := _end_of_placeholder(segment, typed):
        return ending + complete(translator, segment, typed + ending, options, progress)
    source, begun = segment.plain(), segment.plain(typed)
    known = translator.memory.exact(source)
    if known and known.startswith(begun):
        rest = known[len(begun) :]
    else:
        rest = _rest(translator, *_open_sentence(translator, source, begun), options, progress)
    if not segment.tags:
        return markup.escape(rest)
    return _after(segment, typed, add_tags(translator, segment, begun + rest))


def _end_of_placeholder(segment: Segment, typed: str) -> str:
    """The rest of a half-typed placeholder. The model only ever sees whole ones."""
    lacking = Counter(placeholders.find(segment.source, segment.syntax))
    lacking -= Counter(placeholders.find(typed, segment.syntax))
    tail = placeholders.bare(typed, segment.syntax)
    begun = [
        (size, one) for one in lacking for size in range(1, len(one)) if tail.endswith(one[:size])
    ]
    size, placeholder = max(begun, key=lambda one: one[0], default=(0, ""))
    # Each one that is finished must count as found, or this would go on for ever.
    whole = placeholders.find(typed + placeholder[size:], segment.syntax)[-1:] == [placeholder]
    return placeholder[size:] if whole else ""


def _open_sentence(translator: "Translator", source: str, begun: str) -> tuple[str, str]:
    """The source from the sentence that is being typed on, and what has been typed of that."""
    sources = split_sentences(source, translator.source)
    targets = split_sentences(begun, translator.target)
    done = sentences_covered(sources, targets[:-1])
    # If the last sentence of the source has been begun, all that was typed for it is the prefix.
    if done >= len(sources) > 0:
        done = len(sources) - 1
        typed = sentences_covered(targets[:-1], sources[:done])
        return sources[done], "".join(targets[typed:]).lstrip()
    return "".join(sources[done:]), "".join(targets[-1:]).lstrip()


def _rest(
    translator: "Translator", source: str, begun: str, options: TranslateOptions, progress: Progress
) -> str:
    ending = _end_of_word(translator, source, begun)
    progress(0)
    # A person reads it at once, and should not wait for the checks of meaning.
    quick = options.replace(checks="form")
    [found] = translator.translate_inputs([Input(source, prefix=begun + ending)], quick, progress)
    return ending + (_following(found.text, begun + ending) or "")


def _end_of_word(translator: "Translator", source: str, begun: str) -> str:
    """The rest of a half-typed word, from among the words that the model likes at its place.

    Half a word is seldom a run of subwords that the model would choose, so if it is simply forced,
    what follows is often nonsense.
    """
    if not (translator.target.spaced and (half := _LAST_WORD.search(begun))):
        return ""
    sentence = (split_sentences(source, translator.source) or [source])[0]
    search = (
        _GUESSES
        if translator.backend.scorer
        else TranslateOptions(nbest=_GUESSES.nbest, checks="form")
    )
    [found] = translator.translate_inputs([Input(sentence, prefix=begun[: half.start()])], search)
    rests = (_following(one.text, begun) for one in (found, *found.alternatives))
    return next((str(_LETTERS.match(rest)[0]) for rest in rests if rest is not None), "")


def _following(text: str, begun: str) -> str | None:
    """What comes after `begun`. A bullet or an ornament of the source may come before it."""
    if not begun:
        return text
    before, stem, rest = text.partition(begun.rstrip())
    if not stem or any(character.isalpha() for character in before):
        return None
    return rest.lstrip(" ") if begun[-1].isspace() else rest


def _after(segment: Segment, typed: str, tagged: str) -> str:
    """The part of `tagged` past the typed words, after any tags that those should have had."""
    size = len(segment.plain(typed))
    [(_, cut)] = segment.locate([(0, size)], tagged) or [(0, 0)]
    placed = {found[0] for found in TAG.finditer(typed)}
    late = "".join(found[0] for found in TAG.finditer(tagged[:cut]))
    return str(TAG.sub(lambda tag: "" if tag[0] in placed else tag[0], late + tagged[cut:]))
