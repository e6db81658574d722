"""Driving the review page as a person does: with real keys and clicks."""

import os
from pathlib import Path

from playwright.sync_api import expect

DELAY = float(os.environ.get("UNABRIDGED_TEST_DELAY", 0))
"""Seconds added to each of the browser's requests."""
SLOW = max(DELAY, 0.4)
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


def editor(page):
    return page.get_by_label("Translation", exact=True)


def row(page, number):
    return page.locator(f".row[data-number='{number}']")


def target(page, number):
    return row(page, number).locator(".target")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def rewrite(page, text):
    """Type over all that the focused field holds."""
    page.keyboard.press("Control+a")
    page.keyboard.type(text)


def expect_open(page, number):
    expect(row(page, number).locator("textarea")).to_be_focused()


def expect_saving(page, state, hurry=True):
    if hurry:
        poll(page)
    expect(page.locator(".saved")).to_have_text(state)


def poll(page):
    """Have the page save and ask for news now, as it does when its tab comes to the front."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def choose(page, *files):
    with page.expect_file_chooser() as chooser:
        button(page, "Choose files").click()
    chooser.value.set_files(files)


def downloaded(page, act):
    with page.expect_download() as download:
        act()
    return download.value.suggested_filename, Path(download.value.path()).read_text("utf-8")
