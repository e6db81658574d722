import pytest
import regex
from document_samples import frame, odp, ods, odt
from editing import edit, write
from format_samples import packed, parts

from unabridged import translate_file
from unabridged.errors import InputError

NOTE = "<text:note><text:note-citation>1</text:note-citation><text:note-body><text:p>{}</text:p></text:note-body></text:note>"  # noqa: E501
SPAN = '<text:span text:style-name="{}">{}</text:span>'.format


def body(data):
    return regex.search(r"(?s)<office:body><[^>]*>(.*)</[^>]*></office:body>", content(data))[1]


def content(data):
    return parts(data)["content.xml"].decode()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"a {SPAN('T1', 'red')} boat", f"A {SPAN('T1', 'RED')} BOAT"),
        (f"a fer{SPAN('T2', 'ry')}", "A FERRY"),
        ("\n  a\n  ferry<text:tab/>waits &amp; goes", "A FERRY<text:tab/>WAITS &amp; GOES"),
        (f"run {SPAN('Source_20_Text', 'ls')} now", f"RUN {SPAN('Source_20_Text', 'ls')} NOW"),
        (f"a ferry{NOTE.format('a note')} waits", f"A FERRY{NOTE.format('A NOTE')} WAITS"),
        ('see <text:a xlink:href="a">it</text:a>', 'SEE <text:a xlink:href="a">IT</text:a>'),
        ("on <text:date>May</text:date> now", "ON <text:date>May</text:date> NOW"),
        ("in <text:chapter>boats</text:chapter>", "IN <text:chapter>BOATS</text:chapter>"),
        (
            frame("a box") + "<svg:desc>a map</svg:desc>",
            frame("A BOX") + "<svg:desc>A MAP</svg:desc>",
        ),
    ],
)
def test_a_paragraph(loud, old, new):
    assert body(loud.file("a.odt", odt(f"<text:p>{old}</text:p>"))) == f"<text:p>{new}</text:p>"


def test_the_ends_of_a_bookmark_keep_their_order(reverser):
    text = "<text:p>one <text:bookmark-start/>two three<text:bookmark-end/> four</text:p>"
    written = body(reverser.file("a.odt", odt(text)))
    assert written.index("four") < written.index("-start") < written.index("-end")


def test_what_is_not_translated_is_accounted_for(loud):
    document = loud.open(
        "a.odt",
        odt(
            "<text:tracked-changes><text:p>was here</text:p></text:tracked-changes>"
            '<text:p text:style-name="Preformatted_20_Text">make all</text:p>'
            "<text:p>it is <text:drop-down>green</text:drop-down></text:p>",
            master="<style:master-page><style:footer><text:p>a footer</text:p></style:footer>"
            "</style:master-page>",
        ),
    )
    assert [one.source for one in document.segments] == ["it is <1/>", "a footer"]
    assert [one.text for one in document.kept] == ["was here", "make all"]
    assert [one.text for one in document.left_out] == ["green"]


@pytest.mark.parametrize(
    ("target", "wanted"),
    [
        ("de", 'fo:language="de" fo:country="DE"'),
        ("ja", 'style:language-asian="ja" style:country-asian="JP"'),
        ("he", 'style:writing-mode="rl-tb" fo:text-align="right"'),
    ],
)
def test_language_and_direction(fake, target, wanted):
    assert wanted in parts(fake(str.upper, target).file("a.odt", odt()))["styles.xml"].decode()


def test_code_is_not_turned(fake):
    style = '<style:style style:name="Preformatted_20_Text" style:family="paragraph"/>'
    written = parts(fake(str.upper, "he").file("a.odt", odt(master=style)))["styles.xml"]
    assert b'style:writing-mode="lr-tb" fo:text-align="left"' in written


def test_a_space_that_an_editor_stores_otherwise_is_no_correction(loud, tmp_path):
    source, output = tmp_path / "a.odt", tmp_path / "b.odt"
    write(source, odt('<text:p>red<text:s text:c="2"/>boat</text:p><text:p>late</text:p>'))
    translate_file(loud, source, output)
    edit(output, '<text:s text:c="2"/>', " <text:s/>")
    edit(output, "LATE", "spät")
    statuses = [one.status for one in translate_file(loud, source, output).segments]
    assert statuses == ["kept", "reviewed"]


def test_the_title_is_translated_and_other_metadata_is_not_seen(loud):
    meta = "<a><meta><title>a trip</title><user-defined>some setting</user-defined></meta></a>"
    document = loud.open("a.odt", packed(parts(odt()) | {"meta.xml": meta}))
    assert document.segments[-1].source == "a trip" and not document.left_out


def test_a_deck_s_keys_name_its_slides(loud):
    keys = [one.key for one in loud.open("a.odp", odp()).segments]
    assert keys == ["slide 1, paragraph 1", "slide 1, notes, paragraph 2"]


def test_an_encrypted_file_is_refused(loud):
    members = parts(odt()) | {"META-INF/manifest.xml": "<a><encryption-data/></a>"}
    with pytest.raises(InputError, match="without a password"):
        loud.open("a.odt", packed(members))


NAMED = '<table:named-range table:name="States" table:cell-range-address="$Sheet1.$B$1:.$B$2"/>'
RULE = '<table:content-validation table:condition=\'of:cell-content-is-in-list("Done";"x")\'/>'


@pytest.mark.parametrize(
    ("formula", "after", "stay"),
    [
        ("=SUM([.A:.C])/COUNTA([.A1:.B2])", "", ""),
        ("=IF([.C1]>1;2;3)", "", ""),
        ("=[.A2]", "", "A2"),
        ('=COUNTIF([$Sheet1.$B$1:.$B$9];"done")', "", "B1 B2"),
        ("=SUM([.A:.A]=[.C1])", "", "A1 A2"),
        ("=LEN([$Other.A1])", "", ""),
        ("=MATCH([.A1];states;0)", NAMED, "A1 B1 B2"),
        ('=INDIRECT("A"&amp;[.C1])', "", "A1 B1 A2 B2"),
        ("=1", RULE, "B1"),
    ],
)
def test_a_cell_stays_if_its_wording_can_change_a_result(loud, formula, after, stay):
    document = loud.open("a.ods", ods([("paint", "done", 1), ("sail", "open", formula)], after))
    assert [one.key for one in document.left_out] == [f"Sheet1!{one}" for one in stay.split()]
    assert len(document.segments) == 4 - len(stay.split())


def test_repeated_cells_count_for_their_places(loud):
    twice = (
        '<table:table-cell table:number-columns-repeated="2" office:string-value="{0}">'
        "<text:p>{0}</text:p></table:table-cell>"
    ).format
    book = ods([(twice("red"), twice("boat"), "late", "=LEN([.D1])")])
    assert [one.key for one in loud.open("a.ods", book).segments] == ["Sheet1!A1", "Sheet1!E1"]
    assert "red" not in body(loud.file("a.ods", book))


def test_only_the_chosen_columns_of_a_sheet(loud):
    written = body(loud.file("a.ods", ods([("code", "name"), ("ab", "boat")]), columns=["name"]))
    assert regex.findall(r"<text:p>(\w+)", written) == ["code", "name", "ab", "BOAT"]
    with pytest.raises(InputError, match="save it as XLSX"):
        loud.open("a.ods", ods(), columns=["name:German"])
