"""Seeded random walks. All that is typed ends in the store, or is shown in a conflict."""

import os
import random
import re
from collections import defaultdict

import pytest
from serve.page.browsing import button, editor, expect, expect_open, poll, press

WALKS = int(os.environ.get("UNABRIDGED_TEST_WALKS", 3))
STEPS = 30
ACTIONS = {
    **{"type": 10, "accept": 4, "move": 3, "wait": 1, "switch": 3},
    **{"navigate": 1, "reload": 1, "reopen": 1, "outage": 2, "saves": 2},
}


class Walk:
    """Of three walks, one has one tab, one a second tab, and one a second browser."""

    def __init__(self, seed, server, visit):
        self.random, self.server = random.Random(seed), server
        self.path = server.document(b"gate\nferry\ngate\nopen\n")
        self.visit = lambda profile: (profile, visit(server, self.path, profile=profile))
        self.tabs = [self.visit(profile) for profile in ([0], [0, 0], [0, 1])[seed % 3]]
        self.offline = set()
        self.typed = defaultdict(list)

    @property
    def page(self):
        return self.tabs[0][1]

    def open_segment(self):
        """None if the document cannot be opened now."""
        if self.tabs[0][0] in self.offline and not self.page.locator(".review").count():
            return None
        self.page.locator(".review").wait_for()
        if not editor(self.page).count():
            self.page.locator(".row .target").first.click()
        return self.page.locator(".row.active").get_attribute("data-number")

    def type(self):
        if (number := self.open_segment()) is not None:
            word = f"w{sum(map(len, self.typed.values()))}x"
            editor(self.page).press("Control+End")
            self.page.keyboard.type(f" {word}")
            self.typed[int(number)].append(word)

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
        self.page.get_by_role("link", name="Unabridged").click()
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
        self.server.saves = "work"
        for tab in self.tabs:
            self.connect(tab)
        for _, page in self.tabs:
            links = page.locator(".review + footer .notice button")
            saved = page.locator(".bar:has(h1) .saved", has_text="All saved")
            while saved.or_(links).first.wait_for() or links.count():
                number = int(links.first.get_attribute("value"))
                links.first.click()
                expect_open(page, number)
                expect(page.locator(".conflict")).to_be_visible()
                yield number, editor(page).input_value()
                button(page, "Use theirs").click()


@pytest.mark.parametrize("seed", range(WALKS))
def test_nothing_typed_is_lost(server, visit, seed, record_property):
    walk = Walk(seed, server, visit)
    for action in walk.random.choices(list(ACTIONS), list(ACTIONS.values()), k=STEPS):
        getattr(walk, action)()
    conflicts = list(walk.conflicts())
    assert len(walk.tabs) > 1 or not conflicts, "a lone tab has nobody to be in conflict with"
    kept = defaultdict(list)
    for number, text in [*enumerate(server.texts(walk.path)), *conflicts]:
        kept[number] += re.findall(r"w\d+x", text)
    lost = [
        word for number, words in walk.typed.items() for word in words if word not in kept[number]
    ]
    assert lost == []
    record_property("words", sum(map(len, walk.typed.values())))
    record_property("conflicts", len(conflicts))
