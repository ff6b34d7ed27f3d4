"""Derive scenarios again from their facts.

A rederive takes scenarios out of the graph into a queue, and applies the queue in time order. The
graph thus grows as it first did, and each signal meets what was open at its time. It may take many
transactions, and the memory is incomplete until the last.

`rederive_in_place` replaces a few scenarios within one transaction. It is quick and leaves the
memory whole, but those scenarios meet the others as they are now, and not as they were then.
"""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from affectgraph.affect.edges import CALM
from affectgraph.affect.notes import parts_by_event
from affectgraph.errors import InvalidInputError, NotFoundError, StorageError
from affectgraph.graph import bundles
from affectgraph.graph.codec import unpack_mood
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import Span
from affectgraph.model.annotations import AnnotatedEvent, StoredAnnotation
from affectgraph.model.base import Record
from affectgraph.model.bundles import Bundle
from affectgraph.model.events import Edge, Event
from affectgraph.model.messages import digest
from affectgraph.model.scenarios import DERIVED, Rederiving, cost_after
from affectgraph.model.signals import scenario_node
from affectgraph.write import moods, upgrade
from affectgraph.write.teachings import teach_from_beliefs
from affectgraph.write.writer import Writer

_SCENARIOS = 25
_FACTS = 1000
_EVENTS_AT_ONCE = 800
_MESSAGE_KINDS = ("message", "interrupt", "rejection")
# The start of a key: facts in time order, then calls that came too early, then what is kept.
_IN_TIME, _POSTPONED, _KEPT = "abc"
_KEPT_FIELDS = (
    "pinned",
    "temporary_at",
    "cites",
    "traits",
    "by_turn",
    "derived",
    "awaits_links",
    "refused_notes",
)
_DERIVED_PARTS = ("events", "emotions", "expectations", "segments", "topics", "teachings")


class _Kept(Record):
    """What a scenario has besides its events, and cannot be derived from them."""

    bundle: Bundle
    children: list[str]


def fits_at_once(spans: Collection[Span]) -> bool:
    """Return whether these scenarios are small enough for a rederive in one transaction."""
    return sum(span.tally.events for span in spans) <= _EVENTS_AT_ONCE


def rederive_at_once(writer: Writer, since: datetime | None = None) -> None:
    """Run a whole rederive in this transaction, so that no read sees the memory in part."""
    writer.ledger.change_persona(rederiving=Rederiving(since=since))
    while writer.ledger.persona.rederiving:
        writer.ledger.save_and_unload()
        take_step(writer)


def apply_correction(writer: Writer, scenario_id: str, opened_at: datetime) -> None:
    """Derive a corrected scenario again, and all that came after it if that is little."""
    ledger = writer.ledger
    ledger.save_and_unload()
    if moods.is_short(ledger):
        spans = sorted(ledger.reads.spans(), key=lambda span: -span.touched_at)
        start = opened_at.timestamp()
        for span in spans:  # a scenario is derived whole, so those that overlap the start move it
            if span.touched_at >= start:
                start = min(start, span.opened_at)
        since: datetime | None = datetime.fromtimestamp(start, UTC) - timedelta(microseconds=1)
        if any(event.at.timestamp() >= start for event in ledger.reads.loose_events()):
            since = None  # what a domain was before an edit is not kept
        if fits_at_once([span for span in spans if since is None or span.touched_at >= start]):
            rederive_at_once(writer, since)
            return
    rederive_in_place(writer, [scenario_id])
    moods.replay_if_short(ledger, writer.rules)


def begin_for_erasure(ledger: Ledger, ids: Collection[str]) -> None:
    """Have these scenarios derived again before the next call, as text was erased from them."""
    if ids:
        ledger.change_persona(rederiving=Rederiving(since=None, only=tuple(sorted(ids))))


def take_step(writer: Writer) -> None:
    """Take the next step of the rederive that is under way."""
    ledger = writer.ledger
    job = ledger.persona.rederiving
    assert job is not None
    following: Rederiving | None = job
    if job.only:
        ledger.erases = True
        rederive_in_place(writer, job.only[:1])
        following = job.model_copy(update={"only": job.only[1:]}) if job.only[1:] else None
        if not following:
            moods.replay_if_short(ledger, writer.rules)
    elif job.stage == "apply":
        following = job if _apply_queued(writer) else None
    elif ids := bundles.touched_since(ledger, job.since, job.after, _SCENARIOS):
        _queue(ledger, ids)
        following = job.model_copy(update={"after": ids[-1]})
    else:
        _reset_domains(ledger, whole=job.since is None)
        moods.replay_moods(ledger, writer.rules)
        following = job.model_copy(update={"stage": "apply"})
    ledger.change_persona(rederiving=following)


