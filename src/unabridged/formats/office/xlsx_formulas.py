"""Which texts of a workbook its formulas depend on, and the formulas once those are translated.

A formula that only asks whether texts are equal gives the same result if equal texts get equal
translations, and others get others. One that looks inside a text does not, so that text must stay.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

import regex
from openpyxl.utils.cell import column_index_from_string

_TOKEN = regex.compile(
    r"""(?x) "(?P<text>(?:[^"]|"")*+)"
    | (?P<elsewhere>\[\d++\])?
      (?: (?: '(?P<sheets>(?:[^']|'')++)' | (?P<sheets>[\w.]++(?::[\w.]++)?) ) ! )?
      (?: (?P<function>[\w.]++) \(
        | (?P<area> \$?[A-Z]{1,3}\$?\d{1,7} (?::\$?[A-Z]{1,3}\$?\d{1,7})?
                  | \$?[A-Z]{1,3}:\$?[A-Z]{1,3} | \$?\d{1,7}:\$?\d{1,7} ) (?![\w.\[])
        | (?P<table>[\w.\\]*+) (?P<columns>\[(?:'.|[^\[\]']|(?&columns))*+\])
        | (?P<name>[\w.\\]++|\#REF!) )"""
)
_COLUMN = regex.compile(r"\[(@?)((?:'.|[^\[\]'#])(?:'.|[^\[\]'])*+)\]")
_CRITERION = regex.compile(r"(?s)(<>|=|)(.*)")
_LOOKS_INSIDE = regex.compile(
    r"""(?xi) (?:_xl\w+\.)* (?: (?:LEN|LEFT|RIGHT|MID|FIND|SEARCH|REPLACE)B? | SUBSTITUTE | EXACT
    | (?:UNI)?CODE | \w*VALUE | TEXT(?:BEFORE|AFTER|SPLIT)? | REGEX\w* | SORT(?:BY)? | LOOKUP
    | INDIRECT | CELL | INFO | CONVERT | DATEDIF | GETPIVOTDATA | ARABIC | \w{3}2\w{3} | CUBE\w+
    | MONTH | WEEKDAY | HYPERLINK | D(?:SUM|GET|COUNTA?|AVERAGE|MIN|MAX) )"""
)
# A lookup is by the order of the alphabet, unless its last argument says otherwise.
_LOOKUP = regex.compile(r"(?i)\b(?:[VH]LOOKUP|MATCH)(?=(\((?:[^()]++|(?1))*+\)))")
_EXACT = regex.compile(r"(?i),\s*(?:0|FALSE(?:\(\))?)?\s*\)$")
_COMPARES = regex.compile(r"(?i)[=<>]|IFS?\(|LOOKUP\(|MATCH\(|SWITCH\(")
_PATTERN = regex.compile(r"(?s)(?=.*\p{L})(?:[<>](?!>).*|.*[*?].*)|\*")
_LAST_ROW, _LAST_COLUMN = 1 << 20, 1 << 14


class Area(NamedTuple):
    sheet: str
    left: int
    top: int
    right: int
    bottom: int

    @staticmethod
    def parse(sheet: str, code: str) -> "Area":
        columns = [column_index_from_string(one) for one in regex.findall(r"[A-Z]{1,3}", code)]
        rows = [int(one) for one in regex.findall(r"\d{1,7}", code)] or [1, _LAST_ROW]
        columns = columns or [1, _LAST_COLUMN]
        return Area(sheet.casefold(), min(columns), min(rows), max(columns), max(rows))


class Reach:
    """The cells that formulas may read: in each column, from the first such row to the last."""

    def __init__(self) -> None:
        self._rows: dict[str, dict[tuple[int, int], tuple[int, int]]] = defaultdict(dict)

    def add(self, area: Area) -> None:
        own = self._rows[area.sheet]
        top, bottom = own.get((area.left, area.right), (area.top, area.bottom))
        own[area.left, area.right] = min(top, area.top), max(bottom, area.bottom)

    def areas(self) -> Iterator[Area]:
        for sheet, own in self._rows.items():
            for (left, right), (top, bottom) in own.items():
                yield Area(sheet, left, top, right, bottom)

    def rows(self, sheet: str, column: int) -> range:
        own = self._rows.get(sheet.casefold(), {}).items()
        found = [rows for (left, right), rows in own if left <= column <= right] or [(0, -1)]
        return range(min(top for top, _ in found), max(bottom for _, bottom in found) + 1)


class Dependencies:
    """A formula belongs to the name that it defines, or else to its sheet and column."""

    def __init__(self) -> None:
        self.read, self.inspected = Reach(), Reach()
        self.texts: set[str] = set()
        """The strings in formulas, and `fixed` those that must stay. Both in `casefold`."""
        self.fixed: set[str] = set()
        self.names_sheets = False
        """A formula finds a sheet by a name that it works out."""
        self._areas: dict[Hashable, Reach] = defaultdict(Reach)
        self._names: dict[Hashable, set[str]] = defaultdict(set)
        self._texts: dict[Hashable, set[str]] = defaultdict(set)
        self._inspecting: set[Hashable] = set()

    def define(self, name: str, area: Area) -> None:
        self._areas[name.casefold()].add(area)

    def add(
        self,
        owner: Hashable,
        sheet: str,
        formula: str,
        result: str = "",
        spread: tuple[int, int] = (0, 0),
    ) -> None:
        """`spread` is over how many more columns and rows the formula is repeated."""
        bare = regex.sub(r'"[^"]*"', '""', formula)
        joins = "&" in bare or "CONCAT" in bare or "TEXTJOIN" in bare
        inspects = any(not _EXACT.search(one[1]) for one in _LOOKUP.finditer(bare))
        inspects |= joins and bool(_COMPARES.search(bare))
        tokens = list(_TOKEN.finditer(formula))
        inspects |= any(_LOOKS_INSIDE.fullmatch(token["function"] or "") for token in tokens)
        inspects |= any(_PATTERN.fullmatch(token["text"] or "") for token in tokens)
        owner = (*owner, inspects) if isinstance(owner, tuple) else owner
        for token in tokens:
            sheets = (token["sheets"] or sheet).replace("''", "'")
            if token["text"] is not None:
                self._texts[owner].add(_CRITERION.match(_unquoted(token))[2].casefold())
            elif name := token["function"]:
                self.names_sheets |= name.upper() in ("INDIRECT", "CELL")
                if name.upper() in ("INDIRECT", "OFFSET"):
                    self._names[owner].add("")
            elif token["area"]:
                for area in (Area.parse(one, token["area"]) for one in sheets.split(":")):
                    wider = area._replace(
                        right=area.right + spread[0], bottom=area.bottom + spread[1]
                    )
                    self._areas[owner].add(wider)
            elif token["columns"] and token["table"]:
                columns = [_unescaped(one[2]) for one in _COLUMN.finditer(token["columns"])]
                own = f"[{columns[0]}]" if len(columns) == 1 else ""
                self._names[owner].add((token["table"] + own).casefold())
            else:
                self._names[owner].add((token["name"] or "[]").casefold())
        if inspects:
            self._inspecting.add(owner)
        if result and (inspects or joins):  # a text that is worked out may be compared with a cell
            self.fixed.add(result.casefold())

    def finish(self, sheets: Mapping[str, Area]) -> None:
        """What a formula inspects, it may have had from another formula."""
        used = [owner for owner in {*self._areas, *self._names} if not isinstance(owner, str)]
        self._follow(used, self.read)
        if any("" in names for names in self._names.values()):
            for area in sheets.values():
                self.read.add(area)
        inspecting = self._follow(list(self._inspecting), self.inspected)
        self.texts |= {text for own in self._texts.values() for text in own}
        self.fixed |= {text for owner in inspecting for text in self._texts.get(owner, ())}

    def _follow(self, waiting: list[Hashable], reach: Reach) -> set[Hashable]:
        seen = set(waiting)
        columns: dict[str, list[tuple[str, int, bool]]] = defaultdict(list)
        for owner in {*self._areas, *self._names, *self._texts}:
            if isinstance(owner, tuple):
                columns[owner[0]].append(owner)
        while waiting:
            others: set[Hashable] = set(self._names.get(owner := waiting.pop(), ()))
            for area in list(self._areas[owner].areas()):
                reach.add(area)
                others |= {one for one in columns[area.sheet] if area.left <= one[1] <= area.right}
            waiting += others - seen
            seen |= others
        return seen


def strings_in(formula: str) -> list[str]:
    return [_unquoted(token) for token in _TOKEN.finditer(formula) if token["text"]]


class Renaming(NamedTuple):
    """Each maps an old name in `casefold` to the new one."""

    texts: Mapping[str, str]
    sheets: Mapping[str, str]
    columns: Mapping[str, Mapping[str, str]]
    """By table. Inside a table, a formula may leave out its name."""

    def formula(self, code: str) -> str:
        return str(_TOKEN.sub(self._token, code))

    def _token(self, token: regex.Match) -> str:
        code = str(token[0])
        if token["text"] is not None:
            sign, text = _CRITERION.match(_unquoted(token)).groups()
            new = self.texts.get(text.casefold())
            return code if new is None else '"{}"'.format((sign + new).replace('"', '""'))
        if token["elsewhere"]:
            return code
        if token["columns"]:
            own = self.columns.get(token["table"].casefold(), {})
            code = _COLUMN.sub(lambda at: _column(at, own), code)
        old = (token["sheets"] or "").replace("''", "'").split(":")
        if (names := [self.sheets.get(one.casefold(), one) for one in old]) != old:
            rest = code[code.index("!", token.end("sheets") - token.start()) :]
            code = "'{}'{}".format(":".join(names).replace("'", "''"), rest)
        return code


def _column(found: regex.Match, names: Mapping[str, str]) -> str:
    if (new := names.get(_unescaped(found[2]).casefold())) is None:
        return str(found[0])
    code = regex.sub(r"[\[\]#'@]", r"'\g<0>", new)
    return f"[@[{code}]]" if found[1] else f"[{code}]"


def _unquoted(token: regex.Match) -> str:
    return str(token["text"].replace('""', '"'))


def _unescaped(column: str) -> str:
    return str(regex.sub("'(.)", r"\1", column))
