"""Write whole scenarios: into the hot graph, out to their cold files, and back.

A cold scenario keeps its node, with its mood, edges and domain, so no path breaks.
"""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from affectgraph.graph.codec import mood_row, unpack_mood
from affectgraph.graph.cold_files import ColdFileRef
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import Reads, node_of
from affectgraph.model import tombstones
from affectgraph.model.annotations import StoredAnnotation
from affectgraph.model.bundles import Bundle, stub_of
from affectgraph.model.events import Edge, Event
from affectgraph.model.messages import event_id_hash
from affectgraph.model.scenarios import StoredScenario, no_scenario

_ROWS = 2000
_NOT_COLD = dict.fromkeys(("cold_file", "cold_sha256", "cold_bytes", "seen", "ends"))

BundleAndFile = tuple[Bundle, ColdFileRef]
"""A scenario, and the cold file that holds it."""


def add(ledger: Ledger, bundles: Sequence[Bundle]) -> None:
    """Insert new scenarios into the hot graph as they are. Their domains must exist."""
    rows = ledger.tx.rows
    own = [
        rows.scenario(b.scenario)
        | mood_row(unpack_mood(b.mood))
        | {"recalled_at": b.recalled_at, "briefed": b.briefed or None}
        for b in bundles
    ]
    ledger.run("ledger/save_scenarios", rows=own)
    ledger.tx.save("ledger/place_scenarios", [rows.place(bundle.scenario) for bundle in bundles])
    _add_contents(ledger, bundles)
    ledger.put_teachings([teaching for bundle in bundles for teaching in bundle.teachings])
    for bundle in bundles:
        ledger.scenarios.pop(bundle.scenario.id, None)


def _add_contents(ledger: Ledger, bundles: Sequence[Bundle]) -> None:
    tx, rows = ledger.tx, ledger.tx.rows
    events = [rows.event(event) for bundle in bundles for event in bundle.events]
    for start in range(0, len(events), _ROWS):
        tx.save("ledger/add_events", events[start : start + _ROWS])
    if emotions := [rows.emotion(emotion) for bundle in bundles for emotion in bundle.emotions]:
        tx.run("ledger/add_emotions", rows=emotions, chain=[])
        tx.run("ledger/rechain", ids=[bundle.scenario.id for bundle in bundles])
    expectations = [rows.expectation(x) for bundle in bundles for x in bundle.expectations]
    tx.save("ledger/save_expectations", expectations)
    segments = [rows.segment(segment) for bundle in bundles for segment in bundle.segments]
    tx.save("ledger/save_segments", segments, ledger.persona.width)
    tx.save("ledger/save_topics", [rows.topic(t) for bundle in bundles for t in bundle.topics])
    ledger.count(segments=len(segments))
    ledger.rewrite_entries(entry for bundle in bundles for entry in bundle.log)
    ledger.put_beliefs([belief for bundle in bundles for belief in bundle.beliefs])
    ledger.add_verdicts([verdict for bundle in bundles for verdict in bundle.verdicts])


def with_free_ids(ledger: Ledger, bundle: Bundle) -> Bundle:
    """Return the bundle with new ids for the events whose ids a hot scenario has taken."""
    return bundle.with_taken_ids_renamed(ledger.reads.events(event.id for event in bundle.events))


def add_relationships(ledger: Ledger, edges: Iterable[Edge], children: Iterable[str]) -> None:
    """Add those of the edges that are missing, and attach these scenarios to their parents."""
    ledger.run("bundles/add_edges", rows=[ledger.tx.rows.edge(edge) for edge in edges])
    ledger.run("bundles/add_parents", ids=list(children))


def set_recalled(ledger: Ledger, scenario_id: str, at: float) -> None:
    """Store when a scenario was last the first hit of a recall."""
    ledger.run("bundles/note_recall", id=scenario_id, now=at)


def add_briefed(ledger: Ledger, scenario_id: str, lines: Sequence[str]) -> None:
    """Add to the record of what a scenario's agent was told. Each line is a `BriefedLine`."""
    if lines:
        ledger.run("bundles/add_briefed", id=scenario_id, lines=lines)


