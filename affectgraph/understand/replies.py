"""Read what the agent says of its work: progress, changes and dated promises."""

import re
from datetime import UTC, datetime, timedelta

from affectgraph.model.events import (
    EXCERPT_LENGTH,
    Attempt,
    Delivery,
    Event,
    Promise,
    Reply,
    ToolUse,
)
from affectgraph.model.text import count_words, quote, words_of
from affectgraph.understand.cues import clauses, cue, is_negated
from affectgraph.understand.prose import sentences

# Expectations from talk: the agent's dated promises, and the user's word on how they went.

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


# What the agent's side says of the work: that it is done or stuck, and what was changed.

_CHANGED = (
    "fixed|added|changed|updated|removed|replaced|renamed|moved|reverted|restored|switched|set"
    "|pinned|bumped|upgraded|downgraded|patched|corrected|rewrote|rewritten|refactored|deleted"
    "|disabled|enabled|wrapped|converted|increased|raised|lowered|reduced|resolved|implemented"
    "|created|applied|adjusted|reset|restarted|cleared|installed|reinstalled|rebuilt|refunded"
    "|rebooked|issued|cancell?ed|rolled back|dropped|made|simplified|extracted|guarded|repaired"
)
_DID = cue(
    rf"^(?:(?:i|we)(?:'ve| have)? )?(?:(?:now|also|just|successfully) )*(?:{_CHANGED})"
    rf"|(?:i|we)(?:'ve| have)? (?:(?:now|also|just|successfully) )*(?:{_CHANGED})"
    rf"|(?:has|have) (?:now )?been (?:successfully )?(?:{_CHANGED})",
    "已经?[将把为]?.{0,24}?(?:修[复改正]|改[为成用]|[添增]加|[删移]除|更新|替换|调整|回[退滚]|重[启置]|退款)"
    "|(?:修[复改正]|[添增]加|[删移]除|更新|替换|调整|加上)了|改[为成].+了|修正しました",
)
_CAUSE = cue(
    r"root cause|the (?:real |actual |main )?(?:issue|problem|bug|cause|culprit|fix|solution)"
    r"(?: was| is(?! (?:now )?(?:working|fixed|resolved|ready|complete|in place))|:)"
    r"|(?:was|is|were) caused by|fixed (?:it |this )?by",
    "原因[是在：]|问题(?:是|出在|在于)|是因为|根因|解决(?:办法|方法|方案)[是：]",
)
_ADVISES = cue(
    r"^(?:(?:please|first|just|then),? )*(?:try|run|use|set|add|remove|change|replace|restart"
    r"|reboot|reset|unplug|hold|press|switch|turn|clear|delete|install|update|upgrade|pin|move"
    r"|disable|enable|open|go to|power|check|pass|call|you need to)"
    r"|(?:i|we|it) now \w+",
    "^(?:请|先|可以|试试|需要)*(?:[把将]|重启|运行|执行|拔|清[除空理]|改|用|关闭|打开|删)",
)
_DONE = cue(
    r"^(?:all )?(?:done|fixed|committed|pushed|merged|completed?|sorted|booked|sent|ready)"
    r"|(?:tests?|checks?|lint\w*|build|everything|all \d+|all)(?: \w+){0,3} (?:pass\w*|green)"
    r"|(?:is|are|'s) (?:now |all )?(?:done|fixed|complete|ready|working|resolved|clean)"
    r"|should (?:now|work|be fixed)|now (?:works?|\w+s correctly)|successfully|here(?:'s| is| are)",
    "已经?(?:完成|解决|提交|处理)|完成了|[改修弄]好了|搞定|(?:全部|测试)通过|现在(?:应该|可以)|しました",
)
_STUCK = cue(
    r"^api error|(?:i|we)(?: am|'m| was| were)? (?:still )?(?:unable|not able) to (?:fix|find|get"
    r"|resolve|reproduce|complete)|i (?:still )?(?:couldn't|could not|can't|cannot) (?:fix|find|get"
    r"|resolve|reproduce|figure)|(?:is|are) still failing|still (?:fails?|there|persists)"
    r"|hit your (?:\w+ )?limit",
    "无法(?:修复|解决|复现|完成)|没能(?:修复|解决|找到)|仍然(?:失败|报错)",
)
_NARRATES = cue(
    r"let me|let's|i'll|i will|i'm going|i need to|i should|i'm \w+ing|would you|want me|shall i"
    r"|should i|if you|might|maybe|perhaps|probably|likely|sorry|apolog\w+",
    "让我|我来|我将|我会|我们来|接下来|是否|可能|抱歉|如果",
)
_GOES_ON = cue(
    r"let me(?! know)|i'll (?:now|first|start|check|look)|now i|next i", "让我|我来|接下来我|我将"
)
_LEAD = re.compile(
    r"^(?:(?:perfect|great|excellent|good(?: catch| point| call)?|done|ok(?:ay)?|yes|right|ah|aha"
    r"|i see|found it|got it|you're (?:absolutely )?right|好的|明白了?)\s*[-—–,:!，！]+\s*)+",
    re.IGNORECASE,
)
_CHECK = re.compile(
    r"\b(?:pytest|jest|vitest|rspec|tox|mypy|tsc|ruff|eslint|golangci-lint|git commit|git push)\b"
    r"|\b(?:go|cargo|npm|pnpm|yarn|bun|make|mise|mvn|gradle|dotnet|just)(?: run)? "
    r"(?:test|lint|check|build|verify)"
)
_EDITS = re.compile("edit|write|patch|replace|create_file", re.IGNORECASE)
_CODE = re.compile(r"`([^`\n]+)`")
_RUNNABLE = re.compile(r"[\w./-]+\.[a-z]{1,4}|(?!return|import)[a-z][\w-]* [\w ./=:@-]+")
_LEAST_WORDS, _SHORT_REPLY = 4, 5


