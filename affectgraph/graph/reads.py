"""Read one user's part of the graph, as records. A scenario comes whole, hot or cold."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from affectgraph.graph.codec import Row, Rows, inflate, inflate_edge, unpack_mood
from affectgraph.graph.cold_files import ColdFileRef, ColdFiles
from affectgraph.model.base import Record
from affectgraph.model.beliefs import Belief, Verdict
from affectgraph.model.bundles import Bundle
from affectgraph.model.events import Edge, Emotion, Event, Expectation
from affectgraph.model.results import Project
from affectgraph.model.scenarios import (
    DERIVED,
    FINAL,
    Domain,
    Segment,
    StoredPersona,
    StoredScenario,
    Tally,
    no_scenario,
)
from affectgraph.model.signals import Descendant, LogEntry, Mood, Rules
from affectgraph.model.teachings import Teaching
from affectgraph.model.topics import StoredTopic

_PAGE = 1000
_IN_THE_FILE: dict[str, type[Record]] = {
    "events": Event,
    "emotions": Emotion,
    "expectations": Expectation,
    "segments": Segment,
    "topics": StoredTopic,
    "beliefs": Belief,
    "verdicts": Verdict,
}


class Node(NamedTuple):
    """A scenario's own node. `event_hashes` are those of a cold scenario's event ids."""

    scenario: StoredScenario
    mood: Mood
    recalled_at: float | None
    briefed: list[str]
    cold_file: ColdFileRef | None
    event_hashes: bytes
    encoded_by: str | None


class Span(NamedTuple):
    """When a scenario was active, in epoch seconds; its counts; and how up to date it is."""

    id: str
    opened_at: float
    last_at: float
    touched_at: float
    tally: Tally
    is_outdated: bool
    awaits_links: bool


class DomainNode(NamedTuple):
    """A domain with its mood, its affinities and the number of its scenarios."""

    domain: Domain
    mood: Mood
    related: dict[str, float]
    scenarios: int


def node_of(row: Row) -> Node:
    """Make a Node from a scenario's stored properties."""
    cold = row.get("cold_file") and ColdFileRef(
        row["cold_file"], row["cold_sha256"], row["cold_bytes"]
    )
    return Node(
        inflate(StoredScenario, row),
        unpack_mood(row["mood"]),
        row.get("recalled_at"),
        row.get("briefed", []),
        cold or None,
        row.get("seen") or b"",
        row.get("encoded_by"),
    )


