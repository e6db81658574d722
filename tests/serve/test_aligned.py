"""Reviewing someone else's translation. A small real encoder aligns it."""

import io

import docx
import pytest
from estimating import estimator
from serve.fakes import Server

TITLE = "Travelling to the island", "Die Reise zur Insel"
FERRY = (
    "The ferry leaves the harbour at 9 every morning.",
    "Die Fähre verlässt jeden Morgen um 9 den Hafen.",
)
DOGS = "Dogs must be kept on a lead during the whole crossing."
TICKETS = "Tickets are sold at the kiosk.", "Fahrkarten werden am Kiosk verkauft."
STORM = "In a storm, all passengers receive a full refund of their money."
HOTEL = "The hotel has 40 rooms and a garden.", "Das Hotel hat 14 Zimmer und einen Garten."
ADDED = "Mein Onkel spielt seit Jahren leidenschaftlich gern Klavier."
SOURCE = f"# {TITLE[0]}\n\n{FERRY[0]} {DOGS} {TICKETS[0]}\n\n{STORM}\n\n{HOTEL[0]}\n".encode()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    estimator()
    server = Server(tmp_path_factory.mktemp("aligned") / "store", estimator=estimator, adapt=False)
    yield server
    server.stop()


def test_omissions_are_drafted_and_the_download_is_the_mended_file(server):
    ferry = FERRY[1].replace("Fähre", "**Fähre**")
    theirs = f"# {TITLE[1]}\n\n<!-- mine -->\n\n{ferry} {TICKETS[1]}\n\n{HOTEL[1]}\n\n{ADDED}\n"
    path = server.document(SOURCE, "a.md", translation=("a.de.md", theirs))
    rows = server.settled(path)
    sources = [TITLE[0], FERRY[0], DOGS, TICKETS[0], STORM, HOTEL[0], ""]
    assert [one["segment"]["source"] for one in rows] == sources
    drafted = [one for one in rows if one["state"] == "machine"]
    assert [(one["text"], "omission" in one["findings"]["flags"]) for one in drafted] == [
        (DOGS, True),
        (STORM, True),
    ]
    hotel = rows[5]["findings"]
    assert [HOTEL[1][slice(*span)] for span in hotel["changed_in_target"]] == ["14"]
    assert [HOTEL[0][slice(*span)] for span in hotel["changed_in_source"]] == ["40"]
    assert rows[6]["findings"]["flags"] == ["addition"]

    for number in (2, 4):
        server.save(path, number, "", accept=False)
    assert server.get(f"{path}/file").text == theirs
    server.save(path, 2, "Hunde an die Leine.", version=1)
    server.save(path, 4, "Bei Sturm gibt es Geld zurück.", version=1)
    server.save(path, 5, HOTEL[1].replace("14", "40"))
    server.save(path, 6, "")
    assert server.get(f"{path}/file").text.rstrip() == (
        f"# {TITLE[1]}\n\n<!-- mine -->\n\n{ferry} Hunde an die Leine. {TICKETS[1]}\n\n"
        f"Bei Sturm gibt es Geld zurück.\n\n{HOTEL[1].replace('14', '40')}"
    )


def test_the_translation_may_be_of_another_format(server):
    server.delete("/api/memories/en/de")
    written = docx.Document()
    for text in (TITLE[1], f"{FERRY[1]} {TICKETS[1]}", HOTEL[1]):
        written.add_paragraph(text)
    written.save(stream := io.BytesIO())
    path = server.document(SOURCE, "a.md", translation=("a.docx", stream.getvalue()))
    paragraphs = docx.Document(io.BytesIO(server.get(f"{path}/file").content)).paragraphs
    middle = f"{FERRY[1]} {DOGS} {TICKETS[1]}\n{STORM}"
    assert [one.text for one in paragraphs] == [TITLE[1], middle, HOTEL[1]]


def test_a_source_without_spaces_is_aligned_too(server):
    source = "渡轮每天早上九点离开港口。整个航程中必须给狗拴上绳子。车票在售货亭出售。\r\n".encode()
    theirs = "b.txt", f"{FERRY[0]} {TICKETS[0]}\r\n"
    path = server.document(source, source="zh", target="en", translation=theirs)
    assert server.settled(path)[1]["segment"]["source"] == "整个航程中必须给狗拴上绳子。"
    server.save(path, 1, DOGS)
    assert server.get(f"{path}/file").text == f"{FERRY[0]} {DOGS} {TICKETS[0]}\r\n"


def test_catalogues_are_paired_by_key(server):
    theirs = "de.json", '{"old": "Alt", "b": "Boot"}'
    path = server.document(b'{"a": "gate", "b": "ferry"}', "en.json", translation=theirs)
    assert server.get(f"{path}/file").json() == {"a": "Tor", "b": "Boot"}
    answer = server.get(path).json()
    assert "omission" in answer["entries"][0]["findings"]["flags"]
    assert [one["text"] for one in answer["left_out"]] == ["Alt"]


def test_an_unrelated_file_is_refused(server):
    answer = server.upload(SOURCE, "a.md", translation=("b.txt", ADDED))
    assert "does not seem to be a translation" in answer.json()["error"]
