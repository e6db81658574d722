"""What a sentence knows of its document: the sentences before it, with their translations."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias, TypeVar

Item = TypeVar("Item")
Pair: TypeAlias = tuple[Sequence[int], Sequence[int]]
Past: TypeAlias = tuple[Pair, ...]
"""Earlier sources and targets as bare subword ids, oldest first."""

# Longer context costs more than the sentence itself, and models have seen little like it.
_MOST_SUBWORDS = 128


def recent(pairs: Sequence[Pair], sentences: int, max_positions: int) -> Past:
    """The last `sentences` pairs, or as many of them as leave the model room to translate."""
    room = min(_MOST_SUBWORDS, max_positions // 4)
    past = tuple(pairs[-sentences:])
    while any(sum(len(pair[side]) + 1 for pair in past) > room for side in (0, 1)):
        past = past[1:]
    return past


def with_earlier(lines: Iterable[tuple[str, Item]], most: int) -> Iterator[tuple[Item, list[Item]]]:
    """Each item, and up to `most` before it under the same id. A blank id is no document."""
    for name, document in itertools.groupby(lines, key=lambda line: line[0].strip()):
        earlier: deque[Item] = deque(maxlen=most if name else 0)
        for _, item in document:
            yield item, list(earlier)
            earlier.append(item)


def in_documents(
    items: Iterable[Item], ids: Iterable[str], alone: Callable[[], None] = lambda: None
) -> Iterator[tuple[Item, bool]]:
    """Each item that shares a document with a neighbour, and whether it follows the one before.

    `alone` is called for each of the others.
    """
    numbered = zip((name.strip() for name in ids), items, strict=True)
    for name, group in itertools.groupby(numbered, key=lambda entry: entry[0]):
        members = (item for _, item in group)
        first = list(itertools.islice(members, 2))
        for place, item in enumerate(itertools.chain(first, members)):
            if name and len(first) > 1:
                yield item, place > 0
            else:
                alone()
