"""A Word document's proofing language and direction."""

import regex
from lxml import etree

from unabridged.formats.office.runs import CODE, script_class
from unabridged.formats.xml_fragments import child_of, sibling_tag
from unabridged.text.languages import Language
from unabridged.text.xml import Element, Tree, local_name

_LEFT_TO_RIGHT = regex.compile(r"[^\p{bc=R}\p{bc=AL}]*\p{bc=L}[^\p{bc=R}\p{bc=AL}]*")
# Word insists on the schema's order. For each holder, what may stand after the element we add.
_AFTER = {
    "pPr": """adjustRightInd snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap
        jc textDirection textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr sectPr
        pPrChange""",
    "rPr": "cs em lang eastAsianLayout specVanish oMath rPrChange",
    "sectPr": "rtlGutter docGrid printerSettings sectPrChange",
    "tblPr": """tblStyleRowBandSize tblStyleColBandSize tblW jc tblCellSpacing tblInd tblBorders shd
        tblLayout tblCellMar tblLook tblCaption tblDescription tblPrChange""",
}


def set_language(tree: Tree, source: Language, target: Language) -> bool:
    """Of a story, the styles or the settings. Returns whether the part may have changed."""
    root = tree.getroot()
    if local_name(root) == "styles":
        defaults = child_of(child_of(child_of(root, "docDefaults"), "rPrDefault"), "rPr")
        _add(defaults, "lang", "eastAsianLayout specVanish oMath")
    own = {"western": "val", "asian": "eastAsia", "complex": "bidi"}[script_class(target)]
    labels = list(root.iter("{*}lang", "{*}themeFontLang"))
    for label in labels:
        label.attrib.update({sibling_tag(root, name): target.with_region for name in ("val", own)})
    if source.right_to_left and not target.right_to_left:
        for mark in [
            *root.iter(*(sibling_tag(root, one) for one in ("bidi", "rtl", "bidiVisual")))
        ]:
            mark.getparent().remove(mark)
    elif target.right_to_left and local_name(root) != "styles":
        _turn_right_to_left(root)
    return bool(labels) or source.right_to_left or target.right_to_left


def _turn_right_to_left(root: Element) -> None:
    for holder in root.iter("{*}sectPr", "{*}tblPr"):
        _add(holder, "bidi" if local_name(holder) == "sectPr" else "bidiVisual")
    for paragraph in root.iter(sibling_tag(root, "p")):
        style = paragraph.find("{*}pPr/{*}pStyle")
        if style is None or not CODE.search(style.get(sibling_tag(root, "val"), "")):
            _add(child_of(paragraph, "pPr"), "bidi")
    for run in root.iter(sibling_tag(root, "r")):
        text = "".join(one.text or "" for one in run.iterchildren("{*}t"))
        in_turned = any(one.find("{*}pPr/{*}bidi") is not None for one in run.iterancestors("{*}p"))
        if text and in_turned and not _LEFT_TO_RIGHT.fullmatch(text):
            _add(properties := child_of(run, "rPr"), "rtl")
            # Such a run takes its weight, slant and size from elements of their own.
            for one in list(properties.iterchildren("{*}b", "{*}i", "{*}sz")):
                if properties.find(f"{one.tag}Cs") is None:
                    one.addnext(etree.Element(f"{one.tag}Cs", one.attrib))


def _add(holder: Element, name: str, after: str = "") -> None:
    """In place of any that is there, which might switch it off."""
    tag, later = sibling_tag(holder, name), (after or _AFTER[local_name(holder)]).split()
    if (old := holder.find(tag)) is not None:
        old.attrib.pop(sibling_tag(holder, "val"), None)
        return
    place = next((n for n, one in enumerate(holder) if local_name(one) in later), len(holder))
    holder.insert(place, etree.Element(tag))
