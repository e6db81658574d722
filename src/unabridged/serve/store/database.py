"""The SQLite file: opening it, upgrading its schema, and transactions that survive a crash."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.resources import files
from pathlib import Path

from filelock import FileLock, Timeout

from unabridged.errors import InputError, RunError
from unabridged.serve.http.errors import Locked
from unabridged.text.output import check_writable

SCHEMA_VERSION = 2
WAIT_SECONDS = 5.0
_APPLICATION_ID = int.from_bytes(b"Unab")


class Database:
    """Readers have a connection of their own, so a writer that waits holds none of them up."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._read_lock, self._write_lock = threading.Lock(), threading.Lock()
        check_writable(path)
        if not path.exists():
            os.close(os.open(path, os.O_CREAT, 0o600))
        with ExitStack() as opened:
            try:
                # A second server would go on serving corrections that the first has forgotten.
                opened.enter_context(FileLock(f"{path.resolve()}.lock", 0, thread_local=False))
                self._writer = opened.enter_context(closing(self._connect()))
                self._prepare()
                self._reader = opened.enter_context(closing(self._connect()))
            except Timeout:
                raise InputError(
                    f"{path} is in use by another server; stop that, or give --store another file"
                ) from None
            except (sqlite3.Error, OSError) as error:
                raise InputError(
                    f"{path} cannot be opened as a store ({error}); give --store another file"
                ) from None
            self._opened = opened.pop_all()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._read_lock, _transaction(self._reader, "BEGIN"):
            yield self._reader

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Once this has ended without an error, what it wrote is on the disk."""
        if not self._write_lock.acquire(timeout=2 * WAIT_SECONDS):
            raise Locked
        try:
            with _transaction(self._writer, "BEGIN IMMEDIATE"):
                yield self._writer
        finally:
            self._write_lock.release()

    def close(self) -> None:
        with self._write_lock, self._read_lock:
            self._opened.close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path.resolve(), WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.row_factory = sqlite3.Row
        return connection

    def _prepare(self) -> None:
        run = self._writer.execute
        if not run("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            self._run_script("schema.sql", SCHEMA_VERSION)
        if run("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise InputError(f"{self.path} is another program's database; give --store a new name")
        if not 1 <= (version := run("PRAGMA user_version").fetchone()[0]) <= SCHEMA_VERSION:
            raise InputError(
                f"{self.path} has schema version {version}, and this release reads up to version "
                f"{SCHEMA_VERSION}; upgrade Unabridged"
            )
        run("PRAGMA journal_mode = WAL")
        # In WAL mode anything less than FULL may lose the last commits when the power fails.
        run("PRAGMA synchronous = FULL")
        run("PRAGMA foreign_keys = ON")
        for older in range(version, SCHEMA_VERSION):
            self._run_script(f"upgrade-{older}.sql", older + 1)

    def _run_script(self, name: str, version: int) -> None:
        """In one transaction, so a failure leaves the store as it was."""
        script = files(__package__).joinpath(name).read_text(encoding="utf-8")
        self._writer.executescript(
            f"BEGIN; {script} PRAGMA application_id = {_APPLICATION_ID};"
            f"PRAGMA user_version = {version}; COMMIT;"
        )


@contextmanager
def _transaction(connection: sqlite3.Connection, begin: str) -> Iterator[None]:
    try:
        with connection:
            connection.execute(begin)
            yield
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise Locked from None
        raise RunError(f"the store failed ({error}); check its disk") from error