class Reads:
    """One user's read queries. `run` runs a named query, and only `graph/` may call it."""

    def __init__(self, run: Callable[..., list[Row]], rows: Rows, files: ColdFiles) -> None:
        self.run = run
        self.rows = rows
        self.files = files
        self.user = rows.user

    def pages(self, name: str, /, limit: int = _PAGE, **parameters: Any) -> Iterator[Row]:
        """Yield all rows of a query that takes `$after` and `$limit` and returns a `key`."""
        after = self.rows.owner
        while rows := self.run(name, after=after, limit=limit, **parameters):
            after = rows[-1]["key"]
            yield from rows

    def persona(self) -> StoredPersona:
        """Return the user's persona, or a blank one for a new user."""
        found = self.run("reads/persona")
        if not found:
            return StoredPersona(derived=DERIVED)
        return inflate(StoredPersona, found[0]["persona"])

    def users(self) -> list[str]:
        """List every user of the store."""
        return [row["user"] for row in self.run("reads/users")]

    def has_other_users(self) -> bool:
        """Return whether the store has a user besides this one."""
        return bool(self.run("reads/other_users")[0]["found"])

    def sizes(self) -> dict[str, int]:
        """Return the counts for `Stats`."""
        return self.run("reads/sizes")[0]

    def violations(self) -> list[str]:
        """Describe each invariant of the graph that does not hold."""
        found = self.run("reads/invariants")
        return [f"{b['violation']} ({b['count']}, such as {b['example']!r})" for b in found]

    def nodes(self, ids: Iterable[str]) -> list[Node]:
        """Return the nodes of those of these scenarios that exist."""
        return [node_of(row["scenario"]) for row in self.run("reads/scenarios", ids=list(ids))]

    def node(self, scenario_id: str) -> Node:
        """Return a scenario's node, or raise NotFoundError."""
        for node in self.nodes([scenario_id]):
            return node
        raise no_scenario(scenario_id)

    def all_nodes(self, page: int = _PAGE) -> Iterator[Node]:
        """Yield every scenario's node, in the order of their ids."""
        rows = self.pages("reads/scenarios_after", page)
        return (node_of(row["scenario"]) for row in rows)

    def spans(self) -> list[Span]:
        """Return the span of every scenario."""
        rows = self.run("reads/spans", derived=DERIVED)
        whole = (row for row in rows if None not in row.values())  # others are being deleted
        return [Span(tally=Tally.model_validate_json(row.pop("tally")), **row) for row in whole]

    def ids_starting(self, prefix: str) -> list[str]:
        """Return up to five scenario ids that start with `prefix`."""
        return [row["id"] for row in self.run("reads/ids_starting", prefix=prefix)]

    def recent(self, limit: int, domain: str | None, cold: bool | None) -> list[StoredScenario]:
        """Return the most recently active scenarios."""
        rows = self.run("reads/recent", limit=limit, domain=domain, cold=cold)
        return [inflate(StoredScenario, row["scenario"]) for row in rows]

    def in_progress(self, rules: Rules, at: datetime) -> StoredScenario | None:
        """Return the unfinished scenario that an event with no scenario would join."""
        window = timedelta(hours=rules.transition_hours)
        since, until = (at - window).timestamp(), (at + window).timestamp()
        rows = self.run("reads/in_progress", since=since, until=until, final=sorted(FINAL))
        return inflate(StoredScenario, rows[0]["scenario"]) if rows else None

    def last_reply(self, scenario_id: str) -> str:
        """Return the agent's last reply in a scenario, or an empty string."""
        return next((row["last_reply"] for row in self.run("reads/last_reply", id=scenario_id)), "")

    def bundles(self, ids: Iterable[str], *, segments: bool = True) -> list[Bundle]:
        """Return, whole, those of these scenarios that exist."""
        rows = self.run("reads/contents", ids=list(ids), segments=segments)
        return [self._whole(row) for row in rows]

    def bundle(self, scenario_id: str) -> Bundle:
        """Return a whole scenario, or raise NotFoundError. A hot one comes without segments."""
        for bundle in self.bundles([scenario_id], segments=False):
            return bundle
        raise no_scenario(scenario_id)

    def _whole(self, contents: Row) -> Bundle:
        """Make a bundle from a scenario's row, and from its file if it is cold."""
        node = node_of(contents["scenario"])
        scenario = node.scenario
        parts: dict[str, Any] = {
            name: [inflate(kind, row) for row in contents[name]]
            for name, kind in _IN_THE_FILE.items()
        }
        if node.cold_file:
            filed = self.files.read(scenario.id, node.cold_file)
            parts = {name: getattr(filed, name) for name in _IN_THE_FILE}
            kept = {"context": filed.scenario.context, "last_reply": filed.scenario.last_reply}
            scenario = scenario.model_copy(update=kept)
        return Bundle(
            scenario=scenario,
            mood=contents["scenario"]["mood"],
            recalled_at=node.recalled_at,
            briefed=node.briefed,
            edges=[inflate_edge(row) for row in contents["edges"]],
            teachings=[inflate(Teaching, row) for row in contents["teachings"]],
            **parts,
        )

    def events(self, ids: Iterable[str]) -> dict[str, Event]:
        """Return those of these events that are hot, by id."""
        found = (inflate(Event, row["event"]) for row in self.run("reads/events", ids=list(ids)))
        return {event.id: event for event in found}

    def loose_events(self) -> list[Event]:
        """Return the events that belong to no scenario, such as those about domains."""
        return [inflate(Event, row["event"]) for row in self.run("reads/loose_events")]

    def children(self, scenario_id: str) -> list[str]:
        """Return the ids of a scenario's children."""
        return [row["id"] for row in self.run("reads/children", id=scenario_id)]

    def descendants(self, scenario_id: str) -> list[Descendant]:
        """Return the mood and last activity of each of a scenario's descendants."""
        rows = self.run("reads/descendants", id=scenario_id)
        return [Descendant(row["id"], unpack_mood(row["mood"]), row["last_at"]) for row in rows]

    def is_within(self, inner: str, outer: str) -> bool:
        """Return whether the scenario `inner` is `outer`, or one of its descendants."""
        return bool(self.run("reads/is_within", inner=inner, outer=outer)[0]["within"])

    def is_solved_later(self, scenario_id: str) -> bool:
        """Return whether a scenario that continues this one, directly or not, was resolved."""
        return bool(self.run("reads/solved_since", id=scenario_id)[0]["solved"])

    def neighbours(self, frontier: Sequence[str], known: Sequence[str], limit: int) -> list[str]:
        """Return the scenarios one edge from `frontier` and not `known`, strongest edge first."""
        rows = self.run("reads/neighbours", frontier=frontier, known=known, limit=limit)
        return [row["id"] for row in rows]

    def thread_edges(self, ids: Sequence[str]) -> list[Edge]:
        """Return the edges that join these scenarios to others about the same problem."""
        return [inflate_edge(row["edge"]) for row in self.run("reads/thread_step", ids=ids)]

    def edges_among(self, ids: Sequence[str]) -> list[Edge]:
        """Return the edges that have both ends among these scenarios."""
        return [inflate_edge(row["edge"]) for row in self.run("reads/edges_among", ids=ids)]

    def domains(self) -> list[DomainNode]:
        """Return all of the user's domains."""
        return [
            DomainNode(
                inflate(Domain, row["domain"]),
                unpack_mood(row["domain"]["mood"]),
                dict(row["related"]),
                row["scenarios"],
            )
            for row in self.run("reads/domains")
        ]

    def projects(self) -> list[Project]:
        """Return all of the user's projects, the most recently active first."""
        return [
            Project(**row | {"last_at": datetime.fromtimestamp(row["last_at"], UTC)})
            for row in self.run("reads/projects")
        ]

    def sessions(self) -> list[str]:
        """Return the ids of the scenarios that hold a session's state, latest first."""
        return [row["id"] for row in self.run("reads/sessions")]

    def log_after(self, last: LogEntry | None, limit: int) -> list[LogEntry]:
        """Return the next entries of the signal log in time order, or with no `last` the first."""
        at, number = (last.at.timestamp(), last.number) if last else (-1.0, -1)
        return _entries(self.run("reads/log_page", at=at, number=number, limit=limit))

    def log_summary(self) -> tuple[int, int, list[str]]:
        """Return how many entries the log has, the sum of their numbers, and their domains."""
        (row,) = self.run("reads/log_summary")
        return row["count"], row["sum"], row["domains"]

    def latest_log(self, now: datetime, limit: int) -> list[LogEntry]:
        """Return the latest log entries up to `now`, oldest first."""
        return _entries(self.run("reads/latest_log", now=now.timestamp(), limit=limit))

    def log_of(self, ids: Iterable[str]) -> dict[str, list[LogEntry]]:
        """Return the log entries that each of these scenarios made."""
        found = defaultdict(list)
        for entry in _entries(self.run("reads/log_of", prefixes=list(map(Rows.log_prefix, ids)))):
            found[entry.scenario_id].append(entry)
        return found

    def signals_to(
        self, node: str, domain: str, opened: float, since: float, now: float
    ) -> list[LogEntry]:
        """Return the signals that touched `node`, or `domain` before `opened`, newest first."""
        times = {"opened": opened, "since": since, "now": now}
        return _entries(self.run("reads/signals_to", node=node, domain=domain, **times))

    def beliefs(self, scenario_id: str) -> list[Belief]:
        """Return a hot scenario's beliefs, those that rest on a denial included."""
        return [inflate(Belief, row["belief"]) for row in self.run("reads/beliefs", id=scenario_id)]

    def dialogue(self, scenario_id: str, limit: int) -> list[Event]:
        """Return a scenario's latest messages and observations, oldest first."""
        rows = self.run("reads/dialogue", id=scenario_id, limit=limit)
        return [inflate(Event, row["event"]) for row in reversed(rows)]

    def audit(self, limit: int) -> list[Verdict]:
        """Return the latest verdicts of hot scenarios, oldest first."""
        rows = self.run("reads/audit", limit=limit)
        return [inflate(Verdict, row["verdict"]) for row in reversed(rows)]

    def verdict(self, verdict_id: str) -> Verdict | None:
        """Return the verdict with this id, if there is one."""
        rows = self.run("reads/verdict", id=verdict_id)
        return inflate(Verdict, rows[0]["verdict"]) if rows else None

    def silent_since(self, before: datetime) -> list[str]:
        """List the scenarios that hold a temporary belief and were last active by `before`."""
        return [row["id"] for row in self.run("reads/silent_since", before=before.timestamp())]

    def idle_since(self, before: datetime) -> list[str]:
        """List the scenarios that were last active before `before`, oldest first."""
        return [row["id"] for row in self.run("reads/idle_since", before=before.timestamp())]

    def vividness(self, now: datetime) -> Iterator[tuple[Node, float]]:
        """Yield each hot scenario, with the vividness of its most vivid emotion."""
        rows = self.pages("reads/vividness", now=now.timestamp())
        return ((node_of(row["scenario"]), row["vividness"]) for row in rows)


def _entries(rows: Iterable[Row]) -> list[LogEntry]:
    return [inflate(LogEntry, row["entry"]) for row in rows]


class View(NamedTuple):
    """A user's memory as it is at `now`, with the rules in force. Every read is given one."""

    reads: Reads
    persona: StoredPersona
    rules: Rules
    now: datetime
