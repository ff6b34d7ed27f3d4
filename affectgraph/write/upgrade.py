"""Convert what earlier releases stored. No other module knows the shapes of formats 1 and 2.

`convert_user` runs once for a user, before any call is answered. `convert_scenario` runs when a
scenario is derived again, which `jobs` has done for every scenario of an earlier release.
"""

import shutil
from collections import Counter
from functools import reduce
from typing import Any, TypeVar

from affectgraph.affect.boundaries import with_boundary
from affectgraph.graph import lessons
from affectgraph.graph.ledger import Ledger
from affectgraph.hook_files import HookFiles
from affectgraph.loaders.projects import KnownProjects, is_folder, repository_in
from affectgraph.model.annotations import AnnotatedEvent
from affectgraph.model.base import Record
from affectgraph.model.bundles import Bundle
from affectgraph.model.domains import shipped_relations
from affectgraph.model.events import Event
from affectgraph.model.redaction import without_keys
from affectgraph.model.scenarios import DERIVED
from affectgraph.model.text import visible
from affectgraph.write.believing import boundaries_after

R = TypeVar("R", bound=Record)


def convert_user(ledger: Ledger, hooks: HookFiles) -> None:
    """Convert what belongs to no scenario: projects, sums, and the lessons that calls taught."""
    shutil.rmtree(hooks.folder / "advice", ignore_errors=True)  # format 1 kept quotes there
    _identify_projects(ledger)
    _recount(ledger)
    for teaching in lessons.taught(ledger.reads)[0]:
        if teaching.is_outright and (new := _redacted(teaching, "text")) != teaching:
            ledger.put_teachings([new])
            ledger.erases = True
    # Format 2 imported the newest scenarios first, and related their domains only at the end.
    for name in (ledger.persona.early or {}).get("domains", ()):
        for other, weight in shipped_relations(name).items():
            ledger.relate(name, other, weight)
    ledger.change_persona(early=None, converted=DERIVED)


def _identify_projects(ledger: Ledger) -> None:
    """Note each project's repository. Two clones of one repository stay two projects."""
    known = KnownProjects(ledger.persona.projects)
    names = [project.name for project in ledger.reads.projects()]
    names += [t.project for t in lessons.taught(ledger.reads)[0] if t.project]
    for name in names:
        if not is_folder(name):
            known.add(name)
        elif name not in known.stored:
            known.keep(name, name, repository_in(name))
    ledger.change_persona(projects=known.stored)
    ledger.lessons_changed()


def _recount(ledger: Ledger) -> None:
    """Add up the persona's sums again, since format 1 did not count messages in them."""
    sums: Counter[str] = Counter()
    for span in ledger.reads.spans():
        sums.update(span.tally.sums())
    ledger.change_persona(**sums)


def convert_scenario(ledger: Ledger, old: Bundle) -> Bundle:
    """Return an outdated scenario with its facts in today's shape, and its keys redacted."""
    events = [convert_event(event) for event in old.events]
    beliefs = [_redacted(belief, "proposition") for belief in old.beliefs]
    verdicts = [_redacted(verdict, "proposition") for verdict in old.verdicts]
    before = [*map(_with_raw_reading, old.events)], old.beliefs, old.verdicts
    ledger.erases |= (events, beliefs, verdicts) != before
    if old.scenario.touched_at is None:
        facts = _facts_of_format_1(old)
        events[0] = convert_event(events[0].model_copy(update=facts))
    parts = {"events": events, "beliefs": beliefs, "verdicts": verdicts}
    return old.with_scenario(derived=DERIVED).model_copy(update=parts)


def convert_event(event: Event) -> Event:
    """Return an outdated event in today's shape, with its keys redacted."""
    fields = ["text", "title", "name", "target"]
    if event.kind != "state":  # a session's settings are stored as they were given
        fields.append("data")
    return _redacted(_with_raw_reading(event), *fields)


def _with_raw_reading(event: Event) -> Event:
    """Give an event of format 1, which has only a reading in context, that one as its raw one."""
    return event.model_copy(update={"raw_reading": event.raw_reading or event.reading})


def _facts_of_format_1(bundle: Bundle) -> dict[str, str]:
    """Return the title and domain that a source gave, which format 1 kept on the scenario alone."""
    scenario = bundle.scenario
    given = {key for event in bundle.events if event.kind == "open" for key in event.data}
    given |= {"title" for event in bundle.events if event.kind == "title"}
    facts = {}
    if "title" in scenario.fixed and "title" not in given and scenario.title:
        facts["title"] = scenario.title
    if given.isdisjoint({"domain", "type"}):
        if "domain" in scenario.fixed:
            facts["domain"] = scenario.domain
        elif scenario.domain != "general":
            facts["usual_domain"] = scenario.domain
    return facts


def close_topics(ledger: Ledger, item: AnnotatedEvent) -> None:
    """Set the boundaries that the user asked a coding agent for, which formats 1 and 2 ignored."""
    event, requests = item.event, item.annotation.speech.boundaries
    if requests and event.source and event.usual_domain == "coding":
        others = tuple(b for b in ledger.persona.boundaries if b.scenario_id != event.scenario_id)
        own = [b for b in ledger.persona.boundaries if b not in others]
        closed = boundaries_after(own, event, requests, list)
        ledger.change_persona(boundaries=reduce(with_boundary, closed, others))


def _redacted(record: R, *fields: str) -> R:
    """Return a record with no key left in these fields."""
    return record.model_copy(update={name: _without_keys(getattr(record, name)) for name in fields})


def _without_keys(value: Any) -> Any:
    """Redact the keys in a JSON value. Hidden characters alone are no reason to change it."""
    if isinstance(value, str):
        redacted = without_keys(value)
        return value if redacted == visible(value) else redacted
    if isinstance(value, dict):
        return {name: _without_keys(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_keys(item) for item in value]
    return value
