"""Everything that the manual names exists: links, anchors, flags, files and Python names."""

import ast
import functools
import pkgutil
import re

import pytest
import typer
from manual.pages import PAGES, ROOT

from unabridged.cli.app import build_app

SOURCE = ROOT / "src" / "unabridged"
COMMAND_LINE = typer.main.get_command(build_app())
# Flags of other programs, and of the texts that the manual uses as examples.
FOREIGN_FLAGS = {"--check", "--echo", "--use-fuzzy", "--nproc-per-node", "--help", "--flag"}

each_page = pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)


def find_command(words):
    """The subcommand that the words begin with, and the words after it."""
    command = COMMAND_LINE
    while words and words[0] in getattr(command, "commands", {}):
        command, words = command.commands[words[0]], words[1:]
    return command, words


def flags_of(command):
    own = {flag for option in command.params for flag in option.opts + option.secondary_opts}
    return own.union(*map(flags_of, getattr(command, "commands", {}).values()))


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", text))


@functools.cache
def text_of(*folders):
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


@each_page
def test_links_and_anchors_exist(page):
    for path, anchor in page.links:
        assert path.exists()
        if anchor:
            assert anchor in PAGES[path.relative_to(ROOT).as_posix()].anchors, path.name


def test_every_page_is_in_an_index_and_every_picture_on_a_page():
    indexes = [page for page in PAGES.values() if page.path.name == "README.md"]
    listed = {path for page in indexes for path, _ in page.links} | {ROOT / "README.md"}
    assert {page.path for page in PAGES.values()} - listed == set()
    shown = {path for page in PAGES.values() for path, _ in page.links}
    assert set(ROOT.glob("docs/images/*")) - shown == set()


@each_page
def test_the_command_line_accepts_every_example(page):
    for example in page.commands:
        if example.arguments is not None:
            command, words = find_command(example.arguments)
            assert command is not COMMAND_LINE, example.line
            command.make_context(example.line, words)


def test_every_command_has_an_example():
    examples = [one.arguments for page in PAGES.values() for one in page.commands]
    assert set(COMMAND_LINE.commands) - {words[0] for words in examples if words} == set()


@each_page
def test_flags_exist(page):
    """A flag that follows a command's name must be that command's."""
    anywhere = flags_of(COMMAND_LINE) | FOREIGN_FLAGS
    if "measurements" in page.name:
        anywhere |= flags_in(text_of("benchmarks", "recipes"))
    for span in page.code_spans:
        command, _ = find_command(span.removeprefix("unabridged ").split())
        known = anywhere if command is COMMAND_LINE else flags_of(command) | {"--help"}
        assert flags_in(span) - known == set(), span


@each_page
def test_files_of_the_repository_exist(page):
    for path in re.findall(
        r"(?<![\w/])(?:benchmarks|recipes|examples|tests)/[\w/.-]*\w", page.text
    ):
        assert (ROOT / path).exists()
    for span in page.code_spans:
        if re.fullmatch(r"[\w/]+/\w+\.py", span):
            assert any((folder / span).exists() for folder in (SOURCE, SOURCE.parent, ROOT)), span


@each_page
def test_python_names_exist(page):
    """Dotted names are looked up. Calls, classes and their keywords must occur in the source."""
    in_source = words_of_the_source()
    for span in page.code_spans:
        if re.fullmatch(r"unabridged(\.\w+){2,}", span):
            pkgutil.resolve_name(span)
        elif re.fullmatch(r"[A-Za-z_][\w.]+\(.*\)|([A-Z][a-z]+)+\.[a-z_]+", span):
            names = set(re.findall(r"\w+(?=[(=])|(?<=\.)\w+$", span))
            assert names - in_source == set(), span
    for block in page.blocks:
        for node in ast.walk(ast.parse(block.text)) if block.language == "python" else []:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("unabridged"):
                for alias in node.names:
                    pkgutil.resolve_name(f"{node.module}:{alias.name}")


@functools.cache
def words_of_the_source():
    return set(re.findall(r"\w+", text_of("src")))


@each_page
def test_only_the_measurements_speak_of_their_data(page):
    assert "measurements/" in page.name or not re.search(r"\bDATA", page.text)
