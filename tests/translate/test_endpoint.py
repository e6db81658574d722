import threading
from concurrent.futures import Future, ThreadPoolExecutor

import pytest
from chat_server import Answer, ChatServer

from unabridged import ConfigError, Glossary, ModelError, RunError, Translator, audit_model
from unabridged.text.languages import Language
from unabridged.translate.backends import chat_client
from unabridged.translate.backends.replies import translation_in

GERMAN = {
    "The ferry is late.": "Die Fähre hat Verspätung.",
    "We can wait inside.": "Wir können drinnen warten.",
    "The gate is open.": "Das Tor ist offen.",
}
FERRY, WAIT, GATE = GERMAN
KEY = "sk-very-secret"


@pytest.fixture
def waits(monkeypatch):
    """The pauses that the client would have made."""
    monkeypatch.setattr(chat_client.time, "sleep", (made := []).append)
    return made


@pytest.fixture
def server(monkeypatch, waits):
    monkeypatch.setenv("UNABRIDGED_API_KEY", KEY)
    yield (started := ChatServer(GERMAN.get))
    started.stop()


def load(server, **options):
    return Translator.load(
        "some-model", "en", "de", endpoint=server.url, prompt="{text}", **options
    )


def words(server, *more):
    pair = "--model", "some-model", "--from", "en", "--to", "de"
    return "translate", *pair, "--endpoint", server.url, "--prompt", "{text}", *more


def in_turn(*answers):
    waiting = list(answers)
    return lambda text: waiting.pop(0) if waiting else GERMAN[text]


def test_each_sentence_is_one_request_and_the_prompt_is_the_last_message(server):
    server.answer = lambda text: GERMAN[text.split("|")[1]]
    options = {"endpoint": server.url + "/", "prompt": "{source} {0} {target}|{text}"}
    [found] = Translator.load("m", "en", "de-CH", **options).translate([f"{FERRY} {WAIT}"])
    assert (found.text, found.log_prob) == (f"{GERMAN[FERRY]} {GERMAN[WAIT]}", None)
    assert sorted(server.asked) == [
        f"English {{0}} German (Switzerland)|{s}" for s in (FERRY, WAIT)
    ]
    assert (server.requests[0]["model"], server.requests[0]["temperature"]) == ("m", 0)
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"


def test_earlier_sentences_terms_and_near_matches_are_in_the_prompt(server):
    translator = load(server, concurrency=1)
    translator.glossary = Glossary({"gate": "Tor"})
    translator.memory.add("The gate is shut.", "Das Tor ist zu.")
    translator.translate([FERRY, GATE], docids="aa")
    shown = [message["content"] for message in server.requests[-1]["messages"]]
    assert "gate = Tor" in shown[0]
    assert shown[1:] == ["The gate is shut.", "Das Tor ist zu.", FERRY, GERMAN[FERRY], GATE]


def test_a_documents_sentences_go_side_by_side_up_to_the_limit_and_keep_their_context(server):
    together = threading.Barrier(3, timeout=20)
    server.answer = lambda text: (together.wait(), GERMAN[text])[1]
    found = load(server, concurrency=3).translate(GERMAN, docids="aaa")
    assert [one.text for one in found] == [*GERMAN.values()]
    assert f"{FERRY} {WAIT}" in server.requests[server.asked.index(GATE)]["messages"][0]["content"]


@pytest.mark.parametrize(
    "reply",
    [
        "Sure! Here is the translation:\n\n{}\n\nLet me know if you need more.",
        "Certainly!\n\n{}",
        "Hier ist die Übersetzung:\n{}",
        "German: {}",
        "**Translation:** {}",
        'The translation of the text is: "{}"',
        '"The ferry is late." translates to "{}"',
        "```text\n{}\n```",
        "**{}**",
        "„{}“",
        "<think>\nA ferry.\n\nIt is late.</think>\n\n{}",
        "{}<|im_end|>\n<|im_start|>user\nMore",
        "The ferry is late.\n\n{}",
        "{} (Note: this is formal.)",
        "{}\nNote: this is formal.",
        "{}\nLet me know if you need more.",
        "{}\n\n(Literally: the ferry has lateness.)",
    ],
)
def test_chatter_is_stripped(reply):
    found = translation_in(reply.format(GERMAN[FERRY]), FERRY, FERRY, Language("de"))
    assert found == GERMAN[FERRY]


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ('"Sit down."', "„Setz dich.“"),
        ("Translation: a craft.", "Translation: ein Handwerk."),
        ("Bring these:", "Bring Folgendes mit:"),
        ("Wait (note the time).", "Warte (Note die Zeit)."),
        ("Sure!", "Okay!"),
        ("他说是或不是。", "“Ja” oder “nein”"),
    ],
)
def test_what_the_source_has_too_is_no_chatter(text, reply):
    assert translation_in(reply, text, text, Language("de")) == reply


