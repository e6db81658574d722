"""One tour of every button, by keyboard alone, and by touch alone on a narrow screen."""

import re
import threading
from importlib.resources import files

import pytest
from serve.fakes import Spotter
from serve.page.browsing import (
    PHONE,
    button,
    downloaded,
    editor,
    expect,
    expect_open,
    expect_saving,
    poll,
    press,
    target,
)

PAGE = b"<p>The <b>gate</b> is open</p><p>An odd word was dropped</p>" + b"<p>ferry</p>" * 2
SHORTCUTS = {
    "Complete": "Tab",
    "Word": "Control+ArrowRight",
    "Tag": "Control+,",
    "Alternatives": "Control+.",
    "Term": "Control+g",
    "Replace": "Control+h",
    "Break the line": "Shift+Enter",
    "Previous segment": "Alt+ArrowUp",
    "Next segment": "Alt+ArrowDown",
    "Accept": "Control+Enter",
}
# In a text field Tab would take a completion, so Esc comes first.
KEYS_TOWARDS = """(control) => {
  const here = document.activeElement;
  if (here === control) return [];
  const back = here.compareDocumentPosition(control) === Node.DOCUMENT_POSITION_PRECEDING;
  return [...(here.matches(".editor textarea") ? ["Escape"] : []), back ? "Shift+Tab" : "Tab"];
}"""


class Keyboard:
    def __init__(self, page):
        self.page, self.used = page, set()

    def use(self, *names):
        for name in names:
            self.used.add(name)
            self.push(name)

    def push(self, name):
        if name in SHORTCUTS:
            press(self.page, SHORTCUTS[name])
        else:
            self.operate(button(self.page, name).last)

    def operate(self, control, key="Enter"):
        handle = control.element_handle()
        for _ in range(40):
            if not (keys := handle.evaluate(KEYS_TOWARDS)):
                return press(self.page, key)
            press(self.page, *keys)
        pytest.fail(f"Tab does not lead to {control}")

    def pick_last(self, menu):
        self.operate(menu, "End")

    def open_first_segment(self):
        press(self.page, "Alt+ArrowDown")

    def take_alternative(self):
        press(self.page, "Enter")


class Finger(Keyboard):
    def push(self, name):
        control = button(self.page, name).last
        if name in SHORTCUTS and name != "Replace":
            expect(control).to_be_in_viewport(ratio=0.99)
        self.operate(control)

    def operate(self, control, key=None):
        control.tap()
        assert self.page.evaluate("document.documentElement.scrollWidth") == 360

    def pick_last(self, menu):
        """The list that a tap opens is the system's, and no part of the page."""
        menu.tap(trial=True)
        menu.select_option(index=menu.locator("option").count() - 1)

    def open_first_segment(self):
        self.operate(target(self.page, 0))

    def take_alternative(self):
        self.operate(self.page.get_by_role("listbox").get_by_role("option").first)


def upload(page, hand, folder):
    hand.operate(page.get_by_label("API key"), "End")
    page.keyboard.type("sesame")
    hand.use("Continue")
    (chosen := folder / "A long name for a narrow screen.html").write_bytes(PAGE + b"<p>a</p>" * 97)
    (table := folder / "b.csv").write_text("id,name\n1,gate\n")
    with page.expect_file_chooser() as chooser:
        hand.use("Choose files")
    chooser.value.set_files([chosen, table])
    hand.operate(page.get_by_role("checkbox", name="name"), "Space")
    hand.pick_last(page.get_by_label("translation of column B"))
    hand.use("Remove", "Translate")
    expect(page.get_by_text("0 of 101 accepted")).to_be_visible()


def arrange(page, hand, checking):
    hand.use("Next page")
    expect(page.locator(".number")).to_have_count(1)
    checking.set()
    hand.use("Previous page", "Sort again")
    expect_open(page, 1)
    hand.pick_last(page.get_by_label("Order"))
    hand.operate(page.get_by_label("Search"), "End")
    page.keyboard.type("e")
    expect(page.locator(".number")).to_have_count(4)
    hand.open_first_segment()
    expect_open(page, 0)


