"""XLIFF 1.2 and 2.0. Targets and notes are added to the tree, and nothing else in it changes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import regex

from unabridged.errors import InputError
from unabridged.formats.catalogue.messages import (
    Message,
    flags_in,
    state_of,
    string_pieces,
)
from unabridged.formats.catalogue.xliff_units import Place, Unit, keeps_space, units_of
from unabridged.formats.document import Changes, Document, InputFile, Passage
from unabridged.formats.inline import WORD, Piece
from unabridged.formats.xml_fragments import Fragments, quote, serialise, sibling_tag
from unabridged.text.languages import Language
from unabridged.text.xml import Element, Tree, local_name, parse_xml

_OPENS = {"bpt", "bx", "sc"}
_CLOSES = {"ept", "ex", "ec"}
_SILENT = {"it", "sm", "em", "cp", "mrk", "g", "pc", ""}
_ANGULAR = regex.compile(r"(START|CLOSE)_(.*?)(?:_\d+)?")
_BREAK = regex.compile(r"(?i)(?:xlf:)?lb|LINE_BREAK|<br ?/?>")
_SPACE = regex.compile(r"\s*\n\s*")


def read(file: InputFile) -> Document:
    xliff = _Xliff(file)
    messages = (one.message for _, found in xliff.units() for one in found)
    segments = [segment for message in messages for segment in message.segments]
    kept = [
        Passage(unit.key, "".join(place.source.itertext()), 'translate="no"')
        for unit in units_of(xliff.tree.getroot(), wanted=False)
        for place in unit.places()
    ]
    # Each rendering edits a tree of its own.
    return Document(file.name, segments, lambda changes: _Xliff(file).write(changes), kept=kept)


@dataclass(frozen=True)
class _Found:
    place: Place
    message: Message


class _Xliff:
    def __init__(self, file: InputFile) -> None:
        self._file = file
        self.tree = _open(file)
        self._units = units_of(self.tree.getroot())
        self._merged = bool(file.earlier and _merge(self._units, _open(file.earlier)))

    def units(self) -> Iterator[tuple[Unit, list[_Found]]]:
        for unit in self._units:
            # A protected stretch may reach from one segment into the next.
            in_source, in_target, found = set[str](), set[str](), []
            for place in unit.places():
                pieces = _protected(_pieces(place.source), in_source)
                message = Message(
                    self._file, place.key, pieces, unit.note(), max_length=unit.max_length()
                )
                if (target := unit.translation(place)) is not None:
                    given = _protected(_pieces(target, keeps_space(place.source)), in_target)
                    message.adopt(given, unit.is_reviewed(place), flags_in(unit.own_note()))
                found.append(_Found(place, message))
            yield unit, found

    def write(self, changes: Changes) -> bytes:
        rest, changed = iter(changes), []
        for unit, found in self.units():
            shares = [(one, list(islice(rest, len(one.message.segments)))) for one in found]
            changed.append(_write_unit(unit, shares))
        if not any(changed) and not self._merged:
            return self._file.data
        for holder, _, name in _languages(self.tree):
            if not self._file.target.is_named_by(holder.get(name, "")):
                holder.set(name, str(self._file.target))
        return serialise(self.tree, self._file.data, self._file.encoding)


def _write_unit(unit: Unit, found: Sequence[tuple[_Found, Changes]]) -> bool:
    reviewed, comment = state_of(
        [segment for one, _ in found for segment in one.message.segments],
        [change for _, own in found for change in own],
    )
    changed = False
    for one, own in found:
        code = one.message.serialise(own, quote)
        done = state_of(one.message.segments, own)[0]
        if code is not None:
            content = Fragments(unit.element).parse(code)
            target = unit.make_target(one.place)
            target.text, target[:] = content.text, list(content)
        if code is not None or (any(own) and done != unit.is_reviewed(one.place)):
            unit.mark(one.place, done, reviewed)
            changed = True
    if changed:
        unit.set_own_note(None if reviewed else comment)
    return changed


def _open(file: InputFile) -> Tree:
    tree = parse_xml(file.data, file.name, file.encoding)
    root = tree.getroot()
    if local_name(root) != "xliff" or root.get("version", "1.2")[:2] not in ("1.", "2."):
        raise InputError(f"{file.name}: this is not XLIFF 1.2 or 2.0; export it as one of them")
    translated = any(u.translation(p) is not None for u in units_of(root) for p in u.places())
    for holder, source, target in _languages(tree):
        for name, wanted in [(source, file.source), (target, file.target)][: 1 + translated]:
            given = Language.find(holder.get(name, ""))
            if given and not (given.is_like(wanted) if name == source else given.suits(wanted)):
                held, asked = given.names_beside(wanted)
                raise InputError(
                    f"{file.name}, line {holder.sourceline}: its {name} is {held}, not "
                    f"{asked}; correct that or the languages asked for"
                )
    return tree


def _languages(tree: Tree) -> list[tuple[Element, str, str]]:
    """The elements that name the languages, with the names of their two attributes."""
    root = tree.getroot()
    if root.get("version", "").startswith("2"):
        return [(root, "srcLang", "trgLang")]
    files = root.iterchildren(sibling_tag(root, "file"))
    return [(file, "source-language", "target-language") for file in files]


def _merge(units: list[Unit], earlier: Tree) -> bool:
    """Take over the earlier output's work on each unit whose id and source are the same."""
    old = {unit.identity(): unit for unit in units_of(earlier.getroot())}
    merged = False
    for unit in units:
        if (twin := old.get(unit.identity())) and twin.progress() > unit.progress():
            unit.take_over(twin)
            merged = True
    return merged


