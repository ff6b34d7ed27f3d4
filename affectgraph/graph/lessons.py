"""The queries of lessons, the briefing and the digest."""

from datetime import datetime
from typing import NamedTuple

from affectgraph.graph.codec import inflate, unpack_mood
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import Reads
from affectgraph.model.events import Expectation
from affectgraph.model.scenarios import StoredScenario
from affectgraph.model.signals import Mood
from affectgraph.model.teachings import LessonNote, Teaching
from affectgraph.model.tombstones import of_withdrawn_teaching
from affectgraph.model.topics import StoredTopic

Loaded = dict[tuple[str, ...], Teaching]
"""Teachings by their id, stamp and project."""


class CurrentScenario(NamedTuple):
    """The scenario that a briefing is for. `children` are its descendants that are in trouble."""

    scenario: StoredScenario
    mood: Mood
    topic: StoredTopic | None
    pending: list[Expectation]
    children: list[StoredScenario]


class Worked(NamedTuple):
    """A scenario of a period, with its troubled topics, and the ids of those that it continues."""

    scenario: StoredScenario
    topics: list[StoredTopic]
    continues: list[str]
    solved_later: bool


def taught(reads: Reads) -> tuple[list[Teaching], list[LessonNote]]:
    """Load the teachings, oldest first and each with its scenario's project, and their notes."""
    teachings, notes = taught_since(reads, {})
    return list(teachings.values()), notes


def taught_since(reads: Reads, earlier: Loaded) -> tuple[Loaded, list[LessonNote]]:
    """Do as `taught`, but reuse the `earlier` teachings that have not changed."""
    (row,) = reads.run("lessons/taught")
    keys = list(map(tuple, row["teachings"]))
    projects = {key[0]: key[2] for key in keys if key not in earlier}
    rows = reads.run("lessons/teachings", ids=list(projects))[0]["teachings"] if projects else ()
    new = {one["uid"]: inflate(Teaching, one | {"project": projects[one["uid"]]}) for one in rows}
    found = {key: teaching for key in keys if (teaching := earlier.get(key) or new.get(key[0]))}
    return found, [inflate(LessonNote, note) for note in row["notes"]]


def outright(reads: Reads) -> list[Teaching]:
    """Load the teachings that a call gave, oldest first."""
    return [inflate(Teaching, row["teaching"]) for row in reads.run("lessons/outright")]


def present(reads: Reads, scenario_id: str) -> CurrentScenario | None:
    """Load the scenario that a briefing is for, if it exists."""
    for row in reads.run("lessons/present", id=scenario_id):
        return CurrentScenario(
            inflate(StoredScenario, row["scenario"]),
            unpack_mood(row["scenario"]["mood"]),
            row["topic"] and inflate(StoredTopic, row["topic"]),
            [inflate(Expectation, x) for x in row["expectations"]],
            [inflate(StoredScenario, child) for child in row["children"]],
        )
    return None


def owed(
    reads: Reads, since: datetime, until: datetime
) -> list[tuple[Expectation, StoredScenario]]:
    """Load what falls due in this time and has not been met, the latest first."""
    return [
        (inflate(Expectation, row["expectation"]), inflate(StoredScenario, row["scenario"]))
        for row in reads.run("lessons/owed", since=since.timestamp(), until=until.timestamp())
    ]


def period(
    reads: Reads, span: tuple[float, float], projects: list[str] | None, least_weight: float
) -> list[Worked]:
    """Load the scenarios of a period. Edges below `least_weight` join no thread."""
    asked = {"since": span[0], "until": span[1], "projects": projects}
    return [
        Worked(
            inflate(StoredScenario, row["scenario"]),
            [inflate(StoredTopic, topic) for topic in row["topics"]],
            row["continues"],
            row["solved_later"],
        )
        for row in reads.run("lessons/period", least_weight=least_weight, **asked)
    ]


def openings(reads: Reads, until: datetime) -> dict[str | None, list[float]]:
    """Return when each scenario was opened, by project."""
    rows = reads.run("lessons/openings", since=0.0, until=until.timestamp())
    return {row["project"]: row["opened"] for row in rows}


def taught_in(reads: Reads, scenario_id: str) -> list[Teaching]:
    """Load the teachings that one scenario gave."""
    rows = reads.run("lessons/taught_in", id=scenario_id)
    return [inflate(Teaching, row["teaching"]) for row in rows]


def put_back(
    ledger: Ledger, withdrawn: list[Teaching], added: list[str], notes: list[LessonNote]
) -> None:
    """Store withdrawn teachings again, delete the `added` ones, and reset the drops of `notes`."""
    ledger.run("erasure/drop_tombstones", marks=list(map(of_withdrawn_teaching, withdrawn)))
    ledger.put_teachings(withdrawn, added)
    ledger.run("lessons/set_drops", rows=list(map(ledger.tx.rows.note, notes)))
    ledger.lessons_changed()
