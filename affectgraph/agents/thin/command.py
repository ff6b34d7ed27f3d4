"""Have the resident run a command, and stand in for it at the terminal."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from affectgraph import caller
from affectgraph.agents.thin.link import LOG, Channel, Link

# These need no open memory, or look after the resident, or are servers of their own.
_OWN_PROCESS = ("config", "connect", "db", "demo", "disconnect", "eval", "serve", "stop", "token")
_OWN_FILES = ("/dev/", "/proc/")
_SECONDS_TO_STOP = 3


def run(arguments: Sequence[str]) -> int | None:
    """Run a command in the resident and return its exit code, or None to run it here."""
    first = arguments[0] if arguments else "-"
    if first.startswith("-") or first in _OWN_PROCESS or "--help" in arguments:
        return None
    if any(word.rpartition("=")[2].startswith(_OWN_FILES) for word in arguments):
        return None
    if not (sys.stdin and sys.stdout and sys.stderr):
        return None
    link = Link()
    streams = {
        name: {"terminal": stream.isatty(), "encoding": stream.encoding}
        for name, stream in (("stdin", sys.stdin), ("stdout", sys.stdout), ("stderr", sys.stderr))
    }
    for descriptor in (0, 1, 2):
        with suppress(OSError):
            columns = os.get_terminal_size(descriptor).columns or 80  # some terminals say 0
            link.caller["variables"].setdefault("COLUMNS", str(columns))
    channel = link.begin({"do": "command", "arguments": list(arguments), "streams": streams})
    if channel is None:
        return None
    try:
        code = _relay(channel)
    except KeyboardInterrupt:
        code = 130
        channel.socket.settimeout(_SECONDS_TO_STOP)
        with suppress(OSError, KeyboardInterrupt):
            channel.send({"interrupt": True})
            code = _relay(channel) or 0
    if code is None:
        print(
            f"Error: The resident process ended during this command. See {link.folder / LOG}, "
            "and run the command again.",
            file=sys.stderr,
        )
    return 1 if code is None else code


def _relay(channel: Channel) -> int | None:
    """Do the command's input and output. Return its exit code, or None if the resident died."""
    while message := channel.receive():
        if "exit" in message:
            return int(message["exit"])
        if "write" in message:
            stream = sys.stdout if message["to"] == "stdout" else sys.stderr
            print(message["write"], end="", file=stream, flush=True)
        elif "read" in message:
            channel.send({"input": os.read(0, message["read"]).decode("latin-1")})
        elif "key" in message:
            channel.send({"input": caller.read_key().encode().decode("latin-1")})
        elif "browse" in message:
            import webbrowser

            webbrowser.open(message["browse"])
    return None
