"""Memory, the one public entry point. It checks arguments and delegates."""

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from affectgraph.cold import erasure, exporting, reindexing
from affectgraph.engine import Engine, Services
from affectgraph.importing import import_paths, preview
from affectgraph.loaders.files import Options
from affectgraph.loaders.sources import as_paths
from affectgraph.loaders.times import DateOrder, Times
from affectgraph.model.limits import (
    MAX_HITS,
    MAX_QUERY,
    check_count,
    check_name,
    check_number,
    check_text,
    check_time,
)
from affectgraph.model.recall import Hit, Intent
from affectgraph.model.results import (
    Advice,
    ArchiveReport,
    Check,
    CrossSection,
    DomainSummary,
    ImportReport,
    Maintenance,
    Persona,
    State,
    Stats,
    Update,
    Why,
)
from affectgraph.model.scenarios import Scenario
from affectgraph.reading.protocols import Encoder, Reader
from affectgraph.recall.asking import Explicit
from affectgraph.recall.search import MIN_SCORE
from affectgraph.settings import Settings, load_settings
from affectgraph.upkeep.rebuild import replay
from affectgraph.upkeep.sweep import sweep
from affectgraph.views import scenarios
from affectgraph.writing import requests
from affectgraph.writing.importer import Importer, Progress

StrPath = str | os.PathLike[str]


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


