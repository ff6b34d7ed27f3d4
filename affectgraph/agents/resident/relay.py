"""Run a command in the resident, with a thin client's terminal as its own."""

import io
import queue
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from affectgraph import caller
from affectgraph.agents.thin.link import Line
from affectgraph.caller import Caller, Json

Command = Callable[[Sequence[str]], int]
"""Takes the arguments, and returns the exit code."""

_BLOCK = 2**16


class _Routed:
    """A standard stream: the caller's in a thread that serves one, and else the resident's log."""

    def __init__(self, name: str) -> None:
        self._name, self._own = name, getattr(sys, name)

    def __getattr__(self, attribute: str) -> Any:
        streams = served.streams if (served := caller.current()) else {}
        return getattr(streams.get(self._name, self._own), attribute)

    def __iter__(self) -> Any:
        return self.__getattr__("__iter__")()


def route_streams() -> None:
    for name in ("stdin", "stdout", "stderr"):
        setattr(sys, name, _Routed(name))


class _Output(io.TextIOBase):
    """Text is sent at a flush. What is for a caller who has gone is dropped."""

    encoding = "utf-8"

    def __init__(self, line: Line, name: str, about: Json) -> None:
        self._line, self._name, self._held = line, name, queue.SimpleQueue[str]()
        self._is_terminal, self.encoding = bool(about["terminal"]), about["encoding"]

    def isatty(self) -> bool:
        return self._is_terminal

    def write(self, text: str) -> int:
        self._held.put("" + text)  # bytes are refused, which is how typer knows a text stream
        if "\n" in text:
            self.flush()
        return len(text)

    def flush(self) -> None:
        parts = []
        with suppress(queue.Empty):
            while True:
                parts.append(self._held.get_nowait())
        with suppress(OSError):
            if parts:
                self._line.send({"write": "".join(parts), "to": self._name})


class _Input(io.RawIOBase):
    """The caller's input is read only when the command asks for some."""

    def __init__(self, line: Line, served: Caller) -> None:
        self.line, self._served, self._gone = line, served, False
        self._arrived = queue.SimpleQueue[bytes]()
        threading.Thread(target=self._listen, name="listener", daemon=True).start()

    def _listen(self) -> None:
        with suppress(OSError, ValueError):
            while message := self.line.receive():
                self._served.interrupted |= "interrupt" in message
                self._arrived.put(message.get("input", "").encode("latin-1"))
        self._served.interrupted = self._gone = True
        self._arrived.put(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        caller.stop_if_interrupted()
        if self._gone:
            raise KeyboardInterrupt
        self.line.send({"read": min(len(buffer), _BLOCK)})
        data = self._arrived.get()
        caller.stop_if_interrupted()
        buffer[: len(data)] = data
        return len(data)


def run(line: Line, request: Json, served: Caller, command: Command) -> None:
    about = request["streams"]
    source = io.BufferedReader(_Input(line, served), _BLOCK)
    outputs: Json = {name: _Output(line, name, about[name]) for name in ("stdout", "stderr")}
    served.streams = outputs | {"stdin": io.TextIOWrapper(source, about["stdin"]["encoding"])}
    served.browse = lambda address: line.send({"browse": address})
    try:
        code = command(request["arguments"])
    except KeyboardInterrupt:
        code = 130
    except Exception:
        traceback.print_exc()
        code = 1
    for output in outputs.values():
        output.flush()
    line.send({"exit": code})
