"""The SQLite file: opening it, checking its version, and transactions that survive a crash."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

from unabridged.errors import InputError, RunError
from unabridged.text.output import check_writable

SCHEMA_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"Unab")


class Database:
    """One connection, which threads take in turn."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        check_writable(path)
        if not path.exists():
            os.close(os.open(path, os.O_CREAT, 0o600))
        try:
            self._connection = sqlite3.connect(
                path.resolve(), timeout=30, isolation_level=None, check_same_thread=False
            )
            self._connection.row_factory = sqlite3.Row
            self._prepare()
        except sqlite3.Error as error:
            raise InputError(
                f"{path} cannot be opened as a store ({error}); give --store another file"
            ) from None

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Once this has ended without an error, what it wrote is on the disk."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._connection:
                self._connection.execute(begin)
                yield self._connection
        except sqlite3.Error as error:
            raise RunError(f"the store failed ({error}); check its disk") from error

    def _prepare(self) -> None:
        run = self._connection.execute
        if not run("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            schema = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
            self._connection.executescript(
                f"BEGIN; {schema} PRAGMA application_id = {_APPLICATION_ID};"
                f"PRAGMA user_version = {SCHEMA_VERSION}; COMMIT;"
            )
        if run("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise InputError(f"{self.path} is another program's database; give --store a new name")
        if (version := run("PRAGMA user_version").fetchone()[0]) != SCHEMA_VERSION:
            raise InputError(
                f"{self.path} has schema version {version}, and this release reads version "
                f"{SCHEMA_VERSION}; upgrade Unabridged"
            )
        run("PRAGMA journal_mode = WAL")
        # In WAL mode anything less than FULL may lose the last commits when the power fails.
        run("PRAGMA synchronous = FULL")
        run("PRAGMA foreign_keys = ON")
