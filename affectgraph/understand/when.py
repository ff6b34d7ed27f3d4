"""Turn English and Chinese time phrases into a window in the past."""

import calendar
import re
from collections.abc import Callable
from datetime import datetime, timedelta

Window = tuple[datetime, datetime]
_Rule = Callable[[re.Match[str], datetime], Window]

_MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december"]  # fmt: skip
_SHORT_MONTHS = [name[:3] for name in _MONTHS]
MONTH = "(?P<month>{})".format("|".join([*_MONTHS, "sept", *_SHORT_MONTHS]))
DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "couple of": 2, "a few": 3, "few": 3, "several": 4, "两": 2, "兩": 2, "几": 3}  # fmt: skip
_COUNTS |= {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10}  # fmt: skip
_COUNT = "(?P<count>\\d{{1,3}}|{})".format("|".join(sorted(_COUNTS, key=len, reverse=True)))
HAN_DIGITS = "一二三四五六七八九"
_HAN_COUNT = rf"[\d{HAN_DIGITS}十两几]{{1,3}}"
HAN_DAYS = HAN_DIGITS[:6] + "日天"
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365, "天": 1, "周": 7, "星期": 7, "礼拜": 7, "月": 30, "年": 365}  # fmt: skip
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12, "春": 3, "夏": 6, "秋": 9, "冬": 12}  # fmt: skip
_YEARS_BACK = {"今年": 0, "去年": 1, "前年": 2, "this year": 0, "last year": 1}
_HAN_YEAR = r"(?:(?P<year>(?:19|20)\d\d) ?年|(?P<back>今年|去年|前年))"
_YEAR = r"(?:,? (?:of )?(?:(?P<year>(?:19|20)\d\d)|(?P<back>last year|this year)))"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"


def number(word: str) -> int:
    """Read a count in digits, English words or Chinese numerals."""
    if word.isdigit():
        return int(word)
    if word in _COUNTS:
        return _COUNTS[word]
    tens, ten, ones = word.rpartition("十")
    digit = f"零{HAN_DIGITS}".find
    return (max(digit(tens), 1) * 10 if ten else 0) + max(digit(ones), 0)


def month_number(name: str) -> int:
    return _SHORT_MONTHS.index(name[:3]) + 1 if name[:3] in _SHORT_MONTHS else number(name)


def weekday_number(name: str) -> int:
    """Number a weekday from 0 for Monday. Chinese has two words for Sunday."""
    return DAYS.index(name) if name in DAYS else min(6, HAN_DAYS.index(name))


def _days(today: datetime, back: int, length: int = 1) -> Window:
    """Return the window of `length` days that starts `back` days before today."""
    start = today - timedelta(days=back)
    return start, start + timedelta(days=length)


def _months(today: datetime, year: int, month: int, length: int = 1) -> Window:
    """Return the window of `length` months that starts with this one."""
    start, end = (divmod(year * 12 + month - 1 + more, 12) for more in (0, length))
    return today.replace(start[0], start[1] + 1, 1), today.replace(end[0], end[1] + 1, 1)


def _year(parts: dict[str, str], today: datetime, month: int) -> int:
    """Return the year that is named, or else the latest in which the month has begun."""
    if parts.get("year"):
        return int(parts["year"])
    return today.year - _YEARS_BACK.get(parts.get("back") or "", int(month > today.month))


def _date(match: re.Match[str], today: datetime) -> Window:
    parts = match.groupdict()
    month = month_number(parts["month"])
    year = _year(parts, today, month)
    if parts.get("last") and (year, month) == (today.year, today.month):
        year -= 1
    calendar.monthrange(year, month)  # refuses a thirteenth month
    if parts.get("day"):
        return _days(today.replace(year, month, number(parts["day"])), 0)
    return _months(today, year, month)


def _season(match: re.Match[str], today: datetime) -> Window:
    month = _SEASONS[match["season"]]
    return _months(today, _year(match.groupdict(), today, month), month, 3)


