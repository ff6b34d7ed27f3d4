"""Read a tool call's arguments, as any coding agent writes them.

The hook before a tool call imports this, so it stays light.
"""

from typing import Any, NamedTuple

PLAN = "plan"
"""The name of the tool result that holds a plan which the user approved."""

_FILE_KEYS = ("file_path", "filePath", "absolute_path", "path", "notebook_path")
_PATCH_KEYS = ("command", "cmd", "input", "patch", "patchText")
_OLD_KEYS = ("old_string", "oldString", "oldText")
_NEW_KEYS = ("new_string", "newString", "newText", "content", "new_source")
_PATCHED = ("*** Update File: ", "*** Add File: ", "*** Delete File: ")
_SHELL_TOOLS = ("bash", "shell", "exec_command", "terminal")
_EDITING_TOOLS = ("edit", "write", "patch", "replace", "create_file")


class ToolCall(NamedTuple):
    """The command that a call runs, or the files that it is about.

    `change` has the lines that an edit adds and removes, each after a + or a -.
    """

    command: str = ""
    files: tuple[str, ...] = ()
    change: str = ""

    @property
    def target(self) -> str | None:
        """Return the command, or else the files, one on each line."""
        return self.command or "\n".join(self.files) or None


def call_of(arguments: Any) -> ToolCall:
    """Read the arguments of a call. A patch may be given bare."""
    given = {"patch": arguments} if isinstance(arguments, str) else arguments
    if not isinstance(given, dict):
        return ToolCall()
    if "*** Begin Patch" in (patch := _first(given, _PATCH_KEYS))[:80]:
        lines = patch.splitlines()
        files = (line.partition(": ")[2] for line in lines if line.startswith(_PATCHED))
        return ToolCall("", tuple(files), "\n".join(one for one in lines if one[:1] in ("+", "-")))
    if command := _command(given.get("command") or given.get("cmd")):
        return ToolCall(command)
    edits = given["edits"] if isinstance(given.get("edits"), list) else [given]
    changes = (_change(edit) for edit in edits if isinstance(edit, dict))
    file = _first(given, _FILE_KEYS)
    return ToolCall("", (file,), "\n".join(filter(None, changes))) if file else ToolCall()


def _first(arguments: dict[str, Any], keys: tuple[str, ...]) -> str:
    return next((value for key in keys if isinstance(value := arguments.get(key), str)), "")


def _command(given: Any) -> str:
    """Return a command line. Of a shell's own words, that is its script."""
    if not isinstance(given, list):
        return given if isinstance(given, str) else ""
    words = list(map(str, given))
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else " ".join(words)


def _change(edit: dict[str, Any]) -> str:
    old, new = (_first(edit, keys).splitlines() for keys in (_OLD_KEYS, _NEW_KEYS))
    same = {*old} & {*new}
    removed = [f"-{line}" for line in old if line not in same and line.strip()]
    return "\n".join(removed + [f"+{line}" for line in new if line not in same and line.strip()])


def is_shell(tool: str | None) -> bool:
    """Return whether a tool of this name runs shell commands."""
    return any(part in (tool or "").lower() for part in _SHELL_TOOLS)


def is_editor(tool: str | None) -> bool:
    """Return whether a tool of this name changes the files that it is given."""
    return any(part in (tool or "").lower() for part in _EDITING_TOOLS)


def writes_whole(tool: str | None) -> bool:
    """Return whether a tool of this name writes a whole file."""
    return "write" in (tool or "").lower()


def is_delegate(tool: str | None) -> bool:
    """Return whether a tool of this name hands work to another agent, whose calls we do not see."""
    return (tool or "").lower() in ("agent", "task", "sendmessage", "spawn_agent")
