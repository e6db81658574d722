"""The one way to parse XML that users bring. It expands no entity and fetches nothing."""

from collections.abc import Iterator, Sequence
from typing import IO, Any, TypeAlias

from lxml import etree

from unabridged.errors import InputError
from unabridged.text.lines import decode

MAX_XML_BYTES = 200_000_000
# libxml2's own limit, which holds while `huge_tree` is off.
MAX_DEPTH = 256

_SAFE = {
    "resolve_entities": False,
    "load_dtd": False,
    "no_network": True,
    "huge_tree": False,
    "strip_cdata": False,
}
_ENTITIES = "it has XML entities of its own, which are refused; write out their text instead"

Element: TypeAlias = Any
Tree: TypeAlias = Any


def parse_xml(data: bytes, name: str, encoding: str | None = None) -> Tree:
    """An lxml tree. A DOCTYPE is accepted and never read, but it may declare no entities.

    `encoding` is the user's, which overrules the declared one.
    """
    if len(data) > MAX_XML_BYTES:
        raise InputError(f"{name}: over {MAX_XML_BYTES // 10**6} MB of XML; split the file")
    if encoding:
        data = decode(data, name, encoding).encode()
    parser = etree.XMLParser(encoding=encoding and "utf-8", **_SAFE)
    try:
        tree = etree.fromstring(data, parser).getroottree()
    except etree.XMLSyntaxError as error:
        raise _refusal(error, name, b"<!ENTITY" in data) from None
    _check_entities(tree, name)
    return tree


def stream_xml(stream: IO[bytes], name: str, names: Sequence[str]) -> Iterator[Element]:
    """The elements of these local names, each as it ends, so those inside it come first.

    The outermost are dropped once they have been seen, with all that stands before them.
    """
    tags = [f"{{*}}{one}" for one in names]
    events = etree.iterparse(stream, tag=tags, **_SAFE)
    try:
        for number, (_, element) in enumerate(events):
            if not number:
                _check_entities(element.getroottree(), name)
            # lxml would go on past a wrong namespace, and raise only at the end.
            for fault in events.error_log and events.error_log.filter_from_errors():
                raise etree.XMLSyntaxError(fault.message, fault.type, fault.line, fault.column)
            yield element
            if next(element.iterancestors(*tags), None) is None:
                element.clear()
                while element.getparent() is not None and element.getprevious() is not None:
                    del element.getparent()[0]
    except etree.XMLSyntaxError as error:
        raise _refusal(error, name, False) from None


def walk_xml(tree: Tree, names: Sequence[str]) -> list[Element]:
    """The same elements as `stream_xml`, from a tree that may then be changed."""
    return [one for _, one in etree.iterwalk(tree, tag=[f"{{*}}{name}" for name in names])]


def _check_entities(tree: Tree, name: str) -> None:
    declared = tree.docinfo.internalDTD
    if declared is not None and (declared.entities() or list(tree.iter(etree.Entity))):
        raise InputError(f"{name}: {_ENTITIES}")


def _refusal(error: etree.XMLSyntaxError, name: str, has_entities: bool) -> InputError:
    reason = str(error.msg).split(", line ")[0].strip()
    if "depth" in reason.lower() and "entity" not in reason.lower():
        return InputError(f"{name}, line {error.lineno}: nested over {MAX_DEPTH} deep; flatten it")
    if "entity" in reason.lower() and has_entities:
        return InputError(f"{name}: {_ENTITIES}")
    return InputError(
        f"{name}, line {error.lineno or 1}: this is not well-formed XML ({reason}); "
        "mend it, or export it again"
    )


def local_name(element: Element) -> str:
    """An element's name without its namespace. Comments and instructions have none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""
