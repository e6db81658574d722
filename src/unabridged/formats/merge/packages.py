"""Three-way merge of zip archives of XML, such as DOCX: part by part, and element by element.

Elements are aligned by their text, since an editor that saves a file rewrites much of its markup.
"""

import copy
import hashlib
import io
import mimetypes
import posixpath
import zipfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from unabridged.errors import InputError
from unabridged.formats.merge.diff import chunks
from unabridged.formats.xml_fragments import serialise
from unabridged.text.xml import Element, parse_xml

_STUB = b"sha256 "
_IDENTIFIERS = {"id", "Id", "styleId", "PartName", "Extension"}

Value = TypeVar("Value")
Parts = Mapping[str, bytes]


class Unmergeable(InputError):
    """Both sides gave one identifier to different things."""


def is_package(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def hollowed(data: bytes) -> bytes:
    """The archive with a digest in place of each picture, sound and film, for a record to keep."""
    if not is_package(data):
        return data
    return _packed({name: _stub(name, part) for name, part in _parts(data).items()}, [data])


def same_parts(one: bytes, other: bytes) -> bool:
    return one == other or (is_package(one) and is_package(other) and _stubs(one) == _stubs(other))


@dataclass
class PackageMerge:
    lost: bool = False
    """Something of ours gave way."""
    _clashes: int = 0
    """How often both sides changed the same text."""

    def file(self, base: bytes, ours: bytes, theirs: bytes) -> bytes:
        old, own, new = _stubs(base), _parts(ours), _parts(theirs)
        merged = {}
        for name in own | new:
            was, mine, yours = (_stub(name, parts.get(name)) for parts in (old, own, new))
            if yours in (was, mine):
                part = own.get(name)
            elif mine != was and was and mine and yours:
                part = self._part(name, was, own[name], new[name])
            else:
                self.lost |= mine not in (was, None)
                part = new.get(name)
            if part is not None:
                merged[name] = part
        for side in (own, new):
            _check_relationships(side, merged)
        return _packed(merged, [theirs, ours])

    def _part(self, name: str, base: bytes, ours: bytes, theirs: bytes) -> bytes:
        try:
            old, own, new = (parse_xml(part, name) for part in (base, ours, theirs))
        except InputError:
            self.lost = True
            return theirs
        # The root keeps our attributes, which may name prefixes that only it declares.
        self._children(old.getroot(), own.getroot(), new.getroot())
        return serialise(own, ours)

    def _element(self, base: Element, ours: Element, theirs: Element) -> Element:
        if (new := _shape(theirs)) == (old := _shape(base)) or new == (own := _shape(ours)):
            return ours
        if own == old or not (base.tag == ours.tag == theirs.tag and isinstance(base.tag, str)):
            self.lost |= own != old
            return theirs
        clashes, whole = self._clashes, _key(ours) == _key(base) and [copy.deepcopy(theirs)]
        self._clashes += base.text != ours.text != theirs.text != base.text
        for name in {*ours.attrib, *theirs.attrib}:
            if (value := self._chosen(base.get(name), ours.get(name), theirs.get(name))) is None:
                ours.attrib.pop(name, None)
            else:
                ours.set(name, value)
        ours.text = self._chosen(base.text, ours.text, theirs.text)
        ours.tail = self._chosen(base.tail, ours.tail, theirs.tail)
        self._children(base, ours, theirs)
        if self._clashes > clashes and whole:
            # An editor cut the same words into other runs, which must not be mixed with new ones.
            self._clashes = clashes
            return whole[0]
        return ours

    def _chosen(self, base: Value, ours: Value, theirs: Value) -> Value:
        if theirs == base:
            return ours
        self.lost |= ours not in (base, theirs)
        return theirs

    def _children(self, base: Element, ours: Element, theirs: Element) -> None:
        lists = [list(one) for one in (base, ours, theirs)]
        repeated = _identifiers(lists[1]) | _identifiers(lists[2])
        merged: list[Element] = []
        keys = [list(map(_key, own)) for own in lists]
        for chunk in chunks(keys[0], keys[1], keys[2], by_item=True):
            old, own, new = (
                nodes[span.start : span.stop] for nodes, span in zip(lists, chunk, strict=True)
            )
            if len(old) == len(own) == len(new):
                merged += map(self._element, old, own, new)
            elif list(map(_shape, new)) == list(map(_shape, old)):
                merged += own
            else:
                self.lost |= not set(map(_shape, own)) <= set(map(_shape, old + new))
                self._clashes += list(map(_key, own)) != list(map(_key, old))
                merged += new
        if _identifiers(merged) - repeated:
            raise Unmergeable
        ours[:] = merged


def _key(element: Element) -> object:
    text = "".join(element.itertext()) if isinstance(element.tag, str) else element.text
    return element.tag, text or tuple(sorted(element.items())), (element.tail or "").strip()


def _shape(element: Element) -> object:
    return tuple(
        (one.tag, tuple(sorted(one.items())), one.text, one.tail, len(one))
        for one in element.iter()
    )


def _identifiers(elements: Sequence[Element]) -> Counter[tuple[object, str]]:
    return Counter(
        (element.tag, value)
        for element in elements
        for name, value in element.items()
        if name.rpartition("}")[2] in _IDENTIFIERS
    )


def _check_relationships(side: Parts, merged: Parts) -> None:
    """An editor may number links and pictures anew, and a paragraph would then show another."""
    for name in side:
        folder, file = posixpath.split(name)
        if file.endswith(".rels") and side[name] != merged.get(name):
            owner = posixpath.join(posixpath.dirname(folder), file.removesuffix(".rels"))
            used = set(side.get(owner, b"").split(b'"')) & set(merged.get(owner, b"").split(b'"'))
            if any(key.encode() in used for key, _ in _links(side, name) - _links(merged, name)):
                raise Unmergeable


def _links(parts: Parts, name: str) -> set[tuple[str, str]]:
    links = parse_xml(parts[name], name).getroot() if name in parts else []
    return {(link.get("Id", ""), link.get("Target", "")) for link in links}


def _stub(name: str, part: bytes | None) -> bytes:
    kind = mimetypes.guess_type(name)[0] or ""
    if part and kind.startswith(("image/", "audio/", "video/")) and not kind.endswith("xml"):
        return part if part.startswith(_STUB) else _STUB + hashlib.sha256(part).digest()
    return part  # type: ignore[return-value]


def _stubs(data: bytes) -> dict[str, bytes]:
    return {name: _stub(name, part) for name, part in _parts(data).items()}


def _parts(data: bytes) -> dict[str, bytes]:
    """The format's reader has seen the archive, and refused it if it is damaged or too large."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _packed(parts: Parts, models: Sequence[bytes]) -> bytes:
    """Each part is dated and compressed as in the last of `models` that has it."""
    members: dict[str, zipfile.ZipInfo] = {}
    for data in models:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members |= {member.filename: member for member in archive.infolist()}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            member = members[name]
            archive.writestr(zipfile.ZipInfo(name, member.date_time), part, member.compress_type)
    return packed.getvalue()
