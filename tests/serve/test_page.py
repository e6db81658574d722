"""The review page, in real Chromium."""

from pathlib import Path

import pytest
from playwright import sync_api
from serve.fakes import until

expect = sync_api.expect

TEXT = "The ferry is late\nAn odd ferry\n🍲 The gate was dropped here\n"
ATTACK = "<img src=x onerror=alert(1)><script>alert(2)</script>'); DROP TABLE segments;--"


@pytest.fixture(scope="module")
def browser(program):
    chromium = program("chromium", "chromium-browser")
    expect.set_options(timeout=20_000)
    with sync_api.sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser):
    """Opens a tab. A script's error, an alert or a request to another server fails the test."""
    context, faults = browser.new_context(), []

    def visit(server, path=""):
        page = context.new_page()
        own = (server.url, "blob:", "data:")
        page.on("pageerror", faults.append)
        page.on("dialog", lambda d: (d.type == "alert" and faults.append(d.message), d.accept()))
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.goto(server.url + path.replace("/api/documents/", "/#"))
        return page

    yield visit
    context.close()
    assert faults == []


def editor(page):
    return page.get_by_label("Translation", exact=True)


def row(page, number):
    return page.locator(f".row[data-number='{number}']")


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.suggested_filename, Path(download.value.path()).read_text("utf-8")


def test_from_pasting_to_downloading_by_keyboard(server, visit):
    page = visit(server)
    page.get_by_label("Text to translate").fill(TEXT)
    server.go.clear()
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("0 of 3 translated")).to_be_visible()
    server.go.set()

    expect(page.locator(".number")).to_have_text(["3", "2", "1"])
    expect(row(page, 2).locator("mark.omitted")).to_have_text("dropped")
    expect(row(page, 1).locator("mark.suspect")).to_have_text("odd")
    expect(row(page, 2).locator("textarea")).to_be_focused()

    page.keyboard.press("Alt+ArrowDown")
    page.keyboard.press("Control+a")
    page.keyboard.type("Ein ")
    expect(page.locator(".ghost")).to_contain_text("odd Fähre")
    page.keyboard.press("Control+ArrowRight")
    expect(editor(page)).to_have_value("Ein odd")
    page.keyboard.press("Tab")
    expect(editor(page)).to_have_value("Ein odd Fähre")
    editor(page).fill("Ein altes Boot")
    page.keyboard.press("Enter")
    expect(row(page, 1)).to_contain_text("Accepted")

    expect(page.locator(".offer")).to_contain_text("The Boot ist spät")
    expect(editor(page)).to_have_value("The Fähre ist spät")
    page.keyboard.press("Control+.")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(6)
    for key in ("ArrowDown", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("2 of 3 accepted")).to_be_visible()

    page.get_by_label("Order").select_option("In order")
    expect(page.locator(".number")).to_have_text(["1", "2", "3"])
    name, content = downloaded(page, "Download")
    assert name == "The ferry is late An odd.txt"
    assert content == "The Boot ist spät (2)\nEin altes Boot\n🍲 The Tor was dropped here\n"
    assert "<seg>Ein altes Boot</seg>" in downloaded(page, "Corrections")[1]


def test_a_dropped_file_s_markup_and_name_stay_text(server, visit):
    page, name = visit(server), "<img src=x onerror=alert(3)>=1+1.txt"
    page.get_by_label("Text to translate").wait_for()
    transfer = page.evaluate_handle(
        "([text, name]) => { const t = new DataTransfer(); t.items.add(new File([text], name));"
        " return t }",
        [ATTACK + " is late", name],
    )
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})
    page.get_by_role("button", name="Translate").click()
    expect(page.get_by_role("heading")).to_have_text(name)
    expect(row(page, 0).locator(".source")).to_have_text(ATTACK + " is late")
    expect(editor(page)).to_have_value(ATTACK + " ist spät")
    page.keyboard.press("Control+.")
    expect(page.get_by_role("listbox")).to_contain_text(ATTACK)
    page.get_by_role("button", name="Accept").click()
    expect(row(page, 0).locator(".target")).to_have_text(ATTACK + " ist spät")
    assert page.locator("main img, main script, h1 img").count() == 0
    page.get_by_role("link", name="Unabridged").click()
    expect(page.get_by_role("link", name=name)).to_be_visible()
    assert page.locator("main img").count() == 0


