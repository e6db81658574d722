import csv
import io

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from format_samples import packed, parts, saved
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference

from unabridged.errors import InputError
from unabridged.formats import Target

FIELDS = f"""<w:p {nsdecls("w")} xmlns:v="urn:schemas-microsoft-com:vml">
<w:r><w:t xml:space="preserve">see </w:t></w:r><w:bookmarkStart w:id="1" w:name="m"/>
<w:hyperlink w:anchor="m"><w:r><w:t>ti</w:t></w:r><w:proofErr w:type="spellStart"/>
<w:r><w:rPr><w:lang w:val="en-GB"/></w:rPr><w:t>metable</w:t></w:r></w:hyperlink>
<w:r><w:t xml:space="preserve"> page </w:t></w:r><w:bookmarkEnd w:id="1"/>
<w:r><w:fldChar w:fldCharType="begin"/></w:r><w:r><w:instrText>PAGE</w:instrText></w:r>
<w:r><w:fldChar w:fldCharType="separate"/></w:r><w:r><w:t>7</w:t></w:r>
<w:r><w:fldChar w:fldCharType="end"/></w:r>
<w:r><w:pict><v:shape><v:textbox><w:txbxContent><w:p><w:r><w:t>small box</w:t></w:r></w:p>
</w:txbxContent></v:textbox></v:shape></w:pict></w:r>
<w:r><w:t xml:space="preserve"> today</w:t></w:r></w:p>"""


@pytest.fixture(scope="module")
def letter():
    document = docx.Document()
    document.add_heading("safety rules")
    paragraph = document.add_paragraph("turn the ")
    paragraph.add_run("left").bold = True
    paragraph.add_run(" valve\tnow")
    paragraph._p.addnext(parse_xml(FIELDS))
    document.add_table(1, 1).cell(0, 0).text = "first cell"
    document.sections[0].header.paragraphs[0].text = "page header"
    return saved(document)


@pytest.fixture(scope="module")
def workbook():
    book = openpyxl.Workbook()
    sheet = book.active
    rich = CellRichText("a ", TextBlock(InlineFont(b=True), "long"), " day")
    for row in (
        ["Price list"],
        [],
        ["Id", "Name"],
        ["day", rich, 9],
        ["day", "day", 2],
        ["x", "=A4"],
    ):
        sheet.append(row)
    chart = BarChart()
    chart.add_data(Reference(sheet, 3, 4, 3, 5))
    sheet.add_chart(chart)
    book.create_sheet("other").append(["nothing here"])
    return saved(book)


def test_docx_formatting_links_and_fields_follow_their_words(reverser, letter):
    written = reverser.file("a.docx", letter)
    assert "see timetable page `7` today" in reverser.asked
    document = docx.Document(io.BytesIO(written))
    heading, bold, fields = document.paragraphs
    assert (heading.text, heading.style.name) == ("rules safety", "Heading 1")
    assert [(run.text, run.bold) for run in bold.runs[:2]] == [("valve ", None), ("left", True)]
    assert bold.text == "valve left the turn\tnow"
    assert (fields.text, fields.hyperlinks[0].text) == ("today 7 page timetable see", "timetable")
    code = fields._p.xml
    assert code.index("bookmarkStart") < code.index("bookmarkEnd")
    assert "box small" in code and code.count("<w:fldChar ") == 3
    assert document.tables[0].cell(0, 0).text == "cell first"
    old, new = parts(letter), parts(written)
    assert {name for name in old if old[name] != new[name]} == {
        "word/document.xml",
        "word/header1.xml",
        "word/settings.xml",
        "word/styles.xml",
    }


def test_xlsx_changes_only_the_chosen_cells(loud, workbook):
    written = loud.file("a.xlsx", workbook, columns=["NAME"])
    sheet = openpyxl.load_workbook(io.BytesIO(written), rich_text=True).active
    assert [str(cell.value) for cell in sheet["B"][2:]] == ["Name", "A LONG DAY", "DAY", "=A4"]
    assert (sheet["A5"].value, sheet["B4"].value[1].font.b) == ("day", True)
    old, new = parts(workbook), parts(written)
    assert [name for name in old if old[name] != new[name]] == ["xl/worksheets/sheet1.xml"]


