"""Declare the options and arguments that commands take."""

from datetime import datetime
from typing import Annotated, Any

import typer

from affectgraph.errors import InvalidInputError


def option(help: str, default: object = None, **settings: Any) -> Any:
    """Declare an option, as the default of the parameter that it is named after."""
    return typer.Option(default, help=help, **settings)


def flag(name: str, help: str) -> Any:
    """Declare a switch that is off unless it is given."""
    return typer.Option(False, name, help=help)


def time_option(help: str | None = None) -> Any:
    """Declare an option that takes a time. It stays text until `command` knows the time zone."""
    return typer.Option(parser=str, metavar="TIME", help=help)


User = Annotated[str | None, typer.Option("--user", help="Whose memory. [default: default]")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Time = Annotated[datetime | None, time_option()]
Now = Annotated[datetime | None, time_option("Read as of this time.")]
At = Annotated[datetime | None, time_option("When it happened.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Limit = Annotated[int, typer.Option("--limit", "-n", help="At most this many.")]
AllUsers = Annotated[bool, typer.Option("--all-users", help="For every user.")]
EventId = Annotated[str | None, typer.Option("--id", help="An event id, so a retry counts once.")]
Project = Annotated[str | None, typer.Option(help="A folder, or any name.")]
ScenarioId = Annotated[str, typer.Argument(metavar="ID", help="A scenario's id, or its start.")]


def parse_pairs(given: list[str] | None, flag: str) -> dict[str, str] | None:
    """Parse the NAME=VALUE items of a repeated flag."""
    if not given:
        return None
    if bad := next((item for item in given if "=" not in item), None):
        raise InvalidInputError(f"{flag} takes NAME=VALUE, and got {bad!r}.")
    return dict(item.split("=", 1) for item in given)
