"""Telling configuration from a catalogue of messages, as both are JSON, YAML or properties."""

from collections.abc import Iterable
from pathlib import PurePath

import regex

from unabridged.formats.document import InputFile, UnsupportedFormat

_FILE = regex.compile(
    r"""(?x) (?: package(?:-lock)? | composer | bower | deno | angular | nx | lerna | turbo
      | vercel | firebase | renovate | biome | devcontainer | manifest | _category_ | openapi
      | swagger | [jt]sconfig.* | appsettings.* | .*\.(?:config|schema) ) \.json
    | (?: mkdocs | (?:docker-)?compose.* | pubspec | _?config | Chart | values | action | openapi
      | swagger | environment | database | application(?:-.*)? | bootstrap | gradle.* | log4j.*
      | logging | local | build | pom | sonar-project ) \.(?:ya?ml|properties)"""
)
_CATALOGUE = regex.compile(r"(?i)(?:.*(?:message|string|bundle).*|(?:.*[._])?en(?:[-_]\w+)?)\.\w+")
_KEY = regex.compile(
    r"""(?xi) (?: .*[_-] | (?-i:.*\p{Ll}(?=\p{Lu})) )?
    (?: id | type | kind | mode | class(?:name)? | slug | src | ur[il] | href | path | dir | file
      | icon | colou?r | theme | display | orientation | purpose | target | module | version
      | host | env | level | format | method | driver | engine | region | locale | lang )"""
)
# An address, a path, a version, a colour or an identifier: no spaces, and not a plain word.
_TECHNICAL = regex.compile(r"(?a)(?=\S*$)(?:[~^#./@]\w|[a-z\d]+(?:[_/.:@]+\w|[A-Z])|\./)")
_LABEL = regex.compile(r"\W*[A-Z][&_]?[a-z]+\W*|OK")
_PROSE = regex.compile(r"\W*[\p{Lu}\p{Lo}]")


Values = Iterable[tuple[str, str | None]]
"""Each value with its key. None is one that is no string."""


def is_configuration(name: str, values: Values, share: float = 1 / 2) -> bool:
    """By its name, or as over `share` of its values are settings."""
    settings = [_is_setting(key, text) for key, text in values]
    most = sum(settings) > max(1, len(settings) * share)
    return most or bool(_FILE.fullmatch(PurePath(name).name))


def is_plain_configuration(file: InputFile, values: Values) -> bool:
    """Of a format that is mostly used for it, where a lone word counts as a setting too."""
    if file.keys or _CATALOGUE.fullmatch(PurePath(file.name).name):
        return False
    worded = ((key, text if text and _is_wording(text) else None) for key, text in values)
    found = is_configuration(file.name, worded, 1 / 3)
    refuse_in_folder(file, found)
    return found


def refuse_in_folder(file: InputFile, is_settings: bool) -> None:
    if is_settings and file.in_folder:
        raise UnsupportedFormat(
            f"{file.name}: this is configuration; to translate its titles, name the file itself"
        )


def is_prose(text: str) -> bool:
    """Whether a value in configuration is there to be read, as a title or a description is."""
    return bool(_PROSE.match(text)) and not (text.isupper() and " " not in text)


def _is_wording(text: str) -> bool:
    return " " in text or not text.isascii() or bool(_LABEL.fullmatch(text))


def _is_setting(key: str, text: str | None) -> bool:
    if text is None:
        return True
    named = _KEY.fullmatch(key) and text.isascii() and text.islower() and text.count(" ") < 2
    return bool(named or _TECHNICAL.match(text))
