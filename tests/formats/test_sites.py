"""All that a visitor sees of a site: attributes, front matter, and what generators add."""

import html
import re
import tomllib

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from unabridged.errors import InputError
from unabridged.formats import Target, markup, open_document
from unabridged.formats.document import InputFile
from unabridged.formats.opening import read
from unabridged.formats.prose.anchors import linked_anchors
from unabridged.text.languages import Language

# What stands between « and » must be translated, and nothing else.
HTML = [
    '<meta name="description" content="«fresh fish»"><meta name="robots" content="no index">',
    '<meta property="og:title" content="«fresh fish»"><link rel="next" title="same">',
    '<p>«see» <a href=u title=\'«the menu»\'>«this» <img alt="«a cod»" src="a b"></a> «now»',
    '<input placeholder="«your town»" name="town"><input type=SUBMIT value="«send it»">',
    '<input type="hidden" value="send it"><button aria-label="«close»">×</button>',
    '<textarea name="a b" placeholder="«type»">«dear cook,»\n  «no salt»</textarea>',
    '<select><optgroup label="«fish»"><option value="cod">«fresh cod»</select>',
    '«we are» <svg aria-label="«sign»"><title>«a sign»</title><text>«sold out»</text></svg> «now»',
    "<svg><style>a{b:c}</style><text><tspan x=1>«one»</tspan><tspan x=1>«two»</tspan></svg>",
    '<div translate="no" title="same">same <p translate="yes">«not this»</p> same</div>',
    '<img alt="«photo of» {{ user.name }}"><img alt="cod.png"><code title="«a call»">f()</code>',
    '«he said» <q lang="fr">bon appétit</q> «and left»',
]
MARKDOWN = [
    '---\ntitle: «fresh fish»\nslug: fresh fish\nseo: {description: "«cod»"}\n---\n«text»',
    "---\nkeywords: [«cod», «ling»]\ntags: [cod]\ndraft: no\n---\n",
    '+++\n# title = "a"\ntitle = "«fresh fish»"\nurl = "a title = b"\n+++\n',
    '{\n  "title": "«fresh fish»",\n  "type": "page"\n}\n\n«text»',
    '!!! warning inline "«hot»"\n\n    «it burns»\n\n        code\n\n    - «a list»\n\n«after»',
    '???+ tip "«cold»"\n    «it stings»\n=== "«cod»"\n\n    ```\n    code\n    ```\n',
    "«see» [«the class»][pkg.Boat]\n\n/// html | div.result\n«a»\n///",
    "«a»[^long-name]\n\n[^long-name]: «first»\n\n    «second»\n\n[^b]: «b»",
    '«term»\n:   «one»\n\n    «two»\n\n*[MSC]: «a council»\n\n[TOC]\n\n--8<-- "a b.md"',
    ":::tip «be quick»\n«it melts»\n:::\n\n:::note[«see» *«this»*]\n\n::: fish.cod\n    a: b\n",
    "> [!NOTE] «read this»\n> «it is heavy»\n\n/// note | «mind»\n«the gap»\n///",
    "import A from 'a';\nexport const b = 'c';\n\n«import duties are due»",
    '<Tabs a={{b: "c"}}>\n  <Tab value="x" label="«spring»">\n\n    **«plant»** {n} «seeds»\n'
    "    ```\n    code\n    ```\n  </Tab>\n</Tabs>\n\n{/* not this */}",
    '{{< figure\n  src="a b.jpg"\n  alt="«a ladder»"\n>}}\n«text»\n{{< /x >}}',
    '{{< highlight py >}}\nfor a in b:\n\n  c("d e")\n{{< /highlight >}}\n\n«text»',
    '«read» [«the rules»]({{< ref "the rules.md" >}}) «and» [[page|«this»]] ++ctrl+c++',
    '[![«a badge»](a.svg "«the build»")](u) «and» [«b»][c]\n\n[c]: u "«a title»"',
    '«a» | «b»\n-|-\n![«c»](d){ width=3 } | <img alt="«e»">\n\n```sh title="«run it»"\nls\n```',
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "page"), [*(("a.html", one) for one in HTML), *(("a.md", one) for one in MARKDOWN)]
)
def test_what_is_shown_is_translated(loud, name, page, newline):
    page = page.replace("\n", newline)
    source = re.sub("[«»]", "", page)
    written = loud.file(name, source)
    assert written == re.sub("«(.*?)»", lambda at: at[1].upper(), page)
    old, new = loud.open(name, source), loud.open(name, written)
    assert not old.left_out
    # A correction is matched to its source by these.
    assert [[tag.hint for tag in one.tags] for one in old.segments] == [
        [tag.hint for tag in one.tags] for one in new.segments
    ]


@pytest.mark.parametrize(
    ("name", "page", "text"),
    [
        ("a.html", '<input value="your name">', "your name"),
        ("a.html", '<iframe srcdoc="<p>hello</p>"></iframe>', "hello"),
        ("a.md", "---\nbanner: We are closed\n---", "We are closed"),
        ("a.md", "---\ntitle: &a Fish\n---", "Fish"),
        ("a.md", "---\ntitle: a: b\n---", "title: a: b"),
        ("a.md", '{{< details "Show the rest" >}}', "Show the rest"),
        ("a.md", "```mermaid\nA[Buy fish]\n```", "A[Buy fish]"),
        ("a.mdx", '<Card items={["Fresh cod", "id"]} />', "Fresh cod"),
    ],
)
def test_what_cannot_be_translated_is_named(loud, name, page, text):
    assert [one.text for one in loud.open(name, page).left_out] == [text]


