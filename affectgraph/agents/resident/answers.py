"""Answer the requests of hooks and of MCP servers."""

import logging
import os
from collections.abc import Callable
from contextlib import closing, suppress

from affectgraph import caller
from affectgraph.agents.resident import mcp_calls
from affectgraph.agents.resident.follower import Follower
from affectgraph.agents.resident.mcp_tools import Tools
from affectgraph.agents.resident.memories import Memories
from affectgraph.caller import Caller, Json
from affectgraph.errors import AffectGraphError
from affectgraph.loaders import authors
from affectgraph.loaders.base import blocks_of
from affectgraph.memory import Memory
from affectgraph.memory.warming import warm_up
from affectgraph.settings import load_settings

# How long a request waits for turns that are on their way in, and for the models.
_FOR_A_HOOK, _FOR_A_FIRST_HOOK, _FOR_OTHERS = 1.5, 5, 10


class Answers:
    """Each method works for the caller that its thread is serving."""

    def __init__(self) -> None:
        self.memories = Memories()
        self.follower = Follower(self.memories)
        self.on_first_hook: Callable[[str], None] = lambda _: None
        """Called with a client's name when its first hook arrives."""
        self._clients: set[str] = set()

    def to(self, request: Json) -> Json:
        try:
            if request["do"] == "hook":
                return self._hook(request)
            if request["do"] == "tool":
                return self._tool(request)
            warm_up(self._memory())
            return {}
        except AffectGraphError as error:
            if request["do"] == "hook":
                logging.getLogger("affectgraph").warning("A prompt was not briefed. %s", error)
            return {"error": str(error)}
        except Exception as error:  # the client must get an answer
            logging.getLogger("affectgraph").exception("A request failed.")
            return {"error": f"affectgraph failed: {type(error).__name__}: {error}"}

    def before_command(self) -> None:
        """So that a command sees the turn that a hook has just reported."""
        with suppress(AffectGraphError):
            if watch := self.follower.watch(load_settings()):
                watch.settle(_FOR_OTHERS)

    def after_command(self) -> None:
        """It may have changed the top rules."""
        self.follower.wake()

    def close(self) -> None:
        self.follower.close()
        self.memories.close()

    def _memory(self) -> Memory:
        return self.memories.of(load_settings())

    def _hook(self, request: Json) -> Json:
        """With no `block`, the hook falls back on the top rules."""
        note, served = request["note"], caller.current()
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
        if request["prompt"] and not authors.typed(blocks_of(request["prompt"])):
            return {"block": ""}  # a program wrote it
        first = not request["has_rules"]
        if not watch.is_ready(_FOR_A_FIRST_HOOK if first else _FOR_A_HOOK, may_connect=first):
            return {}
        watch.settle(_FOR_A_HOOK)
        try:
            found = self.memories.of(settings).brief(
                request["prompt"], note["id"], folder, skip=note["given"]
            )
        finally:
            self.follower.wake()
        return {"block": found.prompt, "items": [item.id for item in found.items]}

    def _tool(self, request: Json) -> Json:
        self.before_command()
        tools = Tools(self._memory(), request["client"], request["conversation"])
        result = mcp_calls.call(tools, request["name"], request["arguments"])
        self.after_command()
        return {"result": result, "conversation": tools.hooked}


_alone: list[Answers] = []


def answer_alone(request: Json) -> Json:
    """With no resident, an MCP server keeps the memory open itself, and a hook waits for it."""
    with caller.serving(Caller(request["caller"])):
        if request["do"] != "hook":
            _alone[:] = _alone or [Answers()]
            return _alone[0].to(request)
        with closing(Answers()) as answers:
            found = answers.to(request | {"has_rules": False})
            if watch := answers.follower.watch(load_settings()):
                watch.settle(_FOR_OTHERS)
            return found
