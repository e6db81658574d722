"""The styles of an OpenDocument part: what formatting they stand for, and their language."""

from collections.abc import Iterable

import regex

from unabridged.formats.office.runs import CODE, script_class
from unabridged.formats.xml_fragments import child_of
from unabridged.text.languages import Language
from unabridged.text.xml import Element, Tree, local_name

_ODF = "{{urn:oasis:names:tc:opendocument:xmlns:{}:1.0}}".format
OFFICE, TEXT, TABLE, STYLE, FO = map(
    _ODF, ("office", "text", "table", "style", "xsl-fo-compatible")
)

# An editor marks each session's typing with a style of its own, which cuts words in two.
_UNSEEN = regex.compile(r"rsid|language|country|script|rfc-|-asian$|-complex$|kerning|opacity")
_NAMES = {"font-weight bold": "bold", "font-style italic": "italic"}
_TURNED = {"paragraph-properties", "page-layout-properties", "table-properties"}
_DIRECTION = f"{STYLE}writing-mode"


class Styles:
    """An automatic style's name means nothing, and changes whenever the file is saved."""

    def __init__(self, automatic: Iterable[Element]) -> None:
        self._features = {one.get(f"{STYLE}name"): _features(one) for one in automatic}

    def features(self, element: Element) -> frozenset[str]:
        """Of a paragraph or a span, in the words of `Formatting`."""
        name = element.get(f"{TEXT}style-name", "")
        return self._features.get(name, _named(name))


def _named(name: str) -> frozenset[str]:
    return frozenset([f"style {name.replace('_20_', ' ')}"] if name else [])


def _features(style: Element) -> frozenset[str]:
    found = set(_named(style.get(f"{STYLE}parent-style-name", "")))
    for properties in style.iterchildren("{*}text-properties"):
        for key, value in properties.items():
            if not _UNSEEN.search(name := key.rpartition("}")[2]):
                feature = f"{name.removeprefix('text-')} {value}"
                found.add("not " * (value in ("none", "normal")) + _NAMES.get(feature, feature))
    return frozenset(found)


def set_language(tree: Tree, source: Language, target: Language) -> None:
    """Of the content, the styles or the metadata."""
    for label in tree.iterfind("{*}meta/{*}language"):
        label.text = target.with_region
    for properties in tree.iter("{*}text-properties"):
        if properties.get(f"{FO}language") not in (None, "zxx"):  # which is for code
            _label(properties, target)
    for style in tree.iter("{*}default-style"):
        if style.get(f"{STYLE}family") in ("paragraph", "graphic", "table-cell"):
            _label(properties := child_of(style, "text-properties", len(style)), target)
            child_of(style, "paragraph-properties", style.index(properties))
    if source.right_to_left != target.right_to_left:
        for properties in tree.iter(*(STYLE + name for name in _TURNED)):
            is_base = local_name(properties.getparent()) in ("default-style", "page-layout")
            if is_base or properties.get(_DIRECTION) in ("lr-tb", "lr", "rl-tb", "rl"):
                properties.set(_DIRECTION, "rl-tb" if target.right_to_left else "lr-tb")
        _move_alignment(tree, target.right_to_left)


def _move_alignment(tree: Tree, right_to_left: bool) -> None:
    """LibreOffice takes `start` for the left in either direction, so the side is named."""
    old, new = (("start", "left"), "right") if right_to_left else (("end", "right"), "left")
    for properties in tree.iter(f"{STYLE}paragraph-properties"):
        is_base = local_name(properties.getparent()) == "default-style"
        if properties.get(f"{FO}text-align", "start" * is_base) in old:
            properties.set(f"{FO}text-align", new)
    for style in tree.iter(f"{STYLE}style"):
        is_code = any(map(CODE.search, _named(style.get(f"{STYLE}name", ""))))
        if is_code and style.get(f"{STYLE}family") == "paragraph":
            unturned = {_DIRECTION: "lr-tb", f"{FO}text-align": "left"}
            child_of(style, "paragraph-properties").attrib.update(unturned)


def _label(properties: Element, target: Language) -> None:
    kind = f"-{script_class(target)}".removesuffix("-western")
    space = STYLE if kind else FO
    for stale in (f"{space}script{kind}", f"{STYLE}rfc-language-tag{kind}"):
        properties.attrib.pop(stale, None)
    region = target.with_region.rpartition("-")[2]
    properties.set(f"{space}language{kind}", target.code)
    properties.set(f"{space}country{kind}", region if region.isupper() else "none")
