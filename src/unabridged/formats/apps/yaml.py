"""YAML catalogues, as Rails, Symfony and Hugo use. Layout, comments and anchors stay."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import regex
import yaml

from unabridged.errors import InputError
from unabridged.formats import yaml_scalars
from unabridged.formats.apps.entries import Catalogue, Form, Value, read_text
from unabridged.formats.catalogue.json_tree import MAX_DEPTH
from unabridged.formats.catalogue.plurals import CATEGORIES
from unabridged.formats.catalogue.settings import is_plain_configuration, is_prose
from unabridged.formats.document import (
    BOM,
    Document,
    InputFile,
    Passage,
    Span,
    UnsupportedFormat,
    newline_of,
)
from unabridged.text.languages import Language

_LOCALE = regex.compile(r"[a-z]{2}(?:[-_](?:[A-Z][A-Za-z]{1,3}|[0-9]{3})){0,2}")
_STARTS_WITH_LOCALE = regex.compile(r"""(?m)^["']?[a-z]{2}(?:-\w+)?["']?:\s*$""")
_PROPERTIES = regex.compile(r"(?:[&!]\S*+(?:\s++|#[^\r\n]*+)++)*+")
_COMMENTS_ABOVE = regex.compile(r"(?r)[\r\n](?:[ \t]*#([^\r\n]*)(?:\r\n?|\n))+[ \t]*\Z")
_COMMENT_BESIDE = regex.compile(r"[ \t]++#([^\r\n]*+)")
# libyaml allows a tab on the empty lines after a string only if that has no quotes.
_TABBED_LINES = regex.compile(r"(?:[ \t]*+(?:[\r\n] *+)++\t[ \t]*+(?=[\r\n]|\Z))*+")
_SYMBOL = regex.compile(r":\S+")


@dataclass(slots=True)
class _Node:
    name: str
    """Its key, or its place in a list."""
    label: Span
    """Where the key stands."""
    above: str = ""
    span: Span = (0, 0)
    """Of its value. Only a string's start is known."""
    text: str | None = None
    """Of a string."""
    style: str = ""
    """A string's quote or block sign, or `{` or `[` for a mapping or a list."""
    is_flow: bool = False
    has_anchor: bool = False
    children: list["_Node"] = field(default_factory=list)


def read(file: InputFile) -> Document:
    text, encoding = read_text(file)
    catalogue = Catalogue(file, text, encoding)
    documents = _parse(file, text)
    reader = _Reader(file, text, catalogue)
    roots = [one for document in documents for one in document.children]
    if locales := _locales(file, roots):
        reader.add_locale(roots, locales)
        return catalogue.document(nests_by_indent=True)
    values = (pair for document in documents for pair in _values(document, ""))
    reader.settings = is_plain_configuration(file, values)
    for number, document in enumerate(documents, 1):
        reader.add(document, str(number) * (number > 1))
    return catalogue.document(nests_by_indent=True)


class _Reader:
    def __init__(self, file: InputFile, text: str, catalogue: Catalogue) -> None:
        self._file, self._text, self._catalogue = file, text, catalogue
        self._newline = newline_of(text)
        self._keys = set(file.keys)
        self.settings = False

    def add_locale(self, roots: list[_Node], locales: list[Language]) -> None:
        """Rails names the language in the top key, which becomes the target's."""
        file, pairs = self._file, list(zip(roots, locales, strict=True))
        own = [root for root, one in pairs if one == file.source]
        own = own or [root for root, one in pairs if one.is_like(file.source)][:1]
        own = own or roots[:1] * bool(file.keys)
        if not own:
            held, wanted = locales[0].names_beside(file.source)
            raise UnsupportedFormat(f"{file.name}: this is {held}, not {wanted}; name its source")
        for root, language in pairs:
            if any(root is one for one in own):
                plain = self._text[root.label[0]] not in "\"'"
                label = yaml_scalars.quoted(plain, str(file.target))
                self._catalogue.labels.append((*root.label, label))
                self.add(root, "")
            elif language == file.target:
                raise UnsupportedFormat(
                    f"{file.name}: it holds {root.name} already; give each language its own file"
                )
            else:
                texts = " ".join(filter(None, (text for _, text in _values(root, ""))))
                self._catalogue.kept.append(Passage(root.name, texts, "another language"))

    def add(self, node: _Node, key: str, in_list: bool = False) -> None:
        forms = self._forms(node, key)
        if forms:
            self._catalogue.add_plural(forms, "," * node.is_flow)
        for child in node.children:
            path = f"{key}.{child.name}" if key else child.name
            if node.style == "{" and not node.is_flow:
                self._catalogue.place(path, (child.label[0], child.span[1]), key)
            if child.name in forms or self._add_reshaped(child, path):
                continue
            if child.text is None:
                self.add(child, path, node.style == "[")
            # Hugo lists its messages by id, and Ruby's symbols name other keys.
            elif (
                (self.settings and not is_prose(child.text))
                or (in_list and child.name == "id")
                or (not child.style and _SYMBOL.fullmatch(child.text))
            ):
                self._catalogue.kept.append(Passage(path, child.text, "a setting"))
            else:
                self._catalogue.add(self._value(child, path))

    def _add_reshaped(self, node: _Node, key: str) -> bool:
        """In an output, a translator may give plural forms for one string, or one for them all."""
        if node.text is None:
            own = [one for one in node.children if one.name == "other" and key in self._keys]
            values = [self._value(one, key) for one in own]
        else:
            keys = (f"{key}.{label}" for label in CATEGORIES)
            values = [self._value(node, one) for one in keys if one in self._keys]
        for value in values:
            self._catalogue.add(value)
        return bool(values)

    def _forms(self, node: _Node, key: str) -> dict[str, Form]:
        """Its plural forms. With no count and other keys beside them, they may be choices."""
        own = {one.name: one for one in node.children if one.name in CATEGORIES}
        counted = any("count" in (one.text or "").lower() for one in own.values())
        if (
            self.settings
            or not (counted or len(node.children) == len(own) > 1)
            or any(one.text is None or one.has_anchor for one in own.values())
        ):
            return {}
        return {
            label: Form(
                self._value(one, f"{key}.{label}" if key else label, node.above),
                (one.label[0], one.span[1]),
                one.label,
            )
            for label, one in own.items()
        }

    def _value(self, node: _Node, key: str, outer_note: str = "") -> Value:
        beside = _COMMENT_BESIDE.match(self._text, node.span[1])
        note = "\n".join(filter(None, [outer_note, node.above, beside and beside[1].strip()]))
        text = node.text or ""
        if node.style not in ("|", ">"):
            return Value(key, node.span, text, yaml_scalars.WRITERS[node.style], note)
        write = partial(yaml_scalars.block, self._text[slice(*node.span)], self._newline)
        return Value(key, node.span, text.rstrip("\n"), write, note)


def _locales(file: InputFile, roots: list[_Node]) -> list[Language]:
    """The languages of the top keys. Empty unless they all name one."""
    found = []
    for root in roots:
        language = Language.find(root.name) if root.style == "{" else None
        if not language or not (_LOCALE.fullmatch(root.name) or language == file.source):
            return []
        found.append(language)
    return found


def _values(node: _Node, key: str) -> Iterator[tuple[str, str | None]]:
    for child in node.children:
        name = child.name if node.style == "{" else key
        yield from _values(child, name) if child.children else [(name, child.text)]


def _parse(file: InputFile, text: str) -> list[_Node]:
    try:
        return _documents(file.name, text)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        line = f", line {mark.line + 1}" if mark else ""
        # In a folder it may well be a template, as Helm's and Ansible's are.
        is_other = file.in_folder and not _STARTS_WITH_LOCALE.search(text)
        raise (UnsupportedFormat if is_other else InputError)(
            f"{file.name}{line}: this is not YAML ({problem or 'a control character'}); mend it"
        ) from None


def _documents(name: str, text: str) -> list[_Node]:
    """From the parser's events, so that no alias is expanded and no object is made."""
    shift, done = len(text) - len(text.lstrip(BOM)), 0
    parents, waiting = [_Node("", (0, 0), style="[")], None
    for event in yaml.parse(text[shift:], getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.CollectionEndEvent):
            closed = parents.pop()
            is_open = closed.children and not closed.is_flow
            last = closed.children[-1].span[1] if is_open else event.end_mark.index + shift
            closed.span = 0, last
            # Only a collection that is itself a key has no end to its label yet.
            waiting = closed if not closed.label[1] and parents[-1].style == "{" else None
        if not isinstance(event, yaml.NodeEvent):
            continue
        start, end = event.start_mark.index + shift, event.end_mark.index + shift
        parent = parents[-1]
        is_key = parent.style == "{" and waiting is None
        if waiting is None:
            comments = _COMMENTS_ABOVE.search(text, max(0, done - 1), start)
            above = "\n".join(map(str.strip, comments.captures(1)[::-1])) if comments else ""
            node = _Node("" if is_key else str(len(parent.children)), (start, 0), above)
        else:
            node, waiting = waiting, None
            node.label, node.children = (node.label[0], node.label[1] or start), []
        if not is_key:
            parent.children.append(node)
        if isinstance(event, yaml.CollectionStartEvent):
            node.style = "{" if isinstance(event, yaml.MappingStartEvent) else "["
            node.is_flow = bool(event.flow_style)
            parents.append(node)
            if len(parents) > MAX_DEPTH:
                raise InputError(f"{name}: nested over {MAX_DEPTH} deep; flatten it")
            continue
        node.span = start, start + len(text[start:end].rstrip())
        if is_key:
            node.name, node.label, waiting = getattr(event, "value", ""), (start, end), node
        elif isinstance(event, yaml.ScalarEvent) and yaml_scalars.is_text(event):
            start = _PROPERTIES.match(text, start, end).end()
            last = start + len(text[start:end].rstrip(" \t\r\n"))
            node.span = start, last if event.style else _TABBED_LINES.match(text, last).end()
            node.text, node.style = event.value, event.style or ""
            node.has_anchor = bool(event.anchor)
        done = end
    return parents[0].children
