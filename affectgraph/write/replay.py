"""Work out again what was derived: the moods from the log, or everything from the facts.

A rederive takes scenarios out of the graph into a queue, and then applies the queue in time order.
The graph thus grows as it first did, and each signal meets what was open at its time. Each step is
one transaction, and any writer can take the next, so a rederive that is cut off goes on by itself.
"""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from affectgraph.affect.moods import States, at_rest, baselines
from affectgraph.errors import InvalidInputError, NotFoundError, StorageError
from affectgraph.graph import bundles
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import Reads
from affectgraph.model.base import Record
from affectgraph.model.bundles import Bundle
from affectgraph.model.events import AnnotatedEvent, Event, StoredAnnotation
from affectgraph.model.messages import digest
from affectgraph.model.scenarios import Early, Rederiving, Tally
from affectgraph.model.signals import Rules, domain_node
from affectgraph.write.prepare import Preparer
from affectgraph.write.teaching import teach_from_beliefs
from affectgraph.write.writer import Writer

_SCENARIOS, _FACTS = 25, 1000
_TALK = ("message", "interrupt", "rejection")
# The start of a key: facts in time order, then calls that came too early, then what is kept.
_IN_TIME, _POSTPONED, _KEPT = "a", "b", "c"
_RELATED = "it takes up the same problem"
_SUMS = tuple(Tally(topics=1).sums())
_KEPT_FIELDS = ("pinned", "temporary_at", "cites", "traits", "by_turn")


class _Kept(Record):
    """What a scenario has besides its events, and cannot be derived from them."""

    bundle: Bundle
    children: list[str]


class Batch(NamedTuple):
    """The head of the queue as it was read, and its facts as prepared events, by their keys."""

    waiting: list[tuple[str, str]]
    items: dict[str, AnnotatedEvent]


def replay_moods(ledger: Ledger, rules: Rules) -> int:
    """Returns how many entries were replayed. Each reaches whom it reached when it was written."""
    states, count, numbered = States(rules), 0, 0
    for page in ledger.reads.log():
        ledger.rewrite_entries(new for old in page if (new := states.apply(old)).moved != old.moved)
        count, numbered = count + len(page), max(numbered, *(entry.number + 1 for entry in page))
    resting = at_rest(baselines(rules, 0, 0))
    for node, mood in (
        {domain_node(name): resting for name in ledger.domains} | states.moods
    ).items():
        ledger.put_mood(node, mood)
    ledger.change_persona(
        stale=False, signals=numbered, emotions=states.emotions, valence=states.valence
    )
    return count


@contextmanager
def ahead_of_time(writer: Writer, since: datetime) -> Iterator[None]:
    """For events that are applied before older ones. `begin` puts them in their place."""
    ledger, before = writer.ledger, writer.ledger.persona
    ledger.change_persona(early=before.early or Early(since=since))
    writer.is_early = True
    yield
    early = ledger.persona.early
    assert early is not None
    added = {name: getattr(ledger.persona, name) - getattr(before, name) for name in _SUMS}
    sums = {name: early.sums.get(name, 0) + more for name, more in added.items()}
    kept = {name: getattr(before, name) for name in _SUMS}
    ledger.change_persona(**kept, early=early.model_copy(update={"sums": sums}))


def begin(ledger: Ledger, since: datetime | None = None) -> None:
    """Mark all from `since` on to be derived again. A scenario is redone whole, or not at all."""
    if early := ledger.persona.early:
        ledger.count(**early.sums)
        ledger.change_persona(early=None)
        # Signals from that long before found the early scenarios open already.
        reach = timedelta(hours=(ledger.persona.rules or Rules()).open_hours)
        since = since and min(since, early.since - reach)
    if since:
        start = since.timestamp()
        spans = [(opened, touched or float("inf")) for opened, touched in bundles.spans(ledger)]
        for opened, touched in sorted(spans, key=lambda span: -span[1]):
            start = min(start, opened) if touched >= start else start
        since = datetime.fromtimestamp(start, UTC) - timedelta(microseconds=1)
        if any(event.at >= since for event in ledger.reads.loose_events()):
            since = None  # what a domain was before an edit is not kept
    ledger.change_persona(rederiving=Rederiving(since=since))


def begin_for(ledger: Ledger, ids: Collection[str]) -> None:
    """Mark just these scenarios to be derived again, as text was erased from them."""
    if ids and ledger.persona.early:
        begin(ledger)
    elif ids:
        ledger.change_persona(rederiving=Rederiving(since=None, only=tuple(sorted(ids))))


