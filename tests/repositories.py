"""Real git repositories, and transcripts of work in them."""

import subprocess
import uuid

from tests.helpers import claude, write

PNPM = ("Add the chart library.", "I added it with npm.", "No! Always use pnpm here, never npm.")


def git(folder, *words):
    who = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    command = ["git", *who, "-C", str(folder), *map(str, words)]
    subprocess.run(command, check=True, capture_output=True)


def repository(folder, *, remote=True):
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "commit", "--allow-empty", "-m", uuid.uuid4().hex)
    if remote:
        git(folder, "remote", "add", "origin", f"git@example.com:ada/{uuid.uuid4().hex}.git")
    return folder


def transcript(path, *parts, branch="main"):
    """Write a session of Claude Code's. A part is a folder, and the turns taken in it."""
    records = [
        (folder, "assistant" if number % 2 else "user", text)
        for folder, turns in parts
        for number, text in enumerate(turns)
    ]
    return write(
        path,
        *(
            claude(role, text, second, path.stem, cwd=str(folder), gitBranch=branch)
            for second, (folder, role, text) in enumerate(records)
        ),
    )


def is_briefed(memory, project, word="pnpm"):
    return word in memory.brief("Add a date library.", project=str(project)).prompt
