"""The text of a cell or a field, which may hold HTML, as a segment."""

from unabridged.formats import markup
from unabridged.formats.catalogue.messages import string_pieces
from unabridged.formats.document import Change
from unabridged.formats.inline import Sentence, adopt_tags, compose_any
from unabridged.formats.segment import Segment


def cell_segment(key: str, heading: str, text: str, translation: str | None) -> Segment:
    segment = compose_any(string_pieces(text)).segment(key, heading, running=False)
    return beside(segment, compose_any(string_pieces(translation))) if translation else segment


def beside(segment: Segment, translation: Sentence) -> Segment:
    """A translation that stands in the next cell is a person's."""
    tagged, tags = adopt_tags(segment, translation.source, translation.tags)
    return segment.replace(translation=tagged, tags=tags, reviewed=True)


def cell_text(source: str, change: Change) -> str:
    sentence = compose_any(string_pieces(source))
    return sentence.before + markup.serialise(change.text, change.segment.tags) + sentence.after
