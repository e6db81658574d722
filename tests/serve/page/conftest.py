import functools
from contextlib import closing

import pytest
from playwright.sync_api import sync_playwright
from serve.page.browsing import DELAY, expect

# The server's policy bars every other origin, so a breach of it is an attempt to reach one.
REPORT_BREACHES = "addEventListener('securitypolicyviolation', (e) => reportError(e.blockedURI))"


@pytest.fixture(scope="package")
def browser(program):
    # The headless shell does the same with half the processor time.
    chromium = program("chromium-headless-shell", "chromium", "chromium-browser")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        with closing(playwright.chromium.launch(executable_path=chromium, args=flags)) as browser:
            yield browser


@pytest.fixture
def start(start):
    return functools.partial(start, delay=DELAY)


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
            profiles[profile].add_init_script(REPORT_BREACHES)
        page = profiles[profile].new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda d: (d.type == "alert" and faults.append(d.message), d.accept()))
        document = path.removeprefix("/api/documents/")
        page.goto(server.url + (path if document == path else f"/#{document}{query}"))
        if document != path:
            page.locator(".row[data-number]").first.wait_for()
        return page

    yield visit
    for context in profiles.values():
        context.close()
    assert faults == []
