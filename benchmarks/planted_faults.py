"""Faults put by rule into a sound translation of English, for benchmarks/checks.py.

The rules know nothing of how the checks read a text. Each changes only what the source states too,
and gives None where the line has nothing of its kind.
"""

import regex
from babel import Locale
from unicode_rbnf import RbnfEngine

from unabridged.quality.training.synthetic_faults import drop_any_clause
from unabridged.text.words import size

FIGURE = regex.compile(r"(?<![\d.,:])\d+(?:[.,]\d+)*(?![\d:])")
# What the source must say, what the translation says for it, and what that becomes.
SCALES = {
    "de": [("million", r"Million(en)?", "Milliarden"), ("billion", r"Milliarden?", "Billionen")],
    "es": [("billion", "mil millones", "billones"), ("million", r"mill(ón|ones)", "billones")],
    "ru": [("million", r"миллион\w*|млн", "млрд"), ("billion", r"миллиард\w*|млрд", "млн")],
    "zh": [("million", "万", "亿"), ("billion", "亿", "万")],
    "th": [("billion", "พันล้าน", "ล้าน"), ("million", "ล้าน", "พันล้าน")],
}
UNITS = {
    "de": [("mile", "Meilen", "Kilometer"), ("minutes", "Minuten", "Stunden"),
           ("days", "Tagen?", "Wochen"), ("years", "Jahren?", "Monate"),
           ("met(er|re)", "Metern?", "Fuß")],
    "es": [("mile", "millas", "kilómetros"), ("minutes", "minutos", "horas"),
           ("days", "días", "semanas"), ("years", "años", "meses"),
           ("met(er|re)", "metros", "pies")],
    "ru": [("mile", r"мил[ьия]\w*", "км"), ("minutes", r"минут\w*", "часов"),
           ("days", r"дн(я|ей)", "недель"), ("years", "лет|года", "месяцев"),
           ("met(er|re)", r"метр\w*", "футов")],
    "zh": [("mile", "英里", "公里"), ("minutes", "分钟", "小时"), ("days", "天", "周"),
           ("years", "年", "个月"), ("met(er|re)", "米", "英尺")],
    "th": [("mile", "ไมล์", "กิโลเมตร"), ("minutes", "นาที", "ชั่วโมง"), ("days", "วัน", "สัปดาห์"),
           ("years", "ปี", "เดือน"), ("met(er|re)", "เมตร", "ฟุต")],
}  # fmt: skip
CURRENCIES = {
    "de": [(r"\$", r"(US-)?Dollar|USD|\$", "Euro"), ("£", "Pfund|GBP|£", "Dollar")],
    "es": [(r"\$", r"d[óo]lares|USD|\$", "euros"), ("£", "libras|GBP|£", "dólares")],
    "ru": [(r"\$", r"доллар\w*|\$", "евро"), ("£", r"фунт\w*( стерлингов)?|£", "долларов")],
    "zh": [(r"\$", "美元", "欧元"), ("£", "英镑", "美元")],
    "th": [(r"\$", "ดอลลาร์|เหรียญ", "ยูโร"), ("£", "ปอนด์", "ดอลลาร์")],
}
NEGATIONS = {"de": " nicht\\b", "es": r"\b[Nn]o ", "ru": r"\b[Нн]е ", "zh": "不|没有?", "th": "ไม่"}
OPPOSITES = {
    "de": [("after", "nach", "vor"), ("more", "mehr", "weniger"), ("won", "gewann", "verlor")],
    "es": [("after", "después", "antes"), ("more", "más", "menos"), ("won", "ganó", "perdió")],
    "ru": [("after", "после", "до"), ("more", "более", "менее"), ("won", "выиграл", "проиграл")],
    "zh": [("after", "之后", "之前"), ("more", "超过", "少于"), ("won", "赢", "输")],
    "th": [("after", "หลัง", "ก่อน"), ("more", "มากกว่า", "น้อยกว่า"), ("won", "ชนะ", "แพ้")],
}


def clause(source, text, code, chance):
    return drop_any_clause(text, chance)


def long_clause(source, text, code, chance):
    """One that is a fifth of the line or more."""
    less = drop_any_clause(text, chance)
    return less if less and size(less) <= 0.8 * size(text) else None


def figure(source, text, code, chance):
    if not (shared := _shared_figures(source, text)):
        return None
    found = chance.choice(shared)
    place = chance.choice([at for at in range(*found.span()) if text[at].isdecimal()])
    digit = chance.choice([one for one in "123456789" if one != text[place]])
    return text[:place] + digit + text[place + 1 :]


def sign(source, text, code, chance):
    free = [one for one in _shared_figures(source, text) if _is_amount(one, text)]
    return free and text[: (at := chance.choice(free).start())] + "-" + text[at:]


def scale(source, text, code, chance):
    return _replaced(source, text, SCALES[code], r"\d ?")


