"""TMX 1.4, the format in which translation tools exchange their memories."""

import re
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import IO

from lxml import etree

from unabridged.errors import InputError
from unabridged.text.languages import Language
from unabridged.text.lines import READ_ERRORS, open_binary, read_bytes
from unabridged.text.xml import MAX_XML_BYTES, Element, local_name, parse_xml, stream_xml

_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# These hold another tool's formatting codes. A placeholder, <ph>, stands for content, and stays.
_FORMATTING = ("{*}bpt", "{*}ept", "{*}it", "{*}ut")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read_tmx(path: Path, source: Language, target: Language) -> list[tuple[str, str]]:
    return parse_tmx(read_bytes(path, MAX_XML_BYTES), str(path), source, target)


def parse_tmx(data: bytes, name: str, source: Language, target: Language) -> list[tuple[str, str]]:
    """The units that have both languages, in either direction."""
    root = parse_xml(data, name).getroot()
    if local_name(root) != "tmx":
        raise InputError(f"{name}: this is no TMX file; export the memory as TMX")
    return list(filter(None, _pairs(root.iter("{*}tu"), name, source, target)))


def stream_tmx(path: Path, source: Language, target: Language) -> Iterator[tuple[str, str] | None]:
    """Each unit of a file of any size, with None for one that lacks either language."""
    try:
        with open_binary(path) as stream:
            yield from _pairs(stream_xml(stream, str(path), ["tu"]), str(path), source, target)
    except READ_ERRORS as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {reason}; check the path and the file") from None


def _pairs(
    units: Iterable[Element], name: str, source: Language, target: Language
) -> Iterator[tuple[str, str] | None]:
    paired, seen = False, set[str]()
    wanted: dict[tuple[str, ...], list[str | None]] = {}
    for unit in units:
        etree.strip_elements(unit, *_FORMATTING, with_tail=False)
        texts = {_language(variant): _text(variant) for variant in unit.iter("{*}tuv")}
        if (codes := tuple(texts)) not in wanted:
            seen.update(codes)
            # Another variety's words may be looked up, but are not written.
            usable = [code for code in codes if (one := Language.find(code)) and target.suits(one)]
            wanted[codes] = [source.best_of(codes), target.best_of(usable)]
        ours, theirs = wanted[codes]
        if ours and theirs and ours != theirs:
            paired = True
            yield texts[ours], texts[theirs]
        else:
            yield None
    if seen and not paired:
        raise InputError(
            f"{name}: no unit has both {source} and {target}, only {', '.join(sorted(seen)[:12])}; "
            "check --from and --to"
        )


def write_tmx(
    stream: IO[str], pairs: Iterable[tuple[str, str]], source: Language, target: Language
) -> None:
    """Control characters that XML cannot hold become spaces."""
    header = {
        "creationtool": "Unabridged",
        "creationtoolversion": version("unabridged"),
        "segtype": "sentence",
        "o-tmf": "Unabridged",
        "adminlang": "en",
        "srclang": str(source),
        "datatype": "plaintext",
    }
    stream.write('<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n')
    stream.write(etree.tostring(etree.Element("header", header), encoding=str) + "\n<body>\n")
    for pair in pairs:
        unit = etree.Element("tu")
        for language, text in zip((source, target), pair, strict=True):
            variant = etree.SubElement(unit, "tuv", {_LANG: str(language)})
            etree.SubElement(variant, "seg").text = _NOT_XML.sub(" ", text)
        stream.write(etree.tostring(unit, encoding=str) + "\n")
    stream.write("</body>\n</tmx>\n")


def _language(variant: Element) -> str:
    return str(variant.get(_LANG) or variant.get("lang") or "")


def _text(variant: Element) -> str:
    return "".join(text for segment in variant.iter("{*}seg") for text in segment.itertext())
