"""The checks of form and of facts, on any source and its translation. They need no model."""

import math
from collections import Counter
from collections.abc import Iterator

import regex
from icu4py.breakers import WordBreaker

from unabridged.quality.facts.comparing import changed_facts
from unabridged.quality.finding import Finding, Languages
from unabridged.text.flags import in_order
from unabridged.text.spans import find_spans
from unabridged.text.words import DENSE, Span, size, words

SHORT_RATIO = 0.6
# In a source under this size, a much shorter translation is often right.
_SHORT_MIN_SIZE = 25
# A terse translator saves some letters on any line, and that counts for most in a short one.
_SPARED_LETTERS = 5
# Against English, as the logarithm of the median ratio of sizes in NTREX's development half.
_USUAL_SIZES = {
    **{"de": 0.16, "fr": 0.18, "ro": 0.16, "es": 0.15, "ru": 0.09, "tr": 0.07, "ar": 0.11},
    **{"hi": 0.05, "ko": 0.01, "th": -0.03, "km": 0.13, "zh": -0.03, "ja": -0.13, "en": 0.0},
}
_USUAL_SIZE = 0.08
_COPY_MIN_WORDS = 3
# More capitalised words in a row than this are a title, and no name.
_LONGEST_NAME = 4

_STUTTER = regex.compile(r"([^\d\s.…]{1,12}?)\1{5}")
_UNSPACED = regex.compile(f"[{DENSE}]")
_SENTENCE = regex.compile(r"\p{Lu}[^.!?\"“”„«»]{4,200}+[.!?]")
_TITLE = regex.compile(rf"\W*+(?:\p{{Lu}}\p{{Ll}}++(?: |\W*+$)){{{_LONGEST_NAME + 1},}}")
# Unlike a hashtag or an emoji, these are never translated or left out. "%20" is Turkish for 20%.
_MUST_STAY = regex.compile(r"[{$`]|%(?!\d+$|%)|</?\w|.*(?:\w@|://)|www\.")
_MAY_HAVE_PLACEHOLDERS = regex.compile(r"[{$`%<@]|://|www")


def check(source: str, translation: str, languages: Languages = (None, None)) -> list[str]:
    """The flags of `findings`."""
    return list(in_order(found.flag for found in findings(source, translation, languages)))


def findings(source: str, translation: str, languages: Languages = (None, None)) -> list[Finding]:
    """The faults of form, the placeholders that were lost and the facts that changed."""
    whole = (0, len(source)), (0, len(translation))
    source_words, target_words = words(source), words(translation)
    if not target_words:
        return [Finding("empty", whole[0])] if source_words else []
    faults = {
        "short": is_short(source, translation, languages),
        "looping": is_looping(source, translation),
        "untranslated": is_copy(source, translation)
        or bool(_TITLE.fullmatch(source) and is_copy(source.lower(), translation.lower())),
    }
    found = [Finding(flag, *whole) for flag, present in faults.items() if present]
    if not faults["untranslated"]:
        found += _copied_sentences(source, translation)
    ours, theirs = _placeholders(source), _placeholders(translation)
    found += _changed_placeholders(ours, theirs)
    return found + changed_facts(_blanked(source, ours), _blanked(translation, theirs), languages)


def usual_ratio(languages: Languages) -> float:
    """The size of a sound translation over that of its source."""
    source, target = (_USUAL_SIZES.get(one.code if one else "", _USUAL_SIZE) for one in languages)
    return math.exp(target - source)


def is_short(source: str, translation: str, languages: Languages = (None, None)) -> bool:
    length, share = size(source), SHORT_RATIO * min(1, usual_ratio(languages))
    return length >= _SHORT_MIN_SIZE and size(translation) < share * (length - _SPARED_LETTERS)


