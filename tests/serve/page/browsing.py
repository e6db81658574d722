"""Driving the review page as a person does: with real keys and clicks."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

DELAY = float(os.environ.get("UNABRIDGED_TEST_DELAY", 0))
"""Seconds added to each of the browser's requests."""

also_slow = pytest.mark.parametrize("delay", sorted({DELAY, 0.4}), ids="{}s".format)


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


def expect_saving(page, state):
    expect(page.locator(".saved")).to_have_text(state)


def poll(page):
    """Have the page ask for news now, as it does when its tab comes to the front."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def choose(page, *files):
    with page.expect_file_chooser() as chooser:
        button(page, "Choose files").click()
    chooser.value.set_files(files)


def downloaded(page, act):
    with page.expect_download() as download:
        act()
    return download.value.suggested_filename, Path(download.value.path()).read_text("utf-8")
