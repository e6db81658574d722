import pytest

from unabridged.errors import InputError
from unabridged.text.tables import read_table

COLUMNS = {"source": ("source", "src"), "rating": ("rating", "score")}
EXPECTED = [('Say "yes", please', 72.5), ("No", 3)]


def read(tmp_path, text):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode())
    return [(row.cells["source"], row.number("rating")) for row in read_table(path, COLUMNS)]


@pytest.mark.parametrize(
    "text",
    [
        'source,rating\n"Say ""yes"", please",72.5\nNo,3\n',
        '\ufeffSource;RATING\r\n"Say ""yes"", please";72,5\r\nNo;3',
        'id\tsrc\tscore\n1\tSay "yes", please\t72.5\n2\tNo\t3\n',
        '"source"\t"rating"\n"Say ""yes"", please"\t"72.5"\n"No"\t"3"\n',
        'Ratings, week 3\n\n rating , source ,\n72.5, "Say ""yes"", please",\n,,\n\n3, No ,\n',
        'source,rating\n"Say ""yes"", please",72.5\nsource,rating\nNo,3\n',
    ],
)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


def test_a_lone_quotation_mark_in_a_corpus_joins_no_rows(tmp_path):
    text = 'source\trating\n"One\t1\ntwo"\t2\n"Three"\t3\n'
    assert read(tmp_path, text) == [('"One', 1), ('two"', 2), ('"Three"', 3)]


@pytest.mark.parametrize("separator", ",\t")
def test_a_quoted_cell_may_span_lines(tmp_path, separator):
    text = 'source,rating\n"One\ntwo",1\n'.replace(",", separator)
    assert read(tmp_path, text) == [("One\ntwo", 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Yes,1\n", "no header row.*'source' and 'rating'"),
        ("source,rating\nYes,1\nNo, thanks,2\n", "line 3: 3 cells under 2 headings"),
        ("source,rating\n\nYes,good\n", "line 3: the rating is 'good'"),
        ("source,rating\nYes,1e999\n", "line 2: the rating is '1e999'"),
        ('source,rating\n"Yes,1\nNo,2\n', "line 2: .*quotation marks"),
        ("source,rating,Rating\nYes,1,2\n", "two columns are called 'rating'"),
        ("source,rating\rYes,1\r", "CR alone"),
    ],
)
def test_an_unclear_table_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
