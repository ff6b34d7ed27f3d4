"""Find where the coding agents keep their settings and their transcripts."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from affectgraph import caller
from affectgraph.loaders.projects import project_of

Places = Mapping[str, Sequence[tuple[Path, str]]]


class ClientHistory(NamedTuple):
    """What a client keeps in one place. `size` is in bytes."""

    client: str
    place: Path
    paths: list[Path]
    files: int
    size: int


def _folder(variable: str, default: str) -> Path:
    return caller.path(caller.variables().get(variable) or default)


def own_folders() -> dict[str, Path]:
    """Return each client's folder of settings."""
    return {
        "claude-code": _folder("CLAUDE_CONFIG_DIR", "~/.claude"),
        "codex": _folder("CODEX_HOME", "~/.codex"),
        "gemini-cli": _folder("GEMINI_CLI_HOME", "~") / ".gemini",
        "cursor": caller.path("~/.cursor"),
        "opencode": _folder("XDG_CONFIG_HOME", "~/.config") / "opencode",
    }


def skill_path(client: str) -> Path:
    """Return where a client reads our skill for notes. Some clients share a folder."""
    has_own = client in ("claude-code", "cursor")
    folder = own_folders()[client] if has_own else caller.path("~/.agents")
    return folder / "skills" / "affectgraph-notes" / "SKILL.md"


def usual_places() -> dict[str, list[tuple[Path, str]]]:
    """Return each client's folders of transcripts, each with the pattern of what to read in it.

    SpecStory and aider keep theirs inside a project. Only the present one is searched, as a clone
    may hold another person's.
    """
    own = own_folders()
    pi = _folder("PI_CODING_AGENT_DIR", "~/.pi/agent") / "sessions"
    here = list(dict.fromkeys([caller.folder(), Path(project_of(str(caller.folder())))]))
    return {
        "claude-code": [(own["claude-code"], "projects")],
        "codex": [(own["codex"], "sessions"), (own["codex"], "archived_sessions")],
        "pi": [(_folder("PI_CODING_AGENT_SESSION_DIR", str(pi)), "")],
        "gemini-cli": [(own["gemini-cli"] / "tmp", "*/chats")],
        "cursor": [(own["cursor"] / "projects", "*/agent-transcripts")],
        "opencode": [(_folder("XDG_DATA_HOME", "~/.local/share") / "opencode", "opencode*.db")],
        "specstory": [(folder / ".specstory", "history") for folder in here],
        "aider": [(folder, ".aider.chat.history.md") for folder in here],
    }


def found_in(folder: Path, pattern: str) -> list[Path]:
    """List what matches a pattern in a folder. The empty pattern matches the folder itself."""
    if pattern:
        return sorted(folder.glob(pattern))
    return [folder] if folder.is_dir() else []


def histories(places: Places) -> Iterator[ClientHistory]:
    """Yield the number and size of the transcripts in each place that has some."""
    from affectgraph.loaders.sources import Source, find_sources

    for client, own in places.items():
        for folder, pattern in own:
            paths = found_in(folder, pattern)
            sizes = [entry.size for entry in find_sources(paths) if isinstance(entry, Source)]
            if sizes:
                yield ClientHistory(client, folder / pattern, paths, len(sizes), sum(sizes))