@pytest.mark.parametrize(("choice", "kept"), [("Keep mine", "Zwei"), ("Use theirs", "Eins")])
def test_two_tabs_are_shown_their_conflict(server, visit, choice, kept):
    path = server.document(b"gate")
    first, second = visit(server, path), visit(server, path)
    editor(second).wait_for()
    second.route("**/*since=*", lambda route: route.abort())
    editor(first).fill("Eins")
    editor(first).press("Control+Enter")
    expect(row(first, 0)).to_contain_text("Accepted")
    editor(second).fill("Zwei")
    editor(second).press("Control+Enter")
    expect(second.locator(".conflict p")).to_have_text("Eins")
    assert server.settled(path)[0]["text"] == "Eins"
    second.reload()
    second.get_by_role("button", name=choice).click()
    expect(second.get_by_text("All saved")).to_be_visible()
    expect(editor(second)).to_have_value(kept)
    assert server.settled(path)[0]["text"] == kept


def test_an_open_segment_hears_of_another_s_save(server, visit):
    path = server.document(b"gate\ngate")
    page = visit(server, path)
    expect(editor(page)).to_have_value("Tor")
    server.save(path, 1, "Pforte")
    expect(page.locator(".offer")).to_contain_text("Pforte")
    server.save(path, 0, "Pforte")
    expect(page.locator(".conflict p")).to_have_text("Pforte")
    editor(page).press("Enter")
    editor(page).press("Alt+ArrowDown")
    expect(page.get_by_text("All saved")).to_be_visible()
    assert server.settled(path)[0]["text"] == "Pforte"


def test_an_edit_made_while_the_server_is_down_is_saved_when_it_returns(start, visit):
    server = start()
    path = server.document(b"gate\nferry")
    page = visit(server, path)
    editor(page).wait_for()
    server.stop()
    editor(page).fill("Pforte")
    editor(page).press("Control+Enter")
    expect(page.get_by_text("Not saved")).to_be_visible()
    server = start(port=server.port)
    expect(page.get_by_text("All saved")).to_be_visible()
    assert [server.settled(path)[0][key] for key in ("text", "state")] == ["Pforte", "accepted"]


def test_a_lost_tag_is_explained_and_can_be_put_back(server, visit):
    path = server.document(b"<p>The <b>gate</b></p>", "page.html")
    page = visit(server, path)
    expect(row(page, 0).locator(".source .tag").first).to_have_attribute("title", "<b>")
    editor(page).fill("Das Tor")
    editor(page).press("Control+Enter")
    expect(page.locator(".editor .problem")).to_contain_text("<1> is missing")
    until(lambda: server.get(path).json()["entries"][0]["text"] == "Das Tor")
    editor(page).press("Control+Shift+ArrowLeft")
    editor(page).press("Control+,")
    expect(editor(page)).to_have_value("Das <1>Tor</1>")


def test_a_long_right_to_left_document_shows_a_page_at_a_time(start, visit):
    server = start(estimate=False)
    lines = "".join(f"The gate, number {number}\n" for number in range(1000))
    page = visit(server, server.document(lines.encode(), target="ar"))
    expect(page.get_by_role("listitem")).to_have_count(100)
    expect(editor(page)).to_have_css("direction", "rtl")
    expect(page.locator(".source .text").first).to_have_css("direction", "ltr")
    page.get_by_label("Order").select_option("In order")
    row(page, 99).click()
    row(page, 99).locator(".source").click()
    page.keyboard.press("Alt+ArrowDown")
    expect(row(page, 100).locator("textarea")).to_be_focused()
    page.get_by_label("Search").fill("NUMBER 998")
    expect(page.locator(".number")).to_have_text(["999"])


def test_the_page_asks_for_a_key(start, visit):
    page = visit(start(keys=("sesame",)))
    page.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("not accepted")).to_be_visible()
    page.get_by_label("API key").fill("sesame")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Text to translate")).to_be_visible()


def test_the_api_s_docs_load_nothing_from_outside(shared, visit):
    expect(visit(shared, "/docs").get_by_text("/translate_file")).to_be_visible()


def test_another_origin_s_page_can_translate_but_not_reach_stored_work(server, browser):
    path = server.document(b"ferry")
    server.save(path, 0, "Geheimnis")
    page = browser.new_page(bypass_csp=True)
    page.goto(f"http://localhost:{server.port}/health")
    translated, read = page.evaluate(
        """async ([server, path]) => {
          const pair = { source: "en", target: "de" };
          const form = new URLSearchParams({ q: "gate", s: "Gift", ...pair });
          await fetch(`${server}/suggest`, { method: "POST", body: form });
          const body = JSON.stringify({ q: "ferry", ...pair });
          const headers = { "Content-Type": "application/json" };
          const answer = await fetch(`${server}/translate`, { method: "POST", body, headers });
          return [await answer.json(), await fetch(server + path).catch(() => "blocked")];
        }""",
        [server.url, path],
    )
    page.close()
    assert (translated["translatedText"], read) == ("Fähre", "blocked")
    assert 'route="/suggest",status="403"' in server.get("/metrics").text
