"""Java's `.properties`, as `java.util.Properties` reads them and `MessageFormat` fills them in."""

from collections.abc import Iterator
from functools import partial

import regex

from unabridged.errors import InputError
from unabridged.formats.apps.entries import Catalogue, Value, read_text
from unabridged.formats.catalogue.settings import is_plain_configuration, is_prose
from unabridged.formats.document import Document, InputFile, Lines, Passage, Span, with_pairs_joined
from unabridged.formats.segment import has_words

_LINE = regex.compile(
    r"""(?sx) \ufeff? (?&gap)
    (?: [\#!] (?P<comment>[^\r\n]*+)
      | (?P<key> (?: [^\\=:\ \t\f\r\n]++ | (?&wrap) | \\.? )*+ ) (?&gap) [=:]? (?&gap)
        (?P<value> (?: [^\\\r\n]++ | (?&wrap) | \\.? )*+ ) )
    (?: \r\n? | \n | \Z )
    (?(DEFINE) (?P<wrap> \\(?:\r\n?|\n)[\ \t\f]*+ ) (?P<gap> (?:[\ \t\f]++|(?&wrap))*+ ) )"""
)
_WRAP = regex.compile(r"\\(?:\r\n?|\n)[ \t\f]*+|(\\\\)")
_ESCAPE = regex.compile(r"(?s)\\(?:u(?P<number>[0-9a-fA-F]{4})|(?P<sign>.?))")
_SIGNS = {"t": "\t", "n": "\n", "f": "\f", "r": "\r"}
_CODES = str.maketrans({"\\": "\\\\"} | {sign: f"\\{code}" for code, sign in _SIGNS.items()})
_ARGUMENT = regex.compile(r"\{\d|\w''\w")
_CHOICE = regex.compile(r"\{\s*+\d++\s*+,\s*+choice\s*+,((?:[^{}]++|\{[^{}]*+\})*+)\}")
_PRINTF = regex.compile(r"(?<![\d%])%(?:\d+\$)?[,\d.]*+[sdf](?![a-z])")


def read(file: InputFile) -> Document:
    text, encoding = read_text(file, file.encoding)
    catalogue = Catalogue(file, text, encoding)
    entries = list(_entries(file.name, text))
    settings = is_plain_configuration(
        file, ((key, value) for key, _, _, value, _ in entries if value)
    )
    # Java read these files as Latin-1 until version 9, and Properties.load still does.
    is_unicode = encoding.lower().startswith("utf") and not all(
        text[start:end].isascii() for _, _, (start, end), _, _ in entries
    )
    enclosers = [partial(_escaped, is_unicode, doubled) for doubled in (False, True)]
    for key, start, span, value, note in entries:
        catalogue.place(key, (start, span[1]))
        if settings and not is_prose(value):
            catalogue.kept.append(Passage(key, value, "a setting"))
            continue
        # A lone apostrophe quotes what follows it, or else shows that MessageFormat is not used.
        is_format = bool(_ARGUMENT.search(value))
        doubled = is_format and "'" not in value.replace("''", "")
        syntax = "java-printf" if _PRINTF.search(value) and not is_format else ""
        syntax = "message-format" if doubled else "java" if is_format else syntax
        value = value.replace("''", "'") if doubled else value
        catalogue.add(Value(key, span, value, enclosers[doubled], note, syntax))
        catalogue.left_out += [
            Passage(key, words, "a choice of words in {0,choice}")
            for choice in _CHOICE.findall(value)
            if has_words(words := regex.sub(r"(?:^|\|)[^|#<≤]*+[#<≤]", " ", choice).strip(), "")
        ]
    return catalogue.document()


def _entries(name: str, text: str) -> Iterator[tuple[str, int, Span, str, str]]:
    """Each key and its start, its value's span and text, and the comment just above it."""
    comments: list[str] = []
    for line in _LINE.finditer(text):
        if line["comment"] is not None:
            comments.append(line["comment"].strip("# \t"))
            continue
        if line["key"] or line["value"]:
            try:
                key, value = _unescaped(line["key"]), _unescaped(line["value"])
            except ValueError:
                raise InputError(
                    f"{name}, {Lines(text).key(line.start())}: \\u needs four hexadecimal digits; "
                    "write a backslash as \\\\"
                ) from None
            note = "\n".join(filter(None, comments))
            yield key, line.start("key"), line.span("value"), value, note
        comments = []


def _unescaped(code: str) -> str:
    def character(found: regex.Match) -> str:
        if found["sign"] == "u":
            raise ValueError
        sign = found["sign"]
        return chr(int(found["number"], 16)) if sign is None else str(_SIGNS.get(sign, sign))

    text = _ESCAPE.sub(character, _WRAP.sub(r"\1", code))
    return with_pairs_joined(text)


def _escaped(is_unicode: bool, doubled: bool, text: str) -> str:
    code = (text.replace("'", "''") if doubled else text).translate(_CODES)
    code = "\\" * code.startswith((" ", "=", ":")) + code
    return code if is_unicode else regex.sub(r"[^ -~]", _as_numbers, code)


def _as_numbers(found: regex.Match) -> str:
    return "".join(f"\\u{unit}" for unit in found[0].encode("utf-16-be").hex(" ", 2).split())
