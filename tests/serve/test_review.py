"""Documents: translating, editing, learning and downloading."""

import csv
import html
import io
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import openpyxl
import polib
import pytest
from format_samples import SAMPLES
from serve.fakes import until

from unabridged.errors import ModelError
from unabridged.formats.opening import output_name
from unabridged.serve.review.risk import risk
from unabridged.serve.review.worker import related
from unabridged.serve.store.backlog import Unreviewed
from unabridged.serve.store.records import Correction
from unabridged.text.languages import Language
from unabridged.text.tmx import read_tmx

TEXT = b"The ferry is late\nNo ferry today\n\nThe ferry is late\n"
PAGE = b"<p>The <b>gate</b> is open</p><p>\xf0\x9f\x8d\xb2 An <i>odd</i> word was dropped</p>"


def texts(entries):
    return [entry["text"] for entry in entries]


def test_accepting_improves_the_rest_but_never_a_person_s_text(server):
    path = server.document(TEXT + b"One ferry\n")
    server.save(path, 3, "Eine Fähre", accept=False)
    assert server.save(path, 0, "Das Boot ist spät").json()["state"] == "accepted"
    entries = server.settled(path)
    assert texts(entries) == [
        "Das Boot ist spät",
        "No Boot today",
        "Das Boot ist spät",
        "Eine Fähre",
    ]
    assert [entry["findings"]["match"] for entry in entries[1:3]] == [0, 1]
    assert server.loaded[0].lessons == ["The ferry is late"]


def test_another_document_is_improved_when_it_is_opened(server):
    first, second = server.document(TEXT), server.document(b"My ferry")
    server.save(first, 1, "Kein Boot heute")
    assert texts(server.settled(second)) == ["My Boot"]


def test_a_long_document_redoes_what_is_related_first():
    plains = [f"filler {number}" for number in range(300)] + ["The ferry is very late"]
    unreviewed = [Unreviewed(n, plain, risk=n == 200) for n, plain in enumerate(plains)]
    chosen = related("d", [Correction(1, "The ferry is late", "", "d", 50)], unreviewed)
    assert {300, 200, 51} <= chosen
    assert len(chosen) < 20


def test_the_file_and_the_corrections_download(server, tmp_path):
    path = server.document(TEXT)
    server.save(path, 1, "Heute <keine> & so")
    server.save(path, 1, "No Fähre <heute> & so", version=1)
    server.save(path, 2, "Entwurf", accept=False)
    first = server.settled(path)[0]["text"]
    assert server.get(f"{path}/file").text == f"{first}\nNo Fähre <heute> & so\n\nEntwurf\n"
    for url in (f"{path}/tmx", "/api/memories/en/de/tmx"):
        (tmp_path / "out.tmx").write_bytes(server.get(url).content)
        pairs = read_tmx(tmp_path / "out.tmx", Language("en"), Language("de"))
        assert pairs == [("No ferry today", "No Fähre <heute> & so")]


def test_a_catalogue_keeps_its_translations_and_shows_what_was_reviewed(server):
    content = (
        b'msgid "open"\nmsgstr "auf"\n\nmsgid "gate"\nmsgstr ""\n\n'
        b'#, c-format\nmsgid "%d late"\nmsgstr ""\n'
    )
    path = server.document(content, "app.po")
    assert server.save(path, 2, "zu spät").status_code == 400
    assert server.save(path, 2, "%d zu spät").status_code == 200
    written = polib.pofile(server.get(f"{path}/file").text)
    assert [(entry.msgstr, entry.fuzzy) for entry in written] == [
        ("auf", False),
        ("Tor", True),
        ("%d zu spät", False),
    ]


def test_marks_point_into_the_tagged_text(server):
    sound, poor = server.settled(server.document(PAGE, "page.html"))
    found = poor["findings"]
    assert [poor["segment"]["source"][slice(*span)] for span in found["omitted"]] == ["dropped"]
    assert [poor["text"][slice(*span)] for span in found["suspect"]] == ["odd"]
    assert found["flags"] == ["untranslated", "omission"]
    assert found["risk"] > sound["findings"]["risk"]


def test_risk_counts_the_source_that_a_short_translation_dropped():
    source = "one two three four five six"
    assert risk(source, "eins", 0.5, []) > risk("one", "eins", 0.5, [])
    assert risk(source, "eins", 0.5, ["short"]) > risk(source, "eins", 0.5, [])


def test_a_lost_tag_can_be_a_draft_but_goes_no_further(server):
    path = server.document(PAGE, "page.html")
    assert "<1> is missing" in server.save(path, 0, "Das Tor").json()["error"]
    assert server.save(path, 0, "Das Tor", accept=False).status_code == 200
    assert server.get(f"{path}/file").json()["error"].startswith("Segment 1 cannot be written")
    server.save(path, 0, "Das <1>Tor</1>", version=1)
    assert server.get(f"{path}/file").text.startswith("<p>Das <b>Tor</b></p>")