def _pieces(parent: Element, spaced: bool = False) -> Iterator[Piece]:
    # A code brings along the namespaces that its target may lack.
    unit = next(parent.iterancestors("{*}unit", "{*}trans-unit"))
    fragments, spaced = Fragments(unit), spaced or keeps_space(parent)
    yield from _text(parent.text, spaced)
    for child in parent:
        name = local_name(child)
        kept = child.get("mtype") == "protected" or child.get("translate") == "no" if name else True
        if name in ("g", "pc", "mrk") and not kept and (child.text or len(child)):
            start, end = fragments.edges(child)
            yield Piece("open", "", start, name)
            yield from _pieces(child, spaced)
            yield Piece("close", "", end, name)
        else:
            yield _lone(child, name, fragments.whole(child), kept)
        yield from _text(child.tail, spaced)


def _protected(pieces: Iterable[Piece], started: set[str]) -> list[Piece]:
    """All from `<sm translate="no"/>` to its `<em/>` becomes one piece, which reads as a word."""
    result: list[Piece] = []
    for piece in pieces:
        joins = bool(started)
        started |= {piece.name} if piece.name.startswith("sm ") else set()
        if joins and result:
            last = result.pop()
            result.append(Piece("alone", last.text + piece.text, last.code + piece.code))
        else:
            result.append(Piece("alone", piece.text, piece.code) if started else piece)
        started -= {"sm " + piece.name.removeprefix("em ")}
    return result


def _text(text: str | None, spaced: bool) -> Iterator[Piece]:
    """Text may hold HTML that was escaped, or put in a CDATA section."""
    for piece in string_pieces(text or ""):
        shown = (
            piece.text
            if spaced
            else _SPACE.sub(lambda at: " " if at[0][-1] in " \t" else at[0], piece.text)
        )
        yield replace(piece, text=shown, code=quote(piece.code), hint=piece.hint or piece.code)


def _lone(element: Element, name: str, code: str, kept: bool) -> Piece:
    if not name:
        return Piece("alone", "", code)
    if name == "em" or (name == "sm" and kept):
        return Piece("alone", "", code, f"{name} {element.get('startRef') or element.get('id')}")
    if name in _OPENS | _CLOSES:
        pair = element.get("rid") or element.get("startRef") or element.get("id", "")
        return Piece("open" if name in _OPENS else "close", "", code, f"code {pair}")
    if angular := _ANGULAR.fullmatch(element.get("id", "")):
        return Piece("open" if angular[1] == "START" else "close", "", code, angular[2])
    shown = [element.get(key) for key in ("disp", "equiv-text", "equiv")]
    text = next(filter(None, shown), "".join(element.itertext()))
    kinds = [element.get(key, "") for key in ("ctype", "subType", "id")]
    if any(map(_BREAK.fullmatch, [*kinds, text])):
        return Piece("alone", "\n", code)
    silent = name in _SILENT and not kept
    return Piece("alone", "" if silent else text.strip() or WORD, code)
