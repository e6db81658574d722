"""Translating a large file in parts that survive a kill, shared among the processes of torchrun.

Parts are kept in `OUTPUT.parts/`, which every machine must be able to reach.
"""

import datetime
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import TypeAdapter

from unabridged.text.output import write_text
from unabridged.text.windows import windows
from unabridged.translate.result import Translation

PART_LINES = 1000
_FORMAT_VERSION = 1
_PART = TypeAdapter(list[Translation])
_LONGEST_WAIT = datetime.timedelta(days=7)


@contextmanager
def translate_in_parts(
    lines: Iterable[str],
    output: Path,
    settings: str,
    translate: Callable[[list[str], int], list[Translation]],
    skip: Callable[[int], None],
) -> Iterator[Iterator[list[Translation]] | None]:
    """Translate this process's parts. The first process then gets all of them, in order.

    A part is named by a digest of its lines and of `settings`, so one left by another job is never
    used. The parts are removed once the caller has used them without error.
    """
    rank, size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    folder = output.with_name(output.name + ".parts")
    folder.mkdir(exist_ok=True)
    paths, first = [], 0
    with _all_together(size):
        for number, part in enumerate(windows(lines, PART_LINES)):
            job = json.dumps([_FORMAT_VERSION, settings, part]).encode()
            paths.append(folder / f"{number:07}-{hashlib.sha256(job).hexdigest()[:16]}.json")
            if number % size == rank and not paths[-1].exists():
                translations = translate(part, first)
                with write_text(paths[-1]) as stream:
                    stream.write(_PART.dump_json(translations).decode())
            else:
                skip(len(part))
            first += len(part)
    if rank:
        yield None
    else:
        yield (_PART.validate_json(path.read_bytes()) for path in paths)
        shutil.rmtree(folder)


@contextmanager
def _all_together(size: int) -> Iterator[None]:
    """Leave only when every process has come this far."""
    if size == 1:
        yield
        return
    from torch import distributed

    distributed.init_process_group("gloo", timeout=_LONGEST_WAIT)
    yield
    distributed.barrier()
    distributed.destroy_process_group()
