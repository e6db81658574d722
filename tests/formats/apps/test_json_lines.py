import pytest
from editing import edit, read, write

from unabridged import translate_file
from unabridged.errors import InputError

RECORDS = """{"id": 1.0, "pair": {"en": "a boat"}, "label": "news"}

{"pair":{"en":"a \\"rope\\"","de":"ein Tau"},"turns":[{"say":"caf\\u00e9"},{"say":"go on"}]}
{"pair": {"de": null, "en": "a key"}}
"""


def test_only_the_chosen_keys_are_translated(loud):
    wanted = RECORDS.replace("news", "NEWS").replace("caf\\u00e9", "CAF\\u00c9")
    written = loud.file("a.jsonl", RECORDS, columns=("label", "turns.say"))
    assert written == wanted.replace("go on", "GO ON")


@pytest.mark.parametrize("columns", ["pair.en:pair.de", "pair.en:de"])
def test_one_key_fills_another(loud, tmp_path, columns):
    source, output = tmp_path / "a.jsonl", tmp_path / "b.jsonl"
    write(source, RECORDS)
    translate_file(loud, source, output, columns=[columns])
    wanted = RECORDS.replace('boat"', 'boat", "de": "A BOAT"').replace("null", '"A KEY"')
    assert read(output) == wanted
    edit(output, "A BOAT", "ein Boot")
    edit(source, "a key", "a deck")
    translate_file(loud, source, output, columns=[columns])
    assert read(output) == wanted.replace("A BOAT", "ein Boot").replace("a key", "a deck").replace(
        "A KEY", "A DECK"
    )


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        (RECORDS, (), "no keys are chosen; give --columns some of: pair.en, label"),
        (RECORDS, ("text",), "no record has the key text"),
        (RECORDS + '{"a": }', ("*",), "line 5: this is not JSON"),
        ('{"a": "b"}\n"c"', ("a",), "line 2: a record is an object"),
    ],
)
def test_a_refusal_names_the_cause(fake, text, columns, message):
    with pytest.raises(InputError, match=message):
        fake().open("a.jsonl", text, columns=columns)
