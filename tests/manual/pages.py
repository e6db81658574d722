"""The manual's pages, read as blocks of code, commands, links and anchors."""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


@dataclass
class Command:
    line: str
    shown: list[str]
    """The lines of output that a `console` block shows for it."""

    @property
    def arguments(self):
        """What it gives to `unabridged`, or None if it runs something else."""
        found = re.search(r"(?:^|\| |-m )unabridged (.*?)(?: [|>].*)?$", self.line)
        return shlex.split(found[1], comments=True) if found else None


@dataclass
class Block:
    language: str
    text: str

    @property
    def commands(self):
        lines = re.sub(r"\\\n\s*", "", self.text).splitlines()
        if self.language == "sh":
            return [Command(line, []) for line in lines if line.strip()]
        commands = []
        for line in lines if self.language == "console" else []:
            if line.startswith("$ "):
                commands.append(Command(line[2:], []))
            else:
                commands[-1].shown.append(line)
        return commands


class Page:
    def __init__(self, path):
        self.path = path
        self.name = path.relative_to(ROOT).as_posix()
        self.text = path.read_text(encoding="utf-8")

    @cached_property
    def _tokens(self):
        return MarkdownIt().enable("table").parse(self.text)

    def _inline(self, *kinds):
        return [one for token in self._tokens for one in token.children or [] if one.type in kinds]

    @property
    def blocks(self):
        return [Block(token.info, token.content) for token in self._tokens if token.type == "fence"]

    @property
    def commands(self):
        return [command for block in self.blocks for command in block.commands]

    @property
    def code_spans(self):
        return [token.content for token in self._inline("code_inline")]

    @property
    def links(self):
        """Each link within the repository, as its file and its anchor."""
        tokens = self._inline("link_open", "image")
        addresses = [token.attrs.get("href") or token.attrs["src"] for token in tokens]
        parts = [address.partition("#") for address in addresses if ":" not in address]
        folder = self.path.parent
        return [((folder / file).resolve() if file else self.path, at) for file, _, at in parts]

    @property
    def anchors(self):
        """As GitHub makes them from headings."""
        places = [n for n, token in enumerate(self._tokens) if token.type == "heading_open"]
        headings = [self._tokens[n + 1].content.lower() for n in places]
        return {re.sub(r"[^\w\- ]", "", heading).replace(" ", "-") for heading in headings}


PAGES = {
    page.name: page for page in map(Page, [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))])
}
