"""Time the hook before a tool call, with nothing running: `python benchmarks/call_hook.py`."""

import compileall
import json
import subprocess
import sys
from pathlib import Path

import figures
from timing import medians

import affectgraph
from affectgraph.agents.clients.setups import ClientSetup
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.graph.local import local_server
from affectgraph.hook_files import HookFiles

CHECKS = 200
CALLS = {
    "a command that no check names": ("Bash", {"command": "ls -la src | head"}),
    "a command that must be parsed": ("Bash", {"command": "git status && git grep task198 | head"}),
    "a command that is stopped": ("Bash", {"command": "git task198 --now"}),
    "an edit": ("Edit", {"file_path": "src/a.py", "old_string": "a", "new_string": "b"}),
}


def _check(number: int) -> dict[str, str]:
    name = f"task{number}"
    forms = {"commands": f"git {name}"}, {"commands": f"{name} --all"}, {"paths": name}
    return (*forms, {"adds": name})[(number + 2) % 4]


def _times(command: list[str], folder: Path) -> dict[str, float]:
    """Return each call's time, as a multiple of a bare Python start."""

    def hook(tool: str, arguments: dict) -> bytes:
        given = {"hook_event_name": "PreToolUse", "session_id": "talk", "cwd": str(folder)}
        given |= {"tool_name": tool, "tool_input": arguments}
        done = subprocess.run(command, input=json.dumps(given).encode(), capture_output=True)
        assert not done.stderr, done.stderr
        return done.stdout

    calls = {name: lambda _, call=call: hook(*call) for name, call in CALLS.items()}
    calls["bare"] = lambda _: subprocess.run([sys.executable, "-c", "pass"], capture_output=True)
    found = medians(calls, rounds=40, warm_up=3)
    stopped = [name for name in CALLS if calls[name](0)]
    return {name: found[name] / found["bare"] for name in CALLS} | {"stops": len(stopped)}


def main() -> None:
    compileall.compile_dir(Path(affectgraph.__file__).parent, quiet=1)
    with scratch_memory("me") as memory:
        home = memory.settings.home
        files = HookFiles(home, memory.user)
        files.make()
        flags = ("--home", str(home), "--user", memory.user)
        command = ClientSetup("claude-code", Path(), flags, files=files.folder).call_hook
        lessons = [memory.teach(f"Never run task{number}.") for number in range(CHECKS)]
        without = _times(command, home)
        for number, lesson in enumerate(lessons):
            memory.set_check(lesson.id, _check(number))
        assert sum(bool(one.check) for one in memory.lessons(limit=1000)) == CHECKS
        local_server(memory.settings).stop()
        found = _times(command, home)
    assert (without["stops"], found["stops"]) == (0, 1)
    rows = [(name, f"{without[name]:.1f}", f"{found[name]:.1f}") for name in CALLS]
    header = ("Before", "With no check", f"With {CHECKS} checks")
    figures.publish("call-hook", "python benchmarks/call_hook.py", header, rows)


if __name__ == "__main__":
    main()
