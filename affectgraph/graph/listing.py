"""The queries of the explorer's lists and charts."""

from collections.abc import Iterator
from typing import Any

from affectgraph.graph.codec import inflate
from affectgraph.graph.reads import Reads
from affectgraph.model.scenarios import StoredScenario, Tally


def listing(reads: Reads, **filters: Any) -> tuple[int, list[StoredScenario]]:
    """Return how many scenarios match, and one page of them."""
    (row,) = reads.run("listing/listing", **filters)
    return row["total"], [inflate(StoredScenario, found) for found in row["scenarios"]]


def tallies(
    reads: Reads, since: float, project: str | None
) -> Iterator[tuple[str | None, float, Tally]]:
    """Yield each scenario's project, time and tally."""
    for row in reads.run("listing/tallies", since=since, project=project):
        yield row["project"], row["at"], Tally.model_validate_json(row["tally"])


def joined(reads: Reads, project: str | None) -> list[tuple[str, str]]:
    """List the pairs of scenarios that are about one problem, the latest first."""
    return [(row["source"], row["target"]) for row in reads.run("listing/joined", project=project)]
