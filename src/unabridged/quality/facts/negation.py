"""Words of negation. CLDR has none, so these are listed here, for some languages."""

from functools import cache
from typing import Any

import regex

from unabridged.text.languages import Language
from unabridged.text.words import Span

# Patterns for whole words; in languages without spaces, for any part of the text.
_NEGATIONS = {
    "ar": r"[وف]?(?:لا|لم|لن|ليس\w*|لست\w*)",
    "cs": r"ne|není|nejsou|nebyl\w*|nebud\w+|nem[aáůo]\w*|nikdy|nikdo|nic|žádn\w+|ani",
    "da": r"ikke|ingen|intet|aldrig|hverken",
    "de": r"nicht|nichts|kein\w*|nie|niemals|niemand\w*|nirgend\w+|weder",
    "en": r"not|no|never|none|nobody|nothing|nowhere|neither|nor|cannot|\w+n ?['’] ?t",
    "es": r"no|nunca|jamás|nada|nadie|ning[uú]n[ao]?|ni|tampoco",
    "et": r"ei|pole\w*|mitte|ära|ärge|ega",
    "fi": r"ei|en|et|emme|ette|eivät|eikä|älä|älkää",
    "fr": r"(?:ne|n(?=['’]))(?![^.,;]{0,30} qu)|pas|non|jamais|aucune?|rien|ni",
    "hi": r"नहीं|न|ना|मत",
    "id": r"tidak|tak|bukan|belum|jangan",
    "it": r"non|mai|nessun\w*|niente|nulla|né",
    "ja": r"ない|なかった|ません|なく|ず",
    "ko": r"\w*(?:않|없|못|아니|아닌|아닙)\w*|안",
    "nl": r"niet|niets|geen|nooit|niemand|nergens|noch",
    "pl": r"nie|nigdy|nikt|nic|żad\w+|ani",
    "pt": r"não|nunca|jamais|nada|ninguém|nenhum\w*|nem",
    "ro": r"nu|n(?=-)|nici\w*|nimic|nimeni",
    "ru": r"не|нет|ни|никогда|никто|ничего|нельзя|никак\w*",
    "sv": r"inte|ingen|inget|inga|aldrig|ej|varken",
    "th": r"ไม่|อย่า(?!ง)|ห้าม|มิได้",
    "uk": r"не|ні|немає|ніколи|ніхто|нічого",
    "vi": r"không|chưa|chẳng|đừng",
    "zh": r"不|没|沒|未(?![来來])|无|無",
}


def negations(
    source: str, translation: str, languages: tuple[Language | None, Language | None]
) -> tuple[list[Span], list[Span]]:
    """Those of each text. There are none unless both languages are listed."""
    source_language, target_language = languages
    if not (source_language and target_language):
        return [], []
    if not {source_language.code, target_language.code} <= _NEGATIONS.keys():
        return [], []
    return _spans(source, source_language), _spans(translation, target_language)


def _spans(text: str, language: Language) -> list[Span]:
    return [found.span() for found in _pattern(language).finditer(text)]


@cache
def _pattern(language: Language) -> Any:
    pattern = _NEGATIONS[language.code]
    return regex.compile(rf"\b(?:{pattern})\b" if language.spaced else pattern, regex.IGNORECASE)
