"""Match folders and names to the projects that a user's memory knows.

A project is stored under the first folder that it was seen in, and keeps that name. Its repository
identifies it after a rename or a move, and in another clone.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import count
from typing import TYPE_CHECKING

from affectgraph import caller
from affectgraph.errors import InvalidInputError
from affectgraph.loaders.projects import (
    MOST_ROOTS,
    Repository,
    is_folder,
    lies_in,
    project_of,
    repository_in,
)

if TYPE_CHECKING:
    from affectgraph.model.scenarios import KnownProject

_MOST_FOLDERS = 8


def project_named(given: object) -> str | None:
    """Check a caller's project. A path such as `.` starts at the working folder."""
    if given is None:
        return None
    from affectgraph.model.limits import check_name  # too heavy for the thin client

    name = check_name(given, "The project")
    is_relative = re.match(r"(?:\.\.?|~)(?:[/\\]|$)", name)
    return project_of(str(caller.path(name).resolve()) if is_relative else name)


class KnownProjects:
    """A user's projects, by the names that they are stored under."""

    def __init__(self, stored: Mapping[str, "KnownProject"]) -> None:
        self.stored = dict(stored)

    def add(self, given: str, remote: str = "") -> str:
        """Note that a project is in use, and return the name to store it under."""
        if not is_folder(given):
            if given not in self.stored:
                self.keep(given, None, Repository())
            return given
        found = repository_in(given) or Repository(remote)
        name = self._find(given, found) or self._free_name(given)
        self.keep(name, given, found)
        return name

    def keep(self, name: str, folder: str | None, found: Repository) -> None:
        """Note that the project `name` is, or was, in this folder, or with None in none."""
        from affectgraph.model.scenarios import KnownProject  # too heavy for the thin client

        old = self.stored.get(name, KnownProject())
        others = [one for one in old.folders if one != folder]
        folders = [*others, folder] if found else [folder, *others]
        self.stored[name] = KnownProject(
            folders=tuple(filter(None, folders))[-_MOST_FOLDERS:],
            remote=found.remote or old.remote,
            roots=tuple(dict.fromkeys([*old.roots, *found.roots]))[-MOST_ROOTS:],
        )

    def resolve(self, given: str | None) -> str | None:
        """Return the stored name of the project that a folder or a name means."""
        if given is None:
            return None
        if is_folder(given):
            return self._find(given, repository_in(given)) or self._name_of_unknown(given)
        called = self.called(given)
        if len(called) > 1 and given not in self.stored:
            folders = ", ".join(self.stored[name].folders[-1] for name in called)
            raise InvalidInputError(f"Several projects are called {given!r}: {folders}. Name one.")
        return self.canonical(given)

    def canonical(self, name: str) -> str:
        """Return the folder's project for a stored name, such as `shop`, that means just one."""
        if is_folder(name):
            return name
        called = self.called(name)
        if len(called) == 1:
            return called[0]
        spelt = (other for other in self.stored if other.lower() == name.lower())
        return next(spelt, name)

    def names_of(self, project: str | None) -> list[str]:
        """List every name under which something of this project may be stored."""
        if project is None:
            return []
        own = self.canonical(project)
        paths = [f"/{own}", *(self.stored[own].folders if own in self.stored else ())]
        alike = (name for name in self.stored if any(_ends_with(path, name) for path in paths))
        aliases = (name for name in alike if self.canonical(name) == own)
        return list(dict.fromkeys([own, *aliases]))

    def called(self, name: str) -> list[str]:
        """List the projects that have, or had, a folder whose path ends with this name."""
        return [
            own
            for own, known in self.stored.items()
            if any(_ends_with(folder, name) for folder in known.folders)
        ]

    def folders(self) -> list[str]:
        """List the folders of all projects."""
        return [folder for known in self.stored.values() for folder in known.folders]

    def _find(self, folder: str, found: Repository) -> str | None:
        """Return the name of the known project that a folder with this repository belongs to."""
        known = {
            name: (one.folders, Repository(one.remote, one.roots))
            for name, one in reversed(self.stored.items())
        }
        for name, (folders, own) in known.items():
            elsewhere = (one for one in folders if one != folder)
            is_here = folder == name or folder in folders
            if is_here and _may_be(own, found) and not _has_forked(own, found, elsewhere):
                return name
        for name, (folders, own) in known.items():
            if found and own.has_moved_to(found, folders):
                return name
            above = [one for one in folders if own and lies_in(folder, one)]
            if above and not found and not any(map(own.is_in, above)):
                return name  # a sub-folder of a repository that has since moved
        return None

    def _free_name(self, folder: str) -> str:
        """Return the folder, numbered if another repository was there before."""
        numbered = (f"{folder} ({number})" if number > 1 else folder for number in count(1))
        return next(name for name in numbered if name not in self.stored)

    def _name_of_unknown(self, folder: str) -> str:
        """Return the bare name that a new folder goes by, if one is stored and means no other."""
        for name in self.stored:
            if not is_folder(name) and _ends_with(folder, name) and not self.called(name):
                return name
        return self._free_name(folder)


def _ends_with(folder: str, name: str) -> bool:
    ending = name.replace("\\", "/").strip("/").lower()
    return folder.replace("\\", "/").lower().endswith(f"/{ending}")


def _may_be(known: Repository, found: Repository) -> bool:
    """Return whether one folder may hold the same repository as before."""
    if known.shares_remote(found) or known.shares_history(found):
        return True
    return not (known.remote and found.remote) and not (known.roots and found.roots)


def _has_forked(known: Repository, found: Repository, other_clones: Iterable[str]) -> bool:
    """Return whether one clone got a remote of its own, while another keeps the old one."""
    differs = known.remote and found.remote and known.remote != found.remote
    return bool(differs) and any(map(known.is_in, other_clones))