class Memory:
    """One user's memory. Safe across threads.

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
        self._parts = Services(self._engine, self.user)
        self._owns_engine = True

    def for_user(self, user: str) -> Self:
        """Another user's memory, sharing this one's connection and models."""
        other = copy.copy(self)
        other.user = check_name(user, "The user")
        other._parts, other._owns_engine = Services(self._engine, other.user), False
        return other

    def __enter__(self) -> Self:
        self._engine.database.connect()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection. The local server stays up until it has been idle for a while."""
        if self._owns_engine:
            self._engine.database.close()

    def _time(self, value: datetime | None, what: str = "at") -> datetime:
        return check_time(value, what, self.settings.zone_of_bare_times)

    def _times(self, **values: datetime | None) -> dict[str, datetime]:
        return {
            name: self._time(value, name) for name, value in values.items() if value is not None
        }

    # Input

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
    ) -> ImportReport:
        """Import transcripts and exports from files and folders.

        What cannot be read is listed in `.skipped`.

        `keep_users` files a conversation under the user that it names. `revive` also imports
        scenarios that were forgotten.
        """
        options = Options.checked(self.settings.zone_of_bare_times, date_order, encoding)
        if dry_run:
            return preview(as_paths(paths), options, progress or (lambda *_: None))
        importer = Importer(
            lambda user: self.for_user(user)._parts.writes,
            self.user,
            options,
            keep_users=keep_users,
            revive=revive,
            progress=progress,
        )
        return import_paths(as_paths(paths), importer, lambda user: self.for_user(user)._parts)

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
        at: datetime | None = None,
    ) -> Update:
        """Remember one message or tool result. With no scenario, it joins the one in progress."""
        at = self._time(at)
        message = requests.message(
            text, scenario, role, id, at, name=name, is_error=is_error, domain=domain
        )
        return self._parts.writes.observe(message, at)

    def observe_messages(
        self,
        messages: Sequence[Mapping[str, Any]],
        *,
        scenario: str | None = None,
        domain: str | None = None,
        at: datetime | None = None,
    ) -> list[Update]:
        """Remember a list of OpenAI or Anthropic chat messages, all or none.

        Pass the whole history each turn if you like: only what has been added to it is new.
        """
        at, writes = self._time(at), self._parts.writes
        turns = requests.chat_turns(messages, Times(self.settings.zone_of_bare_times))
        if not turns:
            return []
        scenario = writes.current_scenario(at) if scenario is None else scenario
        return writes.observe_many(requests.history(turns, scenario, domain, at), at)

    # Scenarios

    def open_scenario(
        self,
        scenario: str,
        *,
        type: str | None = None,
        domain: str | None = None,
        parent: str | None = None,
        title: str | None = None,
        context: Any = None,
        at: datetime | None = None,
    ) -> Update:
        """Open a scenario. For one that exists, take it up again and change what is given."""
        names = {"type": type, "domain": domain, "parent": parent, "title": title}
        return self._parts.writes.call(requests.opening(scenario, self._time(at), context, **names))

    def close_scenario(self, scenario: str, *, at: datetime | None = None) -> Update:
        """Close it: signals no longer change it, and its pending expectations are withdrawn."""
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
        """Expect a state. `confidence` defaults to the persona's reliability.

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

    # Affect, by hand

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
        """Push dimensions toward targets in 0..1. `.reached` lists whom it spread to."""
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
        """Inject an emotion.

        One that is not `about_agent`'s work leaves trust and patience alone.
        """
        felt = requests.point(valence, arousal, label)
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
        at, felt = self._time(at), requests.point(valence, arousal, label)
        events = [requests.link(source, target, felt, weight, relation, at, id)]
        if inject:
            events.append(requests.feeling(target, felt, at, None))
        return self._parts.writes.call(*events)

    def relate(
        self, first: str, second: str, weight: float, *, at: datetime | None = None
    ) -> Update:
        """Set how far signals carry between two domains. 0 parts them."""
        return self._parts.writes.call(requests.relation(first, second, weight, self._time(at)))

    def set_domain(
        self, name: str, *, keywords: Sequence[str] = (), at: datetime | None = None
    ) -> Update:
        """Make or edit a domain. New scenarios that use one of its keywords are filed under it."""
        return self._parts.writes.call(requests.domain(name, keywords, self._time(at)))

    # Reads

    def understand(
        self, query: str = "", *, now: datetime | None = None, **parts: Unpack[QueryParts]
    ) -> Intent:
        """How `recall` reads a query."""
        given: dict[str, Any] = {
            **parts,
            **self._times(since=parts.get("since"), until=parts.get("until")),
        }
        like, now = given.pop("like", None), self._time(now, "now")
        return self._parts.recall.understand(
            query, Explicit(**given), like, now, self.settings.zone
        )

    def recall(
        self,
        query: str | Intent = "",
        *,
        limit: int = 5,
        min_score: float = MIN_SCORE,
        cold: bool = False,
        now: datetime | None = None,
        **parts: Unpack[QueryParts],
    ) -> list[Hit]:
        """Find scenarios by feeling and topic.

        Empty when nothing fits; `min_score=0` never refuses.
        """
        limit, now = check_count(limit, "limit", 1, MAX_HITS), self._time(now, "now")
        min_score = check_number(min_score, "min_score")
        intent = query if isinstance(query, Intent) else self.understand(query, now=now, **parts)
        return self._parts.recall.hits(intent, now, limit, min_score, cold=cold)

    def scenario(self, scenario: str, *, now: datetime | None = None) -> CrossSection:
        """A scenario with its events, expectations, emotions and edges."""
        return self._parts.views.cross_section(scenario, self._time(now, "now"))

    def scenarios(
        self,
        *,
        limit: int = 20,
        domain: str | None = None,
        cold: bool | None = None,
        now: datetime | None = None,
    ) -> list[Scenario]:
        """The most recently active scenarios."""
        check_count(limit, "limit", 1, 100_000)
        domain = None if domain is None else check_name(domain, "The domain")
        self._parts.writes.settle(self._time(now, "now"))
        return self._parts.graph.read(lambda tx: scenarios.recent(tx, limit, domain, cold))

    def resolve(self, prefix: str) -> str:
        """The one scenario id that is, or starts with, `prefix`."""
        prefix = check_name(prefix, "The scenario id")
        return self._parts.graph.read(lambda tx: scenarios.full_id(tx, prefix))

    def state(
        self, scenario: str | None = None, *, domain: str | None = None, now: datetime | None = None
    ) -> State:
        """Trust, satisfaction, patience and expectation of a scenario or a domain."""
        return self._parts.views.why(scenario, domain, self._time(now, "now"), limit=0).state

    def why(
        self,
        scenario: str | None = None,
        *,
        domain: str | None = None,
        limit: int = 5,
        now: datetime | None = None,
    ) -> Why:
        """A state, and the events that account for most of it."""
        check_count(limit, "limit", 1, MAX_HITS)
        return self._parts.views.why(scenario, domain, self._time(now, "now"), limit)

    def advise(
        self,
        scenario: str,
        *,
        task: str | None = None,
        max_chars: int = 1500,
        now: datetime | None = None,
    ) -> Advice:
        """How to go on. Precedents are those like `task`, or else like the scenario's title."""
        check_count(max_chars, "max_chars", 0, 100_000)
        task = None if task is None else check_text(task, "The task", MAX_QUERY)
        return self._parts.views.advise(scenario, task, self._time(now, "now"), max_chars)

    def domains(self, *, now: datetime | None = None) -> list[DomainSummary]:
        """Every domain, with its state and relations."""
        return self._parts.views.domains(self._time(now, "now"))

    def persona(self, *, now: datetime | None = None) -> Persona:
        """The user's long-term profile."""
        return self._parts.views.persona(self._time(now, "now"))

    # Upkeep

    def decay(self, *, now: datetime | None = None) -> Maintenance:
        """The maintenance run. Answers are the same whether it runs or not."""
        now = self._time(now, "now")
        self._parts.writes.settle(now)
        archived = self.archive(now=now).archived if self.settings.auto_archive else []
        return Maintenance(
            swept=sweep(self._parts.graph, self.settings.affect, now), archived=archived
        )

    def rebuild(self) -> int:
        """Work out all states again from the log, in time order. Returns the entries replayed."""
        return self._parts.writes.transact([], lambda writer: replay(writer.ledger))

    def users(self) -> list[str]:
        """Every user of the store."""
        return [row["user"] for row in self._parts.graph.ask("read/users")]

    def doctor(self) -> list[Check]:
        """Check the server, the models and this user's data."""
        return self._parts.checks()

    def stats(self) -> Stats:
        """How much is hot, and how much is cold."""
        (sizes,), local = self._parts.graph.ask("read/sizes"), self._engine.database.local
        return Stats(**sizes, database_bytes=local.size() if local else None)

    def reindex(self, *, progress: Progress | None = None) -> int:
        """Encode everything with this Memory's encoder. Returns how many scenarios it did."""
        return reindexing.reindex(
            self._parts.writes, self._engine.tier, progress or (lambda *_: None)
        )

    # Cold storage, backup and erasure

    def archive(
        self,
        *,
        scenarios: Sequence[str] | None = None,
        budget: int | None = None,
        dry_run: bool = False,
        now: datetime | None = None,
    ) -> ArchiveReport:
        """Move cold scenarios to files, and then the least vivid beyond `budget`; or just
        `scenarios`.
        """
        budget = (
            self.settings.hot_budget if budget is None else check_count(budget, "budget", 0, 10**9)
        )
        named = [scenarios] if isinstance(scenarios, str) else scenarios
        only = None if named is None else {check_name(name, "The scenario id") for name in named}
        return self._parts.archiver.archive(
            self._time(now, "now"), dry_run=dry_run, budget=budget, only=only
        )

    def restore(self, scenario: str) -> bool:
        """Bring a scenario back whole. Says whether it was cold."""
        return self._parts.archiver.restore(check_name(scenario, "The scenario id"))

    def pin(self, scenario: str, *, pinned: bool = True) -> None:
        """Keep a scenario hot, restoring it if need be."""
        self._parts.archiver.restore(check_name(scenario, "The scenario id"), pinned=bool(pinned))

    def export(self, path: StrPath) -> int:
        """Write this user, hot and cold, to a file for `import_files`.

        Returns how many scenarios.
        """
        return exporting.export(
            self._parts.writes, self._engine.tier, as_paths([path])[0].absolute()
        )

    def forget(self, scenario: str) -> int:
        """Erase a scenario and its effect on everything else. Returns how many scenarios: 1."""
        erasure.forget_scenario(
            self._parts.writes, self._engine.tier, check_name(scenario, "The scenario id")
        )
        return 1

    def forget_user(self) -> int:
        """Erase all of this user. Returns how many scenarios there were."""
        return erasure.forget_user(self._parts.writes, self._engine.tier)
