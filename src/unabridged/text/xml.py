"""The one way to parse XML that users bring. It expands no entity and fetches nothing."""

from typing import Any, TypeAlias

from lxml import etree

from unabridged.errors import InputError
from unabridged.text.lines import decode

MAX_XML_BYTES = 200_000_000
# libxml2's own limit, which holds while `huge_tree` is off.
MAX_DEPTH = 256

Element: TypeAlias = Any
Tree: TypeAlias = Any


def parse_xml(data: bytes, name: str, encoding: str | None = None) -> Tree:
    """An lxml tree. A DOCTYPE is accepted and never read, but it may declare no entities.

    `encoding` is the user's, which overrules the declared one.
    """
    if len(data) > MAX_XML_BYTES:
        raise InputError(f"{name}: over {MAX_XML_BYTES // 10**6} MB of XML; split the file")
    entities = InputError(
        f"{name}: it has XML entities of its own, which are refused; write out their text instead"
    )
    if encoding:
        data = decode(data, name, encoding).encode()
    parser = etree.XMLParser(
        encoding=encoding and "utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        huge_tree=False,
        strip_cdata=False,
    )
    try:
        tree = etree.fromstring(data, parser).getroottree()
    except etree.XMLSyntaxError as error:
        reason = str(error.msg).split(", line ")[0].strip()
        if "depth" in reason.lower() and "entity" not in reason.lower():
            raise InputError(
                f"{name}, line {error.lineno}: nested over {MAX_DEPTH} deep; flatten it"
            ) from None
        if "entity" in reason.lower() and b"<!ENTITY" in data:
            raise entities from None
        raise InputError(
            f"{name}, line {error.lineno or 1}: this is not well-formed XML ({reason}); "
            "mend it, or export it again"
        ) from None
    declared = tree.docinfo.internalDTD
    if declared is not None and (declared.entities() or list(tree.iter(etree.Entity))):
        raise entities
    return tree


def local_name(element: Element) -> str:
    """An element's name without its namespace. Comments and instructions have none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""
