"""Finding the facts that a translation lost, made up or changed."""

from collections.abc import Iterator
from itertools import product

from unabridged.quality.facts.equivalents import has_equivalent, is_mentioned
from unabridged.quality.facts.fact import Fact, Weight
from unabridged.quality.facts.pairing import FactPair, Stated, pair_facts
from unabridged.quality.facts.phrases import mentions
from unabridged.quality.facts.times import on_the_clock
from unabridged.quality.facts.units import convert, dimension
from unabridged.quality.finding import Finding, Languages

# With more unpaired facts than this, the texts differ whatever a lenient look would find.
_MOST_LOOKED_FOR = 60
# Languages write these as words or figures as they please.
_LARGEST_SPELLED = 12
# As a share of its text: how far a faint number may be from the one that it replaced.
_SAME_PLACE = 0.1


Fault = tuple[str, Fact | None, Fact | None]


def changed_facts(
    source_text: str, translation: str, languages: Languages = (None, None)
) -> list[Finding]:
    """Each fact that was lost, made up or changed. A right conversion is none of these."""
    source, target = Stated.of(source_text, languages[0]), Stated.of(translation, languages[1])
    if not source.facts and not target.facts:
        return []
    pairs, lost, added = pair_facts(source.facts, target.facts)
    faults = [*_disagreements(pairs, source, target), *_unpaired(lost, added, source, target)]
    found = (Finding(flag, source.span(one), target.span(other)) for flag, one, other in faults)
    return list(dict.fromkeys(found))


def _disagreements(pairs: list[FactPair], source: Stated, target: Stated) -> Iterator[Fault]:
    """Equal numbers may still differ in sign, unit or half of the day."""
    # A unit that left one number and came to another: "2 pills every 8 hours", turned round.
    left = {unit for one, other in pairs if not other.units for unit in one.units}
    came = {unit for one, other in pairs if not one.units for unit in other.units}
    lenient = len(pairs) <= _MOST_LOOKED_FOR
    for one, other in pairs:
        if one.kind != "number" or one.vague or other.vague or not (one.weight or other.weight):
            continue
        if one.negative != other.negative:
            if not (
                _says_below_zero(other, target) if one.negative else _says_below_zero(one, source)
            ):
                yield "number_changed", one, other
        elif _other_time(one, other, target) or _other_time(other, one, None):
            yield "date_changed", one, other
        elif one.units & other.units or one.is_time or other.is_time or other.in_date:
            continue
        elif one.units and other.units:
            if _other_unit(one, other):
                yield "unit_changed", one, other
        elif one.units & came and one.unit_is_sure and one.weight and other.weight:
            if one.units & left:
                yield "number_changed", one, other
        elif one.unit_is_sure and lenient and _lost_unit(one, source.written(one), target):
            yield "unit_changed", one, other


def _says_below_zero(fact: Fact, stated: Stated) -> bool:
    start, end = fact.span
    around = f"{stated.text.lower[max(0, start - 20) : start]} {stated.text.lower[end : end + 20]}"
    return mentions(around, stated.lexicon.numerals.spell(0, "cardinal"))


def _other_time(one: Fact, other: Fact, target: Stated | None) -> bool:
    if one.time is None or not (one.is_time or other.is_time):
        return False
    if other.time is not None:
        return one.time != other.time
    if target is None or one.time in other.values:
        return False
    periods = target.lexicon.periods
    agreeing = [name for name in periods if on_the_clock(one.values[0], periods[name]) == one.time]
    return bool(periods) and not mentions(target.text.lower[:2000], agreeing)


def _other_unit(one: Fact, other: Fact) -> bool:
    value = float(one.values[0])
    if any(convert(value, *units) == value for units in product(one.units, other.units)):
        return False
    alike = set(map(dimension, one.units)) & set(map(dimension, other.units))
    return bool(alike) or (one.unit_is_sure and other.unit_is_sure)


