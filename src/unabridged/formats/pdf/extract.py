"""The glyphs on each page of a PDF, with their places: from standard input to JSON lines.

It is a program of its own, and imports nothing of ours. PDFium cannot be used from two threads, and
sets no bound on what a small file unpacks to, so only a process can be limited.
"""

import ctypes
import json
import math
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

MAX_PAGES = 2_000
MAX_CHARACTERS = 10_000_000
MAX_PAGE_CHARACTERS = 100_000
MAX_BYTES = 1_000_000_000
MAX_PAGE_SECONDS = 20

_MAY_COPY = 0x10
_CLUSTER_BYTES = 32
_ICON_POINTS, _FRAME_SEGMENTS = 24, 20
_BLANK = " \t\r\n\xa0"
_HYPHEN = 2
"""What PDFium makes of one at a line's end."""
_TYPEWRITER = re.compile(
    r"(?i)mono(?!type)|courier|consol|menlo|monaco|monl|typewr|(cm|sf|tx)\w?tt"
)
_BOLD = re.compile(r"(?i)bold|black|heavy|demi|-medi$|cmbx|sfbx")
_WITH_WORDS = {
    raw.FPDF_ANNOT_TEXT: b"Contents",
    raw.FPDF_ANNOT_FREETEXT: b"Contents",
    raw.FPDF_ANNOT_HIGHLIGHT: b"Contents",
    raw.FPDF_ANNOT_WIDGET: b"V",
}


class Refusal(Exception):
    pass


class Font(NamedTuple):
    size: float
    turn: int
    """The direction of its lines, in quarters of a circle. -1 if it is askew."""
    bold: bool
    typewriter: bool


class Glyph(NamedTuple):
    """In points, as if the page were turned to read it. The baseline counts downwards."""

    text: str
    left: float
    right: float
    baseline: float
    font: Font
    known: bool
    """Whether the font says which letter it is."""


def pages(data: bytes) -> Iterator[dict[str, Any]]:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Refusal("it is encrypted; save it without a password") from None
        raise
    if not raw.FPDF_GetDocPermissions(document) & _MAY_COPY:
        raise Refusal("it is encrypted, and forbids copying its text; ask for a copy that does not")
    if len(document) > MAX_PAGES:
        raise Refusal(f"over {MAX_PAGES:,} pages; split the file")
    total = 0
    for number, page in enumerate(document, 1):
        _limit()
        text = page.get_textpage()
        total += (count := text.count_chars())
        if count > MAX_PAGE_CHARACTERS or total > MAX_CHARACTERS:
            raise Refusal(
                f"page {number} is past the limits of {MAX_PAGE_CHARACTERS:,} characters on a page "
                f"and {MAX_CHARACTERS:,} in all; split the file"
            )
        glyphs = _glyphs(text, box := page.get_bbox())
        yield {
            "box": box,
            "glyphs": glyphs,
            "pictured": _pictured(page),
            "has_figure": any(_is_figure(one, page) for one in page.get_objects(max_depth=3)),
            "notes": list(filter(None, _notes(page))),
        }
        page.close()


def _glyphs(text: Any, page: tuple[float, ...]) -> list[Glyph | None]:
    """In the order in which they are drawn, with None where PDFium guesses at a space."""
    handle, box, x, y = text.raw, raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    drawn, font, spelling = b"", Font(1, 0, False, False), None
    glyphs: list[Glyph | None] = []
    clusters: dict[bytes, int] = {}
    for index in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, index)
        sign = "-" if code == _HYPHEN else chr(code) if code <= sys.maxunicode else "\0"
        if sign in _BLANK and raw.FPDFText_IsGenerated(handle, index):
            glyphs.append(None)
            continue
        if bytes(owner := raw.FPDFText_GetTextObject(handle, index)) != drawn:
            drawn, font, spelling = bytes(owner), _font(handle, index), _spelling(owner)
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        is_seen = page[0] <= box.right and box.left <= page[2]
        if not (is_seen and page[1] <= box.top and box.bottom <= page[3]):
            continue
        left, right, baseline = (
            (box.left, box.right, -y.value),
            (box.bottom, box.top, x.value),
            (-box.right, -box.left, y.value),
            (-box.top, -box.bottom, -x.value),
        )[max(font.turn, 0)]
        if not spelling:
            known = not raw.FPDFText_HasUnicodeMapError(handle, index)
            glyphs.append(Glyph(sign.strip(_BLANK) or " ", left, right, baseline, font, known))
        elif (at := clusters.setdefault(spelling[0], len(glyphs))) == len(glyphs):
            glyphs.append(Glyph(spelling[1], left, right, baseline, font, True))
        elif begun := glyphs[at]:
            # A vowel or an accent is drawn off the line, and is narrower than its letter.
            baseline = baseline if right - left > begun.right - begun.left else begun.baseline
            left, right = min(left, begun.left), max(right, begun.right)
            glyphs[at] = begun._replace(left=left, right=right, baseline=baseline)
    return glyphs