def stored_annotations(ledger: Ledger, scenario_id: str) -> dict[str, StoredAnnotation]:
    """Return the annotations that a hot scenario's events have, by event id."""
    rows = ledger.run("bundles/annotations", id=scenario_id)
    return {row["id"]: StoredAnnotation(*row["annotation"]) for row in rows}


def rewrite_events(ledger: Ledger, events: Iterable[Event]) -> None:
    """Replace the hot events that have these events' ids."""
    ledger.tx.save("bundles/rewrite_events", [ledger.tx.rows.event(event) for event in events])


def replace_segments(ledger: Ledger, bundle: Bundle, encoded_by: str) -> None:
    """Store a scenario's new vectors, hot or cold."""
    rows = ledger.tx.rows
    ledger.run(
        "ledger/save_scenarios", rows=[rows.scenario(bundle.scenario) | {"encoded_by": encoded_by}]
    )
    if bundle.scenario.cold:
        rewrite_cold_file(ledger, bundle)
        return
    ledger.run("bundles/drop_segments", ids=[bundle.scenario.id])
    segments = [rows.segment(segment) for segment in bundle.segments]
    ledger.tx.save("ledger/save_segments", segments, ledger.persona.width)
    ledger.tx.save("ledger/save_topics", [rows.topic(topic) for topic in bundle.topics])


def cold_folder(ledger: Ledger) -> str:
    """Return the user's cold folder. Its name is random, so two stores can share a bucket."""
    if not ledger.persona.cold_folder:
        ledger.change_persona(cold_folder=uuid.uuid4().hex)
    return ledger.persona.cold_folder


def discard_files(ledger: Ledger, scenario_id: str) -> None:
    """Queue all of a scenario's cold files, strays too, for deletion after the commit."""
    if folder := ledger.persona.cold_folder:
        names = ledger.reads.files.names(folder, scenario_id)
        ledger.change_persona(files_to_delete=(*ledger.persona.files_to_delete, *names))


def write_cold_file(ledger: Ledger, bundle: Bundle) -> BundleAndFile:
    """Write the cold file that will be the scenario's only one after the commit."""
    discard_files(ledger, bundle.scenario.id)
    return bundle, ledger.reads.files.write(cold_folder(ledger), bundle)


def split_unchanged(
    ledger: Ledger, filed: Sequence[BundleAndFile]
) -> tuple[list[BundleAndFile], list[str]]:
    """Return the hot scenarios that still match their files, and the ids of those archived.

    A parent counts only if its hot children come before it.
    """
    rows = ledger.run("bundles/standing", ids=[bundle.scenario.id for bundle, _ in filed])
    current = {row["scenario"]["uid"]: (node_of(row["scenario"]), row) for row in rows}
    unchanged: dict[str, BundleAndFile] = {}
    done = []
    for bundle, file in filed:
        if bundle.scenario.id not in current:
            continue
        node, row = current[bundle.scenario.id]
        if node.cold_file == file:
            done.append(bundle.scenario.id)
        elif (
            (node.scenario, node.recalled_at) == (bundle.scenario, bundle.recalled_at)
            and row["edges"] == len(bundle.edges)
            and unchanged.keys() >= set(row["hot_children"])
        ):
            unchanged[bundle.scenario.id] = bundle, file
    return list(unchanged.values()), done


def make_cold(ledger: Ledger, filed: Sequence[BundleAndFile]) -> None:
    """Drop the hot data of these scenarios, and point them to their files."""
    ledger.run("bundles/empty", ids=[bundle.scenario.id for bundle, _ in filed])
    _point_to_files(ledger, filed)
    ledger.count(cold=len(filed), segments=-sum(len(bundle.segments) for bundle, _ in filed))


def rewrite_cold_file(ledger: Ledger, bundle: Bundle) -> None:
    """Replace a cold scenario's file and stub."""
    ledger.run("bundles/drop_segments", ids=[bundle.scenario.id])
    _point_to_files(ledger, [write_cold_file(ledger, bundle)])


