"""The first screen, the key, and the API's own page."""

import os

from format_samples import SAMPLES
from serve.page.browsing import button, choose, editor, expect, poll, press, rewrite, row

ATTACK = "<img src=x onerror=alert(1)><script>alert(2)</script>'); DROP TABLE segments;--"


def drop(page, *files):
    page.get_by_label("Text to translate").wait_for()
    transfer = page.evaluate_handle(
        "files => { const t = new DataTransfer();"
        " for (const [name, text] of files) t.items.add(new File([text], name)); return t }",
        [list(file) for file in files],
    )
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})


def test_a_dropped_file_s_markup_and_name_stay_text(server, visit):
    page, name = visit(server), "<img src=x onerror=alert(3)>=1+1.txt"
    drop(page, (name, ATTACK + " is late"))
    button(page, "Translate").click()
    expect(page.get_by_role("heading")).to_have_text(name)
    expect(row(page, 0).locator(".source")).to_have_text(ATTACK + " is late")
    expect(editor(page)).to_have_value(ATTACK + " ist spät")
    press(page, "Control+.")
    expect(page.get_by_role("listbox")).to_contain_text(ATTACK)
    button(page, "Accept").click()
    expect(row(page, 0).locator(".target")).to_have_text(ATTACK + " ist spät")
    assert page.locator("main img, main script, h1 img").count() == 0
    page.get_by_role("link", name="Unabridged").click()
    expect(page.get_by_role("link", name=name)).to_be_visible()
    assert page.locator("main img").count() == 0


def test_several_files_start_together_and_a_table_s_columns_are_ticked(server, visit):
    page = visit(server)
    table = 'Price list\nid,"Name, long",German\n1,gate,\n2,ferry,Boot\n'
    drop(page, ("a.txt", "gate"), ("b.csv", table), ("c.exe", "MZ"))
    expect(page.locator(".columns .preview")).to_have_text(["1 · 2", "gate · ferry", "Boot"])
    page.get_by_label("Name, long").first.press("Space")
    press(page, "Tab", "End")
    button(page, "Translate").click()
    expect(page.locator(".listing a")).to_have_text(["b.csv", "a.txt"])
    expect(page.locator(".files > li")).to_contain_text(["not supported"])
    path = (
        page.get_by_role("link", name="b.csv").get_attribute("href").replace("#", "/api/documents/")
    )
    server.settled(path)
    assert server.get(f"{path}/file").text == table.replace("gate,", "gate,Tor")


def test_a_workbook_s_columns_may_be_ticked_or_not(server, visit, tmp_path):
    for suffix in (".ods", ".xlsx"):
        (tmp_path / f"a{suffix}").write_bytes(SAMPLES[suffix].data())
    page = visit(server)
    choose(page, tmp_path / "a.ods", tmp_path / "a.xlsx")
    columns = page.get_by_role("checkbox", name="name")
    expect(columns).to_have_count(2)
    expect(page.get_by_label("Encoding").locator("visible=true")).to_have_count(0)
    columns.last.click()
    button(page, "Translate").click()
    expect(page.locator(".tally")).to_contain_text(["of 2", "of 4"])


def test_a_refused_file_that_was_saved_again_is_asked_for_again(server, visit, tmp_path):
    (file := tmp_path / "menu.txt").write_bytes("The café is open".encode("cp1252"))
    os.utime(file, (0, 86_400))
    page = visit(server)
    choose(page, file)
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("save it as UTF-8")
    file.write_text("The café is open", "utf-8")
    button(page, "Translate").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose it again")
    choose(page, file)
    press(page, "Enter")
    expect(editor(page)).to_have_value("The café ist offen")


def test_progress_goes_on_after_a_restart_and_the_list_keeps_the_focus(start, visit):
    server = start()
    path = server.document(b"gate")
    page = visit(server)
    page.get_by_role("link", name="text.txt").focus()
    server.stop()
    poll(page)
    expect(page.locator(".notice")).to_contain_text("cannot be reached")
    start(port=server.port).save(path, 0, "Tor")
    expect(page.get_by_text("1 of 1 accepted")).to_be_visible()
    expect(page.get_by_role("link", name="text.txt")).to_be_focused()
    expect(page.locator(".notice")).to_be_hidden()


def test_a_key_is_asked_for_until_it_is_right_and_works_in_the_api_s_docs(start, visit):
    server = start(keys=("sesame",))
    page = visit(server)
    expect(page.get_by_label("API key")).to_be_focused()
    press(page, "Escape", "Escape")
    expect(page.get_by_label("API key")).to_be_focused()
    page.keyboard.type("wrong\n")
    expect(page.get_by_text("not accepted")).to_be_visible()
    rewrite(page, "sesame\n")
    page.get_by_role("link", name="API").click()
    page.locator(".scheme-container .authorize").click()
    page.locator(".auth-container input").press_sequentially("sesame\n")
    page.locator(".auth-btn-wrapper .btn-done").click()
    page.get_by_text("/translate", exact=True).click()
    button(page, "Try it out").click()
    button(page, "Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("The Fähre ist spät.")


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


def test_two_files_can_be_a_source_and_its_translation(server, visit, tmp_path):
    (tmp_path / "de.json").write_text('{"b": "Fährboot", "old": "Alt"}', "cp1252")
    (tmp_path / "en.json").write_text('{"a": "gate", "b": "café ferry"}', "utf-8")
    page = visit(server)
    choose(page, tmp_path / "de.json", tmp_path / "en.json")
    page.get_by_label("Encoding").first.press("w")
    page.get_by_label("What to do").press("End")
    button(page, "Check").click()
    expect(page.get_by_role("heading")).to_have_text("de.json")
    expect(row(page, 0).locator(".status")).to_contain_text("omission")
    expect(row(page, 1).locator(".text")).to_have_text(["café ferry", "Fährboot"])
    press(page, "Shift+Tab", "Enter")
    expect(page.get_by_text("Alt", exact=True)).to_be_visible()
