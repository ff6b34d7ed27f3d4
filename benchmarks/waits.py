"""How long each feature keeps someone waiting, through each interface: `make bench-waits DATA=...`.

One user has all of the data folder's `people` and `sessions`, and another has every tenth of those
conversations. `--home FOLDER` keeps the store for a later run, and `--only TEXT` picks rows.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import figures
import filler
import httpx
import people
import real
from timing import medians

from affectgraph import Memory, RemoteMemory
from affectgraph.agents.thin.link import Link
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.memory.wiring import parts_of

SIZES = {"a tenth": 10, "all": 1}
ROUNDS, WARM_UP = 5, 2
PROGRAM = [sys.executable, "-m", "affectgraph"]
TOKEN = os.urandom(16).hex()
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
Calls = dict[str, Callable[[int], object]]
_numbers = count(int(time.time()))


def fill(memory: Memory, data: Path, every: int) -> None:
    """Import one in `every` conversations, and print how long that took."""
    with ExitStack() as stack:
        talks = [
            one | {"id": f"{person.name}-{one['id']}"}
            for person in sorted(data.glob("people/q*"))
            for one in real.episodes(data, person.name)
        ]
        folders = (real.sessions(data, person.name) for person in sorted(data.glob("sessions/t*")))
        files = [f for one in folders for f in sorted(stack.enter_context(one).rglob("*.json*"))]
        paths = [stack.enter_context(people.as_file(talks[::every])), *files[::every]]
        start = time.perf_counter()
        report = memory.import_files(paths)
    print(f"{memory.user}: {report.events:,} events in {time.perf_counter() - start:.0f} s")


def said() -> str:
    """Return a message that no model has read yet."""
    number = next(_numbers)
    return f"The {filler.SUBJECTS[number % 20]} is still broken after change {number % 9973}."


def query() -> str:
    return f"that frustrating work on the {said().removeprefix('The ').replace(' is still', '')}"


class Sample:
    """A project and some old conversations of a memory, for the calls to name."""

    def __init__(self, memory: Memory) -> None:
        self.project = max(memory.projects(), key=lambda one: one.scenarios).name
        listed = memory.scenarios(limit=10_000)
        self.now = listed[len(listed) // 10].last_at
        older = (memory.scenario(one.id) for one in listed[len(listed) // 2 :][:60])
        self.old = [one for one in older if any(m.whose == "user" for m in one.emotions)]

    def scenario(self, number: int) -> str:
        return self.old[number % len(self.old)].id

    def felt(self, number: int) -> str:
        return next(
            m.event_id for m in self.old[number % len(self.old)].emotions if m.whose == "user"
        )


def in_python(memory: Memory, sample: Sample) -> Calls:
    def after_a_rule(_: int) -> None:
        memory.observe(f"From now on, always run check {next(_numbers)} first.", scenario="rules")
        memory.brief(said())

    def erase_a_message(_: int) -> None:
        memory.forget("erased", memory.observe(said(), scenario="erased").event_id)

    def correct(number: int) -> None:
        memory.correct(sample.scenario(number), event=sample.felt(number), label="anger")

    return {
        "`recall`": lambda _: memory.recall(query()),
        "`recall` in a project": lambda _: memory.recall(query(), project=sample.project),
        "`recall` of a fix": lambda _: memory.recall(f"how did we fix it when {said()}"),
        "`brief`": lambda _: memory.brief(said(), "live", sample.project),
        "`observe`": lambda _: memory.observe(said(), scenario="live"),
        "`observe` of a new rule, then `brief`": after_a_rule,
        "`teach`": lambda _: memory.teach(f"Never touch table {next(_numbers)}."),
        "`lessons`": lambda _: memory.lessons(),
        "`scenario`": lambda n: memory.scenario(sample.scenario(n)),
        "`thread`": lambda n: memory.thread(sample.scenario(n)),
        "`why`": lambda n: memory.why(sample.scenario(n)),
        "`digest`": lambda _: memory.digest(now=sample.now),
        "`handover`": lambda _: memory.handover(sample.project),
        "`known_error`": lambda _: memory.known_error("zsh: no matches found: *.ts"),
        "`standing`": lambda _: memory.standing(now=sample.now),
        "`reflection`": lambda _: memory.reflection(),
        "`correct` of an old feeling": correct,
        "`observe`, then `forget` of it": erase_a_message,
    }


@contextmanager
def by_programs(memory: Memory, sample: Sample) -> Iterator[Calls]:
    """Give the calls of the command line, a hook, MCP, HTTP and the page."""
    home = str(memory.settings.home)
    variables = os.environ | {"AFFECTGRAPH_HOME": home, "AFFECTGRAPH_USER": memory.user}
    variables["AFFECTGRAPH_TOKEN"] = TOKEN

    def run(*arguments: str, given: str = "") -> None:
        subprocess.run([*PROGRAM, *arguments], env=variables, input=given, **quietly)

    def hook(_: int) -> None:
        given = {"session_id": f"s{next(_numbers)}", "cwd": home, "prompt": said()}
        run("hook", given=json.dumps(given | {"hook_event_name": "UserPromptSubmit"}))

    def tool(name: str, **arguments: str) -> None:
        call = {"id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        print(json.dumps(call), file=mcp.stdin, flush=True)
        assert not json.loads(mcp.stdout.readline())["result"]["isError"]

    def page(route: str, **body: object) -> None:
        browser.post(f"/v1/explorer/{route}", json=body).raise_for_status()

    quietly = {"text": True, "capture_output": True, "check": True}
    serve = [*PROGRAM, "serve", "--port=0", "--no-log"]
    with ExitStack() as stack:
        stack.callback(Link(home, memory.user).stop)
        run("start")
        mcp = stack.enter_context(subprocess.Popen([*PROGRAM, "mcp"], env=variables, **PIPES))
        server = subprocess.Popen(serve, env=variables, stderr=subprocess.PIPE, text=True)
        stack.enter_context(server)
        stack.callback(server.terminate)
        address = next(line for line in server.stderr if "Serving" in line).split()[-1]
        remote = stack.enter_context(RemoteMemory(address, TOKEN, memory.user))
        headers, user = {"Authorization": f"Bearer {TOKEN}"}, {"user": memory.user}
        browser = httpx.Client(base_url=address, headers=headers, params=user, timeout=120)
        yield {
            "Command: `recall`": lambda _: run("recall", query(), "--min-score=0"),
            "Command: `lessons`": lambda _: run("lessons"),
            "Command: `show`": lambda n: run("show", sample.scenario(n)),
            "Command: `projects`": lambda _: run("projects"),
            "Command: `stats`": lambda _: run("stats"),
            "Hook: a first prompt": hook,
            "MCP: `recall`": lambda _: tool("recall", query=query()),
            "MCP: `brief`": lambda _: tool("brief", text=said()),
            "HTTP: `recall`": lambda _: remote.recall(query()),
            "HTTP: `brief`": lambda _: remote.brief(said(), "remote"),
            "HTTP: `observe`": lambda _: remote.observe(said(), scenario="remote"),
            "Page: the conversations": lambda _: page("listing"),
            "Page: a conversation": lambda n: page("conversation", scenario=sample.scenario(n)),
            "Page: the overview's chart": lambda _: page("tones"),
            "Page: the threads": lambda _: page("threads", offset=0, limit=20),
            "Page: the review": lambda _: page("review"),
        }


def measure(memories: list[Memory], only: str) -> dict[str, list[float]]:
    """Return each call's median milliseconds in each memory, without the work left behind.

    Erasing comes last, since it starts a purge of the whole store.
    """
    samples, found = list(map(Sample, memories)), defaultdict(list)

    def time_one(memory: Memory, name: str, call: Callable[[int], object]) -> None:
        if only in name:
            found[name] += medians(
                {name: call}, ROUNDS, WARM_UP, parts_of(memory).catch_up
            ).values()

    for memory, sample in zip(memories, samples, strict=True):
        with by_programs(memory, sample) as calls:
            for name, call in calls.items():
                time_one(memory, name, call)
    each = list(map(in_python, memories, samples))
    for name in each[0]:
        for memory, calls in zip(memories, each, strict=True):
            time_one(memory, name, calls[name])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--only", default="")
    arguments = parser.parse_args()
    figures.require_full_run(not arguments.only, "every row")
    with Memory(home=arguments.home) if arguments.home else scratch_memory("bench") as store:
        memories = [store.for_user(name) for name in SIZES]
        for memory in (one for one in memories if not one.scenarios(limit=1)):
            fill(memory, arguments.data, SIZES[memory.user])
        found = measure(memories, arguments.only)
        header = ["Call", *(f"{len(m.scenarios(limit=10_000)):,} conversations" for m in memories)]
    rows = [(name, *(f"{ms:,.0f} ms" for ms in own)) for name, own in found.items()]
    figures.publish("waits", "make bench-waits DATA=FOLDER", header, rows)


if __name__ == "__main__":
    main()
