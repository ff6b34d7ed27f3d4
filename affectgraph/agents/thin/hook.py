"""The hook of a coding agent. It notes the conversation, and prints the resident's briefing.

It never waits for the store to start, and never fails: what was saved stands in for a briefing.
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from affectgraph import caller, hook_files
from affectgraph.actions.checks import allowed_in
from affectgraph.actions.git import checkout_of
from affectgraph.agents.thin import calls
from affectgraph.agents.thin.link import Link, locked
from affectgraph.caller import Json
from affectgraph.hook_files import HookFiles, short_hash, store_of
from affectgraph.loaders.projects import is_opted_out, local_path, project_of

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
_LONGEST_INPUT = 64 * 2**20
_KEPT_AT_EACH_END = 5000
_KEPT_PROMPTS = 20
_OUR_OWN = "<affectgraph-advice>"
_LOW_TRUST = "strategy:acknowledge_limitation"
_VERIFY = (
    "No check has passed since the last edit, and {} work has often gone wrong for this user "
    "lately. They need a check to be run, or to be told plainly that the work is unverified."
)
_TIMEOUT, _FIRST_TIMEOUT = 2.5, 6


class HookEvent(NamedTuple):
    """What a client reports, in a form common to all. `client` is its name in the loaders."""

    name: str
    kind: str
    client: str
    conversation: str
    transcript: str | None
    folder: str
    prompt: str
    other_folders: tuple[str, ...] = ()

    @classmethod
    def of(cls, given: Json, client: str | None) -> "HookEvent":
        """Read the JSON that a client passes to its hook."""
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
        if len(prompt) > 2 * _KEPT_AT_EACH_END:
            prompt = f"{prompt[:_KEPT_AT_EACH_END]}\n{prompt[-_KEPT_AT_EACH_END:]}"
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
        """Return whether the client shows its model what the hook prints for this event."""
        return self.kind in (("start",) if self.client == "cursor" else ("prompt", "restart"))

    def output(self, briefing: str) -> Json:
        """Return the JSON that hands the briefing to this client."""
        if self.client == "cursor":
            return {"additional_context": briefing} if briefing else {"continue": True}
        said = {"hookEventName": self.name, "additionalContext": briefing}
        return {"hookSpecificOutput": said} if briefing else {}


def run(alone: Callable[[Json], Json], client: str | None = None, **whose: str | None) -> None:
    """Answer the event on standard input. `alone` answers where there is no resident."""
    given = json.loads(sys.stdin.buffer.read(_LONGEST_INPUT))
    if given.get("hook_event_name") in (*calls.BEFORE, *calls.AFTER):
        conversation = conversation_of(given, **whose)
        output = calls.answer(given, conversation) if conversation.state else {}
    else:
        event = HookEvent.of(given, client)
        link = Link(**whose)
        output = event.output(_briefing(event, link, alone))
        output = _request_to_verify(given, event, link) or output
    if output:
        print(json.dumps(output))


def conversation_of(given: Json, **whose: str | None) -> calls.Conversation:
    """Return the state of an event's conversation, and begin it if no prompt has."""
    link = Link(**whose)
    event = HookEvent.of(given, None)
    conversation = calls.Conversation(
        str(HookFiles(link.home, link.user).folder), event.conversation
    )
    if not (conversation.state or is_opted_out(link.home, event.folder)):
        HookFiles(link.home, link.user).make()
        _begin_turn(event, link)
        return conversation_of(given, **whose)
    return conversation


def _begin_turn(event: HookEvent, link: Link) -> None:
    """Tell the hook around calls where the conversation is, and which checks the prompt lifts."""
    conversation = calls.Conversation(
        str(HookFiles(link.home, link.user).folder), event.conversation
    )
    where = {
        "home": str(link.home),
        "folder": checkout_of(event.folder),
        "project": project_of(event.folder),
    }
    turn = {
        "store": store_of(link.caller["variables"]),
        "allowed": list(allowed_in(event.prompt[:300])),
    }
    conversation.save(conversation.state | where | turn | {"unchecked": []})


