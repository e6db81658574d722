"""The placeholders of program messages: finding them, checking them, and renumbering them."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import regex

# These are gettext's names for format strings. The first kinds allow `%2$s`.
_NUMBERED = {"c", "objc", "awk", "gcc-internal", "java-printf", "javascript", "perl", "php", "tcl"}
PRINTF = _NUMBERED | {"python", "ruby", "lua", "boost", "d", "go", "ocaml", "object-pascal"}

_DIRECTIVE = r"""
    % (?:\d{1,3}\$|\([^()\n]{1,80}+\)|<\w{1,60}>(?=[\d.]*[a-z]))? [FLAGS]{0,5}
    (?:\d{1,4}|\*(?:\d{1,3}\$)?)?
    (?:\.(?:\d{1,4}|\*(?:\d{1,3}\$)?)?)? (?:<PRI\w{1,20}>|(?:hh|ll|[hlLqjztZ])?[a-zA-Z@])
"""
_ANYWHERE = r"""
    [$%\#]? \{ (?: [^{}\n]{1,200}+
      | \{ (?:[^{}\n]{1,200}+ | \{[^{}\n]{0,200}+\}){0,20}+ \} ){0,20}+ \}
  | (?<!\d) %[A-Z_][A-Z_0-9]{1,40}+%
"""
_IN_MESSAGES = r"""
    \$t\([^()\n]{1,200}+\) | @(?:\.\w{1,20}+)?:[\w.]{0,100}\w          # i18next, vue-i18n
  | \$\w{1,60}+\$ | \$\d{1,2}+ | \$[A-Za-z_]\w{0,60}+ | (?<!\d)%L?\d{1,2}+%? | __\w{1,60}?__(?!\w)
  | (?<![\w:]):[a-z_]{2,40}+(?![\w:])                                  # Laravel
"""
_OWN = {
    "gcc-internal": r"%[<>'{}] | %[q+\#]{1,3}(?:\.\*)?[lw]{0,2}[a-zA-Z]",
    "icu": r"\#",
    "java-printf": r"%(?:\d{1,3}\$|<)?[-+\#0,(]{0,5}\d{0,4}(?:\.\d{1,4})?(?:[tT][a-zA-Z]|[dfs])",
    "objc": r"%(?:\d{1,3}\$)?\#@\w{1,80}+@ | %arg | \^\[ | \]\(inflect:\ ?true\)",
    "lisp": r"~[\d,:@]{0,12}+\S",
    "scheme": r"~[\d,:@]{0,12}+\S",
}
_POSITION = regex.compile(r"%(\d+)\$")
_IN_TURN = regex.compile(r"%(?!\d+\$|\(|<(?!PRI)|m$|arg$|\w+%$).*[a-zA-Z@>](?<!%>)|\{(?:[:!].*)?\}")
_COUNT = regex.compile(
    r"%(?:\d+\$|\(\w+\))?[',]?[hlzjtq]*(?:[diu]|<PRI[diu]\w+>)|%L?n|%arg|\#"
    r"|%\((?:count|n|num|number)\)s|%?\{\{? ?(?:count|n|num|number) ?\}\}?"
)


@cache
def pattern(syntax: str | None) -> regex.Pattern:
    """`syntax` is None for prose, empty for a message of unknown kind, or a kind such as `c`."""
    strict = syntax in PRINTF
    directive = _DIRECTIVE.replace("FLAGS", r"-+\#0'I\ " if strict else r"-+\#0'_^")
    choices = [
        *([_OWN[syntax]] if syntax in _OWN else []),
        "%%",
        *(
            [directive, r"[$\#]?\{[^{}%\n]{1,200}+\}"]
            if strict
            else [_ANYWHERE, rf"(?<!\d){directive}"]
        ),
        *([] if syntax is None else [_IN_MESSAGES]),
    ]
    return regex.compile("|".join(f"(?:{choice}\n)" for choice in choices), regex.VERBOSE)


def find(text: str, syntax: str | None) -> list[str]:
    return [found for found in pattern(syntax).findall(text) if found != "%%"]


def in_turn(placeholder: str) -> bool:
    """Whether it takes the next argument, so that its place among the others matters."""
    return bool(_IN_TURN.fullmatch(placeholder))


def is_count(placeholder: str) -> bool:
    """Whether it could show the number that a plural form depends on."""
    return bool(_COUNT.fullmatch(placeholder))


def without_count(text: str, syntax: str | None) -> str:
    """The text less the placeholder of its number, if a program can leave that one unused."""
    found = find(text, syntax)
    counts = [one for one in found if is_count(one)]
    if len(counts) != 1:
        return text
    # Only the last argument can go unused, and Python wants even that one.
    by_place = in_turn(counts[0]) or _POSITION.match(counts[0])
    last = (sorted(found) if _POSITION.match(counts[0]) else found)[-1]
    return (
        text
        if by_place and (syntax == "python" or counts[0] != last)
        else text.replace(counts[0], "")
    )


def numbered(placeholders: Sequence[str], syntax: str | None) -> list[str] | None:
    """The same with their positions written out, or None if the syntax has no way to."""
    if syntax in ("python-brace", "rust") and all(one[0] == "{" for one in placeholders):
        return [f"{{{place}{one[1:]}" for place, one in enumerate(placeholders)]
    if syntax in _NUMBERED and all(one[0] == "%" and "*" not in one for one in placeholders):
        return [f"%{place}${one[1:]}" for place, one in enumerate(placeholders, 1)]
    return None


def placeholder_problem(source: str, text: str, syntax: str | None) -> str | None:
    """Why a program could not fill `text` as it fills `source`."""
    wanted, found = find(source, syntax), find(text, syntax)
    ordered = [one for one in wanted if in_turn(one)]
    if ordered and (explicit := numbered(ordered, syntax)) and explicit[0] in found:
        wanted, ordered = [one for one in wanted if not in_turn(one)] + explicit, []
    elif syntax in _NUMBERED and (positions := _by_position(wanted)) == found:
        wanted, ordered = positions, positions
    if lost := Counter(wanted) - Counter(found):
        return f"the placeholder {next(iter(lost))} is missing; put it back"
    if syntax is None:
        return None
    for one in found:
        if one not in wanted:
            return f"the placeholder {one} is not in the source; remove it"
    if [one for one in found if in_turn(one)] != ordered:
        how = "number them, as in %2$s" if syntax in _NUMBERED else "keep their order"
        return f"{' '.join(ordered)} are filled in turn; {how}"
    for sign in "%" if syntax in PRINTF else "{}" if syntax else "":
        if bare(text, syntax).count(sign) > bare(source, syntax).count(sign):
            return (
                f"a lone {sign} would break the message; {'double' if sign == '%' else 'remove'} it"
            )
    return None


def bare(text: str, syntax: str | None) -> str:
    """The text without its placeholders."""
    return str(pattern(syntax).sub(" ", text))


def masked(text: str, syntax: str | None) -> str:
    """The text with a run of `%` as long as each placeholder."""
    return str(pattern(syntax).sub(lambda found: "%" * len(found[0]), text))


def _by_position(placeholders: Sequence[str]) -> list[str] | None:
    """`%2$d %1$s` as `%s %d`, which a translation may use instead."""
    places = [_POSITION.match(one) for one in placeholders]
    if not all(places):
        return None
    return [f"%{at.string[at.end() :]}" for at in sorted(places, key=lambda at: int(at[1]))]
