"""The Claude Code hook. It leaves a request for the worker and reads the worker's last advice, so
it loads no model and never waits for Neo4j."""

import json
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from affectgraph.graph.local.launch import detached
from affectgraph.sessions.mailbox import Mailbox

_EVENTS = ("UserPromptSubmit", "Stop", "SessionEnd")
_ADDS_CONTEXT = ("UserPromptSubmit", "SessionStart")
_FRESH_SECONDS = 6 * 3600
_LONGEST_INPUT = 64 * 2**20


def settings_to_add(user: str | None) -> dict[str, Any]:
    """It names this Python, since Claude Code's PATH may not hold the environment."""
    words = [Path(sys.executable).as_posix(), "-P", "-m", "affectgraph", "hook"]
    command = shlex.join([*words, *(["--user", user] if user else [])])
    entry = [{"hooks": [{"type": "command", "command": command, "timeout": 10}]}]
    return {"hooks": dict.fromkeys(_EVENTS, entry)}


def answer(stream: IO[bytes], user: str | None) -> str:
    """What to print. A fault goes to stderr, which Claude Code ignores after a zero exit."""
    try:
        return _answer(json.loads(stream.read(_LONGEST_INPUT)), user)
    except Exception as error:
        print(f"affectgraph hook: {error!a:.300}", file=sys.stderr)
        return ""


def _answer(event: dict[str, Any], user: str | None) -> str:
    from affectgraph.settings import load_settings

    settings = load_settings(user=user)
    mailbox, session = Mailbox(settings.home, settings.user), str(event["session_id"])
    transcript = Path(event["transcript_path"]).expanduser().absolute()
    mailbox.write(mailbox.request(session), json.dumps([session, str(transcript)]))
    _ensure_worker(mailbox, settings.user)

    name, advice = event.get("hook_event_name"), mailbox.advice(session)
    if name not in _ADDS_CONTEXT or not advice.is_file():
        return ""
    block = advice.read_text("utf-8")
    if not block or time.time() - advice.stat().st_mtime > _FRESH_SECONDS:
        return ""
    return json.dumps({"hookSpecificOutput": {"hookEventName": name, "additionalContext": block}})


def _ensure_worker(mailbox: Mailbox, user: str) -> None:
    try:
        with FileLock(mailbox.lock, timeout=0):
            pass
    except Timeout:
        return
    # -P keeps the project's own files, in the working folder, off the import path.
    command = [sys.executable, "-P", "-m", "affectgraph.serve.hook_worker", user]
    with (mailbox.folder / "worker.log").open("ab") as log:
        subprocess.Popen(command, stdout=log, stderr=log, **detached())
