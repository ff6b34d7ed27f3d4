"""Turn English and Chinese time phrases into a window in the past, or a due date or an end date."""

import calendar
import re
from collections.abc import Callable
from datetime import datetime, timedelta

Window = tuple[datetime, datetime]
_Rule = Callable[[re.Match[str], datetime], Window]

_MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december"]  # fmt: skip
_SHORT_MONTHS = [name[:3] for name in _MONTHS]
_MONTH = "(?P<month>{})".format("|".join([*_MONTHS, "sept", *_SHORT_MONTHS]))
_DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "couple of": 2, "a few": 3, "few": 3, "several": 4, "两": 2, "几": 3}  # fmt: skip
_COUNTS |= {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10}  # fmt: skip
_COUNT = "(?P<count>\\d{{1,3}}|{})".format("|".join(sorted(_COUNTS, key=len, reverse=True)))
_HAN_DIGITS = "一二三四五六七八九"
_HAN_COUNT = rf"[\d{_HAN_DIGITS}十两几]{{1,3}}"
_HAN_DAYS = _HAN_DIGITS[:6] + "日天"
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365, "天": 1, "周": 7, "星期": 7, "礼拜": 7, "月": 30, "年": 365}  # fmt: skip
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12, "春": 3, "夏": 6, "秋": 9, "冬": 12}  # fmt: skip
_YEARS_BACK = {"今年": 0, "去年": 1, "前年": 2, "this year": 0, "last year": 1}
_HAN_YEAR = r"(?:(?P<year>(?:19|20)\d\d) ?年|(?P<back>今年|去年|前年))"
_YEAR = r"(?:,? (?:of )?(?:(?P<year>(?:19|20)\d\d)|(?P<back>last year|this year)))"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"

# The phrases by which a promise names its due date.
_DUE_COUNT = (
    rf"(?P<count>[{_HAN_DIGITS}十两兩半]|\d{{1,3}}|an?|one|two|three|four|five|six|seven|ten)"
)
_HOURS = {"minute": 1 / 60, "hour": 1, "day": 24, "week": 168, "分钟": 1 / 60, "分鐘": 1 / 60}
_HOURS |= {"小时": 1, "小時": 1, "天": 24, "日": 24, "周": 168, "週": 168}
_BY = r"\b(?:by|before|on|until|no later than|this|next)(?: the)?(?: end of(?: day)?)?"
_DUE_MONTH = rf"(?P<month>{'|'.join(_SHORT_MONTHS)})[a-z]*\.?"
_WITHIN = re.compile(
    rf"\b(?:within|in)(?: the next| about| up to)? (?:\w+ ?(?:-|–|to) ?)?{_DUE_COUNT} "
    r"(?P<working>business |working )?(?P<unit>minute|hour|day|week)s?\b"
)
_HAN_WITHIN = re.compile(
    rf"{_DUE_COUNT} ?[个個]?(?P<working>工作)?(?P<unit>分钟|分鐘|小时|小時|天|日|周|週)[之以]?[内內]"
)
_DUE_WEEKDAY = re.compile(
    rf"(?P<next>\bnext )?\b(?P<day>{'|'.join(_DAYS)})\b"
    rf"|(?P<han_next>下)?[个個]?(?:[周週]|星期|[礼禮]拜)(?P<han>[{_HAN_DAYS}])"
)
_DUE_DATES = (
    re.compile(rf"{_BY} {_DUE_MONTH} (?P<day>\d\d?)(?!\d)"),
    re.compile(rf"{_BY} (?P<day>\d\d?)(?:st|nd|rd|th)? (?:of )?{_DUE_MONTH}"),
    re.compile(rf"{_BY} \d{{4}}-(?P<month>\d\d)-(?P<day>\d\d)"),
    re.compile(r"(?P<month>\d\d?)月(?P<day>\d\d?)[日号號]"),
)
_DAYS_AHEAD = (
    (re.compile("day after tomorrow|[后後]天"), 2),
    (re.compile("tomorrow|明[天日早晚]"), 1),
    (re.compile(r"\btonight|(?:by|later|end of(?: the)?) (?:today|day)\b|\beod\b|今[天日晚]"), 0),
)

