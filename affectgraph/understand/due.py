"""Read when a promise falls due, or a lesson ends, in English and Chinese."""

import calendar
import re
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import available_timezones

from affectgraph.model.due import Due
from affectgraph.understand.when import (
    DAYS,
    HAN_DAYS,
    HAN_DIGITS,
    MONTH,
    month_number,
    number,
    weekday_number,
)

_HAN = rf"[\d{HAN_DIGITS}十两兩]{{1,3}}"
_COUNT = rf"(?P<count>半|{_HAN}|an?|one|two|three|four|five|six|seven|eight|nine|ten)"
_HOURS = {"minute": 1 / 60, "hour": 1, "day": 24, "week": 168, "分钟": 1 / 60, "分鐘": 1 / 60}
_HOURS |= {"小时": 1, "小時": 1, "天": 24, "日": 24, "周": 168, "週": 168}
_SPANS = (
    re.compile(
        rf"\b(?:within|in|takes?|allow)(?: the next| about| up to)? (?:\w+ ?(?:-|–|to) ?)?{_COUNT} "
        r"(?P<working>business |working )?(?P<unit>minute|hour|day|week)s?\b"
    ),
    re.compile(
        rf"{_COUNT} ?[个個]?(?P<working>工作)?(?P<unit>分钟|分鐘|小时|小時|天|日|周|週)[之以]?[内內后後]"
    ),
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = (
    re.compile(r"\b\d{4}-(?P<month>\d\d)-(?P<day>\d\d)"),
    re.compile(rf"(?<![\d:]){_DAY} (?:of )?{MONTH}\b"),
    re.compile(rf"\b{MONTH}\.? (?:the )?{_DAY}(?![\d:]| ?[ap]m)"),
    re.compile(rf"(?P<month>{_HAN})月(?P<day>{_HAN})[日号號]"),
    re.compile(r"(?P<month>)\bthe (?P<day>\d\d?)(?:st|nd|rd|th)\b(?! (?:time|floor))"),
    re.compile(r"(?P<month>)(?<!\d)(?P<day>\d\d?)[号號](?=[之以]?前|[上中下]午|晚上)"),
)
_WEEKDAY = re.compile(
    rf"(?P<next>\bnext (?:week )?)?\b(?P<day>{'|'.join(DAYS)})\b(?P<week> next week)?"
    rf"|(?P<han_next>下)?[个個]?(?:[周週]|星期|[礼禮]拜)(?P<han>[{HAN_DAYS}])"
)
_DAYS_AHEAD = (
    (re.compile("day after tomorrow|[后後]天"), 2),
    (re.compile("tomorrow|明[天日早晚]"), 1),
    (
        re.compile(
            r"\bto(?:day|night)\b|end of(?: the)? day\b|\beod\b|this (?:aftern|eveni)|今[天日晚]"
        ),
        0,
    ),
)
_END_OF_WEEK = re.compile(r"end of (?:the |this |(?P<next>next ))?week|[本这這][周週][之以]?[内內]")
_CLOCK = re.compile(
    r"(?<![\d:.])(?P<hour>\d\d?)(?:[:.](?P<minute>[0-5]\d))? ?(?P<half>[ap])\.?m\b"
    r"|(?<![\d:])(?P<hour24>\d\d?)[:：](?P<minute24>[0-5]\d)(?!\d| ?[ap]\.?m)|\b(?P<noon>noon|midday)\b"
    rf"|(?:(?<=午)|(?!一[点點]))(?P<han>{_HAN})[点點](?!点|[儿兒])(?P<and_a_half>半)?(?:(?P<han_minute>{_HAN})分)?"
)
_LATE_HOUR = re.compile(
    r"(?<![\d:])(\d\d?(?::[0-5]\d)?)(?: o'clock)?(?= (?:tonight|(?:this|in the) (?:aftern|eveni)))"
)
_BY_NOON = re.compile(r"(?:day|tomorrow) morning|[上中]午|明早")
_AFTER_NOON = re.compile("下午|晚上|[今明傍]晚|中午")
_EARLY = re.compile("凌晨|早|上午|夜")
# The day that a new one replaces.
_FORMER = re.compile(
    r"\b(?:instead of|rather than|not|from|originally(?: due)?|miss(?:ed)?|make) (?:on |by |the )?"
    rf"(?:(?:{'|'.join(DAYS)}),? ?)?(?:{MONTH} \d+|\d+(?:st|nd|rd|th)|today|tomorrow|(?<=day ))"
    r"|原[定来來本先].{2,12}?(?=[，,改延推])|[从從].{2,8}?(?=[改延推])"
)
_AREAS = {
    "America/Los_Angeles": "pacific|p[sd]?t|美西|太平洋",
    "America/Denver": "mountain|m[sd]?t",
    "America/Chicago": "central(?! europe)|c[sd]?t",
    "America/New_York": "eastern|e[sd]?t|美[东東]",
    "Europe/London": "bst|uk|british|英[国國]|[伦倫]敦",
    "Europe/Berlin": "ces?t|central european",
    "Asia/Shanghai": "beijing|china|hkt|sgt|北京|香港|台[北湾灣]",
    "Asia/Kolkata": "india",
    "Asia/Tokyo": "jst|japan|[东東]京|日本",
    "Australia/Sydney": "ae[sd]t",
}
_OFFSET = re.compile(r"\b(?:utc|gmt)(?: ?(?P<sign>[+-])(?P<hours>1[0-4]|0?\d)(?::([0-5]\d))?)?\b")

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


def due_in(sentence: str) -> Due | None:
    """Return the time by which a sentence says that something will happen, if it names one."""
    text = _LATE_HOUR.sub(r"\1 pm", _FORMER.sub("", sentence.lower()))
    clocks = list(_CLOCK.finditer(text))  # of a window, the end counts
    minute = _minute_of(clocks[-1]) if clocks else None
    day = _day_in(text) or (None if minute is None else Due())
    if minute is None and _BY_NOON.search(text):
        minute = 12 * 60
    if day is None or day.hours is not None:
        return day
    return day._replace(minute=minute, zone=_zone_in(text, clocks[-1].end() if clocks else 0))


def _day_in(text: str) -> Due | None:
    if date := next(filter(None, (pattern.search(text) for pattern in _DATES)), None):
        return Due(month=month_number(date["month"] or "0"), day=number(date["day"]) or 32)
    if day := _WEEKDAY.search(text):
        is_next = bool(day["next"] or day["week"] or day["han_next"])
        return Due(weekday=weekday_number(day["day"] or day["han"]), next_week=is_next)
    if span := next(filter(None, (pattern.search(text) for pattern in _SPANS)), None):
        count = 0.5 if span["count"] == "半" else number(span["count"])
        if span["working"] and _HOURS[span["unit"]] == _HOURS["day"]:
            return Due(ahead=int(count), working=True)
        return Due(hours=count * _HOURS[span["unit"]])
    if week := _END_OF_WEEK.search(text):
        return Due(weekday=6, next_week=bool(week["next"]))
    return next((Due(ahead=n) for words, n in _DAYS_AHEAD if words.search(text)), None)


def _minute_of(clock: re.Match[str]) -> int | None:
    """Return the minutes from midnight to a time of day, if there is such a time."""
    hour = number(clock["hour"] or clock["hour24"] or clock["han"] or "12")
    minute = number(clock["minute"] or clock["minute24"] or clock["han_minute"] or "0")
    is_after_noon = _AFTER_NOON.search(clock.string[: clock.start()][-12:])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    elif (is_after_noon and hour < 11 + (is_after_noon[0] != "中午")) or (
        clock["han"] and hour < 7 and not _EARLY.search(clock.string)
    ):
        hour += 12
    return 60 * hour + minute + (30 if clock["and_a_half"] else 0) if hour <= 24 else None


@cache
def _cities() -> dict[str, str]:
    names = sorted(name for name in available_timezones() if name.count("/") == 1)
    return {name.partition("/")[2].replace("_", " ").lower(): name for name in names}


def _zone_in(text: str, clock_end: int) -> str | int | None:
    """Return the zone that is named right after the time of day, or before the word "time"."""
    if offset := _OFFSET.search(text):
        minutes = 60 * int(offset["hours"] or 0) + int(offset[3] or 0)
        return -minutes if offset["sign"] == "-" else minutes
    for name, words in _AREAS.items():
        follows = clock_end and re.match(rf"[. ,(]*(?:{words})\b", text[clock_end:])
        if follows or re.search(rf"(?<![a-z])(?:{words})(?: time|[时時][间間])", text):
            return name
    places = re.findall(r"\b(?=((?:[a-z]{3,12} )?[a-z]{3,12}) time\b)", text)
    return next(filter(None, (_cities().get(place) for place in places)), None)


def due_date(sentence: str, at: datetime) -> datetime | None:
    """Return the time that a sentence names, which was said `at` and in that time's zone."""
    due = due_in(sentence)
    return due.after(at, at.tzinfo) if due and at.tzinfo else None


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
    if month := re.match(rf"(?:the )?(?:end of )?{MONTH}\b", words):
        named = month_number(month["month"])
        year = at.year + (named < at.month)
        return tonight.replace(year, named, calendar.monthrange(year, named)[1])
    return None
