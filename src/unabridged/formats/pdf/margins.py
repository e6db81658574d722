"""Running heads and page numbers, which would otherwise stand in the middle of sentences."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

import regex

from unabridged.formats.pdf.lines import Line, rows
from unabridged.formats.pdf.pages import Page

_MARGIN = 0.17
"""Of the page's height."""
_MOST_ROWS = 3
_FRONT_MATTER = 40
"""How far a page's number may be from its place, when it stands among words."""
_NUMBER = regex.compile(r"(?<![\d.,])\d{1,5}(?![\d.,]\d|\d)")
_ROMAN = regex.compile(r"\W*(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3})\W*")
_PAGE_NUMBER = regex.compile(r"\W*(?:\p{L}+\W*)?\d+(?:\W*\p{L}{0,4}\W*\d+)?\W*\p{Han}?")


def take_margins(pages: Sequence[Page], usual: float) -> Iterator[tuple[int, Line, bool]]:
    """Take them off the pages. Each comes once, with its page and whether it only counts pages."""
    edges = [(page, row) for page in pages for row in _edge_rows(page, usual)]
    found: dict[Hashable, set[int]] = defaultdict(set)
    for page, row in edges:
        for line in row:
            for sign in _signs(page, line):
                found[sign].add(page.number)
    given: set[Hashable] = set()
    for page, row in edges:
        signs = [[one for one in _signs(page, line) if len(found[one]) > 1] for line in row]
        counts = [_counts_pages(page, line, own) for line, own in zip(row, signs, strict=True)]
        if all(signs) or any(counts):
            page.lines = [line for line in page.lines if line not in row]
            for line, own, is_number in zip(row, signs, counts, strict=True):
                if is_number or given.isdisjoint([*own, line.text]):
                    yield page.number, line, is_number
                given.update([*own, line.text])


def _edge_rows(page: Page, usual: float) -> Iterator[list[Line]]:
    """Those near the top or the bottom that a gap parts from the rest."""
    all_rows = list(rows(page.lines))
    for edge, own in ((page.top, all_rows), (page.top + page.height, all_rows[::-1])):
        parted = 0
        for place, row in enumerate(own[:_MOST_ROWS]):
            if abs(row[0].baseline - edge) > _MARGIN * page.height or row[0].size > 1.25 * usual:
                break
            inner = own[place + 1 : place + 2]
            if not inner or abs(inner[0][0].baseline - row[0].baseline) > 1.7 * usual:
                parted = place + 1
        yield from own[:parted]


def _signs(page: Page, line: Line) -> Iterator[tuple[object, ...]]:
    """What stays the same from page to page: its text, or that with a number that counts them."""
    text, height = line.text, round((line.baseline - page.top) / 4)
    for near in (height, height + 1):
        yield near, text
        for number in list(_NUMBER.finditer(text))[:9]:
            offset, rest = (
                int(number[0]) - page.number,
                text[: number.start()] + text[number.end() :],
            )
            if abs(offset) <= _FRONT_MATTER or not regex.search(r"\p{L}", rest):
                yield near, rest.strip(), offset


def _counts_pages(page: Page, line: Line, signs: Sequence[tuple[object, ...]]) -> bool:
    if line.text.strip("-–— ") == str(page.number) or _ROMAN.fullmatch(line.text):
        return True
    return any(len(sign) > 2 for sign in signs) and bool(_PAGE_NUMBER.fullmatch(line.text))
