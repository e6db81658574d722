"""A PDF as a document: its text becomes a DOCX or Markdown file, which is then read as any other.

Headings, lists, tables and code are told by their looks. The layout is not kept.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex

from unabridged.formats.document import Document, InputFile, Passage
from unabridged.formats.office import docx
from unabridged.formats.pdf import writing
from unabridged.formats.pdf.lines import CODE, usual_size
from unabridged.formats.pdf.margins import take_margins
from unabridged.formats.pdf.pages import Page, read_pages
from unabridged.formats.pdf.paragraphs import BULLET, Joiner, Paragraph
from unabridged.formats.pdf.writing import Block
from unabridged.formats.prose import markdown
from unabridged.formats.segment import count_words
from unabridged.text.languages import Language

_LEVELS = 4
_LONGEST_HEADING = 200


def read(file: InputFile) -> Document:
    is_markdown = file.output_suffix in (".md", ".markdown")
    reader = markdown.read if is_markdown else docx.read
    if file.keys:  # an earlier translation, which is no PDF
        return reader(file)
    pages = read_pages(file.name, file.data)
    (blocks, kept), left_out = _blocks(pages, file.source), _left_out(pages)
    del pages  # their lines take as much memory as all that follows
    data, places = writing.markdown(blocks) if is_markdown else writing.docx(blocks, file.source)
    found = reader(replace(file, data=data, encoding=None))

    def page_of(key: str) -> str:
        return f"page {places[min(int(regex.search(r'[0-9]+', key)[0]), len(places)) - 1]}"

    counts, segments = Counter[str](), []
    for one in found.segments:
        counts[page := page_of(one.key)] += 1
        segments.append(one.replace(key=f"{page}, paragraph {counts[page]}", note=""))
    kept += [one._replace(key=page_of(one.key)) for one in found.kept]
    return replace(found, segments=segments, kept=kept, left_out=left_out)


def _left_out(pages: Sequence[Page]) -> list[Passage]:
    passages = [one for page in pages for one in page.left_out]
    if shown := [str(page.number) for page in pages if page.has_figure]:
        key = f"page{'s' * (len(shown) > 1)} {', '.join(shown)}"
        passages.append(Passage(key, "pictures", "pictures are neither read nor copied"))
    return passages


def _blocks(pages: Sequence[Page], language: Language) -> tuple[list[Block], list[Passage]]:
    """Each running head comes once, at the end. Page numbers are only counted."""
    lines = [line for page in pages for line in page.lines]
    typed = [line.text for line in lines if line.is_code]
    if len(typed) > 0.8 * len(lines):  # a typescript, and no listing
        for page in pages:
            page.lines = [one._replace(marked=one.marked.replace(CODE, "")) for one in page.lines]
    usual = usual_size(lines)
    margins = list(take_margins(pages, usual))
    joiner = Joiner(pages, language)
    paragraphs = joiner.paragraphs()
    sizes = {one.lines[0].size for one in paragraphs if not one.row}
    larger = sorted((size for size in sizes if size > 1.15 * usual), reverse=True)
    blocks: list[Block] = []
    for is_row, group in itertools.groupby(paragraphs, lambda one: bool(one.row)):
        rows = [list(row) for _, row in itertools.groupby(group, lambda one: one.row)]
        if is_row and len(rows) > 1 and max(map(len, rows)) > 1:
            blocks.append(Block(rows[0][0].page, "table", list(_cells(rows, joiner))))
        else:
            blocks += (_block(one, joiner, larger) for row in rows for one in row)
    headings = {one.rows[0][0].casefold() for one in blocks if one.kind == "heading"}
    kept = []
    for page_number, line, is_number in margins:
        if is_number or line.text.casefold() in headings:
            kept.append(Passage(f"page {page_number}", line.text, "a page's number or heading"))
        else:
            blocks.append(Block(page_number, "margin", [[line.marked]]))
    return blocks, [one for one in kept if count_words(one.text)]


def _block(paragraph: Paragraph, joiner: Joiner, larger: Sequence[float]) -> Block:
    first, page = paragraph.lines[0], paragraph.page
    if first.is_code:
        left = min(line.left for line in paragraph.lines)
        indents = (min(80, round((one.left - left) / one.size / 0.6)) for one in paragraph.lines)
        code = (" " * n + line.text for n, line in zip(indents, paragraph.lines, strict=True))
        return Block(page, "code", [["\n".join(code)]])
    text = joiner.text(paragraph)
    if bullet := BULLET.match(text):
        return Block(page, "item", [[text[bullet.end() :]]])
    is_bold = all(line.bold for line in paragraph.lines) and not text.endswith((".", "!", ":"))
    stands_out = first.size in larger or (is_bold and not paragraph.row)
    if stands_out and len(text) < _LONGEST_HEADING and count_words(text) and " … " not in text:
        level = larger.index(first.size) if first.size in larger else len(larger)
        return Block(page, "heading", [[text]], min(level + 1, _LEVELS))
    return Block(page, "text", [[text]])


def _cells(rows: Sequence[Sequence[Paragraph]], joiner: Joiner) -> Iterator[list[str]]:
    """A row with empty cells has each text under the nearest of the fullest row."""
    model = [one.lines[0] for one in max(rows, key=len)]
    for row in rows:
        cells = [""] * len(model)
        for place, one in enumerate(row):
            if len(row) < len(model):
                line = one.lines[0]
                gaps = [max(line.left, own.left) - min(line.right, own.right) for own in model]
                place = gaps.index(min(gaps))
            cells[place] = f"{cells[place]} {joiner.text(one)}".strip()
        yield cells
