"""Builders of small decks, OpenDocument files, books and PDFs."""

import io
import zipfile

LATE = 'the ferry is <text:span text:style-name="T1">late</text:span>'
_SPACES = {name: name for name in ("office", "text", "table", "style", "presentation", "meta")}
_SPACES |= {"draw": "drawing", "fo": "xsl-fo-compatible", "svg": "svg-compatible"}
_ODF = "urn:oasis:names:tc:opendocument:xmlns"
_DECLARED = " ".join(f'xmlns:{key}="{_ODF}:{name}:1.0"' for key, name in _SPACES.items())
_DECLARED += f' xmlns:of="{_ODF}:of:1.2" xmlns:xlink="http://www.w3.org/1999/xlink"'
_DECLARED += (
    ' xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:ooo="http://openoffice.org/2009/office"'
)
_AUTOMATIC = "".join(
    f'<style:style style:name="{name}" style:family="text"><style:text-properties {own}/>'
    "</style:style>"
    for name, own in (("T1", 'fo:font-weight="bold"'), ("T2", 'ooo:rsid="1"'))
)


def container(media_type, members):
    """As OpenDocument and EPUB want it: the type first, and not compressed."""
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("mimetype"), media_type)
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def odf(kind, body, master=""):
    def part(root, content):
        return f'<office:{root} {_DECLARED} office:version="1.3">{content}</office:{root}>'

    media_type = f"application/vnd.oasis.opendocument.{kind}"
    members = {
        "content.xml": part(
            "document-content",
            f"<office:automatic-styles>{_AUTOMATIC}</office:automatic-styles>"
            f"<office:body><office:{kind}>{body}</office:{kind}></office:body>",
        ),
        "styles.xml": part(
            "document-styles",
            '<office:styles><style:default-style style:family="paragraph"><style:text-properties '
            'fo:language="en" fo:country="GB"/></style:default-style></office:styles>'
            f"<office:master-styles>{master}</office:master-styles>",
        ),
    }
    entries = "".join(
        f'<m:file-entry m:full-path="{name}" m:media-type="{own}"/>'
        for name, own in ({"/": media_type} | dict.fromkeys(members, "text/xml")).items()
    )
    manifest = f'<m:manifest xmlns:m="{_ODF}:manifest:1.0" m:version="1.3">{entries}</m:manifest>'
    manifest = manifest.replace(":m=", ":manifest=").replace("m:", "manifest:")
    return container(media_type, members | {"META-INF/manifest.xml": manifest})


def odt(body=f"<text:h>red boat</text:h><text:p>{LATE}</text:p>", master=""):
    return odf("text", body, master)


def frame(*texts):
    paragraphs = "".join(f"<text:p>{text}</text:p>" for text in texts)
    return f"<draw:frame><draw:text-box>{paragraphs}</draw:text-box></draw:frame>"


def odp(texts=("red boat",), notes=LATE):
    notes = f"<presentation:notes>{frame(notes)}</presentation:notes>"
    return odf("presentation", f"<draw:page>{frame(*texts)}{notes}</draw:page>")


def ods(rows=(("id", "name"), (1, "red boat"), (2, LATE)), after=""):
    """A cell is a number, a formula, its own XML, or the content of a paragraph."""

    def cell(value):
        if isinstance(value, int):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        if value.startswith("="):
            return f"<table:table-cell table:formula='of:{value}'/>"
        start = '<table:table-cell office:value-type="string"><text:p>'
        return value if "<table:" in value else f"{start}{value}</text:p></table:table-cell>"

    listed = "".join(
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows
    )
    return odf("spreadsheet", f'<table:table table:name="Sheet1">{listed}</table:table>{after}')


def epub(chapters=("<h1>red boat</h1>\n<p>the ferry is <b>late</b></p>",), title="1", more=None):
    def page(body):
        return (
            '<?xml version="1.0" encoding="utf-8"?>\n<html xmlns="http://www.w3.org/1999/xhtml" '
            'xmlns:epub="http://www.idpf.org/2007/ops" lang="en" xml:lang="en">'
            f"<head><title>1</title></head><body>{body}</body></html>"
        )

    numbers, kind = range(len(chapters)), 'media-type="application/xhtml+xml"'
    items = "".join(f'<item id="c{n}" href="c%20{n}.xhtml" {kind}/>' for n in reversed(numbers))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    members = {
        "META-INF/container.xml": '<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:'
        'xmlns:container"><rootfiles><rootfile full-path="book/package.opf" '
        'media-type="application/oebps-package+xml"/></rootfiles></container>',
        "book/package.opf": '<package xmlns="http://www.idpf.org/2007/opf" version="3.0" '
        'unique-identifier="id"><metadata xmlns:dc="http://purl.org/dc/elements/1.1/">'
        f'<dc:identifier id="id">ferry-book</dc:identifier><dc:title>{title}</dc:title>'
        "<dc:language>en</dc:language><dc:publisher>Harbour Press</dc:publisher>"
        '<meta property="dcterms:modified">2020-01-01T00:00:00Z</meta></metadata><manifest>'
        f'<item id="nav" href="nav.xhtml" properties="nav" {kind}/>{items}'
        '<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/></manifest>'
        f'<spine toc="ncx">{spine}</spine></package>',
        "book/nav.xhtml": page(
            f'<nav epub:type="toc"><ol><li><a href="c%200.xhtml">{title}</a></li></ol></nav>'
        ),
        "book/toc.ncx": '<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/" version="2005-1" '
        'xml:lang="en"><head><meta name="dtb:uid" content="ferry-book"/></head><docTitle><text>1'
        f'</text></docTitle><navMap><navPoint id="a"><navLabel><text>{title}</text></navLabel>'
        '<content src="c%200.xhtml"/></navPoint></navMap></ncx>',
    }
    members |= {f"book/c {n}.xhtml": page(body) for n, body in enumerate(chapters)}
    return container("application/epub+zip", members | (more or {}))


def pptx_deck(title="red boat", text="the ferry is late"):
    """With none of the template's own words."""
    import pptx

    deck = pptx.Presentation()
    for layout in list(deck.slide_layouts)[1:]:
        deck.slide_layouts.remove(layout)
    for holder in (deck.slide_master, *deck.slide_layouts):
        for shape in holder.placeholders:
            shape.text = ""
    deck.core_properties.title = ""
    slide = deck.slides.add_slide(deck.slide_layouts[0])
    slide.shapes.title.text, slide.placeholders[1].text = title, text
    return deck


SCAN = "q 595 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q\n"


def lines(texts, x=72, y=100, size=10, font="Helvetica"):
    """The commands that draw lines, downwards from y."""
    return [
        f"BT /{font} {size} Tf {x} {842 - y - 1.2 * size * n:.1f} Td ({text}) Tj ET\n"
        for n, text in enumerate(texts)
    ]


def pdf(*pages, page_keys="", trailer=""):
    """Each page is a list of commands."""
    pages = pages or [lines(["red boat"], size=20) + lines(["the ferry is late"], y=200)]
    fonts = "".join(
        f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{name} /Encoding /WinAnsiEncoding >>"
        for name in ("Helvetica", "Helvetica-Bold", "Courier")
    )
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 595 842] "
        f"/Resources << /Font << {fonts} >> >> >>",
    ]
    for content in map("".join, pages):
        objects += [
            f"<< /Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R {page_keys} >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        ]
    text, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, one in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{one}\nendobj\n"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>\nstartxref\n{len(text)}\n"
    return (text + table + end + "%%EOF\n").encode("cp1252")