def rederive_in_place(writer: Writer, ids: Sequence[str], *, awaits_links: bool = False) -> None:
    """Derive these scenarios again, and leave the others and every mood as they are.

    The moods are `stale` until their log has been replayed.
    """
    ledger = writer.ledger
    old, facts = _read_facts(ledger, ids)
    items = writer.outputs.annotated(facts)
    taken = {bundle.scenario.id for bundle in old}
    edges = {edge for bundle in old for edge in bundle.edges if _outlasts(ledger, edge, taken)}
    edges -= {edge for bundle in old for edge in _covered_by_note(bundle)}
    kept = _take_out(ledger, [bundle.with_scenario(awaits_links=awaits_links) for bundle in old])
    for bundle in old:
        ledger.put_mood(scenario_node(bundle.scenario.id), unpack_mood(bundle.mood))
    replayer = writer.for_replay(moves_moods=False)
    postponed = _apply_facts(replayer, items)
    _apply_facts(replayer, {_POSTPONED + key: items[key] for key in postponed})
    ledger.save()
    bundles.add_relationships(ledger, _refreshed(ledger, edges, old), ())
    _restore(writer, kept)
    ledger.change_persona(stale=True)
    ledger.save_and_unload()


def _outlasts(ledger: Ledger, edge: Edge, taken: Collection[str]) -> bool:
    """Return whether an inferred edge must be kept, since a rederive in place cannot infer it.

    An edge is inferred when its target is derived, and only from a source that has ended by then.
    """
    if edge.gap_type == "manual":
        return False
    source = ledger.find(edge.source)
    went_on = edge.source not in taken and source is not None and source.last_at > edge.at
    return edge.target not in taken or went_on


def _covered_by_note(bundle: Bundle) -> list[Edge]:
    """List the edges that lead to topics of which a scenario's note says what they continue."""
    noted = parts_by_event(bundle.events)
    times = {e.at for e in bundle.events if e.id in noted and noted[e.id].is_covered}
    into = (edge for edge in bundle.edges if edge.target == bundle.scenario.id)
    return [edge for edge in into if edge.relation == "continues" and edge.at in times]


def _refreshed(ledger: Ledger, edges: Collection[Edge], old: Sequence[Bundle]) -> Iterator[Edge]:
    """Yield the kept edges, each with its source's present topic and the feeling left there."""
    starts = {(t.scenario_id, t.number): t.first for bundle in old for t in bundle.topics}
    changed = {edge.source for edge in edges} & {bundle.scenario.id for bundle in old}
    sources = {b.scenario.id: b for b in ledger.reads.bundles(changed, segments=False)}
    for edge in edges:
        if edge.source_topic is not None and (edge.source, edge.source_topic) in starts:
            first = starts[edge.source, edge.source_topic]
            number = sum(topic.first <= first for topic in sources[edge.source].topics[1:])
            edge = edge.model_copy(update={"source_topic": number})
        changes = _feeling_left(sources[edge.source], edge) if edge.source in sources else {}
        if edge.relation == "continues" and ledger.erases:  # its reason quotes both scenarios
            changes["reason"] = "it takes up the same problem"
        if edge.relation == "continues" or changes.get("gap_type") != "none":
            yield edge.model_copy(update=changes)


def _feeling_left(source: Bundle, edge: Edge) -> dict[str, object]:
    """Return an edge's fields for the cost before it, in its topic if it names one."""
    emotions = [emotion for emotion in source.emotions if emotion.at <= edge.at]
    for topic in source.topics:
        if topic.number == edge.source_topic:
            emotions = [m for m in emotions if topic.first <= m.position <= topic.last]
    cost = None
    for emotion in emotions:
        cost = cost_after(cost, emotion)
    if cost is None:
        return dict(CALM)
    weight = abs(emotions[-1].valence) if edge.relation == "transition" else edge.weight
    return cost.carried() | {"weight": weight}


def _queue(ledger: Ledger, ids: Sequence[str]) -> None:
    """Take scenarios out of the graph, into the queue of a rederive."""
    old, facts = _read_facts(ledger, ids)
    payloads = {key: _payload(item) for key, item in facts.items()}
    for kept in _take_out(ledger, [bundle.with_scenario(awaits_links=False) for bundle in old]):
        payloads[_KEPT + digest(kept.bundle.scenario.id)] = kept.model_dump_json()
    bundles.put_waiting(ledger, payloads)


