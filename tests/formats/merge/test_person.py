"""A person against the product: edits on both sides, runs with changing flags, kills, full disks.

Every word that the person typed must be in the output, or in a backup that a run named.
`UNABRIDGED_SEQUENCES=2000 pytest` runs more sequences.
"""

import errno
import io
import json
import logging
import os
import random
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import docx
import pytest
from backends import Scripted
from format_samples import packed, parts, saved

from unabridged import RunError, Translator, translate_file
from unabridged.formats import FileOptions
from unabridged.formats.job import Run
from unabridged.formats.line_job import StreamedJob
from unabridged.translate.lines import LineOptions
from unabridged.translate.options import TranslateOptions

SEQUENCES = int(os.environ.get("UNABRIDGED_SEQUENCES", 28))
ONCE_FAILED = (623, 727, 1604)
STEPS = 14
TEXT = "boat ferry harbour ticket late early red green deck rope storm keys night bread"
WORDS = TEXT.split()
TYPED = re.compile(r"Hand[a-j]+X")
MACHINES = re.compile(r"\b[A-Z]{3,}(?= [A-Z]{3})")


def cue(number, start, text):
    time = f"00:{start // 6:02}:{start % 6}"
    return f"{number}\n{time}0,000 --> {time}2,000\n{text}\n\n"


def small_docx():
    """python-docx's own template has 800 kB of styles."""
    members = parts(saved(docx.Document()))
    return packed(
        {
            name: re.sub(rb"(?s)(<w:styles[^>]*>).*", rb"\1</w:styles>", part)
            for name, part in members.items()
        }
    )


EMPTY_DOCX = small_docx()


def as_docx(entries):
    document = docx.Document(io.BytesIO(EMPTY_DOCX))
    for _, text in entries:
        document.add_paragraph(text)
    return saved(document)


SOURCES = {
    "md": lambda entries: "\n".join(f"{text}\n" for _, text in entries),
    "html": lambda entries: "<body>" + "".join(f"<p>{text}</p>" for _, text in entries) + "</body>",
    "json": lambda entries: json.dumps({f"k{n}": text for n, text in entries}, indent=2),
    "po": lambda entries: "".join(f'msgctxt "{n}"\nmsgid "{t}"\nmsgstr ""\n\n' for n, t in entries),
    "srt": lambda entries: "".join(cue(at, n, text) for at, (n, text) in enumerate(entries, 1)),
    "docx": as_docx,
    "txt": lambda entries: "".join(f"{text}\n" for _, text in entries),
}
# What a person may do to an output, as a pattern and its replacement. @ is a new word.
EDITS = {
    "md": [
        (r"(?<=[A-Z]) (?=[A-Z])", ".\n\n@ "),
        (r"\.\n\n(?=\w)", ". @ "),
        (r"\.\n", ".\n\n@ dazu.\n"),
        (r"\.\n", ".\n\n<!-- @ -->\n"),
        (r"(?<= )[A-Z]{3,}(?= )", r"[\g<0>](@.html)"),
        (r"(?m)^[A-Z ]+\.\n\n", ""),
    ],
    "html": [
        (r"(?<=[A-Z]) (?=[A-Z])", ".</p><p>@ "),
        (r"</p><p>", " @ "),
        (r"</p>", "</p><div>@ dazu.</div>"),
        (r"<p>", '<p class="@">'),
        (r"(?<= )[A-Z]{3,}(?= )", r"<b>\g<0> @</b>"),
        (r"<p>[A-Z ]+\.</p>", ""),
    ],
    "json": [(r'(?m)^  "k', '  "@": "@",\n  "k'), (r'  "k\d+": "[^"]*",\n', "")],
    "po": [
        (r"(?m)^#, fuzzy\n(?=msgctxt)", ""),
        (r"(?<=\n\n)(?=# una|msgctxt)", "# @\n"),
        (r"(?m)^msgctxt", "#. @\nmsgctxt"),
        (r"(?<=Last-Translator: )", "@ "),
    ],
    "srt": [
        (r"2,000\n", "3,500 @\n"),
        (r"(?<=[A-Z]) (?=[A-Z])", "\n@ "),
        (r"\.\n\n", ".\n\n" + cue(99, 300, "@ dazu.")),
    ],
    "docx": [
        (r"(?<=[A-Z]) (?=[A-Z])", '.</w:t></w:r></w:p><w:p><w:r><w:t xml:space="preserve">@ '),
        (r"</w:p><w:p>", '<w:r><w:t xml:space="preserve"> @ </w:t></w:r>'),
        (r"</w:p>", "</w:p><w:p><w:r><w:t>@ dazu.</w:t></w:r></w:p>"),
        (r"<w:p>(?=<w:r>)", '<w:p><w:pPr><w:pStyle w:val="@"/></w:pPr>'),
    ],
    "txt": [
        (r"(?<=[A-Z]) (?=[A-Z])", ".\n@ "),
        (r"\.\n(?=\w)", ". @ "),
        (r"\.\n", ".\n@ dazu.\n"),
        (r"(?m)^[A-Z ]+\.\n(?=.)", ""),
    ],
}


