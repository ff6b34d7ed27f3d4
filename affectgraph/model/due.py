"""When something falls due, as it was said: without the time or the zone of saying it."""

from datetime import datetime, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

_FRIDAY = 4


class Due(NamedTuple):
    """A span of `hours`, or a day and a time on it.

    The day is `ahead` by some days, which may be `working` ones, or it is a `weekday`, or the `day`
    of a `month` (0 for the next that has it). `minute` counts from midnight. The `zone` is an IANA
    name, or minutes east of UTC.
    """

    hours: float | None = None
    ahead: int | None = None
    working: bool = False
    weekday: int | None = None
    next_week: bool = False
    month: int = 0
    day: int | None = None
    minute: int | None = None
    zone: str | int | None = None

    def after(self, at: datetime, zone: tzinfo) -> datetime | None:
        """Return the time that was meant `at`, if it is then to come. `zone` is the speaker's."""
        if self.hours is not None:
            return at + timedelta(hours=self.hours) if self.hours else None
        if isinstance(self.zone, int):
            zone = timezone(timedelta(minutes=self.zone))
        elif self.zone:
            zone = ZoneInfo(self.zone)
        today = at.astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0)
        clock = timedelta(seconds=86_399 if self.minute is None else 60 * self.minute)
        days = (today + timedelta(days=ahead) for ahead in range(366))
        if self.working:
            fitting = [day for day in days if day == today or day.weekday() <= _FRIDAY][
                self.ahead :
            ][:1]
        else:
            fitting = [day for day in days if self._is_on(day, today)]
        found = next((day + clock for day in fitting if day + clock > at), None)
        # A day that has just gone by is not meant for next year.
        return found if found and found - at < timedelta(days=300) else None

    def _is_on(self, day: datetime, today: datetime) -> bool:
        ahead = (day.date() - today.date()).days
        if self.day:
            return day.day == self.day and self.month in (0, day.month)
        if self.weekday is not None:
            is_in_its_week = not self.next_week or ahead >= 7 - today.weekday()
            return day.weekday() == self.weekday and is_in_its_week
        return self.ahead in (None, ahead)