def edit(page, hand):
    hand.use("Clear")
    page.keyboard.type("Das ")
    hand.use("Tag")
    expect(page.locator(".ghost")).to_contain_text("offen")
    hand.use("Word")
    expect(editor(page)).to_have_value("Das <1>Tor</1>")
    hand.use("Complete", "Break the line")
    expect(editor(page)).to_have_value("Das <1>Tor</1> ist offen\n")
    hand.use("Accept", "Dismiss the flag omission", "Restore the flag omission")
    hand.use("Alternatives")
    expect(page.get_by_role("listbox")).to_be_visible()
    hand.take_alternative()
    expect(editor(page)).to_have_value("An odd word was dropped (2)")
    hand.use("Next segment", "Copy source")
    expect(editor(page)).to_have_value("ferry")
    hand.use("Previous segment")
    expect_open(page, 1)


def change_all(page, hand):
    hand.use("Term", "Cancel", "Term")
    page.keyboard.type("word")
    hand.use("Add")
    expect(page.get_by_role("dialog")).to_be_hidden()
    hand.use("Replace")
    page.keyboard.type("odd")
    hand.use("Replace all", "Undo")
    expect(page.get_by_role("dialog")).to_contain_text("Undone in 1 segment.")
    hand.use("Close")
    with page.expect_response("**/retranslate"):
        hand.use("Retranslate")


def resolve_conflicts(page, hand, server, path):
    for choice, number, kept in (("Keep mine", 2, "ferry!"), ("Use theirs", 3, "Theirs")):
        expect_saving(page, "All saved")
        server.saves = "fail"
        if not editor(page).evaluate("(field) => field.matches(':focus')"):
            hand.operate(editor(page), "End")
        hand.use("Next segment")
        page.keyboard.type("!")
        hand.use("Previous segment")
        expect_saving(page, "Not saved")
        expect(page.locator(".notice p")).to_be_in_viewport(ratio=0.99)
        server.save(path, number, "Theirs", server.settled(path)[number]["version"], accept=False)
        server.saves = "work"
        poll(page)
        hand.use(f"segment {number + 1}", choice)
        expect_saving(page, "All saved")
        expect(editor(page)).to_have_value(kept)
        assert server.texts(path)[number] == kept


def download(page, hand):
    assert "Das Tor" in downloaded(page, lambda: hand.use("Corrections (TMX)"))[1]
    hand.use("Download", "Show flagged")
    expect(page.get_by_label("Show")).to_have_value("flagged")
    _, content = downloaded(page, lambda: hand.use("Download", "Download anyway"))
    assert content.startswith("<p>Das <b>Tor</b> ist offen</p>")


def clear_up(page, hand, server):
    server.saves = "fail"
    hand.operate(editor(page), "End")
    page.keyboard.type("?")
    hand.operate(page.get_by_role("link", name="Unabridged"))
    assert "Das Tor" in downloaded(page, lambda: hand.use("TMX"))[1]
    for name in ("Remove", "Forget", "Delete"):
        hand.use(name)
        expect(button(page, name)).to_be_hidden()
    server.saves = "work"
    poll(page)
    hand.use("Discard")
    expect_saving(page, "All saved")


def buttons_of_the_page():
    html = files("unabridged.serve").joinpath("static/index.html").read_text("utf-8")
    found = re.findall(r'<button(?:[^>]*aria-label="([^"]+)")?[^>]*>([^<]+)', html)
    return {label or text.strip() for label, text in found}


@pytest.mark.parametrize(("kind", "device"), [(Keyboard, {}), (Finger, PHONE)], ids=["key", "tap"])
def test_every_button_can_be_used(start, visit, tmp_path, kind, device):
    checking = threading.Event()
    server = start(keys=("sesame",), estimator=lambda: checking.wait(60) and Spotter(), adapt=False)
    server.headers["Authorization"] = "Bearer sesame"
    page = visit(server, **device)
    hand = kind(page)
    upload(page, hand, tmp_path)
    [document] = server.get("/api/documents").json()["documents"]
    arrange(page, hand, checking)
    edit(page, hand)
    change_all(page, hand)
    resolve_conflicts(page, hand, server, f"/api/documents/{document['id']}")
    download(page, hand)
    clear_up(page, hand, server)
    assert "Complete" in buttons_of_the_page() <= hand.used
