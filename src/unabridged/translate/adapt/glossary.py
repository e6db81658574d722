"""Terms that must be translated one way, or not at all."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import regex

from unabridged.errors import InputError
from unabridged.search.constrained import LONGEST_ENDING
from unabridged.text.spans import find_spans
from unabridged.text.words import DENSE, tidy, word_spans

MAX_TERM_CHARACTERS = 200

_LETTER = regex.compile(rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{DENSE}]]", regex.VERSION1)
_ENDING = regex.compile(rf"{_LETTER.pattern}{{0,4}}", regex.VERSION1)


@dataclass(frozen=True)
class Term:
    """A glossary entry where it occurs in a text."""

    start: int
    end: int
    source: str
    """As the text has it."""
    target: str
    """As the translation should."""

    def is_met(self, translation: str) -> bool:
        target, text = self.target, " ".join(translation.split())
        kept = target == self.source
        forms = {target} if kept else {target, _capitalised(target), target.upper()}
        for found in regex.finditer(r"\L<forms>", text, forms=forms):
            start, end = found.span()
            inside = start and _LETTER.match(target) and _LETTER.match(text, start - 1)
            ending = _ENDING.match(text, end)[0] if _LETTER.match(target[-1]) else ""
            if not inside and len(ending) <= (0 if kept else LONGEST_ENDING):
                return True
        return False


class Glossary:
    """Source terms with their translations. A term with none, or with itself, stays as it is."""

    def __init__(
        self, entries: Mapping[str, str | None] | Iterable[tuple[str, str | None]] = ()
    ) -> None:
        self._entries: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._sizes: dict[str, set[int]] = defaultdict(set)
        self._count = 0
        for source, target in entries.items() if isinstance(entries, Mapping) else entries:
            self.add(source, target)

    def __len__(self) -> int:
        return self._count

    def entries(self) -> list[tuple[str, str]]:
        return [entry for alike in self._entries.values() for entry in alike]

    def add(self, source: str, target: str | None = None) -> None:
        source = tidy(source)
        target = tidy(target or "") or source
        spans = word_spans(source)
        if not spans:
            raise InputError(f"the term {source!r} has no letter or digit; correct or remove it")
        if max(len(source), len(target)) > MAX_TERM_CHARACTERS:
            raise InputError(
                f"a term is over {MAX_TERM_CHARACTERS} characters; put sentences in a memory"
            )
        key = _fold(source[spans[0][0] : spans[-1][1]])
        earlier = dict(self._entries[key]).get(source)
        if earlier not in (None, target):
            raise InputError(f"{source!r} is both {earlier!r} and {target!r}; keep one")
        if earlier is None:
            self._entries[key].append((source, target))
            self._sizes[_fold(source[slice(*spans[0])])].add(len(spans))
            self._count += 1

    def find(self, text: str) -> list[Term]:
        """The terms in a text, as whole words. Of two that overlap, the first and longest wins."""
        if not self._count:
            return []
        spans, found = word_spans(text), list[Term]()
        protected = {at for span in find_spans(text) for at in range(span.start, span.end)}
        for first, (start, end) in enumerate(spans):
            if start in protected or (found and start < found[-1].end):
                continue
            for size in sorted(self._sizes.get(_fold(text[start:end]), ()), reverse=True):
                last = first + size - 1
                if last < len(spans) and (term := self._term(text, start, spans[last][1])):
                    found.append(term)
                    break
        return found

    def _term(self, text: str, start: int, end: int) -> Term | None:
        """The entry that is spelled like these words; failing that, one that may differ in case."""
        terms = []
        for source, target in self._entries.get(_fold(text[start:end]), ()):
            spans = word_spans(source)
            first, last = max(0, start - spans[0][0]), end + len(source) - spans[-1][1]
            written = tidy(text[first:last])
            if written == source:
                return Term(first, last, text[first:last], target)
            # Apple is not an apple, and IT is not it.
            strict = source.isupper() or (source == target and not source.islower())
            if _fold(written) == _fold(source) and (not strict or written == source.upper()):
                wanted = written if source == target else target
                terms.append(Term(first, last, text[first:last], wanted))
        return next(iter(terms), None)


def swap(text: str, terms: Sequence[Term]) -> str:
    """The text with these terms' translations in their places."""
    swapped = text
    for term in reversed(terms):
        swapped = swapped[: term.start] + spelled(term, text) + swapped[term.end :]
    return swapped


def spelled(term: Term, text: str) -> str:
    """A term's translation in the letter case that its place in the text calls for."""
    if term.target == term.source:
        return term.target
    if text.isupper() and text.strip() != term.source:
        return term.target.upper()
    return _capitalised(term.target) if not term.start and text[0].isupper() else term.target


def _capitalised(text: str) -> str:
    """Unless its first word has capitals of its own, as iPhone does."""
    return text[0].upper() + text[1:] if text.split()[0].islower() else text


def _fold(text: str) -> str:
    return tidy(text).casefold().replace("’", "'")
