"""What was read from a PDF as a plain DOCX or Markdown file, still in its own language."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import regex

from unabridged.formats.pdf.lines import CODE, RAISED
from unabridged.formats.prose.markdown_writing import as_markdown
from unabridged.formats.xml_fragments import quote
from unabridged.text.languages import Language


class Block(NamedTuple):
    page: int
    kind: Literal["text", "heading", "item", "code", "table", "margin"]
    rows: Sequence[Sequence[str]]
    """One text, unless it is a table."""
    level: int = 0


Written = tuple[bytes, list[int]]
"""A file, and the page of each of its lines, or for DOCX of each paragraph."""

_MARKED = regex.compile(f"({CODE}[^{CODE}]*{CODE}|{RAISED}[^{RAISED}]*{RAISED})")
_OOXML = "http://schemas.openxmlformats.org"
_W = f'xmlns:w="{_OOXML}/wordprocessingml/2006/main"'
_FONT = '<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/>'
_RUNS = {CODE: '<w:rStyle w:val="CodeChar"/>', RAISED: '<w:vertAlign w:val="superscript"/>'}
_STYLE_OF = {"text": "Normal", "item": "ListBullet", "code": "Code", "margin": "Footer"}
# By its id, a style's name and the properties of its paragraphs and of its runs.
_STYLES = {
    "Normal": ("Normal", '<w:spacing w:after="140"/>', '<w:sz w:val="22"/>'),
    "ListBullet": ("List Bullet", '<w:numPr><w:numId w:val="1"/></w:numPr>', ""),
    "Code": ("Code", "", f'{_FONT}<w:sz w:val="18"/>'),
    "Footer": ("footer", "", '<w:color w:val="595959"/><w:sz w:val="18"/>'),
} | {
    f"Heading{level}": (
        f"heading {level}",
        f'<w:keepNext/><w:spacing w:before="280"/><w:outlineLvl w:val="{level - 1}"/>',
        f'<w:b/><w:sz w:val="{size}"/>',
    )
    for level, size in enumerate((36, 30, 26, 22), 1)
}


def markdown(blocks: Sequence[Block]) -> Written:
    lines: list[str] = []
    pages: list[int] = []
    for place, block in enumerate(blocks):
        is_first = not place or blocks[place - 1].kind != block.kind
        own = ["---", ""] * (block.kind == "margin" and is_first and place > 0)
        own += [*_markdown_lines(block), ""]
        lines += own
        pages += [block.page] * len(own)
    return "\n".join(lines).encode(), pages


def _markdown_lines(block: Block) -> Iterator[str]:
    text = block.rows[0][0]
    if block.kind == "code":
        fence = "`" * max(3, 1 + max(map(len, regex.findall("`+", text)), default=0))
        yield from (fence, *text.split("\n"), fence)
    elif block.kind == "table":
        for place, row in enumerate(block.rows):
            yield "| " + " | ".join(_inline(cell).replace("|", "\\|") for cell in row) + " |"
            yield from ["|" + " --- |" * len(row)] * (not place)
    else:
        yield {"heading": "#" * block.level + " ", "item": "- "}.get(block.kind, "") + _inline(text)


def _inline(text: str) -> str:
    parts = []
    for place, part in enumerate(_MARKED.split(text)):
        if place % 2 and part[0] == RAISED:
            parts.append(f"<sup>{part[1:-1]}</sup>")
        elif place % 2 and "`" not in part:
            parts.append(f"`{part[1:-1]}`")
        else:
            parts.append(as_markdown(part.replace(CODE, ""), starts_block=not place))
    return "".join(parts)


def docx(blocks: Sequence[Block], language: Language) -> Written:
    body = "".join(map(_docx_block, blocks))
    if not blocks or blocks[-1].kind == "table":
        body += "<w:p/>"  # Word opens no file that ends otherwise
    styles = "".join(
        f'<w:style w:type="paragraph" w:styleId="{key}"><w:name w:val="{name}"/>'
        + '<w:basedOn w:val="Normal"/>' * (key != "Normal")
        + f"<w:pPr>{paragraph}</w:pPr><w:rPr>{run}</w:rPr></w:style>"
        for key, (name, paragraph, run) in _STYLES.items()
    )
    office = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{_OOXML}/package/2006/content-types">'
        '<Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/word/document.xml" ContentType="{office}.document.main+xml"/>'
        f'<Override PartName="/word/numbering.xml" ContentType="{office}.numbering+xml"/>'
        f'<Override PartName="/word/styles.xml" ContentType="{office}.styles+xml"/></Types>',
        "_rels/.rels": _relations(officeDocument="word/document.xml"),
        "word/_rels/document.xml.rels": _relations(styles="styles.xml", numbering="numbering.xml"),
        "word/numbering.xml": f'<w:numbering {_W}><w:abstractNum w:abstractNumId="0">'
        '<w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/><w:lvlText w:val="•"/><w:pPr>'
        '<w:ind w:left="360" w:hanging="360"/></w:pPr></w:lvl></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>',
        "word/document.xml": f"<w:document {_W}><w:body>{body}<w:sectPr/></w:body></w:document>",
        "word/styles.xml": f"<w:styles {_W}><w:docDefaults><w:rPrDefault><w:rPr>"
        f'<w:lang w:val="{language.with_region}"/></w:rPr></w:rPrDefault></w:docDefaults>{styles}'
        '<w:style w:type="character" w:styleId="CodeChar"><w:name w:val="Code Char"/>'
        f"<w:rPr>{_FONT}</w:rPr></w:style></w:styles>",
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, xml in parts.items():  # with no date, so that the bytes are always the same
            xml = f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n{xml}'
            archive.writestr(zipfile.ZipInfo(name), xml, zipfile.ZIP_DEFLATED)
    return packed.getvalue(), [one.page for one in blocks for row in one.rows for _ in row]


def _docx_block(block: Block) -> str:
    if block.kind != "table":
        style = _STYLE_OF.get(block.kind, f"Heading{block.level}")
        return _paragraph(block.rows[0][0], style)
    sides = ("top", "left", "bottom", "right", "insideH", "insideV")
    borders = "".join(f'<w:{side} w:val="single" w:sz="4" w:color="BFBFBF"/>' for side in sides)
    grid = f'<w:gridCol w:w="{9000 // len(block.rows[0])}"/>' * len(block.rows[0])
    cells = (
        "".join(f"<w:tc>{_paragraph(cell, 'Normal')}</w:tc>" for cell in row) for row in block.rows
    )
    return (
        f'<w:tbl><w:tblPr><w:tblW w:w="5000" w:type="pct"/><w:tblBorders>{borders}</w:tblBorders>'
        f"</w:tblPr><w:tblGrid>{grid}</w:tblGrid><w:tr>{'</w:tr><w:tr>'.join(cells)}</w:tr></w:tbl>"
    )


def _paragraph(text: str, style: str) -> str:
    runs = []
    for place, part in enumerate(_MARKED.split(text)):
        properties, part = (_RUNS[part[0]], part[1:-1]) if place % 2 else ("", part)
        lines = (f'<w:t xml:space="preserve">{quote(line)}</w:t>' for line in part.split("\n"))
        runs += [f"<w:r><w:rPr>{properties}</w:rPr>{'<w:br/>'.join(lines)}</w:r>"] * bool(part)
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{"".join(runs)}</w:p>'


def _relations(**targets: str) -> str:
    listed = "".join(
        f'<Relationship Id="{kind}" Target="{target}" '
        f'Type="{_OOXML}/officeDocument/2006/relationships/{kind}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{_OOXML}/package/2006/relationships">{listed}</Relationships>'