def test_xlsx_gains_a_column_in_which_a_formula_is_text(fake, workbook):
    document = fake().open("a.xlsx", workbook, columns=["Id:German"])
    written = document.render([Target("=1+1"), Target("_x0041_ <b>"), None])
    sheet = openpyxl.load_workbook(io.BytesIO(written), read_only=True).active
    assert (sheet["D3"].value, sheet["D4"].value, sheet["D4"].data_type) == ("German", "=1+1", "s")
    again = fake().open("a.xlsx", written, columns=["Id:German"]).segments
    assert [one.translation for one in again] == ["=1+1", "_x0041_ <b>", None]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: {"word/big.bin": bytes(30_000_000)}, "too large once unpacked"),
        (lambda: {f"n{number}": "" for number in range(10_001)}, "10,000 parts"),
        (lambda: {"_rels/.rels": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}, "entities"),
        (lambda: {"word/document.xml": "<a>" * 300 + "</a>" * 300}, "nested over"),
        (lambda: {"[Content_Types].xml": "<a"}, "not a whole DOCX"),
    ],
)
def test_archives_past_the_limits_are_refused(fake, letter, change, message):
    with pytest.raises(InputError, match=message):
        fake().open("a.docx", packed(parts(letter) | change()))


@pytest.mark.parametrize(
    ("table", "columns", "expected"),
    [
        (
            'List\r\n\r\nid;My Name\r\na; b,c \r\nd;"e\nf"',
            ["my name"],
            'List\r\n\r\nid;My Name\r\na; B,C \r\nd;"E\nF"',
        ),
        ("a,b\nc,=d\n", ["B"], "a,b\nc,=d\n"),
        ("x,y\nc,d\n", ["2"], "x,Y\nc,D\n"),
        ('x\ty\n"a\tb "c" d\n', ["y"], 'x\ty\n"a\t"B ""C"" D"\n'),
        ("en,de\na,done\nb,\nc\n", ["en:de"], "en,de\na,done\nb,B\nc,C\n"),
        ("en,n\na,1\n,2\n", ["en:German"], "en,n,German\na,1,A\n,2,\n"),
        ("one\ntwo\n", [], "ONE\nTWO\n"),
        ("sep=;\na,b;c\n", ["A"], "sep=;\nA,B;c\n"),
        ('"a";b\nc\nd\n', ["2"], '"a";B\nc\nd\n'),
    ],
)
def test_csv(loud, table, columns, expected):
    assert loud.file("a.csv", table, columns=columns) == expected


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1"])
def test_a_formula_written_to_csv_stays_text(fake, text):
    written = fake().open("a.csv", "x,y\na,b", columns=["y"]).render([Target(text)])
    assert list(csv.reader(written.decode().splitlines()))[1] == ["a", f"'{text}"]


@pytest.mark.parametrize("text", ["a; b", "a | b", "a\tb", "a, b"])
@pytest.mark.parametrize("table", ["one\ntwo\nthree\n", "one,two,x\nthree,four\nfive\n"])
def test_a_translation_s_signs_do_not_pass_for_the_separator(fake, table, text):
    document = fake().open("a.csv", table, columns=["*"])
    written = document.render([Target(text)] * len(document.segments))
    again = fake().open("a.csv", written, columns=["*"]).segments
    assert [one.source for one in again] == [text] * len(document.segments)


def test_a_sheet_without_its_namespace(loud, workbook):
    members, sheet = parts(workbook), "xl/worksheets/sheet1.xml"
    members[sheet] = members[sheet].replace(b' xmlns="', b' xmlns:other="', 1)
    assert b">DAY<" in parts(loud.file("a.xlsx", packed(members), columns=["Name"]))[sheet]


def test_a_tab_in_a_translation_makes_no_column(fake):
    document = fake().open("a.tsv", "x\ty\na\tb\n", columns=["x"])
    assert document.render([Target("c\td")]) == b"x\ty\nc d\tb\n"
