"""The stated limits, and the checks that every argument passes before anything is written."""

import json
import math
from collections.abc import Collection
from datetime import UTC, datetime, timedelta, tzinfo
from numbers import Real
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from affectgraph.errors import InvalidInputError
from affectgraph.model.base import in_utc

MAX_NAME = 512
MAX_MESSAGE = 1_000_000
MAX_QUERY = 30_000
MAX_LESSON = 1000
MAX_CONTEXT = 1_000_000
MAX_NESTING = 100
MAX_HITS = 200
MAX_RECORD = 64_000_000
MAX_EXPANSION = 500
MAX_YEARS_AHEAD = 2

_CONTAINERS = (dict, list, tuple)
_Option = TypeVar("_Option", bound=str)


def well_formed(text: str) -> str:
    """Replace half of a surrogate pair, which JSON allows and UTF-8 does not."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def check_text(value: object, what: str, limit: int) -> str:
    """Require text of at most `limit` characters. `what` names the argument in the error."""
    if not isinstance(value, str):
        raise InvalidInputError(f"{what} must be text, not {type(value).__name__}.")
    if len(value) > limit:
        raise InvalidInputError(f"{what} has {len(value):,} characters; the limit is {limit:,}.")
    return well_formed(value)


def check_name(value: object, what: str) -> str:
    """Require a short text that is not blank."""
    name = check_text(value, what, MAX_NAME)
    if not name.strip():
        raise InvalidInputError(f"{what} must not be empty.")
    return name


def check_number(value: object, what: str, low: float = 0, high: float = 1) -> float:
    """Require a number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InvalidInputError(f"{what} must be a number, not {type(value).__name__}.")
    number = math.inf if isinstance(value, int) and value.bit_length() > 999 else float(value)
    if not low <= number <= high:
        raise InvalidInputError(f"{what} must be between {low:g} and {high:g}, not {number:g}.")
    return number


def check_count(value: object, what: str, low: int, high: int) -> int:
    """Require a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, int) or not low <= value <= high:
        raise InvalidInputError(f"{what} must be a whole number from {low} to {high:,}.")
    return value


def check_choice(value: object, what: str, options: Collection[_Option]) -> _Option:
    """Require one of the options."""
    for option in options:
        if option == value:
            return option
    raise InvalidInputError(f"{what} must be one of {', '.join(options)}; got {value!r:.60}.")


def check_time(value: object, what: str, zone: tzinfo = UTC) -> datetime:
    """Require a datetime, and return it in UTC. None means now."""
    if value is None:
        return datetime.now(UTC)
    if not isinstance(value, datetime):
        raise InvalidInputError(f"{what} must be a datetime, not {type(value).__name__}.")
    if not 1970 <= value.year < 3000:
        raise InvalidInputError(f"{what} must lie between the years 1970 and 2999, not {value}.")
    return in_utc(value, zone)


def is_too_far_ahead(at: datetime) -> bool:
    """Return whether a date must be a typo. It would pass every deadline, and stall the moods."""
    return at > datetime.now(UTC) + timedelta(days=366 * MAX_YEARS_AHEAD)


def nests_too_deep(value: Any) -> bool:
    """Return whether containers nest past `MAX_NESTING`, as a cycle does."""
    level = [value]
    for _ in range(MAX_NESTING + 1):
        nested = {id(item): item for item in level if isinstance(item, _CONTAINERS)}
        if not nested:
            return False
        level = [x for i in nested.values() for x in (i.values() if isinstance(i, dict) else i)]
    return True


def check_json(value: Any, what: str) -> Any:
    """Require plain JSON within the limits, and return the value as JSON will give it back."""
    if nests_too_deep(value):
        raise InvalidInputError(f"{what} is nested deeper than the limit of {MAX_NESTING} levels.")
    try:
        text = json.dumps(value, allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError) as error:
        raise InvalidInputError(f"{what} must be plain JSON: {error}.") from error
    return json.loads(check_text(text, what, MAX_CONTEXT))


def check_zone(name: object) -> str:
    """Return the name of a time zone, or raise."""
    try:
        return ZoneInfo(check_name(name, "The time zone")).key
    except (KeyError, ValueError, OSError):
        raise InvalidInputError(
            f"{name!r:.60} is not a time zone name such as Asia/Shanghai."
        ) from None
