"""DOCX: the paragraphs of the body, tables, text boxes, headers, footers, notes and comments."""

import io
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex
from docx.opc.pkgreader import PackageReader

from unabridged.formats import markup
from unabridged.formats.document import Change, Changes, Document, InputFile
from unabridged.formats.inline import WORD, Piece, compose, text_pieces
from unabridged.formats.office.ooxml import (
    CODE,
    FORMAT_END,
    Archive,
    Formatting,
    Run,
    base_formatting,
    serialise_runs,
    with_formatting,
)
from unabridged.formats.segment import has_words
from unabridged.formats.xml_fragments import Fragments, quote, sibling_tag
from unabridged.text.xml import Element, Tree, local_name

_STORIES = ("document.main", "footnotes", "endnotes", "header", "footer", "comments")
_WRAPPERS = {"hyperlink": "link", "ins": "insertion", "moveTo": "insertion"} | dict.fromkeys(
    ("smartTag", "customXml", "sdt", "sdtContent", "dir", "bdo"), "control"
)
# Word works these out again.
_DROPPED = {"proofErr", "lastRenderedPageBreak", "softHyphen", "rPr", "pPr"}
_SHOWN_AS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n"} | dict.fromkeys(
    ("sym", "oMath", "object", "ruby"), WORD
)
_RANGE = regex.compile(r"bookmark|commentRange|perm|fldChar|instrText|move\w+Range")


def read(file: InputFile) -> Document:
    archive = Archive(file.name, file.data, "DOCX")
    with archive.readable():
        package = PackageReader.from_file(io.BytesIO(file.data))  # type: ignore[no-untyped-call]
        types = {part.membername: kind for part, kind, _, _ in package.iter_sparts()}
        by_story = [
            sorted(p for p, kind in types.items() if kind.endswith(f"ml.{story}+xml"))
            for story in _STORIES
        ]
        parts = [by_story[0][0], *itertools.chain(*by_story[1:])]
    segments, places = [], []
    for part in parts:
        story = part.rpartition("/")[2].removesuffix(".xml")
        for number, element in enumerate(_paragraphs(archive.tree(part))):
            paragraph = _Paragraph(element)
            if paragraph.sentence and not CODE.search(paragraph.style):
                key = f"{story}, paragraph {number + 1}".removeprefix("document, ")
                segments.append(paragraph.sentence.segment(key, paragraph.style))
                places.append((part, number))

    def write(changes: Changes) -> bytes:
        edits = [
            (at, one)
            for at, one in zip(places, changes, strict=True)
            if one and one.text != one.segment.source
        ]
        trees = {part: archive.tree(part) for part in {part for (part, _), _ in edits}}
        paragraphs = {part: _paragraphs(tree) for part, tree in trees.items()}
        # A text box lies inside the paragraph that anchors it, so it is written first.
        for (part, number), change in reversed(edits):
            _Paragraph(paragraphs[part][number]).write(change)
        return archive.with_parts(trees)

    return Document(file.name, segments, write)


def _paragraphs(tree: Tree) -> list[Element]:
    return list(tree.iter(sibling_tag(tree.getroot(), "p")))


