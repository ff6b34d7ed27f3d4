"""Expectations from talk: the agent's dated promises, and the user's word on how they went."""

import re
from datetime import UTC, datetime, timedelta

from affectgraph.model.annotations import Delivery, Promise
from affectgraph.understand.cues import clauses, cue, is_negated
from affectgraph.understand.prose import sentences

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_NUMBERS = {"a": 1, "an": 1, "two": 2, "两": 2, "兩": 2, "ten": 10, "十": 10, "半": 0.5}
_NUMBERS |= {w: n for n, w in enumerate("one - three four five six seven".split(), 1)}  # noqa: SIM905
_NUMBERS |= {w: n for n, w in enumerate("一二三四五六七八九", 1)}
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(w for w in _NUMBERS if w != '-')})"
_HOURS = {"minute": 1 / 60, "hour": 1, "day": 24, "week": 168, "分钟": 1 / 60, "分鐘": 1 / 60}
_HOURS |= {"小时": 1, "小時": 1, "天": 24, "日": 24, "周": 168, "週": 168}
_BY = r"\b(?:by|before|on|until|no later than|this|next)(?: the)?(?: end of(?: day)?)?"
_SPAN = re.compile(
    rf"\b(?:within|in)(?: the next| about| up to)? (?:\w+ ?(?:-|–|to) ?)?{_COUNT} "
    r"(?P<working>business |working )?(?P<unit>minute|hour|day|week)s?\b"
)
_HAN_SPAN = re.compile(
    rf"{_COUNT} ?[个個]?(?P<working>工作)?(?P<unit>分钟|分鐘|小时|小時|天|日|周|週)[之以]?[内內]"
)
_WEEKDAY = re.compile(
    rf"(?P<next>\bnext )?\b(?P<day>{'|'.join(_DAYS)})\b"
    r"|(?P<han_next>下)?[个個]?(?:[周週]|星期|[礼禮]拜)(?P<han>[一二三四五六日天])"
)
_DATES = (
    re.compile(rf"{_BY} {_MONTH} (?P<day>\d\d?)(?!\d)"),
    re.compile(rf"{_BY} (?P<day>\d\d?)(?:st|nd|rd|th)? (?:of )?{_MONTH}"),
    re.compile(rf"{_BY} \d{{4}}-(?P<month>\d\d)-(?P<day>\d\d)"),
    re.compile(r"(?P<month>\d\d?)月(?P<day>\d\d?)[日号號]"),
)
_AHEAD = (
    (re.compile("day after tomorrow|[后後]天"), 2),
    (re.compile("tomorrow|明[天日早晚]"), 1),
    (re.compile(r"\btonight|(?:by|later|end of(?: the)?) (?:today|day)\b|\beod\b|今[天日晚]"), 0),
)
_DELIVERS = cue(
    r"(?:will|\w{1,12}'ll|should|going to)(?: \w+){0,2} "
    r"(?:arrive|deliver\w*|ship\w*|sen[dt]|refund\w*"
    r"|credit\w*|call|contact|get back|fix\w*|resolv\w+|restor\w+|ready|done|finish\w*|complet\w+"
    r"|be there|be with you|be back|come|visit|process\w*|receive|have (?:it|this|the|an?|your)"
    r"|reach|follow up|email|update you|repair\w*|replac\w+|appear|see the (?:refund|credit))",
    "(?:[会會将將]|一定|保[证證]|[预預][计計]|[内內前]).{0,14}"
    "(?:送[到达達]|到[账賬帳货貨]|[发發][货貨出]|退[款回]|完成|修好|解[决決]|回[复覆電电]|[联聯][系繫絡]"
    "|上[门門]|恢[复復]|[处處]理)",
)
_FIRMLY = cue(
    "promise|guarantee\\w*|you have my word|definitely|without fail", "保[证證]|一定|承[诺諾]"
)
_HEDGED = cue(
    r"if|unless|might|may(?! \d)|maybe|hopefully|usually|typically|normally|once"
    r"|can't|cannot|won't|not",
    "如果|可能|一般|通常|[无無]法|不[能会會一]",
)
_CAME = cue(
    r"arrived|came(?: through| in)?|went through|received|got (?:the|my|it back)|landed"
    r"|(?:showed|turned) up|(?:is|it's|are) (?:here|back|fixed|working|sorted)|work(?:s|ed)",
    "收到.{0,6}了|到[账賬帳货貨]?了|已经?到[账賬帳]|修好了|恢[复復]了|解[决決]了|能用了",
)
_NOT_YET = cue(
    r"still|yet|never|nothing|hope\w*|when|if|once|will|should", "[还還]没|[还還]沒|希望|如果|等"
)


def promise_in(text: str, at: datetime) -> Promise | None:
    said = sentences(text[:2000])
    for sentence in said:
        if sentence.endswith(("?", "？")) or not _DELIVERS.search(sentence):
            continue
        by = None if _HEDGED.search(sentence) else due_date(sentence.lower(), at.astimezone(UTC))
        if by and by > at:
            return Promise(sentence, by, any(_FIRMLY.search(s) and not is_negated(s) for s in said))
    return None


def due_date(text: str, at: datetime) -> datetime | None:
    """The speaker's zone is not known, so a named day ends at midnight UTC."""
    tonight = at.replace(hour=23, minute=59, second=59, microsecond=0)
    if span := _SPAN.search(text) or _HAN_SPAN.search(text):
        count = _NUMBERS.get(span["count"]) or int(span["count"])
        if not span["working"]:
            return at + timedelta(hours=count * _HOURS[span["unit"]])
        days = (tonight + timedelta(days=n) for n in range(1, 2 * int(count) + 4))
        return [tonight, *(day for day in days if day.weekday() < 5)][int(count)]
    for date in filter(None, (pattern.search(text) for pattern in _DATES)):
        month = int(date["month"]) if date["month"].isdigit() else _MONTHS.index(date["month"]) + 1
        try:
            found = tonight.replace(at.year + (month < at.month), month, int(date["day"]))
        except ValueError:
            return None
        return found
    if day := _WEEKDAY.search(text):
        wanted = (
            _DAYS.index(day["day"]) if day["day"] else min(6, "一二三四五六日天".index(day["han"]))
        )
        ahead = wanted - at.weekday()
        return tonight + timedelta(days=ahead + 7 if day["next"] or day["han_next"] else ahead % 7)
    return next((tonight + timedelta(days=n) for words, n in _AHEAD if words.search(text)), None)


def word_on_it(text: str) -> Delivery | None:
    """Whether the user says that what they waited for has come. Thanks alone does not."""
    if text.rstrip().endswith(("?", "？")):
        return None
    told = [clause for clause in clauses(text[:2000]) if _CAME.search(clause)]
    if any(is_negated(clause) or _NOT_YET.search(clause) for clause in told):
        return "not yet"
    return "came" if told else None
