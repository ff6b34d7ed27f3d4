"""Calls that put conversations in."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from affectgraph.importing import import_paths, preview
from affectgraph.loaders.options import Options
from affectgraph.loaders.sources import sources_of
from affectgraph.loaders.times import DateOrder, Times
from affectgraph.memory.base import Base, StrPath
from affectgraph.model.limits import check_name
from affectgraph.model.results import ImportReport, Update
from affectgraph.writing import requests
from affectgraph.writing.histories import observe_history
from affectgraph.writing.importer import Importer, Progress


class Inputs(Base):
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
        scenarios that were forgotten.

        For a table, `columns` names the column of each meaning, as in `{"text": "Body"}`. Where
        there are names in place of roles, `user_is` or `agent_is` says whose they are.
        """
        zone = self.settings.zone_of_bare_times
        options = Options.checked(zone, date_order, encoding, columns, user_is, agent_is)
        if dry_run:
            return preview(sources_of(paths), options, progress or (lambda *_: None))
        importer = Importer(
            lambda user: self.for_user(user)._parts.writes,
            self.user,
            options,
            keep_users=keep_users,
            revive=revive,
            progress=progress,
        )
        return import_paths(sources_of(paths), importer, lambda user: self.for_user(user)._parts)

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
        """Remember a list of OpenAI, Anthropic, LangChain or Pydantic AI messages, all or none.

        Pass the whole history, its last turns or only the new one: each message is stored once.
        """
        at = self._time(at)
        history = requests.history(messages, Times(self.settings.zone_of_bare_times), domain, at)
        scenario = None if scenario is None else check_name(scenario, "The scenario id")
        return observe_history(self._parts.writes, history, scenario, at) if history else []