class _Paragraph:
    def __init__(self, element: Element) -> None:
        self._element = element
        self._fragments = Fragments(element)
        self._prefix = f"{element.prefix}:" if element.prefix else ""
        self._properties = element.find(sibling_tag(element, "pPr"))
        styles = (
            []
            if self._properties is None
            else self._properties.findall(sibling_tag(element, "pStyle"))
        )
        self.style = "".join(_value(style, "val") for style in styles)
        runs = _with_fields(list(self._runs(element)))
        self._usual = base_formatting(runs)
        self._pieces = with_formatting(self._with_code(runs), self._usual)
        self.sentence = compose(self._pieces)

    def write(self, change: Change) -> None:
        sentence = self.sentence
        assert sentence is not None
        # Of the tags that a reviewer added in another file, only formatting means anything here.
        added = [
            tag
            if tag.closing == FORMAT_END
            else tag.model_copy(update={"opening": "", "closing": ""})
            for tag in change.segment.tags[len(sentence.tags) :]
        ]
        # The ends of bookmarks and comments must stay in their order.
        ranged = {
            n
            for n, owner in enumerate(sentence.owners, 1)
            if _RANGE.match(self._pieces[owner].name)
        }
        numbers = iter(sorted(ranged & {mark.number for mark in markup.marks(change.text)}))
        text = markup.TAG.sub(
            lambda at: f"<{next(numbers)}/>" if int(at[2]) in ranged else at[0], change.text
        )
        before, after = self._pieces[: sentence.first], self._pieces[sentence.end :]
        code = serialise_runs(before, text, [*sentence.tags, *added], after, self._usual, self._run)
        kept = [] if self._properties is None else [self._properties]
        self._element[:] = [*kept, *self._fragments.parse(code)]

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
            elif name in _WRAPPERS:
                yield from self._wrapped(child, name)
            elif name not in _DROPPED and not name.endswith("Pr"):
                field = "".join(child.itertext()).strip() if name == "fldSimple" else ""
                yield (
                    Piece(
                        "alone",
                        field or _SHOWN_AS.get(name, ""),
                        self._fragments.whole(child),
                        name,
                        field or name,
                    ),
                    None,
                )

    def _wrapped(self, element: Element, name: str) -> Iterator[Run]:
        start, end = self._fragments.edges(element)
        start += "".join(
            self._fragments.whole(one) for one in element if local_name(one).endswith("Pr")
        )
        if (content := element.find(sibling_tag(element, "sdtContent"))) is not None:
            inner = self._fragments.edges(element := content)
            start, end = start + inner[0], inner[1] + end
        yield Piece("open", "", start, name, _WRAPPERS[name]), None
        yield from self._runs(element)
        yield Piece("close", "", end, name), None

    def _content(self, run: Element) -> Iterator[Run]:
        formatting = Formatting.of(run.find(sibling_tag(run, "rPr")), self._fragments)
        w = self._prefix
        for child in run:
            name = local_name(child)
            if name in ("t", "noBreakHyphen"):
                for piece in text_pieces(child.text or "" if name == "t" else "\u2011"):
                    yield (
                        Piece(
                            "text",
                            piece.text.replace("\n", " "),
                            self._run(formatting.code, piece.text.replace("\n", " ")),
                        ),
                        formatting,
                    )
            elif name not in _DROPPED:
                code = f"<{w}r>{formatting.code}{self._fragments.whole(child)}</{w}r>"
                inline = name == "drawing" and any(local_name(one) == "inline" for one in child)
                hint = {"fldChar": _value(child, "fldCharType"), "instrText": child.text}.get(name)
                yield (
                    Piece(
                        "alone",
                        WORD if inline else _SHOWN_AS.get(name, ""),
                        code,
                        name,
                        hint or name,
                    ),
                    None,
                )

    def _with_code(self, runs: Sequence[Run]) -> list[Run]:
        """Make lone pieces of code in a sentence, of raised numbers and of ruled blanks."""
        result: list[Run] = []
        for _, group in itertools.groupby(runs, lambda run: run[1] and run[1].features):
            own = list(group)
            formatting, text = own[0][1], "".join(piece.text for piece, _ in own)
            shown = self._shown_as(formatting, text) if formatting else None
            if shown is not None:
                words = [n for n, (piece, _) in enumerate(own) if piece.text.strip()]
                core = slice(words[0], words[-1] + 1) if words else slice(None)
                code = "".join(piece.code for piece, _ in own[core])
                own[core] = [(Piece("alone", shown, code, hint=text.strip() or "blank"), None)]
            result += own
        return result

    def _shown_as(self, formatting: Formatting, text: str) -> str | None:
        if formatting.features == self._usual.features:
            return None
        if text.isspace():
            return " " if len(text) > 2 else None
        if "vertAlign superscript" in formatting.features and not has_words(text):
            return ""
        return text.strip() if formatting.is_code and not self._usual.is_code else None


def _with_fields(runs: Sequence[Run]) -> list[Run]:
    """A field becomes one piece, or a pair if it is a link."""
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
    if shown and order.startswith("HYPERLINK"):
        start = Piece("open", "", "".join(piece.code for piece in pieces[:shown]), "field", order)
        return [
            (start, None),
            *runs[shown:-1],
            (replace(pieces[-1], kind="close", name="field"), None),
        ]
    text = "".join(piece.text for piece in pieces).strip()
    return [(Piece("alone", text, "".join(piece.code for piece in pieces), hint=order), None)]


def _value(element: Element, name: str) -> str:
    return str(element.get(sibling_tag(element, name), ""))
