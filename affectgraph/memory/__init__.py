"""Memory, the one public entry point: signatures and docstrings, and no logic."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, Self, TypedDict, TypeVar, Unpack

from affectgraph import caller
from affectgraph.beliefs.erase_requests import erase_requests
from affectgraph.beliefs.service import checked_proposal
from affectgraph.beliefs.turn import TurnRunner
from affectgraph.briefing import advice, handover
from affectgraph.briefing.digest import digest
from affectgraph.graph import records
from affectgraph.lessons import checks
from affectgraph.loaders.options import Options
from affectgraph.loaders.projects import check_opted_in, is_opted_out, opt_outs, project_named
from affectgraph.loaders.sources import as_paths, sources_of
from affectgraph.loaders.times import DateOrder, Times
from affectgraph.memory.wiring import Engine, Parts
from affectgraph.model.activity import Handover, KnownError, LessonCheck
from affectgraph.model.beliefs import Belief, Boundary, PublicView, Turn, Verdict
from affectgraph.model.lessons import Briefing, CheckReplay, Digest, Lesson, Status
from affectgraph.model.limits import check_count, check_name, check_time, check_zone
from affectgraph.model.messages import Message
from affectgraph.model.notes import Reflected, Reflection
from affectgraph.model.recall import Hit, Intent
from affectgraph.model.results import (
    Advice,
    ArchiveReport,
    BackupReport,
    Check,
    CrossSection,
    DomainSummary,
    EraseRequest,
    Erasure,
    ImportReport,
    Maintenance,
    Persona,
    Project,
    State,
    Stats,
    ThreadPart,
    Update,
    Why,
)
from affectgraph.model.runtime import SLICES, Flushed
from affectgraph.model.scenarios import Scenario
from affectgraph.model.standings import Standing
from affectgraph.notes.endpoint import spending
from affectgraph.recall import standings, views
from affectgraph.recall.thread import thread
from affectgraph.sessions.session import Session, open_session
from affectgraph.settings import Settings, load_settings
from affectgraph.understand.chat import Chat
from affectgraph.understand.protocols import Encoder, Reader
from affectgraph.upkeep import (
    archiving,
    backup,
    doctor,
    erasing_messages,
    erasure,
    exporting,
    rederiving,
    reindexing,
)
from affectgraph.upkeep.importing import import_paths, preview
from affectgraph.write import requests
from affectgraph.write.importer import Importer
from affectgraph.write.jobs import Progress, quiet

StrPath = str | os.PathLike[str]
T = TypeVar("T")


class QueryParts(TypedDict, total=False):
    """Parts of a query given outright. Each replaces what the query's words say about it."""

    topic: str | None
    feeling: str | Sequence[str] | None
    arc: Sequence[str] | None
    avoid: str | Sequence[str] | None
    like: str | None
    solved: bool | None
    since: datetime | None
    until: datetime | None
    order: str | None
    domain: str | None
    project: str | None
    client: str | None
    file: str | None
    exclude: str | Sequence[str] | None


