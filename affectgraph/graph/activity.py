"""The queries of what agents did: their activity, their turns, and words to find literally."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from affectgraph.graph.codec import inflate
from affectgraph.graph.reads import Reads, View
from affectgraph.model.activity import Activity
from affectgraph.model.events import Event
from affectgraph.model.scenarios import StoredScenario

_READERS = ("Read", "Grep", "Glob", "read", "read_file", "TaskUpdate", "TaskCreate", "TodoWrite")
_SEGMENTS = 40
_EVENTS = 300


class Worked(NamedTuple):
    """A scenario's activity, with its project and when it was last active."""

    project: str | None
    at: datetime
    activity: Activity


def taught(reads: Reads) -> list[Worked]:
    """Load the activities that lessons and hints are made from, the latest first."""
    (row,) = reads.run("activity/taught")
    return [
        Worked(project, datetime.fromtimestamp(at, UTC), Activity.model_validate_json(activity))
        for project, at, activity in row["scenarios"]
    ]


def latest(
    view: View, projects: Sequence[str] | None, branch: str | None, limit: int
) -> list[StoredScenario]:
    """Load the scenarios that were last active in these projects, and on this branch."""
    asked = {"projects": projects, "branch": branch, "now": view.now.timestamp(), "limit": limit}
    rows = view.reads.run("activity/latest", **asked)
    return [inflate(StoredScenario, row["scenario"]) for row in rows]


def turns(reads: Reads, ids: Sequence[str]) -> Iterator[tuple[str, list[Event]]]:
    """Yield each scenario's id and turns, hot or cold. Calls that only read may be left out."""
    for row in reads.run("activity/turns", ids=ids, readers=_READERS):
        if row["cold"]:
            yield row["id"], reads.bundle(row["id"]).events
        else:
            yield row["id"], [inflate(Event, event) for event in row["events"]]


def holding(view: View, literals: Sequence[str], terms: Sequence[Sequence[str]]) -> list[Event]:
    """Load the hot events that hold a literal, the latest first. `terms` has those of each."""
    each = (f"({' '.join(f'+ag_terms:{term}' for term in own)})" for own in terms if own)
    rows = view.reads.run(
        "activity/literal",
        literals=[literal.lower() for literal in literals],
        lucene=f"+ag_owner:{view.reads.rows.owner}^0 +({' '.join(each)})",
        now=view.now.timestamp(),
        each=_SEGMENTS,
        limit=_EVENTS,
    )
    return [inflate(Event, row["event"]) for row in rows]
