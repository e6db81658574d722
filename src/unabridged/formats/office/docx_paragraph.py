"""A paragraph of Word as one tagged sentence, with its links, fields and controls."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex

from unabridged.formats.document import Change
from unabridged.formats.inline import WORD, Piece, compose, text_pieces
from unabridged.formats.office.runs import (
    Formatting,
    Run,
    base_formatting,
    serialise_runs,
    with_formatting,
    with_lone_pieces,
)
from unabridged.formats.segment import has_words
from unabridged.formats.xml_fragments import Fragments, quote, sibling_tag
from unabridged.text.xml import Element, local_name

_WRAPPERS = {"hyperlink": "link", "ins": "insertion", "moveTo": "insertion"} | dict.fromkeys(
    ("smartTag", "customXml", "sdt", "sdtContent", "dir", "bdo"), "control"
)
# Word works these out again.
_DROPPED = {"proofErr", "lastRenderedPageBreak", "softHyphen", "rPr", "pPr"}
_SHOWN_AS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n"} | dict.fromkeys(
    ("sym", "oMath", "object"), WORD
)
# The fields whose text Word works out again, or takes from elsewhere.
_COMPUTED = regex.compile(
    r"""(?xi) \s* (?: \w*(?:PAGES?|DATE|TIME|NUM|NAME) | PAGEREF | NOTEREF | SEQ | AUTHOR | EQ
    | LASTSAVEDBY | MERGEFIELD | CITATION | ADDIN | SYMBOL | EMBED ) \b"""
)
_PLAIN_WORDS = regex.compile(
    r"""(?x) (?!(?:sudo|git|apt|npm|pip|make|docker|cd|ls|rm|cat|python|systemctl|SELECT)\b)
    (?: (?:["“(]?\p{L}[\p{L}\p{M}'’-]*+[.,;:!?"”)]*+ | \d++) (?:\s++|$) ){3,} | .*\p{Lo}{2}.*"""
)
_INITIAL = regex.compile(r"(?:<\d+>)*+\K\p{P}*+[\p{L}\p{N}]\p{M}*+")


class Paragraph:
    """`drop_cap` is the paragraph before it, if that holds its first letter."""

    def __init__(self, element: Element, drop_cap: "Paragraph | None" = None) -> None:
        self._drop_cap = drop_cap
        self._element = element
        self._fragments = Fragments(element)
        self._prefix = f"{element.prefix}:" if element.prefix else ""
        self._properties = element.find(sibling_tag(element, "pPr"))
        style, frame = element.find("{*}pPr/{*}pStyle"), element.find("{*}pPr/{*}framePr")
        self.style = "" if style is None else _value(style, "val")
        self.is_drop_cap = frame is not None and _value(frame, "dropCap") in ("drop", "margin")
        runs = _with_fields(list(self._runs(element)))
        self.text = "".join(piece.text for piece, _ in runs)
        if drop_cap:
            first = next((formatting for _, formatting in runs if formatting), None)
            runs.insert(0, (Piece("text", drop_cap.text), first))
        self._usual = base_formatting(runs)
        runs = with_lone_pieces(runs, self._usual, self._shown_as)
        self._pieces = with_formatting(runs, self._usual)
        self.sentence = compose(self._pieces)

    def write(self, change: Change) -> None:
        assert self.sentence
        text, tags = change.text, change.segment.tags
        if self._drop_cap:
            initial = _INITIAL.match(text)
            self._drop_cap.set_text(initial[0] if initial else "")
            text = text[: initial.start()] + text[initial.end() :] if initial else text
        code = serialise_runs(self._pieces, self.sentence, text, tags, self._usual, self._run)
        kept = [] if self._properties is None else [self._properties]
        self._element[:] = [*kept, *self._fragments.parse(code)]

    def set_text(self, text: str) -> None:
        for place, one in enumerate(self._element.iter("{*}t")):
            one.text = "" if place else text

    def _run(self, properties: str, text: str) -> str:
        w = self._prefix
        signs = {"\t": f"<{w}tab/>", "\n": f"<{w}br/>"}
        content = "".join(
            signs.get(part) or f'<{w}t xml:space="preserve">{quote(part)}</{w}t>'
            for part in regex.split(r"([\t\n])", text)
            if part
        )
        return f"<{w}r>{properties}{content}</{w}r>"

    def _runs(self, parent: Element) -> Iterator[Run]:
        for child in parent:
            name = local_name(child)
            if name == "r" and child.prefix == self._element.prefix:
                yield from self._content(child)
            elif name in _WRAPPERS or (
                name == "fldSimple"
                and _is_worded(_value(child, "instr"), "".join(child.itertext()))
            ):
                yield from self._wrapped(child, name)
            elif name not in _DROPPED and not name.endswith("Pr"):
                field = "".join(child.itertext()).strip() if name == "fldSimple" else ""
                shown, code = field or _SHOWN_AS.get(name, ""), self._fragments.whole(child)
                yield Piece("alone", shown, code, name, field or name), None

    def _wrapped(self, element: Element, name: str) -> Iterator[Run]:
        start, end = self._fragments.edges(element)
        start += "".join(
            self._fragments.whole(one) for one in element if local_name(one).endswith("Pr")
        )
        if (content := element.find(sibling_tag(element, "sdtContent"))) is not None:
            inner = self._fragments.edges(element := content)
            start, end = start + inner[0], inner[1] + end
        yield Piece("open", "", start, name, _WRAPPERS.get(name, "field")), None
        yield from self._runs(element)
        yield Piece("close", "", end, name), None

    def _content(self, run: Element) -> Iterator[Run]:
        formatting = Formatting.of(run.find(sibling_tag(run, "rPr")), self._fragments)
        w = self._prefix
        for child in run:
            name = local_name(child)
            if name in ("t", "noBreakHyphen"):
                text = (child.text or "").replace("\n", " ") if name == "t" else "\u2011"
                for one in text_pieces(text):
                    yield Piece("text", one.text, self._run(formatting.code, one.text)), formatting
            elif name == "ruby":  # its reading aid is no use in another language
                for base in child.iterfind("{*}rubyBase"):
                    yield from self._runs(base)
            elif name not in _DROPPED:
                code = f"<{w}r>{formatting.code}{self._fragments.whole(child)}</{w}r>"
                inline = name == "drawing" and any(local_name(one) == "inline" for one in child)
                hint = {"fldChar": _value(child, "fldCharType"), "instrText": child.text}.get(name)
                shown = WORD if inline else _SHOWN_AS.get(name, "")
                yield Piece("alone", shown, code, name, hint or name), None

    def _shown_as(self, formatting: Formatting, text: str) -> str | None:
        """Of a ruled blank, a raised number, or code in a sentence."""
        if text.isspace():
            return " " if len(text) > 2 else None
        if "vertAlign superscript" in formatting.features and not has_words(text):
            return ""
        # A style says that it is code. A typewriter's font may only be emphasis.
        typed = formatting.is_monospace and not self._usual.is_monospace
        if typed and not _PLAIN_WORDS.fullmatch(text.strip()):
            return text.strip()
        return text.strip() if formatting.is_code and not self._usual.is_code else None


def _with_fields(runs: Sequence[Run]) -> list[Run]:
    """A field becomes one piece, or a pair around its words."""
    result: list[Run] = []
    begun: list[int] = []
    for piece, formatting in runs:
        result.append((piece, formatting))
        if piece.name == "fldChar" and piece.hint == "begin":
            begun.append(len(result) - 1)
        elif piece.name == "fldChar" and piece.hint == "end" and begun:
            field = result[(start := begun.pop()) :]
            kinds = [one.kind for one, _ in field]
            if kinds.count("open") == kinds.count("close"):
                result[start:] = _field(field)
    return result


def _field(runs: Sequence[Run]) -> list[Run]:
    pieces = [piece for piece, _ in runs]
    order = "".join(piece.hint for piece in pieces if piece.name == "instrText").strip()
    shown = next((n + 1 for n, one in enumerate(pieces) if one.hint == "separate"), None)
    text = "".join(piece.text for piece in pieces).strip()
    if shown and (order.startswith("HYPERLINK") or _is_worded(order, text)):
        start = Piece("open", "", "".join(piece.code for piece in pieces[:shown]), "field", order)
        return [
            (start, None),
            *runs[shown:-1],
            (replace(pieces[-1], kind="close", name="field"), None),
        ]
    return [(Piece("alone", text, "".join(piece.code for piece in pieces), hint=order), None)]


def _is_worded(order: str, text: str) -> bool:
    return not _COMPUTED.match(order) and has_words(text) and len(text) > 2


def _value(element: Element, name: str) -> str:
    return str(element.get(sibling_tag(element, name), ""))
