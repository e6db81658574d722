"""All that a reader sees of a Word document, besides its plain paragraphs."""

import io
import re

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from format_samples import packed, parts, saved

from unabridged.formats import Target, open_document
from unabridged.text.languages import Language

DRAWING = 'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"'


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(order, text):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{one}"/></w:r>' for one in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{order}</w:instrText></w:r>{separate}{run(text)}{end}"


def font(name):
    return f'<w:rFonts w:ascii="{name}"/>'


def document(*paragraphs):
    made = docx.Document()
    for content in paragraphs:
        made.element.body.sectPr.addprevious(
            parse_xml(f"<w:p {nsdecls('w', 'wp')}>{content}</w:p>")
        )
    return saved(made)


def body(data):
    return parts(data)["word/document.xml"].decode()


def shown(data):
    return "|".join(re.sub("<[^>]*>", "", one) for one in re.findall("<w:p>.*?</w:p>", body(data)))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (run("see ") + field("REF a", "the filter"), "SEE REF aTHE FILTER"),
        (run("by ") + field("AUTHOR", "ann lee"), "BY AUTHORann lee"),
        (field("FORMTEXT", "it broke"), "FORMTEXTIT BROKE"),
        (f'<w:fldSimple w:instr="REF a">{run("the filter")}</w:fldSimple>', "THE FILTER"),
        (run("mind the ") + run("wet red switch", font("Courier New")), "MIND THE WET RED SWITCH"),
        (run("then type ") + run("git add all", font("Courier New")), "THEN TYPE git add all"),
        (run("then type ") + run("a b c", '<w:rStyle w:val="HTMLCode"/>'), "THEN TYPE a b c"),
        (run("then the ") + run("pump", font("Arial Unicode MS")), "THEN THE PUMP"),
        ('<w:pPr><w:pStyle w:val="CodeofConduct"/></w:pPr>' + run("be fair"), "BE FAIR"),
        ('<w:pPr><w:pStyle w:val="Postcode"/></w:pPr>' + run("your town"), "YOUR TOWN"),
        ('<w:pPr><w:pStyle w:val="SourceCode"/></w:pPr>' + run("let a"), "let a"),
        (
            f"<w:r><w:ruby><w:rt>{run('aid')}</w:rt><w:rubyBase>{run('base')}</w:rubyBase>"
            "</w:ruby></w:r>",
            "BASE",
        ),
    ],
)
def test_fields_and_fonts(loud, content, expected):
    assert shown(loud.file("a.docx", document(content))) == expected


def test_choices_and_pictures(loud):
    choices = '<w:listItem w:displayText="mend it" w:value="1"/><w:listItem w:value="pay me"/>'
    written = body(
        loud.file(
            "a.docx",
            document(
                f"{run('please ')}<w:sdt><w:sdtPr><w:dropDownList>{choices}</w:dropDownList>"
                f"</w:sdtPr><w:sdtContent>{run('mend it')}</w:sdtContent></w:sdt>"
                '<w:r><w:drawing><wp:docPr descr="a pump"/></w:drawing></w:r>'
            ),
        )
    )
    for code in ('displayText="MEND IT" w:value="1"', '"pay me" w:displayText="PAY ME"', "A PUMP"):
        assert code in written
    assert ">MEND IT<" in written


def test_a_drop_cap_is_part_of_its_word(fake):
    data = document('<w:pPr><w:framePr w:dropCap="drop"/></w:pPr>' + run("T"), run("he pump"))
    opened = fake().open("a.docx", data)
    assert [one.source for one in opened.segments] == ["The pump"]
    assert shown(opened.render([Target("„Die Pumpe“")])) == "„D|ie Pumpe“"


@pytest.mark.parametrize("bold", range(3))
def test_a_partly_bold_word_keeps_its_bold(fake, bold):
    runs = [run(text, "<w:b/>" * (n == bold)) for n, text in enumerate(["un", "screw", "ing"])]
    translator = fake(lambda text: text.replace("unscrewing", "Abschrauben"))
    written = translator.file("a.docx", document(run("stop ") + "".join(runs) + run(" it")))
    paragraph = docx.Document(io.BytesIO(written)).paragraphs[0]
    assert [one.text for one in paragraph.runs if one.bold] == ["Abschrauben"]


def test_charts_and_smartart(loud):
    members = parts(document(run("text")))
    paragraph = '<a:p><a:r><a:rPr b="1"/><a:t>big</a:t></a:r><a:r><a:t> step</a:t></a:r></a:p>'
    cache = "<{0}Cache><pt><v>{1}</v></pt></{0}Cache>".format
    for name, kind, content in [
        ("chart1", "chart", paragraph + cache("str", "apples") + cache("num", "1e5")),
        ("data1", "diagramData", paragraph),
    ]:
        members[f"word/{name}.xml"] = f"<x {DRAWING}>{content}</x>"
        override = f'<Override PartName="/word/{name}.xml" ContentType="a.{kind}+xml"/></Types>'
        types = members["[Content_Types].xml"]
        members["[Content_Types].xml"] = types.replace(b"</Types>", override.encode())
    written = parts(loud.file("a.docx", packed(members)))
    assert re.sub(b"<[^>]*>", b"", written["word/chart1.xml"]) == b"BIG STEPAPPLES1e5"
    assert b'<a:rPr b="1" lang="de-DE"/><a:t>BIG<' in written["word/data1.xml"]


def test_an_embedded_file_is_named(loud):
    data = document('<w:r><w:object><OLEObject ProgID="Excel.Sheet"/></w:object></w:r>')
    assert [one.text for one in loud.open("a.docx", data).left_out] == ["Excel.Sheet"]


def test_proofing_language_and_direction_follow_the_target(fake):
    data = document('<w:pPr><w:jc w:val="left"/></w:pPr>' + run("a", '<w:b/><w:lang w:val="en"/>'))
    assert 'w:val="de-DE"' in body(fake(str.upper).file("a.docx", data))
    arabic = fake(target="ar").open("a.docx", data).render([Target("قارب")])
    assert b'w:bidi="ar-EG"' in parts(arabic)["word/styles.xml"]
    assert "<w:bidi/><w:jc" in body(arabic) and "<w:b/><w:bCs/><w:rtl/><w:lang" in body(arabic)

    opened = open_document("a.docx", arabic, Language("ar"), Language("en"))
    assert not re.search("<w:(bidi|rtl)", body(opened.render([Target("boat")])))
