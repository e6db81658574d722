import functools

import pytest
from playwright.sync_api import sync_playwright
from serve.page.browsing import DELAY, expect


@pytest.fixture(scope="package")
def browser(program):
    chromium = program("chromium", "chromium-browser")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def delay():
    return DELAY


@pytest.fixture
def start(start, delay):
    return functools.partial(start, delay=delay)


@pytest.fixture
def visit(browser):
    """Opens a tab. A script's error, an alert or a request to another server fails the test.

    Tabs of one `profile` share their storage. By default a document is listed in order.
    """
    profiles, faults = {}, []

    def visit(server, path="", query="?order=number", profile=0, **device):
        if profile not in profiles:
            profiles[profile] = browser.new_context(**device)
            profiles[profile].set_default_timeout(45_000)
        page = profiles[profile].new_page()
        own = (server.url, "blob:", "data:")
        page.on("pageerror", faults.append)
        page.on("dialog", lambda d: (d.type == "alert" and faults.append(d.message), d.accept()))
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        document = path.removeprefix("/api/documents/")
        page.goto(server.url + (path if document == path else f"/#{document}{query}"))
        if document != path:
            page.locator(".row[data-number]").first.wait_for()
        return page

    yield visit
    for context in profiles.values():
        context.close()
    assert faults == []
