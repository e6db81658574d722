"""The entries of a PO file, each with the lines that it was written on.

polib reads and spells the strings. It would lay out the whole file anew, so the lines are kept.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import polib
import regex

from unabridged.errors import InputError
from unabridged.formats.document import Lines

_STRING = regex.compile(
    r'\s*+(msgctxt|msgid_plural|msgid|msgstr(?:\[\d\])?)?\s*+"((?:[^"\\]++|\\.)*+)"\s*'
)
_OBSOLETE = regex.compile(r"#~\s*+(?=[m\"])")
# polib knows none of these escapes, and ends lines at characters that gettext does not.
_RARE_ESCAPE = regex.compile(r"\\(?:\\(*SKIP)(*FAIL)|(a)|([0-7]{1,3})|x([0-9a-fA-F]{1,2}))")
_MASK = {ord(sign): 0xD800 + n for n, sign in enumerate("\0\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029")}
_UNMASK = {mask: sign for sign, mask in _MASK.items()}


@dataclass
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


def read_entries(name: str, lines: Lines) -> list[Entry]:
    entries = list(_split(name, lines.texts))
    for entry in entries:
        _fill(name, entry)
    return entries


def string_lines(strings: Sequence[str], plural: bool) -> list[str]:
    given = {"msgid_plural": "-", "msgstr_plural": dict(enumerate(strings))}
    entry = polib.POEntry(msgid="-", **(given if plural else {"msgstr": strings[0]}))
    return str(entry).replace("\a", "\\a").rstrip("\n").split("\n")[1 + plural :]


def _split(name: str, lines: Sequence[str]) -> Iterator[Entry]:
    entry = None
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
            yield entry
            entry = None
        entry = entry or Entry(number)
        entry.end = number + 1
        entry.obsolete |= bool(old)
        translated = entry.string_lines or keyword.startswith("msgstr")
        own = entry.comments if comment else entry.string_lines if translated else entry.id_lines
        own.append(line)
    if entry and (entry.id_lines or entry.string_lines):
        yield entry


def _fill(name: str, entry: Entry) -> None:
    lines = []
    for line in (*entry.id_lines, *entry.string_lines):
        keyword, string = _STRING.fullmatch(line.removeprefix("#~")).groups("")
        lines.append(f'{keyword} "{_RARE_ESCAPE.sub(_character, string).translate(_MASK)}"')
    # The first entry keeps polib from taking ours for the header, or the text for a path.
    text = 'msgid ""\nmsgstr "A: b"\n\nmsgctxt "-"\n'
    has_context = lines[0].startswith("msgctxt")
    try:
        own = text.removesuffix('msgctxt "-"\n') if has_context else text
        (read,) = polib.pofile(own + "\n".join(lines) + "\n", encoding="utf-8")
        if not entry.string_lines:
            raise ValueError
    except (OSError, ValueError):
        raise InputError(
            f"{name}, line {entry.end}: an entry needs one msgid and then its msgstr; mend it"
        ) from None
    strings = [read.msgstr_plural[n] for n in sorted(read.msgstr_plural)] or [read.msgstr]
    entry.context = read.msgctxt.translate(_UNMASK) if has_context else None
    entry.singular, entry.plural, *entry.strings = (
        string.translate(_UNMASK) for string in (read.msgid, read.msgid_plural, *strings)
    )


def _character(escape: regex.Match) -> str:
    code = 7 if escape[1] else int(escape[2], 8) if escape[2] else int(escape[3], 16)
    return "\\" * (chr(code) in '"\\') + chr(code)
