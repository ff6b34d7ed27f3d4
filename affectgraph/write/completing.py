"""Add to stored tool calls what an earlier release did not keep of them."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from affectgraph.errors import StorageError
from affectgraph.graph import bundles
from affectgraph.model.bundles import Bundle
from affectgraph.model.events import Event
from affectgraph.model.messages import Message
from affectgraph.model.scenarios import DERIVED
from affectgraph.write.jobs import Progress
from affectgraph.write.prepare import event_of
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes


def complete_calls(
    writes: Writes, scenario_id: str, calls: Sequence[Message], new: Sequence[Message]
) -> bool:
    """Rewrite the stored calls that a file now says more about.

    Return whether their scenario must be derived again. So must one that gains `new` events among
    its old ones.
    """

    def work(writer: Writer) -> None:
        for old in writer.ledger.reads.bundles([scenario_id]):
            better = _completed(old, calls)
            outdated = old.with_scenario(derived=min(old.scenario.derived, DERIVED - 1))
            if old.scenario.cold:
                events = [better.get(event.id, event) for event in old.events]
                whole = outdated.model_copy(update={"events": events})
                bundles.rewrite_cold_file(writer.ledger, whole)
            else:
                bundles.rewrite_events(writer.ledger, better.values())
                writer.ledger.put_scenario(outdated.scenario)

    with suppress(StorageError):  # its cold file is out of reach
        for old in writes.store.reads.bundles([scenario_id], segments=False) if calls else ():
            if _completed(old, calls):
                writes.transact([], work)
                return True
            is_inserted = any(one.at and one.at < old.scenario.last_at for one in new)
            return is_inserted or old.scenario.derived < DERIVED
    return False


def derive_again(writes: Writes, ids: Collection[str], progress: Progress) -> None:
    """Mark scenarios as outdated, and run the upgrade, which any later call can take up."""

    def work(writer: Writer) -> None:
        ledger = writer.ledger
        ledger.load(ids)
        for scenario in filter(None, map(ledger.find, ids)):
            version = min(scenario.derived, DERIVED - 1)
            ledger.put_scenario(scenario.model_copy(update={"derived": version}))
        ledger.change_persona(derived=min(ledger.persona.derived, DERIVED - 1), converted=DERIVED)

    writes.transact([], work)
    writes.jobs.upgrade(progress)


def _completed(stored: Bundle, calls: Sequence[Message]) -> dict[str, Event]:
    """Return the stored calls that differ from the file's, with the file's facts."""
    given = {name: call for call in calls for name in (call.id, *call.former_ids)}
    found = {}
    for event in stored.events:
        if event.id in given and not event.was_erased:
            new = event_of(given[event.id], event.at)
            facts: dict[str, object] = {"target": new.target, "text": new.text, "name": new.name}
            facts["data"] = new.data | {k: v for k, v in event.data.items() if k == "line"}
            if (better := event.model_copy(update=facts)) != event:
                found[event.id] = better
    return found