class Killed(BaseException):
    pass


class World:
    def __init__(self, suffix, folder, seed, monkeypatch, caplog):
        self.suffix, self.folder, self.random = suffix, folder, random.Random(seed)
        self.monkeypatch, self.caplog = monkeypatch, caplog
        self.source, self.output = folder / f"en.{suffix}", folder / f"de.{suffix}"
        self.entries = [(10 * n, self.sentence()) for n in range(1, 5)]
        self.numbers = iter(range(51, 290))
        self.typed, self.words_made, self.backups = set(), 0, {}
        self.weights, self.machines = "one", set()
        self.write_source()

    def sentence(self):
        return " ".join(self.random.sample(WORDS, self.random.randint(4, 7))).capitalize() + "."

    def write_source(self):
        data = SOURCES[self.suffix](self.entries)
        self.source.write_bytes(data if isinstance(data, bytes) else data.encode())

    def text(self, path):
        data = path.read_bytes()
        return (parts(data)["word/document.xml"] if self.suffix == "docx" else data).decode()

    def edit_source(self):
        entries, pick = self.entries, self.random
        at = pick.randrange(len(entries))
        number, text = entries[at]
        match pick.choice(["add", "add", "repeat", "remove", "typo", "typo", "rewrite", "move"]):
            case "add":
                entries.insert(pick.randint(0, len(entries)), (next(self.numbers), self.sentence()))
            case "repeat":
                entries.insert(pick.randint(0, len(entries)), (next(self.numbers), text))
            case "remove" if len(entries) > 2:
                del entries[at]
            case "typo":
                entries[at] = number, text[:-1] + "s."
            case "rewrite":
                entries[at] = number, self.sentence()
            case "move":
                entries.insert(pick.randrange(len(entries)), entries.pop(at))
        self.write_source()

    def edit_output(self):
        old = self.text(self.output)
        corrections = [(MACHINES, "@"), (MACHINES, r"\g<0> @")]
        pattern, replacement = self.random.choice([*corrections, *EDITS[self.suffix]])
        if not (places := list(re.finditer(pattern, old))):
            return
        self.words_made += 1
        word = "Hand" + "".join("abcdefghij"[int(n)] for n in str(self.words_made)) + "X"
        at = self.random.choice(places)
        new = old[: at.start()] + at.expand(replacement.replace("@", word)) + old[at.end() :]
        self.typed -= set(TYPED.findall(old))
        self.typed |= set(TYPED.findall(new))
        data = new.encode()
        if self.suffix == "docx":
            data = packed(parts(self.output.read_bytes()) | {"word/document.xml": data})
        self.output.write_bytes(data)

    def translator(self, meanwhile=None):
        def change(text):
            if meanwhile:
                meanwhile.pop()()
            self.machines.add(made := "NEU " * (self.weights == "two") + text.upper())
            return made

        return Translator(Scripted(change, name=self.weights))

    def run(self, meanwhile=None, streamed=False, **options):
        translator = self.translator(meanwhile)
        if not streamed:
            return translate_file(translator, self.source, self.output, **options)
        files = FileOptions(redo=options.get("redo"))
        job = StreamedJob(self.source, self.output, LineOptions(), files, None)
        job.run(Run(translator, TranslateOptions()))
        return None

    def any_run(self):
        pick = self.random
        if pick.random() < 0.2:
            self.weights = pick.choice(["one", "two"])
        options = pick.choice(
            [{}] * 8 + [{"redo": "unreviewed"}, {"redo": "all"}, {"accept": True}]
        )
        options |= {"streamed": self.suffix == "txt" and pick.random() < 0.4}
        event = pick.choice([None, None, None, "edit", "kill", "full disk"])
        if event in ("kill", "full disk"):
            with self.failing(event, pick.randrange(9)):
                self.run(**options)
        elif report := self.run([self.edit_output] if event else None, **options):
            self.check_report(report)
            self.check_at_rest()
        else:
            before = self.output.read_bytes()
            self.run(streamed=True)
            assert self.output.read_bytes() == before

    @contextmanager
    def failing(self, event, after):
        """The disk fails at one of its operations. After a kill, nothing is cleaned up."""
        left, snapshot = iter(range(after)), self.folder.with_name("snapshot")

        def failing_in_turn(operation):
            def operate(*arguments, **keywords):
                if next(left, None) is None and not snapshot.exists():
                    shutil.copytree(self.folder, snapshot)
                    raise Killed if event == "kill" else OSError(errno.ENOSPC, "No space left")
                return operation(*arguments, **keywords)

            return operate

        try:
            with self.monkeypatch.context() as patch:
                for name in ("fsync", "replace", "unlink"):
                    patch.setattr(os, name, failing_in_turn(getattr(os, name)))
                yield
        except Killed:
            shutil.rmtree(self.folder)
            snapshot.rename(self.folder)
        except RunError:
            pass
        shutil.rmtree(snapshot, ignore_errors=True)

    def check_nothing_is_lost(self):
        for name in re.findall(r"as it was in (\S+)\.$", self.caplog.text, re.M):
            if (backup := self.folder / Path(name).name).exists():
                assert self.backups.setdefault(name, self.text(backup)) == self.text(backup)
        kept = "".join([self.text(self.output), *self.backups.values()])
        assert self.typed <= set(TYPED.findall(kept))

    def check_report(self, report):
        text = " ".join(self.text(self.output).split())
        for one in report.segments:
            if "source_changed" in one.flags:  # it is the person's to accept
                self.machines.discard(one.translation)
            if one.status == "reviewed" and self.suffix != "po":
                assert one.translation not in self.machines, "machine text counts as reviewed"
            if one.status == "new":
                assert one.translation in text, "a new translation is not in the output"

    def check_at_rest(self):
        """Another run has nothing to do, and a new paragraph at the end costs no edit its place."""
        before, names = self.output.read_bytes(), set(self.folder.iterdir())
        again = self.run()
        assert [one.key for one in again.segments if one.status == "new"] == []
        assert (self.output.read_bytes(), set(self.folder.iterdir())) == (before, names)
        if self.random.random() < 0.3:
            typed = set(TYPED.findall(self.text(self.output)))
            self.entries.append((next(self.numbers), self.sentence()))
            self.write_source()
            self.check_report(self.run())
            assert self.suffix == "po" or typed <= set(TYPED.findall(self.text(self.output)))


@pytest.mark.parametrize("seed", sorted({*range(SEQUENCES), *ONCE_FAILED}))
def test_no_typed_word_is_lost(seed, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "unabridged")
    monkeypatch.setattr(os, "fsync", lambda _: None)
    (folder := tmp_path / "files").mkdir()
    world = World(list(SOURCES)[seed % len(SOURCES)], folder, seed, monkeypatch, caplog)
    world.run()
    steps = [world.edit_source, world.edit_output, world.any_run]
    for step in [*world.random.choices(steps, k=STEPS), world.run]:
        step()
        world.check_nothing_is_lost()
