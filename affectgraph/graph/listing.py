"""The queries of the explorer's lists and charts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from affectgraph.graph.codec import inflate
from affectgraph.graph.reads import Reads
from affectgraph.model.scenarios import StoredScenario, Tally
from affectgraph.model.topics import StoredTopic


class Summary(NamedTuple):
    """What filtering, sorting and charting need of a scenario."""

    id: str
    project: str | None
    last_at: float
    ending: str
    tally: Tally


def listing(reads: Reads, **filters: Any) -> tuple[int, list[Summary]]:
    """Return how many scenarios match, and one page of them."""
    (found,) = reads.run("listing/listing", **filters)
    rows = [Summary._make([*row[:-1], Tally.model_validate_json(row[-1])]) for row in found["rows"]]
    return found["total"], rows


def troubled(reads: Reads, ids: Sequence[str]) -> list[tuple[StoredScenario, list[StoredTopic]]]:
    """Load scenarios, each with its troubled topics."""
    return [
        (inflate(StoredScenario, row["scenario"]), [inflate(StoredTopic, t) for t in row["topics"]])
        for row in reads.run("listing/troubled", ids=ids)
    ]


def clients(reads: Reads) -> list[str]:
    """List the clients that the scenarios were held in."""
    return [row["name"] for row in reads.run("listing/clients")]


def joined(reads: Reads, project: str | None) -> list[tuple[str, str]]:
    """List the pairs of scenarios that are about one problem, the latest first."""
    return [(row["source"], row["target"]) for row in reads.run("listing/joined", project=project)]