# The phrases by which an instruction limits itself.
_THIS_WEEK = re.compile(
    r"\b(?:this|(?:rest|end) of the) week(?:end)?\b|[这這本]个?(?:[周週]|星期|礼拜)(?![一二三四五六日天])"
)
_THIS_MONTH = re.compile(r"\b(?:this|(?:rest|end) of the) month\b|[这這本][个個]?月|月底[之以]?前")
_TODAY = re.compile(
    r"(?<!from )(?<!starting )(?<!as of )\b(?:today|tonight)\b(?!'s| on)|(?<![从從])今[天晚](?![起开開])"
)
_RECURS = re.compile(r"\b(?:every|each) (?:week|month|\w+day)|每个?[周週月天星]")
_UNTIL = re.compile(
    r"\b(?:until|till|through|thru) (?P<end>[^,;]{1,40})|\bfor the next (?P<span>[^,;]{1,20})"
    r"|(?P<han>[^，,]{2,8})(?:[之以]?前|[为為]止)"
)


def _number(word: str) -> int:
    """Read a count in digits, English words or Chinese numerals."""
    if word.isdigit():
        return int(word)
    if word in _COUNTS:
        return _COUNTS[word]
    tens, ten, ones = word.rpartition("十")
    digit = f"零{_HAN_DIGITS}".index
    return (digit(tens or "一") * 10 if ten else 0) + (digit(ones) if ones else 0)


def _month_number(name: str) -> int:
    return _SHORT_MONTHS.index(name[:3]) + 1 if name[:3] in _SHORT_MONTHS else _number(name)


def _weekday_number(name: str) -> int:
    """Number a weekday from 0 for Monday. Chinese has two words for Sunday."""
    return _DAYS.index(name) if name in _DAYS else min(6, _HAN_DAYS.index(name))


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
    month = _month_number(parts["month"])
    year = _year(parts, today, month)
    if parts.get("last") and (year, month) == (today.year, today.month):
        year -= 1
    calendar.monthrange(year, month)  # refuses a thirteenth month
    if parts.get("day"):
        return _days(today.replace(year, month, _number(parts["day"])), 0)
    return _months(today, year, month)


def _season(match: re.Match[str], today: datetime) -> Window:
    month = _SEASONS[match["season"]]
    return _months(today, _year(match.groupdict(), today, month), month, 3)


