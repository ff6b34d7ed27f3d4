"""Bring a memory of format 1 or 2 up to date, a few scenarios in each transaction.

It notes the repository of each project, redacts the keys that the earlier rules let through, and
closes the personal topics that the user had closed in a coding agent.
"""

import logging
import shutil
from functools import reduce
from typing import Any

from affectgraph.affect.boundaries import with_boundary
from affectgraph.errors import StorageError
from affectgraph.graph import bundles, erasure, lessons
from affectgraph.graph.ledger import Ledger
from affectgraph.hook_files import HookFiles
from affectgraph.loaders.known_projects import KnownProjects
from affectgraph.loaders.projects import is_folder, repository_in
from affectgraph.model.beliefs import Boundary
from affectgraph.model.bundles import Bundle
from affectgraph.model.redaction import without_keys
from affectgraph.model.scenarios import Upgrading
from affectgraph.model.text import visible
from affectgraph.understand.cues import boundary_requests
from affectgraph.understand.prose import own_words
from affectgraph.write import believing, replay

_log = logging.getLogger("affectgraph")
_SCENARIOS = 25
_TEXTS = ("text", "title", "name", "target")


def go_on(ledger: Ledger, hooks: HookFiles) -> None:
    """Take the next step of the upgrade that is under way."""
    job = ledger.persona.upgrading
    assert job is not None
    if not job.after:
        shutil.rmtree(hooks.folder / "advice", ignore_errors=True)  # format 1 kept quotes there
        _note_projects(ledger)
        _redact_what_was_taught(ledger)
    if ids := bundles.touched(ledger, None, job.after, _SCENARIOS):
        changed = [name for name in ids if _upgrade_scenario(ledger, name)]
        job = Upgrading(after=ids[-1], redacted=(*job.redacted, *changed))
        ledger.change_persona(upgrading=job)
    else:
        ledger.change_persona(upgrading=None)
        replay.begin_for(ledger, job.redacted)


def _note_projects(ledger: Ledger) -> None:
    """Each stays a project of its own, even if two are clones of one repository."""
    known = KnownProjects(ledger.persona.projects)
    taught = (teaching.project for teaching in lessons.taught(ledger.reads)[0])
    for name in filter(None, [*(project.name for project in ledger.reads.projects()), *taught]):
        if not is_folder(name):
            known.add(name)
        elif name not in known.stored:
            known.keep(name, name, repository_in(name))
    ledger.change_persona(projects=known.stored)
    ledger.lessons_changed()


def _redact_what_was_taught(ledger: Ledger) -> None:
    for teaching in lessons.taught(ledger.reads)[0]:
        if teaching.is_outright and (text := _redacted(teaching.text)) != teaching.text:
            ledger.put_teachings([teaching.model_copy(update={"text": text})])
            ledger.erases = True


def _upgrade_scenario(ledger: Ledger, scenario_id: str) -> bool:
    """Redact a scenario and take up its boundaries. Return whether it held a key."""
    try:
        old = ledger.reads.bundle(scenario_id)
    except StorageError as error:
        if not ledger.reads.node(scenario_id).scenario.cold:
            raise
        _log.warning("A scenario is not redacted again. %s", error)
        return False
    if (new := _redacted_scenario(old)) != old:
        erasure.rewrite(ledger, old, new)
    closed: tuple[Boundary, ...] = ()
    for event in new.events:
        if event.role == "user" and event.source and event.usual_domain == "coding":
            requests = list(boundary_requests(own_words(event.text)))
            closed = believing.boundaries_after(closed, event, requests, list)
    ledger.change_persona(boundaries=reduce(with_boundary, closed, ledger.persona.boundaries))
    return new != old


def _redacted_scenario(bundle: Bundle) -> Bundle:
    def cleaned(record: Any, *fields: str) -> Any:
        values = {name: getattr(record, name) for name in fields}
        changed = {n: new for n, old in values.items() if old and (new := _redacted(old)) != old}
        return record.model_copy(update=changed) if changed else record

    # A session's settings are stored as they were given.
    events = [cleaned(e, *_TEXTS, *["data"] * (e.kind != "state")) for e in bundle.events]
    beliefs = [cleaned(belief, "proposition") for belief in bundle.beliefs]
    verdicts = [cleaned(verdict, "proposition") for verdict in bundle.verdicts]
    return bundle.model_copy(update={"events": events, "beliefs": beliefs, "verdicts": verdicts})


def _redacted(value: Any) -> Any:
    """Return a JSON value without its keys. Hidden characters alone are no reason to change it."""
    if isinstance(value, str):
        return new if (new := without_keys(value)) != visible(value) else value
    if isinstance(value, dict):
        return {name: _redacted(item) for name, item in value.items()}
    return [_redacted(item) for item in value] if isinstance(value, list) else value
