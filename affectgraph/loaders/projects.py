"""Name the project that a folder belongs to."""

import os
import re
from contextlib import suppress
from pathlib import Path

# Where clients and people keep a repository's worktrees, for when the folder is gone.
_WORKTREES = re.compile(r"[/\\](?:\.claude[/\\]worktrees|\.worktrees|\.git[/\\]worktrees)[/\\].*")


def project_of(folder: str) -> str:
    """The repository that it lies in, so that sub-folders and worktrees share one; else itself.

    A name that is no absolute path is a project as it stands.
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
            if git.is_dir() and (
                above != Path.home() or above == path
            ):  # not a dotfiles repository
                return str(above)
    return name
