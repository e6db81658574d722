"""A correction that is withdrawn, replaced or forgotten is reused nowhere."""

import pytest
from serve.fakes import until

SOURCE, CORRECTED, MACHINE = "No ferry today.", "Kein Boot heute.", "No Fähre today."
WITHDRAWALS = {
    "draft": lambda server, path: server.save(path, 0, "Kein", version=1, accept=False),
    "forget": lambda server, path: server.delete("/api/memories/en/de"),
}
each_withdrawal = pytest.mark.parametrize("withdraw", WITHDRAWALS.values(), ids=WITHDRAWALS)


def corrected(server):
    path = server.document(SOURCE.encode())
    server.save(path, 0, CORRECTED)
    server.settled(path)
    return path


@each_withdrawal
def test_it_leaves_the_memory_the_weights_and_other_documents(start, withdraw):
    path = corrected(start())
    server = start()
    other = server.document(f"{SOURCE}\n\nIt is late. {SOURCE}\n\nIt is open.".encode())
    assert server.texts(other)[:2] == [CORRECTED, f"It ist spät. {CORRECTED}"]
    server.go.clear()
    withdraw(server, path)
    assert "Boot" not in server.get(f"{other}/file").text, "even before the model has run"
    assert "<tu>" not in server.get(f"{path}/tmx").text
    server.go.set()
    assert server.texts(other) == [MACHINE, f"It ist spät. {MACHINE}", "It ist offen."]
    assert [one["findings"]["match"] for one in server.settled(other)] == [0, 0, 0]
    assert server.translate(SOURCE).json()["translatedText"] == MACHINE
    assert start().translate(SOURCE).json()["translatedText"] == MACHINE


@each_withdrawal
def test_a_translation_under_way_does_not_bring_it_back(server, withdraw):
    path = corrected(server)
    server.go.clear()
    other = "/api/documents/" + server.upload(SOURCE.encode()).json()["id"]
    until(lambda: any(slot.users for slot in [*server.service.models._slots.values()]))
    withdraw(server, path)
    server.go.set()
    assert server.texts(other) == [MACHINE]


def test_other_corrections_stay_learned(server):
    server.save(server.document(b"My gate"), 0, "Meine Pforte")
    WITHDRAWALS["draft"](server, corrected(server))
    assert server.translate("My gate").json()["translatedText"] == "Meine Pforte"
    until(lambda: server.translate("gate ferry").json()["translatedText"] == "Pforte Fähre")


def test_a_correction_that_is_corrected_reaches_those_that_reused_it(server):
    path = corrected(server)
    other = server.document(SOURCE.encode())
    server.save(path, 0, "Heute kein Schiff.", version=1)
    assert "Boot" not in server.get(f"{other}/file").text
    assert server.texts(other) == ["Heute kein Schiff."]
