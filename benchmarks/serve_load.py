"""The server's throughput beside batch translation, and how it bears ten times too much.

python benchmarks/serve_load.py DATA [--every 5] [--turns 3] [--seconds 60] [--threads N]

Each request holds one line of DATA/ntrex/test.en.gz. The clients share the machine's cores with
the server. Loading is not timed.
"""

import argparse
import asyncio
import itertools
import json
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from serve_process import Running, call, serving

from unabridged import Translator
from unabridged.text.lines import read_lines

MODEL = "google-t5/t5-small"
PAIR = {"source": "en", "target": "de"}
CLIENTS = 16
OVERLOAD = 10
_ANSWER_SECONDS = 60


def by_clients(server: Running, lines: list[str]) -> tuple[list[str], list[float]]:
    """Each client sends its next line when it has the answer to the last."""
    waiting, found, delays = iter(list(enumerate(lines))), [""] * len(lines), []

    def client(_: int) -> None:
        connection = server.connect()
        for number, line in waiting:
            sent = time.perf_counter()
            answer = call(connection, "POST", "/translate", {"q": line, **PAIR})
            found[number] = answer["translatedText"]
            delays.append(time.perf_counter() - sent)

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, range(CLIENTS)))
    return found, delays


def throughput(server: Running, translator: Translator, lines: list[str], turns: int) -> float:
    """Prints the comparison, and gives the server's lines a second."""
    translator.translate(lines[:CLIENTS])
    by_clients(server, lines[:CLIENTS])
    rates, shares = [], []
    for _ in range(turns):
        started = time.perf_counter()
        batch = [one.text for one in translator.translate(lines)]
        between = time.perf_counter()
        served, delays = by_clients(server, lines)
        rates.append(len(lines) / (time.perf_counter() - between))
        batch_rate = len(lines) / (between - started)
        shares.append(rates[-1] / batch_rate)
        print(
            f"lines a second: batch {batch_rate:.1f}, clients {rates[-1]:.1f} ({shares[-1]:.0%}); "
            f"median wait {statistics.median(delays):.2f} s; "
            f"{sum(map(str.__eq__, batch, served))} of {len(lines)} translations the same"
        )
    print(f"{CLIENTS} clients get {statistics.median(shares):.0%} of batch throughput")
    return statistics.median(rates)


async def one_request(port: int, line: str) -> str:
    """The status. This is plain sockets, as an HTTP library would take a core for itself."""
    body = json.dumps({"q": line, **PAIR}).encode()
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        writer.write(
            b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            b"Connection: close\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        )
        head, _, content = (await reader.read()).partition(b"\r\n\r\n")
    finally:
        writer.close()
    json.loads(content)
    return head.split()[1].decode()


async def overload(server: Running, lines: list[str], rate: float, seconds: float) -> None:
    """Requests arrive on schedule, whether or not the earlier ones were answered."""
    delays: dict[str, list[float]] = defaultdict(list)

    async def ask(line: str) -> None:
        sent = time.perf_counter()
        try:
            outcome = await asyncio.wait_for(one_request(server.port, line), _ANSWER_SECONDS)
        except (OSError, ValueError) as error:
            outcome = f"no answer ({type(error).__name__})"
        delays[outcome].append(time.perf_counter() - sent)

    async def watch() -> list[float]:
        sizes = []
        for _ in range(6):
            await asyncio.sleep(seconds / 6)
            sizes.append(await asyncio.to_thread(server.megabytes))
        return sizes

    before, started = server.megabytes(), time.perf_counter()
    async with asyncio.TaskGroup() as group:
        sizes = group.create_task(watch())
        for number, line in enumerate(
            itertools.islice(itertools.cycle(lines), int(rate * seconds))
        ):
            await asyncio.sleep(started + number / rate - time.perf_counter())
            group.create_task(ask(line))
        took = time.perf_counter() - started
    counts = Counter({outcome: len(own) for outcome, own in delays.items()})
    print(f"{counts.total():,} requests in {took:.0f} s, {counts.total() / took:.0f} a second:")
    for outcome, count in counts.most_common():
        median, worst = np.quantile(delays[outcome], [0.5, 1])
        print(f"  {outcome}: {count:,}, median wait {median:.2f} s, longest {worst:.2f} s")
    during = ", ".join(f"{size:.0f}" for size in sizes.result())
    print(f"  resident MB: {before:.0f} before; then {during}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=5, help="use every Nth line")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=60, help="of overload")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    lines = list(read_lines(arguments.data / "ntrex/test.en.gz"))[:: arguments.every]
    translator = Translator.load(MODEL, **PAIR, threads=arguments.threads)
    flags = ["--model", MODEL, *(["--threads", str(arguments.threads)] * bool(arguments.threads))]
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder) / "store", *flags) as server:
        rate = throughput(server, translator, lines, arguments.turns)
        if arguments.seconds:
            asyncio.run(overload(server, lines, OVERLOAD * rate, arguments.seconds))


if __name__ == "__main__":
    main()
