"""Answer the requests of hooks and of MCP servers."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache

from affectgraph import caller
from affectgraph.agents.resident import mcp_calls
from affectgraph.agents.resident.follower import Follower
from affectgraph.agents.resident.mcp_tools import Tools
from affectgraph.agents.resident.memories import Memories, can_serve
from affectgraph.caller import Caller, Json
from affectgraph.errors import AffectGraphError
from affectgraph.loaders import authors
from affectgraph.loaders.json_values import blocks_of
from affectgraph.loaders.usual import skill_path
from affectgraph.memory.warming import warm_up
from affectgraph.memory.wiring import parts_of
from affectgraph.notes.endpoint import reflect_when_idle
from affectgraph.settings import load_settings

_log = logging.getLogger("affectgraph")
# How long a request waits for turns that are on their way in, and for the models.
_HOOK_WAIT, _FIRST_HOOK_WAIT, _COMMAND_WAIT = 1.5, 5, 10


class Responder:
    """Answers requests, each for the caller that its thread is serving."""

    def __init__(self) -> None:
        self.memories = Memories()
        self.follower = Follower(self.memories)
        self.on_first_hook: Callable[[str], None] = lambda _: None
        """Called with a client's name when its first hook arrives."""
        self._clients: set[str] = set()

    def answer(self, request: Json) -> Json:
        """Answer a hook, run a tool, or warm up. A fault is returned as `error`."""
        try:
            if request["do"] == "hook":
                return self._hook(request)
            if request["do"] == "tool":
                return self._tool(request)
            warm_up(self.memories.of(load_settings()))
            return {}
        except AffectGraphError as error:
            if request["do"] == "hook":
                _log.warning("A prompt was not briefed. %s", error)
            return {"error": str(error)}
        except Exception as error:  # the client must get an answer
            _log.exception("A request failed.")
            return {"error": f"affectgraph failed: {type(error).__name__}: {error}"}

    def wait_for_turns(self, *, prompts: bool = False) -> None:
        """Wait until the turns that hooks have reported are stored; with `prompts`, those too."""
        with suppress(AffectGraphError):
            if watch := self.follower.watch(load_settings()):
                if prompts:
                    watch.read_now()
                watch.settle(_COMMAND_WAIT)

    def reflect(self, stopped: threading.Event) -> None:
        """Spend the caller's daily budget for notes, as it is set now. A fault is only logged."""
        try:
            settings = load_settings()
            if can_serve(settings, os.environ, caller.variables()):
                reflect_when_idle(parts_of(self.memories.of(settings)).notes, settings, stopped)
        except AffectGraphError as error:
            _log.warning("No notes were written. %s", error)

    def close(self) -> None:
        """Stop following transcripts, and close the memories."""
        self.follower.close()
        self.memories.close()

    def _hook(self, request: Json) -> Json:
        """Follow the conversation and brief it. With no `block`, the hook uses the top rules."""
        note = request["note"]
        served = caller.current()
        assert served
        folder = request["folder"]
        if os.path.isdir(folder):  # noqa: PTH112 (Path's can raise)
            served.described["folder"] = folder
        settings = load_settings()
        if note["client"] not in self._clients:
            self._clients.add(note["client"])
            self.on_first_hook(note["client"])
        if not (watch := self.follower.watch(settings)):
            return {}
        watch.follow(note["id"], urgent=request["kind"] != "prompt")
        if "prompt" not in request:
            return {}
        if request["prompt"] and not authors.typed_text(blocks_of(request["prompt"])):
            return {"block": ""}  # a program wrote it
        first = not request["has_rules"]
        if not watch.is_ready(_FIRST_HOOK_WAIT if first else _HOOK_WAIT, may_connect=first):
            return {}
        watch.settle(_HOOK_WAIT)
        agreed = settings.ask_for_notes
        can_reflect = skill_path(note["client"]).is_file() if agreed is None else agreed
        try:
            brief = self.memories.of(settings).brief
            found = brief(
                request["prompt"],
                note["id"],
                folder,
                skip=note["given"],
                can_teach=True,
                can_reflect=can_reflect,
            )
        finally:
            self.follower.wake()
        items = [item.id for item in found.items]
        # Even an empty first briefing opens the conversation, so that later ones are sparing.
        return {"block": found.prompt, "items": items or ([] if note["given"] else ["opened"])}

    def _tool(self, request: Json) -> Json:
        self.wait_for_turns(prompts=request["name"] in (*Tools.QUOTING, "reflect"))
        tools = Tools(self.memories.of(load_settings()), request["client"], request["conversation"])
        result = mcp_calls.call(tools, request["name"], request["arguments"])
        self.follower.wake()  # the top rules may have changed
        return {"result": result, "conversation": tools.hooked}


_shared_responder = cache(Responder)


def answer_alone(request: Json) -> Json:
    """Answer in this process. An MCP server keeps the memory open, and a hook waits for it."""
    with caller.serving(Caller(request["caller"])):
        if request["do"] != "hook":
            return _shared_responder().answer(request)
        with closing(Responder()) as answers:
            found = answers.answer(request | {"has_rules": False})
            answers.wait_for_turns()
            return found
