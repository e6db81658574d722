"""Seeded random walks. All that is typed ends in the store, or is shown in a conflict."""

import os
import random
from collections import defaultdict

import pytest
from serve.fakes import until
from serve.page.browsing import button, editor, expect, expect_open, poll, press

WALKS = int(os.environ.get("UNABRIDGED_TEST_WALKS", 3))
STEPS = 30
ACTIONS = {
    **{"type": 10, "accept": 4, "move": 3, "wait": 1, "switch": 3},
    **{"navigate": 1, "reload": 1, "reopen": 1, "outage": 2, "saves": 2},
}
# Each is typed once, and none is in the document, so every keystroke can be accounted for.
KEYS = "ABCDEGHIJKLMNOPQRSUVWXYZbcdijklmqsuvwxz0123456789"
TEXTS_SHOWN = """(texts) => [...document.querySelectorAll(".target")].every(
  (cell, at) => (cell.querySelector("textarea") ? texts[at] : cell.textContent) === texts[at])"""


class Walk:
    """Of three walks, one has one tab, one a second tab, and one a second browser."""

    def __init__(self, seed, server, visit):
        self.random, self.server = random.Random(seed), server
        self.path = server.document(b"gate\nferry\ngate\nopen\n")
        self.visit = lambda profile: (profile, visit(server, self.path, profile=profile))
        self.tabs = [self.visit(profile) for profile in ([0], [0, 0], [0, 1])[seed % 3]]
        self.offline = set()
        self.keys, self.typed = iter(KEYS), []

    @property
    def page(self):
        return self.tabs[0][1]

    def open_segment(self):
        """None if the document cannot be opened now."""
        if self.tabs[0][0] in self.offline and not self.page.locator(".review").count():
            return None
        self.page.locator(".review").wait_for()
        if not self.page.locator("textarea:focus").count():
            press(self.page, "Alt+ArrowDown")
        return int(self.page.locator(".row.active").get_attribute("data-number"))

    def type(self):
        if (number := self.open_segment()) is not None:
            keys = next(self.keys) + next(self.keys)
            self.page.keyboard.type(keys)
            self.typed += [(number, key) for key in keys]

    def accept(self):
        press(self.page, "Control+Enter")

    def move(self):
        press(self.page, self.random.choice(["Alt+ArrowUp", "Alt+ArrowDown"]))

    def wait(self):
        poll(self.page)
        self.page.wait_for_timeout(self.random.choice([50, 300, 1100]))

    def switch(self):
        self.tabs.reverse()

    def navigate(self):
        # While a document is opening, the logo may be replaced in the middle of a click.
        if self.page.locator(".review").count():
            self.page.locator(".brand").click()
        else:
            self.page.goto(f"{self.server.url}/#")
        expect(self.page.locator(".review")).to_have_count(0)
        self.page.go_back()

    def reload(self):
        self.connect(self.tabs[0])
        self.page.reload()

    def reopen(self):
        self.page.close()
        self.connect(self.tabs[0])
        self.tabs[0] = self.visit(self.tabs[0][0])

    def outage(self):
        self.connect(self.tabs[0], self.tabs[0][0] in self.offline)

    def saves(self):
        self.server.saves = self.random.choice(["work", "fail", "unheard"])

    def connect(self, tab, online=True):
        tab[1].context.set_offline(not online)
        (self.offline.discard if online else self.offline.add)(tab[0])

    def conflicts(self):
        """Let all be saved, and give the number and text of each edit that could not be."""
        self.server.saves, found = "work", []
        for tab in self.tabs:
            self.connect(tab)
            poll(tab[1])

        def all_saved():
            # Tabs of one browser hold the same conflicts, so one of them resolves all.
            for page in dict(self.tabs).values():
                if (links := page.locator(".review + footer .notice button")).count():
                    number = int(links.first.get_attribute("value"))
                    links.first.click()
                    expect_open(page, number)
                    expect(page.locator(".conflict")).to_be_visible()
                    found.append((number, editor(page).input_value()))
                    button(page, "Use theirs").click()
            saved = ".bar:has(h1) .saved:text-is('All saved')"
            return all(page.locator(saved).count() for _, page in self.tabs)

        until(all_saved, pause=0.05)
        return found


@pytest.mark.parametrize("seed", range(WALKS))
def test_nothing_typed_is_lost(server, visit, seed, record_property):
    walk = Walk(seed, server, visit)
    for action in walk.random.choices(list(ACTIONS), list(ACTIONS.values()), k=STEPS):
        getattr(walk, action)()
    conflicts = walk.conflicts()
    assert len(walk.tabs) > 1 or not conflicts, "a lone tab has nobody to be in conflict with"
    stored, kept = server.texts(walk.path), defaultdict(str)
    for number, text in [*enumerate(stored), *conflicts]:
        kept[number] += text
    assert [(number, key) for number, key in walk.typed if key not in kept[number]] == []
    for _, page in walk.tabs:
        press(page, "Shift")  # lets the row under the pointer catch up
        poll(page)
        until(lambda page=page: page.evaluate(TEXTS_SHOWN, stored), pause=0.05)
    record_property("keys", len(walk.typed))
    record_property("conflicts", len(conflicts))
