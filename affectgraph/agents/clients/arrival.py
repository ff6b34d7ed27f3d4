"""For `doctor`: whether each client is connected, and its last turn is in the store."""

import shutil
import sqlite3
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from affectgraph import caller, hook_files
from affectgraph.agents.clients import connecting
from affectgraph.agents.clients.setups import CLIENTS
from affectgraph.agents.thin.link import LOG
from affectgraph.errors import FormatError, NotFoundError
from affectgraph.graph import known
from affectgraph.hook_files import HookFiles
from affectgraph.loaders import opencode
from affectgraph.loaders.options import Options
from affectgraph.loaders.projects import opt_outs
from affectgraph.loaders.sources import Source, find_sources
from affectgraph.loaders.tail import Tail
from affectgraph.loaders.usual import found_in, usual_places
from affectgraph.memory import Memory
from affectgraph.memory.wiring import parts_of
from affectgraph.model import tombstones
from affectgraph.model.messages import Message
from affectgraph.model.results import Check
from affectgraph.upkeep.doctor import check

_NEWEST_FILES = 20


def checks(memory: Memory) -> list[Check]:
    """Return one check for each client on this machine."""
    return [
        check(CLIENTS[client].title, partial(_check_client, memory, client))
        for client in connecting.chosen_clients(())
    ]


def _check_client(memory: Memory, client: str) -> str:
    """Say whether the client's last turn was stored. Raises NotFoundError if it was not."""
    present = connecting.present_hook(client)
    if present:
        words = present[1]
        if not shutil.which(words[0], path=caller.variables().get("PATH")):
            raise NotFoundError(
                f"Its hook runs {words[0]}, which is gone. Run `affectgraph connect`."
            )
        memory = memory.for_user(connecting.flag_of(words, "--user") or memory.user)
    files = HookFiles(memory.settings.home, memory.user)
    noted = [p for p in files.notes.glob("*.json") if hook_files.read(p).get("client") == client]
    # A plugin's hook, or a project's, is known only by its notes.
    since = [present[0].path.stat().st_mtime] if present else []
    since += [path.stat().st_mtime - 1 for path in noted]
    if not since:
        return "not connected; `affectgraph connect` does that"
    options = Options(memory.settings.zone_of_bare_times, opted_out=opt_outs(files.home))
    last = next(_last_prompts(client, options, min(since)), None)
    if last is None or last.at is None:
        return "connected, and no turn since"
    when = f"{last.at.astimezone(memory.settings.zone):%Y-%m-%d %H:%M}"
    scenario = str(last.scenario_id)
    found = known.look_up(
        parts_of(memory).store.reads,
        [last.id],
        [tombstones.of_scenario(scenario)],
        cold_in=[scenario],
    )
    if last.id in found.events or found.tombstones:
        return f"its last turn, of {when}, arrived"
    cause = (
        f"Its hook ran; see {memory.settings.home / 'resident' / LOG}"
        if files.note(scenario).exists()
        else "Its hook did not run: restart it, and see that it has hooks on and trusts the folder"
    )
    raise NotFoundError(
        f"Its last turn, of {when}, has not arrived. {cause}. `affectgraph import` reads it."
    )


def _last_prompts(client: str, options: Options, since: float) -> Iterator[Message]:
    """Yield the last prompt of each transcript written since then, the newest first."""
    paths = [path for place in usual_places()[client] for path in found_in(*place)]
    sources = [s for s in find_sources(paths) if isinstance(s, Source)]
    sources.sort(key=lambda source: -source.modified_ns)
    for source in sources[:_NEWEST_FILES]:
        with suppress(FormatError, sqlite3.Error):
            if source.modified.timestamp() >= since:
                session = opencode.latest_session(source.path) if source.database else None
                batches = Tail(source.path, options, session or "", "").new_messages()
                yield from deque((m for some in batches for m in some if m.role == "user"), 1)
