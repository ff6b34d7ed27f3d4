"""What each client's files must hold for its hooks and MCP to reach us."""

import hashlib
import json
import re
import shlex
import sys
from collections.abc import Callable, Collection, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from affectgraph import caller
from affectgraph.agents.clients.settings_files import (
    ClientFile,
    JsonSettings,
    SettingsFile,
    TomlSettings,
)
from affectgraph.agents.thin.link import PACKAGE
from affectgraph.caller import Json
from affectgraph.errors import FormatError

NAME = "affectgraph"
_OUR_HOOK = re.compile(r"""affectgraph(?:\.exe)?['"]? hook\b|affectgraph[/\\]call_hook\.py""")
_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
_GEMINI_EVENTS = ("SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd")
_CURSOR_EVENTS = ("sessionStart", "beforeSubmitPrompt", "stop", "sessionEnd")
# The events around a tool call, and the tools that they are for.
_CALL_EVENTS = {
    "claude-code": ("PreToolUse", "PostToolUse", "PostToolUseFailure"),
    "codex": ("PreToolUse", "PostToolUse"),
    "gemini-cli": ("BeforeTool", "AfterTool"),
}
_TOOLS = {
    "claude-code": "Bash|Edit|MultiEdit|Write|NotebookEdit",
    "codex": "Bash|apply_patch",
    "gemini-cli": "run_shell_command|replace|write_file",
}
_HOOK_TIMEOUT = 10
_CODEX_END_TIMEOUT = 3
_POSIX_GUARD, _POWERSHELL_GUARD = " 2>/dev/null || true", "; exit 0"
_PLAIN_WORD = re.compile(r"[\w-]+", re.ASCII)
_PLUGIN = Path(__file__).with_name("opencode.js")


class ClientSetup(NamedTuple):
    """What to make of one client. With `flags` None, it is disconnected.

    `files` is the folder that the user's hooks keep their files in.
    """

    client: str
    folder: Path
    flags: Sequence[str] | None
    kept: Collection[str] = ()
    files: Path = Path()

    def command(self, *words: str) -> list[str]:
        """Return an affectgraph command. It names this Python, which a client's PATH may lack."""
        return [Path(sys.executable).as_posix(), "-P", "-m", NAME, *words, *(self.flags or ())]

    @property
    def hook(self) -> list[str]:
        """Return the hook's command."""
        return self.command("hook", "--client", self.client)

    @property
    def call_hook(self) -> list[str]:
        """Return the command of the hook around each tool call, which must start quickly."""
        parser = find_spec("tree_sitter")
        packages = Path(str(parser and parser.origin)).parents[1]
        paths = (Path(sys.executable), PACKAGE / "call_hook.py", packages, self.files)
        python, script, packages_path, files = (path.as_posix() for path in paths)
        return [python, "-I", "-S", script, packages_path, "--files", files, *(self.flags or ())]

    @property
    def server(self) -> Json:
        """Return the `command` and `args` of the MCP server."""
        workspace = ["--workspace", "${workspaceFolder}"] if self.client == "cursor" else []
        program, *arguments = self.command("mcp", "--beside-hook", *workspace)
        return {"command": program, "args": arguments}

    def json(self, path: Path) -> JsonSettings:
        """Read one of the client's JSON files."""
        return JsonSettings(path, self.kept)

    def set(self, file: SettingsFile, path: Sequence[str], value: Any) -> SettingsFile:
        """Plan to put the value in the file, or to remove it when disconnecting."""
        file.drop(path) if self.flags is None else file.put(path, value)
        return file


def hook_fields(client: str, words: Sequence[str]) -> Json:
    """Return the fields of a hook that runs a command, and succeeds even if the program is gone.

    Some clients take a hook that fails for a refusal of the prompt.
    """
    if sys.platform != "win32":
        return {"command": shlex.join(words) + _POSIX_GUARD}
    if client == "claude-code":  # its shell may be either, and without one it only warns
        return {"command": words[0], "args": list(words[1:])}
    quoted = (w if _PLAIN_WORD.fullmatch(w) else "'" + w.replace("'", "''") + "'" for w in words)
    return {"command": f"& {' '.join(quoted)}{_POWERSHELL_GUARD}"}


def words_of(handler: Json) -> list[str]:
    """Return the command that a hook runs. Raises ValueError."""
    command = str(handler.get("command"))
    if "args" in handler:
        return [command, *handler["args"]]
    return shlex.split(
        command.removesuffix(_POSIX_GUARD).removesuffix(_POWERSHELL_GUARD).removeprefix("& ")
    )


