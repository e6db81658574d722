"""Clients that are idle, gone, or send too much cost the others nothing."""

import io
import json
import socket
import zipfile
from contextlib import ExitStack

import pytest
from serve.fakes import until

from unabridged.serve.http import listening, middleware, uploads

OVER = uploads.MOST_SEGMENTS + 1


def begun(server, length, body=b"", path="/translate"):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
    connection.sendall(head.encode() + body)
    return connection


def zipped(part, content):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(part, content)
    return stream.getvalue()


def test_clients_that_send_no_body_take_no_place_in_the_queue(start):
    server = start(queue=2)
    with ExitStack() as silent:
        for path in ["/translate", "/api/documents"] * 8:
            silent.enter_context(begun(server, 100, path=path))
        assert server.translate("ferry").status_code == 200
        assert server.upload(b"ferry").status_code == 201


def test_unfinished_headers_and_bodies_time_out(start, monkeypatch):
    monkeypatch.setattr(listening, "HEADER_SECONDS", 0.2)
    monkeypatch.setattr(middleware, "SILENT_SECONDS", 0.2)
    server = start()
    for sent in (b"", b"GET /health HTTP/1.1\r\nHost: loc"):
        with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
            connection.sendall(sent)
            assert connection.recv(100) == b""
    with begun(server, 100, b"{") as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


def test_an_abandoned_request_is_not_translated_to_the_end(server):
    body = json.dumps({"q": ["gate"] * 2000, "source": "en", "target": "de"}).encode()
    server.go.clear()
    with begun(server, len(body), body):
        until(lambda: server.loaded)
    server.get("/health")
    server.go.set()
    until(lambda: 'status="499"' in server.get("/metrics").text)
    assert len(server.loaded[0].asked) < 2000


def test_a_body_that_is_announced_too_large_is_refused_before_it_is_sent(shared, monkeypatch):
    monkeypatch.setattr(middleware, "_DISCARD_SECONDS", 60)
    with begun(shared, 10**9, path="/api/documents") as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("a.txt", b"a\n" * OVER, ""),
        ("a.md", "字\r\r".encode() * OVER, ""),
        ("a.html", b"<P>a" * OVER, ""),
        ("a.json", json.dumps(["a"] * OVER).encode(), ""),
        ("a.po", b'\nmsgid "a"\nmsgstr ""\n' * OVER, ""),
        ("a.xlf", b"<source>a</source>" * OVER, ""),
        ("a.srt", b"1\n00:00:01,000 --> 00:00:02,000\na\n\n" * OVER, ""),
        ("a.csv", b"a,b\n" * (OVER // 2 + 1), "A,B"),
        ("b.csv", b"a," * OVER, "*"),
        ("a.docx", zipped("word/document.xml", b"<w:p>a</w:p>" * OVER), ""),
        ("a.xlsx", zipped("xl/worksheets/sheet1.xml", b"<row>a</row>" * OVER), "A"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_too_many_segments_are_refused_unparsed(shared, monkeypatch, name, content, columns):
    monkeypatch.delattr(uploads.Upload, "open")
    answer = shared.upload(content, name, columns=columns)
    assert (answer.status_code, "over 50,000" in answer.text) == (413, True)
