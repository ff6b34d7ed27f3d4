"""What a person at a terminal, or a coding agent, waits for: a command, a hook, and their memory.

`make bench` runs it on its own store. Alone, it fills one with 10,000 scenarios.
"""

import compileall
import json
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import figures
import filler
import psutil
from timing import medians

import affectgraph
from affectgraph import Memory
from affectgraph.agents.thin.link import Link
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.graph.local import local_server
from affectgraph.hook_files import HookFiles, read

_PROGRAM = str(Path(sys.executable).with_name("affectgraph"))
_BARE = [sys.executable, "-c", "pass"]
_ROUNDS = 25


def _run(command: list[str], variables: dict[str, str] | None = None, given: str = "") -> str:
    return subprocess.check_output(
        command, env=variables, input=given, text=True, stderr=subprocess.PIPE
    )


def start_up() -> float:
    """Return the time of `--help`, as a multiple of a bare Python start."""
    # pip compiles what it installs, but not an editable install such as this one.
    compileall.compile_dir(Path(affectgraph.__file__).parent, quiet=1)
    calls = {"bare": lambda _: _run(_BARE), "help": lambda _: _run([_PROGRAM, "--help"])}
    found = medians(calls, rounds=15, warm_up=3)
    return found["help"] / found["bare"]


class Talk:
    """A conversation of Claude Code's that has come to `turns` prompts."""

    def __init__(self, memory: Memory, variables: dict[str, str], name: str, turns: int) -> None:
        self.name, self.variables, self.turns = name, variables, 0
        self.path = memory.settings.home / f"{name}.jsonl"
        self._mark = HookFiles(memory.settings.home, memory.user).note(name).with_suffix(".read")
        for left in range(turns, 0, -1):
            self.append(datetime.now(UTC) - timedelta(seconds=20 * left))
        if turns:
            self.stored()

    @property
    def prompt(self) -> str:
        forms = ("Now add a test for the {}.", "Tidy up the {}.", "The {} is still broken.")
        subject = filler.SUBJECTS[self.turns // 3 % len(filler.SUBJECTS)]
        return f"{forms[self.turns % 3].format(subject)} That is step {self.turns} of {self.name}."

    def append(self, at: datetime) -> None:
        common = {"sessionId": self.name, "timestamp": at.isoformat(), "cwd": "/shop"}
        with self.path.open("a") as file:
            for role, text in (("user", self.prompt), ("assistant", "I have done that.")):
                own = {"type": role, "uuid": f"{self.name}-{self.turns}-{role}"}
                record = common | own | {"message": {"role": role, "content": text}}
                print(json.dumps(record), file=file)
        self.turns += 1

    def hook(self, event: str) -> str:
        given = {"session_id": self.name, "transcript_path": str(self.path), "cwd": "/shop"}
        given |= {"hook_event_name": event, "prompt": self.prompt}
        command = [sys.executable, "-P", "-m", "affectgraph", "hook"]
        return _run(command, self.variables, json.dumps(given))

    def stored(self) -> None:
        self.hook("Stop")
        while read(self._mark).get("stamp", [0])[0] != self.path.stat().st_size:
            time.sleep(0.002)


def _hooks(memory: Memory, variables: dict[str, str]) -> dict[str, float]:
    """Return the hooks' times, as multiples of a bare Python start.

    Each conversation grows by a turn a round, and passes its named length half-way.
    """
    warming = Talk(memory, variables, "warming", 1)
    for _ in range(60):
        warming.hook("UserPromptSubmit")
        warming.append(datetime.now(UTC))
        warming.stored()
    talks = [Talk(memory, variables, f"turn {n}", n - _ROUNDS // 2) for n in (20, 2000)]
    times: dict[str, list[float]] = defaultdict(list)

    def timed(name: str, call, *arguments: object) -> object:
        time.sleep(0.2)  # the resident finishes what the last call left it
        start, found = time.perf_counter(), call(*arguments)
        times[name].append(1000 * (time.perf_counter() - start))
        return found

    for number in range(_ROUNDS):
        timed("a bare Python", _run, _BARE)
        first = Talk(memory, variables, f"first {number}", 0)
        assert "additionalContext" in timed("hook, first prompt", first.hook, "UserPromptSubmit")
        for talk in talks:
            timed(f"hook, {talk.name}", talk.hook, "UserPromptSubmit")
            talk.append(datetime.now(UTC))
            timed(f"until it is stored, {talk.name}", talk.stored)
    found = {name: statistics.median(some) for name, some in times.items()}
    return {name: ms / found["a bare Python"] for name, ms in found.items()}


def _three_clients(link: Link, variables: dict[str, str]) -> str:
    """Describe the memory that three MCP clients and their resident take."""
    call = {"id": 1, "method": "tools/call", "params": {"name": "recall"}}
    call["params"]["arguments"] = {"query": "that painful bug session"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    servers = [subprocess.Popen([_PROGRAM, "mcp"], env=variables, **pipes) for _ in range(3)]
    for server in servers:
        print(json.dumps(call), file=server.stdin, flush=True)
    assert not any(json.loads(s.stdout.readline())["result"]["isError"] for s in servers)
    pids = [link.pid(), *(server.pid for server in servers)]
    resident, *thin = (psutil.Process(pid).memory_info().rss >> 20 for pid in pids)
    for server in servers:
        server.communicate()
    return (
        f"Three MCP clients at once took {max(thin)} MB each, beside one resident of {resident} MB."
    )


def measure(memory: Memory, help_ratio: float) -> None:
    """Time commands and hooks. The server has just been restarted when this returns."""
    link = Link(str(memory.settings.home), memory.user)
    variables = {k: v for k, v in os.environ.items() if not k.startswith("AFFECTGRAPH_NEO4J")}
    variables |= {"AFFECTGRAPH_HOME": str(link.home), "AFFECTGRAPH_USER": link.user}
    questions = filler.questions()

    def recall(number: int) -> None:
        assert _run([_PROGRAM, "recall", questions[number % len(questions)][0]], variables)

    found = medians({"bare": lambda _: _run(_BARE), "up": recall}, rounds=32, warm_up=96)
    for rule in filler.rules(50):
        memory.teach(rule)
    hooks = _hooks(memory, variables)
    clients = _three_clients(link, variables)
    link.stop()
    alone = medians({"": recall}, rounds=1, warm_up=0)[""]
    link.stop()
    down = medians({"": recall}, rounds=1, warm_up=0, before=local_server(memory.settings).stop)[""]
    link.stop()
    ratios = {
        "`affectgraph recall`": found["up"] / found["bare"],
        "The hook, at a first prompt": hooks["hook, first prompt"],
        "The hook, at turn 20": hooks["hook, turn 20"],
        "The hook, at turn 2,000": hooks["hook, turn 2000"],
        "Until a reply is stored, at turn 20": hooks["until it is stored, turn 20"],
        "Until a reply is stored, at turn 2,000": hooks["until it is stored, turn 2000"],
        "`affectgraph --help`": help_ratio,
    }
    rows = [(title, f"{ratio:.1f}") for title, ratio in ratios.items()]
    note = (
        f"A bare Python started in {found['bare']:.0f} ms. {clients} A `recall` takes "
        f"{alone / 1000:.0f} s if the resident must start, "
        f"and {down / 1000:.0f} s if Neo4j must too."
    )
    header = ("What", "Times a bare Python start")
    figures.publish("commands", "python benchmarks/commands.py", header, rows, note)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    ratio_of_help = start_up()
    with scratch_memory("10k", timezone="UTC") as store:
        originals = filler.templates(store.for_user("templates"))
        measure(filler.fill(store, originals, 10_000), ratio_of_help)