def _apply_queued(writer: Writer) -> bool:
    """Apply the head of the queue, and return whether it had any."""
    ledger = writer.ledger
    head = dict(bundles.waiting(ledger.reads, _FACTS))
    kept = {key: text for key, text in head.items() if key >= _KEPT}
    facts = {key: AnnotatedEvent.model_validate_json(head[key]) for key in head.keys() - kept}
    items = writer.outputs.annotated(facts)
    bundles.remove_waiting(ledger, head)
    if postponed := _apply_facts(writer.for_replay(), items):
        bundles.put_waiting(ledger, {_POSTPONED + key: head[key] for key in postponed} | kept)
    else:
        _restore(writer, [_Kept.model_validate_json(text) for text in kept.values()])
    return bool(head)


def _read_facts(
    ledger: Ledger, ids: Sequence[str]
) -> tuple[list[Bundle], dict[str, AnnotatedEvent]]:
    """Return these scenarios in today's shape, and their facts by keys that sort in time order.

    A scenario whose cold file is out of reach is left out, or no job could ever get past it.
    """
    found, facts = [], {}
    logs = ledger.reads.log_of(ids)
    for name in ids:
        try:
            (bundle,) = ledger.reads.bundles([name])
        except StorageError as error:
            if not ledger.reads.node(name).scenario.cold:
                raise
            logging.getLogger("affectgraph").warning("A scenario is not derived again. %s", error)
            continue
        if bundle.scenario.temporary_at:  # a bundle lacks the beliefs that rest on a denial
            bundle = bundle.model_copy(update={"beliefs": ledger.reads.beliefs(name)})
        annotations, is_released = {}, not bundle.scenario.derived
        if bundle.scenario.derived < DERIVED:
            bundle = upgrade.convert_scenario(ledger, bundle)
        else:
            annotations = bundles.stored_annotations(ledger, name)
        found.append(bundle)
        first_entry = min((entry.number for entry in logs[name]), default=0)
        for place, (at, item) in enumerate(_facts_of(bundle, annotations)):
            facts[_key(at, first_entry, digest(name)[:8], place)] = item.model_copy(
                update={"predates_boundaries": is_released}
            )
    return found, facts


def _facts_of(
    bundle: Bundle, annotations: Mapping[str, StoredAnnotation]
) -> Iterator[tuple[datetime, AnnotatedEvent]]:
    """Yield a scenario's events, each with the time to apply it at.

    A call is never applied before the event that it followed.
    """
    scenario = bundle.scenario
    events = list(bundle.events)
    if "project" not in scenario.fixed and not any(event.project for event in events):
        filled_in = scenario.model_dump(include={"project", "branch", "client"}, exclude_none=True)
        events[0] = events[0].model_copy(update=filled_in)  # a later import found them
    vectors: dict[int, bytes] = {}
    for segment in bundle.segments:
        vectors |= segment.vectors_by_position()
    corrections = [event.data for event in events if event.kind == "correction"]
    labels = {data["event"]: data["label"] for data in corrections if "label" in data}
    domain = next((data["domain"] for data in reversed(corrections) if "domain" in data), None)
    noted = parts_by_event(events)
    latest = events[0].at
    for event in events:
        latest = max(latest, event.at)
        item = AnnotatedEvent(
            event=event,
            earlier_annotation=annotations.get(event.id),
            vector=b"" if event.was_erased else vectors.get(event.position, b""),
            guessed_domain=scenario.domain if "domain" in scenario.fixed else None,
            noted=noted.get(event.id),
            corrected_label=labels.get(event.id),
            corrected_domain=domain,
        )
        yield event.at if event.kind in _MESSAGE_KINDS else latest, item


def _payload(item: AnnotatedEvent) -> str:
    return item.model_dump_json(exclude={"annotation"})


def _key(at: datetime, first_entry: int, scenario: str, place: int) -> str:
    """Return a fact's key. Events of one time keep the order in which their scenarios opened."""
    return f"{_IN_TIME}{round(at.timestamp() * 1e6):018}{first_entry:012}{scenario}{place:09}"


