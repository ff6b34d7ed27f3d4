"""Find the clients on this machine, and plan and make the changes to their files."""

import json
import re
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from affectgraph import caller, hook_files
from affectgraph.agents.clients.settings_files import ClientFile, SettingsFile
from affectgraph.agents.clients.setups import CLIENTS, ClientSetup, made_safe, our_hooks, words_of
from affectgraph.errors import FormatError, InvalidInputError
from affectgraph.loaders.usual import own_folders, skill_path
from affectgraph.settings import Settings

_RECORD = "connected.json"
_SKILL = Path(__file__).with_name("SKILL.md")
_COST = (
    "+ a skill for notes. The agent is then also asked for one when hard work has ended, once in a "
    "conversation, for about 3,000 tokens. --no-notes leaves both out."
)


class ClientChanges(NamedTuple):
    """One client's changes. With a `fault`, there are none: it is set up whole or not at all."""

    client: str
    files: Sequence[ClientFile] = ()
    fault: str | None = None

    @property
    def changed(self) -> list[ClientFile]:
        """Return the files whose text would change."""
        return [file for file in self.files if file.text != file.old]


def chosen_clients(names: Sequence[str]) -> list[str]:
    """Return the clients of these names, or else all that have a folder or a program here."""
    known = {alias: name for name, one in CLIENTS.items() for alias in (name, *one.programs)}
    if unknown := [name for name in names if name.lower() not in known]:
        raise InvalidInputError(f"There is no client {unknown[0]!r}. Name {', '.join(CLIENTS)}.")
    path = caller.variables().get("PATH")
    return list(dict.fromkeys(known[name.lower()] for name in names)) or [
        name
        for name, folder in own_folders().items()
        if folder.is_dir() or any(shutil.which(one, path=path) for one in CLIENTS[name].programs)
    ]


def present_hook(client: str) -> tuple[ClientFile, list[str]] | None:
    """Return the file with the client's hook and its command, if any. Raises FormatError."""
    wish = ClientSetup(client, own_folders()[client], None)
    path = CLIENTS[client].plan(wish)[0].path
    if path.suffix == ".js":
        file = ClientFile(path)
        found = re.search(r"^const HOOK = (\[.*\])", file.old or "", re.MULTILINE)
        return (file, json.loads(found[1])) if found else None
    settings = wish.json(path)
    for handler in (settings.get(*place) for place in our_hooks(settings)):
        with suppress(ValueError):
            return settings, words_of(handler)
    return None


def flag_of(words: Sequence[str], flag: str) -> str | None:
    """Return the value that follows `flag` in a command."""
    return dict(pairwise(words)).get(flag)


def _skill(client: str, *, wanted: bool) -> ClientFile:
    """Plan to write or remove the skill for notes. Where it is, the user has agreed to them."""
    file = ClientFile(skill_path(client))
    file.text = _SKILL.read_text("utf-8") if wanted else None
    if file.text != file.old:
        file.changes.append(_COST if wanted else "- the skill for notes")
    return file


def _shares_skill(client: str, leaving: Collection[str]) -> bool:
    """Return whether a client that stays connected reads its skills in the same folder."""
    for other in CLIENTS.keys() - {client, *leaving}:
        with suppress(FormatError):
            if skill_path(other) == skill_path(client) and present_hook(other):
                return True
    return False


def plan(
    client: str,
    settings: Settings,
    user: str | None,
    *,
    connect: bool,
    notes: bool = True,
    together: Collection[str] = (),
) -> ClientChanges:
    """Plan a client's changes. It keeps the user that its hook names, unless another is given.

    `together` are the clients that change with it.
    """
    try:
        present = present_hook(client)
        user = user or caller.variables().get("AFFECTGRAPH_USER")
        user = user or (flag_of(present[1], "--user") if present else None)
        flags = ["--user", user] if user else []
        if caller.variables().get("AFFECTGRAPH_HOME"):  # a client may be started without it
            flags += ["--home", str(settings.home)]
        kept = hook_files.read(settings.home / _RECORD).get(client, ())
        own = hook_files.HookFiles(settings.home, user or settings.user).folder
        wish = ClientSetup(client, own_folders()[client], flags if connect else None, kept, own)
        files = CLIENTS[client].plan(wish)
        if connect or not _shares_skill(client, together):
            files.append(_skill(client, wanted=connect and notes))
        for file in files:
            file.check_writable()
        return ClientChanges(client, files)
    except FormatError as error:
        return ClientChanges(client, fault=str(error))


def upgrade_hooks(client: str) -> None:
    """Update the entries that an earlier `connect` wrote for this Python, and touch no others."""
    with suppress(FormatError, OSError, ValueError):
        present = present_hook(client) if client in CLIENTS else None
        if present and isinstance(present[0], SettingsFile):
            files = made_safe(ClientSetup(client, own_folders()[client], ()), present[0])
            changed = ClientChanges(client, files).changed
            for file in changed:
                file.check_writable()
            for file in changed:
                file.write()


def apply_changes(planned: ClientChanges, settings: Settings, *, connect: bool) -> None:
    """Write the planned files, and record what was there but empty, for disconnecting to keep."""
    record = hook_files.read(settings.home / _RECORD)
    empty = [name for f in planned.files if isinstance(f, SettingsFile) for name in f.found_empty]
    kept = [*record.get(planned.client, ()), *empty] if connect else []
    for file in planned.changed:
        file.write()
    if kept != record.get(planned.client, []):
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        hook_files.write(settings.home / _RECORD, record | {planned.client: kept})
