"""Damages files at random, and looks for a reader that raises the wrong error or hangs.

    python benchmarks/files_fuzz.py FOLDER [--seconds 600] [SUFFIX ...]

The seeds are the tests' samples and the folder's files; the smaller they are, the more are tried.
Of an archive, one part is damaged. Each file that opens is written with awkward words, and must
then open again. A catalogue of keys must also give those words back.
"""

import argparse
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
from unabridged.formats import FileOptions, Target, markup
from unabridged.formats.document import InputFile
from unabridged.formats.merge.earlier import read_back
from unabridged.formats.opening import FORMATS, read
from unabridged.text.languages import Language

LARGEST_SEED = 60_000
HANG_SECONDS = 10
TOKEN = regex.compile(rb"(?s)<[^<>]{0,200}>|\w+|\s+|.")
LINE = regex.compile(rb".+\n")
ELEMENT = regex.compile(rb'<[\w:]+(?: [^<>]*)?/>|<([\w:]+)[^<>]*>[^<>]*</\1>| [\w:]+="[^"]*"')
VALUE = regex.compile(rb'(?<==")[^"<>]*(?=")|(?<=>)[^<>]+(?=<)')
SIGNS = [
    *"\r\n\t\f\x1c\x85\xa0\u2028\ufeff\ufffe\u0301\\\"'<>{}[]%&#|=:*`²٣İ漢ש😀",
    *("\\u0000", "\\ud800", "\\0", "\\xff", "&#0;", "<1>", "</1>", "<2/>", "9" * 5000),
]
ENDINGS = [" \"'<*", "\\", " ]]> &", "\n\n# -", "。", " --> |", ': "', "\t=", "\u2028ש"]


class Hang(BaseException):
    """No reader may take it for an error of its file."""


def damaged(data: bytes, other: bytes, chance: random.Random, as_xml: bool) -> bytes:
    """XML mostly stays well formed, or no reader would get past the parser."""
    for _ in range(chance.choice([1, 1, 2, 3, 6])):
        pattern = chance.choice([ELEMENT, VALUE] if as_xml else [TOKEN, TOKEN, LINE])
        here, there = (pattern.search(one, chance.randint(0, len(one))) for one in (data, other))
        if here:
            new = chance.choice([here[0], *[(there or here)[0]] * 2, chance.choice(SIGNS).encode()])
            times = chance.choices([0, 1, 2, 300], [20, 60, 15, 1])[0]
            times = min(times, 1 + LARGEST_SEED // 4 // (len(new) + 1))
            data = data[: here.start()] + new * times + data[chance.choice(here.span()) :]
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


def exercise(suffix: str, data: bytes, chance: random.Random) -> bool:
    """Returns whether the file opened."""
    kind, target = FORMATS[suffix], Language(chance.choice(["de", "ar", "ja"]))
    options = FileOptions(columns=("*",) if kind.tabular else ())
    file = InputFile(f"a{suffix}", data, Language("en"), target, options)
    try:
        document, ending = read(file), chance.choice(ENDINGS)
        texts = [markup.TAG.sub(r"é \g<0>", one.source) + ending for one in document.segments]
        pairs = zip(document.segments, texts, strict=True)
        targets = [None if one.problem(text) else Target(text) for one, text in pairs]
        written = document.render(targets)
    except UnabridgedError:
        return False
    keys = [one.key for one in document.segments]
    found = keys and read_back(file, kind, written, () if kind.kind == "bilingual" else keys)
    if found and kind.kind == "keyed":
        plain = (one.text for one in targets if one and not markup.marks(one.text))
        lost = set(map(letters, plain)) - {letters(one.plain()) for one in found}
        assert not lost, f"written, but not read back: {str(lost)[:200]}"
    return True


def letters(text: str) -> str:
    return str(regex.sub(r"\P{L}", "", text))


def hang(*_: object) -> None:
    raise Hang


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
        end, count, opened = sum(os.times()[:4]) + given.seconds, 0, 0
        while sum(os.times()[:4]) < end:
            data, count = mutant(seeds, chance), count + 1
            signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
            try:
                opened += exercise(suffix, data, chance)
            except (Exception, Hang) as error:
                place = suffix, traceback.extract_tb(error.__traceback__)[-1][:2]
                if place not in faults:
                    faults.add(place)
                    with tempfile.NamedTemporaryFile(suffix=suffix, delete=False) as kept:
                        kept.write(data)
                    trace = "".join(traceback.format_exception(error, limit=-3, chain=False))
                    print(kept.name, trace, flush=True)
            signal.setitimer(signal.ITIMER_PROF, 0)
        print(f"{suffix}: {count} files, of which {opened} opened", flush=True)
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