def test_the_languages_name_is_no_label_of_the_sources():
    def found(reply, text):
        return translation_in(reply, text, "", Language("en"))

    assert found("English: He said: go.", "Il a dit : partez.") == "He said: go."
    assert found("English: level B2", "Anglais : niveau B2") == "English: level B2"


def test_thoughts_are_stripped_from_the_translation_of_a_text_about_thinking():
    reply = "<think>\nA view.\n\nShort.</think>\n\nIch denke schon."
    assert translation_in(reply, "I think so.", "", Language("de")) == "Ich denke schon."


def test_a_note_does_not_take_the_place_of_a_name_that_stays():
    reply = "Linux\n\n(Note: the name is the same in German.)"
    assert translation_in(reply, "Linux", "", Language("de")) == "Linux"


def test_no_break_spaces_stay(server):
    server.answer = lambda _: "Hat die\nFähre\u00a0Verspätung\u202f?"
    assert load(server).translate([FERRY])[0].text == "Hat die Fähre\u00a0Verspätung\u202f?"


FAULTS = {
    "aborted": Answer("Die Fähre hat", "abort"),
    "unable": Answer("I'm unable to translate that text."),
    "cut": Answer("Die Fähre hat", "length"),
    "filtered": Answer("Die", "content_filter"),
    "refused": Answer("I'm sorry, but I can't help with that request."),
    "nothing": Answer(None),
    "only thoughts": Answer("<think>A ferry.</think>"),
    "no JSON": Answer(raw="<html>"),
    "down": Answer(status=500),
    "bad request": Answer(status=400),
}


@pytest.mark.parametrize("fault", [*FAULTS.values(), FERRY, "Die Fähre " * 9], ids=str)
def test_a_fault_that_passes_is_mended(server, fault):
    server.answer = in_turn(fault)
    [found] = load(server).translate([FERRY])
    assert (found.text, found.flags) == (GERMAN[FERRY], ())


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_stays_is_flagged_and_the_source_stands_in(server, fault):
    server.answer = lambda text: FAULTS[fault] if text == FERRY else GERMAN[text]
    bad, good = load(server).translate([FERRY, GATE])
    assert (bad.text, bad.flags[0], good.text) == (FERRY, "failed", GERMAN[GATE])


def test_a_busy_server_is_waited_for(server, waits):
    busy = Answer(status=429, headers=[("Retry-After", "7")])
    server.answer = in_turn(busy, Answer(status=503))
    assert load(server).translate([FERRY])[0].text == GERMAN[FERRY]
    assert 6 < max(waits) <= 7 and len(server.requests) == 3


def test_the_reason_for_failed_requests_is_given_once_and_without_the_key(
    server, command, tmp_path
):
    (source := tmp_path / "in.en").write_text(f"{FERRY}\n{GATE}\n")
    server.answer = lambda _: Answer(status=400, raw=f"no such model for {KEY}")
    ran = command(*words(server, source, "--concurrency", 1))
    assert ran.err.count("HTTP 400 no such model for [key]") == 1


def test_no_request_follows_an_interruption(server, monkeypatch):
    asked, interrupted = threading.Event(), threading.Event()
    shutdown = ThreadPoolExecutor.shutdown

    def press_ctrl_c(future, *_):
        asked.wait(20)
        raise KeyboardInterrupt

    monkeypatch.setattr(Future, "result", press_ctrl_c)
    monkeypatch.setattr(
        ThreadPoolExecutor, "shutdown", lambda *a, **k: (interrupted.set(), shutdown(*a, **k))
    )
    server.answer = lambda text: (asked.set(), interrupted.wait(20), GERMAN[text])[2]
    with pytest.raises(KeyboardInterrupt):
        load(server, concurrency=1).translate(GERMAN, docids="aaa")
    assert server.asked == [FERRY]


@pytest.mark.parametrize("reply", ["<think>A ferry.</think>", "Sure!\nI cannot help with that."])
def test_a_reply_without_a_translation_is_not_kept_for_the_next_run(
    server, command, tmp_path, reply
):
    (source := tmp_path / "in.en").write_text(f"{FERRY}\n{GATE}\n")
    job = words(server, source, "-o", output := tmp_path / "out", "--concurrency", 1)
    server.answer = lambda text: Answer(status=401) if text == GATE else reply
    assert command(*job).code == 2
    server.answer = GERMAN.get
    assert command(*job).code == 0
    assert output.read_text().splitlines() == [GERMAN[FERRY], GERMAN[GATE]]