class Memory:
    """One user's memory: store conversations in it, and recall from it. Safe across threads.

    It starts or joins the local Neo4j on entering `with`, or else at the first call. `at` and
    `now` default to the clock. `settings` outrank variables and files.
    """

    def __init__(
        self,
        user: str | None = None,
        *,
        home: StrPath | None = None,
        encoder: Encoder | None = None,
        reader: Reader | None = None,
        settings: Mapping[str, Any] | Settings | None = None,
    ) -> None:
        if not isinstance(settings, Settings):
            settings = load_settings(**{**(settings or {}), **({"home": home} if home else {})})
        elif home:
            settings = settings.model_copy(update={"home": Path(home).expanduser().absolute()})
        self.settings = settings
        self.user = check_name(settings.user if user is None else user, "The user")
        self._engine = Engine(settings, encoder, reader)
        self._parts = Parts(self._engine, self.user)
        self._owns_engine = True

    def for_user(self, user: str) -> Self:
        """Return another user's memory, which shares this one's connection and models."""
        other = copy.copy(self)
        other.user = check_name(user, "The user")
        other._parts = Parts(self._engine, other.user)
        other._owns_engine = False
        return other

    def __enter__(self) -> Self:
        # An outage of someone else's server must not keep an agent from using its journal.
        if self._engine.database.local:
            self._engine.database.connect()
        self._parts.sessions.flush(10)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection. The local server stays up until it has been idle for a while."""
        if self._owns_engine:
            self._engine.close()

    def _time(self, value: datetime | None, what: str = "at") -> datetime:
        return check_time(value, what, self.settings.zone_of_bare_times)

    def _times(self, **values: datetime | None) -> dict[str, datetime]:
        return {
            name: self._time(value, name) for name, value in values.items() if value is not None
        }

    def _opted_in(self, project: str | None) -> str | None:
        """Return the project, or raise if it has been opted out."""
        check_opted_in(self.settings.home, project_named(project))
        return project

    def _message(
        self,
        text: str,
        scenario: str | None,
        role: str,
        id: str | None,
        at: datetime,
        project: str | None,
        **more: Any,
    ) -> Message:
        """Check the arguments of `observe` or `submit`, and make their message."""
        project = self._opted_in(project)
        question = partial(self._parts.last_question, scenario, at)
        return requests.message(
            text, scenario, role, id, at, project=project, question=question, **more
        )

    def _read(self, now: datetime | None, read: Callable[..., T], *more: Any, **named: Any) -> T:
        """Call `read` with the memory as it is at `now`."""
        return self._parts.views.as_of(
            self._time(now, "now"), lambda view: read(view, *more, **named)
        )

    def import_files(
        self,
        paths: StrPath | Iterable[StrPath],
        *,
        keep_users: bool = False,
        date_order: DateOrder | None = None,
        encoding: str | None = None,
        revive: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
        columns: Mapping[str, str] | None = None,
        user_is: Sequence[str] = (),
        agent_is: Sequence[str] = (),
    ) -> ImportReport:
        """Import transcripts and exports from files and folders.

        What cannot be read is listed in `.skipped`.

        `keep_users` files a conversation under the user that it names. `revive` also imports
        what was erased; without it, `.revivable` says what an export would bring back.

        For a table, `columns` names the column of each meaning, as in `{"text": "Body"}`. Where
        there are names in place of roles, `user_is` or `agent_is` says whose they are.
        """
        options = Options.checked(
            self.settings.zone_of_bare_times, date_order, encoding, columns, user_is, agent_is
        )
        options = replace(options, opted_out=opt_outs(self.settings.home))
        if dry_run:
            return preview(sources_of(paths), options, progress or quiet)
        importer = Importer(
            self._engine.writes_for,
            self.user,
            options,
            keep_users=keep_users,
            revive=revive,
            progress=progress or quiet,
        )
        return import_paths(sources_of(paths), importer)

    def observe(
        self,
        text: str,
        *,
        scenario: str | None = None,
        role: str = "user",
        id: str | None = None,
        name: str | None = None,
        is_error: bool = False,
        domain: str | None = None,
        project: str | None = None,
        at: datetime | None = None,
    ) -> Update:
        """Remember one message or tool result. With no scenario, it joins the one in progress."""
        at = self._time(at)
        message = self._message(
            text, scenario, role, id, at, project, name=name, is_error=is_error, domain=domain
        )
        return self._parts.reporting(self._parts.writes.observe(message, at))

    def observe_messages(
        self,
        messages: Sequence[Mapping[str, Any]],
        *,
        scenario: str | None = None,
        domain: str | None = None,
        project: str | None = None,
        at: datetime | None = None,
    ) -> list[Update]:
        """Remember a list of OpenAI, Anthropic, LangChain or Pydantic AI messages, all or none.

        Pass the whole history, its last turns or only the new one: each message is stored once.
        """
        at = self._time(at)
        times = Times(self.settings.zone_of_bare_times)
        question = partial(self._parts.last_question, scenario, at)
        read = partial(
            requests.history,
            times=times,
            domain=domain,
            project=self._opted_in(project),
            at=at,
            question=question,
        )
        updates = self._engine.histories.observe(self._parts.writes, messages, read, scenario, at)
        return list(map(self._parts.reporting, updates))

    def open_scenario(
        self,
        scenario: str,
        *,
        type: str | None = None,
        domain: str | None = None,
        parent: str | None = None,
        title: str | None = None,
        context: Any = None,
        project: str | None = None,
        at: datetime | None = None,
    ) -> Update:
        """Open a scenario. If it exists, reopen it and change the fields that are given."""
        names = {"type": type, "domain": domain, "parent": parent, "title": title}
        return self._parts.writes.call(
            requests.opening(scenario, self._time(at), context, self._opted_in(project), **names)
        )

    def close_scenario(self, scenario: str, *, at: datetime | None = None) -> Update:
        """Close a scenario to further signals, and withdraw its pending expectations."""
        return self._parts.writes.call(requests.call("close", scenario, self._time(at), None))

    def expect(
        self,
        scenario: str,
        state: str = "completed",
        *,
        by: datetime | None = None,
        after: datetime | None = None,
        confidence: float | None = None,
        constraints: Mapping[str, Any] | None = None,
        revises: str | None = None,
        id: str | None = None,
        at: datetime | None = None,
    ) -> Update:
        """Record that a scenario should reach a state.

        `confidence` defaults to the persona's reliability.

        This revises the pending expectation for the same state, or the one whose id is `revises`,
        and keeps what is not given.
        """
        request = requests.expectation(
            scenario,
            self._time(at),
            id,
            state=state,
            times=self._times(by=by, after=after),
            confidence=confidence,
            constraints=constraints,
            revises=revises,
        )
        return self._parts.writes.call(request)

    def transition(
        self,
        scenario: str,
        state: str,
        *,
        facts: Mapping[str, Any] | None = None,
        note: str | None = None,
        id: str | None = None,
        at: datetime | None = None,
    ) -> Update:
        """Change a scenario's state. `facts` are checked against its expectations' constraints."""
        return self._parts.writes.call(
            requests.transition(scenario, state, self._time(at), id, facts, note)
        )

    def signal(
        self,
        scenario: str,
        *,
        trust: float | None = None,
        satisfaction: float | None = None,
        patience: float | None = None,
        expectation: float | None = None,
        id: str | None = None,
        at: datetime | None = None,
    ) -> Update:
        """Push a scenario's dimensions toward targets in 0..1. `.reached` lists where it spread."""
        targets = {
            "trust": trust,
            "satisfaction": satisfaction,
            "patience": patience,
            "expectation": expectation,
        }
        return self._parts.writes.call(requests.signal(scenario, self._time(at), id, **targets))

    def feel(
        self,
        scenario: str,
        *,
        valence: float,
        arousal: float = 0.5,
        label: str | None = None,
        whose: str = "agent",
        about_agent: bool = True,
        note: str | None = None,
        id: str | None = None,
        at: datetime | None = None,
    ) -> Update:
        """Inject an emotion. Unless it is `about_agent`, it leaves trust and patience alone."""
        felt = requests.checked_feeling(valence, arousal, label)
        return self._parts.writes.call(
            requests.feeling(scenario, felt, self._time(at), id, whose, about_agent, note)
        )

    def link(
        self,
        source: str,
        target: str,
        *,
        valence: float,
        arousal: float = 0.5,
        weight: float | None = None,
        label: str | None = None,
        relation: str = "link",
        inject: bool = False,
        id: str | None = None,
        at: datetime | None = None,
    ) -> Update:
        """Make or replace an Emotion Edge. With `inject`, the target also feels its emotion."""
        at = self._time(at)
        felt = requests.checked_feeling(valence, arousal, label)
        events = [requests.link(source, target, felt, weight, relation, at, id)]
        if inject:
            events.append(requests.feeling(target, felt, at, None))
        return self._parts.writes.call(*events)

    def relate(
        self, first: str, second: str, weight: float, *, at: datetime | None = None
    ) -> Update:
        """Set how strongly signals spread between two domains. A weight of 0 separates them."""
        return self._parts.writes.call(requests.relation(first, second, weight, self._time(at)))

    def set_domain(
        self, name: str, *, keywords: Sequence[str] = (), at: datetime | None = None
    ) -> Update:
        """Make or edit a domain. New scenarios that use one of its keywords are filed under it."""
        return self._parts.writes.call(requests.domain(name, keywords, self._time(at)))

    def set_timezone(self, name: str | None) -> None:
        """Set the zone in which this user's promises fall due, such as "Asia/Shanghai".

        With None, it is that of the settings.
        """
        self._parts.writes.set_timezone(name and check_zone(name))

    def understand(
        self, query: str = "", *, now: datetime | None = None, **parts: Unpack[QueryParts]
    ) -> Intent:
        """Parse a query as `recall` would, and return the intent without searching."""
        return self._parts.recall.understand(query, parts, self._time(now, "now"), self.settings)

    def recall(
        self,
        query: str | Intent = "",
        *,
        limit: int = 5,
        min_score: float | None = None,
        cold: bool = False,
        boundaries: bool = True,
        now: datetime | None = None,
        **parts: Unpack[QueryParts],
    ) -> list[Hit]:
        """Find scenarios by feeling and topic.

        It gives the best few, or none if nothing fits. With `min_score`, it gives all that score
        so much. Topics that the user has closed are left out, unless `boundaries` is false.
        """
        intent = query if isinstance(query, Intent) else self.understand(query, now=now, **parts)
        return self._read(
            now, self._parts.recall.hits, intent, limit, min_score, cold=cold, boundaries=boundaries
        )

    def scenario(self, scenario: str, *, now: datetime | None = None) -> CrossSection:
        """Return a scenario with its events, expectations, emotions and edges."""
        return self._read(now, views.cross_section, scenario)

    def thread(self, scenario: str, *, now: datetime | None = None) -> list[ThreadPart]:
        """List the scenarios about one problem, oldest first, each with its ending and any fix."""
        return self._read(now, thread, scenario)

    def scenarios(
        self,
        *,
        limit: int = 20,
        domain: str | None = None,
        cold: bool | None = None,
        now: datetime | None = None,
    ) -> list[Scenario]:
        """List the most recently active scenarios."""
        return self._read(now, views.recent, limit, domain, cold)

    def state(
        self, scenario: str | None = None, *, domain: str | None = None, now: datetime | None = None
    ) -> State:
        """Return the trust, satisfaction, patience and expectation of a scenario or a domain."""
        return self._read(now, views.why, scenario, domain, None).state

    def why(
        self,
        scenario: str | None = None,
        *,
        domain: str | None = None,
        limit: int = 5,
        now: datetime | None = None,
    ) -> Why:
        """Explain a scenario's or a domain's state by the events that account for most of it."""
        return self._read(now, views.why, scenario, domain, limit)

    def advise(
        self,
        scenario: str,
        *,
        task: str | None = None,
        max_chars: int = 1500,
        now: datetime | None = None,
    ) -> Advice:
        """Advise how to continue a scenario, from precedents like `task` or else like its title."""
        return self._read(now, advice.advise, self._parts.search, scenario, task, max_chars)

    def brief(
        self,
        text: str,
        scenario: str | None = None,
        project: str | None = None,
        max_chars: int = 1500,
        skip: Sequence[str] = (),
        now: datetime | None = None,
        *,
        can_teach: bool = False,
        can_reflect: bool = False,
    ) -> Briefing:
        """Compose what an agent should know before it answers `text`. Give the agent `.prompt`.

        It does not store `text`. `project` defaults to the scenario's. `skip` takes the ids of
        items that the agent has been given already. `can_teach` says that the agent has the MCP
        tools, so that it may be asked to word a new rule. With `can_reflect`, it may also be asked
        for a note.
        """
        if is_opted_out(self.settings.home, project_named(project)):
            return Briefing()
        brief = partial(
            self._parts.briefings.brief, can_teach=bool(can_teach), can_reflect=bool(can_reflect)
        )
        return self._read(now, brief, text, scenario, project, max_chars, skip)

    def lessons(
        self,
        project: str | None = None,
        limit: int = 20,
        status: Status | None = None,
        *,
        now: datetime | None = None,
    ) -> list[Lesson]:
        """List the rules and facts of a project, or all: the active ones, then the suggested."""
        return self._read(now, self._parts.lessons.listed, project, limit, status)

    def teach(
        self, text: str, project: str | None = None, *, until: datetime | None = None
    ) -> Lesson:
        """Store a rule or a fact as an active lesson. With no project it holds everywhere."""
        end = self._times(until=until).get("until")
        return self._parts.lessons.teach(text, self._opted_in(project), self._time(None), until=end)

    def accept_lesson(self, id: str) -> Lesson:
        """Make a suggested lesson active, so that it is briefed."""
        return self.edit_lesson(id)

    def edit_lesson(self, id: str, text: str | None = None, project: str | None = None) -> Lesson:
        """Reword a lesson or move it, and keep its evidence. The project "" makes it general."""
        with self._parts.hook_cache.changing():
            return self._parts.lessons.edit(id, text, project, self._time(None))

    def drop_lesson(self, id: str) -> Lesson:
        """Withdraw a lesson, and return it. It comes back only if the user gives it again."""
        with self._parts.hook_cache.changing():
            return self._parts.lessons.drop(id, self._time(None))

    def replay_check(
        self, id: str, check: LessonCheck | Mapping[str, Any] | None = None
    ) -> CheckReplay:
        """Show which past calls a lesson's check would have stopped. It changes nothing.

        With no `check`, that is the one that is on, or else the one that its words suggest.
        """
        entry = self._parts.lessons.find(id, self._time(None))
        return self._read(None, checks.replay, entry, check)

    def set_check(self, id: str, check: LessonCheck | Mapping[str, Any] | None) -> Lesson:
        """Turn a lesson's check on, which accepts the lesson. None turns it off."""
        wanted = None if check is None else checks.checked(check)
        with self._parts.hook_cache.changing():
            lesson = self._parts.lessons.set_check(id, wanted, self._time(None))
            self._parts.hook_cache.files.make()
        return lesson

    def known_error(
        self, text: str, project: str | None = None, *, now: datetime | None = None
    ) -> list[KnownError]:
        """List the earlier failures like the one in a command's output, and what then worked."""
        return self._read(now, self._parts.lessons.known_errors, text, self._opted_in(project))

    def handover(
        self, project: str | None = None, branch: str | None = None, *, now: datetime | None = None
    ) -> Handover | None:
        """Return where the latest conversation of a project or a branch left its work, if any."""
        return self._read(now, handover.latest, self._opted_in(project), branch)

    def reflection(self, scenario: str | None = None) -> Reflection | None:
        """Return a task that asks a model for a note, or None if there is nothing to write.

        With no `scenario`, it is for the most painful one that lacks a note.
        """
        self._parts.catch_up()
        notes = self._parts.notes
        return (
            next(notes.tasks(notes.waiting()), None) if scenario is None else notes.task(scenario)
        )

    def reflect(
        self, scenario: str, note: Mapping[str, Any] | str, by: str = "a model"
    ) -> Reflected:
        """Keep what is sound of a model's note, which is a dict or JSON. `by` names the model.

        `.refused` says what was wrong with the rest, so that the model can try again.
        """
        return self._parts.notes.reflect(scenario, note, by)

    def digest(
        self,
        since: datetime | None = None,
        until: datetime | None = None,
        project: str | None = None,
        *,
        now: datetime | None = None,
    ) -> Digest:
        """Summarise how the work went: by default in the last seven days, or in a whole project."""
        span = self._times(since=since, until=until)
        return self._read(
            now, digest, self._parts.lessons, span.get("since"), span.get("until"), project
        )

    def domains(self, *, now: datetime | None = None) -> list[DomainSummary]:
        """List every domain, with its state and relations."""
        return self._read(now, views.domains)

    def projects(self) -> list[Project]:
        """List every project, the most recently active first."""
        return self._read(None, views.projects)

    def persona(self, *, now: datetime | None = None) -> Persona:
        """Return the user's long-term profile."""
        return self._read(now, views.persona)

    def standing(self, *, now: datetime | None = None) -> Standing:
        """Score how well this user has been served in the last months, with the signs of that."""
        return self._read(now, standings.standing)

    def standings(
        self,
        *,
        signs: Sequence[str] = (),
        since: datetime | None = None,
        below: float | None = None,
        order: str = "standing",
        limit: int = 20,
        offset: int = 0,
        now: datetime | None = None,
    ) -> list[Standing]:
        """List every user's standing: the worst first, or in the order `recent` or `name`.

        `signs` and `since` keep those who have such a sign, and `below` those with a lower score.
        """
        return standings.listed(
            self._parts.store.reads,
            lambda user: self._engine.writes_for(user).store.reads,
            self._time(now, "now"),
            signs=signs,
            since=self._times(since=since).get("since"),
            below=below,
            order=order,
            limit=limit,
            offset=offset,
        )

    def propose(
        self,
        proposition: str,
        *,
        scenario: str,
        type: str = "transient_hypothesis",
        evidence: Sequence[str] = (),
        confidence: float = 0.5,
        sensitivity: str | None = None,
        resolves: str | None = None,
        at: datetime | None = None,
    ) -> Verdict:
        """Propose a belief, and return the gate's verdict.

        `evidence` holds event ids, and `resolves` names a belief that this one replaces.
        """
        proposal = checked_proposal(proposition, type, evidence, confidence, sensitivity, resolves)
        return self._parts.beliefs.propose(scenario, [proposal], self._time(at))[0]

    def beliefs(self, scenario: str, *, now: datetime | None = None) -> list[Belief]:
        """List a scenario's beliefs, the private ones included. Not for a responding model."""
        return self._parts.beliefs.held(scenario, self._time(now, "now"))

    def audit(self, scenario: str | None = None, *, limit: int = 100) -> list[Verdict]:
        """List the gate's latest verdicts, oldest first: a scenario's, or all hot scenarios'."""
        return self._parts.beliefs.audit(scenario, limit)

    def boundaries(self) -> list[Boundary]:
        """List the boundaries that the user has set and not lifted."""
        return list(self._parts.writes.jobs.finish().boundaries)

    def set_boundary(
        self, topic: str = "", *, kind: str = "topic", at: datetime | None = None
    ) -> list[Boundary]:
        """Set a boundary for the user: on a topic, on gaze or on distance."""
        with self._parts.hook_cache.changing():
            return self._parts.beliefs.change_boundary(topic, kind, self._time(at), lift=False)

    def lift_boundary(self, topic: str = "", *, kind: str = "topic") -> list[Boundary]:
        """Lift a boundary for the user. Returns those that remain."""
        return self._parts.beliefs.change_boundary(topic, kind, self._time(None), lift=True)

    def erase_requests(self) -> list[EraseRequest]:
        """List what the user has asked to have forgotten, until its events are erased."""
        return self._read(None, erase_requests, self._parts.search, self._parts.lessons)

    def public_view(self, scenario: str, *, now: datetime | None = None) -> PublicView:
        """Return the part of a scenario's memory that a responding model may see."""
        return self._parts.beliefs.public_view(scenario, self._time(now, "now"))

    def turn(
        self,
        text: str,
        *,
        scenario: str,
        observations: Sequence[str] = (),
        persona: str | None = None,
        id: str | None = None,
        at: datetime | None = None,
    ) -> Turn:
        """Answer the user through the gate, with two calls to the configured language model.

        `persona` tells the responding model who it is. By default it is a warm, brief companion.
        """
        runner = TurnRunner(Chat(self.settings), self._parts.beliefs, scenario, self._time(at))
        return runner.run(text, observations, id, persona)

    def submit(
        self,
        text: str,
        *,
        scenario: str | None = None,
        role: str = "user",
        id: str | None = None,
        name: str | None = None,
        is_error: bool = False,
        domain: str | None = None,
        project: str | None = None,
        at: datetime | None = None,
    ) -> str:
        """Queue a message as `observe` would store it, and return its event id without waiting."""
        at = self._time(at)
        message = self._message(
            text, scenario, role, id, at, project, name=name, is_error=is_error, domain=domain
        )
        self._parts.sessions.put(message.scenario_id, message)
        return message.id

    def flush(self, *, timeout: float = 60) -> Flushed:
        """Wait until Neo4j has this user's journalled writes, or say what holds them up."""
        return self._parts.sessions.flush(timeout)

    def sessions(self) -> list[str]:
        """List the sessions' names, latest first."""
        return self._parts.sessions.names()

    def session(
        self,
        name: str | None = None,
        *,
        restore: bool = True,
        slices: Sequence[str] = SLICES,
        keep_messages: bool = True,
        max_age: timedelta = timedelta(days=7),
        root: StrPath | None = None,
        now: datetime | None = None,
    ) -> Session:
        """Open or restore a session, by default the last. `.restored` says what was found.

        With `restore` false it is taken as it stands, for a look at one that is still running.
        """
        folder = caller.folder() if root is None else as_paths([root])[0].absolute()
        now = self._time(now, "now")
        return open_session(
            self._parts.sessions,
            name,
            folder,
            slices,
            max_age,
            now,
            restore=restore,
            keep_messages=keep_messages,
        )

    def decay(self, *, now: datetime | None = None) -> Maintenance:
        """Run maintenance: erase, archive, pass deadlines and materialise the current states.

        It changes no answer, except by erasing what is older than `retention_days`.
        """
        now = self._time(now, "now")
        erased = 0
        if days := self.settings.retention_days:
            with self._parts.erasing():
                before = min(now, self._time(None)) - timedelta(days)
                erased = erasure.forget_older(self._parts.writes, self._engine.queue, before)
        self._parts.writes.catch_up_to(now)
        archived = self.archive(now=now).archived if self.settings.auto_archive else []
        swept = archiving.materialise_states(self._parts.writes, now)
        return Maintenance(swept=swept, archived=archived, erased=erased)

    def correct(
        self,
        scenario: str,
        *,
        event: str | None = None,
        label: str | None = None,
        ending: str | None = None,
        title: str | None = None,
        domain: str | None = None,
        project: str | None = None,
    ) -> CrossSection:
        """Correct a message's feeling, or a scenario's ending, title, domain or project.

        A correction outranks every reader and rule, and the project "" is none. Returns the
        scenario as it then is.
        """
        request = requests.correction(scenario, event, label, ending, title, domain, project)
        rederiving.correct(self._parts.writes, request)
        return self.scenario(scenario)

    def rederive(self, *, progress: Progress | None = None) -> int:
        """Derive everything again from the events, with the current reader and rules.

        Corrections hold. Returns how many scenarios there are.
        """
        self._parts.catch_up()
        return rederiving.rederive(self._parts.writes, progress or quiet)

    def rebuild(self) -> int:
        """Recompute all states from the signal log. Returns how many entries were replayed."""
        return rederiving.rebuild(self._parts.writes)

    def users(self) -> list[str]:
        """List every user of the store."""
        return self._parts.store.reads.users()

    def doctor(self) -> list[Check]:
        """Check the server, the models and this user's data."""
        return doctor.checks(self._parts.writes, self._engine.reader, self._engine.queue.journal)

    def stats(self) -> Stats:
        """Count what is hot and what is archived, their sizes, and what notes have cost."""
        sizes = self._read(None, lambda view: view.reads.sizes() | spending(view.persona))
        local = self._engine.database.local
        return Stats(**sizes, database_bytes=local.size() if local else None)

    def reindex(self, *, progress: Progress | None = None) -> int:
        """Encode everything with this Memory's encoder. Returns how many scenarios it encoded."""
        return reindexing.reindex(self._parts.writes, progress or quiet)

    def archive(
        self,
        *,
        scenarios: Sequence[str] | None = None,
        budget: int | None = None,
        dry_run: bool = False,
        now: datetime | None = None,
    ) -> ArchiveReport:
        """Archive the scenarios gone cold and the least vivid beyond `budget`, or `scenarios`."""
        self._parts.catch_up()
        budget = self.settings.hot_budget if budget is None else budget
        return archiving.archive(
            self._parts.writes, self._time(now, "now"), scenarios, budget, dry_run=dry_run
        )

    def restore(self, scenario: str) -> bool:
        """Restore an archived scenario to the graph. Returns whether it was archived."""
        return archiving.restore(self._parts.writes, scenario)

    def pin(self, scenario: str, *, pinned: bool = True) -> None:
        """Keep a scenario from being archived, and restore it if it is. `pinned=False` unpins."""
        archiving.restore(self._parts.writes, scenario, pinned=bool(pinned))

    def export(self, path: StrPath) -> int:
        """Export this user's whole memory for `import_files`. Returns the number of scenarios."""
        return exporting.export(
            self._parts.writes, self._parts.catch_up(), as_paths([path])[0].absolute()
        )

    def backup(self, path: StrPath, *, progress: Progress | None = None) -> BackupReport:
        """Write every user, hot and cold, to one file. The store can go on serving meanwhile."""
        return backup.back_up(
            self._parts.writes,
            self._engine.writes_for,
            lambda user: Parts(self._engine, user).catch_up(),
            as_paths([path])[0].absolute(),
            self.settings.home,
            progress or quiet,
        )

    def restore_backup(self, path: StrPath, *, progress: Progress | None = None) -> BackupReport:
        """Read a backup into this store. What was erased since stays erased."""
        file = as_paths([path])[0]
        return backup.restore(
            self._parts.writes, self._engine.writes_for, file, self.settings.home, progress or quiet
        )

    def erasures(self, of: str | None = None, *, limit: int = 100) -> list[Erasure]:
        """List the recorded erasures, latest first: those of the user `of`, or of all users."""
        reads = (self if of is None else self.for_user(of))._parts.store.reads
        return records.erasures(reads, check_count(limit, "limit", 1, 10**6), everyone=of is None)

    def forget(self, scenario: str, event: str | None = None) -> None:
        """Erase a scenario, or with `event` one message of it, and all that was derived from it."""
        with self._parts.erasing():
            if event is None:
                erasure.forget(self._parts.writes, self._engine.queue, scenario)
            else:
                erasing_messages.forget_message(self._parts.writes, scenario, event)

    def forget_lesson(self, id: str) -> None:
        """Erase a lesson, and the sentences in which the user gave it."""
        with self._parts.erasing():
            teachings = self._parts.lessons.teachings_of(id, self._time(None))
            erasing_messages.forget_teachings(self._parts.writes, teachings)

    def forget_user(self) -> int:
        """Erase all of this user. Returns how many scenarios there were."""
        with self._parts.erasing():
            return erasure.forget_user(self._parts.writes, self._engine.queue)
