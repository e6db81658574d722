"""A paragraph of OpenDocument as one tagged sentence."""

import itertools
from collections.abc import Iterator, Sequence

import regex

from unabridged.formats import markup
from unabridged.formats.document import Change, Passage
from unabridged.formats.inline import WORD, Piece, compose, text_pieces
from unabridged.formats.office.odf_styles import OFFICE, TEXT, Styles
from unabridged.formats.office.parts import Found, Unit
from unabridged.formats.office.runs import (
    CODE,
    Formatting,
    Run,
    base_formatting,
    is_typed_code,
    own_tags,
    serialise_runs,
    with_formatting,
)
from unabridged.formats.segment import has_words
from unabridged.formats.xml_fragments import Fragments, quote
from unabridged.text.xml import Element, local_name

_WRAPPERS = {"a": "link", "meta": "field", "meta-field": "field"}
_SHOWN_AS = {"tab": "\t", "line-break": "\n", "s": " "}
_SPACE = regex.compile(r"[ \t\r\n]+")
_RANGE = regex.compile(r".*-(?:start|end)|annotation")
_PLAIN = Formatting(frozenset(), "")


def paragraph_units(key: str, element: Element, styles: Styles, running: bool = True) -> Found:
    """A `text:p` or `text:h`. Notes and frames in it are lone tags, and are read on their own."""
    fragments = Fragments(element)
    reader = _Runs(element, styles, fragments)
    runs = list(reader.runs(element, _PLAIN))
    text = "".join(piece.text for piece, _ in runs)
    own = styles.features(element)
    usual = base_formatting(runs)
    pieces = with_formatting(_with_code(runs, usual), usual)
    is_code = any(map(CODE.search, own)) or usual.is_code
    fonts = [" ".join(own | one.features) for piece, one in runs if one and piece.text.strip()]
    if is_code or is_typed_code(text, fonts) or not (sentence := compose(pieces)):
        yield Passage(key, text, "code, or a field that is filled in")
        return

    def write(change: Change) -> None:
        # The ends of bookmarks, comments and tracked changes must stay in their order.
        owners = enumerate(sentence.owners, 1)
        ranged = {n for n, owner in owners if _RANGE.fullmatch(pieces[owner].name)}
        numbers = iter(sorted(ranged & {mark.number for mark in markup.marks(change.text)}))
        new = markup.TAG.sub(
            lambda at: f"<{next(numbers)}/>" if int(at[2]) in ranged else at[0], change.text
        )
        before, after = pieces[: sentence.first], pieces[sentence.end :]
        code = serialise_runs(before, new, own_tags(sentence, change), after, usual, reader.run)
        content = fragments.parse(code)
        element.text, element[:] = content.text, list(content)
        element.getparent().attrib.pop(f"{OFFICE}string-value", None)  # it would overrule the text

    yield Unit(sentence.segment(key, running=running), write)


class _Runs:
    """Spans are flattened: the code of a formatting is the start tags of all that hold it."""

    def __init__(self, paragraph: Element, styles: Styles, fragments: Fragments) -> None:
        self._styles, self._fragments = styles, fragments
        self._prefix = f"{paragraph.prefix}:" if paragraph.prefix else ""
        self._after_space = True

    def runs(self, parent: Element, formatting: Formatting) -> Iterator[Run]:
        yield from self._text(parent.text, formatting)
        for child in parent:
            name = local_name(child) if str(child.tag).startswith(TEXT) else ""
            if name == "span":
                features = formatting.features | self._styles.features(child)
                code = formatting.code + self._fragments.edges(child)[0]
                yield from self.runs(child, Formatting(features, code))
            elif name in _WRAPPERS:
                start, end = self._fragments.edges(child)
                yield Piece("open", "", start, name, _WRAPPERS[name]), None
                yield from self.runs(child, formatting)
                yield Piece("close", "", end, name), None
            elif name == "ruby":  # its reading aid is no use in another language
                for base in child.iterchildren("{*}ruby-base"):
                    yield from self.runs(base, formatting)
            elif name != "soft-page-break" and local_name(child):
                yield self._lone(child, formatting)
            yield from self._text(child.tail, formatting)

    def run(self, spans: str, text: str) -> str:
        """Spaces in a row would be read as one."""
        t = self._prefix
        code = regex.sub(r"(?<= ) ", f"<{t}s/>", quote(text))
        code = code.replace("\t", f"<{t}tab/>").replace("\n", f"<{t}line-break/>")
        return self._within(spans, code)

    def _within(self, spans: str, code: str) -> str:
        return spans + code + f"</{self._prefix}span>" * spans.count("<")

    def _text(self, text: str | None, formatting: Formatting) -> Iterator[Run]:
        text = _SPACE.sub(" ", (text or "").replace("\u00ad", ""))
        for piece in text_pieces(text.lstrip(" ") if self._after_space else text):
            self._after_space = piece.text.endswith(" ")
            yield Piece("text", piece.text, self.run(formatting.code, piece.text)), formatting

    def _lone(self, element: Element, formatting: Formatting) -> Run:
        name = local_name(element)
        code = self._within(formatting.code, self._fragments.whole(element))
        is_inline = element.get(f"{TEXT}anchor-type") == "as-char"
        field = "" if len(element) or name == "number" else (element.text or "").strip()
        shown = _SHOWN_AS.get(name) or field or WORD * is_inline
        self._after_space &= not shown
        if name == "s" and element.get(f"{TEXT}c", "1") == "1":
            return Piece("text", " ", code), formatting
        return Piece("alone", shown, code, name, name), None


def _with_code(runs: Sequence[Run], usual: Formatting) -> list[Run]:
    """Make lone pieces of code in a sentence, and of raised numbers."""
    result: list[Run] = []
    for features, group in itertools.groupby(runs, lambda run: run[1] and run[1].features):
        own = list(group)
        text = "".join(piece.text for piece, _ in own).strip()
        if text and features and features != usual.features:
            is_raised = any(regex.match(r"position (?:super|[1-9])", one) for one in features)
            is_code = any(map(CODE.search, features))
            if is_code or (is_raised and not has_words(text)):
                words = [n for n, (piece, _) in enumerate(own) if piece.text.strip()]
                core = slice(words[0], words[-1] + 1)
                code = "".join(piece.code for piece, _ in own[core])
                own[core] = [(Piece("alone", text * is_code, code, hint=text), None)]
        result += own
    return result
