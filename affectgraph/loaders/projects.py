"""Find the repository that a folder belongs to, and what identifies that repository.

The thin client imports this, so it stays light.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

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
