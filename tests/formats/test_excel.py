"""A workbook is translated whole, and its formulas give what they gave."""

import io

import openpyxl
import pytest
from format_samples import packed, parts, saved
from formats.workbooks import RESULTS, german, workbook

from unabridged.formats import Target


def sheet_of(data):
    return openpyxl.load_workbook(io.BytesIO(data)).active


def test_all_around_the_cells_is_translated(fake):
    written = fake(german).file("a.xlsx", workbook(*RESULTS), columns=["*"])
    sheet = sheet_of(written)
    assert sheet.title == "Anna's Aufträge offen"
    headings = ["Die Task", "Die State", "Stunden [h]"]
    assert [cell.value for cell in sheet[1][:3]] == sheet.tables["Jobs"].column_names == headings
    states = [cell.value for cell in sheet["B"][1:5]]
    assert states == ["Fertig", "Fertig (Finished)", "Wartet; noch", "Fertig"]
    (choices,) = sheet.data_validations.dataValidation
    assert (choices.formula1, choices.prompt) == ('"Fertig,Wartet; noch,Die Lost"', "Die Pick one")
    assert (sheet["A2"].comment.text, sheet.oddHeader.center.text) == (
        "Die Use green",
        "Die Page &P",
    )
    chart = parts(written)["xl/charts/chart1.xml"].decode()
    assert "Die By task" in chart and "'Anna''s Aufträge offen'!$C$1" in chart


@pytest.mark.parametrize(("columns", "turned"), [("*", True), ("State", None)])
def test_a_whole_workbook_takes_the_direction_of_its_language(fake, columns, turned):
    written = fake(german, "ar").file("a.xlsx", workbook(), columns=[columns])
    assert sheet_of(written).sheet_view.rightToLeft is turned


@pytest.mark.parametrize(
    ("formula", "left_out"),
    [
        ("=LEN(H2)", ["Red boat"]),
        ('=COUNTIF(A2:A3,"P*")', ["Paint", "Mend"]),
        ("=MATCH(A2,A2:A3)", ["Paint", "Mend"]),
        ('=IF(C2>1,"Well done","Done")', ["Well done"]),
        ('=INDIRECT("C2")', ["Open jobs"]),
    ],
)
def test_what_a_formula_needs_stays_and_is_named(fake, formula, left_out):
    document = fake().open("a.xlsx", workbook(formula), columns=["*"])
    assert [one.text for one in document.left_out] == left_out


def test_a_value_that_an_unchosen_cell_is_compared_with_stays(fake):
    book = openpyxl.Workbook()
    for row in (["name", "wanted"], ["cod", "cod", "=COUNTIF(A2:A3,B2)"], ["ling"]):
        book.active.append(row)
    document = fake().open("a.xlsx", saved(book), columns=["name"])
    assert [one.source for one in document.segments] == ["ling"]
    assert [one.key for one in document.left_out] == ["Sheet!A2"]


def test_a_persons_word_for_a_value_is_used_everywhere(fake):
    document = fake().open("a.xlsx", workbook(RESULTS[0]), columns=["State"])
    targets = {"Done": Target("Fertig"), "done": Target("Erledigt", True)}
    sheet = sheet_of(document.render([targets.get(one.source) for one in document.segments]))
    assert (sheet["B2"].value, sheet["E1"].value) == ("Erledigt", '=COUNTIF(B2:B5,"Erledigt")')


@pytest.mark.parametrize("calculated", ["", 'formula="Hours*2"'])
def test_a_pivot_tables_cache_follows_its_source(fake, calculated):
    members, part = parts(workbook()), "xl/pivotCache/pivotCacheDefinition1.xml"
    members[part] = (
        '<a><worksheetSource ref="A1:B5" sheet="Open jobs"/><cacheField name="Task">'
        f'<s v="Paint"/></cacheField><cacheField name="x" {calculated}/></a>'
    )
    override = f'<Override PartName="/{part}" ContentType="a.pivotCacheDefinition+xml"/></Types>'
    types = members["[Content_Types].xml"]
    members["[Content_Types].xml"] = types.replace(b"</Types>", override.encode())
    written = fake(german).file("a.xlsx", packed(members), columns=["*"])
    heading, item = ("Task", "Paint") if calculated else ("Die Task", "Die Paint")
    assert f'offen"/><cacheField name="{heading}"><s v="{item}"/>' in parts(written)[part].decode()
    assert sheet_of(written)["A2"].value == item