def is_copy(source: str, translation: str) -> bool:
    """Whether most of the translation is the source's own wording.

    Names and numbers rightly stay as they are, so word pairs made of them alone don't count.
    """
    source_words, target_words = words(source), words(translation)
    pairs = [pair for pair in _ngrams(target_words, 2) if any(map(_is_ordinary, pair))]
    if len(target_words) < _COPY_MIN_WORDS or len(pairs) < 2:
        return False
    known = set(_ngrams(source_words, 2))
    return sum(pair in known for pair in pairs) >= 0.7 * len(pairs)


def _copied_sentences(source: str, translation: str) -> Iterator[Finding]:
    """One sentence among several, as in a quotation, that came through word for word."""
    sentences = {found[0]: found.span() for found in _SENTENCE.finditer(translation)}
    for found in _SENTENCE.finditer(source):
        own = words(found[0])
        opens = not source[max(0, found.start() - 2) : found.start()].strip(' "“„«.!?')
        # One that ends in a capitalised or very short word may be a name or an abbreviation.
        ordinary = len(own) > 1 and _is_ordinary(own[-1]) and len(own[-1]) > 2
        if opens and ordinary and found[0] in sentences and found[0] != source.strip():
            yield Finding("untranslated", found.span(), sentences[found[0]])


def _placeholders(text: str) -> list[tuple[str, Span]]:
    if not _MAY_HAVE_PLACEHOLDERS.search(text):
        return []
    found = ((text[span.start : span.end], (span.start, span.end)) for span in find_spans(text))
    return [(written, span) for written, span in found if _MUST_STAY.match(written)]


def _changed_placeholders(
    source: list[tuple[str, Span]], target: list[tuple[str, Span]]
) -> Iterator[Finding]:
    def missing(own: list[tuple[str, Span]], other: list[tuple[str, Span]]) -> Iterator[Span]:
        left = Counter(_identity(written) for written, _ in other)
        for written, span in own:
            left[_identity(written)] -= 1
            if left[_identity(written)] < 0:
                yield span

    # Languages without spaces run letters up to a sign, so only a loss is sure to be a fault.
    added = missing(target, source)
    for span in missing(source, target):
        yield Finding("placeholder_changed", span, next(added, None))


def _identity(placeholder: str) -> str:
    """Without what a translator may change: attributes, argument numbers and a message's cases."""
    if placeholder.startswith(("<", "{")):
        return str(regex.match(r"</?[^\s>/]*|\{+\s*[^,}]*", placeholder)[0])
    return str(regex.sub(r"^%\d+\$", "%", placeholder))


def _blanked(text: str, placeholders: list[tuple[str, Span]]) -> str:
    if not placeholders:
        return text
    letters = list(text)
    for written, (start, end) in placeholders:
        letters[start:end] = "_" * len(written)
    return "".join(letters)


def _words(text: str) -> list[str]:
    """In a script without spaces they come from ICU's dictionaries, as letters repeat too often."""
    if not _UNSPACED.search(text):
        return words(text)
    return [word for word in WordBreaker(text, "th") if word[0].isalnum()]


def _is_ordinary(word: str) -> bool:
    return word[0].isalpha() and not word[0].isupper()


def is_looping(source: str, translation: str) -> bool:
    """Whether some phrase comes far more often than any phrase of the source."""
    if _STUTTER.search(translation) and not _STUTTER.search(source):
        return True
    target_words = _words(translation.casefold())
    if len(target_words) - len(set(target_words)) < 3:
        return False
    source_words = _words(source.casefold())
    if _most_repeated(target_words, 3) >= _most_repeated(source_words, 2) + 2:
        return True
    return _longest_run(target_words) >= _longest_run(source_words) + 3


def _most_repeated(text: list[str], order: int) -> int:
    return max(Counter(_ngrams(text, order)).values(), default=1)


def _longest_run(text: list[str]) -> int:
    longest = run = 1
    for first, second in _ngrams(text, 2):
        run = run + 1 if first == second else 1
        longest = max(longest, run)
    return longest


def _ngrams(text: list[str], order: int) -> list[tuple[str, ...]]:
    return list(zip(*(text[start:] for start in range(order)), strict=False))
