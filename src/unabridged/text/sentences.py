"""Cutting text into sentences, and sentences into clauses. The pieces always add up to the text."""

import itertools

import regex
import sentencex

from unabridged.text.languages import Language
from unabridged.text.spans import find_spans

# sentencex leaves a quotation whole, however many sentences it holds, and models then drop some.
_QUOTE = regex.compile(r"""["“”„«»「」『』]|(?<!\w)['‘’‚]|['’](?!\w)""")
_SPEAKER = regex.compile(r"""[!?.]["“”»'’]\s+\p{Ll}""")
_TRAILING = regex.compile(r"""[\p{Pe}"“”»'’」』]*+\s++|[\p{Pe}”」』]++""")
_WORD = regex.compile(r"\p{L}")
_HARD_BREAK = regex.compile(r"[\n\t]+")
# The splitter's time grows faster than its input, so it reads this much at once.
_STRETCH = 4000

# Places to cut inside a sentence, the most natural first.
_CLAUSE_ENDS = [
    regex.compile(pattern)
    for pattern in (
        r"""(?<=\w\w[.!?…][\p{Pe}"”'’]?)\s++(?=\W?\p{Lu})|(?<=[;:])\s++|(?<=[；：。！？])""",
        r"""(?<=\s[-–—])\s++|(?<=,["”'’]?)\s++|(?<=[，、])""",
        r"\s++",
        r"\X\K",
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


def sentence_pairs(
    source: str, target: str, source_language: Language, target_language: Language
) -> list[tuple[str, str]]:
    """A text and its translation sentence by sentence, if they have as many; or else whole."""
    ours, theirs = (
        split_sentences(source, source_language),
        split_sentences(target, target_language),
    )
    if len(ours) != len(theirs):
        return [(source.strip(), target.strip())]
    return [(one.strip(), other.strip()) for one, other in zip(ours, theirs, strict=True)]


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
    for sentence in sentencex.get_sentence_boundaries(language.code, masked)[:-1]:
        end = len(masked[: sentence["end_index"]].rstrip())
        # "Go!" he said: the sentence goes on after the quotation.
        if not end or _SPEAKER.match(text, end - 1):
            continue
        trailing = _TRAILING.match(text, end)
        start = trailing.end() if trailing else end
        if _WORD.search(masked, starts[-1] if starts else 0, start) and start < len(text):
            starts.append(start)
    return starts
