"""Calls that put conversations in."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from affectgraph.importing import import_paths, preview
from affectgraph.loaders.files import Options
from affectgraph.loaders.sources import as_paths
from affectgraph.loaders.times import DateOrder, Times
from affectgraph.memory.base import Base, StrPath
from affectgraph.model.results import ImportReport, Update
from affectgraph.writing import requests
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