def made_safe(wish: ClientSetup, hooks: SettingsFile) -> list[ClientFile]:
    """Change what an earlier release wrote, so that the client works on without affectgraph."""
    before = _codex_hooks(hooks) if wish.client == "codex" else {}
    for place in our_hooks(hooks):
        handler = hooks.get(*place)
        words = words_of(handler)
        if words[0] == wish.command()[0] and handler["command"] == shlex.join(words):
            hooks.put(place, handler | hook_fields(wish.client, words))
    if wish.client != "codex" or not hooks.changes:
        return [hooks]
    config = TomlSettings(wish.folder / "config.toml", wish.kept)
    _update_codex_trust(config, before, _codex_hooks(hooks))
    config.drop(("mcp_servers", NAME, "required"))
    return [hooks, config]


def _is_our_hook(handler: object) -> bool:
    if not isinstance(handler, dict):
        return False
    words = [handler.get("command"), *(handler.get("args") or ())]
    return bool(_OUR_HOOK.search(" ".join(map(str, words))))


def our_hooks(file: SettingsFile) -> list[tuple[str | int, ...]]:
    """Return the path of each of our hooks: in an event's list, or in a group in that list."""
    places: list[tuple[str | int, ...]] = []
    file.get("hooks", "")  # raises unless it is an object
    for event, entries in (file.get("hooks") or {}).items():
        for number, entry in enumerate(entries if isinstance(entries, list) else ()):
            group = entry.get("hooks") if isinstance(entry, dict) else None
            inner = enumerate(group if isinstance(group, list) else ())
            places += [
                ("hooks", event, number, "hooks", i) for i, one in inner if _is_our_hook(one)
            ]
            if _is_our_hook(entry):
                places.append(("hooks", event, number))
    return places


def _set_hooks(
    wish: ClientSetup, file: SettingsFile, handlers: Json, *, grouped: bool = True
) -> SettingsFile:
    """Plan one hook of ours for each event. One that is there is replaced in its place."""
    wanted = {} if wish.flags is None else dict(handlers)
    for place in reversed(our_hooks(file)):
        if place[1] in wanted:
            file.put(place, wanted.pop(str(place[1])))
        else:
            is_alone = len(place) > 3 and len(file.get(*place[:4])) == 1
            file.drop(place[:3] if is_alone else place)
    for event, handler in wanted.items():
        file.get("hooks", event, 0)  # raises unless it is a list
        place = ("hooks", event, len(file.get("hooks", event) or ()))
        file.put(place, group_of(wish.client, event, handler) if grouped else handler)
    return file


def hook_entries(
    wish: ClientSetup, events: Sequence[str] = _EVENTS, timeout: int = _HOOK_TIMEOUT
) -> Json:
    """Return our hook's entry for each event."""
    handler = {"type": "command", **hook_fields(wish.client, wish.hook), "timeout": timeout}
    around_calls = handler | hook_fields(wish.client, wish.call_hook)
    return dict.fromkeys(events, handler) | dict.fromkeys(_CALL_EVENTS[wish.client], around_calls)


def group_of(client: str, event: str, handler: Json) -> Json:
    """Return the group that holds our hook. One around tool calls is only for some tools."""
    matcher = {"matcher": _TOOLS[client]} if event in _CALL_EVENTS.get(client, ()) else {}
    return matcher | {"hooks": [handler]}


def _claude_code(wish: ClientSetup) -> list[ClientFile]:
    settings = wish.json(wish.folder / "settings.json")
    plugins = settings.get("enabledPlugins")
    on = [name for name, on in plugins.items() if on] if isinstance(plugins, dict) else []
    if wish.flags is not None and any(name.startswith(f"{NAME}@") for name in on):
        raise FormatError("Its affectgraph plugin is on, and does the same. Use one or the other.")
    moved = caller.variables().get("CLAUDE_CONFIG_DIR")
    state = wish.json((wish.folder if moved else wish.folder.parent) / ".claude.json")
    return [
        _set_hooks(wish, settings, hook_entries(wish)),
        wish.set(state, ("mcpServers", NAME), {"type": "stdio", **wish.server}),
    ]


def _codex(wish: ClientSetup) -> list[ClientFile]:
    """Plan Codex's files. Its server gets only the variables named, and must not be `required`."""
    hooks = wish.json(wish.folder / "hooks.json")
    config = TomlSettings(wish.folder / "config.toml", wish.kept)
    wanted = hook_entries(wish)
    before = _codex_hooks(hooks)
    wanted["SessionEnd"] = wanted["SessionEnd"] | {"timeout": _CODEX_END_TIMEOUT}
    _set_hooks(wish, hooks, wanted)
    _update_codex_trust(config, before, _codex_hooks(hooks))
    own = sorted(name for name in caller.variables() if name.startswith("AFFECTGRAPH_"))
    passed = ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", *own]
    server = wish.server | {"env_vars": passed}
    return [hooks, wish.set(config, ("mcp_servers", NAME), server)]


