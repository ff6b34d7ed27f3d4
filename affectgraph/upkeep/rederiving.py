"""Derive a memory again: all of it for a new reader or new rules, or from a correction on."""

from collections.abc import Sequence
from functools import partial

from affectgraph.errors import InvalidInputError
from affectgraph.graph import bundles
from affectgraph.model.events import Event
from affectgraph.model.scenarios import Rederiving, no_event
from affectgraph.understand.protocols import check_encoder
from affectgraph.write import moods, replay
from affectgraph.write.jobs import Progress
from affectgraph.write.prepare import with_replies
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

_BATCH = 25


def rederive(writes: Writes, progress: Progress) -> int:
    """Read the messages again with no lock held, then derive all. Returns how many scenarios."""
    reads, preparer = writes.store.reads, writes.preparer
    check_encoder(writes.jobs.finish(), preparer.encoder)
    ids = [node.scenario.id for node in reads.all_nodes()]
    for start in range(0, len(ids), _BATCH):
        progress("Reading again", start, len(ids))
        asked = [
            (event, before)
            for bundle in reads.bundles(ids[start : start + _BATCH], segments=False)
            for event, before in with_replies(bundle.events)
            if not preparer.has_read(event)
        ]
        read = preparer.read([event for event, _ in asked], [before for _, before in asked])
        # Where the reader fails, the older reading is better than none.
        if better := [event for event in read if not event.unread]:
            writes.transact([], partial(_store_readings, better))

    def begin(writer: Writer) -> None:
        writer.ledger.change_persona(
            rules=writes.rules, reader=preparer.reader_name, rederiving=Rederiving(since=None)
        )

    if ids:
        progress("Deriving again", 0, len(ids))
        writes.transact([], begin)
        writes.jobs.finish()
    return len(ids)


def _store_readings(read: Sequence[Event], writer: Writer) -> None:
    readings = {(event.scenario_id, event.id): event for event in read}
    names = {str(event.scenario_id) for event in read}
    for bundle in writer.ledger.reads.bundles(names, segments=False):
        events = [
            event.model_copy(
                update={"raw_reading": new.raw_reading, "reader": new.reader, "unread": False}
            )
            if (new := readings.get((event.scenario_id, event.id)))
            else event
            for event in bundle.events
        ]
        if bundle.scenario.cold:
            bundles.rewrite_cold_file(writer.ledger, bundle.model_copy(update={"events": events}))
        else:
            bundles.rewrite_events(
                writer.ledger, (e for e in events if (e.scenario_id, e.id) in readings)
            )


def correct(writes: Writes, correction: Event) -> None:
    """Store a correction. One of a feeling or a domain changes all that came after it."""
    scenario_id = str(correction.scenario_id)
    data = correction.data
    (item,) = writes.preparer.events([correction])

    def work(writer: Writer) -> None:
        ledger = writer.ledger
        scenario = bundles.make_hot(ledger, scenario_id)
        if "event" in data:
            event = ledger.reads.events([data["event"]]).get(data["event"])
            if event is None or event.scenario_id != scenario_id:
                raise no_event(scenario_id, data["event"])
            if event.role != "user":
                raise InvalidInputError("Only a message of the user's has a feeling to correct.")
        # It is dated at the scenario's end, so that it makes no deadline pass.
        dated = correction.model_copy(update={"at": scenario.last_at})
        if writer.is_new(dated):
            writer.apply(item.model_copy(update={"event": dated}))
        if changes_the_past(dated):
            check_encoder(ledger.persona, writes.preparer.encoder)
            replay.apply_correction(writer, scenario_id, scenario.opened_at)

    writes.transact([item], work)
    writes.jobs.finish()


def changes_the_past(event: Event) -> bool:
    """Return whether an event calls for a replay: a note, or a corrected feeling or domain."""
    corrects = event.kind == "correction" and not event.data.keys().isdisjoint(("label", "domain"))
    return corrects or event.kind == "note"


def rebuild(writes: Writes) -> int:
    """Adopt the settings' rules, and recompute the moods from the log."""

    def work(writer: Writer) -> int:
        writer.ledger.change_persona(rules=writes.rules)
        return moods.replay_moods(writer.ledger, writes.rules)

    return writes.transact([], work)
