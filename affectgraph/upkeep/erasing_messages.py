"""Erase single messages, or the sentences that gave a lesson, with all that came of them."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress

from affectgraph.affect import lifetimes
from affectgraph.errors import DamagedFileError, InvalidInputError, NotFoundError
from affectgraph.graph import erasure, lessons, records
from affectgraph.graph.ledger import Ledger
from affectgraph.graph.reads import Reads
from affectgraph.model import tombstones
from affectgraph.model.bundles import Bundle, event_without
from affectgraph.model.events import Event
from affectgraph.model.limits import check_name
from affectgraph.model.notes import note_in, with_note
from affectgraph.model.scenarios import no_event
from affectgraph.model.teachings import Teaching, wording
from affectgraph.model.text import terms
from affectgraph.understand.wording import tidy
from affectgraph.write import replay
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

_GAP = "[erased]"
_SAID = ("message", "observation", "title", "interrupt", "rejection", "erased")
_WITH_A_NOTE = ("transition", "feel")
# What an erased message keeps: its place, and what its source says of the whole conversation.
_KEPT = (
    *("id", "scenario_id", "at", "position", "source", "title", "domain", "usual_domain"),
    *("project", "branch", "client"),
)


def forget_message(writes: Writes, scenario_id: str, event_id: str) -> None:
    """Erase one message, and derive its scenario again without it."""
    check_name(scenario_id, "The scenario id")
    check_name(event_id, "The event id")

    def work(writer: Writer) -> None:
        event = message_in(writer.ledger.reads, scenario_id, event_id)
        replace_events(writer.ledger, [without_text(event)])
        records.note_erasure(writer.ledger, "message", scenario_id, 0)

    _commit(writes, work)


def forget_teachings(writes: Writes, teachings: Sequence[Teaching]) -> None:
    """Erase a lesson's teachings, and cut each one's sentence out of its message."""

    def work(writer: Writer) -> None:
        ledger = writer.ledger
        edited: dict[str, Event] = {}
        for teaching in teachings:
            with suppress(NotFoundError):
                if teaching.scenario_id:
                    event = edited.get(teaching.event_id) or message_in(
                        ledger.reads, teaching.scenario_id, teaching.event_id
                    )
                    edited[event.id] = _without_sentence(event, teaching.text)
        erasure.erase_teachings(ledger, [t for t in teachings if t.is_outright])
        replace_events(ledger, list(edited.values()))
        records.note_erasure(ledger, "lesson", None, 0)

    _commit(writes, work)


def _commit(writes: Writes, work: Callable[[Writer], None]) -> None:
    """Commit an erasure, and finish the work that it leaves."""
    writes.transact([], work, insist=True)
    writes.jobs.finish()  # which derives the scenarios again
    writes.transact([], lambda _: None, insist=True)  # which deletes their old cold files


def message_in(reads: Reads, scenario_id: str, event_id: str) -> Event:
    """Return a scenario's event, or raise if it is missing or has no text to erase."""
    for event in reads.bundle(scenario_id).events:
        if event.id == event_id and event.kind in (*_SAID, *_WITH_A_NOTE):
            return event
        if event.id == event_id:
            raise InvalidInputError(
                f"{event_id!r} is a call of the kind {event.kind!r}, and no message. Forget its "
                "scenario to erase it."
            )
    raise no_event(scenario_id, event_id)


def without_text(event: Event) -> Event:
    """Return what stays of an erased message. A call stays, and loses its note."""
    words = {"erased": event.data.get("erased") or tombstones.of_words(event)}
    if event.kind in _WITH_A_NOTE:
        return event.model_copy(update={"text": "", "data": event.data | words})
    return Event(kind="erased", data=words, **{name: getattr(event, name) for name in _KEPT})


def _without_sentence(event: Event, sentence: str) -> Event:
    """Cut a sentence out wherever it stands. If it is not found, the whole message goes."""
    words = re.findall(r"\w+", sentence)
    pattern = r"\W{0,20}".join(map(re.escape, words)) + r"[.!?。！？]*"
    text, found = re.subn(pattern, _GAP, event.text, flags=re.IGNORECASE)
    erased = without_text(event)
    if not (words and found and terms(text.replace(_GAP, ""))):
        return erased
    return event.model_copy(update={"text": text, "data": event.data | erased.data})


def replace_events(ledger: Ledger, events: Sequence[Event]) -> None:
    """Store events in place of those with their ids, and derive their scenarios again."""
    by_scenario: dict[str, dict[str, Event]] = defaultdict(dict)
    for event in events:
        by_scenario[str(event.scenario_id)][event.id] = event
    for scenario_id, replacements in by_scenario.items():
        _replace_in(ledger, ledger.reads.bundle(scenario_id), replacements)
    replay.begin_for_erasure(ledger, by_scenario)


def _replace_in(ledger: Ledger, old: Bundle, replacements: Mapping[str, Event]) -> None:
    """Replace a scenario's events, and erase the note, edits, beliefs and boundaries they gave."""
    scenario_id = old.scenario.id
    erased = {name for name, event in replacements.items() if event.was_erased}
    events = [replacements.get(event.id, event) for event in old.events]
    if erased and (note := note_in(events)):
        note = note.after_erasing(events)
        events = [with_note(event, note) if event.kind == "note" else event for event in events]
    left = " ".join(event.text for event in events)
    sources = [t for t in old.teachings if t.event_id in erased and t.text not in left]
    erasure.erase_teachings(ledger, edits_of(ledger.reads, sources)[0])
    denials = (belief for belief in ledger.reads.beliefs(scenario_id) if belief.denial)
    ledger.put_beliefs([], [b.id for b in denials if not erased.isdisjoint(b.sources)])
    new = old.model_copy(update={"events": events}).without_beliefs_citing(erased)
    erasure.rewrite_scenario(ledger, old, _with_its_traits(new))
    for name in sorted({*erasure.scenarios_naming(ledger, scenario_id)} - {scenario_id}):
        with suppress(DamagedFileError):
            other = ledger.reads.bundle(name)
            rest = other.without_beliefs_citing(erased)
            if erased:  # a link's reason may retell the erased words
                unlinked = [
                    event_without(e, scenario_id) if e.kind == "note" else e for e in rest.events
                ]
                rest = rest.model_copy(update={"events": unlinked})
            if rest != other:
                erasure.rewrite_scenario(ledger, other, _with_its_traits(rest))
    erasure.add_tombstones(ledger, map(tombstones.of_erased_message, erased))
    said = set(terms(left))
    kept = (
        boundary
        for boundary in ledger.persona.boundaries
        if boundary.scenario_id != scenario_id or said.issuperset(boundary.terms)
    )
    ledger.change_persona(boundaries=tuple(kept))


def _with_its_traits(bundle: Bundle) -> Bundle:
    return bundle.with_scenario(traits=lifetimes.trait_sources(bundle.beliefs))


def edits_of(reads: Reads, sources: Collection[Teaching]) -> tuple[list[Teaching], list[Teaching]]:
    """Return the edits of these teachings: those that kept their words, and those with new ones."""
    originals = {wording(teaching.text) for teaching in sources}
    copies = originals | {wording(one.worded or tidy(one.text)) for one in sources}
    edits = [t for t in lessons.outright(reads) if originals & set(t.rewords)] if sources else []
    copied = [edit for edit in edits if edit.by == "quoted" or wording(edit.text) in copies]
    return copied, [edit for edit in edits if edit not in copied]
