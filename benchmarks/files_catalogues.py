"""Whether placeholders survive in real gettext catalogues, and whether msgfmt accepts the result.

    python benchmarks/files_catalogues.py /usr/share/locale/de/LC_MESSAGES [--to de] [--seed 1]

Entries are drawn from the .mo files of a folder, half of them among those with placeholders.
A .mo file has no format flags, so xgettext's own guess restores them. It needs gettext's programs.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import polib
from decode_setup import T5

# Written apart from the product's own pattern, so that it can disagree with it.
PLACEHOLDER = re.compile(
    r"%(?:\d+\$)?((?:\(\w+\))?[-+#0']*[\d*]*(?:\.[\d*]+)?(?:<PRI\w+>|[hlLzjt]*[a-zA-Z]))"
    r"|(\$?\{\w*\}|\$[A-Za-z_]\w*)"
)


def sample(folder, count, seed):
    entries = {}
    for path in sorted(folder.glob("*.mo")):
        if not path.name.startswith("iso"):  # lists of names
            entries |= {entry.msgid: entry for entry in polib.mofile(str(path))}
    usable = [entry for text, entry in entries.items() if 0 < len(text.strip()) < 600]
    chance = random.Random(seed)
    chosen = []
    for wanted in (True, False):
        own = [entry for entry in usable if bool(PLACEHOLDER.search(entry.msgid)) == wanted]
        chosen += chance.sample(own, count // 2)
    return chosen


def write_template(entries, folder):
    def quoted(text):
        return f'"{polib.escape(text)}"'

    calls = [
        f"ngettext({quoted(entry.msgid)}, {quoted(entry.msgid_plural)}, n);"
        if entry.msgid_plural
        else f"gettext({quoted(entry.msgid)});"
        for entry in entries
    ]
    (folder / "all.c").write_text("\n".join(calls))
    command = ["xgettext", "--from-code=UTF-8", "--package-name=all", "-o", "all.pot", "all.c"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def placeholders(text):
    return Counter(PLACEHOLDER.findall(text.replace("%%", " ")))


def report(folder):
    entries = polib.pofile(str(folder / "all.po"))
    total = lost = copied = 0
    for entry in entries:
        sources = [entry.msgid, entry.msgid_plural][: 1 + bool(entry.msgid_plural)]
        for text in entry.msgstr_plural.values() or [entry.msgstr]:
            total += placeholders(text).total()
            copied += text in sources
            if not text or placeholders(text) not in map(placeholders, sources):
                lost += 1
                print("changed:", repr(entry.msgid), repr(text))
    print(f"{len(entries)} entries, {total} placeholders, {lost} texts with one changed")
    print(
        f"{sum(bool(e.msgid_plural) for e in entries)} plural, {copied} texts equal to the source"
    )
    # Without --use-fuzzy, msgfmt would skip every new entry.
    command = ["msgfmt", "--check", "--use-fuzzy", "--statistics", "all.po"]
    checked = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    print(f"msgfmt --check --use-fuzzy: exit {checked.returncode}\n{checked.stderr}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--to", default="de")
    parser.add_argument("--entries", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="Leave the catalogue in this folder.")
    arguments, rest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.keep or Path(scratch)
        write_template(sample(arguments.folder, arguments.entries, arguments.seed), work)
        (work / "all.po").unlink(missing_ok=True)
        pair = ["--model", T5, "--from", "en", "--to", arguments.to]
        command = [sys.executable, "-m", "unabridged", "translate", "all.pot", "-o", "all.po"]
        subprocess.run([*command, *pair, *rest], cwd=work, check=True)
        report(work)
