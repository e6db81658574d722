"""Where the tags and the stretches of text of an HTML page start."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from itertools import pairwise

from unabridged.errors import InputError

MAX_DEPTH = 512
CODE = {"code", "kbd", "samp", "tt", "var"}
_EMPTY = "area base br col embed hr img input link meta param source track wbr"
VOID = set(_EMPTY.split())

_KEPT = {*CODE, "math", "svg", "rp", "rt", "pre", "script", "style", "textarea", "xmp"}
_SVG_TEXT = {"text", "title", "desc", "foreignobject"}
_END_OPTIONAL = {"p", "li", "dt", "dd", "tr", "td", "th", "option", "thead", "tbody"}
_CHUNK = 1 << 16

Attributes = dict[str, str]


@dataclass(slots=True)
class Event:
    start: int
    kind: str
    name: str = ""
    kept: str = ""
    """If the whole element is this one event: `code` for its kind, or `unwanted`."""
    islands: tuple[tuple[int, int], ...] = ()
    """Content of such an element that is translated all the same."""


class Scanner(HTMLParser):
    """`unwanted` says whether the page wants an element left as it is."""

    def __init__(self, name: str, text: str, unwanted: Callable[[str, Attributes], bool]) -> None:
        super().__init__()
        self._name, self._text, self._unwanted = name, text, unwanted
        self._events: list[Event] = []
        self._open: list[str] = []
        self._kept_from: int | None = None
        """The depth of the untranslated element that the parser is in."""
        self._island: tuple[int, int] | None = None
        """The depth of an element inside that one which is translated, and its content's start."""
        self._line, self._line_start = 1, 0

    def events(self) -> Iterator[tuple[Event, int]]:
        """Each with its end."""
        fed = 0
        while fed < len(self._text):
            # What is unfinished is read again with each chunk, so the chunks grow with it.
            start, fed = fed, fed + max(_CHUNK, len(self.rawdata))
            try:
                # `close` would try every `<` of an unfinished tag again, in quadratic time.
                self.feed(self._text[start:fed])
            except AssertionError:
                raise self._refusal("this <![ section is not valid; remove it") from None
            if fed >= len(self._text) and (rest := self.rawdata):
                tag = rest.startswith(("<!", "<?")) or (rest.startswith("<") and "=" in rest[:200])
                self._add("alone" if tag else "text")
            yield from ((one, later.start) for one, later in pairwise(self._events))
            del self._events[:-1]
        yield from ((last, len(self._text)) for last in self._events)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in VOID:
            self._add("alone", tag)
            return
        if tag in _END_OPTIONAL and self._open[-1:] == [tag]:
            self._leave(len(self._open) - 1)
        values = {name: (value or "").lower() for name, value in attrs}
        unwanted = self._unwanted(tag, values)
        kept = "unwanted" if unwanted else "code" * (tag in _KEPT)
        self._add("open", tag, kept)
        if kept and self._kept_from is None:
            self._kept_from = len(self._open)
        if self._kept_from is not None and not self._island and not unwanted:
            outer = self._events[-1]
            drawn = tag in _SVG_TEXT and (outer.name, outer.kept) == ("svg", "code")
            if drawn or values.get("translate") == "yes":
                self._island = len(self._open), self._at() + len(self.get_starttag_text() or "")
        if tag not in _END_OPTIONAL or self._kept_from is not None:
            self._open.append(tag)
        if len(self._open) > MAX_DEPTH:
            raise self._refusal(f"nested over {MAX_DEPTH} deep; close or flatten the elements")

    def handle_endtag(self, tag: str) -> None:
        if tag in self._open:
            depth = len(self._open) - 1 - self._open[::-1].index(tag)
            if self._kept_from is not None and depth < self._kept_from:
                self._leave(self._kept_from)
            self._add("close", tag)
            self._leave(depth)
        else:
            self._add("close", tag)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("alone", tag)

    def handle_data(self, data: str) -> None:
        if not self._events or self._events[-1].kind != "text":
            self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("alone")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def _at(self) -> int:
        line, column = self.getpos()
        while self._line < line:
            self._line, self._line_start = (
                self._line + 1,
                self._text.index("\n", self._line_start) + 1,
            )
        return self._line_start + column

    def _add(self, kind: str, name: str = "", kept: str = "") -> None:
        if self._kept_from is None:
            self._events.append(Event(self._at(), kind, name, kept))

    def _leave(self, depth: int) -> None:
        del self._open[depth:]
        if self._island and depth <= self._island[0]:
            self._events[-1].islands += ((self._island[1], self._at()),)
            self._island = None
        if self._kept_from is not None and depth <= self._kept_from:
            self._kept_from = None

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"{self._name}, line {self.getpos()[0]}: {reason}")