def _ago(match: re.Match[str], today: datetime) -> Window:
    """Return the window around "three weeks ago", with slack for a hazy memory."""
    unit = _UNIT_DAYS[match["unit"]]
    vague = match["count"] in ("a few", "few", "several", "几")
    slack = unit * 2 if vague else max(1, unit * 2 // 3)
    return _days(today, _number(match["count"]) * unit + slack, 2 * slack + 1)


def _past(match: re.Match[str], today: datetime) -> Window:
    days = _number(match["count"] or "1") * _UNIT_DAYS[match["unit"]]
    return _days(today, days, days + 1)


def _weekday(match: re.Match[str], today: datetime) -> Window:
    return _days(today, (today.weekday() - _weekday_number(match["name"]) - 1) % 7 + 1)


def _han_weekday(match: re.Match[str], today: datetime) -> Window:
    back = today.weekday() - _weekday_number(match["name"])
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
    (_english(rf"(?:the )?{_DAY} (?:of )?{_MONTH}{_YEAR}?"), _date),
    (_english(rf"{_MONTH} {_DAY}{_YEAR}?"), _date),
    (_english(rf"{_MONTH}{_YEAR}"), _date),
    (_english(rf"(?:in|from|during|around|of|this|early|late|mid|(?P<last>last))[ -]{_MONTH}"), _date),
    # Alone, "march" and "may" are verbs, and some months are names.
    (_english(rf"(?!march|may|april|june){_MONTH}(?<=[a-z]{{4}})"), _date),
    (rf"{_HAN_YEAR}? ?(?P<month>[\d{_HAN_DIGITS}十]{{1,2}}) ?月(?:份|初|底|中旬| ?(?P<day>{_HAN_COUNT}) ?[日号])?", _date),
    (_english(r"(?:the )?day before yesterday") + "|前天", lambda _, today: _days(today, 2)),
    (_english("last night") + "|昨晚|昨夜", lambda _, t: (t - timedelta(hours=24), t + timedelta(hours=6))),
    (_english("yesterday") + "|昨天|昨日", lambda _, today: _days(today, 1)),
    (_english("today|tonight|this (?:morning|afternoon|evening)") + "|今天|今早|今晚|刚才", lambda _, today: _days(today, 0)),
    (_english(rf"{_COUNT} (?P<unit>day|week|month|year)s? (?:ago|back)"), _ago),
    (rf"(?P<count>{_HAN_COUNT})个?(?P<unit>天|周|星期|礼拜|月|年)[以之]?前", _ago),
    (_english(rf"(?:the )?(?:past|last(?= {_COUNT.replace('?P<count>', '?:')} ))(?: {_COUNT})? (?P<unit>day|week|month|year)s?"), _past),
    (rf"(?:最近|过去|这|前|近)(?P<count>{_HAN_COUNT})个?(?P<unit>天|周|星期|礼拜|月|年)", _past),
    (_english(r"(?:last|this past|this|(?<=[rt] )the) weekend") + "|[上这]个?周末", _weekend),
    (_english(rf"(?:last|on|this past) (?P<name>{'|'.join(_DAYS)})"), _weekday),
    (rf"(?:(?P<last>上)|这|本)个?(?:周|星期|礼拜)(?P<name>[{_HAN_DAYS}])(?![直次起些])", _han_weekday),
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


def due_date(text: str, at: datetime) -> datetime | None:
    """Return the time by which a lower-case sentence, said `at`, promises something.

    The speaker's zone is not known, so `at` is in UTC and a named day ends at midnight there.
    """
    tonight = at.replace(hour=23, minute=59, second=59, microsecond=0)
    if span := _WITHIN.search(text) or _HAN_WITHIN.search(text):
        count = {"半": 0.5, "兩": 2}.get(span["count"]) or _number(span["count"])
        if not span["working"]:
            return at + timedelta(hours=count * _HOURS[span["unit"]])
        days = (tonight + timedelta(days=n) for n in range(1, 2 * int(count) + 4))
        return [tonight, *(day for day in days if day.weekday() < 5)][int(count)]
    for date in filter(None, (pattern.search(text) for pattern in _DUE_DATES)):
        month = _month_number(date["month"])
        try:
            return tonight.replace(at.year + (month < at.month), month, int(date["day"]))
        except ValueError:
            return None
    if day := _DUE_WEEKDAY.search(text):
        ahead = _weekday_number(day["day"] or day["han"]) - at.weekday()
        return tonight + timedelta(days=ahead + 7 if day["next"] or day["han_next"] else ahead % 7)
    return next((tonight + timedelta(n) for words, n in _DAYS_AHEAD if words.search(text)), None)


def end_date(sentence: str, at: datetime, *, is_fact: bool = False) -> datetime | None:
    """Return when a lesson ends that was given `at`, if it names a day or a period.

    A fact ends only with "until": in "I moved this week", the week is no limit.
    """
    text = sentence.lower()
    tonight = at.replace(hour=23, minute=59, second=59, microsecond=0)
    if not is_fact and _THIS_WEEK.search(text):
        return tonight + timedelta(days=6 - at.weekday())
    if not is_fact and _THIS_MONTH.search(text):
        return tonight.replace(day=calendar.monthrange(at.year, at.month)[1])
    if not is_fact and _TODAY.search(text):
        return tonight
    limit = _UNTIL.search(text)
    if limit is None or _RECURS.search(text):
        return None
    words = limit["end"] or limit["span"] or limit["han"]
    if due := due_date(f"in {words}" if limit["span"] else f"until {words}", at):
        return due
    if month := re.match(rf"(?:the )?(?:end of )?{_MONTH}\b", words):
        number = _month_number(month["month"])
        year = at.year + (number < at.month)
        return tonight.replace(year, number, calendar.monthrange(year, number)[1])
    return None
