import io

import pytest

from unabridged.errors import InputError
from unabridged.text.xml import parse_xml, stream_xml

LAUGHS = '<!ENTITY a0 "ha">' + "".join(
    f'<!ENTITY a{n} "{f"&a{n - 1};" * 10}">' for n in range(1, 12)
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_plain_doctype_is_accepted(encoding):
    text = '<!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx>ä &amp; &#246;</tmx>'
    assert parse_xml(text.encode(encoding), "a.tmx").getroot().text == "ä & ö"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"<!DOCTYPE a [{LAUGHS}]><a>&a11;</a>", "entities"),
        (f'<!DOCTYPE a [{LAUGHS}]><a b="&a11;"/>', "entities"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><a/>', "entities"),
        ('<!DOCTYPE a [<!ENTITY b SYSTEM "other.txt">]><a>&b;</a>', "entities"),
        ('<!DOCTYPE a SYSTEM "a.dtd"><a>&b;</a>', "entities"),
        ("<a>" * 300 + "</a>" * 300, "nested over 256"),
        ("<a>\n<b></a>", "a.xml, line 2: this is not well-formed"),
        ("", "not well-formed"),
    ],
    ids=range(8),
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        parse_xml(text.encode(), "a.xml")


@pytest.mark.parametrize("start", ['<a xmlns:x="é y">', "<a><x:c/>"])
def test_a_stream_stops_at_a_wrong_namespace(start):
    with pytest.raises(InputError, match="not well-formed"):
        next(stream_xml(io.BytesIO(f"{start}<b/></a>".encode()), "a.xml", ["b"]))
