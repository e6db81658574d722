"""Keys, and what other websites can reach."""

import re

import pytest

from unabridged.errors import UnabridgedError
from unabridged.serve.http.access import host_names, read_keys
from unabridged.text.languages import Language
from unabridged.translate.adapt.memory import Memory

OPEN_TO_ALL = {"/health", "/languages", "/frontend/settings", "/download_file/{name}"}
OUTSIDERS = [
    {"Origin": "https://example.org"},
    {"Origin": "null"},
    {"Origin": "http://127.0.0.1:1"},
    {"Sec-Fetch-Site": "cross-site"},
    {"Sec-Fetch-Site": "same-site"},
    {"Host": "rebound.example.org", "Origin": "http://rebound.example.org"},
    {"Host": "localhost.example.org"},
]
SUGGESTION = {"q": "ferry", "s": "Geheimnis", "source": "en", "target": "de"}


def routes(server):
    for path, methods in server.get("/spec").json()["paths"].items():
        for method in methods:
            yield method, path, re.sub(r"\{\w+\}", "0", path)


def test_keys_guard_every_route_that_translates_or_stores(start):
    server = start(keys=("sesame",))
    guarded = [(method, url) for method, path, url in routes(server) if path not in OPEN_TO_ALL]
    assert len(guarded) > 15
    for method, url in guarded:
        wrong, right = ({"Authorization": f"Bearer {key}"} for key in ("sesam", "sesame"))
        none, bad, good = (server.request(method, url, headers=one) for one in ({}, wrong, right))
        if url == "/metrics":
            assert (none.status_code, bad.status_code, good.status_code) == (401, 401, 200)
        else:
            assert "API key" in none.json()["error"], url
            assert (none.status_code, bad.status_code) == (400, 403), url
            assert "API key" not in good.text, url


@pytest.mark.parametrize("headers", OUTSIDERS, ids=str)
def test_an_outsider_reaches_no_stored_work(shared, headers):
    stored = [(method, url) for method, _, url in routes(shared) if url.startswith("/api/")]
    assert len(stored) > 10
    for method, url in stored:
        answer = shared.request(method, url, headers=headers)
        assert answer.status_code == 403, url
        assert "access-control-allow-origin" not in answer.headers
    assert shared.post("/suggest", data=SUGGESTION, headers=headers).status_code == 403
    assert shared.get("/api/documents").json()["memories"] == []


def test_an_outsider_translates_without_what_was_learned(start, tmp_path):
    memory = Memory(Language("en"), Language("de"))
    memory.add("gate", "Privat")
    memory.save(tmp_path / "own.tmx")
    server = start(pairs=["en de"], memory=tmp_path / "own.tmx")
    assert server.post("/suggest", data=SUGGESTION).json() == {"success": True}
    texts = ["ferry", "gate"]
    own = server.translate(texts, headers={"Origin": server.url})
    assert own.json()["translatedText"] == ["Geheimnis", "Privat"]
    for headers in OUTSIDERS:
        assert server.translate(texts, headers=headers).json()["translatedText"] == ["Fähre", "Tor"]


def test_only_the_public_api_passes_a_preflight(shared):
    headers = {
        "Origin": "https://example.org",
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "content-type",
    }
    allowed = [
        shared.options(url, headers=headers).headers.get("access-control-allow-origin")
        for url in ("/translate", "/api/documents")
    ]
    assert allowed == ["*", None]


def test_a_named_host_is_trusted(start):
    server = start(hosts=host_names(("https://MT.example.org:8443/",)))
    for headers in (
        {"Host": "mt.example.org", "Origin": "https://mt.example.org"},
        {"Origin": "https://mt.example.org"},
    ):
        assert server.get("/api/documents", headers=headers).status_code == 200
    other_port = {"Host": "mt.example.org", "Origin": "https://mt.example.org:81"}
    assert server.get("/api/documents", headers=other_port).status_code == 403


def test_a_file_of_keys_may_be_saved_any_way(tmp_path):
    path = tmp_path / "keys"
    path.write_bytes(b"\xef\xbb\xbf# for the wiki\r\n one \r\n\r\ntwo")
    assert read_keys(path) == ("one", "two")
    for content, problem in (("\n", "holds no keys"), ("a\nb c", "line 2")):
        path.write_text(content)
        with pytest.raises(UnabridgedError, match=problem):
            read_keys(path)
