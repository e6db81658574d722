"""The outbox: what is typed reaches the store, whatever happens on the way."""

from serve.fakes import until
from serve.page.browsing import (
    SLOW,
    button,
    editor,
    expect,
    expect_open,
    expect_saving,
    poll,
    press,
    rewrite,
    row,
    target,
)


def test_edits_made_in_an_outage_outlive_the_view_and_the_tab(start, visit):
    server = start()
    path = server.document(b"gate\nferry\nopen")
    page = visit(server, path)
    server.stop()
    rewrite(page, "Pforte")
    press(page, "Enter")
    rewrite(page, "Boot")
    page.get_by_role("link", name="Unabridged").click()
    expect_saving(page, "Not saved")
    with page.expect_event("dialog") as warning:
        page.close(run_before_unload=True)
    assert warning.value.type == "beforeunload"
    server = start(port=server.port)
    expect_saving(visit(server), "All saved")
    stored = [(one["text"], one["state"]) for one in server.settled(path)]
    assert stored[:2] == [("Pforte", "accepted"), ("Boot", "draft")]


def test_a_save_that_fails_or_goes_unheard_is_tried_again(server, visit):
    path = server.document(b"gate")
    page = visit(server, path)
    server.delay, server.saves = SLOW, "misrouted"
    page.keyboard.type(" eins")
    expect_saving(page, "Not saved", hurry=False)
    server.saves = "unheard"
    until(lambda: server.texts(path) == ["Tor eins"])
    page.keyboard.type(" zwei")
    server.saves = "work"
    expect_saving(page, "All saved")
    assert server.texts(path) == ["Tor eins zwei"]


def test_an_edit_that_is_refused_holds_back_no_other(start, visit):
    server = start(char_limit=10)
    path = server.document(b"gate\nferry")
    page = visit(server, path)
    page.context.set_offline(True)
    page.keyboard.type(" ist offen\nn\n")
    page.context.set_offline(False)
    expect(page.locator(".notice")).to_contain_text("1 edit could not be saved")
    until(lambda: server.texts(path) == ["Tor", "Fähren"])


def test_filling_an_equal_segment_does_not_hide_someone_s_edit_of_it(server, visit):
    path = server.document(b"gate\ngate\nferry")
    page = visit(server, path)
    page.route("**/*?since=*", lambda route: route.abort())
    server.save(path, 1, "Meins", accept=False)
    page.keyboard.type("weg\n")
    expect_saving(page, "All saved")
    press(page, "Alt+ArrowDown")
    page.unroute_all()
    poll(page)
    expect(target(page, 1)).to_have_text("Meins")


def test_a_conflict_shows_both_texts_and_outlives_a_reload(server, visit):
    path = server.document(b"gate")
    page = visit(server, path)
    server.saves = "fail"
    rewrite(page, "Zwei")
    server.save(path, 0, "Eins")
    server.saves = "work"
    page.reload()
    expect(page.locator(".conflict p")).to_have_text("Eins")
    expect(editor(page)).to_have_value("Zwei")
    expect_saving(page, "Not saved")
    assert server.texts(path) == ["Eins"]


def test_an_unchanged_open_segment_follows_another_tab_or_person(server, visit):
    path = server.document(b"gate")
    first, second = visit(server, path), visit(server, path)
    first.keyboard.type(" eins")
    expect(editor(second)).to_have_value("Tor eins")
    second.keyboard.type(" zwei")
    press(second, "Control+Enter")
    expect_saving(second, "All saved")
    [entry] = server.settled(path)
    assert entry["text"] == "Tor eins zwei"
    server.save(path, 0, "Pforte", entry["version"])
    poll(first)
    expect(editor(first)).to_have_value("Pforte")
    expect_saving(first, "All saved")


def test_a_lost_tag_or_placeholder_is_refused_even_offline(server, visit):
    page = visit(server, server.document(b'{"a": "The <b>gate</b> of %s", "b": "ferry"}', "a.json"))
    page.context.set_offline(True)
    rewrite(page, "Das Tor")
    press(page, "Control+Enter")
    expect(page.locator(".editor .problem")).to_contain_text("<1> is missing")
    press(page, "Control+Shift+ArrowLeft", "Control+,", "Control+Enter")
    expect(page.locator(".editor .problem")).to_contain_text("%s is missing")
    press(page, "Space", "Control+,")
    expect(editor(page)).to_have_value("Das <1>Tor</1> %s")
    press(page, "Control+Enter")
    expect_open(page, 1)


def test_what_only_the_server_can_refuse_is_kept_as_a_draft_and_said(server, visit):
    content = b'#, c-format\nmsgid "%s gate"\nmsgstr ""\n\nmsgid "ferry"\nmsgstr ""\n'
    page = visit(server, server.document(content, "a.po"))
    rewrite(page, "%s Tor %d")
    press(page, "Control+Enter")
    expect(row(page, 0)).to_contain_text("Needs mending")
    button(page, "segment 1").click()
    expect(page.locator(".editor .problem")).to_contain_text("%d is not in the source")


def test_a_deleted_document_says_so_and_its_unsaved_text_can_be_read(server, visit):
    path = server.document(b"gate")
    page = visit(server, path)
    server.delete(path)
    poll(page)
    expect(page.locator(".notice")).to_contain_text("has been deleted")
    expect_saving(page, "Deleted")
    polls = server.requests.count(("GET", path))
    poll(page)
    page.keyboard.type(" offen")
    expect_saving(page, "Not saved")
    assert server.requests.count(("GET", path)) == polls
    page.get_by_role("link", name="the first screen").click()
    expect(page.get_by_role("listitem")).to_contain_text("Tor offen")
