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


def start_up() -> None:
    # pip compiles what it installs, but not an editable install such as this one.
    compileall.compile_dir(Path(affectgraph.__file__).parent, quiet=1)
    calls = {"bare": lambda _: _run(_BARE), "help": lambda _: _run([_PROGRAM, "--help"])}
    found = medians(calls, rounds=15, warm_up=3)
    print(f"--help: {found['help']:.0f} ms, {found['help'] / found['bare']:.1f} x a bare Python")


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


def _hooks(memory: Memory, variables: dict[str, str]) -> None:
    """Each conversation grows by a turn a round, and passes its named length half-way."""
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
    for name, ms in found.items():
        print(f"{name}: {ms:.0f} ms, {ms / found['a bare Python']:.1f} x a bare Python")


def _three_clients(link: Link, variables: dict[str, str]) -> None:
    call = {"id": 1, "method": "tools/call", "params": {"name": "recall"}}
    call["params"]["arguments"] = {"query": "that painful bug session"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    servers = [subprocess.Popen([_PROGRAM, "mcp"], env=variables, **pipes) for _ in range(3)]
    for server in servers:
        print(json.dumps(call), file=server.stdin, flush=True)
    assert not any(json.loads(s.stdout.readline())["result"]["isError"] for s in servers)
    pids = [link.pid(), *(server.pid for server in servers)]
    resident, *thin = (psutil.Process(pid).memory_info().rss >> 20 for pid in pids)
    print(f"three MCP clients at once: one resident of {resident} MB, and {thin} MB")
    for server in servers:
        server.communicate()


def measure(memory: Memory) -> None:
    """It ends with a server that has just started."""
    link = Link(str(memory.settings.home), memory.user)
    variables = {k: v for k, v in os.environ.items() if not k.startswith("AFFECTGRAPH_NEO4J")}
    variables |= {"AFFECTGRAPH_HOME": str(link.home), "AFFECTGRAPH_USER": link.user}
    questions = filler.questions()

    def recall(number: int) -> None:
        assert _run([_PROGRAM, "recall", questions[number % len(questions)][0]], variables)

    found = medians({"bare": lambda _: _run(_BARE), "up": recall}, rounds=32, warm_up=96)
    print(f"recall: {found['up']:.0f} ms, {found['up'] / found['bare']:.1f} x a bare Python")
    for rule in filler.rules(50):
        memory.teach(rule)
    _hooks(memory, variables)
    _three_clients(link, variables)
    link.stop()
    alone = medians({"": recall}, rounds=1, warm_up=0)[""]
    link.stop()
    down = medians({"": recall}, rounds=1, warm_up=0, before=local_server(memory.settings).stop)[""]
    link.stop()
    print(
        f"recall: {alone / 1000:.0f} s if the resident must start, {down / 1000:.0f} s with Neo4j"
    )


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    start_up()
    with scratch_memory("10k", timezone="UTC") as store:
        measure(filler.fill(store, filler.templates(store.for_user("templates")), 10_000))