def _point_to_files(ledger: Ledger, filed: Sequence[BundleAndFile]) -> None:
    tx = ledger.tx
    emptied = {"cold": True, "context": None, "last_reply": ""}
    nodes = [
        tx.rows.scenario(bundle.scenario.model_copy(update=emptied))
        | {"cold_file": file.name, "cold_sha256": file.sha256, "cold_bytes": file.size}
        | {"seen": b"".join(event_id_hash(event.id) for event in bundle.events)}
        | {"ends": tombstones.of_ends([e for e in bundle.events if e.kind == "message"])}
        for bundle, file in filed
    ]
    tx.save("ledger/save_scenarios", nodes)
    stubs = [tx.rows.segment(stub_of(bundle)) for bundle, _ in filed]
    tx.save("bundles/save_stubs", stubs, ledger.persona.width)
    for bundle, _ in filed:
        ledger.scenarios.pop(bundle.scenario.id, None)


def make_hot(ledger: Ledger, scenario_id: str) -> StoredScenario:
    """Return a scenario, first restoring it from its file if it is cold."""
    scenario = ledger.find(scenario_id)
    if scenario is None:
        raise no_scenario(scenario_id)
    if not scenario.cold:
        return scenario
    bundle = with_free_ids(ledger, ledger.reads.bundle(scenario_id)).with_scenario(cold=False)
    ledger.run("bundles/drop_segments", ids=[scenario_id])
    ledger.run("ledger/save_scenarios", rows=[ledger.tx.rows.scenario(bundle.scenario) | _NOT_COLD])
    _add_contents(ledger, [bundle])
    ledger.count(cold=-1)
    discard_files(ledger, scenario_id)
    ledger.seen.update(event.id for event in bundle.events)
    del ledger.scenarios[scenario_id]
    ledger.routes += 1
    return make_hot(ledger, scenario_id)


def touched_since(ledger: Ledger, since: datetime | None, after: str, limit: int) -> list[str]:
    """Return the next ids after `after` of the scenarios with an event at or after `since`."""
    start = since.timestamp() if since else 0
    rows = ledger.run("bundles/touched", since=start, after=after, limit=limit)
    return [row["id"] for row in rows]


def take_out(ledger: Ledger, scenarios: Sequence[StoredScenario]) -> None:
    """Delete these scenarios with their log entries, and take them out of the persona's sums."""
    ids = [scenario.id for scenario in scenarios]
    ledger.run("bundles/empty", ids=ids)
    ledger.run("bundles/take_out", rows=[[name, ledger.tx.rows.log_prefix(name)] for name in ids])
    ledger.lessons_changed()
    for scenario in scenarios:
        tally = scenario.tally
        if scenario.cold:
            ledger.count(cold=-1)
        else:
            ledger.count(segments=-tally.segments)
        ledger.count(**tally.sums(-1))
        ledger.note_deleted(scenario.id)


def drop_domains(ledger: Ledger, names: Iterable[str], events: Iterable[Event] = ()) -> None:
    """Delete these domains, and these events about domains."""
    listed = list(names)
    ledger.run("bundles/drop_domains", names=listed, events=[event.id for event in events])
    for name in listed:
        del ledger.domains[name]


def put_waiting(ledger: Ledger, payloads: Mapping[str, str]) -> None:
    """Queue facts for a rederive. They come back in the order of their keys."""
    rows = list(map(list, payloads.items()))
    for start in range(0, len(rows), _ROWS):
        ledger.run("bundles/put_waiting", rows=rows[start : start + _ROWS])


def waiting(reads: Reads, limit: int) -> list[tuple[str, str]]:
    """Return the keys and payloads at the head of the rederive's queue."""
    return [(row["key"], row["payload"]) for row in reads.run("bundles/waiting", limit=limit)]


def remove_waiting(ledger: Ledger, keys: Iterable[str]) -> None:
    """Remove these entries from the rederive's queue."""
    ledger.run("bundles/remove_waiting", keys=list(keys))