def number_word(source, text, code, chance):
    english, own = _SPELLERS["en"], _SPELLERS[code]
    for number in (*range(3, 13), 20, 30):
        word = _spelled(own, number)
        found = regex.search(_whole(word, code), text)
        if found and regex.search(rf"\b{_spelled(english, number)}\b", source):
            other = chance.choice([one for one in range(3, 10) if one != number])
            return text[: found.start()] + _spelled(own, other) + text[found.end() :]
    return None


def unit(source, text, code, chance):
    rules = [(rf"\d[ -]{said}", *rest) for said, *rest in UNITS[code]]
    return _replaced(source, text, rules, r"(?<!\d)\d{1,3} ?")


def currency(source, text, code, chance):
    return _replaced(source, text, CURRENCIES[code], r"\d\D{0,16}?")


def month(source, text, code, chance):
    return _other_name(source, text, code, chance, "months")


def weekday(source, text, code, chance):
    return _other_name(source, text, code, chance, "days")


def time(source, text, code, chance):
    found = regex.search(r"(?<!\d)\d\d?(?=[:.]\d\d(?!\d)| ?(Uhr|点|時|时|โมง))", text)
    if not (found and regex.search(r"\d[:.]\d\d ?(am|pm|BST|GMT)|\d ?[ap]\.?m\b", source)):
        return None
    hour = (int(found[0]) + chance.choice([1, 2, 3, 5])) % 24
    return f"{text[: found.start()]}{hour}{text[found.end() :]}"


def swapped_numbers(source, text, code, chance):
    """Not the halves of a score or a date, which languages order as they please."""
    shared = [one for one in _shared_figures(source, text) if _is_amount(one, text)]
    return _swapped(text, *shared[:2]) if len(shared) > 1 else None


def negation(source, text, code, chance):
    found = list(regex.finditer(NEGATIONS[code], text))
    if len(found) != 1 or not regex.search(r"\bnot\b|n't", source):
        return None
    return text[: found[0].start()] + text[found[0].end() :]


def opposite(source, text, code, chance):
    rules = [(rf"\b{said}\b", _whole(word, code), new) for said, word, new in OPPOSITES[code]]
    return _replaced(source, text, rules)


def swapped_roles(source, text, code, chance):
    """Two names that the translation spells as the source does."""
    names = regex.finditer(r"(?<![A-Za-z]|\p{Lu}\w+ )[A-Z][a-z]{3,}(?![a-z]| \p{Lu})", text)
    shared = list({one[0]: one for one in names if f" {one[0]}" in source}.values())
    return _swapped(text, *shared[:2]) if len(shared) > 1 else None


FAULTS = (
    *(clause, long_clause, figure, sign, scale, number_word, unit, currency),
    *(month, weekday, time, swapped_numbers, negation, opposite, swapped_roles),
)
_SPELLERS = {code: RbnfEngine.for_language(code) for code in ("en", *SCALES)}


def _spelled(engine, number):
    return "".join(engine.iter_format_number(number, "spellout-numbering")).replace("\u200b", "")


def _whole(word, code):
    return word if code in ("zh", "th") else rf"\b{word}\b"


def _shared_figures(source, text):
    digits = {regex.sub(r"\D", "", found) for found in FIGURE.findall(source)}
    return [one for one in FIGURE.finditer(text) if regex.sub(r"\D", "", one[0]) in digits]


def _is_amount(found, text):
    """No year, day, ordinal, score, telephone number or part of a name."""
    before, after = text[: found.start()], text[found.end() :]
    return not (
        regex.fullmatch(r"(19|20)\d\d", found[0])
        or regex.search(r"([A-Za-z/–$£第-]|\d ?\D? ?)$", before)
        or regex.match(r"[/–-]|\.º|\. |\s?\d| ?[月日号比]", after)
    )


def _replaced(source, text, rules, after=""):
    for said, pattern, new in rules:
        found = regex.search(rf"{after}\K(?:{pattern})", text)
        if found and regex.search(said, source):
            return text[: found.start()] + new + text[found.end() :]
    return None


def _other_name(source, text, code, chance, table):
    english, own = (getattr(Locale(one), table)["format"] for one in ("en", code))
    for key, name in english["wide"].items():
        if name == "May" or not regex.search(rf"\b{name}\b", source):
            continue
        for names in (own["wide"], own["abbreviated"]) if code == "zh" else (own["wide"],):
            if names[key] in text:
                other = chance.choice([one for one in names if one != key])
                return text.replace(names[key], names[other], 1)
    return None


def _swapped(text, *two):
    first, second = sorted(two, key=lambda found: found.start())
    if first[0] == second[0]:
        return None
    between = text[first.end() : second.start()]
    return text[: first.start()] + second[0] + between + first[0] + text[second.end() :]
