"""What a caller can say about files that do not say it themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import NamedTuple, get_args

from affectgraph.errors import InvalidInputError
from affectgraph.loaders.projects import OptOut
from affectgraph.loaders.times import DateOrder
from affectgraph.model.limits import MAX_NAME, check_choice, check_name, check_text

MEANINGS = (
    *("conversation", "role", "text", "time"),
    *("id", "name", "title", "domain", "project", "user"),
)


class Speakers(NamedTuple):
    """Who is who, where a file has names in place of roles. Whoever is not named is the other."""

    users: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()


@dataclass(frozen=True)
class Options:
    """How to read files. `columns` pairs a meaning with a column's name, or with "" for none."""

    zone: tzinfo = UTC
    date_order: DateOrder | None = None
    encoding: str | None = None
    columns: tuple[tuple[str, str], ...] = ()
    speakers: Speakers = Speakers()  # noqa: RUF009 (it cannot change)
    opted_out: tuple[OptOut, ...] = ()

    @classmethod
    def checked(
        cls,
        zone: tzinfo,
        date_order: str | None,
        encoding: str | None,
        columns: Mapping[str, str] | None,
        user_is: str | Sequence[str],
        agent_is: str | Sequence[str],
    ) -> "Options":
        """Make options of a caller's arguments, or raise InvalidInputError."""
        try:
            "".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise InvalidInputError(f"There is no text encoding called {encoding!r}.") from None
        order = None
        if date_order is not None:
            order = check_choice(date_order, "The date order", get_args(DateOrder))
        if not isinstance(columns, Mapping | None):
            raise InvalidInputError('columns must map meanings to names, as in {"text": "Body"}.')
        named = sorted(
            (
                check_choice(meaning, "A column's meaning", MEANINGS),
                check_text(name, "A column's name", MAX_NAME),
            )
            for meaning, name in (columns or {}).items()
        )
        return cls(
            zone,
            order,
            encoding,
            tuple(named),
            Speakers(_speaker_names(user_is), _speaker_names(agent_is)),
        )


def columns_from(pairs: Sequence[str]) -> dict[str, str]:
    """Read the `MEANING=NAME` pairs of a command line or an address."""
    for pair in pairs:
        if "=" not in pair:
            raise InvalidInputError(f"A column is named as in text=Body, not as {pair!r:.80}.")
    return {pair.partition("=")[0].strip().lower(): pair.partition("=")[2] for pair in pairs}


def _speaker_names(given: str | Sequence[str]) -> tuple[str, ...]:
    listed = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    return tuple(sorted(check_name(name, "A speaker's name") for name in listed))
