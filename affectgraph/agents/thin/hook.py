"""The hook of a coding agent. It notes the conversation, and prints the resident's briefing.

It never waits for the store to start, and never fails: the top rules stand in for a briefing.
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from affectgraph import caller, hook_files
from affectgraph.agents.thin.link import Link, locked
from affectgraph.caller import Json
from affectgraph.hook_files import HookFiles, short_hash, store_of
from affectgraph.loaders.opt_outs import is_opted_out
from affectgraph.loaders.projects import local_path, project_of

_KINDS = {
    **dict.fromkeys(("userpromptsubmit", "beforeagent", "beforesubmitprompt"), "prompt"),
    **dict.fromkeys(("postcompact", "precompact"), "compaction"),
    "sessionstart": "start",
    "sessionend": "end",
}
# Gemini CLI has no event that follows a compaction, but it writes this into the transcript.
_GEMINI_COMPACTED = b'"Got it. Thanks for the additional context!"'
_FROM_A_PERSON = ("user", "human", "typed", "queued", "sdk", "suggestion_accepted")
_ATTACHED = "\n--- Content from referenced files ---"
_LONGEST_INPUT, _EACH_END, _BUDGET, _KEPT_PROMPTS = 64 * 2**20, 5000, 1500, 20
_PATIENCE, _FIRST_PATIENCE = 2.5, 6


class Event(NamedTuple):
    """What a client reports, in the words of none. `client` is its name as loaders give it."""

    name: str
    kind: str
    client: str
    conversation: str
    transcript: str | None
    folder: str
    prompt: str
    other_folders: tuple[str, ...] = ()

    @classmethod
    def of(cls, given: Json, client: str | None) -> "Event":
        name = str(given.get("hook_event_name", ""))
        kind = _KINDS.get(name.lower(), "reply")
        if kind == "start" and given.get("source") in ("compact", "clear"):
            kind = "restart"
        if given.get("agent_id"):  # it comes with the id of the person's conversation
            kind = "sub-agent"
        if kind == "prompt" and (given.get("source") or "user") not in _FROM_A_PERSON:
            kind = "reply"
        if "conversation_id" in given:  # Cursor also runs the hooks of Claude Code
            client = "cursor"
        path = given.get("transcript_path")
        named = [*(given.get("workspace_roots") or ()), given.get("cwd")]
        folder, *others = [local_path(one) for one in named if one] or [str(caller.folder())]
        prompt = str(given.get("prompt") or "").partition(_ATTACHED)[0]
        if len(prompt) > 2 * _EACH_END:
            prompt = f"{prompt[:_EACH_END]}\n{prompt[-_EACH_END:]}"
        return cls(
            name,
            kind,
            client or ("codex" if "turn_id" in given else "claude-code"),
            str(given.get("conversation_id") or given["session_id"]),
            local_path(path) if path else None,
            folder,
            prompt if kind == "prompt" else "",
            tuple(others),
        )

    @property
    def takes_context(self) -> bool:
        return self.kind in (("start",) if self.client == "cursor" else ("prompt", "restart"))

    def output(self, block: str) -> Json:
        if self.client == "cursor":
            return {"additional_context": block} if block else {"continue": True}
        said = {"hookEventName": self.name, "additionalContext": block}
        return {"hookSpecificOutput": said} if block else {}


def run(alone: Callable[[Json], Json], client: str | None = None, **whose: str | None) -> None:
    """Answer the event on standard input. `alone` answers where there is no resident."""
    event = Event.of(json.loads(sys.stdin.buffer.read(_LONGEST_INPUT)), client)
    if output := event.output(_block(event, Link(**whose), alone)):
        print(json.dumps(output))


def _block(event: Event, link: Link, alone: Callable[[Json], Json]) -> str:
    files = HookFiles(link.home, link.user)
    if event.kind == "sub-agent" or is_opted_out(link.home, event.folder, *event.other_folders):
        return ""
    files.make()
    path = files.note(event.conversation)
    with locked(path.with_suffix(".lock")):  # a plugin's hook may run beside this one
        note = _updated(hook_files.read(path), event)
        note["store"] = store_of(link.caller["variables"])
        hook_files.write(path, note)
        request = {"do": "hook", "note": note, "kind": event.kind, "caller": link.caller}
        request["folder"] = event.folder
        if event.takes_context:
            request["prompt"] = event.prompt
        found = _ask(link, request, files) if link.wanted else alone(request)
        if event.takes_context and "block" not in found:
            found = _top_rules(files, note, event.folder)
        if found.get("items"):
            hook_files.write(path, note | {"given": note["given"] + found["items"]})
    return str(found.get("block", ""))


def _updated(old: Json, event: Event) -> Json:
    """`given` holds the ids of what the agent has been told, and `said` the prompts' hashes.

    One compaction may be reported in several ways, so `renewed` is set from it to the next prompt.
    """
    note: Json = {"folder": event.folder, "given": [], "said": [], "transcript": None}
    if all(isinstance(old.get(name), type(note[name])) for name in ("folder", "given", "said")):
        note |= old
    note |= {"id": event.conversation, "client": event.client, "ended": event.kind == "end"}
    note["transcript"], compacted = event.transcript or note["transcript"], False
    if event.kind == "prompt":
        note["said"] = [*note["said"][-_KEPT_PROMPTS:], short_hash(" ".join(event.prompt.split()))]
        compacted = event.client == "gemini-cli" and _was_compacted(note)
    compacted |= event.kind == "compaction"
    if event.kind == "restart" or (compacted and not note.get("renewed")):
        note |= {"given": [], "renewed": True}
    if event.kind == "prompt":
        note["renewed"] = False
    return note


def _was_compacted(note: Json) -> bool:
    """Return whether Gemini CLI compacted since the last prompt, and move `seen` to the end."""
    new = b""
    with suppress(OSError):
        if (path := Path(note["transcript"] or "")).is_file():
            with path.open("rb") as file:
                file.seek(note.get("seen", 0) if note["given"] else path.stat().st_size)
                new, note["seen"] = file.read(), file.tell()
    return _GEMINI_COMPACTED in new


def _ask(link: Link, request: Json, files: HookFiles) -> Json:
    """Only a hook that has no rules to fall back on waits for a resident that is starting."""
    request["has_rules"] = files.has_rules()
    patience = _PATIENCE if request["has_rules"] else _FIRST_PATIENCE
    deadline = time.monotonic() + patience
    with suppress(OSError):
        for _ in range(2):  # an outdated resident hangs up
            line = link.send(request, _PATIENCE)
            if "prompt" not in request or (request["has_rules"] and not link.pid()):
                break
            line.socket.settimeout(max(0.01, deadline - time.monotonic()))
            if line.receive():
                line.socket.settimeout(max(0.01, deadline - time.monotonic()))
                return line.receive() or {}
    return {}


def _top_rules(files: HookFiles, note: Json, folder: str) -> Json:
    from affectgraph.loaders.known_projects import KnownProjects
    from affectgraph.model.scenarios import KnownProject
    from affectgraph.model.text import ADVICE_CLOSE, ADVICE_OPEN

    kept = hook_files.read(files.rules)
    if not files.has_rules() or kept["store"] != note["store"]:
        return {}
    lines, items = [ADVICE_OPEN, ADVICE_CLOSE], []
    known = KnownProjects(
        {name: KnownProject(**one) for name, one in kept.get("known", {}).items()}
    )
    for name in kept["projects"].get(known.resolve(project_of(folder)), kept["projects"][""]):
        line = f"- {kept['rules'][name]}"
        if name not in note["given"] and len("\n".join([*lines, line])) <= _BUDGET:
            lines.insert(-1, line)
            items.append(name)
    return {"block": "\n".join(lines), "items": items} if items else {}
