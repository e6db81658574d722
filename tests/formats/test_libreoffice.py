"""What LibreOffice makes of the translations. It is slow to start, so it gets many at once."""

import subprocess
from pathlib import Path

import regex
from document_samples import ods
from editing import read, write
from format_samples import SAMPLES
from formats.workbooks import RESULTS, german, workbook

RANGES = (
    '<table:named-expressions><table:named-range table:name="Tasks" '
    'table:base-cell-address="$Sheet1.$A$1" table:cell-range-address="$Sheet1.$A$1:.$A$3"/>'
    "</table:named-expressions>"
    '<table:database-ranges><table:database-range table:name="Crew" table:contains-header="false" '
    'table:target-range-address="Sheet1.D1:Sheet1.D3"/></table:database-ranges>'
)
ROWS = [
    ("Paint", "Done", "Use green", "Cook", '=COUNTIF([.B1:.B3];"Done")'),
    ("Mend", "Finished", "Soon", "Captain", '=MATCH("Mend";Tasks;0)'),
    ("Wash", "Done", "Later", "Cook", '=COUNTIF(Crew;"Cook")'),
    ("=COUNTA([.C1:.C3])",),
]


def test_it_opens_them_and_no_result_changes(program, fake, loud, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    suffixes = (".docx", ".pptx", ".odt", ".odp")
    files = {f"{one[1:]}{one}": loud.file(f"a{one}", SAMPLES[one].data()) for one in suffixes}
    for suffix, data in {"xlsx": workbook(*RESULTS), "ods": ods(ROWS, RANGES)}.items():
        files[f"{suffix}-source.{suffix}"] = data
        files[f"{suffix}-whole.{suffix}"] = fake(german).file(f"a.{suffix}", data, columns=["*"])
        files[f"{suffix}-column.{suffix}"] = fake(german).file(f"a.{suffix}", data, columns=["B"])
    for name, data in files.items():
        write(name, data)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [program("soffice"), profile, "--headless", "--convert-to", "xml", *files]
    subprocess.run(command, check=True, capture_output=True, timeout=200)

    flat = {path.stem: read(path) for path in Path().glob("*.xml")}
    for one in suffixes:
        assert "RED BOAT" in flat[one[1:]]
    assert regex.search(r"THE FERRY IS <text:span [^>]*>LATE<", flat["docx"])
    assert "Die Use green" in flat["ods-whole"] and "Die Paint" in flat["xlsx-whole"]
    for suffix, wanted in {"xlsx": "2 3 2 1 16 8", "ods": "2 2 2 3"}.items():
        for version in ("source", "whole", "column"):
            found = regex.findall(r'formula=[^>]* office:value="(\d+)', flat[f"{suffix}-{version}"])
            assert found == wanted.split(), (suffix, version)
