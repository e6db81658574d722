"""A workbook whose formulas depend on its words, and their awkward translations."""

import openpyxl
from format_samples import saved
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table

GERMAN = {
    "Done": "Fertig",
    "Finished": "Fertig",
    "Waiting": "Wartet, noch",
    "Open jobs": "Anna's Aufträge: offen",
    "Hours": "Stunden [h]",
}
RESULTS = [
    '=COUNTIF(B2:B5,"Done")',
    '=COUNTIF(B2:B5,"<>waiting")',
    "=SUMIF(Jobs[State],B3,Jobs[Hours])",
    "=VLOOKUP(\"Paint\",'Open jobs'!A2:C5,3,FALSE)",
    '=IF(B4="Waiting",1,2)+SUM(Times)',
    "=LEN(H2)",
]


def german(text):
    return GERMAN.get(text, f"Die {text}")


def workbook(*formulas):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Open jobs"
    sheet.append(["Task", "State", "Hours", None, None, None, "Code"])
    sheet.append(["Paint", "Done", 1, None, None, None, "Red boat", "=G2"])
    for row in (["Mend", "Finished", 2], ["Sweep", "Waiting", 4], ["Wash", "done", 8]):
        sheet.append(row)
    for row, formula in enumerate(formulas, 1):
        sheet.cell(row, 5, formula)
    sheet.add_table(Table(displayName="Jobs", ref="A1:C5"))
    sheet["A2"].comment = Comment("Use green", "Ann")
    sheet.oddHeader.center.text = "Page &P"
    choices = DataValidation(
        "list", formula1='"Done,Waiting,Lost"', prompt="Pick one", sqref="B2:B5"
    )
    sheet.add_data_validation(choices)
    book.defined_names["Times"] = DefinedName("Times", attr_text="'Open jobs'!$C$2:$C$5")
    chart = BarChart()
    chart.title = "By task"
    chart.add_data(Reference(sheet, 3, 1, 3, 5))
    sheet.add_chart(chart)
    return saved(book)