def _ago(match: re.Match[str], today: datetime) -> Window:
    """Return the window around "three weeks ago", with slack for a hazy memory."""
    unit = _UNIT_DAYS[match["unit"]]
    vague = match["count"] in ("a few", "few", "several", "几")
    slack = unit * 2 if vague else max(1, unit * 2 // 3)
    return _days(today, number(match["count"]) * unit + slack, 2 * slack + 1)


def _past(match: re.Match[str], today: datetime) -> Window:
    days = number(match["count"] or "1") * _UNIT_DAYS[match["unit"]]
    return _days(today, days, days + 1)


def _weekday(match: re.Match[str], today: datetime) -> Window:
    return _days(today, (today.weekday() - weekday_number(match["name"]) - 1) % 7 + 1)


def _han_weekday(match: re.Match[str], today: datetime) -> Window:
    back = today.weekday() - weekday_number(match["name"])
    return _days(today, back + 7 if match["last"] else back % 7)


def _weekend(match: re.Match[str], today: datetime) -> Window:
    earlier = today.weekday() >= 5 and re.search("last|past|上", match[0])
    return _days(today, (today.weekday() - 5) % 7 + (7 if earlier else 0), 2)


def _week(back: int) -> _Rule:
    return lambda _, today: _days(today, today.weekday() + 7 * back, 7)


def _month(back: int) -> _Rule:
    return lambda _, today: _months(today, today.year, today.month - back)


def _whole_year(match: re.Match[str], today: datetime) -> Window:
    return _months(today, _year(match.groupdict(), today, 1), 1, 12)


def _english(pattern: str) -> str:
    """Wrap an English phrase in word boundaries and its optional preposition."""
    return rf"(?<![a-z\d])(?:(?:back |earlier )?(?:in|on|from|during|over|around) )?(?:{pattern})(?:'s)?(?![a-z\d])"


# The first that matches is taken, so the more exact come first.
_RULES: list[tuple[str, _Rule]] = [
    (_english(r"(?P<year>20\d\d)[-/](?P<month>[01]?\d)(?:[-/](?P<day>[0-3]?\d))?"), _date),
    (_english(rf"(?:the )?{_DAY} (?:of )?{MONTH}{_YEAR}?"), _date),
    (_english(rf"{MONTH} {_DAY}{_YEAR}?"), _date),
    (_english(rf"{MONTH}{_YEAR}"), _date),
    (_english(rf"(?:in|from|during|around|of|this|early|late|mid|(?P<last>last))[ -]{MONTH}"), _date),
    # Alone, "march" and "may" are verbs, and some months are names.
    (_english(rf"(?!march|may|april|june){MONTH}(?<=[a-z]{{4}})"), _date),
    (rf"{_HAN_YEAR}? ?(?P<month>[\d{HAN_DIGITS}十]{{1,2}}) ?月(?:份|初|底|中旬| ?(?P<day>{_HAN_COUNT}) ?[日号])?", _date),
    (_english(r"(?:the )?day before yesterday") + "|前天", lambda _, today: _days(today, 2)),
    (_english("last night") + "|昨晚|昨夜", lambda _, t: (t - timedelta(hours=24), t + timedelta(hours=6))),
    (_english("yesterday") + "|昨天|昨日", lambda _, today: _days(today, 1)),
    (_english("today|tonight|this (?:morning|afternoon|evening)") + "|今天|今早|今晚|刚才", lambda _, today: _days(today, 0)),
    (_english(rf"{_COUNT} (?P<unit>day|week|month|year)s? (?:ago|back)"), _ago),
    (rf"(?P<count>{_HAN_COUNT})个?(?P<unit>天|周|星期|礼拜|月|年)[以之]?前", _ago),
    (_english(rf"(?:the )?(?:past|last(?= {_COUNT.replace('?P<count>', '?:')} ))(?: {_COUNT})? (?P<unit>day|week|month|year)s?"), _past),
    (rf"(?:最近|过去|这|前|近)(?P<count>{_HAN_COUNT})个?(?P<unit>天|周|星期|礼拜|月|年)", _past),
    (_english(r"(?:last|this past|this|(?<=[rt] )the) weekend") + "|[上这]个?周末", _weekend),
    (_english(rf"(?:last|on|this past) (?P<name>{'|'.join(DAYS)})"), _weekday),
    (rf"(?:(?P<last>上)|这|本)个?(?:周|星期|礼拜)(?P<name>[{HAN_DAYS}])(?![直次起些])", _han_weekday),
    (_english("(?:the )?week before last") + "|上上个?(?:周|星期|礼拜)", _week(2)),
    (_english("last week") + "|上个?(?:周|星期|礼拜)", _week(1)),
    (_english("(?:earlier )?this week") + "|[这本]个?(?:周|星期|礼拜)", _week(0)),
    ("上上个?月", _month(2)),
    (_english("last month") + "|上个?月", _month(1)),
    (_english("(?:earlier )?this month") + "|[这本]个?月", _month(0)),
    (_english(rf"(?:last|this|in|(?:in|over|during) the) (?P<season>summer|autumn|fall|winter|spring(?! boot)){_YEAR}?"), _season),
    (rf"{_HAN_YEAR}(?P<season>[春夏秋冬])[天季]", _season),
    (_english(r"(?P<back>last year|this year)|(?:in|from|during) (?P<year>(?:19|20)\d\d)"), _whole_year),
    (_HAN_YEAR, _whole_year),
    (_english("recently|lately|the other day") + "|前阵子|前不久|最近(?![一那的]+[次回个])", lambda _, today: _days(today, 21, 22)),
]  # fmt: skip


def find_window(text: str, now: datetime) -> tuple[Window, tuple[int, int]] | None:
    """Return the window that lower-case `text` names, and the phrase's span. `now` has the zone."""
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    for pattern, rule in _RULES:
        if match := re.search(pattern, text):
            try:
                return rule(match, today), match.span()
            except (ValueError, OverflowError):
                continue  # it only looked like a date
    return None
