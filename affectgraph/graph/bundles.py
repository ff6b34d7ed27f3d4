"""Read and write whole scenarios."""

from collections.abc import Sequence

from affectgraph.graph.codec import Row, inflate, inflate_edge
from affectgraph.graph.connection import Tx
from affectgraph.graph.known import known
from affectgraph.model.beliefs import Belief, Verdict
from affectgraph.model.bundles import Bundle
from affectgraph.model.events import Emotion, Event, Expectation
from affectgraph.model.scenarios import StoredScenario, no_scenario
from affectgraph.model.segments import Segment

_ROWS = 2000


def contents_of(tx: Tx, scenario_id: str) -> Row:
    """A scenario's row of `read/contents`, without its segments."""
    for row in tx.run("read/contents", ids=[scenario_id], segments=False):
        return row
    raise no_scenario(scenario_id)


def bundle_of(contents: Row) -> Bundle:
    """From a row of `read/contents`. For a cold scenario it holds only the stub and the edges."""
    stored = contents["scenario"]
    return Bundle(
        scenario=inflate(StoredScenario, stored),
        mood=stored["mood"],
        recalled_at=stored.get("recalled_at"),
        events=[inflate(Event, row) for row in contents["events"]],
        emotions=[inflate(Emotion, row) for row in contents["emotions"]],
        expectations=[inflate(Expectation, row) for row in contents["expectations"]],
        segments=[inflate(Segment, row) for row in contents["segments"]],
        edges=[inflate_edge(row) for row in contents["edges"]],
        beliefs=[inflate(Belief, row) for row in contents["beliefs"]],
        verdicts=[inflate(Verdict, row) for row in contents["verdicts"]],
    )


def read_bundles(tx: Tx, ids: Sequence[str]) -> list[Bundle]:
    return [bundle_of(row) for row in tx.run("read/contents", ids=list(ids), segments=True)]


def with_free_ids(tx: Tx, bundle: Bundle) -> Bundle:
    return bundle.avoiding(known(tx, events=bundle.events).events)


def add_contents(tx: Tx, bundles: Sequence[Bundle], width: int) -> None:
    """Put what the bundles hold under their scenarios, which exist."""
    rows = tx.rows
    events = [rows.event(event) for bundle in bundles for event in bundle.events]
    for start in range(0, len(events), _ROWS):
        tx.save("write/add_events", events[start : start + _ROWS])
    if emotions := [rows.emotion(emotion) for bundle in bundles for emotion in bundle.emotions]:
        tx.run("write/add_emotions", rows=emotions, chain=[])
        tx.run("write/rechain", ids=[bundle.scenario.id for bundle in bundles])
    tx.save(
        "write/save_expectations", [rows.expectation(x) for b in bundles for x in b.expectations]
    )
    tx.save("write/save_segments", [rows.segment(g) for b in bundles for g in b.segments], width)
    tx.save("write/save_signals", [rows.entry(entry) for bundle in bundles for entry in bundle.log])
    add_beliefs(tx, bundles)


def add_beliefs(tx: Tx, bundles: Sequence[Bundle]) -> None:
    tx.save("beliefs/save", [tx.rows.belief(x) for b in bundles for x in b.beliefs])
    tx.save("beliefs/add_verdicts", [tx.rows.verdict(v) for b in bundles for v in b.verdicts])
