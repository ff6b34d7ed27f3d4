"""What hooks keep in the home: a note of each conversation, the top rules, and who is opted out.

The thin client imports this, so it stays light. Only the rules hold any of the user's words.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from affectgraph.model.files import replacing

Json = dict[str, Any]


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:24]


def store_of(variables: Mapping[str, str]) -> str:
    """Tells apart the stores that variables can select for one home."""
    names = ("AFFECTGRAPH_NEO4J_URI", "AFFECTGRAPH_NEO4J_DATABASE")
    return short_hash(" ".join(variables.get(name, "") for name in names))


def read(path: Path) -> Json:
    """Nothing, for a file that is missing or damaged."""
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def read_request(path: Path) -> str:
    """The transcript that a hook of format 1 left for its worker."""
    return str(json.loads(path.read_bytes())[1])


def write(path: Path, value: Json) -> None:
    with replacing(path) as file:
        file.write(json.dumps(value).encode())


def lies_in(folders: Sequence[str], *places: str | None) -> bool:
    whole = (Path(os.path.realpath(p)) for p in places if folders and p and "\0" not in p)
    return any(place.is_relative_to(folder) for place in whole for folder in folders)


class HookFiles:
    """One user's files.

    A conversation's note is written by its hook. Beside it, the resident's `.read` file says how
    far the transcript is stored, so a crash or an outage only delays a turn.
    """

    def __init__(self, home: Path, user: str) -> None:
        self.home, self.folder = home, home / "hooks" / short_hash(user)
        self.rules, self.notes = self.folder / "rules.json", self.folder / "conversations"
        self._opted_out = home / "opted-out.json"

    def make(self) -> None:
        for folder in (self.home, self.folder, self.notes):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def note(self, conversation: str) -> Path:
        return self.notes / f"{short_hash(conversation)}.json"

    def opted_out(self) -> list[str]:
        """The folders in which nothing is stored or briefed, for any user."""
        return list(read(self._opted_out).get("folders", []))

    def is_opted_out(self, *places: str | None) -> bool:
        return lies_in(self.opted_out(), *places)

    def opt(self, project: str, *, out: bool) -> None:
        others = [folder for folder in self.opted_out() if folder != project]
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        write(self._opted_out, {"folders": others + [project] * out})

    @contextmanager
    def withdrawing(self) -> Iterator[None]:
        """Clear the rules before and after a change that may take one of them away."""
        try:
            self._clear_rules()
            yield
        finally:
            self._clear_rules()

    def _clear_rules(self) -> None:
        for path in (self.rules, *self.folder.glob("advice/*")):  # format 1 kept blocks there
            path.unlink(missing_ok=True)

    def clear(self) -> None:
        import shutil

        shutil.rmtree(self.folder, ignore_errors=True)
