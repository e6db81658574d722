"""Touch on a narrow screen, and what axe-core finds."""

import os
from pathlib import Path

import pytest
from serve.page.browsing import button, editor, expect, expect_open, expect_saving, press, row

AXE = Path(__file__).parents[3] / "node_modules/axe-core/axe.min.js"
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
PAGE = b"<p>The <b>gate</b> is open</p><p>An odd word was dropped</p><p>Ferry 12 is late</p>"


def tap(page, control):
    """It must be on the screen as it is, without scrolling."""
    control = button(page, control) if isinstance(control, str) else control
    expect(control).to_be_in_viewport(ratio=0.99)
    control.tap()


def test_a_phone_reaches_everything_by_touch(server, visit):
    path = server.document(PAGE + b"<p>ferry</p>" * 100, "A long name for a narrow screen.html")
    page = visit(server, path, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    tap(page, "Clear")
    page.keyboard.type("Das ")
    tap(page, "Tag")
    expect(page.locator(".ghost")).to_contain_text("offen")
    tap(page, "Complete")
    expect(editor(page)).to_have_value("Das <1>Tor</1> ist offen")
    tap(page, "Accept")
    tap(page, "Alternatives")
    tap(page, page.get_by_role("listbox").get_by_role("option").first)
    expect(editor(page)).to_have_value("An odd word was dropped (2)")
    tap(page, "Next segment")
    tap(page, "Copy source")
    expect(editor(page)).to_have_value("Ferry 12 is late")
    button(page, "Dismiss the flag omission").tap()
    expect(button(page, "Restore the flag omission")).to_be_visible()
    tap(page, "Term")
    tap(page, "Cancel")
    tap(page, "Next page")
    tap(page, "Replace")
    tap(page, "Close")
    tap(page, row(page, 100).locator(".target"))
    expect_open(page, 100)
    tap(page, "Previous segment")
    server.saves = "fail"
    page.keyboard.type("!")
    expect_saving(page, "Not saved")
    for notice in (".saved", ".notice p"):
        expect(page.locator(notice)).to_be_in_viewport(ratio=0.99)
    tap(page, "Download")
    expect(page.get_by_role("dialog")).to_contain_text("1 edit could not be saved")


@pytest.mark.parametrize(
    ("scheme", "device"), [("light", PHONE), ("dark", {})], ids=["phone", "dark"]
)
def test_axe_finds_nothing_serious(server, visit, scheme, device):
    if not AXE.exists():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("axe-core is not installed; make test installs it")

    def check():
        found = page.evaluate(
            "axe.run({resultTypes: ['violations']}).then((all) => all.violations)"
        )
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert [(one["id"], one["nodes"][0]) for one in serious] == []

    path = server.document(PAGE + b"<p>gate</p><p>open</p>", "a.html")
    server.save(path, 2, "Fähre 21 ist spät")
    server.save(path, 3, "<1>", accept=False)
    server.post("/api/terms", json={"source": "en", "target": "de", "original": "word"})
    server.settled(path)
    page = visit(server, path, color_scheme=scheme, reduced_motion="reduce", **device)
    page.evaluate(AXE.read_text("utf-8"))
    press(page, "Control+.")
    expect(page.get_by_role("listbox")).to_be_visible()
    check()
    for opener in ("Replace", "Term", "Download"):
        button(page, opener).click()
        expect(page.get_by_role("dialog")).to_be_visible()
        check()
        press(page, "Escape")
    page.get_by_role("link", name="Unabridged").click()
    table = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"id,name\n1,gate\n"}
    page.locator("input[type=file]").set_input_files(table)
    expect(page.get_by_text("Columns to translate")).to_be_visible()
    check()
