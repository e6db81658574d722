"""Whether a translation is in the wrong language, which a multilingual encoder cannot see."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, lru_cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from unabridged.text.languages import Language
from unabridged.text.words import size, words

# In Latin letters' worth. Shorter texts are guessed at.
_SMALLEST = 25
_SAMPLE_CHARACTERS = 400
# How many times likelier than the wanted language another must be.
_ODDS = 200


@lru_cache(maxsize=1)
def is_foreign(source: str, translation: str, language: Language) -> bool:
    """Names and codes that were rightly carried over from the source are not looked at."""
    carried = {word for word in words(source[: 2 * _SAMPLE_CHARACTERS]) if not word.islower()}
    kept = [
        chunk
        for chunk in translation[:_SAMPLE_CHARACTERS].split()
        if not carried.issuperset(words(chunk))
    ]
    if size(text := " ".join(kept)) < _SMALLEST or not (labels := _labels(language)):
        return False
    chances = dict(identifier().rank(text))
    return bool(max(chances.values()) > _ODDS * sum(chances[label] for label in labels))


def is_in(text: str, language: Language) -> bool:
    """Whether no other language is likelier. It is stricter than `is_foreign`, and often errs."""
    return identifier().classify(text[:_SAMPLE_CHARACTERS])[0] in _labels(language)


def is_prose(text: str) -> bool:
    """Unlike a title, an address or a citation, which may rightly stay as it is."""
    initials = [word[0] for word in words(text) if word[0].isalpha()]
    return 2 * sum(map(str.isupper, initials)) <= len(initials)


def identifier() -> LanguageIdentifier:
    return start_loading().result()


@cache
def start_loading() -> Future[LanguageIdentifier]:
    """Unpacking the model takes most of a second, which can pass while an encoder is loaded."""
    return ThreadPoolExecutor(1).submit(
        LanguageIdentifier.from_model_file, MODEL_FILE, norm_probs=True
    )


@cache
def _labels(language: Language) -> list[str]:
    known = {label: Language.find(label) for label in identifier().labels}
    return [label for label, other in known.items() if other and language.is_like(other)]
