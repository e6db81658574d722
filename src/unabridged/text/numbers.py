"""Numbers in text, compared by their digits so that each language may punctuate its own way."""

import unicodedata

import regex

# 1,250.5   1.250,5   1 250,5   1'250   10:30
_NUMBER = regex.compile(r"\d+(?:[.,:'’]\d+|[ \u00a0\u202f\u2009]\d{3}(?!\d))*")
_GROUPED = regex.compile(r"([1-9]\d{0,2}(?:(\D)\d{3})(?:\2\d{3})*)(?:(?!\2)\D(\d+))?")
_AFTERNOON = regex.compile(r"\s?p\.?\s?m\b", regex.IGNORECASE)
# Languages write these as words or figures as they please.
_LARGEST_SPELLED = 12

Reading = tuple[str, ...]


def changed_numbers(source: str, translation: str) -> tuple[list[str], list[str]]:
    """The numbers that the translation lost, and those that it made up, as they are written.

    `3.50` and `3,5` agree, as do `1,000` and `1 000`, and `5 p.m.` and `17:00`. A small number
    may turn into a word or come from one, but not into another figure.
    """
    ours, theirs = _numbers(source), _numbers(translation)
    lost, invented = _missing(ours, theirs), _missing(theirs, ours)
    if lost and invented:
        return lost, invented
    return [n for n in lost if not _small(n)], [n for n in invented if not _small(n)]


def _numbers(text: str) -> list[tuple[str, set[Reading]]]:
    return [
        (match[0], _readings(match[0], bool(_AFTERNOON.match(text, match.end()))))
        for match in _NUMBER.finditer(text)
    ]


def _readings(written: str, afternoon: bool) -> set[Reading]:
    """Each way to understand a figure, as its whole part followed by any other parts."""
    plain = "".join(str(unicodedata.decimal(character, character)) for character in written)
    parts = regex.split(r"\D", plain)
    readings = {_trim(parts)}
    if grouped := _GROUPED.fullmatch(plain):
        readings.add(_trim([regex.sub(r"\D", "", grouped[1]), grouped[3] or ""]))
    if afternoon and len(parts[0]) <= 2:
        readings.add(_trim([str(int(parts[0]) % 12 + 12), *parts[1:]]))
    return readings


def _trim(parts: list[str]) -> Reading:
    whole, *rest = parts
    if len(rest) == 1:
        rest = [rest[0].rstrip("0")]
    return (whole.lstrip("0") or "0", *filter(None, rest))


def _missing(
    numbers: list[tuple[str, set[Reading]]], others: list[tuple[str, set[Reading]]]
) -> list[str]:
    whole = {reading for _, readings in others for reading in readings}
    # A date, or two numbers side by side, may be one figure in one text and several in the other.
    alone = {_trim([part]) for text, _ in others if _is_list(text) for part in _parts(text)}
    return [
        written
        for written, readings in numbers
        if not readings & (whole | alone)
        and not (_is_list(written) and all(_trim([p]) in whole | alone for p in _parts(written)))
    ]


def _parts(written: str) -> list[str]:
    return list(regex.split(r"\D", written))


def _is_list(written: str) -> bool:
    return " " in written or (len(_parts(written)) == 3 and not _GROUPED.fullmatch(written))


def _small(written: str) -> bool:
    return written.isdecimal() and len(written) <= 2 and int(written) <= _LARGEST_SPELLED
