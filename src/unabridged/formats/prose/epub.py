"""EPUB 2 and 3: the chapters in reading order, the contents, and the title and language.

The identifier stays, as embedded fonts are scrambled with it. Style sheets stay too.
"""

import itertools
import posixpath
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from urllib.parse import unquote

from unabridged.errors import InputError
from unabridged.formats.catalogue.messages import string_pieces
from unabridged.formats.document import Changes, Document, InputFile, Passage
from unabridged.formats.office.archive import Archive
from unabridged.formats.office.parts import Found, PartReader, Parts, value_unit
from unabridged.formats.prose import html
from unabridged.formats.segment import Segment
from unabridged.text.languages import Language
from unabridged.text.xml import Element, Tree, local_name

MAX_TEXT_BYTES = 50_000_000

_PAGES = ("application/xhtml+xml", "text/html", "image/svg+xml")
_NCX = "application/x-dtbncx+xml"
_OVERLAY = "application/smil+xml"
_ENCRYPTION = "META-INF/encryption.xml"
_NAMES = ("creator", "contributor", "publisher")
_METADATA = ("title", "description", "subject", "rights", "meta", "reference", *_NAMES)
_PROPERTIES = ("belongs-to-collection", "schema:accessibilitySummary", "dcterms:alternative")
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def read(file: InputFile) -> Document:
    archive = Archive(file.name, file.data, "EPUB")
    with archive.readable():
        container = archive.tree("META-INF/container.xml")
        packages = list(
            dict.fromkeys(one.get("full-path") for one in container.iter("{*}rootfile"))
        )
        if not (packages := [one for one in packages if one in archive.names]):
            raise zipfile.BadZipFile
    types = dict(item for package in packages for item in _items(archive, package))
    pages = [part for part, kind in types.items() if kind in _PAGES]
    contents = [part for part, kind in types.items() if kind == _NCX]
    _check(file.name, archive, [*pages, *contents, *packages])
    readers = [PartReader(part, ["text"], partial(_labels, part)) for part in contents]
    labels = Parts(archive, readers + [PartReader(part, _METADATA, _metadata) for part in packages])

    def page(part: str) -> Document:
        data = archive.read(part)
        encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else None
        return html.read(replace(file, name=f"{file.name}, {part}", data=data, encoding=encoding))

    # A page is read again to write it, so that only one is held at a time.
    segments: list[Segment] = []
    kept, left_out, counts = list(labels.kept), list[Passage](), []
    for part in pages:
        found, name = page(part), posixpath.basename(part)
        segments += (one.replace(key=f"{name}, {one.key}") for one in found.segments)
        kept += (one._replace(key=f"{name}, {one.key}") for one in found.kept)
        left_out += (one._replace(key=f"{name}, {one.key}") for one in found.left_out)
        counts.append(len(found.segments))
    if _OVERLAY in types.values():
        left_out.append(Passage("media overlays", "the narration", "sound that reads the source"))

    def write(changes: Changes) -> bytes:
        rest = iter(changes)
        changed: dict[str, Tree | bytes] = {}
        for part, count in zip(pages, counts, strict=True):
            own = list(itertools.islice(rest, count))
            if any(one and one.text != one.segment.source for one in own):
                changed[part] = page(part).write(own)
        changed |= labels.write(list(rest))
        for part in [*contents, *packages] if changed else ():
            changed[part] = changed.get(part) or archive.tree(part)
            _set_language(changed[part], file.source, file.target)
        return archive.with_parts(changed)

    return Document(file.name, segments + labels.segments, write, kept=kept, left_out=left_out)


def _items(archive: Archive, package: str) -> Iterator[tuple[str, str]]:
    """Each part with its media type, those of the spine first."""
    tree = archive.tree(package)
    order = {one.get("idref"): place for place, one in enumerate(tree.iter("{*}itemref"))}
    for item in sorted(tree.iter("{*}item"), key=lambda one: order.get(one.get("id"), len(order))):
        path = posixpath.join(posixpath.dirname(package), unquote(item.get("href", "")))
        if (part := posixpath.normpath(path)) in archive.names:
            yield part, item.get("media-type", "")


def _check(name: str, archive: Archive, parts: list[str]) -> None:
    if sum(map(archive.size, parts)) > MAX_TEXT_BYTES:
        raise InputError(f"{name}: over {MAX_TEXT_BYTES // 10**6} MB of text; split the book")
    if _ENCRYPTION in archive.names:
        listed = archive.tree(_ENCRYPTION).iter("{*}CipherReference")
        if {unquote(one.get("URI", "")) for one in listed} & set(parts):
            raise InputError(f"{name}: it is encrypted; ask its publisher for a copy without DRM")


def _labels(part: str, elements: Iterable[Element]) -> Found:
    for number, element in enumerate(elements, 1):
        key = f"{posixpath.basename(part)}, label {number}"
        if local_name(element.getparent()) == "docAuthor":
            yield Passage(key, element.text or "", "a name")
        else:
            yield from value_unit(key, element)


def _metadata(elements: Iterable[Element]) -> Found:
    for element in elements:
        name = local_name(element)
        key = f"metadata, {element.get('property') or name}"
        if name in _NAMES:
            yield Passage(key, element.text or "", "a name")
        elif name == "reference":
            yield from value_unit(key, element, "title")
        elif name != "meta" or element.get("property") in _PROPERTIES:
            yield from value_unit(key, element, pieces_of=string_pieces)


def _set_language(tree: Tree, source: Language, target: Language) -> None:
    """Of the package or the NCX. The first language is the book's main one."""
    for label in itertools.islice(tree.iter("{*}language"), 1):
        label.text = str(target)
    turned = source.right_to_left != target.right_to_left
    direction = "rtl" if target.right_to_left else "ltr"
    for element in tree.iter("{*}*"):
        own = Language.find(element.get(_XML_LANG, ""))
        if own and own.is_like(source) and local_name(element) not in _NAMES:
            element.set(_XML_LANG, str(target))
        if turned and element.get("dir") in ("ltr", "rtl"):
            element.set("dir", direction)
    # Japanese books turn to the left too. Version 2 has no such attribute.
    for spine in tree.iter("{*}spine"):
        is_new = not tree.getroot().get("version", "2").startswith("2")
        if spine.get("page-progression-direction") or (is_new and target.right_to_left):
            spine.set("page-progression-direction", direction)
