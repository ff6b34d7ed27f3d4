"""Tell whether a hook stores the turn that a model passes to `observe`."""

import time
from contextlib import suppress

from affectgraph import caller, hook_files
from affectgraph.errors import NotFoundError
from affectgraph.hook_files import HookFiles, short_hash, store_of
from affectgraph.loaders.projects import project_of
from affectgraph.memory import Memory
from affectgraph.model.events import Event
from affectgraph.model.results import Update

_LIVE_SECONDS = 6 * 3600
_MOST_CONVERSATIONS = 8
_DISTINCTIVE_LENGTH = 30


def stored_by_hook(
    memory: Memory, client: str, known: str | None, role: str, text: str
) -> Update | None:
    """Return the turn's ids if a hook stores it, or else None.

    One does if this client has a hook in this project, or if a hook has seen these very words.
    `client` is the name that it gave MCP, and `known` the conversation that an earlier call found.
    """
    words = " ".join(text.split())
    here = project_of(str(caller.folder()))
    running = None
    for note in _recent_notes(HookFiles(memory.settings.home, memory.user)):
        is_here = project_of(note["folder"]) == here
        is_ours = note["id"] == known or (is_here and _is_client(client, note["client"]))
        if is_ours and not note["ended"]:
            running = running or Update(event_id="", scenario_id=note["id"], new=False)
        if is_here or is_ours or len(words) >= _DISTINCTIVE_LENGTH:
            event = _find_event(memory, note["id"], role, words)
            if event or (role == "user" and short_hash(words) in note["said"]):
                return Update(event_id=event.id if event else "", scenario_id=note["id"], new=False)
    return running


def _is_client(name: str, client: str) -> bool:
    """Return whether an MCP name is that client's. Claude Desktop, "claude-ai", has no hook."""
    return name.lower().startswith(client.removesuffix("-cli"))


def _recent_notes(files: HookFiles) -> list[hook_files.Json]:
    times = {}
    for path in files.notes.glob("*.json"):
        with suppress(OSError):
            times[path] = path.stat().st_mtime
    recent = [path for path, at in times.items() if time.time() - at < _LIVE_SECONDS]
    recent.sort(key=times.__getitem__)
    notes = map(hook_files.read, reversed(recent))
    store = store_of(caller.variables())
    return [n for n in notes if n.get("store") == store and n["transcript"]][:_MOST_CONVERSATIONS]


def _find_event(memory: Memory, scenario: str, role: str, words: str) -> Event | None:
    with suppress(NotFoundError):
        for event in reversed(memory.scenario(scenario).events):
            if event.role == role and " ".join(event.text.split()) == words:
                return event
    return None
