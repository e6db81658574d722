"""Damages files at random, and looks for a reader that raises the wrong error or hangs.

    python benchmarks/files_fuzz.py FOLDER [--seconds 600] [SUFFIX ...]

The seeds are the tests' samples and the folder's small files. Of an archive, one part is damaged.
Each file that opens is written with other words, and opened again.
"""

import argparse
import contextlib
import os
import random
import signal
import sys
import tempfile
import traceback
from pathlib import Path

import regex

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from format_samples import SAMPLES, packed, parts

from unabridged.errors import UnabridgedError
from unabridged.formats import FileOptions, Target, markup, open_document
from unabridged.formats.opening import FORMATS, output_name
from unabridged.text.languages import Language

LARGEST_SEED = 60_000
HANG_SECONDS = 10
TOKEN = regex.compile(rb"(?s)<[^<>]{0,200}>|\w+|\s+|.")
ELEMENT = regex.compile(rb'<[\w:]+(?: [^<>]*)?/>|<([\w:]+)[^<>]*>[^<>]*</\1>| [\w:]+="[^"]*"')
VALUE = regex.compile(rb'(?<==")[^"<>]*(?=")|(?<=>)[^<>]+(?=<)')


def damaged(data: bytes, other: bytes, chance: random.Random, as_xml: bool) -> bytes:
    """XML mostly stays well formed, or no reader would get past the parser."""
    for _ in range(chance.randint(1, 6)):
        pattern = chance.choice([ELEMENT, VALUE]) if as_xml else TOKEN
        here, there = (pattern.search(one, chance.randint(0, len(one))) for one in (data, other))
        if here:
            times = chance.choice([0, 1, 1, 1, 2, 300])
            new = (there or here)[0] if chance.random() < 0.7 else here[0]
            times = min(times, 1 + LARGEST_SEED // (len(new) + 1))
            data = (
                data[: here.start()]
                + new * times
                + data[here.start() if chance.random() < 0.4 else here.end() :]
            )
    return data


def mutant(seeds: list[bytes], chance: random.Random) -> bytes:
    data, other = chance.choice(seeds), chance.choice(seeds)
    if not data.startswith(b"PK"):
        return damaged(data, other, chance, data.startswith(b"<") and chance.random() < 0.5)
    members = parts(data)
    names = [
        one for one in members if one.endswith(("ml", "rels", "opf", "ncx")) and "theme" not in one
    ]
    name = chance.choice(names)
    members[name] = damaged(members[name], members[name], chance, True)
    return packed(members)


def exercise(suffix: str, data: bytes, target: Language) -> None:
    options = FileOptions(columns=("*",) if FORMATS[suffix].tabular else ())
    with contextlib.suppress(UnabridgedError):
        document = open_document(f"a{suffix}", data, Language("en"), target, options)
        texts = [markup.TAG.sub(r"é \g<0>", one.source) + " \"'<*" for one in document.segments]
        pairs = zip(document.segments, texts, strict=True)
        written = document.render(
            [None if one.problem(text) else Target(text) for one, text in pairs]
        )
        open_document(output_name(f"a{suffix}"), written, Language("en"), target, options)


def hang(*_: object) -> None:
    raise TimeoutError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("suffixes", nargs="*", default=list(SAMPLES))
    parser.add_argument("--seconds", type=float, default=600, help="of processor time, for each")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    signal.signal(signal.SIGPROF, hang)
    chance, faults = random.Random(given.seed), set()
    for suffix in given.suffixes:
        paths = sorted(one for one in given.folder.rglob(f"*{suffix}") if one.is_file())
        seeds = [SAMPLES[suffix].data()]
        seeds += [one.read_bytes() for one in paths if one.stat().st_size < LARGEST_SEED]
        end, count = sum(os.times()[:4]) + given.seconds, 0
        while sum(os.times()[:4]) < end:
            data, count = mutant(seeds, chance), count + 1
            signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
            try:
                exercise(suffix, data, Language(chance.choice(["de", "ar"])))
            except Exception as error:
                if (place := traceback.extract_tb(error.__traceback__)[-1][:2]) not in faults:
                    faults.add(place)
                    with tempfile.NamedTemporaryFile(suffix=suffix, delete=False) as kept:
                        kept.write(data)
                    print(kept.name, "".join(traceback.format_exception(error, limit=-3)))
            signal.setitimer(signal.ITIMER_PROF, 0)
        print(f"{suffix}: {count} files", flush=True)
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
