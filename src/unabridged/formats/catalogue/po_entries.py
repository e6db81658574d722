"""The entries of a PO file, each with the lines that it was written on."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import regex

from unabridged.errors import InputError

_STRING = regex.compile(
    r'\s*+(msgctxt|msgid_plural|msgid|msgstr(?:\[\d\])?)?\s*+"((?:[^"\\]++|\\.)*+)"\s*'
)
_OBSOLETE = regex.compile(r"#~\s*+(?=[m\"])")
_ESCAPE = regex.compile(r"(?:\\(?P<byte>[0-7]{1,3}|x[0-9a-fA-F]{1,2}))++|\\(?P<sign>.)")
_ESCAPED = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_ESCAPES = {ord(sign): f"\\{letter}" for letter, sign in _ESCAPED.items()}
_ORDER = regex.compile(
    r"(?:msgctxt )?msgid (?:msgid_plural )?(?:msgstr|msgstr\[0\](?: msgstr\[\d\])*)"
)
_WIDTH = 76


@dataclass(slots=True)
class Entry:
    first: int
    """The number of its first line, from 0."""
    end: int = 0
    comments: list[str] = field(default_factory=list)
    id_lines: list[str] = field(default_factory=list)
    string_lines: list[str] = field(default_factory=list)
    obsolete: bool = False
    context: str | None = None
    singular: str = ""
    plural: str = ""
    strings: list[str] = field(default_factory=list)

    @property
    def identity(self) -> tuple[str | None, str]:
        return self.context, self.singular

    @property
    def flags(self) -> list[str]:
        return [
            flag.strip() for line in self.marked(",") for flag in line.split(",") if flag.strip()
        ]

    @property
    def reviewed(self) -> bool:
        return all(self.strings) and "fuzzy" not in self.flags

    def marked(self, sign: str) -> list[str]:
        """The text of one kind of comment. Translators' own have the empty sign."""
        return [
            line.strip()[1 + len(sign) :].strip() for line in self.comments if kind_of(line) == sign
        ]

    def lines(self) -> list[str]:
        return [*self.comments, *self.id_lines, *self.string_lines]


def kind_of(comment: str) -> str:
    sign = comment.strip()[1:2]
    return sign.replace("~", "|") if sign in tuple(".:,|~") else ""


def read_entries(name: str, lines: Iterable[str]) -> Iterator[Entry]:
    entry = None
    values: list[list[str]] = []
    """Each keyword of the entry, with the parts of its string."""
    for number, line in enumerate(lines):
        if not line.strip():
            continue
        old = _OBSOLETE.match(line)
        comment = not old and line.lstrip().startswith("#")
        string = None if comment else _STRING.fullmatch(line, old.end() if old else 0)
        if not comment and not string:
            raise InputError(
                f"{name}, line {number + 1}: this is neither a comment nor a quoted PO string; "
                "check its keyword and quotation marks"
            )
        keyword = (string[1] or "") if string else "#"
        if entry and entry.string_lines and keyword in ("#", "msgid", "msgctxt"):
            yield _filled(name, entry, values)
            entry, values = None, []
        entry = entry or Entry(number)
        entry.end = number + 1
        entry.obsolete |= bool(old)
        translated = entry.string_lines or keyword.startswith("msgstr")
        own = entry.comments if comment else entry.string_lines if translated else entry.id_lines
        own.append(line)
        if string:
            values += [[keyword]] if keyword or not values else []
            values[-1].append(_ESCAPE.sub(_character, string[2]))
    if entry and values:
        yield _filled(name, entry, values)


def string_lines(strings: Sequence[str], plural: bool) -> list[str]:
    """`msgstr` as gettext lays it out: on one line, or wrapped below an empty string."""
    lines = []
    for index, string in enumerate(strings):
        keyword = f"msgstr[{index}]" if plural else "msgstr"
        rows = [row.translate(_ESCAPES) for row in regex.findall(r".*\n|.+", string)] or [""]
        if len(rows) > 1 or len(keyword + rows[0]) > _WIDTH:
            wrap = textwrap.TextWrapper(_WIDTH, drop_whitespace=False, break_long_words=False).wrap
            rows = ["", *(part for row in rows for part in wrap(row))]
        lines += [f'{keyword} "{rows[0]}"', *(f'"{row}"' for row in rows[1:])]
    return lines


def _filled(name: str, entry: Entry, values: Sequence[list[str]]) -> Entry:
    if not _ORDER.fullmatch(" ".join(keyword for keyword, *_ in values)):
        raise InputError(
            f"{name}, line {entry.end}: an entry needs one msgid and then its msgstr; mend it"
        )
    given = {keyword: "".join(parts) for keyword, *parts in values}
    if any("\0" in one for one in given.values()):
        raise InputError(f"{name}, line {entry.end}: gettext ends a string at \\0; remove it")
    entry.context, entry.singular = given.pop("msgctxt", None), given.pop("msgid")
    entry.plural = given.pop("msgid_plural", "")
    entry.strings = list(given.values())
    return entry


def _character(escape: regex.Match) -> str:
    if escape["sign"]:
        return _ESCAPED.get(escape["sign"], str(escape[0]))
    codes = escape.captures("byte")
    data = bytes(int(one.lstrip("x"), 16 if one[0] == "x" else 8) % 256 for one in codes)
    return data.decode(errors="replace")
