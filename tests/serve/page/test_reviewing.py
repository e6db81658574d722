"""Working down a document."""

import threading

from serve.fakes import Spotter
from serve.page.browsing import (
    SLOW,
    button,
    downloaded,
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

TEXT = "The ferry is late\nAn odd ferry\n🍲 The gate is open, dropped\n"


def lines(count, line="The gate is open, number {}."):
    return "".join(line.format(number) + "\n" for number in range(count)).encode()


def test_from_pasting_to_downloading_by_keyboard(server, visit):
    page = visit(server)
    expect(page.get_by_label("Text to translate")).to_be_focused()
    page.keyboard.type(TEXT)
    server.go.clear()
    press(page, "Control+Enter")
    expect(page.get_by_text("0 of 3 translated")).to_be_visible()
    server.go.set()

    expect(page.locator(".number")).to_have_text(["3", "2", "1"])
    expect(row(page, 2).locator("mark.omitted")).to_have_text("dropped")
    expect(row(page, 1).locator("mark.suspect")).to_have_text("odd")
    expect_open(page, 2)

    press(page, "Alt+ArrowDown")
    rewrite(page, "Ein ")
    expect(page.locator(".ghost")).to_contain_text("odd Fähre")
    press(page, "Control+ArrowRight")
    expect(editor(page)).to_have_value("Ein odd")
    press(page, "Tab")
    expect(editor(page)).to_have_value("Ein odd Fähre")
    rewrite(page, "Ein altes Boot")
    press(page, "Enter")
    expect(row(page, 1)).to_contain_text("Accepted")

    expect(page.locator(".offer")).to_contain_text("The Boot ist spät")
    expect(editor(page)).to_have_value("The Fähre ist spät")
    press(page, "Escape")
    with page.expect_response("**/api/documents/*?since=*") as news:
        poll(page)
    news.value.finished()
    expect(page.locator(".offer")).to_be_hidden()
    press(page, "Control+.")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(6)
    press(page, "ArrowDown", "Enter", "Enter")
    expect(page.get_by_text("2 of 3 accepted")).to_be_visible()

    # Backwards from the editor, past the six tools above the list.
    press(page, *["Shift+Tab"] * 7, "Enter")
    expect(page.get_by_role("dialog")).to_contain_text("1 segment still flagged “omission”")
    name, content = downloaded(page, lambda: press(page, "Tab", "Tab", "Enter"))
    assert name == "The ferry is late An odd.txt"
    assert content == "The Boot ist spät (2)\nEin altes Boot\n🍲 The Tor ist offen, dropped\n"
    corrections = button(page, "Corrections (TMX)")
    assert "<seg>Ein altes Boot</seg>" in downloaded(page, lambda: corrections.press("Enter"))[1]


def test_enter_moves_on_and_fills_equal_segments_at_once(server, visit):
    path = server.document(b"gate\ngate\nferry\ngate")
    page = visit(server, path)
    server.delay = SLOW
    page.keyboard.type("weg\n\n heute\n")
    assert editor(page).input_value() == "Torweg"
    expect_saving(page, "All saved")
    stored = [(one["text"], one["state"]) for one in server.settled(path)]
    assert stored == [
        *[("Torweg", "accepted")] * 2,
        ("Fähre heute", "accepted"),
        ("Torweg", "machine"),
    ]


def test_accept_stays_under_the_pointer_and_a_double_click_takes_one(server, visit):
    path = server.document(lines(30))
    page = visit(server, path)
    press(page, "Home", "Delete", "Delete", "Delete", "Delete", "End", "Backspace", "Home")
    accept = button(page, "Accept")
    places = [one.bounding_box() for one in (accept, row(page, 1))]
    page.keyboard.type("Das ")
    expect(page.locator(".offer")).to_be_visible()
    assert [one.bounding_box() for one in (accept, row(page, 1))] == places
    accept.dblclick()
    expect_open(page, 1)
    expect_saving(page, "All saved")
    accepted = [one["text"] for one in server.settled(path) if one["state"] == "accepted"]
    assert accepted == ["Das Tor ist offen, number 0"]


def test_news_neither_moves_nor_changes_the_row_under_the_pointer(server, visit):
    path = server.document(lines(30))
    page = visit(server, path)
    place = row(page, 4).bounding_box()
    page.mouse.move(place["x"] + 300, place["y"] + 10, steps=3)
    server.save(path, 4, "Vier", accept=False)
    server.save(path, 2, "Sehr lang. " * 30, accept=False)
    poll(page)
    expect(target(page, 2)).to_contain_text("Sehr lang.")
    assert abs(row(page, 4).bounding_box()["y"] - place["y"]) < 1
    assert target(page, 4).text_content() == "The Tor ist offen, number 4."
    page.mouse.move(5, 5)
    expect(target(page, 4)).to_have_text("Vier")


def test_the_page_stays_when_checking_ends_and_through_a_reload(start, visit):
    checking = threading.Event()
    server = start(estimator=lambda: checking.wait(60) and Spotter())
    path = "/api/documents/" + server.upload(lines(150), target="ar").json()["id"]
    page = visit(server, path, query="")
    expect(page.get_by_text("0 of 150 accepted")).to_be_visible()
    expect(editor(page)).to_have_css("direction", "rtl")
    expect(page.locator(".source .text").first).to_have_css("direction", "ltr")
    expect(page.get_by_role("listitem")).to_have_count(100)
    button(page, "Next page").click()
    checking.set()
    expect(button(page, "Sort again")).to_be_visible()
    expect(page.locator(".number").first).to_have_text("101")

    page.get_by_label("Show").press("ArrowDown")
    press(page, "Tab")
    page.keyboard.type("GATE")
    button(page, "Next page").click()
    page.reload()
    expect(page.get_by_role("listitem")).to_have_count(50)
    expect(page.get_by_label("Show")).to_have_value("open")
    expect(page.get_by_label("Search")).to_have_value("GATE")


def test_search_takes_keys_and_sees_through_tags(server, visit):
    content = b"<p>No <b>ferry</b> today</p><p>The gate is open</p><p>It is late</p>"
    page = visit(server, server.document(content, "a.html"))
    expect(row(page, 0).locator(".source .tag").first).to_have_attribute("title", "<b>")
    press(page, "Control+k")
    for wanted, number in (("ferry today", "1"), ("2", "2"), ("SPÄT", "3")):
        rewrite(page, wanted)
        expect(page.locator(".number")).to_have_text([number])
    press(page, "Tab")
    expect(button(page, "Replace")).to_be_focused()
    press(page, "Shift+Tab", "Enter")
    expect_open(page, 2)


def test_alternatives_open_in_any_keyboard_layout_and_leave_the_field_in_sight(server, visit):
    page = visit(server, server.document(lines(9)), viewport={"width": 900, "height": 480})
    keyboard = page.context.new_cdp_session(page)
    control, shift = 2, 8
    russian, french = ("ю", "Period", control), (".", "Comma", control + shift)
    for key, code, modifiers in (russian, french):
        pressed = {"type": "rawKeyDown", "key": key, "code": code, "modifiers": modifiers}
        keyboard.send("Input.dispatchKeyEvent", pressed)
        expect(page.get_by_role("listbox")).to_be_visible()
        bar = page.locator(".top").bounding_box()
        assert editor(page).bounding_box()["y"] >= bar["y"] + bar["height"]
        editor(page).click()
        expect(page.get_by_role("listbox")).to_be_hidden()


def test_changed_facts_are_marked_on_both_sides_and_a_flag_stays_dismissed(server, visit):
    path = server.document(b"The gate 12 is open\nferry")
    page = visit(server, path)
    rewrite(page, "Das Tor 21 ist offen")
    press(page, "Control+Enter")
    expect(row(page, 0).locator("mark.changed")).to_have_text(["12", "21"])
    press(page, "Alt+ArrowUp", "Tab")
    expect(button(page, "Dismiss the flag number changed")).to_be_focused()
    press(page, "Enter")
    expect_saving(page, "All saved")
    page.reload()
    expect(button(page, "Restore the flag number changed")).to_be_visible()
    expect(page.locator("main mark.changed")).to_have_count(0)
    server.settled(path)
    assert downloaded(page, button(page, "Download").click)[1].startswith("Das Tor 21")


def test_a_term_is_added_from_a_selection(server, visit):
    path = server.document(b"ferry\nThe ferry is late\nNo ferry is open")
    server.save(path, 2, "Keine Fähre", accept=False)
    page = visit(server, path)
    press(page, "Alt+ArrowDown")
    word = row(page, 0).locator(".source .text")
    word.drag_to(word, source_position={"x": 1, "y": 10}, target_position={"x": 90, "y": 10})
    target(page, 0).click()
    press(page, "Control+a", "Control+g")
    expect(page.get_by_label("Source term")).to_have_value("ferry")
    expect(page.get_by_label("Its translation")).to_have_value("Fähre")
    page.keyboard.type("Schiff\n")
    expect(target(page, 1)).to_have_text("The Schiff ist spät")
    assert server.texts(path) == ["Schiff", "The Schiff ist spät", "Keine Fähre"]
    page.get_by_role("link", name="Unabridged").click()
    button(page, "Remove").click()
    expect(page.get_by_text("Glossary", exact=True).first).to_be_hidden()
    assert server.texts(path)[0] == "Fähre"


def test_replacing_spares_placeholders_and_can_be_undone(start, visit):
    server = start(adapt=False)
    content = b'{"a": "Tor {Tor}", "b": "gate is open", "c": "ferry", "d": "My gate"}'
    path = server.document(content, "a.json")
    server.save(path, 1, "Tor auf, Tor zu")
    before = [(one["text"], one["state"]) for one in server.settled(path)]
    page = visit(server, path)
    press(page, "Control+h")
    page.keyboard.type("Tor")
    press(page, "Tab")
    page.keyboard.type("$&Tür\n")
    expect(page.get_by_role("dialog")).to_contain_text("Replaced in 3 segments")
    expect_saving(page, "All saved")
    assert [(one["text"], one["state"]) for one in server.settled(path)] == [
        ("$&Tür {Tor}", "draft"),
        ("$&Tür auf, $&Tür zu", "accepted"),
        ("Fähre", "machine"),
        ("My $&Tür", "draft"),
    ]
    press(page, "Escape")
    expect(editor(page)).to_have_value("$&Tür {Tor}")
    page.keyboard.type("!")
    press(page, "Control+h")
    button(page, "Undo").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Undone in 2 segments. 1 edited since")
    expect_saving(page, "All saved")
    after = [(one["text"], one["state"]) for one in server.settled(path)]
    assert after == [("$&Tür {Tor}!", "draft"), *before[1:]]
