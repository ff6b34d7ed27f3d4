"""Tell which project a folder or a name belongs to, and which projects a home has opted out.

The thin client imports this, so it stays light.

A project is stored under the first folder that it was seen in, and keeps that name. Its repository
identifies it after a rename or a move, and in another clone.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from affectgraph import caller
from affectgraph.errors import InvalidInputError, StorageError
from affectgraph.model.files import replacing

if TYPE_CHECKING:
    from affectgraph.model.scenarios import KnownProject

_MOST_FOLDERS = 8
_OPT_OUTS_FILE = "opted-out.json"
# Where clients and people keep a repository's worktrees, for when the folder is gone.
_WORKTREES = re.compile(r"[/\\](?:\.claude[/\\]worktrees|\.worktrees|\.git[/\\]worktrees)[/\\].*")
_HOLDS_WORKTREES = re.compile(r"worktrees?$|^workspaces$")
_REMOTE = re.compile(r'^\[remote "([^"\n]*)"\][^\[]{0,2000}?^[ \t]*url ?= ?(.+)', re.MULTILINE)
_SCHEME_AND_LOGIN = re.compile(r"^(?:[a-z+]+://)?(?:[^/@]*@)?")
_TRUNKS = ("", "main", "master", "trunk", "develop", "development", "dev", "staging", "release")
_GIT_SECONDS = 2
_LEVELS_SEARCHED = 3
MOST_ROOTS = 8


class Repository(NamedTuple):
    """A hash of a repository's remote, and its first commits. Either may be unknown."""

    remote: str = ""
    roots: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.remote or self.roots)

    def shares_remote(self, other: "Repository") -> bool:
        """Return whether both have the same, known remote."""
        return bool(self.remote) and self.remote == other.remote

    def shares_history(self, other: "Repository") -> bool:
        """Return whether both have a first commit in common."""
        return not set(self.roots).isdisjoint(other.roots)

    def is_in(self, folder: str) -> bool:
        """Return whether that folder holds this repository now."""
        found = repository_in(folder)
        return self.shares_remote(found) if self.remote else self.shares_history(found)

    def has_moved_to(self, found: "Repository", old_folders: Iterable[str]) -> bool:
        """Return whether `found`, in a new folder, is this repository or a clone of it.

        Projects made from one template share their first commit, so that counts only once the
        old folders no longer hold the repository.
        """
        if self.remote and found.remote:
            return self.remote == found.remote
        return self.shares_history(found) and not any(map(self.is_in, old_folders))


def project_of(folder: str) -> str:
    """Return the repository that a folder lies in, or else the folder itself.

    So sub-folders and worktrees share a project. A name that is no absolute path is kept as it is.
    """
    name = _WORKTREES.sub("", folder).rstrip("/\\") or folder
    with suppress(OSError, ValueError):
        path = Path(os.path.normpath(name))
        for above in (path, *path.parents) if path.is_absolute() else ():
            git = above / ".git"
            if git.is_file():  # a worktree or a submodule, which points to its repository
                with git.open(encoding="utf-8", errors="replace") as file:
                    target = os.path.normpath(above / file.readline(4096).partition(":")[2].strip())
                return _WORKTREES.sub("", target) if _WORKTREES.search(target) else str(above)
            # A repository of dotfiles at home does not hold the folders below it.
            if git.is_dir() and (above != Path.home() or above == path):
                return str(above)
    return name


def is_folder(project: str) -> bool:
    """Return whether a project is named by an absolute path, of this system or another."""
    return project.startswith(("/", "\\\\")) or project[1:3] in (":/", ":\\")


def lies_in(place: str, folder: str) -> bool:
    """Return whether `place` is `folder` or is below it. It looks at the names alone."""
    return f"{place}/".replace("\\", "/").startswith(folder.replace("\\", "/").rstrip("/") + "/")


def hash_of_remote(url: str) -> str:
    """Return one hash for the SSH and the HTTPS address of a remote. It gives no login away."""
    address = _SCHEME_AND_LOGIN.sub("", url.strip().strip('"').lower()).replace(":", "/")
    name = address.rstrip("/").removesuffix(".git")
    return name and hashlib.sha256(name.encode("utf-8", "replace")).hexdigest()[:16]


def repository_in(project: str) -> Repository:
    """Identify the repository whose top folder this is. It is empty for any other project."""
    if git := _git_folder(project):
        with suppress(OSError):
            settings = (git / "config").stat()
            version = settings.st_ino, settings.st_mtime_ns, (git / "logs").exists()
            return _identify(project, git, version)
    return Repository()


