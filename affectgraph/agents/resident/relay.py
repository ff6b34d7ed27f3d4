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
from affectgraph.agents.thin.link import Channel
from affectgraph.caller import Caller, Json

Command = Callable[[Sequence[str]], int]
"""Takes the arguments, and returns the exit code."""

_BLOCK = 2**16


class _RoutedStream:
    """A standard stream: the caller's in a thread that serves one, and else the resident's log."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._own = getattr(sys, name)

    def __getattr__(self, attribute: str) -> Any:
        streams = served.streams if (served := caller.current()) else {}
        return getattr(streams.get(self._name, self._own), attribute)

    def __iter__(self) -> Any:
        return self.__getattr__("__iter__")()


def route_streams() -> None:
    """Replace the standard streams with ones that follow each thread's caller."""
    for name in ("stdin", "stdout", "stderr"):
        setattr(sys, name, _RoutedStream(name))


class _CallerOutput(io.TextIOBase):
    """The caller's output stream. Text is sent at a flush, and dropped if the caller has gone."""

    encoding = "utf-8"

    def __init__(self, channel: Channel, name: str, about: Json) -> None:
        self._channel = channel
        self._name = name
        self._held = queue.SimpleQueue[str]()
        self._is_terminal = bool(about["terminal"])
        self.encoding = about["encoding"]

    def isatty(self) -> bool:
        return self._is_terminal

    def write(self, text: str) -> int:
        """Hold the text, and send it at the end of a line."""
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
                self._channel.send({"write": "".join(parts), "to": self._name})


class _CallerInput(io.RawIOBase):
    """The caller's input, which is read only when the command asks for some."""

    def __init__(self, channel: Channel, served: Caller, *, is_terminal: bool) -> None:
        self.channel = channel
        self._is_terminal = is_terminal
        self._served = served
        self._gone = False
        self._arrived = queue.SimpleQueue[bytes]()
        threading.Thread(target=self._listen, name="listener", daemon=True).start()

    def _listen(self) -> None:
        """Receive the caller's input and Ctrl-C, until it hangs up."""
        with suppress(OSError, ValueError):
            while message := self.channel.receive():
                self._served.interrupted |= "interrupt" in message
                self._arrived.put(message.get("input", "").encode("latin-1"))
        self._served.interrupted = self._gone = True
        self._arrived.put(b"")

    def isatty(self) -> bool:
        return self._is_terminal

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._ask({"read": min(len(buffer), _BLOCK)})
        buffer[: len(data)] = data
        return len(data)

    def read_key(self) -> str:
        """Have the caller read one key from its terminal."""
        return self._ask({"key": True}).decode()

    def _ask(self, request: Json) -> bytes:
        """Ask the caller for input, and wait for it or for a Ctrl-C."""
        caller.stop_if_interrupted()
        if self._gone:
            raise KeyboardInterrupt
        self.channel.send(request)
        data = self._arrived.get()
        caller.stop_if_interrupted()
        return data


def run(channel: Channel, request: Json, served: Caller, command: Command) -> None:
    """Run the request's command on the caller's streams, and send its exit code."""
    about = request["streams"]
    typed = _CallerInput(channel, served, is_terminal=bool(about["stdin"]["terminal"]))
    source = io.BufferedReader(typed, _BLOCK)
    outputs: Json = {
        name: _CallerOutput(channel, name, about[name]) for name in ("stdout", "stderr")
    }
    served.streams = outputs | {"stdin": io.TextIOWrapper(source, about["stdin"]["encoding"])}
    served.read_key = typed.read_key
    served.browse = lambda address: channel.send({"browse": address})
    try:
        code = command(request["arguments"])
    except KeyboardInterrupt:
        code = 130
    except Exception:
        traceback.print_exc()
        code = 1
    for output in outputs.values():
        output.flush()
    channel.send({"exit": code})