def _take_out(ledger: Ledger, old: Sequence[Bundle]) -> list[_Kept]:
    """Delete these scenarios, and return what of each cannot be derived from its events."""
    kept = []
    for bundle in old:
        name = bundle.scenario.id
        links = [edge for edge in bundle.edges if edge.gap_type == "manual"]
        rest = bundle.model_copy(update={part: [] for part in _DERIVED_PARTS} | {"edges": links})
        kept.append(_Kept(bundle=rest, children=ledger.reads.children(name)))
        if bundle.scenario.cold:
            bundles.discard_files(ledger, name)
    bundles.take_out(ledger, [bundle.scenario for bundle in old])
    return kept


def _reset_domains(ledger: Ledger, *, whole: bool) -> None:
    """Put the domains back to where the queue begins. If `whole`, their edits are queued too."""
    edits = ledger.reads.loose_events()
    if not whole:
        used = {event.data.get(key) for event in edits for key in ("name", "first", "second")}
        used |= {*ledger.reads.log_summary()[2]}
        bundles.drop_domains(ledger, ledger.domains.keys() - used)
        return
    unused = [found.domain.name for found in ledger.reads.domains() if not found.scenarios]
    bundles.drop_domains(ledger, unused, edits)
    ledger.change_persona(type_domains={}, next_due=None)
    payloads = {
        _key(event.at, event.position, "-" * 8, place): _payload(AnnotatedEvent(event=event))
        for place, event in enumerate(edits)
    }
    bundles.put_waiting(ledger, payloads)


def _apply_facts(writer: Writer, items: Mapping[str, AnnotatedEvent]) -> list[str]:
    """Apply facts in the order of their keys, and return the keys of those that must wait.

    A call waits, once, if it names a scenario or an expectation that is dated later.
    """
    ledger = writer.ledger
    ledger.load(item.event.scenario_id for item in items.values() if item.event.scenario_id)
    ledger.seen.update(ledger.reads.events(item.event.id for item in items.values()))
    postponed = []
    for key, item in sorted(items.items()):
        event = item.event
        if event.kind == "deadline":  # it is derived, and only says how far the clock had come
            writer.pass_deadlines(event.at + timedelta(microseconds=1))
            continue
        if event.kind == "settled" and event.id in ledger.seen:  # its cause has made it again
            continue
        if event.id in ledger.seen:  # a cold scenario may have shared it with a hot one
            event = event.model_copy(update={"id": f"{event.id}@{event.scenario_id}"})
        if item.predates_boundaries:
            upgrade.close_topics(ledger, item)
        try:
            writer.apply(item.model_copy(update={"event": event}))
        except (NotFoundError, InvalidInputError):
            if key < _POSTPONED:
                postponed.append(key)
            else:
                _store_without_effect(ledger, event)
    return postponed


def _store_without_effect(ledger: Ledger, event: Event) -> None:
    """Keep a call in its scenario's history, although it can no longer be applied."""
    if scenario := ledger.find(str(event.scenario_id)):
        tally = scenario.tally
        ledger.add_event(event.model_copy(update={"position": tally.events}))
        counted = tally.model_copy(update={"events": tally.events + 1})
        ledger.put_scenario(scenario.model_copy(update={"tally": counted}))


def _restore(writer: Writer, scenarios: Sequence[_Kept]) -> None:
    """Give scenarios back what was kept of them, and archive those that were cold."""
    ledger = writer.ledger
    if beliefs := [belief for kept in scenarios for belief in kept.bundle.beliefs]:
        ledger.save()
        teach_from_beliefs(ledger, beliefs, writer.senses)
    for kept in scenarios:
        bundle = kept.bundle
        old = bundle.scenario
        scenario = bundles.make_hot(ledger, old.id)
        fields = {name: getattr(old, name) for name in _KEPT_FIELDS}
        fields["tally"] = scenario.tally.model_copy(update={"verdicts": old.tally.verdicts})
        fields["cites"] = tuple(sorted({*old.cites, *scenario.cites}))
        fields["parent"] = old.parent if old.parent and ledger.find(old.parent) else None
        ledger.put_scenario(scenario.model_copy(update=fields))
        ledger.put_beliefs(bundle.beliefs)
        ledger.add_verdicts(bundle.verdicts)
        if bundle.edges or kept.children:
            bundles.add_relationships(ledger, bundle.edges, kept.children)
        bundles.add_briefed(ledger, old.id, bundle.briefed)
        if bundle.recalled_at:
            bundles.set_recalled(ledger, old.id, bundle.recalled_at)
        if old.cold and not scenario.pending:
            ledger.save()
            (whole,) = ledger.reads.bundles([old.id])
            with suppress(StorageError):  # it then stays hot
                bundles.make_cold(ledger, [bundles.write_cold_file(ledger, whole)])
