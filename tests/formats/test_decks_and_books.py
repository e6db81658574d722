"""PPTX and EPUB."""

import io
import zipfile

import pptx
import pytest
from document_samples import epub, pptx_deck
from format_samples import parts, saved
from lxml import etree
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from unabridged.errors import InputError
from unabridged.formats.prose import epub as reader


def test_a_deck_is_read_in_the_order_of_the_talk(loud):
    deck = pptx.Presentation()
    late, early = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    deck.slides._sldIdLst.append(deck.slides._sldIdLst[0])
    late.shapes.title.text, early.shapes.title.text = "the end", "the start"
    early.notes_slide.notes_text_frame.text = "speak slowly"
    early.shapes.title._element.nvSpPr.cNvPr.set("descr", "a title")
    early.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = "a cell"
    data = CategoryChartData()
    data.categories = ["north"]
    data.add_series("tickets", [3])
    early.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, data)
    code = late.shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0].add_run()
    code.text, code.font.name = "print(late)", "Consolas"

    document = loud.open("a.pptx", saved(deck))
    assert [one.source for one in document.segments[:7]] == [
        *("a title", "the start", "a cell", "tickets", "north", "speak slowly", "the end")
    ]
    assert document.segments[5].key == "slide 1, notes, paragraph 1"
    assert "print(late)" in [one.text for one in document.kept]
    new = pptx.Presentation(io.BytesIO(loud.file("a.pptx", saved(deck))))
    assert new.slides[0].notes_slide.notes_text_frame.text == "SPEAK SLOWLY"
    assert list(new.slides[0].shapes[2].chart.plots[0].categories) == ["NORTH"]
    for holder in (new.slide_master, new.slide_layouts[1]):
        assert holder.placeholders[0].text == "CLICK TO EDIT MASTER TITLE STYLE"


def test_a_deck_gets_the_language_and_its_direction(fake):
    deck = pptx_deck()
    code = deck.slides[0].shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0].add_run()
    code.text, code.font.name = "print(late)", "Consolas"
    written = parts(fake(str.upper, "ar").file("a.pptx", saved(deck)))
    slide = written["ppt/slides/slide1.xml"]
    assert b'rtl="1"' in slide and b'lang="ar-' in slide and b'rtl="0" algn="l"' in slide
    master = etree.fromstring(written["ppt/slideMasters/slideMaster1.xml"])
    title, body = (master.find(f".//{{*}}{one}Style/{{*}}lvl1pPr") for one in ("title", "body"))
    assert (title.get("algn"), body.get("algn"), body.get("rtl")) == ("ctr", "r", "1")


def test_a_book_s_chapters_contents_and_metadata(fake):
    book = epub(["<p>first&#160;one</p>", "<p>second <code>ls</code></p>"], "the crossing")
    translator = fake(lambda text: text.replace("e", "é"), "ar")
    document = translator.open("a.epub", book)
    assert [one.key for one in document.segments] == [
        *("c 0.xhtml, line 2", "c 1.xhtml, line 2", "nav.xhtml, line 2"),
        *("toc.ncx, label 2", "metadata, title"),
    ]
    assert "Harbour Press" in [one.text for one in document.kept]
    written = translator.file("a.epub", book)
    first = zipfile.ZipFile(io.BytesIO(written)).infolist()[0]
    assert (first.filename, first.compress_type) == ("mimetype", zipfile.ZIP_STORED)
    new = {name.removeprefix("book/"): part.decode() for name, part in parts(written).items()}
    assert all("thé crossing" in new[one] for one in ("nav.xhtml", "toc.ncx", "package.opf"))
    for wanted in (">ar</dc:language>", ">ferry-book<", 'page-progression-direction="rtl"'):
        assert wanted in new["package.opf"]
    assert 'xml:lang="ar"' in new["toc.ncx"]
    page = etree.fromstring(new["c 0.xhtml"].encode())
    assert (page.get("lang"), page.get("dir")) == ("ar", "rtl")
    assert page[1][0].text.split() == ["first", "oné"]


def test_a_locked_book_is_refused_but_a_scrambled_font_is_not(loud):
    def locking(part):
        listed = f'<encryption><CipherReference URI="{part}"/></encryption>'
        return epub(more={"META-INF/encryption.xml": listed})

    assert loud.open("a.epub", locking("book/font.otf")).segments
    with pytest.raises(InputError, match="encrypted"):
        loud.open("a.epub", locking("book/c%200.xhtml"))


def test_a_long_book_is_refused_before_a_chapter_is_read(loud, monkeypatch):
    monkeypatch.setattr(reader, "MAX_TEXT_BYTES", 1000)
    monkeypatch.setattr(reader.html, "read", None)
    with pytest.raises(InputError, match="split the book"):
        loud.open("a.epub", epub())


@pytest.mark.parametrize("name", ["a.pptx", "a.odt", "a.ods", "a.epub"])
def test_an_archive_of_another_kind_is_refused(loud, name):
    with pytest.raises(InputError, match="not a whole"):
        loud.open(name, epub() if name != "a.epub" else saved(pptx_deck()))
