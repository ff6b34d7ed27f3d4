"""Keep the list of the projects in which nothing is stored or briefed, for any user of a home.

The thin client imports this, so it stays light.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from affectgraph.errors import InvalidInputError, StorageError
from affectgraph.loaders.projects import (
    Repository,
    is_folder,
    is_gone,
    lies_in,
    project_of,
    repository_in,
    was_worktree,
)
from affectgraph.model.files import replacing

_OPT_OUTS_FILE = "opted-out.json"


class OptOut(NamedTuple):
    """A folder that is opted out, with the repository that it held."""

    folder: str
    repository: Repository = Repository()

    def covers(self, place: str, branch: str = "", remote: str = "") -> bool:
        """Return whether a place is in this folder, or in this repository wherever it is now."""
        if not is_folder(place) or "\0" in place:
            return False
        project = project_of(place)
        if any(lies_in(os.path.realpath(one), self.folder) for one in (place, project)):
            return True
        if is_gone(project) and not remote:
            return was_worktree(project, branch, self.folder, in_doubt=True)
        return bool(self.repository) and self.repository.has_moved_to(
            repository_in(project) or Repository(remote), [self.folder]
        )


def opt_outs(home: Path) -> tuple[OptOut, ...]:
    """Read the opt-outs. A damaged file raises StorageError, so that nothing counts as opted in."""
    try:
        stored = json.loads((home / _OPT_OUTS_FILE).read_bytes())
        folders = stored["folders"]
        repositories = stored.get("repositories", {})
        if not isinstance(folders, list) or not all(map(is_folder, folders)):
            raise TypeError
        known = {name: Repository(one[0], tuple(one[1])) for name, one in repositories.items()}
    except (FileNotFoundError, NotADirectoryError):
        return ()
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise StorageError(
            f"{home / _OPT_OUTS_FILE} is damaged, so no project is stored or briefed. Mend it, or "
            "delete it and run `affectgraph disconnect --project` again for each private project."
        ) from None
    found = tuple(OptOut(name, known.get(name) or repository_in(name)) for name in folders)
    if any(one.repository and one.folder not in known for one in found):
        with suppress(OSError):
            _save_opt_outs(home, found)
    return found


def _save_opt_outs(home: Path, entries: tuple[OptOut, ...]) -> None:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    stored = {
        "folders": [entry.folder for entry in entries],
        "repositories": {entry.folder: entry.repository for entry in entries if entry.repository},
    }
    with replacing(home / _OPT_OUTS_FILE, durable=True) as file:
        file.write(json.dumps(stored).encode())


def is_opted_out(home: Path, *places: str | None) -> bool:
    """Return whether any of the folders or files is in a project that is opted out."""
    folders = [place for place in places if place and is_folder(place)]
    return bool(folders) and any(one.covers(place) for one in opt_outs(home) for place in folders)


def check_opted_in(home: Path, project: str | None) -> None:
    """Raise InvalidInputError if a project is opted out."""
    if is_opted_out(home, project):
        raise InvalidInputError(opted_out_notice(str(project)))


def opted_out_notice(project: str) -> str:
    """Return the sentence that says that a project is opted out, and how to undo that."""
    return f"{project} is opted out; `affectgraph connect --project` opts it in"


def opt_out(home: Path, project: str) -> None:
    """Put a project on the list of opt-outs."""
    entries = opt_outs(home)
    if not any(entry.folder == project for entry in entries):
        _save_opt_outs(home, (*entries, OptOut(project, repository_in(project))))


def opt_in(home: Path, project: str) -> None:
    """Take a project off the list, under any name that it has had. A folder above it stays."""

    def is_it(entry: OptOut) -> bool:
        is_above = lies_in(project, entry.folder)
        return entry.folder == project or (not is_above and entry.covers(project))

    _save_opt_outs(home, tuple(entry for entry in opt_outs(home) if not is_it(entry)))
