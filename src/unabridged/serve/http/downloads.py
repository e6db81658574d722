"""Files as answers, and the translated files that wait to be fetched."""

import secrets
import time
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

import regex
from starlette.responses import Response

from unabridged.serve.http.errors import NotFound

KEPT_SECONDS = 30 * 60
_MOST_FILES = 1000
_LONGEST_NAME = 200
# Controls, and the marks that can make "fdp.exe" read as "exe.pdf".
_UNSEEN = regex.compile(r"[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029]")


class File(NamedTuple):
    name: str
    media_type: str
    content: bytes

    def response(self) -> Response:
        """An attachment. Even if a browser showed it, none of its scripts would run."""
        plain = regex.sub(r"[^A-Za-z0-9._-]", "_", self.name)
        named = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(self.name, safe='')}"
        headers = {
            "Content-Disposition": named,
            "Content-Security-Policy": "sandbox; default-src 'none'",
        }
        return Response(self.content, headers=headers, media_type=self.media_type)


class Downloads:
    """Holds files under names that cannot be guessed. The oldest go when room runs out."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._files: dict[str, tuple[float, File]] = {}

    def put(self, file: File) -> str:
        name = secrets.token_hex(16) + PurePosixPath(file.name).suffix
        self._files[name] = time.monotonic() + KEPT_SECONDS, file
        self._prune()
        return name

    def get(self, name: str) -> File:
        self._prune()
        if name not in self._files:
            raise NotFound("Invalid filename: there is no such file, or it has expired")
        return self._files[name][1]

    def _prune(self) -> None:
        held = sum(len(file.content) for _, file in self._files.values())
        for name, (until, file) in list(self._files.items()):
            crowded = held > self._capacity or len(self._files) > _MOST_FILES
            if until < time.monotonic() or (crowded and len(self._files) > 1):
                del self._files[name]
                held -= len(file.content)


def file_name(given: str | None) -> str:
    """An uploaded file's name, without folders. It is only ever shown, never used as a path."""
    name = _UNSEEN.sub("", given or "").replace("\\", "/").rpartition("/")[2].strip()
    return str(name[-_LONGEST_NAME:])
