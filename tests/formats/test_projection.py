import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unabridged import Translator
from unabridged.formats import Segment, Tag, add_tags, markup, translate_html, translate_segments
from unabridged.formats.tagging.projection import project
from unabridged.model.attention import cross_attention
from unabridged.search.driver import Job
from unabridged.search.prefixes import Prefixes
from unabridged.translate.alignment import align

WORDS = st.sampled_from(
    ["red", " ", " ", "boat", ".", "\n", "5", "海", "<1>", "`a`", "é", "Go. It"]
)
LONE = st.sampled_from(["", " ", "\n", "\t", "`a`", "{7}"]).map(lambda text: [text])
TREES = st.recursive(WORDS | LONE, lambda inner: st.lists(inner, max_size=4).map(tuple))


def tagged(tree, tags):
    if isinstance(tree, str):
        return markup.escape(tree)
    tags.append(Tag(hint="x", text=tree[0] if isinstance(tree, list) else ""))
    number = len(tags)
    if isinstance(tree, list):
        return f"<{number}/>"
    return f"<{number}>{''.join(tagged(inner, tags) for inner in tree)}</{number}>"


@given(st.lists(TREES, max_size=6), st.lists(WORDS, max_size=12).map("".join))
def test_any_tags_come_out_once_and_nested_and_no_word_is_lost(trees, translation):
    tags = []
    source = "".join(tagged(tree, tags) for tree in trees)
    segment = Segment(key="", source=source, tags=tags)
    text, _ = project(segment, translation, align)
    assert markup.tag_problem(source, text) is None
    ours, theirs = (
        "".join(one.replace("`a`", "").replace("{7}", "").split())
        for one in (segment.plain(text), translation)
    )
    assert ours == theirs


@given(st.text("<>/\\12 a", max_size=12))
def test_text_that_looks_like_a_tag_stays_text(text):
    segment = Segment(key="", source=markup.escape(text))
    assert not markup.marks(segment.source)
    assert segment.plain() == text
    for place, (start, end) in enumerate(segment.locate((n, n + 1) for n in range(len(text)))):
        assert segment.source[start:end] == text[place]


def test_tags_follow_their_words_without_a_network(reverser):
    page = (
        "<p>Turn <b><i>left</i></b> valve <a href=x>fully off</a> with <code>ls -l</code> now.</p>"
    )
    assert translate_html(reverser, [page.replace("ls -l", "ls")])[0].text == (
        "<p>now <code>ls</code> with <a href=x>off fully</a> valve <b><i>left</i></b> Turn.</p>"
    )
    assert reverser.asked == ["Turn left valve fully off with `ls` now."]


def test_a_stored_segment_can_be_translated_and_checked(loud):
    (original,) = loud.open("a.html", "Give <b>%s</b> the <code>key</code> now").segments
    segment = Segment(**original.model_dump(mode="json"))
    assert translate_segments(loud, [segment])[0].text == "GIVE <1>%s</1> THE <2/> NOW"
    assert add_tags(loud, segment, "Gib `key` an %s") == "Gib <2/> an <1>%s</1>"
    assert segment.locate([(5, 7), (12, 17)]) == [(8, 10), (19, 23)]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("<1>%s</1> da", "<2/> is missing"),
        ("<1>%s</1> <2/><2/>", "twice"),
        ("<1>%s</1> <2/><3/>", "not in the source"),
        ("</1>%s<1> <2/>", "out of order"),
        ("<1>es</1> <2/>", "%s is missing"),
        ("<1>%s</1> <2/>\x00", "control character"),
        ("<1> </1>", "empty"),
    ],
)
def test_an_edit_that_would_break_the_file_is_explained(loud, text, problem):
    (segment,) = loud.open("a.html", "Give <b>%s</b> the <code>key</code> now").segments
    assert problem in segment.problem(text)


@pytest.mark.parametrize("family", ["opus-mt", "nllb"])
def test_attention_is_the_engines_and_a_random_model_loses_no_tag(checkpoint, family):
    translator = Translator.load(checkpoint(family), "en", "de", threads=1, precision="float32")
    vocabulary = translator.model.vocabulary
    source, target = vocabulary.encode_source("the ferry is late"), vocabulary.encode_target("wir")

    def watch():
        live, rows = Prefixes.empty(), []
        for token in target:
            reply = yield live.request(attention=True)
            rows.append(reply.attention[0])
            live = live.extend(reply, np.zeros(1, int), np.array([token]), np.zeros(1))
        return np.array(rows)

    views = cross_attention(translator.model.network, vocabulary.frame, source, target)
    last_layer = views[: len(views) // 2][-translator.model.network.config.decoder.heads :]
    assert np.allclose(
        last_layer.mean(0), translator.engine.run([Job(source, watch())])[0], atol=1e-4
    )
    (found,) = translate_html(translator, ["the <b>ferry</b> is <code>x</code> late"])
    assert [found.text.count(code) for code in ("<b>", "</b>", "<code>x</code>")] == [1, 1, 1]


def test_a_real_model_puts_tags_on_the_matching_words(t5_small):
    pages = [
        '<p>Turn the <b><i>left</i></b> valve <a href="/v?a=1&amp;b=2">off</a>.</p>',
        "<p>Yesterday we <b>bought</b> a <i>red car</i> for the children.</p>",
    ]
    first, second = (one.text for one in translate_html(t5_small, pages))
    assert "<b><i>linke</i></b> Ventil" in first
    assert '<a href="/v?a=1&amp;b=2">aus</a>.</p>' in first
    assert "<i>rotes Auto</i>" in second
    assert "<b>gekauft</b>" in second or "<b>kauften</b>" in second