def next_batch(reads: Reads, preparer: Preparer) -> Batch | None:
    """Prepare the facts that a rederive will apply next. Call this with no lock held."""
    persona = reads.persona()
    if not (persona.rederiving and persona.rederiving.stage == "apply"):
        return None
    waiting = bundles.waiting(reads, _FACTS)
    facts = {key: AnnotatedEvent.model_validate_json(text) for key, text in waiting if key < _KEPT}
    items = preparer.again(list(facts.values()), persona)
    return Batch(waiting, dict(zip(facts, items, strict=True)))


def go_on(writer: Writer, batch: Batch | None) -> None:
    """Take the next step of the rederive that is under way."""
    ledger, job = writer.ledger, writer.ledger.persona.rederiving
    assert job is not None
    if job.stage == "apply":
        waiting = bundles.waiting(ledger.reads, _FACTS) if batch else []
        if batch is None or batch.waiting != waiting:  # another writer has taken this step
            return
        _apply(writer, batch)
        if not waiting:
            ledger.change_persona(rederiving=None)
        if job.only and not waiting:  # its signals went in after later ones
            replay_moods(ledger, writer.rules)
            ledger.erases = True
    elif ids := _next_to_queue(ledger, job):
        _queue(ledger, ids, alone=bool(job.only))
        ledger.change_persona(rederiving=job.model_copy(update={"after": ids[-1]}))
    else:
        if not job.only:
            _reset(writer, whole=job.since is None)
        ledger.change_persona(rederiving=job.model_copy(update={"stage": "apply"}))


def _next_to_queue(ledger: Ledger, job: Rederiving) -> list[str]:
    if job.only:
        return [name for name in job.only if name > job.after][:_SCENARIOS]
    return bundles.touched(ledger, job.since, job.after, _SCENARIOS)


def _queue(ledger: Ledger, ids: Sequence[str], *, alone: bool) -> None:
    """Take scenarios out into the queue. If `alone`, the later ones that they lead to stay."""
    taken, logs, payloads = list(_readable(ledger, ids)), ledger.reads.log_of(ids), {}
    for bundle in taken:
        name = bundle.scenario.id
        number = min((entry.number for entry in logs[name]), default=0)
        annotations = bundles.annotations(ledger, name)
        for place, (at, item) in enumerate(_facts_of(bundle, annotations)):
            payloads[_key(at, number, digest(name)[:8], place)] = _payload(item)
        by_hand = [edge for edge in bundle.edges if edge.gap_type == "manual"]
        onward = [
            edge.model_copy(update={"reason": _RELATED}) if edge.relation == "continues" else edge
            for edge in bundle.edges
            if alone and edge.source == name and edge not in by_hand
        ]
        emptied = {
            "events": [],
            "emotions": [],
            "expectations": [],
            "segments": [],
            "topics": [],
            "teachings": [],
            "edges": by_hand + onward,
        }
        kept = _Kept(bundle=bundle.model_copy(update=emptied), children=ledger.reads.children(name))
        payloads[f"{_KEPT}{digest(name)}"] = kept.model_dump_json()
        if bundle.scenario.cold:
            bundles.discard_files(ledger, name)
    bundles.put_waiting(ledger, payloads)
    bundles.take_out(ledger, [bundle.scenario for bundle in taken])


def _readable(ledger: Ledger, ids: Sequence[str]) -> Iterator[Bundle]:
    """A scenario whose cold file is out of reach stays as it is, or no call could ever go on."""
    for name in ids:
        try:
            (bundle,) = ledger.reads.bundles([name])
        except StorageError as error:
            logging.getLogger("affectgraph").warning("A scenario is not derived again. %s", error)
            continue
        beliefs = ledger.reads.beliefs(name) if bundle.scenario.temporary_at else bundle.beliefs
        yield bundle.model_copy(update={"beliefs": beliefs})


def _payload(item: AnnotatedEvent) -> str:
    return item.model_dump_json(exclude={"annotation"})


def _key(at: datetime, number: int, scenario: str, place: int) -> str:
    """Events of one time keep the order in which their scenarios were opened."""
    return f"{_IN_TIME}{round(at.timestamp() * 1e6):018}{number:012}{scenario}{place:09}"


