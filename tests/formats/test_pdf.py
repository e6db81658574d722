import random
from pathlib import Path

import docx
import pytest
from document_samples import SCAN, lines, pdf
from editing import backups, edit, names, read, write

from unabridged.errors import InputError
from unabridged.formats.pdf.extract import Font, Glyph
from unabridged.formats.pdf.glyphs import stretches

LEFT = [
    "The ferry leaves the northern harbour every",
    "morning at seven, and brings all of the pas-",
    "sengers to the well-known island by noon.",
]
OPEN = ["Tickets are sold on board by a very well-", "known captain, who also looks after the"]
RIGHT = [
    "luggage and the bicycles of all who travel",
    "with him, unless the weather is so bad that",
]


def sources(translator, data):
    return [one.plain() for one in translator.open("a.pdf", data).segments]


def test_paragraphs_are_rejoined_across_lines_columns_and_pages(loud):
    def margins(number):
        return lines(["Harbour News"], y=40) + lines([f"Page {number} of 2"], x=280, y=800)

    first = margins(1) + lines(["Crossing to the island in a single day"], x=150, y=90, size=18)
    first += lines(LEFT, y=200) + lines(OPEN, y=250) + lines(RIGHT, x=300, y=200)
    first += lines(["Dogs travel free."], x=300, y=262, size=7)
    random.Random(0).shuffle(first)
    document = loud.open("a.pdf", pdf(first, margins(2) + lines(["no boat can leave."], y=200)))
    assert [(one.key, one.source) for one in document.segments] == [
        ("page 1, paragraph 1", "Crossing to the island in a single day"),
        ("page 1, paragraph 2", " ".join(LEFT).replace("pas- ", "pas")),
        ("page 1, paragraph 3", " ".join([*OPEN, *RIGHT, "no boat can leave."]).replace("- ", "-")),
        ("page 1, paragraph 4", "Dogs travel free."),
        ("page 1, paragraph 5", "Harbour News"),
    ]
    assert [one.text for one in document.kept] == ["Page 1 of 2", "Page 2 of 2"]


def test_a_justified_line_with_wide_spaces_is_no_table(loud):
    wide = lines(["unbelievably"], y=112) + lines(["heavy"], x=160, y=112)
    wide += lines(["and"], x=250.6, y=112)
    page = lines(LEFT[:1]) + wide + lines(["slow."], y=124)
    assert sources(loud, pdf(page)) == [f"{LEFT[0]} unbelievably heavy and slow."]


def test_right_to_left_letters_are_put_in_the_order_of_reading():
    font, standing = Font(10, 0, False, False), "BBC 12 םולש"
    glyphs = [Glyph(one, 5 * n, 5 * n + 5, 0, font, True) for n, one in enumerate(standing + " בר")]
    random.Random(0).shuffle(glyphs)
    assert [one.line.text for one in stretches(glyphs)] == ["רב שלום BBC 12"]


def test_a_total_at_the_foot_of_each_page_is_no_running_head(loud):
    pages = [lines(["Some goods."], y=300) + lines([f"Total {n}"], y=800) for n in (101, 102)]
    assert sources(loud, pdf(*pages)) == ["Some goods.", "Total 101", "Some goods.", "Total 102"]


def test_a_turned_page_reads_the_same(loud):
    turned = ["0 1 -1 0 842 0 cm\n", *lines(LEFT, y=400)]
    assert sources(loud, pdf(turned, page_keys="/Rotate 90")) == sources(loud, pdf(lines(LEFT)))


def structured():
    page = lines(["Fares"], size=18) + lines(["• a *single* trip", "• a return"], y=140)
    page += lines(["Deck", "Cabin", "Car"], y=200) + lines(["cheap", "", "dear"], x=200, y=200)
    return pdf(page + lines(["buy --all", "  now"], y=300, font="Courier"))


def test_into_markdown_and_again(run):
    write("a.pdf", structured())
    assert run("a.pdf", "-o", "a.md").code == 0
    assert read("a.md").split("\n\n") == [
        "# FARES",
        "- A \\*SINGLE\\* TRIP",
        "- A RETURN",
        "| DECK | CHEAP |\n| --- | --- |\n| CABIN |  |\n| CAR | DEAR |",
        "```\nbuy --all\n  now\n```\n",
    ]
    edit("a.md", "FARES", "Preise\n\nMy own note.")
    edit("a.pdf", "a return", "a circle")
    assert run("a.pdf", "-o", "a.md").code == 0
    assert read("a.md").startswith("# Preise\n\nMy own note.") and "A CIRCLE" in read("a.md")
    assert not backups()


def test_into_docx(run):
    write("a.pdf", structured())
    assert run("a.pdf", "-o", "a.docx").code == 0
    written = docx.Document("a.docx")
    assert [(one.style.name, one.text) for one in written.paragraphs] == [
        ("Heading 1", "FARES"),
        ("List Bullet", "A *SINGLE* TRIP"),
        ("List Bullet", "A RETURN"),
        ("Code", "buy --all\n  now"),
    ]
    assert written.tables[0].cell(2, 1).text == "DEAR" and 'w:val="de-DE"' in read("a.docx")


def test_no_pdf_is_written_and_a_folder_keeps_its_own(run):
    write("in/a.pdf", pdf())
    refused = run("in/a.pdf", "-o", "b.pdf")
    assert refused.code == 2 and ".docx or .md" in refused.err
    assert "its translation is a .docx file" in run("in", "-o", "out").err
    assert {"a.docx", "a.pdf"} <= set(names("out")) and Path("out/a.pdf").read_bytes() == pdf()


def test_a_scan_and_a_comment_are_left_out_and_named(loud):
    note = "/Annots [<< /Subtype /Text /Rect [0 0 9 9] /Contents (look here) >>]"
    assert [one[:2] for one in loud.open("a.pdf", pdf(lines(LEFT), [SCAN], [])).left_out] == [
        ("page 2", "the whole page")
    ]
    assert loud.open("a.pdf", pdf(page_keys=note)).left_out[0].text == "look here"


def test_pictures_are_named_but_icons_and_frames_are_not(loud):
    curve = "0 0 m " + "".join(f"{9 * n} {n * n} l " for n in range(30)) + "S\n"
    drawn = [SCAN.replace("595 0 0 842", "9 0 0 9"), "9 9 99 99 re S\n"]
    drawn += [SCAN.replace("595 0 0 842", "99 0 0 99"), curve]
    document = loud.open("a.pdf", pdf(*([one, *lines(LEFT)] for one in drawn)))
    assert [one[:2] for one in document.left_out] == [("pages 3, 4", "pictures")]


LOCK = f"/ID [(a) (a)] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ({'o' * 32}) /U ({'u' * 32}) >>"  # noqa: E501


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pdf(trailer=LOCK), "encrypted"),
        (pdf()[:200], "not a whole PDF"),
        (pdf(*[[]] * 2001), "over 2,000 pages"),
    ],
    ids=["locked", "cut short", "long"],
)
def test_refusals(loud, data, message):
    with pytest.raises(InputError, match=message):
        loud.open("a.pdf", data)