def read_reply(text: str) -> Reply:
    """Read the status of a reply, and the sentences that say what the agent did."""
    said = [_LEAD.sub("", s) or s for s in sentences(text, code=True)]
    told = [s for s in said if not (_NARRATES.search(s) or s.endswith(("?", "？")))]
    least = 1 if len(said) <= _SHORT_REPLY else 2  # one step of long advice is not the fix
    attempts = [as_attempt(one, worth) for one in told if (worth := _worth(one)) >= least]
    stuck = any(_STUCK.search(sentence) for sentence in said[:2] + said[-2:])
    done = not stuck and any(_DONE.search(s) or _DID.search(s) for s in told)
    midway = not done and any(_GOES_ON.search(sentence) for sentence in said[-1:])
    return Reply(done, stuck, text.rstrip().endswith(("?", "？")), midway, attempts)


def _worth(sentence: str) -> int:
    """Score how well a sentence describes a fix. "Fixed it" and a list's heading score 0."""
    if count_words(sentence) < _LEAST_WORDS or sentence.endswith((":", "：")):
        return 0
    did, cause = _DID.search(sentence), _CAUSE.search(sentence)
    if not (did or cause):
        return int(bool(_ADVISES.search(sentence)))
    return 2 + bool(did) + bool(did and cause) + ("`" in sentence)


def as_attempt(sentence: str, worth: int) -> Attempt:
    """Describe a sentence as an attempt at a fix."""
    runnable = filter(_RUNNABLE.fullmatch, _CODE.findall(sentence))
    return Attempt(
        text=quote(sentence, EXCERPT_LENGTH),
        worth=worth,
        words=frozenset(words_of(sentence)),
        names_a_cause=bool(_CAUSE.search(sentence)),
        target=next(runnable, None),
    )


def read_tool_use(event: Event) -> ToolUse:
    """Read from a tool's name and target whether it checked the work or changed a file."""
    edits = _EDITS.search(event.name or "") and not event.is_error
    return ToolUse(bool(_CHECK.search(event.target or "")), event.target if edits else None)
