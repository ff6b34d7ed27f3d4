"""Read what standings are made from, for many users at a time."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from affectgraph.graph.codec import inflate
from affectgraph.graph.reads import Reads
from affectgraph.model.events import Expectation
from affectgraph.model.scenarios import Tally
from affectgraph.model.standings import Visit

_USERS, _VISITS = 100, 200
_CHAT_APPS = ["chatgpt", "claude.ai"]  # every other client is a coding agent


def visits(
    reads: Reads, users: Sequence[str], since: datetime, now: datetime, projects: list[str] | None
) -> Iterator[tuple[str, list[Visit]]]:
    """Yield each user with their scenarios, in the order of opening."""
    span = {"since": since.timestamp(), "now": now.timestamp(), "limit": _VISITS}
    asked: dict[str, Any] = span | {"projects": projects, "chat_apps": _CHAT_APPS}
    for start in range(0, len(users), _USERS):
        for row in reads.run("standings/visits", users=users[start : start + _USERS], **asked):
            found = (
                Visit(
                    one["uid"],
                    datetime.fromtimestamp(one["opened_at"], UTC),
                    datetime.fromtimestamp(one["last_at"], UTC),
                    one["ending"],
                    Tally.model_validate_json(one["tally"]),
                    one["continues"],
                    [inflate(Expectation, promise) for promise in one["promises"]],
                    one["satisfaction"],
                )
                for one in row["visits"]
            )
            yield row["user"], sorted(found, key=lambda visit: (visit.opened_at, visit.id))
