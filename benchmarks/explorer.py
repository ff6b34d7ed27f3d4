"""How soon each view of the explorer is usable after its data has arrived: `make bench-explorer`.

There are 10,000 scenarios, in threads of four, and one conversation of 2,000 turns. Each view is
opened in a new browser profile, where the chart library has yet to load, and then a second time.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from datetime import timedelta
from itertools import chain
from statistics import median
from typing import NamedTuple

import figures
import filler
from playwright.sync_api import Browser, sync_playwright

from affectgraph import Memory
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.model.events import Edge
from affectgraph.write.writer import Writer

SIZE, TURNS, ROUNDS = 10_000, 2000, 3
_ALL_TIME = "overview?period=all"
# The rows of docs/figures.md, and the views that each covers.
VIEWS = {
    "Search, conversations, lessons, care, users, overview": (
        _ALL_TIME,
        "search?q=that+frustrating+work+on+the+login+page",
        "conversations?page=150",
        "lessons",
        "care",
        "users",
    ),
    "The conversation of 2,000 turns": ("conversation?id=long", "conversation?id=long&topic=1"),
    "Threads, a thread, trust": ("threads", "thread?id=f5001", "trust?domain=general"),
}
_REPLY = "I changed **the {}**:\n```python\nretry(limit={})\n```\n" + "The `tests` pass. " * 20
# Notes the frame after the view is painted, and the one after its charts are.
_WATCH = """
window.times = {};
const note = (name) => (times[name] ??= performance.now());
const painted = (name) => requestAnimationFrame(() => setTimeout(note, 0, name));
new MutationObserver(() => {
  if (!document.querySelector("[data-shown]:not([aria-busy])")) return;
  painted("view");
  if (!document.querySelector(".chart:not([data-drawn])")) painted("charts");
}).observe(document, { subtree: true, attributeFilter: ["data-shown", "data-drawn"] });
"""
_CALLS = "performance.getEntriesByType('resource').filter(({ name }) => name.includes('/v1/'))"


class Timing(NamedTuple):
    """Seconds until a view's data arrived, and from then until its first and second paint."""

    data: float
    first: float
    again: float


def fill(memory: Memory) -> None:
    filler.fill(memory, filler.templates(memory.for_user("templates")), SIZE)
    felt = {"label": "frustration", "valence": -0.7, "arousal": 0.7, "gap_type": "correction"}

    def join(writer: Writer) -> None:
        for number in (n for n in range(SIZE - len(filler.NEEDLES)) if n % 4):
            ends = {"source": f"f{number - 1}", "target": f"f{number}", "at": filler.NOW}
            writer.ledger.add_edge(Edge(relation="continues", weight=0.6, **ends, **felt))

    memory._parts.writes.transact([], join)
    turns = []
    for number in range(TURNS):
        subject = filler.SUBJECTS[number // 70]
        said = f"Change step {number} of the {subject}." if number % 5 else filler.ENDINGS[2]
        turns += [said, _REPLY.format(subject, number)]
    filler.import_talks(memory, {"long": turns}, timedelta())
    for rule in filler.rules(200):
        memory.teach(rule)


def seconds(browser: Browser, address: str, token: str, view: str) -> list[float]:
    """Until the data had arrived, and from then until the view and its charts were painted."""
    page, found = browser.new_page(locale="en-GB"), []
    page.add_init_script(f"localStorage.token = '{token}';{_WATCH}")
    page.goto(f"{address}/#/{view}")
    for _ in range(2):
        while "charts" not in (times := page.evaluate("times")):
            page.wait_for_timeout(250)
        assert page.locator("h1").inner_text() not in ("Not found", "This could not be shown")
        data = page.evaluate(f"Math.max(...{_CALLS}.map((call) => call.responseEnd))")
        found += [data, times["view"] - data, times["charts"] - data]
        page.evaluate("times = {}; dispatchEvent(new Event('refresh'))")
    page.close()
    return [ms / 1000 for ms in (*found[:3], found[-1])]


def span(times: Iterable[float]) -> str:
    """Describe the range of some times, to a tenth of a second."""
    listed = sorted(times)
    low = round(listed[0], 1)
    high = round(listed[-1], 1)
    if listed[-1] < 0.1:
        return "under 0.1 s"
    if low == high:
        return f"{high} s"
    return f"{low} to {high} s" if low else f"{high} s at most"


def publish(timings: dict[str, Timing]) -> None:
    rows = [
        (title, span(timings[v].first for v in views), span(timings[v].again for v in views))
        for title, views in VIEWS.items()
    ]
    usual = span(timing.data for view, timing in timings.items() if view != _ALL_TIME)
    all_time = timings[_ALL_TIME].data
    note = f"The data itself took {usual}, and {all_time:.1f} s for an overview of all time."
    header = ("View", "In a new browser profile", "After that")
    figures.publish("explorer", "make bench-explorer", header, rows, note)


def measure(home: str, user: str) -> dict[str, Timing]:
    timings = {}
    token = os.urandom(16).hex()
    variables = os.environ | {"AFFECTGRAPH_HOME": home, "AFFECTGRAPH_TOKEN": token}
    command = [sys.executable, "-m", "affectgraph", "serve", "--port=0", "--no-log", "--user", user]
    with (
        subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            address = next(line for line in server.stderr if "Serving" in line).split()[-1]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            for view in chain(*VIEWS.values()):
                runs = [seconds(browser, address, token, view) for _ in range(ROUNDS + 1)][1:]
                data, shown, charts, again = map(median, zip(*runs, strict=True))
                timings[view] = Timing(data, charts, again)
                print(
                    f"{view}: data {data:.2f} s, then the view {shown:.2f} s and its charts "
                    f"{charts:.2f} s; the second time, all in {again:.2f} s"
                )
        finally:
            server.terminate()
    return timings


def main() -> None:
    sys.stdout.reconfigure(line_buffering=True)
    with scratch_memory("bench", timezone="UTC") as memory:
        fill(memory)
        publish(measure(str(memory.settings.home), memory.user))


if __name__ == "__main__":
    main()
