"""Look up what the store already holds of something that is about to be written."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from affectgraph.graph.reads import Reads
from affectgraph.model import tombstones
from affectgraph.model.messages import Message
from affectgraph.model.text import visible

_CANDIDATES = 8


class KnownIds(NamedTuple):
    """The answer of `look_up`."""

    events: dict[str, str]
    """The scenario of each event id that is stored."""
    tombstones: set[str]
    """Those of the tombstones asked for that exist."""


class StoredMessages(NamedTuple):
    """A scenario's messages, and whether the last of them came as one turn."""

    messages: list[Message]
    by_turn: bool


def look_up(
    reads: Reads,
    ids: Iterable[str] = (),
    forgotten: Iterable[str] = (),
    *,
    cold_in: Iterable[str] = (),
    cold_during: tuple[datetime, datetime] | None = None,
) -> KnownIds:
    """Look up event ids and tombstones. Cold scenarios are searched by name, or by time."""
    wanted = list(ids)
    (row,) = reads.run(
        "known/look_up",
        ids=wanted,
        marks=list(forgotten),
        scenarios=list(cold_in),
        during=cold_during and [moment.timestamp() for moment in cold_during],
    )
    cold = {key: home for home, seen in row["cold"] for key in tombstones.of_event_hashes(seen)}
    keys = {tombstones.of_event(name): name for name in wanted} if cold else {}
    homes = {name: cold[key] for key, name in keys.items() if key in cold}
    return KnownIds(homes | dict(row["seen"]), set(row["forgotten"]))


def forgotten(reads: Reads, scenarios: Iterable[str]) -> set[str]:
    """Return those of the scenarios that were forgotten."""
    names = {tombstones.of_scenario(name): name for name in scenarios}
    return {names[mark] for mark in look_up(reads, (), names).tombstones}


def messages_of(reads: Reads, scenarios: Iterable[str]) -> dict[str, StoredMessages]:
    """Return the messages of those scenarios that exist, hot or cold."""
    found, wanted = {}, list(scenarios)
    for row in reads.run("known/messages", ids=wanted) if wanted else ():
        name = row["id"]
        stored = [
            (uid, datetime.fromtimestamp(at, UTC), role, text, source, json.loads(data))
            for uid, at, role, text, source, data in row["messages"]
        ] + [
            (e.id, e.at, e.role, e.text, e.source, e.data)
            for e in (reads.bundle(name).events if row["cold"] else ())
            if e.kind in ("message", "erased")
        ]
        messages = [
            Message(i, name, at, role, visible(text), source=source, erased=data.get("erased", ""))
            for i, at, role, text, source, data in stored
        ]
        found[name] = StoredMessages(messages, row["by_turn"])
    return found


def holding(reads: Reads, conversation: Sequence[Message]) -> list[str]:
    """Find a few scenarios that came with no id, and hold some of a conversation's words."""
    asked = {"marks": tombstones.of_ends(conversation), "limit": _CANDIDATES}
    rows = reads.run("known/holding", **asked) + reads.run("known/cold_holding", **asked)
    return [row["id"] for row in rows]


def ending_in(reads: Reads, pattern: str) -> list[tuple[str, str | None, float]]:
    """Return the id, source and start of each scenario whose id ends in `pattern`."""
    rows = reads.run("known/ending_in", pattern=pattern)
    return [(row["id"], row["source"], row["opened_at"]) for row in rows]


def unchanged_files(reads: Reads, files: Mapping[str, str]) -> set[str]:
    """Return those hashed paths that were imported whole with the given hash of their state."""
    rows = reads.run("known/unchanged_files", files=list(map(list, files.items())))
    return {row["path"] for row in rows}
