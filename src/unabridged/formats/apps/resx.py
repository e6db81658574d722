""".NET's RESX and RESW. Pictures, sizes and other typed data are no text."""

from functools import partial

import regex

from unabridged.formats.apps.entries import Catalogue, Value
from unabridged.formats.apps.xml_source import escaped, open_xml
from unabridged.formats.document import Document, InputFile, Passage, newline_of

# A designer's names for its controls, and those properties of a control that are not shown.
_SETTING = regex.compile(
    r""">>.* | .*\.(?: (?:Selected)?ImageKey | Mask | (?:Custom)?Format | DefaultExt | FontFamily
      | FontWeight | FlowDirection | Visibility | (?:Horizontal|Vertical|Text)Alignment
      | (?:Min|Max)?(?:Width|Height) | (?:Fore|Back)ground | Key | Modifiers )""",
    regex.VERBOSE,
)


def read(file: InputFile) -> Document:
    root, encoding = open_xml(file, "root", "XML other than RESX")
    catalogue = Catalogue(file, root.source, encoding)
    enclose = partial(escaped, newline=newline_of(root.source))
    for data in (one for one in root.children() if one.name == "data"):
        own, parts = data.attributes(), {one.name: one for one in data.children()}
        catalogue.place(own.get("name", ""), data.span)
        if "mimetype" in own or own.get("type", "System.String").split(",")[0] != "System.String":
            continue
        key, value = own.get("name", ""), parts.get("value", None if parts else data)
        if value and _SETTING.fullmatch(key):
            catalogue.kept.append(Passage(key, value.text(), "a setting"))
        elif value:
            note = parts["comment"].text() if "comment" in parts else ""
            catalogue.add(Value(key, value.inside, value.text(), enclose, note, "csharp"))
    return catalogue.document()
