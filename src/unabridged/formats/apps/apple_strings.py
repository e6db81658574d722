"""Apple's `.strings`: `"key" = "value";`, with a comment before each."""

import regex

from unabridged.errors import InputError
from unabridged.formats.apps.entries import Catalogue, Value, printf_syntax, read_text
from unabridged.formats.document import LINE_END, Document, InputFile, Lines, with_pairs_joined

_PARTS = r"""(?(DEFINE)
    (?P<remark> (?>/\*.*?\*/) | //[^\r\n]*+ )
    (?P<gap> (?: \s++ | (?&remark) )*+ )
    (?P<string> "(?:[^"\\]++|\\.)*+" | '(?:[^'\\]++|\\.)*+' | (?:[\w$:.-]++|/(?![/*]))++ ) )"""
_GAP = regex.compile(r"(?sx) (?: [\s\ufeff{}]++ | (?P<comment>(?&remark)) )*+" + _PARTS)
_ENTRY = regex.compile(
    r"""(?sx) (?P<key>(?&string)) (?&gap) (?: = (?&gap) (?P<value>(?&string)) (?&gap) )? (?P<end>;)
    (?: [ \t]*+ (?P<comment>(?&remark)) (?=[ \t]*+(?:[\r\n]|$)) )?"""
    + _PARTS
)
_ESCAPE = regex.compile(r"(?s)\\(?:[Uu]([0-9a-fA-F]{1,4})|([0-7]{1,3})|(.))")
_SIGNS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_CODES = str.maketrans({"\\": "\\\\", '"': '\\"'} | {v: f"\\{k}" for k, v in _SIGNS.items()})
_NO_COMMENT = "No comment provided by engineer."


def read(file: InputFile) -> Document:
    if file.data.lstrip().startswith((b"bplist", b"<?xml")):
        raise InputError(f"{file.name}: it is compiled; translate the one in the app's sources")
    text, encoding = read_text(file)
    catalogue = Catalogue(file, text, encoding)
    gap = _GAP.match(text)
    while gap.end() < len(text):
        if not (entry := _ENTRY.match(text, gap.end())):
            raise InputError(
                f'{file.name}, {Lines(text).key(gap.end())}: this is not "key" = "value"; check '
                "its quotes and its semicolon"
            )
        comments = [*gap.captures("comment")[-1:], *entry.captures("comment")]
        note = " ".join(" ".join(one.strip("/*") for one in comments).split())
        key, value = _unquoted(entry["key"]), _unquoted(entry["value"] or entry["key"])
        catalogue.place(key, (entry.start(), entry.end("end")))
        # A key that stands alone is its own value.
        span = entry.span("value") if entry["value"] else (entry.end("key"),) * 2
        enclose = _quoted if entry["value"] else _assigned
        syntax = printf_syntax(value, "objc")
        catalogue.add(Value(key, span, value, enclose, note.replace(_NO_COMMENT, ""), syntax))
        gap = _GAP.match(text, entry.end())
    return catalogue.document()


def _unquoted(code: str) -> str:
    def character(found: regex.Match) -> str:
        if found[3]:
            return str(_SIGNS.get(found[3], found[3]))
        return chr(int(found[1], 16) if found[1] else int(found[2], 8))

    text = _ESCAPE.sub(character, LINE_END.sub("\n", code[1:-1] if code[0] in "\"'" else code))
    return with_pairs_joined(text)


def _quoted(text: str) -> str:
    return f'"{text.translate(_CODES)}"'


def _assigned(text: str) -> str:
    return f" = {_quoted(text)}"
