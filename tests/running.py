"""Running the `unabridged` command: in this process for speed, or in its own where that matters."""

import json
import logging
import signal
import sys
from dataclasses import dataclass

import pytest

from unabridged.cli.app import main

COMMAND = [sys.executable, "-m", "unabridged"]
T5_PAIR = ["--model", "google-t5/t5-small", "--from", "en", "--to", "de"]
T5_PAIR += ["--precision", "float32", "--device", "cpu"]  # The same words on every processor.


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def command(monkeypatch, capsys):
    """Call it with the command's words. It gives the exit code and both streams."""
    log = logging.getLogger("unabridged")
    monkeypatch.setattr(log, "propagate", log.propagate)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*words):
        capsys.readouterr()
        monkeypatch.setattr(log, "handlers", [])
        monkeypatch.setattr(sys, "argv", ["unabridged", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Ran(ended.value.code or 0, *capsys.readouterr())

    return run
