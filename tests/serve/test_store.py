"""What survives a restart, a kill, and a new release."""

import itertools
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest
from serve.fakes import until

from unabridged.errors import InputError
from unabridged.serve.store.database import Database

HERE = Path(__file__).parent


def taught(server):
    path = server.document(b"No ferry today\n")
    server.save(path, 0, "Kein Boot heute")
    server.settled(path)


def test_what_was_learned_survives_a_restart_without_being_learned_again(start):
    taught(start())
    server = start()
    found = server.translate(["No ferry today", "ferry"]).json()["translatedText"]
    assert (found, server.loaded[0].lessons) == (["Kein Boot heute", "Boot"], [])


def test_what_was_learned_survives_making_room_for_another_model(start):
    taught(server := start(loaded=1))
    server.translate("ferry", target="fr")
    assert server.translate("ferry").json()["translatedText"] == "Boot"
    assert len(server.loaded) == 3


def test_weights_that_were_never_stored_are_learned_from_the_corrections(start):
    taught(server := start(adapt=False))
    assert server.translate("ferry").json()["translatedText"] == "Fähre"
    server = start()
    until(lambda: server.translate("ferry").json()["translatedText"] == "Boot")


def test_a_kill_loses_no_acknowledged_edit(start, tmp_path):
    def edit(url, number):
        client = httpx.Client(base_url=url, timeout=60, trust_env=False, verify=False)
        with client, suppress(httpx.TransportError):
            for count in itertools.count(1):
                body = {"text": f"Text {count}", "version": count - 1, "accept": True}
                client.put(f"{path}/segments/{number}", json=body).raise_for_status()
                acknowledged[number] = count

    first = start()
    path, acknowledged = first.document(b"one\ntwo\nthree\n"), [0, 0, 0]
    first.stop()
    command = [sys.executable, "-m", "serve.fakes", tmp_path / "store.sqlite"]
    settings = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=settings) as process,
        ThreadPoolExecutor() as pool,
    ):
        try:
            url = process.stdout.readline().strip()
            editors = [pool.submit(edit, url, number) for number in range(3)]
            until(lambda: min(acknowledged) > 2)
        finally:
            process.kill()
    assert [editor.exception() for editor in editors] == [None] * 3
    for entry, count in zip(start().settled(path), acknowledged, strict=True):
        assert entry["text"] in (f"Text {count}", f"Text {count + 1}")


def restore(path, name="schema-1.sql"):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((HERE / "stored" / name).read_text(encoding="utf-8"))


def test_a_store_of_schema_version_1_still_opens(start, tmp_path):
    restore(tmp_path / "store.sqlite")
    server = start()
    [document] = server.get("/api/documents").json()["documents"]
    path = f"/api/documents/{document['id']}"
    states = [entry["state"] for entry in server.settled(path)]
    assert states == ["accepted", "draft", "machine", "machine"]
    assert server.get(f"{path}/file").text == (
        "<p>Das <b>Boot</b> ist spät</p><p>Entwurf</p><p>An odd Tor</p><p>No Boot today</p>"
    )


def test_documents_that_are_now_read_differently_keep_their_work(start, tmp_path):
    restore(tmp_path / "store.sqlite", "schema-1-formats.sql")
    start(adapt=False)
    server, files = start(adapt=False), {}
    for document in server.get("/api/documents").json()["documents"]:
        server.settled(path := f"/api/documents/{document['id']}")
        files[document["name"]] = document["segments"], server.get(f"{path}/file").text
    assert files == {
        "app.json": (2, '{"a": "Das [b]Tor[/b] ist auf", "b": "Fähre"}'),
        "table.csv": (1, "\ufeffid;name;German\n1;The café is open;Das Café ist offen\n"),
        "wrapped.txt": (
            3,
            "The Tor to the harbour ist offen all day, and the only\n"
            "Schiff, das im Winter zur Insel fährt,\nist spät.\n",
        ),
        "page.html": (
            4,
            '<title>The Tor</title><p><img src="a.png" alt="The Fähre ist spät"></p>'
            "<p>It ist offen</p><p>Kein <b>Boot</b></p>",
        ),
    }


@pytest.mark.parametrize(
    ("statement", "problem"),
    [("PRAGMA user_version = 99", "schema version 99"), ("PRAGMA application_id = 7", "another")],
)
def test_a_store_that_is_not_for_this_release_is_left_alone(tmp_path, statement, problem):
    path = tmp_path / "store.sqlite"
    Database(path).close()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(statement)
    before = path.read_bytes()
    with pytest.raises(InputError, match=problem):
        Database(path)
    assert path.read_bytes() == before


def test_an_upgraded_store_has_the_schema_of_a_new_one(tmp_path):
    def columns(path):
        with closing(Database(path)) as database, database.reading() as db:
            query = (
                "SELECT part.name, own.* FROM sqlite_master AS part"
                " LEFT JOIN pragma_table_info(part.name) AS own ORDER BY 1, 2"
            )
            return list(map(tuple, db.execute(query)))

    restore(tmp_path / "old")
    assert columns(tmp_path / "old") == columns(tmp_path / "new")


def test_a_second_server_is_refused_the_store(server):
    with pytest.raises(InputError, match="in use by another server"):
        Database(server.database.path)
    assert server.texts(server.document(b"gate")) == ["Tor"]


def test_a_store_that_another_program_locks_holds_up_only_saving(start, monkeypatch):
    monkeypatch.setattr("unabridged.serve.store.database.WAIT_SECONDS", 0.2)
    server = start()
    path = server.document(b"gate")
    with closing(sqlite3.connect(server.database.path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert server.save(path, 0, "Pforte").status_code == 503
        with server.database._write_lock:
            assert server.translate("ferry").json()["translatedText"] == "Fähre"
            assert server.texts(path) == ["Tor"]
    assert server.save(path, 0, "Pforte").status_code == 200


def test_another_kind_of_file_is_no_store(tmp_path):
    (path := tmp_path / "notes.txt").write_text("These are my notes. " * 20)
    with pytest.raises(InputError, match="cannot be opened as a store"):
        Database(path)
