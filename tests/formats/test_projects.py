"""A run over a project: what it takes, what it passes over, and what it says of both."""

import json

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config

from unabridged import Translator, translate_file

FILES = {
    ".git/HEAD": "",
    ".gitignore": "*.log.md\nbuild/\n",
    "en/.gitignore": "!keep.log.md\n/local.md\n!\n",
    "en/index.md": "see [frost](deep/cold.md#when-it-freezes) and `ls`\n",
    "en/deep/cold.md": "# When it freezes\n\n# Later\n",
    "en/deep/local.md": "not ignored here\n",
    "en/local.md": "ignored\n",
    "en/run.log.md": "ignored\n",
    "en/keep.log.md": "wanted\n",
    "en/build/made.md": "ignored\n",
    "en/drafts/next.md": "excluded\n",
    "en/package.json": '{"description": "A planner"}',
    "en/app.json": '{"open": "open it", "legal": {"terms": "no refunds"}}',
    "en/form.html": '<p>your name <input value="Ann Lee">',
}
EXCLUDE = "--exclude", "drafts/", "--exclude", "legal"


@pytest.fixture
def run(command, fake, monkeypatch, tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    translator = fake(lambda text: text.upper().replace("FREEZES", "FRIERT"))
    monkeypatch.setattr(Translator, "load", lambda *_, **__: translator)
    return lambda *words: command("translate", "--from", "en", "--to", "de", *words)


def listing(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*.*")}


def test_a_project(run, tmp_path):
    ran, output = run("en", "-o", "de", *EXCLUDE), tmp_path / "de"
    assert ran.code == 0
    unwanted = {"local.md", "run.log.md", "build/made.md", "drafts/next.md"}
    assert listing(tmp_path / "en") - listing(output) == unwanted
    assert "Skipped (.gitignore): en/build, en/local.md, en/run.log.md" in ran.err
    assert "Skipped (--exclude): en/drafts" in ran.err
    assert (output / "package.json").read_text() == FILES["en/package.json"]
    assert (output / "app.json").read_text() == FILES["en/app.json"].replace("open it", "OPEN IT")
    anchored = '# WHEN IT FRIERT<a id="when-it-freezes"></a>\n\n# LATER\n'
    assert (output / "deep" / "cold.md").read_text() == anchored
    assert "en/form.html, line 1: left_out 'Ann Lee' (the value that a form sends)" in ran.err
    assert ran.err.endswith("Words: 15 translated, 3 kept on purpose, 2 left out.\n")


def test_an_ignored_folder_is_translated_when_it_is_named(run, tmp_path):
    assert run("en/build", "-o", "de").code == 0
    assert listing(tmp_path / "de") == {"made.md"}


def test_what_is_left_out_is_in_the_json_and_fails_strict(run, fake):
    ran = run("en/form.html", "--json", "--strict")
    assert ran.code == 1
    record = ran.records[-1]
    assert (record["key"], record["text"], record["flags"]) == ("line 1", "Ann Lee", ["left_out"])
    (left_out,) = translate_file(fake(), "en/form.html").left_out
    assert left_out.as_dict() == record
    assert run("en/deep/cold.md", "--strict").code == 0


def test_a_dry_run_writes_nothing_and_loads_no_model(run, monkeypatch, tmp_path):
    run("en/app.json", "-o", "app.de.json", "--exclude", "legal")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    monkeypatch.setattr(Translator, "load", None)
    ran = run("en", "-o", "de", "--dry-run", *EXCLUDE)
    assert ran.code == 0
    for line in (
        "en/app.json: translate 1 of 1 segments; keep 2 words on purpose",
        "en/drafts: skip (--exclude)",
        "en/package.json: copy (configuration",
        "left_out 'Ann Lee'",
    ):
        assert line in ran.out
    assert run("en", "--dry-run", "--strict").code == 1
    (record,) = run("en/app.json", "-o", "app.de.json", "--dry-run", "--json").records
    assert record["segments"] == [{"key": "legal.terms", "source": "no refunds"}]
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_a_persons_text_under_an_excluded_key_stays(run, tmp_path):
    source, output = tmp_path / "en" / "app.json", tmp_path / "de.json"
    run(source, "-o", output, "--exclude", "legal.*")
    output.write_text(output.read_text().replace("no refunds", "kein Umtausch"))
    source.write_text(source.read_text().replace("open it", "open now"))
    run(source, "-o", output, "--exclude", "legal.*")
    assert json.loads(output.read_text()) == {
        "open": "OPEN NOW",
        "legal": {"terms": "kein Umtausch"},
    }


def test_corrections_to_attributes_and_headings_outlive_a_new_link(run, tmp_path):
    page, output = tmp_path / "en" / "deep" / "cold.md", tmp_path / "de" / "deep" / "cold.md"
    page.write_text("---\ntitle: cold\n---\n# When it freezes\n\nsee ![ice](a.png) here\n")
    run("en", "-o", "de")
    for old, new in [("COLD", "Kälte"), ("ICE", "Eis"), ("WHEN IT FRIERT", "Bei Frost")]:
        output.write_text(output.read_text().replace(old, new))
    corrected = output.read_text()
    page.write_text(page.read_text() + "\n# It freezes\n\n[up](#it-freezes)\n")
    run("en", "-o", "de")
    added = '\n# IT FRIERT<a id="it-freezes"></a>\n\n[UP](#it-freezes)\n'
    assert output.read_text() == corrected + added
    assert not list(output.parent.glob("*.bak"))


def test_mkdocs_builds_the_translated_site_with_no_broken_link(fake, tmp_path):
    pages = {
        "index.md": "# Garden\n\nSee [frost](cold.md#frost-ice) and [tools](#tools_1).\n\n"
        '## Tools\n\n!!! tip\n    Dig.\n\n## Tools\n\n=== "Summer"\n\n    Water.\n',
        "cold.md": "---\ntitle: Cold\n---\n# Frost & ice\n\n[Back](index.md#garden)\n",
    }
    (tmp_path / "en").mkdir()
    for name, text in pages.items():
        (tmp_path / "en" / name).write_text(text)
    (tmp_path / "mkdocs.yml").write_text(
        "site_name: a\nvalidation: {anchors: warn}\n"
        "markdown_extensions: [admonition, pymdownx.tabbed]"
    )
    translate_file(fake(lambda text: f"Ü{text}"), tmp_path / "en", tmp_path / "docs")
    build(load_config(str(tmp_path / "mkdocs.yml"), strict=True))
    page = (tmp_path / "site" / "index.html").read_text()
    assert all(text in page for text in (">ÜTip<", "<p>ÜDig.", ">ÜSummer<", "ÜCold"))
