"""The replies that a job has been paid for, kept beside its output until that is complete.

Each line is JSON: the format's version, a digest of the request, and the reply.
"""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from unabridged.text.output import reporting_failure

_FORMAT_VERSION = 1


class Journal:
    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self.replies: dict[str, str] = {}
        self.complete = True
        """False once a request has failed, since the job will then be repeated."""
        for line in path.read_bytes().splitlines() if path.is_file() else ():
            # A kill may have cut a line short.
            with suppress(ValueError, TypeError):
                version, request, reply = json.loads(line)
                if version == _FORMAT_VERSION:
                    self.replies[request] = str(reply)

    def add(self, request: str, reply: str) -> None:
        line = "\n" + json.dumps([_FORMAT_VERSION, request, reply])
        with self._lock, reporting_failure(self._path), open(self._path, "a", opener=_private) as f:
            f.write(line)


@contextmanager
def journal_of(output: Path) -> Iterator[Journal]:
    rank = os.environ.get("RANK", "")
    path = output.with_name(f".{output.name[:200]}.unabridged-replies{rank}")
    yield (journal := Journal(path))
    if journal.complete:
        path.unlink(missing_ok=True)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
