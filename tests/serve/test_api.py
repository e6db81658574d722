"""The LibreTranslate API."""

import mimetypes
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError

import pytest
from libretranslatepy import LibreTranslateAPI
from prometheus_client.parser import text_string_to_metric_families
from serve.fakes import until

from unabridged.serve.http.downloads import Downloads, File
from unabridged.serve.http.errors import NotFound

ASKED = {"q": "ferry", "source": "en", "target": "de"}


def test_a_real_client_works_unchanged(shared):
    client = LibreTranslateAPI(shared.url)
    assert client.translate("The ferry is late & 100% wet.", "en", "de") == (
        "The Fähre ist spät & 100% wet."
    )
    assert client.detect("Die Fähre hat heute leider Verspätung.")[0]["language"] == "de"
    assert client.languages()[0] == {"code": "en", "name": "English", "targets": ["de", "fr", "ar"]}


def test_a_real_client_sends_its_key(start):
    server = start(keys=("sesame",))
    assert LibreTranslateAPI(server.url, "sesame").translate("ferry", "en", "de") == "Fähre"
    with pytest.raises(HTTPError, match="403"):
        LibreTranslateAPI(server.url, "other").translate("ferry", "en", "de")


@pytest.mark.parametrize(
    "how",
    [
        {"json": ASKED},
        {"data": ASKED},
        {"params": ASKED},
        {"files": {name: (None, value) for name, value in ASKED.items()}},
        {"json": ASKED | {"source": "EN", "target": "de-AT", "format": None, "api_key": ""}},
    ],
)
def test_every_way_of_asking_gives_the_same(shared, how):
    assert shared.post("/translate", **how).json() == {"translatedText": "Fähre", "flags": []}


def test_a_form_is_utf_8_whether_escaped_or_not(shared):
    def ask(q):
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        return shared.post("/translate", content=b"source=en&target=de&q=" + q, headers=headers)

    assert ask("café+caf%C3%A9 100%".encode()).json()["translatedText"] == "café café 100%"
    assert ask(b"caf%E9").json() == {"error": "Invalid request: the form is not UTF-8"}


def test_a_list_makes_every_field_a_list(shared):
    texts = ["The gate is open, in brief.", "", "我们明天坐火车去海边"]
    answer = shared.translate(texts[:2], "auto", alternatives=1, estimate=True).json()
    assert answer["translatedText"] == ["The Tor ist offen, in brief.", ""]
    assert answer["alternatives"][0] == ["The Tor ist offen, in brief. (2)"]
    assert answer["flags"] == [["short"], []]
    assert answer["estimate"][0]["quality"] == 95
    mixed = shared.translate(texts[::2], "auto", "en").json()
    assert [one["language"] for one in mixed["detectedLanguage"]] == ["en", "zh-Hans"]
    assert mixed["translatedText"][0] == texts[0]


def test_a_text_in_a_language_that_is_not_served_fails_no_other(shared):
    texts = ["The gate is open, and the ferry is late.", "Паром сегодня опаздывает на два часа."]
    answer = shared.translate(texts, "auto").json()
    assert answer["translatedText"] == ["The Tor ist offen, and the Fähre ist spät.", texts[1]]
    assert answer["flags"][1] == ["untranslated"]
    assert shared.translate(texts[1], "auto").status_code == 400


def test_the_page_is_told_which_formats_have_columns_or_no_encoding(shared):
    settings = shared.get("/frontend/settings").json()
    tables, binary = set(settings["tableFormats"]), set(settings["binaryFormats"])
    assert tables & binary == {".xlsx", ".ods"}
    assert ".csv" in tables and ".pdf" in binary


def test_the_page_may_reach_no_other_origin(shared):
    assert shared.get("/").headers["content-security-policy"].startswith("default-src 'self';")


def test_health_answers_head(shared):
    assert shared.head("/health").status_code == 200


def test_scripts_keep_their_type_whatever_the_system_says(start):
    mimetypes.add_type("text/plain", ".js")
    assert start().get("/static/main.js").headers["content-type"].startswith("text/javascript")


def test_html_keeps_its_markup(shared):
    page = '<p class="late">The <a href="/gate?a=1&amp;b=2">gate</a> is open.</p>'
    answer = shared.translate(page, format="html").json()["translatedText"]
    assert answer == '<p class="late">The <a href="/gate?a=1&amp;b=2">Tor</a> ist offen.</p>'


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"q": ""}, "Invalid request: missing q parameter"),
        ({"q": []}, "Invalid request: missing q parameter"),
        ({"target": None}, "Invalid request: missing target parameter"),
        ({"q": [["a"]]}, "Invalid request: q parameter: Input should be a valid string"),
        ({"q": "a\0"}, "Invalid request: q parameter: it holds NUL or a lone surrogate"),
        ({"target": "xx"}, "xx is not supported"),
        ({"source": "es"}, "es is not supported"),
        (
            {"source": "zh"},
            "German (de) is not available as a target language from Chinese (zh-Hans)",
        ),
        ({"format": "pdf"}, "pdf format is not supported"),
        ({"alternatives": "x"}, "Invalid request: alternatives parameter is not a number"),
        ({"alternatives": 11}, "Invalid request: alternatives parameter must be <= 10"),
    ],
)
def test_a_bad_request_is_told_why(shared, change, error):
    answer = shared.post("/translate", json=ASKED | change)
    assert (answer.status_code, answer.json()) == (400, {"error": error})