def _lost_unit(one: Fact, written: str, target: Stated) -> bool:
    # Ages and dates drop their "years" and "days" in many languages.
    if not target.lexicon.locale or any(dimension(unit) == "duration" for unit in one.units):
        return False
    names = {name for unit in one.units for name in target.lexicon.units.names[unit]}
    if "concentr-percent" in one.units:
        names |= {word[-1] for word in target.lexicon.numerals.spell(100) if word > "\u4e00"}
    # Of the dollars of twenty countries, only the word that they share. Or the source's own word.
    nouns = {name for name in names if " " not in name}
    return not mentions(target.text.lower, nouns | {written.strip("0123456789,. ")})


def _unpaired(
    lost: list[Fact], added: list[Fact], source: Stated, target: Stated
) -> Iterator[Fault]:
    if len(lost) + len(added) > _MOST_LOOKED_FOR:
        yield from ((_flag(it), it, None) for it in lost if _is_absent(it, target))
        yield from ((_flag(it), None, it) for it in added if _is_absent(it, source))
        return
    lost, added = (
        [fact for fact in lost if not has_equivalent(fact, source, target, added)],
        [fact for fact in added if not has_equivalent(fact, target, source, lost)],
    )
    # These are no fault alone, but may be what a sure fact replaced, or turned into.
    excused = {fact for fact in lost if is_mentioned(fact, source, target)}
    excused |= {fact for fact in added if is_mentioned(fact, target, source)}
    for one in sorted(lost, key=lambda fact: (fact in excused, -fact.weight)):
        apart = {other: abs(source.place(one) - target.place(other)) for other in added}
        if rivals := [other for other in added if _replaces(one, other, apart[other], excused)]:
            other = min(rivals, key=lambda it: (it in excused, -it.weight, apart[it]))
            added.remove(other)
            yield _flag(one, other), one, other
        elif one not in excused and _is_missed(one, source, target, in_source=True):
            yield _flag(one), one, None
    for other in added:
        if other not in excused and _is_missed(other, target, source, in_source=False):
            yield _flag(other), None, other


def _flag(*facts: Fact) -> str:
    dated = any(fact.kind != "number" or fact.in_date or fact.is_time for fact in facts)
    return "date_changed" if dated else "number_changed"


def _is_absent(fact: Fact, there: Stated) -> bool:
    return fact.weight == Weight.FIRM and not there.states(fact)


def _replaces(one: Fact, other: Fact, apart: float, excused: set[Fact]) -> bool:
    """Two unpaired facts are one that changed, if both are sure, or one is and they stand alike."""
    unsure = [fact for fact in (one, other) if fact in excused or not fact.weight]
    if one.kind != other.kind or len(unsure) != 1:
        return one.kind == other.kind and not unsure
    [fact] = unsure
    if one.units & other.units:
        return True
    if fact.weight:
        return apart < 2 * _SAME_PLACE
    return apart < _SAME_PLACE and (
        fact.kind != "number" or (fact.values[0] < 2 and not fact.vague)
    )


def _is_missed(fact: Fact, here: Stated, there: Stated, in_source: bool) -> bool:
    """Whether a fact with nothing in its place is a fault by itself."""
    if not fact.weight or fact.vague:
        return False
    if fact.kind != "number":
        return fact.weight == Weight.FIRM and there.lexicon.locale is not None
    value = fact.values[0]
    # Midnight and noon; and Chinese names the century before a decade.
    if (fact.is_time and value in (0, 12, 24)) or "duration-century" in fact.units:
        return False
    if not there.lexicon.numerals.known:
        return not fact.spelled and (value > _LARGEST_SPELLED or value % 1 != 0)
    if fact.spelled:
        return value > (2 if in_source and here.lexicon.spaced else _LARGEST_SPELLED)
    if value == 2:  # both, twice, a pair
        return in_source and here.lexicon.spaced and not there.lexicon.has_dual
    return value not in (0, 1)
