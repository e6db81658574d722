"""The blocks of a Markdown page: CommonMark's, and those of GitHub, MkDocs, Hugo and Docusaurus.

The plugins that exist give no place for a title, and each knows one generator. So one rule here
reads every line that opens a container or stands alone.
"""

from functools import cache
from typing import Any, NamedTuple

import regex
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block, paragraph
from markdown_it.token import Token

from unabridged.formats.prose.html_attributes import BRACES
from unabridged.formats.prose.markdown_inline import JSX_TAG, MAX_DEPTH, SHORTCODE, masked_targets

_CONTENT = {"inline", "html_block", "fence", "code_block"}
_TERMINATES = ["paragraph", "reference", "blockquote"]
_INDENT = 4

# Its first line has a title, and its body is indented: MkDocs's admonitions and tabs.
_TITLED = regex.compile(
    r"""(?x) (?: !!! | \?\?\?\+? ) \ ? (?P<kind>[\w-]++) (?:\ ++[\w-]++)*+
      (?:\ ++"(?P<title>.*)")?\ *$
    | (?: !!! | \?\?\?\+? | ===[!+]{0,2} ) \ ++ (?:[\w-]++\ ++)?? "(?P<title>.*)" \ *$
    | !!! \ ++ [\w-]++ \ ++ (?P<title>.+) $"""
)
# Its body starts on its first line: a footnote or a definition.
_HANGING = regex.compile(r"\[\^[^\]\s]{1,80}+\]:[ \t]*+|:[ \t]{1,4}+(?=\S)")
# It stands alone, and may have a title: directives, alerts, abbreviations and inclusions.
_LINE = regex.compile(
    r"""(?x) :{3,}+ \ * (?: (?:\{[a-z-]++\}|[a-zA-Z-]++)
                  (?: \[(?P<title>.*)\] (?:\{.*\})? | \ ++(?P<title>[^{\s].*?) )? \ *$ | .* )
    | /{3,}+ \ *+ (?P<kind>note|tip|hint|warning|caution|danger|error|attention|important) \ *$
    | /{3,}+ \ *+ html \b .*
    | /{3,}+ (?: \ *+[\w-]++ (?:\ *+\|\ *+(?P<title>.*?))? )? \ *$
    | \[![A-Za-z]{1,20}+\][+-]? (?: \ ++(?P<title>.*?) )? \ *$
    | \*\[[^\]]{1,80}+\]: \ *+ (?P<title>.*?) \ *$
    | -+8<-+ .* | \[(?:TOC|\[_?(?i:toc)_?\])\] \ *$"""
)
_RAW = "highlight|code|codeblock|mermaid|katex|math|goat|plantuml|comment|chroma"
_SHORTCODES = regex.compile(
    rf"""(?sx) (?P<code> \{{(?:\{{[<%]|%)-?\s*+(?P<raw>{_RAW})\b (?:(?!/[>%]\}}\}})[^\n])*+ \n
                        .{{0,50000}}? \{{(?:\{{[<%]\s*+/\s*+|%-?\s*+end)(?P=raw)\b [^\n]*+ )
    | (?: (?:{SHORTCODE}) [ \t]*+ )++ (?=\n|$)"""
)
_ESM = regex.compile(
    r"""(?x) import \s++ (?: ['"] | (?:[\w$]++\s*+,\s*+)?[{*] | [\w$]++\s++from\s++['"] )
    | export \s++ (?: (?:const|let|var)\s++[\w$]++\s*+= | (?:async\s++)?function\b | \{
                    | default\s++(?:function\b|[({]|[\w$]++;) | \*\s++from )"""
)
_TAGS = regex.compile(rf"(?:(?:{JSX_TAG})[ \t]*+)++(?=\n|$)")
_COMPONENT = regex.compile(r"<([A-Z][a-z]\w*+)")
_EXPRESSION = regex.compile(rf"{BRACES}[ \t]*+(?=\n|$)")
_STILL_HTML = regex.compile(r"(?i)<(?:pre|script|style|svg|textarea|!--)")
_LONGEST_CONSTRUCT = 60_000


class Block(NamedTuple):
    kind: str
    """What holds inline text, such as `paragraph`, `td` or `title`; or else a kind of leaf."""
    first: int
    end: int
    """Its lines, from 0."""
    content: str
    level: int
    info: str = ""
    """A fence's language, or an admonition's kind if it has no title."""
    column: int = 0


class Blocks(NamedTuple):
    blocks: list[Block]
    references: dict[str, Any]
    mdx: bool


def parse_blocks(text: str, mdx: bool) -> Blocks:
    """A page that turns out to be MDX is read again, as indentation makes no code there."""
    sink, found = _Sink(), {"mdx": mdx, "references": {}}
    _parser(mdx).block.parse(masked_targets(text, definitions=True), _parser(mdx), found, sink)
    sink.append(Token("", "", 0))
    if found["mdx"] and not mdx:
        return parse_blocks(text, True)
    return Blocks(sink.blocks, found["references"], mdx)  # type: ignore[arg-type]


