"""What every group of calls shares: the user, the settings and the connection."""

import copy
import os
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from affectgraph.engine import Engine, Services
from affectgraph.model.limits import check_name, check_time
from affectgraph.reading.protocols import Encoder, Reader
from affectgraph.settings import Settings, load_settings

StrPath = str | os.PathLike[str]


class Base:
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
