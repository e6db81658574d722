"""Keeping links to a heading alive. A site makes its anchor from its text, which will change.

So a heading that is linked to is given its old anchor outright, and no link needs changing.
"""

import html
import unicodedata
from collections import Counter
from collections.abc import Iterable
from urllib.parse import unquote

import regex

_LINK = regex.compile(
    r"""(?: \]\(<? | \]:[ ]*+ | (?:href|to)=["'] | ref\s++" | [>%]\}\}(?=\#) )
        (?![a-z]++://) (?P<page>[^\s\#()"']{0,300}+) \# (?P<anchor>[^\s()"'<>]{1,300}+)""",
    regex.VERBOSE,
)
# What only Hugo, Docusaurus, Jekyll and VitePress write. Hugo would drop an HTML anchor.
_TAKES_ATTRIBUTES = regex.compile(
    r"""(?mx) \A\W?\+\+\+ | \{\{[<%] | ^\#.*\{\#[\w-]++\}\s*$
    | \A\W?---\r?\n (?:(?!---).*+\n){0,50}? (?:draft|weight|linkTitle|sidebar_\w++):"""
)


def linked_anchors(text: str, across: bool = False) -> set[str]:
    """Those that a page links to: any, or only those that may be on other pages."""
    links = _LINK.finditer(text)
    return {unquote(one["anchor"]) for one in links if not across or one["page"] or "}}" in one[0]}


def possible_in(text: str, anchors: Iterable[str]) -> frozenset[str]:
    """Of a whole site's anchors, the few whose letters stand in this page."""
    page = _letters(text)
    return frozenset(one for one in anchors if _letters(one) in page)


def _letters(text: str) -> str:
    """Those of plain Latin, as MkDocs drops all others."""
    return str(
        regex.sub(r"\]\([^()\s]*+\)|[^a-z]", "", unicodedata.normalize("NFKD", text).lower())
    )


def slugs(heading: str) -> tuple[str, str]:
    """Its anchor as GitHub, Hugo and Docusaurus make it, and as MkDocs does."""
    plain = unicodedata.normalize("NFKD", heading).encode("ascii", "ignore").decode()
    kept = (regex.sub(r"[^\w\s-]", "", text.strip().lower()) for text in (heading, plain))
    return regex.sub(r"\s", "-", next(kept)), regex.sub(r"[-\s]+", "-", next(kept).strip())


class Anchors:
    def __init__(self, text: str, linked: frozenset[str], mdx: bool) -> None:
        self._linked = linked | linked_anchors(text)
        self._as_attribute = mdx or bool(self._linked and _TAKES_ATTRIBUTES.search(text))
        self._seen: Counter[str] = Counter()

    def of(self, heading: str) -> list[str]:
        """The anchors by which the page's next heading is linked to. Equal ones are numbered."""
        github, mkdocs = slugs(heading)
        count = self._seen[github]
        self._seen[github] += 1
        names = [f"{github}-{count}", f"{mkdocs}_{count}"] if count else [github, mkdocs]
        return [name for name in dict.fromkeys(names) if name in self._linked]

    def code(self, anchors: list[str], translation: str) -> str:
        """What follows the translated heading."""
        if set(anchors) <= set(slugs(translation)):
            return ""
        if self._as_attribute:
            return f" {{#{anchors[0]}}}"
        return "".join(f'<a id="{html.escape(name)}"></a>' for name in anchors)
