"""The rest of a translation, given how a person has begun it."""

from typing import TYPE_CHECKING

import regex

from unabridged.formats import TAG, Segment, add_tags, markup
from unabridged.text.sentences import split_sentences
from unabridged.translate.options import TranslateOptions

if TYPE_CHECKING:
    from unabridged.translate.translator import Translator

_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}]++\Z")
_HALF_TYPED_TAG = regex.compile(r"</?\d{0,6}/?\Z")
_GUESSES = TranslateOptions(beam=6, nbest=6, max_gap=6)


def complete(
    translator: "Translator", segment: Segment, typed: str, options: TranslateOptions
) -> str:
    """What should follow `typed`, with the tags that it still lacks. It may be empty."""
    if segment.tags and _HALF_TYPED_TAG.search(typed):
        return ""
    source, begun = segment.plain(), segment.plain(typed)
    known = translator.memory.exact(source)
    if known and known.startswith(begun):
        rest = known[len(begun) :]
    else:
        rest = _rest(translator, *_open_sentence(translator, source, begun), options)
    if not segment.tags:
        return markup.escape(rest)
    return _after(segment, typed, add_tags(translator, segment, begun + rest))


def _open_sentence(translator: "Translator", source: str, begun: str) -> tuple[str, str]:
    """The source from the sentence that is being typed on, and what has been typed of that."""
    ours = split_sentences(source, translator.source)
    theirs = split_sentences(begun, translator.target)
    done = max(0, min(len(ours), len(theirs)) - 1)
    return "".join(ours[done:]), "".join(theirs[done:]).lstrip()


def _rest(translator: "Translator", source: str, begun: str, options: TranslateOptions) -> str:
    # Half a word is seldom a run of subwords that the model would choose, and what it adds to one
    # is often nonsense. So first see whether a word that it likes here begins that way.
    tries = [(begun, options)]
    if half := _LAST_WORD.search(begun) if translator.target.spaced else None:
        tries.insert(0, (begun[: half.start()], _GUESSES))
    for prefix, search in tries:
        [found] = translator.translate_window([source], search, prefixes=[prefix])
        for one in (found, *found.alternatives):
            if not begun:
                return one.text
            # A bullet or an ornament at the start of the source is put before any prefix.
            before, stem, rest = one.text.partition(begun.rstrip())
            if stem and not any(character.isalpha() for character in before):
                return rest.lstrip(" ") if begun[-1].isspace() else rest
    return ""


def _after(segment: Segment, typed: str, tagged: str) -> str:
    """The part of `tagged` past the typed words, after any tags that those should have had."""
    size = len(segment.plain(typed))
    [(_, cut)] = segment.locate([(0, size)], tagged) or [(0, 0)]
    placed = {found[0] for found in TAG.finditer(typed)}
    late = "".join(found[0] for found in TAG.finditer(tagged[:cut]))
    return str(TAG.sub(lambda tag: "" if tag[0] in placed else tag[0], late + tagged[cut:]))