def test_code_is_counted_as_kept(loud):
    page = "<pre>one two</pre><script>unseen</script><p>call <code>three</code><p translate=no>four"
    assert loud.open("a.html", page).kept_words == 4


def test_attributes_move_with_their_words(reverser):
    page = '<img alt="a b"> one <img alt="c d"> two <a title="e f">three</a> four'
    assert reverser.file("a.html", page).startswith('<img alt="b a"> four <a title="f e">three</a>')


def test_equal_tags_may_get_different_texts(fake):
    document = fake().open("a.html", "a <img alt=x> b <img alt=x> c")
    written = document.render([Target("<1/> d <2/>"), None, Target('it\'s "y"')]).decode()
    assert written == '<img alt=x> d <img alt="it\'s &quot;y&quot;">'


@pytest.mark.parametrize(
    ("target", "page", "expected"),
    [
        ("zh-TW", '<html lang=en><p lang="en-GB">a', '<html lang="zh-TW"><p lang="zh-TW">A'),
        ("ar", "<html><p dir=ltr>a", '<html lang="ar" dir="rtl"><p dir="rtl">A'),
        ("de", "<html lang=en>1", "<html lang=en>1"),
    ],
)
def test_language_and_direction_follow_the_target(fake, target, page, expected):
    assert fake(str.upper, target).file("a.html", page) == expected


def test_the_users_encoding_overrules_a_stale_tag(loud):
    data = '<meta charset="iso-8859-1"><p>café'.encode()
    document = open_document("a.html", data, loud.source, loud.target, encoding="utf-8")
    assert document.segments[0].source == "café"
    assert document.render([Target("Tür")]).decode() == '<meta charset="utf-8"><p>Tür'
    with pytest.raises(InputError, match=r"a\.html: it declares the encoding 'nope'"):
        loud.open("a.html", "<meta charset=nope>")


def test_an_admonition_with_no_title_gets_one(loud):
    assert loud.file("a.md", "!!! note\n    a\n") == '!!! note "NOTE"\n    A\n'
    assert loud.file("a.md", "/// tip\na\n///") == "/// tip | TIP\nA\n///"


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("# Fish & `chips`\n[a](#fish--chips)", '# X`chips`<a id="fish--chips"></a>'),
        ("# Café & tea\n[a](#cafe-tea)", '# X<a id="cafe-tea"></a>'),
        ("# Use\n# Use\n[a](#use-1)", '# X\n# X<a id="use-1"></a>'),
        ("# Use {#own}\n[a](#own) [b](#use)", "# X {#own}"),
        ('# Use\n[a]({{< ref "#use" >}})', "# X {#use}"),
        ("# Use\n[a](https://example.org/#use)", "# X"),
    ],
)
def test_links_to_a_heading_keep_working(fake, page, expected):
    document = fake().open("a.md", page)
    *headings, _ = document.segments
    targets = [Target("X<1/>" if one.tags else "X") for one in headings]
    assert document.render([*targets, None]).decode().rpartition("\n")[0] == expected


def test_other_pages_links_count_too(loud):
    linked = linked_anchors("[a](b.md#use) [c](#own)", across=True)
    file = InputFile("b.md", b"# Use\n# Own", loud.source, loud.target, linked=frozenset(linked))
    assert read(file).render([Target("X")] * 2) == b'# X<a id="use"></a>\n# X'


SIGNS = [*"\"'\\:#[]{}&<>|-,!% ", "a", "no", "1", "\n", "\u2028", "&amp;"]
VALUES = {
    "---\ntitle: x\n---": lambda page: yaml.safe_load(page[3:-3])["title"],
    "---\ntitle: >\n  x\nb: c\n---": lambda page: yaml.safe_load(page[3:-3])["title"].strip(),
    "+++\ntitle = 'x'\n+++": lambda page: tomllib.loads(page[3:-3])["title"],
    "<img alt=x>": lambda page: html.unescape(re.fullmatch('<img alt="([^"<>]*)">', page)[1]),
    '![](u "x")': lambda page: MarkdownIt().parse(page)[1].children[0].attrs["title"],
}


@pytest.mark.parametrize("page", VALUES)
@given(signs=st.lists(st.sampled_from(SIGNS)))
def test_whatever_is_typed_stays_the_value(page, signs):
    text = "".join(signs).strip() or "a"
    document = open_document("a.md", page.encode(), Language("en"), Language("de"))
    written = document.render([Target(markup.escape(text))]).decode()
    assert VALUES[page](written).split() == text.split()


def test_front_matter_with_escaped_halves_of_a_letter(loud):
    page = '{\n  "title": "red %s boat"\n}\n'
    assert loud.file("a.md", page % r"\ud83d\udea2") == page.replace("red %s boat", "RED 🚢 BOAT")
    assert loud.open("a.md", page % r"\ud83d").left_out
