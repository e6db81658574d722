"""A cache of what takes seconds to make from a model's files, such as its packed weights.

An entry is one file: a checksum, a line of JSON, and the arrays that the JSON points into. The
arrays are mapped, not read. An entry that is stale, damaged or cannot be written is made anew.
"""

import hashlib
import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from platformdirs import user_cache_path

from unabridged.model.locate import MANIFEST, WEIGHT_FILES

Value = TypeVar("Value")

MOST_BYTES = 8 << 30
"""Beyond this, the entries that were used longest ago go."""
_SPARE_BYTES = 1 << 30
_ALIGN = 64
_SUFFIX = ".packed"


def stamp(files: Iterable[Path]) -> str:
    """Changes whenever one of the files does."""
    states = ((path, path.stat()) for path in sorted(files))
    return repr([(path.name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in states])


def folder_stamp(folder: Path) -> str:
    """Of a model's weights and settings. A person's other files may come and go beside them."""
    patterns = *WEIGHT_FILES, "weights.safetensors", "config.json", MANIFEST
    return stamp(path for pattern in patterns for path in folder.glob(pattern))


def cached(name: str, state: str, make: Callable[[], Value], kinds: Sequence[type] = ()) -> Value:
    """What `make` gave for this name, unless that was in another `state`.

    The value is made of numbers, text, lists, arrays, and named tuples of these `kinds`.
    """
    folder = Path(os.environ.get("UNABRIDGED_CACHE") or user_cache_path("unabridged", False))
    path = folder / (hashlib.sha256(os.fsencode(name)).hexdigest()[:32] + _SUFFIX)
    with suppress(OSError, ValueError):
        value = _read(path, state, {kind.__name__: kind for kind in kinds})
        with suppress(OSError):
            os.utime(path)
        return cast(Value, value)
    made = make()
    with suppress(OSError):
        _write(path, state, made)
    return made


def _read(path: Path, state: str, kinds: dict[str, type]) -> Any:
    with path.open("rb") as stream:
        checksum = int.from_bytes(stream.read(4))
        if json.loads(stream.readline(1 << 20)) != state:
            raise ValueError("stale")
        # Adapting writes to the weights, and must not change the file.
        data = np.asarray(np.memmap(stream, np.uint8, "c"))
        if zlib.crc32(data[4:].data) != checksum:
            raise ValueError("damaged")
        stream.seek(4)
        _, layout = stream.readline(), stream.readline()
        start = stream.tell() + -stream.tell() % _ALIGN

    def rebuilt(entry: dict[str, Any]) -> Any:
        kind = entry.pop("kind")
        if kind == "array":
            return np.ndarray(entry["shape"], entry["type"], data.data, start + entry["start"])
        return kinds[kind](**entry)

    return json.loads(layout, object_hook=rebuilt)


def _write(path: Path, state: str, value: Any) -> None:
    arrays: list[np.ndarray] = []
    starts: dict[int, int] = {}
    size = 0

    def described(part: Any) -> Any:
        nonlocal size
        if isinstance(part, list):
            return [*map(described, part)]
        if isinstance(part, tuple):
            named = zip(cast(Any, part)._fields, map(described, part), strict=True)
            return dict(named, kind=type(part).__name__)
        if not isinstance(part, np.ndarray):
            return part
        if id(part) not in starts:
            arrays.append(part)
            starts[id(part)], size = size, size + part.nbytes + -part.nbytes % _ALIGN
        start = starts[id(part)]
        return {"kind": "array", "shape": part.shape, "type": part.dtype.str, "start": start}

    head = f"{json.dumps(state)}\n{json.dumps(described(value))}\n".encode()
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    _make_room(path.parent, size)
    if size > min(MOST_BYTES, shutil.disk_usage(path.parent).free - _SPARE_BYTES):
        return
    descriptor, temporary = tempfile.mkstemp(_SUFFIX, dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.seek(4)
            checksum = 0
            for part in (memoryview(head), *(a.reshape(-1).view(np.uint8).data for a in arrays)):
                stream.write(part)
                stream.write(padding := bytes(-stream.tell() % _ALIGN))
                checksum = zlib.crc32(padding, zlib.crc32(part, checksum))
            stream.seek(0)
            stream.write(checksum.to_bytes(4))
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def _make_room(folder: Path, size: int) -> None:
    entries = {path: path.stat() for path in folder.glob(f"*{_SUFFIX}")}
    for path in sorted(entries, key=lambda path: -entries[path].st_mtime):
        size += entries[path].st_size
        if size > MOST_BYTES:
            path.unlink()
