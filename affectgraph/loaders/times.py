"""Parse times as people and programs write them."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, Literal

from affectgraph.errors import FormatError
from affectgraph.model.base import in_utc

DateOrder = Literal["dmy", "mdy"]

_NUMBER = re.compile(r"\d{1,20}(?:[.,]\d{1,12})?")
_GROUPED = re.compile(r"\d{1,3}(?:[, .']\d{3}){3,}")
_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d:./-])(\d\d?)[/.-] ?(\d\d?)[/.-] ?(\d{4}|\d\d)(?![\d/])")
_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6}
_HOURS |= {"PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "HKT": 8, "SGT": 8, "JST": 9}
_REWRITES = (
    (r"(?<![+-]\d\d)(:\d\d(?: ?[AP]M)?) ?\(((?:GMT|UTC)[^)]*)\)$", r"\1 \2"),
    (r"^'|\([^)]*\)$|(?:星期|周)[一二三四五六日天]", ""),
    (r"(\d{4}) ?年 ?(\d+) ?月 ?(\d+) ?[日号]?", r"\1-\2-\3 "),
    (r"(\d+)[时点](\d+)分?(?:(\d+)秒)?", lambda m: f"{m[1]}:{m[2]}:{m[3] or 0}"),
    (r"(?:上午|早上|凌晨) ?([\d:]+)", r" \1 AM"),
    (r"(?:下午|晚上|中午) ?([\d:]+)", r" \1 PM"),
    (r"(?:GMT|UTC) ?(?=[+-]\d)", ""),  # dateutil reads GMT+8 the POSIX way, as eight hours west
)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_SPREADSHEET_1970 = 25_569


class UnreadableTimeError(FormatError):
    """A value is no time. Its message is kept all the same."""


class Times:
    """The times of one file.

    `survey` reads the whole file with the Times that it is given. It is called at the first date
    such as 03/04/2026, to look for another that shows which part is the day.
    """

    def __init__(
        self,
        zone: tzinfo = UTC,
        order: DateOrder | None = None,
        survey: Callable[["Times"], None] | None = None,
    ) -> None:
        self._zone = zone
        self._order = order
        self._survey = survey
        self._orders_seen: set[DateOrder] = set()

    def parse(self, value: Any) -> datetime | None:
        """Return a time in UTC, or None for a blank. Raise UnreadableTimeError for all else."""
        if value is None or (isinstance(value, str) and not value.strip()):
            return None
        try:
            if isinstance(value, datetime):
                moment = value
            elif isinstance(value, str) and len(value) < 100:
                moment = self._from_text(unicodedata.normalize("NFKC", value).strip())
            elif isinstance(value, int | float) and not isinstance(value, bool):
                moment = _from_number(value)
            else:
                raise ValueError(value)
            if not 1970 <= moment.year < 3000:
                raise ValueError(value)
            return in_utc(moment, self._zone)
        except (ValueError, OSError, ArithmeticError) as error:
            raise UnreadableTimeError(f"cannot read the time {value!r:.60}") from error

    def _from_text(self, text: str) -> datetime:
        if _GROUPED.fullmatch(text):
            return _from_number(int(re.sub(r"\D", "", text)))
        if _NUMBER.fullmatch(text):
            return _from_number(float(text.replace(",", ".")))
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        from dateutil import parser

        for pattern, replacement in _REWRITES:
            text = re.sub(pattern, replacement, text)
        text = _DAY_OR_MONTH_FIRST.sub(self._year_first, text)
        # Two defaults that differ show whether the text gave the whole date.
        one, other = (
            parser.parse(text, default=default, tzinfos=_zone_offset)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
        )
        if one != other:
            raise ValueError(text)
        return one

    def _year_first(self, match: re.Match[str]) -> str:
        """Rewrite a date such as 03/04/2026 as year-month-day."""
        a, b, year = map(int, match.groups())
        if max(a, b) > 12:
            self._orders_seen.add("dmy" if a > 12 else "mdy")
        if self._order is None and a != b and max(a, b) <= 12:
            self._order = self._find_order(match[0])
        day, month = (a, b) if self._order == "dmy" or (not self._order and a > 12) else (b, a)
        year += 2000 if year < 100 else 0
        return f"{year}-{month:02}-{day:02}" if month <= 12 else "?"

    def _find_order(self, date: str) -> DateOrder:
        """Tell from the other dates in the file whether the day comes first, or raise."""
        scout = Times(self._zone, "dmy")
        if self._survey:
            self._survey(scout)
        if len(scout._orders_seen) == 1:
            return scout._orders_seen.pop()
        raise FormatError(
            f"the date {date} could be day/month or month/day, and the other dates do not settle "
            "it. Pass --date-order dmy or --date-order mdy"
        )


def _zone_offset(name: str | None, seconds: int | None) -> int | None:
    if seconds is None and name is not None:
        if name not in _HOURS:  # CST, IST and BST each name several zones
            raise ValueError(name)
        return _HOURS[name] * 3600
    return seconds


def _from_number(number: float) -> datetime:
    """Read digits such as 20260302, a spreadsheet's serial day, or a Unix time."""
    digits = f"{number:.0f}"
    if len(digits) in (8, 14) and digits.startswith(("19", "20")):
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}")
    if _SPREADSHEET_1970 <= number < 100_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if not 1e8 <= number < 1e20:
        raise ValueError(number)
    while number >= 1e11:  # milliseconds, microseconds or nanoseconds
        number /= 1000
    return datetime.fromtimestamp(number, UTC)
