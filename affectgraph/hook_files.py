"""What hooks keep in the home: notes on conversations, top rules, hand-overs, checks and hints.

The thin client imports this, so it stays light. The notes hold none of the user's words.
"""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from affectgraph.model.files import replacing

Json = dict[str, Any]


def short_hash(text: str) -> str:
    """Return a hash of the text that is short enough for a file's name."""
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:24]


def store_of(variables: Mapping[str, str]) -> str:
    """Return a hash that tells apart the stores that variables can select for one home."""
    names = ("AFFECTGRAPH_NEO4J_URI", "AFFECTGRAPH_NEO4J_DATABASE")
    return short_hash(" ".join(variables.get(name, "") for name in names))


def read(path: Path) -> Json:
    """Read a JSON object. A file that is missing or damaged gives an empty one."""
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def write(path: Path, value: Json) -> None:
    """Write a JSON object atomically."""
    with replacing(path) as file:
        file.write(json.dumps(value).encode())


class HookFiles:
    """One user's files.

    A conversation's note is written by its hook. Beside it, the resident's `.read` file says how
    far the transcript is stored, so a crash or an outage only delays a turn.
    """

    def __init__(self, home: Path, user: str) -> None:
        self.home = home
        self.folder = home / "hooks" / short_hash(user)
        self.rules = self.folder / "rules.json"
        self.checks = self.folder / "checks.json"
        self.hints = self.folder / "hints.json"
        self.handovers = self.folder / "handovers.json"
        self.notes = self.folder / "conversations"

    def make(self) -> None:
        """Create the folders, private to their owner."""
        for folder in (self.home, self.folder, self.notes):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def has_rules(self) -> bool:
        """Return whether the file of top rules is there, and whole."""
        return read(self.rules).keys() >= {"store", "rules", "projects"}

    def note(self, conversation: str) -> Path:
        """Return the path of a conversation's note."""
        return self.notes / f"{short_hash(conversation)}.json"

    def withdraw(self) -> None:
        """Delete the files that hold the user's words."""
        for path in (self.rules, self.checks, self.hints, self.handovers):
            path.unlink(missing_ok=True)

    def clear(self) -> None:
        """Delete all of this user's files."""
        import shutil

        shutil.rmtree(self.folder, ignore_errors=True)