def _spelling(owner: Any) -> tuple[bytes, str] | None:
    """The letters that the file states for a cluster, which PDFium may repeat or reverse."""
    for index in range(raw.FPDFPageObj_CountMarks(owner)):
        mark, size = raw.FPDFPageObj_GetMark(owner, index), ctypes.c_ulong()
        text = (ctypes.c_ubyte * _CLUSTER_BYTES)()
        found = raw.FPDFPageObjMark_GetParamBlobValue(mark, b"ActualText", text, len(text), size)
        if found and size.value <= len(text) and bytes(text).startswith(b"\xfe\xff"):
            letters = bytes(text)[2 : size.value].decode("utf-16-be", "replace")
            return (bytes(mark), letters) if letters.strip() else None
    return None


def _font(handle: Any, index: int) -> Font:
    matrix, name = raw.FS_MATRIX(), ctypes.create_string_buffer(256)
    raw.FPDFText_GetMatrix(handle, index, matrix)
    raw.FPDFText_GetFontInfo(handle, index, name, len(name), None)
    size = abs(raw.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
    if not size > 2:  # a font of bitmaps has no size of its own
        raw.FPDFText_GetLooseCharBox(handle, index, box := raw.FS_RECTF())
        size = 10 if box.top - box.bottom > 2 else 2
    quarters = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
    turn = round(quarters) % 4 if abs(quarters - round(quarters)) < 0.1 else -1
    label = name.value.decode("latin-1").rpartition("+")[2]
    return Font(round(size, 1), turn, bool(_BOLD.search(label)), bool(_TYPEWRITER.search(label)))


def _pictured(page: Any) -> float:
    """The share of the page that pictures cover. Drawings count for a little."""
    width, height = page.get_size()
    area = 0.0
    for one in page.get_objects(max_depth=3):
        if one.type == raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = one.get_bounds()
            area += (right - left) * (top - bottom)
        area += one.type == raw.FPDF_PAGEOBJ_PATH
    return float(area / max(width * height, 1))


def _is_figure(drawn: Any, page: Any) -> bool:
    """A picture, an intricate line or an included drawing. Icons are smaller, frames simpler."""
    is_intricate = raw.FPDFPath_CountSegments(drawn) > _FRAME_SEGMENTS
    if not (is_intricate or drawn.type in (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM)):
        return False
    left, bottom, right, top = drawn.get_bounds()
    is_whole_page = drawn.type == raw.FPDF_PAGEOBJ_FORM and top - bottom > 0.7 * page.get_height()
    return bool(min(right - left, top - bottom) > _ICON_POINTS and not is_whole_page)


def _notes(page: Any) -> Iterator[str]:
    """Comments, and what was typed into a form."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        if key := _WITH_WORDS.get(raw.FPDFAnnot_GetSubtype(note)):
            size = raw.FPDFAnnot_GetStringValue(note, key, None, 0)
            text = (raw.FPDF_WCHAR * (size // 2))()
            raw.FPDFAnnot_GetStringValue(note, key, text, size)
            value = bytes(text).decode("utf-16-le", "replace").rstrip("\0")
            yield "" if value in ("Off", "Yes") else value  # the state of a check box
        raw.FPDFPage_CloseAnnot(note)


def _limit() -> None:
    """Where the system can: the memory, and the time from now on."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        used = sum(resource.getrusage(resource.RUSAGE_SELF)[:2])
        for kind, most in (
            (resource.RLIMIT_CORE, 0),
            (resource.RLIMIT_CPU, int(used) + MAX_PAGE_SECONDS),
            (resource.RLIMIT_AS, MAX_BYTES),
        ):
            resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


def main() -> None:
    _limit()
    try:
        for page in pages(sys.stdin.buffer.read()):
            print(json.dumps(page, allow_nan=False))
    except Refusal as refusal:
        print(json.dumps(str(refusal)))
    except pdfium.PdfiumError:
        print(json.dumps("this is not a whole PDF file; export it again"))


if __name__ == "__main__":
    main()