def _facts_of(
    bundle: Bundle, annotations: Mapping[str, StoredAnnotation]
) -> Iterator[tuple[datetime, AnnotatedEvent]]:
    """Its events, each with the time to apply it at. A call never moves before what it followed."""
    scenario, events = bundle.scenario, bundle.with_all_facts().events
    vectors = {
        at: v for segment in bundle.segments for at, v in segment.vectors_by_position().items()
    }
    corrections = [event.data for event in events if event.kind == "correction"]
    labels = {data["event"]: data["label"] for data in corrections if "label" in data}
    domain = next((data["domain"] for data in reversed(corrections) if "domain" in data), None)
    latest = events[0].at
    for event in events:
        latest = max(latest, event.at)
        yield (
            event.at if event.kind in _TALK else latest,
            AnnotatedEvent(
                event=event,
                earlier_annotation=annotations.get(event.id),
                vector=b"" if event.was_erased else vectors.get(event.position, b""),
                guessed_domain=scenario.domain if "domain" in scenario.fixed else None,
                corrected_label=labels.get(event.id),
                corrected_domain=domain,
            ),
        )


def _reset(writer: Writer, *, whole: bool) -> None:
    """Put the domains and the persona back to where the queue begins."""
    ledger, loose = writer.ledger, writer.ledger.reads.loose_events()
    if whole:
        bundles.drop_domains(
            ledger, [d.domain.name for d in ledger.reads.domains() if not d.scenarios], loose
        )
        ledger.change_persona(type_domains={}, next_due=None)
        payloads = {
            _key(event.at, event.position, "-" * 8, place): _payload(AnnotatedEvent(event=event))
            for place, event in enumerate(loose)
        }
        bundles.put_waiting(ledger, payloads)
    else:
        used = {event.data.get(key) for event in loose for key in ("name", "first", "second")}
        used |= {entry.domain for page in ledger.reads.log() for entry in page}
        bundles.drop_domains(ledger, ledger.domains.keys() - used)
    replay_moods(ledger, writer.rules)


def _apply(writer: Writer, batch: Batch) -> None:
    ledger = writer.ledger
    payloads = dict(batch.waiting)
    bundles.remove_waiting(ledger, payloads)
    items = batch.items.values()
    ledger.load(item.event.scenario_id for item in items if item.event.scenario_id)
    ledger.seen.update(ledger.reads.events(item.event.id for item in items))
    postponed = {}
    for key, item in batch.items.items():
        event = item.event
        if event.kind == "deadline":  # it is derived, and only says how far the clock had come
            writer.pass_deadlines(event.at + timedelta(microseconds=1))
            continue
        if event.id in ledger.seen:  # a cold scenario may have shared it with a hot one
            event = event.model_copy(update={"id": f"{event.id}@{event.scenario_id}"})
        try:
            writer.apply(item.model_copy(update={"event": event}))
        except (NotFoundError, InvalidInputError):
            if key < _POSTPONED:  # it names a scenario or an expectation that is dated later
                postponed[_POSTPONED + key] = payloads[key]
            else:
                _keep_without_effect(ledger, event)
    kept = {key: text for key, text in batch.waiting if key >= _KEPT}
    if postponed:
        bundles.put_waiting(ledger, postponed | kept)
        return
    scenarios = [_Kept.model_validate_json(text) for text in kept.values()]
    if beliefs := [belief for one in scenarios for belief in one.bundle.beliefs]:
        ledger.save()
        teach_from_beliefs(ledger, beliefs, writer.senses)
    for one in scenarios:
        _restore(ledger, one)


def _keep_without_effect(ledger: Ledger, event: Event) -> None:
    if scenario := ledger.find(str(event.scenario_id)):
        tally = scenario.tally
        ledger.add_event(event.model_copy(update={"position": tally.events}))
        counted = tally.model_copy(update={"events": tally.events + 1})
        ledger.put_scenario(scenario.model_copy(update={"tally": counted}))


def _restore(ledger: Ledger, kept: _Kept) -> None:
    bundle, old = kept.bundle, kept.bundle.scenario
    scenario = bundles.hot(ledger, old.id)
    tally = scenario.tally.model_copy(update={"verdicts": old.tally.verdicts})
    facts = {name: getattr(old, name) for name in _KEPT_FIELDS}
    parent = old.parent if old.parent and ledger.find(old.parent) else None
    ledger.put_scenario(scenario.model_copy(update=facts | {"tally": tally, "parent": parent}))
    ledger.put_beliefs(bundle.beliefs)
    ledger.add_verdicts(bundle.verdicts)
    if bundle.edges or kept.children:
        bundles.join(ledger, bundle.edges, kept.children)
    if bundle.recalled_at:
        bundles.set_recalled(ledger, old.id, bundle.recalled_at)
    if old.cold and not scenario.pending:
        ledger.save()
        (whole,) = ledger.reads.bundles([old.id])
        with suppress(StorageError):  # it then stays hot
            bundles.freeze(ledger, [bundles.file_anew(ledger, whole)])