def _request_to_verify(given: Json, event: HookEvent, link: Link) -> Json:
    """Make the agent go on, once, if it claims success and a check is due or trust is low."""
    if (
        event.name not in ("Stop", "AfterAgent")
        or given.get("stop_hook_active")
        or event.client == "cursor"
    ):
        return {}
    files = HookFiles(link.home, link.user)
    conversation = calls.Conversation(str(files.folder), event.conversation)
    if not (conversation.state.get("due") or conversation.state.get("unchecked")):
        return {}
    checker, wary = conversation.checker()
    check = checker.unfinished()
    doubted = [name.replace("_", " ") for name in checker.state["unchecked"] if name in wary]
    if _LOW_TRUST in hook_files.read(files.note(event.conversation)).get("given", ()):
        doubted = doubted or checker.state["unchecked"]
    if not (check or doubted) or is_opted_out(link.home, event.folder):
        return {}
    from affectgraph.model.text import advice_block
    from affectgraph.understand.replies import read_reply

    if not read_reply(
        str(given.get("last_assistant_message") or given.get("prompt_response") or "")
    ).done:
        return {}
    due = [name for name in checker.state["due"] if not check or name != check["id"]]
    conversation.save(checker.state | {"unchecked": [], "due": due})
    reason = check["reason"] if check else _VERIFY.format(doubted[0])
    return {
        "decision": "deny" if event.name == "AfterAgent" else "block",
        "reason": advice_block(reason),
    }


def _briefing(event: HookEvent, link: Link, alone: Callable[[Json], Json]) -> str:
    """Update the conversation's note, tell the resident, and return the briefing if any."""
    files = HookFiles(link.home, link.user)
    if event.kind == "sub-agent" or is_opted_out(link.home, event.folder, *event.other_folders):
        return ""
    files.make()
    path = files.note(event.conversation)
    if event.kind == "prompt" and not event.prompt.lstrip().startswith(_OUR_OWN):
        _begin_turn(event, link)
    with locked(path.with_suffix(".lock")):  # a plugin's hook may run beside this one
        note = _updated_note(hook_files.read(path), event)
        note["store"] = store_of(link.caller["variables"])
        hook_files.write(path, note)
        request = {"do": "hook", "note": note, "kind": event.kind, "caller": link.caller}
        request["folder"] = event.folder
        if event.takes_context:
            request["prompt"] = event.prompt
        found = _ask_resident(link, request, files) if link.wanted else alone(request)
        if event.takes_context and "block" not in found:
            from affectgraph.agents.thin.saved import saved_briefing

            found = saved_briefing(files, note, event.folder, event.prompt)
        if found.get("items"):
            hook_files.write(path, note | {"given": note["given"] + found["items"]})
    return str(found.get("block", ""))


def _updated_note(old: Json, event: HookEvent) -> Json:
    """Return the conversation's note after the event.

    `given` holds the ids of what the agent has been told, and `said` the prompts' hashes. One
    compaction may be reported in several ways, so `renewed` is set from it to the next prompt.
    """
    note: Json = {"folder": event.folder, "given": [], "said": [], "transcript": None}
    if all(isinstance(old.get(name), type(note[name])) for name in ("folder", "given", "said")):
        note |= old
    note |= {"id": event.conversation, "client": event.client, "ended": event.kind == "end"}
    note["transcript"] = event.transcript or note["transcript"]
    compacted = event.kind == "compaction"
    if event.kind == "prompt":
        note["said"] = [*note["said"][-_KEPT_PROMPTS:], short_hash(" ".join(event.prompt.split()))]
        compacted = event.client == "gemini-cli" and _was_compacted(note)
    if event.kind == "restart" or (compacted and not note.get("renewed")):
        note |= {"given": [], "renewed": True}
    if event.kind == "prompt":
        note["renewed"] = False
    return note


def _was_compacted(note: Json) -> bool:
    """Return whether Gemini CLI compacted since the last prompt, and move `seen` to the end."""
    new = b""
    with suppress(OSError):
        path = Path(note["transcript"] or "")
        if path.is_file():
            with path.open("rb") as file:
                file.seek(note.get("seen", 0) if note["given"] else path.stat().st_size)
                new = file.read()
                note["seen"] = file.tell()
    return _GEMINI_COMPACTED in new


def _ask_resident(link: Link, request: Json, files: HookFiles) -> Json:
    """Return the resident's answer, if in time. Only a hook with no rules waits for its start."""
    request["has_rules"] = files.has_rules()
    timeout = _TIMEOUT if request["has_rules"] else _FIRST_TIMEOUT
    deadline = time.monotonic() + timeout
    with suppress(OSError):
        for _ in range(2):  # an outdated resident hangs up
            channel = link.send(request, _TIMEOUT)
            if "prompt" not in request or (request["has_rules"] and not link.pid()):
                break
            channel.socket.settimeout(max(0.01, deadline - time.monotonic()))
            if channel.receive():
                channel.socket.settimeout(max(0.01, deadline - time.monotonic()))
                return channel.receive() or {}
    return {}