@pytest.mark.parametrize(
    ("number", "prefix", "completion"),
    [
        (0, "Das ", "<1>Tor</1> ist offen"),
        (0, "Das <1>T", "or</1> ist offen"),
        (0, "Das <1>Tor</1> ", "ist offen"),
        (0, "Das <", ""),
        (2, "Tor {na", "me} ist offen"),
        (1, "Ein Boot", " ist spät. The Tor ist offen."),
        (1, "Ein Boot kommt spät. Das ", "Tor ist offen."),
    ],
)
def test_the_rest_is_completed_from_what_is_typed(shared, number, prefix, completion):
    content = b"<p>The <b>gate</b> is open</p><p>The ferry is late. The gate is open.</p>"
    content += b"<p>gate {name} is open</p>"
    path = shared.document(content, "page.html")
    answer = shared.post(f"{path}/segments/{number}/complete", json={"prefix": prefix})
    assert answer.json() == {"completion": completion}


def test_of_saves_from_one_version_exactly_one_wins(server):
    path = server.document(TEXT)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda tab: server.save(path, 0, f"Tab {tab}"), range(8)))
    [won] = [answer.json() for answer in answers if answer.status_code == 200]
    told = [answer.json()["current"] for answer in answers if answer.status_code == 409]
    assert [one["text"] for one in told] == [won["text"]] * 7
    assert server.save(path, 0, won["text"]).json()["version"] == 1, "a repeat changes nothing"


def test_a_writer_s_own_saves_are_no_conflict_in_whatever_order_they_arrive(server):
    def save(text, writer, **seen):
        edit = {"number": 0, "text": text, "version": 0, "writer": writer, "seen": seen}
        [saved] = server.put(f"{path}/segments", json=[edit]).json()
        return saved["entry"]["text"], saved["conflict"]

    path = server.document(b"gate")
    assert save("a", "one", one=1) == ("a", False)
    assert save("abc", "one", one=3) == ("abc", False)
    assert save("ab", "one", one=2) == ("abc", False)
    assert save("ab!", "two", one=2, two=4) == ("abc", True)
    assert save("abc!", "two", one=3, two=5) == ("abc!", False)
    assert save("abcd", "one", one=6) == ("abc!", True)


def test_a_line_break_at_the_end_of_an_accepted_entry_is_trimmed(server):
    path = server.document(b'msgid "gate"\nmsgstr ""\n\nmsgid "ferry\\n"\nmsgstr ""\n', "a.po")
    server.save(path, 0, "Tor\n")
    server.save(path, 1, "\nBoot\n")
    assert [one.msgstr for one in polib.pofile(server.get(f"{path}/file").text)] == [
        "Tor",
        "Boot\n",
    ]


def test_a_singular_may_do_without_its_number(server):
    entry = b'#, c-format\nmsgid "%d gate"\nmsgid_plural "%d gates"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    path = server.document(entry, "a.po")
    assert [server.save(path, form, "Ein Tor").status_code for form in (0, 1)] == [200, 400]


def test_a_correction_that_ends_in_brackets_spills_into_no_other_line(start):
    server, source, corrected = start(adapt=False), "It is open (see plan).", "Offen. (Siehe Plan)"
    server.save(server.document(source.encode()), 0, corrected)
    found = server.translate(f"{source}\nThe ferry is late.").json()["translatedText"]
    assert found == f"{corrected}\nThe Fähre ist spät."


def test_an_accepted_text_is_checked_too(server):
    path = server.document(b"A word was dropped")
    server.save(path, 0, "Ein Wort")
    [entry] = server.settled(path)
    assert ("omission" in entry["findings"]["flags"], entry["findings"]["omitted"]) == (
        True,
        [[11, 18]],
    )


def test_a_dismissed_flag_outlives_retranslating_and_stays_out_of_the_file(server):
    path = server.document(b'msgid "gate dropped"\nmsgstr ""\n', "a.po")
    assert "omission" in server.get(f"{path}/file").text
    server.put(f"{path}/segments", json=[{"number": 0, "flag": "omission", "dismissed": True}])
    server.post(f"{path}/retranslate")
    [entry] = server.settled(path)
    assert (entry["dismissed"], entry["state"]) == (["omission"], "machine")
    assert "omission" not in server.get(f"{path}/file").text


def test_a_flag_dismissed_during_retranslating_keeps_the_text_that_it_was_about(server):
    path = server.document(b"gate dropped")
    server.go.clear()
    server.loaded[0].words["gate"] = "Pforte"
    server.post(f"{path}/retranslate")
    server.put(f"{path}/segments", json=[{"number": 0, "flag": "omission", "dismissed": True}])
    server.go.set()
    assert server.texts(server.document(b"gate")) == ["Pforte"]
    assert server.texts(path) == ["Tor dropped"]


