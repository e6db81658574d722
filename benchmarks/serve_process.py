"""A server in a process of its own, for the benchmarks that call one."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Running:
    process: subprocess.Popen[str]
    port: int

    def connect(self) -> HTTPConnection:
        return HTTPConnection("127.0.0.1", self.port, timeout=120)

    def megabytes(self) -> float:
        """Resident memory, as the server's own metrics give it. They do on Linux."""
        connection = self.connect()
        connection.request("GET", "/metrics")
        lines = connection.getresponse().read().decode().splitlines()
        [line] = [line for line in lines if line.startswith("process_resident_memory_bytes")]
        return float(line.split()[1]) / 1e6


@contextmanager
def serving(store: Path, *flags: str) -> Iterator[Running]:
    command = [sys.executable, "-m", "unabridged", "serve", "--port", "0", "--store", str(store)]
    with subprocess.Popen([*command, *flags], stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            said = []
            for line in process.stderr:
                if line.startswith("Serving"):
                    break
                said.append(line)
            else:
                sys.exit("".join(said))
            yield Running(process, int(line.rpartition(":")[2]))
        finally:
            process.kill()


def call(connection: HTTPConnection, method: str, path: str, body: Any = None) -> Any:
    content = None if body is None else json.dumps(body).encode()
    connection.request(method, path, content, {"Content-Type": "application/json"})
    response = connection.getresponse()
    answer = json.loads(response.read())
    if response.status != 200:
        raise RuntimeError(f"{method} {path} answered {response.status}: {answer}")
    return answer
