"""What a comment for translators asks of them: to leave a text alone, or to keep it short."""

from collections.abc import Sequence

import regex

from unabridged.formats.inline import Piece, text_pieces

# It must be a sentence of its own, as "Do not translate Firefox" is about one word.
_FORBIDDEN = regex.compile(
    r"""(?imx) (?: ^ | [.!:\[\]] ) [ \t]*+
      (?: do\ not | don't ) \ (?: translate | locali[sz]e ) (?: \ this (?:\ string)? )?
      [ \t]*+ (?: [.!\[\]] | $ )
    | \{Locked\} | \bNOI18N\b | \#bc-ignore! | \bbartycrouch:ignore\b"""
)
_LIMIT = regex.compile(
    r"""(?ix) \b (?: char(?:acter)?[ _-]?limit | max(?:imum)?[ _-]?(?:length|chars) )
                 \W{0,3} (?P<limit>[1-9][0-9]{0,4})
    | \b max(?:imum|\.)? \ (?P<limit>[1-9][0-9]{0,4}) \ char"""
)
_LOCK = regex.compile(r'\{Locked=((?:\s*+"[^"]++"\s*+,?)++)\}')


def forbids_translating(note: str) -> bool:
    return bool(note and _FORBIDDEN.search(note))


def width_limit(note: str) -> int | None:
    """As in Android's `[CHAR LIMIT=20]` and Microsoft's `{MaxLength=20}`."""
    return int(found["limit"]) if note and (found := _LIMIT.search(note)) else None


def with_locks(pieces: Sequence[Piece], note: str) -> Sequence[Piece]:
    """The words that `{Locked="Word"}` names become pieces that stay as they are."""
    words = [word for lock in _LOCK.findall(note) for word in lock.split('"')[1::2]]
    if not (words := [word for word in words if word.strip() and "{" not in word]):
        return pieces
    result: list[Piece] = []
    for piece in pieces:
        if piece.kind != "text":
            result.append(piece)
            continue
        for place, part in enumerate(regex.split(r"(\L<words>)", piece.text, words=words)):
            result += [Piece("alone", part, part)] if place % 2 else text_pieces(part)
    return result