class _Sink(list[Token]):
    """Keeps what is needed of each token once it is filled in, as tokens are large."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._last = self._before = Token("", "", 0)

    def append(self, token: Token) -> None:
        last = self._last
        if last.map and (last.type in _CONTENT or last.meta or last.level > MAX_DEPTH):
            kind = self._before.type.removesuffix("_open") if last.type == "inline" else last.type
            (first, end), column = last.map, last.meta.get("column", 0)
            self.blocks.append(Block(kind, first, end, last.content, last.level, last.info, column))
        self._before, self._last = last, token


@cache
def _parser(mdx: bool) -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"maxNesting": MAX_DEPTH + 2}).enable("table")
    rules = markdown.block.ruler
    rules.before("table", "generator", _generator, {"alt": _TERMINATES})
    if mdx:
        markdown.disable("code")
        rules.at("html_block", _html_in_mdx, {"alt": _TERMINATES})
        rules.at("paragraph", _paragraph_in_mdx)
    return markdown


def _paragraph_in_mdx(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A fence, a list or a tag ends it, however far that is indented."""
    rules, old = state.md.block.ruler.getRules("paragraph"), (state.lineMax, state.parentType)
    state.parentType = "paragraph"
    for later in range(line + 1, state.lineMax):
        indented = state.sCount[later] - state.blkIndent >= _INDENT
        if state.isEmpty(later) or any(rule(state, later, end, True) for rule in rules):
            state.lineMax = later if indented else state.lineMax
            break
    paragraph(state, line, end, silent)
    state.lineMax, state.parentType = old
    return True


def _html_in_mdx(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Between most tags, MDX goes on reading Markdown."""
    at = state.bMarks[line] + state.tShift[line]
    return bool(_STILL_HTML.match(state.src, at)) and html_block(state, line, end, silent)


def _generator(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    at, stop = state.bMarks[line] + state.tShift[line], state.eMarks[line]
    if state.src[at : at + 1] not in tuple("!?=[:/*-{<ie") or state.is_code_block(line):
        return False
    text = state.src[at:stop]
    if found := _TITLED.match(text) or _HANGING.match(text) or _LINE.match(text):
        if not silent and found.re is _HANGING:
            _hanging(state, line, end, at + found.end())
        elif not silent:
            _titled(state, line, end, found)
        return True
    if not (leaf := _leaf(state, at, silent)):
        return False
    if not silent:
        state.line = min(end, line + 1 + leaf[1].count("\n"))
        _push(state, leaf[0], line, leaf[1], at)
    return True


def _leaf(state: StateBlock, at: int, interrupting: bool) -> tuple[str, str] | None:
    """The kind and the text of code that may take several lines."""
    text, limit = state.src, at + _LONGEST_CONSTRUCT
    if text[at] == "{" and (found := _SHORTCODES.match(text, at, limit)):
        return "code_block" if found["code"] else "shortcodes", found[0]
    if not interrupting and not state.level and _ESM.match(text, at):
        state.env["mdx"] = True
        end = regex.compile(r"\n[ \t]*+\n(?![ \t}\])])|$").search(text, at)
        return "code_block", text[at : end.start()]
    if (
        text[at] == "<"
        and not _STILL_HTML.match(text, at)
        and (found := _TAGS.match(text, at, limit))
    ):
        component = _COMPONENT.match(found[0])
        if component and (
            found[0].rstrip().endswith("/>") or text.find(f"</{component[1]}>", at, limit) > 0
        ):
            state.env["mdx"] = True
        return ("tags", found[0]) if state.env["mdx"] else None
    if state.env["mdx"] and not interrupting and (found := _EXPRESSION.match(text, at, limit)):
        return "expression", found[0]
    return None


def _push(state: StateBlock, kind: str, line: int, content: str, at: int) -> Token:
    token = state.push(kind, "", 0)
    token.map, token.content = [line, state.line], content
    token.meta = {"column": at - state.src.rfind("\n", 0, at) - 1}
    return token


def _titled(state: StateBlock, line: int, end: int, found: regex.Match) -> None:
    at, state.line = state.bMarks[line] + state.tShift[line], line + 1
    if found["title"] is not None:
        _push(state, "title", line, found["title"], at + found.start("title"))
    elif found["kind"]:
        _push(state, "untitled", line, "", at + len(found[0].rstrip())).info = found["kind"]
    else:
        _push(state, "shortcodes", line, found[0], at)
    if found.re is _TITLED:
        _body(state, line + 1, end, state.sCount[line] + _INDENT)


def _hanging(state: StateBlock, line: int, end: int, at: int) -> None:
    """The first line is made to look as if it were indented like the others."""
    old = state.bMarks[line], state.tShift[line], state.sCount[line]
    indent = old[2] + min(_INDENT, at - old[0] - old[1])
    state.bMarks[line], state.tShift[line], state.sCount[line] = at, 0, indent
    _body(state, line, end, indent)
    state.bMarks[line], state.tShift[line], state.sCount[line] = old


def _body(state: StateBlock, line: int, end: int, indent: int) -> None:
    outer, state.blkIndent = state.blkIndent, indent
    state.push("container_open", "", 1).map = [line, line]
    state.md.block.tokenize(state, line, end)
    state.push("container_close", "", -1)
    state.blkIndent = outer
