"""Find the git checkout that a folder lies in, and its branch."""

import os


def checkout_of(folder: str) -> str:
    """Return the top of the checkout that a folder lies in, or else the folder."""
    above = folder
    while os.path.isabs(above) and above != os.path.dirname(above):
        if os.path.exists(os.path.join(above, ".git")):
            return above
        above = os.path.dirname(above)
    return folder


def branch_in(folder: str) -> str:
    """Return the branch of the checkout that a folder lies in, or "" if there is none."""
    if not os.path.isabs(folder):
        return ""
    top = checkout_of(folder)
    pointer = _first_line(os.path.join(top, ".git")).removeprefix("gitdir: ")  # a worktree's
    head = _first_line(os.path.join(top, pointer or ".git", "HEAD"))
    return head.partition("ref: refs/heads/")[2]


def _first_line(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.readline(4096).strip()
    except (OSError, ValueError):
        return ""