def test_a_reply_that_never_comes_times_out(server):
    released = threading.Event()
    server.answer = lambda text: released.wait(20)
    [found] = load(server, timeout=0.05).translate([FERRY], bare=True)
    released.set()
    assert "failed" in found.flags


def test_a_reasoning_model_gets_its_own_settings_and_room_to_think(server):
    def refusing(name):
        return Answer(status=400, raw=f"Unsupported parameter: '{name}'")

    server.answer = in_turn(refusing("max_tokens"), refusing("temperature"), Answer("", "length"))
    assert load(server).translate([FERRY], bare=True)[0].text == GERMAN[FERRY]
    last = server.requests[-1]
    assert last["max_completion_tokens"] > 8000 and not {"max_tokens", "temperature"} & set(last)


@pytest.mark.parametrize(("status", "remedy"), [(401, "API_KEY"), (404, "/v1"), (307, "/v1")])
def test_the_key_is_in_no_error_and_follows_no_redirect(server, status, remedy):
    elsewhere = ChatServer(str)
    headers = [("Location", f"{elsewhere.url}/chat/completions")]
    server.answer = lambda _: Answer(status=status, headers=headers, raw=f"wrong key {KEY}")
    with pytest.raises(ModelError, match=remedy) as raised:
        load(server).translate([FERRY])
    elsewhere.stop()
    assert KEY not in str(raised.value) and not elsewhere.requests


def test_a_proxy_does_not_see_plain_http(server, monkeypatch):
    proxy = ChatServer(str)
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    load(server).translate([FERRY])
    proxy.stop()
    assert server.requests and not proxy.requests


def test_wrong_use_is_explained(server):
    with pytest.raises(ConfigError, match="cannot follow --beam"):
        load(server).translate([FERRY], beam=8)
    with pytest.raises(ConfigError, match="no address"):
        Translator.load("m", "en", "de", endpoint="127.0.0.1:8080")
    with pytest.raises(ConfigError, match="its name for the --model"):
        Translator.load(None, "en", "de", endpoint=server.url)
    server.stop()
    with pytest.raises(RunError, match="check --endpoint"):
        load(server).translate([FERRY])


@pytest.mark.parametrize("name", ["in.en", "in.md"])
def test_finished_work_is_not_paid_for_again(server, command, tmp_path, name):
    (source := tmp_path / name).write_text("\n\n".join(GERMAN) + "\n")
    job = words(
        server, source, "-o", output := tmp_path / f"out{source.suffix}", "--concurrency", 1
    )
    server.answer = lambda text: Answer(status=401) if text == GATE else GERMAN[text]
    assert command(*job).code == 2 and not output.exists()
    server.answer, server.requests = GERMAN.get, []
    ran = command(*job)
    assert server.asked == [GATE] and "1 requests, 10 prompt tokens and 3 completion" in ran.err
    assert output.read_text().split("\n\n")[0] == GERMAN[FERRY]
    left = [path for path in tmp_path.iterdir() if path.is_file()]
    assert not any("replies" in path.name or KEY.encode() in path.read_bytes() for path in left)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "{}\n\n{}\n"),
        ("a.txt", "{}\n\n{}\n"),
        ("a.json", '{{"a": "{}", "b": "{}"}}'),
        ("a.po", 'msgid "{}"\nmsgstr ""\n\nmsgid "{}"\nmsgstr ""\n'),
    ],
)
def test_the_next_run_tries_a_failed_segment_again(server, command, tmp_path, name, content):
    (source := tmp_path / name).write_text(content.format(GATE, FERRY))
    job = words(server, source, "-o", output := tmp_path / f"de{source.suffix}", "--strict")
    server.answer = lambda text: FAULTS["cut"] if text == FERRY else GERMAN[text]
    assert command(*job).code == 1
    server.answer, server.requests = GERMAN.get, []
    assert command(*job).code == 0
    assert server.asked == [FERRY] and GERMAN[FERRY] in output.read_text()


def test_the_audit_finds_the_size_at_which_lines_are_lost(server):
    lines = [f"Item {name}a is {name}b." for name in "abcdefghijklmnop"]
    server.answer = lambda text: ". ".join(text.upper().split(". ")[:4])
    found = audit_model(load(server), lines)
    assert [(one.lines, one.kept_ratio) for one in found.sizes] == [
        *((1, 1), (2, 1), (4, 1), (8, 0.5), (16, 0.25))
    ]
    assert found.verdict.level == "bad" and "at 8 lines" in found.verdict.headline
