"""Three-way merge of a catalogue by key, for an output whose order or layout is a person's own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import regex

from unabridged.errors import InputError
from unabridged.formats.document import LINE_END, Document, Outline, newline_of, splice

_WORD = regex.compile(r"\w+")
_LINE_REST = regex.compile(r"[^\r\n]*+")
_BLANK_REST = regex.compile(r"[ \t]*+(?:\r\n?|\n)")
_LINE_START = regex.compile(r"(?r)(?<=^|[\r\n\ufeff])[ \t]*\Z")


def merge_by_key(
    versions: Sequence[bytes], reopen: Callable[[bytes], Document]
) -> tuple[bytes, bool] | None:
    """Of base, ours and theirs: the file, and whether anything of ours gave way.

    None if the format has no outline, or the result would lack a new translation.
    """
    documents = list(map(reopen, versions))
    base, ours, theirs = (one.outline for one in documents)
    if not (base and ours and theirs):
        return None
    data = (merge := _Merge(base, ours, theirs)).file()
    try:
        found = _texts(reopen(data))
    except InputError:
        return None
    return None if _texts(documents[2]) - _texts(documents[0]) - found else (data, merge.lost)


def _texts(document: Document) -> set[tuple[str, str]]:
    return {(one.key, one.source) for one in document.segments}


@dataclass
class _Merge:
    """Ours stays, but for the entries that differ between `base` and `theirs`."""

    base: Outline
    ours: Outline
    theirs: Outline
    lost: bool = False

    def file(self) -> bytes:
        # Of two entries that are added at one place, the deeper belongs to what ends there.
        edits = sorted(self._edits(""), key=lambda edit: (*edit[:2], -_depth(edit[2])))
        return splice(self.ours.text, edits).encode(self.ours.encoding, "xmlcharrefreplace")

    def _edits(self, parent: str) -> Iterator[tuple[int, int, str]]:
        old, own, new = (one.entries.get(parent, {}) for one in (self.base, self.ours, self.theirs))
        previous = next(reversed(list(own)), None)
        for key in new:
            was, now = _code(self.base, parent, key), _code(self.theirs, parent, key)
            previous = key if key in own else previous
            if was == now or previous is None:
                continue
            if key not in own:
                at = _LINE_REST.match(self.ours.text, own[previous][1]).end()
                indent = _indent(self.ours, own[previous][0])
                yield at, at, self._laid_out(f"\n{indent}", now, new[key][0], indent)
            elif key in self.ours.entries and key in self.theirs.entries:
                yield from self._edits(key)
            elif was:
                self.lost |= self._is_edited(parent, key)
                indent = _indent(self.ours, own[key][0])
                yield *own[key], self._laid_out("", now, new[key][0], indent)
        for key in (one for one in own if one in old and one not in new):
            self.lost |= self._is_edited(parent, key)
            start, end = own[key]
            if rest := _BLANK_REST.match(self.ours.text, end):
                start, end = start - len(_indent(self.ours, start)), rest.end()
            yield start, end, ""

    def _is_edited(self, parent: str, key: str) -> bool:
        own, old = (_WORD.findall(_code(one, parent, key)) for one in (self.ours, self.base))
        return not set(own) <= set(old)

    def _laid_out(self, lead: str, code: str, start: int, indent: str) -> str:
        """An entry of theirs with our line ends, and our indentation where that is its nesting."""
        if self.ours.nests_by_indent:
            code = code.replace(f"\n{_indent(self.theirs, start)}", f"\n{indent}")
        return (lead + code).replace("\n", newline_of(self.ours.text))


def _code(outline: Outline, parent: str, key: str) -> str:
    start, end = outline.entries.get(parent, {}).get(key, (0, 0))
    return str(LINE_END.sub("\n", outline.text[start:end]))


def _depth(code: str) -> int:
    return len(code) - len(code.lstrip())


def _indent(outline: Outline, at: int) -> str:
    return str(found[0]) if (found := _LINE_START.search(outline.text, 0, at)) else ""
