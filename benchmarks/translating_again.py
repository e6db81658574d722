"""How the time to translate a file again grows with its segments. The model takes no time.

    python benchmarks/translating_again.py [--segments 1000] [--formats txt md json]

Each pattern is timed at that size and at ten times it, after a segment is added to the source.
"""

import argparse
import json
import random
import shutil
import tempfile
import time
from pathlib import Path

from unabridged import Translator, translate_file
from unabridged.text.languages import Language
from unabridged.translate.backends.base import Backend, Draft

TEXT = "boat ferry harbour ticket late early red green deck rope storm keys night bread"
WORDS = TEXT.split()
FORMATS = {
    "txt": lambda texts: "".join(f"{text}\n" for text in texts),
    "md": lambda texts: "".join(f"{text}\n\n" for text in texts),
    "html": lambda texts: "".join(f"<p>{text}</p>" for text in texts),
    "json": lambda texts: json.dumps({f"k{n}": text for n, text in enumerate(texts)}, indent=1),
}
# Whether all lines are equal, and one in how many is corrected.
PATTERNS = {
    "every second line corrected": (False, 2),
    "equal lines, one corrected": (True, None),
    "equal lines, every second corrected": (True, 2),
    "every line corrected": (False, 1),
}


class Shouting(Backend):
    def translate(self, query):
        return [Draft(query.source.upper())]


def sentences(count, equal):
    pick = random.Random(0)
    made = [" ".join(pick.sample(WORDS, 8)).capitalize() + "." for _ in range(count)]
    return made[:1] * count if equal else made


def seconds(translator, suffix, count, equal, every, repeats):
    texts, as_file = sentences(count, equal), FORMATS[suffix]
    corrected = [text.upper() for text in texts]
    places = range(0, count, every) if every else [count // 2]
    for place in places:
        corrected[place] = f"Von Hand {place} {corrected[place]}"
    with tempfile.TemporaryDirectory() as folder:
        first, timed = Path(folder, "first"), Path(folder, "timed")
        first.mkdir()
        source, output = f"en.{suffix}", f"de.{suffix}"
        (first / source).write_text(as_file(texts))
        translate_file(translator, first / source, first / output, bare=True)
        (first / output).write_text(as_file(corrected))
        (first / source).write_text(as_file([*texts, "One more."]))
        times = []
        for _ in range(repeats):
            shutil.copytree(first, timed, dirs_exist_ok=True)
            start = time.process_time()
            report = translate_file(translator, timed / source, timed / output, bare=True)
            times.append(time.process_time() - start)
            assert (timed / output).read_text() == as_file([*corrected, "ONE MORE."])
            assert sum(one.status == "reviewed" for one in report.segments) == len(places)
            del report
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--segments", type=int, default=1000)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=["txt"])
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    translator = Translator(Shouting("shouting", Language("en"), Language("de")))
    sizes = options.segments, 10 * options.segments
    print(f"| Format | Pattern | {sizes[0]:,} | {sizes[1]:,} | Ratio |")
    for suffix in options.formats:
        for name, pattern in PATTERNS.items():
            small, large = (
                seconds(translator, suffix, n, *pattern, options.repeats) for n in sizes
            )
            row = f"{small:.2f} s | {large:.2f} s | {large / small:.1f}"
            print(f"| {suffix} | {name} | {row} |", flush=True)


if __name__ == "__main__":
    main()
