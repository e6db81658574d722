"""What axe-core finds."""

import os
from pathlib import Path

import pytest
from serve.page.browsing import PHONE, button, expect, press

AXE = Path(__file__).parents[3] / "node_modules/axe-core/axe.min.js"
PAGE = b"<p>The <b>gate</b> is open</p><p>An odd word was dropped</p><p>Ferry 12 is late</p>"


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
