"""The inline markup of a Markdown paragraph, as pieces that add up to its text.

markdown-it gives no positions inside a paragraph, so its rules are wrapped to note theirs.
"""

from collections import ChainMap
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import regex
from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from unabridged.formats.inline import WORD, Piece, text_pieces
from unabridged.formats.prose.html import tag_piece
from unabridged.formats.prose.html_attributes import BRACES

MAX_DEPTH = 60
APART = "apart"
"""The name of a piece that stands between sentences, never in one."""

SHORTCODE = (
    r'\{\{[<%](?:[^"`}]++|"(?:[^"\\]|\\.){0,2000}+"|`[^`]{0,2000}+`|["`]|\}(?!\})){0,200}+\}\}'
    r"|\{%.{0,500}?%\}"
)
_PROPERTY = rf"""[\w:-]++(?:=(?:"[^"]*+"|'[^']*+'|{BRACES}))?|(?&braces)"""
JSX_TAG = rf"</?(?:[A-Za-z][\w.-]*+(?:\s++(?:{_PROPERTY}))*+\s*+/?)?>"

# What site generators and GitHub add to CommonMark.
_EXTENSIONS = rf"""
    (?P<apart> (?<=^|\n) \[[ xX]\](?=\s) )
  | (?P<word> \$\$[^$]{{1,5000}}+\$\$ | (?<!\w)\$[^$\s][^$\n]{{0,200}}+(?<!\s)\$(?!\w)
            | \{{\{{(?![<%]).{{0,500}}?\}}\}} | \[\[[^\]|\n]{{1,200}}+\]\]
            | (?<!\w):[a-z][a-z_\d+-]{{1,60}}+:(?!\w) | \+\+[\w-]++(?:\+[\w-]++)*+\+\+ )
  | (?P<wiki> \[\[[^\]|\n]{{1,200}}+\| ) [^\[\]\n]{{1,200}}+ \]\]
  | \[\^[^\]\s]{{1,80}}+\] | {SHORTCODE}
  | \{{:?\ ?(?:[\#.]|[\w-]{{1,40}}+=)[^{{}}\n]{{1,200}}+\}}"""
_EXTENSION = {
    False: regex.compile(_EXTENSIONS, regex.VERBOSE | regex.DOTALL),
    True: regex.compile(
        rf"{_EXTENSIONS} | \{{/\*.{{0,5000}}?\*/\}} | {JSX_TAG} | (?P<word>(?&braces))",
        regex.VERBOSE | regex.DOTALL,
    ),
}
"""By whether the page is MDX."""
_LABEL = regex.compile(r"\]\[([^\[\]\s^]{1,200}+)\]")
_ELSEWHERE = {"href": "", "title": ""}
_IN_TARGET = r"\{\{[^\n]{1,500}?\}\}|\{%[^\n]{1,500}?%\}"
_IN_LINK = regex.compile(rf"\]\([^\s(){{]{{0,200}}+\K(?:{_IN_TARGET})++")
_IN_DEFINITION = regex.compile(
    rf"(?m)^\[[^\]^\n]{{1,200}}+\]: *+[^\s{{]{{0,200}}+\K(?:{_IN_TARGET})++"
)

SHORTCODE_VALUE = regex.compile(
    r'''(?<![\w-])(alt|caption|title|summary|label|header|heading|text|description|attr)="((?:[^"\\]|\\.)*+)"'''
)
ALT = regex.compile(r"(?s)!\[((?:[^\[\]\\]++|\\.|\[(?1)\])*+)\]")
TITLE = regex.compile(r"""(?s)(?<=\S)\s++(["'])((?:(?!\1)[^\\]|\\.){0,2000}+)\1(?=\s*+\)?$)""")


class _Match(NamedTuple):
    rule: str
    start: int
    end: int
    tokens: list[Token]
    label_end: int


@cache
def _parser() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"maxNesting": MAX_DEPTH + 2})
    markdown.enable("strikethrough")
    markdown.inline.ruler2.disable("fragments_join")
    rules = markdown.inline.ruler
    rules.before("text", "extension", _extension)
    for name, rule in list(zip(rules.get_active_rules(), rules.getRules(""), strict=True)):
        if name != "text":
            rules.at(name, _noted(name, rule))
    return markdown


def masked_targets(text: str, definitions: bool = False) -> str:
    """A template's call in a link's address has spaces, which would make it no link."""
    pattern = _IN_DEFINITION if definitions else _IN_LINK
    return str(pattern.sub(lambda found: "x" * len(found[0]), text)) if "{" in text else text