def test_a_segment_that_cannot_be_estimated_costs_no_other_its_estimate(server):
    entries = server.settled(server.document(b"unjudgeable\ngate"))
    assert [one["findings"]["quality"] for one in entries] == [None, 95]
    assert server.settled(server.document(b"ferry"))[0]["findings"]["quality"] == 95


def test_a_person_s_text_beats_a_translation_under_way(server):
    server.go.clear()
    path = "/api/documents/" + server.upload(TEXT).json()["id"]
    until(lambda: server.loaded)
    server.save(path, 1, "Meins", accept=False)
    server.go.set()
    assert texts(server.settled(path))[:2] == ["The Fähre ist spät", "Meins"]


def test_only_changes_are_sent_again(server):
    path = server.document(TEXT)
    clock = server.get(path).json()["document"]["clock"]
    server.save(path, 1, "Entwurf", accept=False)
    assert texts(server.get(path, params={"since": clock}).json()["entries"]) == ["Entwurf"]


def test_work_goes_on_without_the_estimator(start):
    def fail():
        raise ModelError("encoder labse: the hub cannot supply it")

    server = start(estimator=fail)
    path = server.document(TEXT)
    answer = server.get(path).json()
    assert "the hub cannot supply it" in answer["notice"]
    assert all(entry["findings"]["risk"] > 0 for entry in answer["entries"])
    assert server.translate("ferry", estimate=True).json()["estimate"] is None
    assert start().settled(path)[0]["findings"]["quality"] == 95


def test_a_document_that_fails_says_so_and_holds_up_no_other(server):
    broken = server.document(b"explode")
    assert "Translating has stopped" in server.get(broken).json()["notice"]
    assert texts(server.settled(server.document(b"gate"))) == ["Tor"]


def test_deleting_keeps_what_was_learned_and_forgetting_does_not(server):
    path = server.document(TEXT)
    server.save(path, 1, "Kein Boot heute")
    server.settled(path)
    assert server.delete(path).status_code == 204
    assert server.get(path).status_code == 404
    assert server.translate("ferry").json()["translatedText"] == "Boot"
    server.delete("/api/memories/en/de")
    assert server.translate("No ferry today").json()["translatedText"] == "No Fähre today"


def test_a_file_in_another_encoding_is_refused_until_that_is_named(server):
    content = "The café is open".encode("cp1252")
    assert "the encoding field" in server.upload(content).json()["error"]
    path = server.document(content, encoding="cp1252")
    assert server.get(f"{path}/file").content.decode("utf-8-sig") == "The café ist offen"


def test_a_formula_or_markup_that_a_person_types_stays_text(server):
    formula, markup = '=HYPERLINK("http://example.org","gate")', "<script>alert(1)</script> & so"
    book = openpyxl.Workbook()
    book.active.append(["gate"])
    book.save(stream := io.BytesIO())
    files = {}
    for name, content, text in (
        ("a.csv", b"gate\n", formula),
        ("a.xlsx", stream.getvalue(), formula),
        ("a.html", b"<p>gate</p>", markup),
    ):
        path = server.document(content, name)
        assert server.save(path, 0, text).json()["text"] == text
        files[name] = server.get(f"{path}/file")
    assert list(csv.reader([files["a.csv"].text])) == [["'" + formula]]
    cell = openpyxl.load_workbook(io.BytesIO(files["a.xlsx"].content)).active["A1"]
    assert (cell.value, cell.data_type) == (formula, "s")
    assert files["a.html"].text == f"<p>{html.escape(markup)}</p>"
    assert files["a.html"].headers["content-security-policy"].startswith("sandbox")


def test_a_file_s_name_stays_text_in_the_store_and_in_headers(server):
    name = "'); DROP TABLE documents;-- \u202e=1+1;.txt"
    answer = server.get(server.document(b"gate", name) + "/file")
    [stored] = server.get("/api/documents").json()["documents"]
    assert stored["name"] == name.replace("\u202e", "")
    kind, _, spelled = answer.headers["content-disposition"].split("; ")
    assert (kind, unquote(spelled)) == ("attachment", "filename*=UTF-8''" + stored["name"])


@pytest.mark.parametrize("suffix", SAMPLES)
def test_every_format_goes_through_review(shared, suffix):
    columns = ",".join(SAMPLES[suffix].columns)
    path = shared.document(SAMPLES[suffix].data(), f"a{suffix}", columns=columns)
    first = shared.settled(path)[0]
    assert shared.save(path, 0, "Geprüft " + first["text"], accept=False).status_code == 200
    written = shared.get(f"{path}/file").content
    again = shared.upload(written, output_name(f"a{suffix}"), columns=columns)
    assert "Geprüft" in shared.get(f"/api/documents/{again.json()['id']}").text