def _git_folder(project: str) -> Path | None:
    """Return the folder of git's own that all worktrees of the repository share."""
    with suppress(OSError, ValueError):
        git = Path(project, ".git")
        if git.is_file():
            git = git.parent / _read(git).partition(":")[2].strip()
            git /= _read(git / "commondir").strip()
        return git if git.is_absolute() and git.is_dir() else None
    return None


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except (OSError, ValueError):
        return ""


@lru_cache(maxsize=256)
def _identify(project: str, git: Path, version: object) -> Repository:
    """Read a repository's remote and first commits. A new `version` makes the cache miss."""
    remotes = dict(_REMOTE.findall(_read(git / "config")))
    url = remotes.get("origin") or next(iter(remotes.values()), "")
    is_shallow = (git / "shallow").exists()
    return Repository(hash_of_remote(url), () if is_shallow else _first_commits(project))


def _first_commits(project: str) -> tuple[str, ...]:
    """Ask git for the commits that have no parent. The reflog keeps one that was amended."""
    import subprocess

    command = ["git", "-C", project, "-c", "protocol.allow=never", "rev-list"]
    command += ["--max-parents=0", "--first-parent", "--branches", "--reflog"]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(
            command,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ()
    return tuple(commit[:16].decode() for commit in done.stdout.split()[-MOST_ROOTS:])


def is_trunk(branch: str | None) -> bool:
    """Return whether a branch is unknown, or one that all work ends up on."""
    return (branch or "") in _TRUNKS


def is_gone(project: str) -> bool:
    """Return whether a project is a folder that no longer exists."""
    return is_folder(project) and not os.path.exists(project)  # noqa: PTH110 (Path's can raise)


def main_checkout(removed: str, branch: str, known: Iterable[str]) -> str | None:
    """Find the repository that a removed folder was a worktree of, if just one fits.

    Git keeps no note of a removed worktree. The repositories that are `known` or lie nearby are
    tried against the folder's name and its branch.
    """
    candidates = {*known, *_folders_near(removed)}
    fitting = [one for one in candidates if was_worktree(removed, branch, one)]
    named = [repository for repository in fitting if _is_named_after(removed, repository)]
    return (named or fitting)[0] if len(named or fitting) == 1 else None


def was_worktree(removed: str, branch: str, repository: str, *, in_doubt: bool = False) -> bool:
    """Return whether a removed folder was a worktree of a repository. `in_doubt` needs less."""
    git = _git_folder(repository)
    if not git:
        return False
    is_named = _is_named_after(removed, repository)
    if is_named and any(map(_HOLDS_WORKTREES.search, Path(removed).parts)):
        return True
    if branch in _TRUNKS:
        return False
    packed = _read(git / "packed-refs")
    moves = _read(git / "logs" / "HEAD")
    is_local = bool(_read(git / "refs/heads" / branch)) or f" refs/heads/{branch}\n" in packed
    is_pushed = bool(_read(git / "refs/remotes/origin" / branch)) or f"/origin/{branch}\n" in packed
    has_branch = is_local or is_pushed or f"\tmerge {branch}:" in moves
    names_branch = branch.rpartition("/")[2].lower() in removed.lower()
    if in_doubt:
        return is_named or has_branch
    was_checked_out = f" to {branch}\n" in moves or f"/{branch}\n" in _read(git / "HEAD")
    return sum((is_named, has_branch, names_branch)) >= 2 or (is_local and not was_checked_out)


def _is_named_after(folder: str, repository: str) -> bool:
    name = Path(repository).name.lower()
    own_parts = set(Path(folder).parts) - set(Path(repository).parts[:-1])
    starts = tuple(name + mark for mark in "-_.")
    return any(part.lower() == name or part.lower().startswith(starts) for part in own_parts)


def _folders_near(folder: str) -> Iterator[str]:
    for above in Path(folder).parents[:_LEVELS_SEARCHED]:
        with suppress(OSError, ValueError):
            yield from map(str, above.iterdir())


def local_path(given: str) -> str:
    """Return the whole path that a client means. On Windows, some write `/c:/src` for `C:/src`."""
    if drive := re.match(r"/([A-Za-z]):(?=[/\\]|$)", given):
        given = f"{drive[1].upper()}:{given[3:]}"
    given = os.path.expanduser(given)  # noqa: PTH111 (Path's raises on ~nobody)
    return os.path.normpath(given) if is_folder(given) else str(Path(given).absolute())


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
