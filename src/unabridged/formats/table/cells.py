"""The text of a cell or a field as a segment."""

from unabridged.formats.catalogue.messages import string_pieces
from unabridged.formats.inline import Sentence, adopt_tags, compose
from unabridged.formats.segment import Segment


def cell_sentence(text: str) -> tuple[str, Sentence, str]:
    """A cell, which may hold HTML, and the markup before and after its words."""
    pieces = string_pieces(text)
    sentence = compose(pieces) or compose(pieces, trim=False)
    assert sentence is not None
    before, after = pieces[: sentence.first], pieces[sentence.end :]
    return "".join(one.code for one in before), sentence, "".join(one.code for one in after)


def cell_segment(key: str, heading: str, text: str, translation: str | None) -> Segment:
    """A translation that stands beside it is a person's."""
    segment = cell_sentence(text)[1].segment(key, heading, running=False)
    if not translation:
        return segment
    given = cell_sentence(translation)[1]
    tagged, tags = adopt_tags(segment, given.source, given.tags)
    return segment.replace(translation=tagged, tags=tags, reviewed=True)