def inline_pieces(text: str, references: Any, mdx: bool) -> list[Piece]:
    tokens: list[Token] = []
    matches: list[_Match] = []
    # A site may define a link's label elsewhere, as MkDocs's plugins do.
    labels = {normalizeReference(one): _ELSEWHERE for one in _LABEL.findall(text)}
    known = {"references": ChainMap(references, labels), "own": (tokens, matches), "mdx": mdx}
    _parser().inline.parse(masked_targets(text), _parser(), known, tokens)
    pieces, done = [], 0
    for start, end, piece in sorted(
        (one for m in matches for one in _pieces(m, text, mdx)), key=lambda one: one[0]
    ):
        start = max(start, done)
        pieces += [
            *text_pieces(text[done:start]),
            Piece(piece.kind, piece.text, text[start:end], piece.name, piece.hint),
        ]
        done = end
    return pieces + text_pieces(text[done:])


def _extension(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "[:${<+":
        return False
    found = _EXTENSION[state.env["mdx"]].match(state.src, state.pos, state.posMax)
    if not found or state.src.startswith("](", found.end() - 1):
        return False
    state.pos = found.end()
    return True


def _noted(
    name: str, rule: Callable[[StateInline, bool], bool]
) -> Callable[[StateInline, bool], bool]:
    def run(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        matched = rule(state, silent)
        tokens, matches = state.env["own"]
        if matched and not silent and state.tokens is tokens:  # a picture's text has its own list
            label_end = state.md.helpers.parseLinkLabel(state, start, True) if name == "link" else 0
            matches.append(_Match(name, start, state.pos, state.tokens[count:], label_end))
        return matched

    return run


def _pieces(match: _Match, text: str, mdx: bool) -> Iterator[tuple[int, int, Piece]]:
    rule, start, end, tokens, label_end = match
    last = tokens[-1] if tokens else Token("", "", 0)
    if rule in ("emphasis", "strikethrough"):
        yield from _delimiters(match)
    elif rule == "link":
        target = text[label_end + 1 : end]
        # A link such as [home] is found by its text, which is about to change.
        target = target if target.strip("[]") else f"[{text[start + 1 : label_end]}]"
        yield start, start + 1, Piece("open", name="a", hint=f"[…]{TITLE.sub('', target)}")
        yield label_end, end, Piece("close", name="a", hint=f"]{target}")
    elif last.type in ("softbreak", "hardbreak"):
        while text[start - 1 : start] == " " and rule == "newline":
            start -= 1
        yield (
            start,
            end,
            Piece("text", " ")
            if last.type == "softbreak"
            else Piece("alone", "\n", hint="line break"),
        )
    elif rule in ("escape", "entity"):
        yield start, end, Piece("text", last.content if tokens else text[start:end])
    elif rule == "html_inline" or (rule == "extension" and text[start] == "<"):
        yield start, end, tag_piece(text[start:end])
    elif rule == "extension":
        found = _EXTENSION[mdx].match(text, start, end)
        if found and found["wiki"]:
            yield start, found.end("wiki"), Piece("open", name="a")
            yield end - 2, end, Piece("close", name="a")
        else:
            word, apart = (found["word"] or "", found["apart"]) if found else ("", None)
            hint = SHORTCODE_VALUE.sub("…", text[start:end]) if text[start] == "{" else ""
            yield start, end, Piece("alone", word, name=APART * bool(apart), hint=hint)
    elif rule == "image":
        hint = TITLE.sub("", ALT.sub("![…]", text[start:end], 1))
        yield start, end, Piece("alone", WORD, name="img", hint=hint)
    elif rule == "autolink" or last.type == "code_inline":
        yield start, end, Piece("alone", text[start:end].strip("`<> ") or WORD)


def _delimiters(match: _Match) -> Iterator[tuple[int, int, Piece]]:
    """Each sign of a run such as `***` has a token, which became markup if it found a partner."""
    width = 2 if match.rule == "strikethrough" else 1
    count = (match.end - match.start) // width
    for place, token in enumerate(match.tokens[-count:]):
        at = match.end - (count - place) * width
        name, _, side = token.type.partition("_")
        if side == "open":
            yield at + width - len(token.markup), at + width, Piece("open", name=name)
        elif side == "close":
            yield at, at + len(token.markup), Piece("close", name=name)
