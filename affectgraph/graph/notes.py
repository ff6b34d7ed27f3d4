"""The queries of notes: what waits for one, what one may link to, and what they have cost."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from affectgraph.graph.codec import inflate
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import Reads
from affectgraph.model.events import Event
from affectgraph.model.scenarios import Tally
from affectgraph.model.topics import StoredTopic


class Waiting(NamedTuple):
    """A hot scenario, as far as it matters to choosing the next task. The time is epoch seconds."""

    id: str
    project: str | None
    last_at: float
    tally: Tally
    noted: int
    refused_notes: int


def backlog(reads: Reads) -> list[Waiting]:
    """List all hot scenarios."""
    (row,) = reads.run("notes/backlog")
    whole = (one for one in row["scenarios"] if one["tally"])  # others are being deleted
    return [Waiting(**one | {"tally": Tally.model_validate_json(one["tally"])}) for one in whole]


def earlier_topics(
    reads: Reads, scenario_id: str, projects: Sequence[str], until: datetime
) -> list[StoredTopic]:
    """List the topics that a scenario might take up, the latest first."""
    asked = {"id": scenario_id, "projects": projects, "until": until.timestamp()}
    rows = reads.run("notes/earlier_topics", **asked)
    return [inflate(StoredTopic, topic) for row in rows for topic in row["topics"]]


def spent_on(reads: Reads, day: str) -> int:
    """Return the tokens that the whole store has spent on notes on a day."""
    return int(reads.run("notes/spent", day=day)[0]["tokens"])


def replace(ledger: Ledger, note: Event) -> None:
    """Replace a hot scenario's note."""
    ledger.tx.save("notes/replace", [ledger.tx.rows.event(note)])