@pytest.mark.parametrize("body", [b"[1]", b"{", b"\xff", b"[" * 100_000], ids=len)
def test_json_must_be_an_object(shared, body):
    answer = shared.post("/translate", content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, answer.json()) == (400, {"error": "Invalid JSON format"})


def test_a_file_comes_back_under_its_own_name(shared):
    sent = shared.upload(b"The ferry\r\n\r\nis late\r\n", "../Fähre.TXT", "/translate_file")
    fetched = shared.get(sent.json()["translatedFileUrl"])
    assert fetched.content.decode() == "The Fähre\r\n\r\nist spät\r\n"
    assert fetched.headers["content-disposition"].endswith("UTF-8''F%C3%A4hre.TXT")
    assert shared.get("/download_file/..%2Fstore.sqlite").status_code == 404


@pytest.mark.parametrize(
    ("content", "name", "error"),
    [(b"", "a.txt", "empty file"), (b"a", "a.exe", "not supported"), (b"\xff", "a.txt", "line 1")],
)
def test_a_bad_file_is_refused(shared, content, name, error):
    answer = shared.upload(content, name, "/translate_file")
    assert answer.status_code == 400
    assert error in answer.json()["error"]


def test_old_downloads_make_room_for_new():
    downloads = Downloads(capacity=10)
    old, new = (downloads.put(File("a.txt", "text/plain", b"123456")) for _ in range(2))
    assert downloads.get(new).content == b"123456"
    with pytest.raises(NotFound):
        downloads.get(old)


def test_what_is_too_large_gets_413(start):
    server = start(char_limit=20, batch_limit=2, file_limit=0.001)
    assert server.translate("a" * 20).status_code == 200
    answers = [
        server.translate("a" * 21),
        server.translate(["a" * 11] * 2),
        server.translate(["a"] * 3),
        server.translate("a" * 2_000_000),
        server.post("/translate", content=(b"a" * 1000 for _ in range(200))),
        server.upload(b"a" * 1001),
        server.upload(b"a" * 201, route="/translate_file"),
        server.upload(b"a" * 2_000_000, route="/translate_file"),
    ]
    assert [answer.status_code for answer in answers] == [413] * len(answers)
    assert answers[0].json() == {"error": "Invalid request: request (21) exceeds text limit (20)"}


@pytest.mark.parametrize("limit", [{"queue": 2}, {"char_limit": 5}])
def test_a_full_queue_gets_429_and_spares_reviewers(start, limit):
    server = start(**limit)
    path = server.document(b"gate")
    server.go.clear()
    with ThreadPoolExecutor() as pool:
        held = [pool.submit(server.translate, "ferry") for _ in range(2)]
        until(lambda: server.service._queued == 10)
        refused = server.translate("ferry", headers={"Origin": "https://example.org"})
        assert server.get("/health").json() == {"status": "ok"}
        assert server.save(path, 0, "Tor").status_code == 200
        server.go.set()
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    assert refused.json()["error"].startswith("Slowdown")
    assert refused.headers["access-control-allow-origin"] == "*"
    assert [one.result().status_code for one in held] == [200, 200]
    assert server.translate("ferry").status_code == 200


def test_models_load_lazily_and_never_beyond_the_limit(start):
    server = start(loaded=2)
    assert server.loaded == []
    for target in ("de", "fr", "de", "ar", "de"):
        server.translate("ferry", target=target)
    assert [one.target.code for one in server.loaded] == ["de", "fr", "ar"]


def test_a_model_in_use_is_not_joined_by_one_too_many(start):
    server = start(loaded=1)
    server.go.clear()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(server.translate, "ferry")
        until(lambda: server.loaded)
        second = pool.submit(server.translate, "ferry", target="fr")
        until(lambda: server.service._queued == 10)
        threading.Event().wait(0.05)
        assert len(server.loaded) == 1
        server.go.set()
    assert first.result().status_code == second.result().status_code == 200


def test_metrics_count_requests_and_flags(server):
    server.translate("in brief")
    server.translate("")
    server.get("/some/stranger's/path")
    families = text_string_to_metric_families(server.get("/metrics").text)
    values = {(one.name, *one.labels.values()): one.value for f in families for one in f.samples}
    assert values["unabridged_requests_total", "/translate", "200"] == 1
    assert values["unabridged_requests_total", "/translate", "400"] == 1
    assert values["unabridged_requests_total", "other", "404"] == 1
    assert values["unabridged_flags_total", "short"] == 1
    assert values["unabridged_translated_characters_total",] == len("in brief")


def test_an_unforeseen_failure_is_json_and_the_server_goes_on(server):
    answer = server.translate("explode", headers={"Connection": "close"})
    assert (answer.status_code, list(answer.json())) == (500, ["error"])
    assert server.translate("ferry").status_code == 200