def _codex_hooks(hooks: SettingsFile) -> dict[str, tuple[Json, Json]]:
    """Return each hook's event and matcher, and its handler, by the key of Codex's trust in it."""
    moved = caller.variables().get("CODEX_HOME")
    path = hooks.path.parent.resolve() / hooks.path.name if moved else hooks.path
    places = {}
    hooks.get("hooks", "")
    for name, groups in (hooks.get("hooks") or {}).items():
        event = re.sub(r"\B(?=[A-Z])", "_", name).lower()
        for number in range(len(groups) if isinstance(groups, list) else 0):
            for place, handler in enumerate(hooks.get("hooks", name, number, "hooks") or ()):
                matcher = hooks.get("hooks", name, number, "matcher")
                about = {"event_name": event} | ({"matcher": matcher} if matcher else {})
                places[f"{path}:{event}:{number}:{place}"] = about, handler
    return places


def _update_codex_trust(config: SettingsFile, before: Json, after: Json) -> None:
    """Mark our hooks as trusted, or Codex skips them. The person's keep the trust they had."""
    theirs_before, theirs = (
        [key for key, (_, handler) in places.items() if not _is_our_hook(handler)]
        for places in (before, after)
    )
    states = {
        new: config.get("hooks", "state", old)
        for old, new in zip(theirs_before, theirs, strict=True)
    }
    for key in after.keys() - states.keys():
        about, handler = after[key]
        identity = about | {"hooks": [handler | {"async": False}]}
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        states[key] = {"trusted_hash": f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"}
    for key in {**before, **after}:
        path = ("hooks", "state", key)
        config.put(path, states[key]) if states.get(key) else config.drop(path)


def _gemini(wish: ClientSetup) -> list[ClientFile]:
    settings = wish.json(wish.folder / "settings.json")
    _set_hooks(wish, settings, hook_entries(wish, _GEMINI_EVENTS, 1000 * _HOOK_TIMEOUT))
    return [wish.set(settings, ("mcpServers", NAME), wish.server)]


def _cursor(wish: ClientSetup) -> list[ClientFile]:
    hooks = wish.json(wish.folder / "hooks.json")
    if wish.flags is not None and hooks.get("version") is None:
        hooks.put(["version"], 1)
    handler = hook_fields(wish.client, wish.hook) | {"timeout": _HOOK_TIMEOUT}
    _set_hooks(wish, hooks, dict.fromkeys(_CURSOR_EVENTS, handler), grouped=False)
    if hooks.changes and hooks.get() == {"version": 1}:
        hooks.drop(["version"])
    return [hooks, wish.set(wish.json(wish.folder / "mcp.json"), ("mcpServers", NAME), wish.server)]


def _opencode(wish: ClientSetup) -> list[ClientFile]:
    """Plan OpenCode's files. It has no hooks that run commands, so a plugin runs ours."""
    plugin = ClientFile(wish.folder / "plugins" / f"{NAME}.js")
    source = _PLUGIN.read_text("utf-8")
    if plugin.old and plugin.old.partition("\n")[0] != source.partition("\n")[0]:
        raise plugin.fault("affectgraph did not write it")
    filled = source.replace("[/* hook */]", json.dumps(wish.hook))
    filled = filled.replace("[/* call hook */]", json.dumps(wish.call_hook))
    plugin.text = None if wish.flags is None else filled
    if plugin.text != plugin.old:
        change = f"+ a plugin that runs {shlex.join(wish.hook)}" if plugin.text else "- all"
        plugin.changes.append(change)
    names = [wish.folder / name for name in ("opencode.jsonc", "opencode.json")]
    files = [wish.json(path) for path in names if path.exists()] or [wish.json(names[1])]
    settings = next((file for file in files if file.get("mcp", NAME)), files[0])
    server = {"type": "local", "command": wish.command("mcp", "--beside-hook")}
    return [plugin, wish.set(settings, ("mcp", NAME), server)]


class Client(NamedTuple):
    """A coding agent. The first file of its `plan` is the one with the hooks."""

    title: str
    programs: tuple[str, ...]
    plan: Callable[[ClientSetup], list[ClientFile]]


CLIENTS = {
    "claude-code": Client("Claude Code", ("claude",), _claude_code),
    "codex": Client("Codex", ("codex",), _codex),
    "gemini-cli": Client("Gemini CLI", ("gemini",), _gemini),
    "cursor": Client("Cursor", ("cursor", "cursor-agent"), _cursor),
    "opencode": Client("OpenCode", ("opencode",), _opencode),
}
