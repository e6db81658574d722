"""How soon after Enter the review page is ready for typing, and how soon uploads are refused.

The server translates a long document all the while. Needs Chromium and the dev extra.
"""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright
from serve_process import serving

EXAMPLE = Path(__file__).parents[1] / "examples/news.en"
PAIR = {"source": "en", "target": "de"}
PAGE_ROWS = 100
# From the key's own time stamp to the frame that shows the next segment, with the focus in it.
TIMER = """() => {
  window.waits = [];
  addEventListener("keydown", ({ key, target, timeStamp }) => {
    if (key !== "Enter") return;
    const ready = () => ![null, target].includes(document.querySelector("textarea:focus"));
    const look = () => ready() ? setTimeout(() => waits.push(performance.now() - timeStamp))
      : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, true);
}"""


def time_enter(client: httpx.Client, segments: int, presses: int) -> None:
    lines = EXAMPLE.read_text(encoding="utf-8").splitlines()
    text = "".join(f"{lines[n % len(lines)]} ({n})\n\n" for n in range(segments))
    added = client.post("/api/documents", data=PAIR, files={"file": ("a.txt", text)})
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(120_000)
        # Half of the presses are on the second page, so that one of them turns it.
        first = max(1, PAGE_ROWS - presses // 2)
        page.goto(f"{client.base_url}/#{added.json()['id']}?order=number&at={first}")
        page.locator(".row.active[data-state=machine]").wait_for()
        page.evaluate(TIMER)
        for _ in range(presses):
            page.keyboard.type(" gut")
            page.keyboard.press("Control+Enter")
            page.wait_for_timeout(200)
        waits = sorted(page.evaluate("waits"))
    [summary] = client.get("/api/documents").json()["documents"]
    assert len(waits) == presses and summary["waiting"], "the server must still be translating"
    median, high = statistics.median(waits), waits[int(0.95 * presses)]
    print(f"Enter: median {median:.0f} ms, 95th percentile {high:.0f} ms, most {waits[-1]:.0f} ms")


def time_refusals(client: httpx.Client) -> None:
    uploads = {
        "100 MB.txt": "a" * 100_000_000,
        "4 MB.txt": "word\n" * 800_000,
        "4 MB.html": "<p>word</p>" * 360_000,
        "19 MB.json": json.dumps({str(number): "word" for number in range(1_050_000)}),
    }
    for name, content in uploads.items():
        files, started = {"file": (name, content.encode())}, time.perf_counter()
        status = client.post("/api/documents", data=PAIR, files=files).status_code
        print(f"{name}: {status} after {time.perf_counter() - started:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--segments", type=int, default=10_000)
    parser.add_argument("--presses", type=int, default=40)
    parser.add_argument("--refusals", action="store_true", help="Time those, and not Enter.")
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder) / "store", "--model", given.model, "--encoder", "small") as server,
        httpx.Client(base_url=f"http://127.0.0.1:{server.port}", timeout=120) as client,
    ):
        if given.refusals:
            time_refusals(client)
        else:
            time_enter(client, given.segments, given.presses)


if __name__ == "__main__":
    main()
