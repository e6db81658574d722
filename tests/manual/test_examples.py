"""The manual's examples, run as they are written, in a folder with `examples/` and a toy corpus.

Every `python` block and every `console` block is run, and the output that a `console` block shows
must appear. So are the `sh` blocks of the tutorials. Other `sh` blocks are only parsed.
"""

import shutil
import subprocess
import sys

import phrase_toy
import pytest
from manual.pages import PAGES, ROOT, Command

EXPORT = PAGES["docs/engineering/export.md"]
# The last of a repeated flag wins, so these shrink the work or fix its words.
ADDED = {
    "train": ["--max-steps", "2"],
    "audit": ["--limit", "3", "--beam", "1,4"],
    "translate": ["--precision", "float32", "--device", "cpu"],
}
# A server never ends. Its examples are parsed, and tests/serve runs it.
NOT_RUN = ("unabridged serve", "curl ")


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for seed, (split, count) in enumerate({"train": 300, "dev": 8, "test": 4}.items()):
        phrase_toy.write(tmp_path, split, phrase_toy.pairs(count, seed))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(command, monkeypatch):
    """Runs one example. `unabridged` runs in this process, and anything else in a shell."""

    def shell(line):
        done = subprocess.run(["bash", "-c", line], capture_output=True, encoding="utf-8")
        assert done.returncode == 0, (line, done.stderr)
        return done.stdout

    def run(example: Command):
        words = example.arguments
        if example.line.startswith(NOT_RUN):
            return
        if words is None:
            printed = shell(example.line)
        else:
            feeder, pipe, _ = example.line.partition(" | unabridged ")
            shell(f"{feeder if pipe else ':'} > .stdin")
            with open(".stdin", encoding="utf-8") as stdin:  # noqa: PTH123
                monkeypatch.setattr(sys, "stdin", stdin)
                ran = command(*words, *ADDED.get(words[0], []))
            assert ran.code in ((0, 1) if "--strict" in words else (0,)), (example.line, ran.err)
            printed = ran.out + ran.err
        assert [line for line in example.shown if line not in printed.splitlines()] == [], printed

    return run


def run_page(page, run, languages):
    names = {"__name__": "example"}
    for block in page.blocks:
        if block.language not in languages:
            continue
        if block.language == "python":
            exec(compile(block.text, page.name, "exec"), names)
        for example in block.commands:
            run(example)


def with_examples(page):
    languages = {block.language for block in page.blocks}
    return page is not EXPORT and ("tutorial" in page.name or languages & {"python", "console"})


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if with_examples(page)])
def test_the_examples_of_a_page_work(name, run):
    shell = {"sh"} if "tutorial" in name else set()
    run_page(PAGES[name], run, {"python", "console"} | shell)


def test_the_first_training_example_makes_a_model_that_every_export_example_takes(run):
    for example in PAGES["docs/engineering/train.md"].blocks[0].commands:
        run(example)
    run_page(EXPORT, run, {"sh", "python"})
