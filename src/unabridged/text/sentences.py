"""Cutting text into sentences, and sentences into clauses. The pieces always add up to the text."""

import itertools
from functools import lru_cache

import regex
import sentencex
from icu4py.breakers import SentenceBreaker
from icu4py.messageformat import MessageFormat

from unabridged.text.languages import Language
from unabridged.text.spans import CLUSTER, find_spans

# sentencex leaves a quotation whole, however many sentences it holds, and models then drop some.
_QUOTE = regex.compile(r"""["“”„«»「」『』]|(?<!\w)['‘’‚]|['’](?!\w)""")
_SPEAKER = regex.compile(
    r"""[!?.。！？]["“”»'’」』](?:\s+\p{Ll}|\s*(?:이?라[고며]|하?고\s|と|って))"""
)
_TRAILING = regex.compile(r"""[\p{Pe}"“”»'’」』]*+\s++|[\p{Pe}”」』]++""")
_WORD = regex.compile(r"\p{L}")
_HARD_BREAK = regex.compile(r"[\n\t]+")
# The splitter's time grows faster than its input, so it reads this much at once.
_STRETCH = 4000

_STOP = regex.compile(r"""(?r)[\p{Sentence_Terminal}…។៕][\p{Pe}\p{Pf}\p{Pi}"'*_\s]*\Z""")
_BEFORE_STOP = regex.compile(r"(?r)(?:(?P<before>[^\s]++)\s++)?(?P<word>[^\s\p{Ps}]++)\.\Z")
# An initial, a single syllable in a script without capitals, or a title with no vowel.
_SHORTENED = regex.compile(
    r"(?V1)\p{Lu}|[\p{Arabic}\p{Devanagari}\p{Bengali}\p{Gujarati}\p{Tamil}]\p{M}*"
    r"|[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{1,3}|[БВГДЖЗКЛМНПРСТФХЦЧШ][бвгджзклмнпрстфхцчш]{1,2}"
)
_CAPITALISES_NOUNS = {"de", "lb"}
# In German a capital is no sign of a new sentence, but a capital on one of these is.
_GERMAN_OPENER = regex.compile(
    r"(?:Ich|Du|Er|Sie|Es|Wir|Ihr\w*|Man|De[rnms]|Die|Das|Dies\w*|Ein(?:e[rnms]?)?|Kein\w*|Sein\w*"
    r"|Mein\w*|Da(?:nn|nach|bei|mit|her|zu|für|s)?|Dort|Hier|Doch|Aber|Und|Auch|Nun|Jetzt|So|Als"
    r"|Wenn|W(?:as|er|ie|o|arum)|I[nm]|A[nm]|Auf|Aus|Bei|Mit|Nach|Seit|Vo[rnm]|Zu[mr]?|Für|Bitte)\b"
)
# Articles, prepositions and conjunctions, with which no heading and no sentence ends.
_LINKING = regex.compile(
    r"(?r)(?:,|\s(?:\p{Ll}{1,2}(?<!\b(?:it|me|us|go|do|up|on|so|no|es))|the|and|for|but|with|from"
    r"|into|that|his|its|our|your|their|de[rnms]|die|das|ein(?:e[rnms]?)?|und|von|für|les|une|dans"
    r"|pour|avec|que|l[oa]s|del|una|con|por|para|het|een|van))\Z"
)
_KHMER_END = regex.compile(r"(?<!។ល)[។៕](?!ល។)")
# Thai has no stop: a space ends a sentence, but also sets off clauses, names and numbers.
_THAI_SPACE = regex.compile(
    r"(?<=[\p{Thai}--[ๆฯ\d]])(?<!ว่า|คือ|ได้แก่|เช่น|และ|หรือ|ของ|ที่|กับ|โดย) ++"
    r"(?!และ|แต่|หรือ|ซึ่ง|ที่|เพราะ|โดย|เพื่อ|ว่า|ของ|กับ|จาก|ใน|ให้|ได้|จะ|ก็|จึง|เป็น|คือ|รวม|หลัง"
    r"|เนื่อง|ขณะ|เมื่อ|พร้อม|ด้วย|แล้ว|กล่าว|ก่อน|จน|ทำให้)(?=[ก-ฮเ-ไ])",
    regex.VERSION1,
)
_THAI_PARTICLES = ("ครับ", "ค่ะ", "คะ", "จ้ะ", "ไหม")
_SHORTEST_THAI = 80

# Places to cut inside a sentence, the most natural first.
_CLAUSE_ENDS = [
    regex.compile(pattern)
    for pattern in (
        r"""(?<=\w\w[.!?…][\p{Pe}"”'’]?)\s++(?=\W?\p{Lu})|(?<=[;:])\s++|(?<=[；：。！？])""",
        r"""(?<=\s[-–—])\s++|(?<=,["”'’]?)\s++|(?<=[，、])""",
        r"\s++",
        rf"{CLUSTER}\K",
    )
]
_CLAUSE_KINDS = 2
_SHORT_CAPITALISED = regex.compile(r"(?<=\w )\p{Lu}\p{Ll}{1,3}(?= )")


