"""Whether killing the server in the middle of edits loses any that it acknowledged.

python benchmarks/serve_kills.py [--kills 20] [--model M]

Four clients save drafts and accept segments without a pause, while the server learns from them.
It gets SIGKILL at a random moment, and is started again on the same store.
"""

import argparse
import itertools
import random
import sqlite3
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any

import httpx
from serve_process import Running, call, serving

CLIENTS = 4
SEGMENTS = 40


def text_of(number: int, version: int) -> str:
    return f"Das ist Fassung {version} von Satz {number}."


def edit(server: Running, path: str, versions: dict[int, int], client: int) -> int:
    """Save until the server dies. `versions` gets each save that it acknowledged."""
    connection, saved = server.connect(), 0
    with suppress(OSError, HTTPException):
        for number in itertools.cycle(range(client, SEGMENTS, CLIENTS)):
            version = versions[number]
            body = {"text": text_of(number, version + 1), "version": version, "accept": saved % 2}
            versions[number] = call(connection, "PUT", f"{path}/segments/{number}", body)["version"]
            saved += 1
    return saved


def is_lost(entry: dict[str, Any], acknowledged: int) -> bool:
    """A save that was under way may be there too, but only whole."""
    version = entry["version"]
    whole = not version or entry["text"] == text_of(entry["number"], version)
    return not (whole and acknowledged <= version <= acknowledged + 1)


def upload(server: Running) -> str:
    text = "".join(f"This is sentence {number}.\n" for number in range(SEGMENTS))
    answer = httpx.post(
        f"http://127.0.0.1:{server.port}/api/documents",
        data={"source": "en", "target": "de"},
        files={"file": ("text.txt", text)},
        trust_env=False,
    )
    return f"/api/documents/{answer.raise_for_status().json()['id']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--model", default="google-t5/t5-small", help="for English to German")
    arguments = parser.parse_args()
    flags = ["--model", arguments.model, "--no-estimate", "--threads", "1"]
    chance, versions = random.Random(0), dict.fromkeys(range(SEGMENTS), 0)
    path, acknowledged, lost = "", 0, 0
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder) / "store"
        for kill in range(arguments.kills + 1):
            with serving(store, *flags) as server, ThreadPoolExecutor(CLIENTS) as pool:
                path = path or upload(server)
                for entry in call(server.connect(), "GET", path)["entries"]:
                    lost += is_lost(entry, versions[entry["number"]])
                    versions[entry["number"]] = entry["version"]
                if kill < arguments.kills:
                    clients = [pool.submit(edit, server, path, versions, n) for n in range(CLIENTS)]
                    time.sleep(chance.uniform(0.2, 1.5))
                    server.process.kill()
                    acknowledged += sum(client.result() for client in clients)
        with closing(sqlite3.connect(store)) as connection:
            [integrity] = connection.execute("PRAGMA integrity_check").fetchone()
    print(
        f"{arguments.kills} kills, {acknowledged:,} edits acknowledged, {lost} lost; "
        f"SQLite's integrity check: {integrity}"
    )


if __name__ == "__main__":
    main()