def split_sentences(text: str, language: Language) -> list[str]:
    """Sentences, each with the space that follows it. Line feeds and tabs always end one."""
    cuts = [0]
    for end in (*(found.end() for found in _HARD_BREAK.finditer(text)), len(text)):
        while cuts[-1] < end:
            start = cuts[-1]
            found = _sentence_starts(text[start : min(start + _STRETCH, end)], language)
            if end - start <= _STRETCH:
                found.append(end - start)
            cuts += [
                start + cut for cut in found or [len(halve(text[start : start + _STRETCH])[0])]
            ]
    return [text[start:end] for start, end in itertools.pairwise(cuts)]


def ends_sentence(line: str, after: str, language: Language) -> bool:
    """Whether a line ends with a stop, other than that of an abbreviation or an ordinal."""
    line = line[-80:].rstrip()
    return bool(_STOP.search(line)) and not (after and _is_false_stop(line, after, language))


def runs_into(line: str, after: str, language: Language) -> bool:
    """Whether a line without a stop surely goes on in the next, even if that has a capital."""
    if language.code in _CAPITALISES_NOUNS and _GERMAN_OPENER.match(after):
        return line.endswith(",")
    return bool(_LINKING.search(line[-12:]) or line.endswith("."))


def halve(text: str, clauses_only: bool = False) -> list[str]:
    """Two pieces, cut at the most natural place near the middle; or one, if there is none."""
    spans = find_spans(text)
    least = max(len(text) // 8, 12 if clauses_only else 1)
    for pattern in _CLAUSE_ENDS[: _CLAUSE_KINDS if clauses_only else None]:
        cuts = {found.end() for found in pattern.finditer(text)}
        if pattern is _CLAUSE_ENDS[0]:
            cuts |= _unmarked_starts(text)
        cuts -= {place for span in spans for place in range(span.start + 1, span.end)}
        if usable := [cut for cut in cuts if least <= cut <= len(text) - least]:
            cut = min(usable, key=lambda cut: (abs(cut - len(text) / 2), cut))
            return [text[:cut], text[cut:]]
    return [text]


def _unmarked_starts(text: str) -> set[int]:
    """Headlines run together without stops. A capital on a small word shows where one starts."""
    words = set(text.split())
    return {word.start() for word in _SHORT_CAPITALISED.finditer(text) if word[0].lower() in words}


def _sentence_starts(text: str, language: Language) -> list[int]:
    """Where each sentence but the first starts."""
    plain = list(_QUOTE.sub(" ", text))
    for span in find_spans(text):
        plain[span.start : span.end] = (" " if span.ornament else "X") * (span.end - span.start)
    masked = "".join(plain)
    starts: list[int] = []
    for end in _sentence_ends(masked, language):
        # "Go!" he said: the sentence goes on after the quotation.
        if not end or _SPEAKER.match(text, end - 1):
            continue
        trailing = _TRAILING.match(text, end)
        start = trailing.end() if trailing else end
        if _is_false_stop(text[max(0, end - 80) : end], text[start : start + 40], language):
            continue
        if _WORD.search(masked, starts[-1] if starts else 0, start) and start < len(text):
            starts.append(start)
    return starts


def _sentence_ends(text: str, language: Language) -> list[int]:
    """Where the splitter ends each sentence but the last, and where it knows too little to."""
    found = sentencex.get_sentence_boundaries(language.code, text)[:-1]
    ends = {len(text[: sentence["end_index"]].rstrip()) for sentence in found}
    ends |= {stop.end() for stop in _KHMER_END.finditer(text)}
    last = 0
    for space in _THAI_SPACE.finditer(text) if language.code == "th" else ():
        end = space.start()
        long = min(end - last, len(text) - end) >= _SHORTEST_THAI
        if long or text.endswith(_THAI_PARTICLES, 0, end):
            ends.add(last := end)
    return sorted(ends)


def _is_false_stop(text: str, after: str, language: Language) -> bool:
    """Whether the dot that ends `text` belongs to an abbreviation or an ordinal number."""
    if not (found := _BEFORE_STOP.search(text)):
        return False
    word, before = found["word"], found["before"] or ""
    german = language.code in _CAPITALISES_NOUNS
    if german and _GERMAN_OPENER.match(after):
        return False
    if word.isdecimal():
        # An article or a preposition comes before an ordinal, and a label before "Seite 3."
        led = len(before) <= 3 or (german and (before.islower() or before.endswith("s")))
        return len(word) <= 3 and led and _dots_ordinals(language.code)
    if len(word) == 1 and language.code == "en":
        # The splitter tells an initial from "plan B.", but not from the letter of a list.
        return word.isupper() and not before
    return bool(_SHORTENED.fullmatch(word)) or _is_abbreviation(word, language.code)


@lru_cache(maxsize=1 << 12)
def _is_abbreviation(word: str, code: str) -> bool:
    """By CLDR's list for the language, or the splitter's. Their capitals include OK and US."""
    if not word.istitle():
        return False
    probe = f"Qua {word}. Qua"
    if len(sentencex.segment(code, probe)) == 1:
        return True
    # CLDR's German list holds plain nouns too, such as Uhr and Jahr.
    listed = len(list(SentenceBreaker(probe, f"{code}@ss=standard"))) == 1
    return listed and code not in _CAPITALISES_NOUNS


@lru_cache
def _dots_ordinals(code: str) -> bool:
    return str(MessageFormat("{n,ordinal}", code).format({"n": 3})) == "3."
