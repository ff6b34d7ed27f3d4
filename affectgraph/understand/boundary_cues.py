"""Recognise the words that set or lift a boundary, and judge whether a boundary is personal."""

import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse, takewhile

from affectgraph.model.annotations import BoundaryRequest
from affectgraph.model.beliefs import Boundary, BoundaryKind
from affectgraph.model.terms import words_of
from affectgraph.understand.cues import cue, is_negated, plain, sensitivity_of

# A topic runs to the end of its clause, or on through a list of "my ..., my ...".
_TOPIC = r"(?P<topic>(?:[^.,;!?。，；！？\n]|,(?= (?:or |and )?(?:my|our) )){0,160}?)(?=$|[.;!?。，；！？\n]|,(?! (?:or |and )?(?:my|our) )| and (?:don'?t|stop|never)\b)"
_STOP = r"(?:(?<!n't )(?<!not )(?:stop|quit)|(?<!\bi )(?<!\bwe )(?<!\bthey )(?:don'?t|do not|never)(?: ever)?|let'?s not)"
_DONT = r"(?:(?<![特分个個区區告差])[别別]|不要|不[许許]|不准)再?(?:跟我|和我)?"
_RAISE = r"(?:ask(?:ing)?(?: me)? about|talk(?:ing)?(?: to me)? about|bring(?:ing)? up|mention(?:ing)?|discuss(?:ing)?)"
_CHAT = r"(?:[问問]我?|提起?(?![交醒示供前高升取])|聊|[谈談][论論]?)"


def _patterns(*sources: str) -> list[re.Pattern[str]]:
    return [re.compile(source, re.IGNORECASE) for source in sources]


_SETTING: dict[BoundaryKind, list[re.Pattern[str]]] = {
    "gaze": _patterns(
        rf"\b{_STOP} (?:star(?:e|ing)\b|look\w* at me|watch\w* me)", f"{_DONT}(?:盯|看着?我)"
    ),
    "distance": _patterns(
        rf"\b{_STOP} (?:touch\w* me|com\w+ (?:so |any )?close)|\bgive me (?:some )?space\b(?! f)",
        f"{_DONT}(?:碰我|靠)|离我远",
    ),
    "topic": _patterns(
        rf"\b{_STOP} {_RAISE}\b ?{_TOPIC}",
        rf"\b{_STOP} bring(?:ing)? (?P<topic>[\w' ]{{1,60}}) up\b",
        rf"\bi(?: really)?(?: don'?t want to| do not want to|'d rather not| would rather not) {_RAISE}\b ?{_TOPIC}",
        r"(?:^(?:(?:please|just|ok|look)\W+)*drop it|\bdrop the subject|\bstop asking(?: me)?)(?=\W*$)(?P<topic>)",
        f"(?:{_DONT}|不想再?|不可以){_CHAT}{_TOPIC}",
    ),
}
_LIFTING: dict[BoundaryKind, list[re.Pattern[str]]] = {
    "gaze": _patterns(r"\byou (?:can|may) look at me", "(?<!不)可以看着?我"),
    "distance": _patterns(
        r"\byou (?:can|may) (?:come closer|touch me)", "(?<!不)可以(?:靠近|过来)"
    ),
    "topic": _patterns(
        rf"(?:\b(?:you|we) (?:can|may)(?: now)?|\bit'?s (?:ok(?:ay)?|fine) to|\bi'?m (?:ready|ok(?:ay)?|happy) to|\bi do want to|\bfeel free to) {_RAISE}\b ?{_TOPIC}",
        f"(?:可以|愿意){_CHAT}+{_TOPIC}",
    ),
}
_AND = re.compile(r",|、|\b(?:and|n?or|but|so|because)\b|或者?|以及|和(?!好|平|解)", re.IGNORECASE)
_EXCEPTION = re.compile(
    r"\b(?:except|unless|but|other than|if)\b|除了|如果|问一下|问你|吗", re.IGNORECASE
)
_IDIOM = re.compile(r"\bdon'?t mention it(?=\s*(?:[.!]|$))|别提[了多]", re.IGNORECASE)
_AROUND = re.compile(
    r"\b(?:any ?more|again|now|please|right|ever|with me|to me|stuff|thing|subject|topic|all)\b"
    r"|[这這那](?:[个個]|件|些)?(?:事情?|[话話][题題]|[问問][题題])?|的事情?|[了吧啦]|好吗|一下",
    re.IGNORECASE,
)
# What makes "don't mention X" a remark about the task in hand.
_ON_FILE = cue(
    r"(?:order|account|ticket|booking|tracking|serial|reference|phone|card|case) (?:number|id|no)"
    r"|password|e-?mail address|postcode|zip code|permission|confirmation",
    "[单單账賬帐帳机機卡编編列证證][号號]|[号號密证證][码碼]|地址|要不要|是否|确认|確認",
)
_GET_ON = cue(
    r"just(?! (?:don'?t|stop|drop|leave|not|please|can'?t|want to forget))|focus on|get on with",
    "直接|[赶趕][紧緊快]|先[帮幫把给給解]|快[点點]|只要|[给給帮幫]我",
)
_IN_A_TEXT = cue(
    r"(?:in|on) (?:the|this|that|your|my|an?) (?:\w+ ){0,2}(?:receipt|card|e-?mail|letter|message"
    r"|note|reply|draft|post|report|summary|readme|docs?|comments?|commits?|pr|description|invoice"
    r"|speech|invitation|slides?|changelog|label|review|essay|resume|cv|text|title|notes)"
    r"|to (?:him|her|them|anyone|(?:the|my|our) \w+)",
    "(?:[邮郵]件|文[档檔章案]|[报報]告|[注註][释釋]|[贺賀]卡|收[据據]|小票|信|[简簡][历歷])[里裡中上]",
)
_OF_PRIVATE_LIFE = cue(r"my", "我")
_FOR_GOOD = cue(r"my|ever|never|any ?more", "我的|我[爸妈媽前家]|以[后後]|永[远遠]")


def _named(match: re.Match[str]) -> list[str]:
    parts = _AND.split(match.groupdict().get("topic") or "")
    topics = (" ".join(_AROUND.sub(" ", part).split()) for part in parts)
    # After "that", what follows an "and" is no longer the topic.
    return (
        list(takewhile(words_of, filter(None, topics)))
        if words_of(_AROUND.sub(" ", parts[0]))
        else []
    )


def _found(patterns: Iterable[re.Pattern[str]], text: str) -> list[re.Match[str]]:
    said = _IDIOM.sub("", plain(text[:2000]))
    return [match for pattern in patterns for match in pattern.finditer(said)]


def _is_hedged(match: re.Match[str]) -> bool:
    """Only a plain permission lifts a boundary."""
    start = re.split(r"[.,;!?。，；！？]", match.string[: match.start()])[-1]
    return is_negated(start + match[0]) or bool(_EXCEPTION.search(start + match[0]))


def _is_in_passing(match: re.Match[str]) -> bool:
    """Whether it steers this task, and does not close a subject."""
    before = re.split(r"[.!?。！？]", match.string[: match.start()])[-1]
    if _ON_FILE.search(match[0]) or _IN_A_TEXT.search(before + match[0]):
        return True
    personal = _FOR_GOOD.search(before + match[0]) or sensitivity_of(match[0]) == "high"
    return not personal and bool(_GET_ON.search(match.string[match.end() :][:40]))


def _set_in(text: str) -> list[tuple[BoundaryKind, re.Match[str]]]:
    return [
        (kind, match)
        for kind, patterns in _SETTING.items()
        for match in _found(patterns, text)
        if kind != "topic" or not _is_in_passing(match)
    ]


def sets_boundary(text: str) -> bool:
    return bool(_set_in(text))


def boundary_requests(text: str) -> Iterator[BoundaryRequest]:
    """Yield what a message lifts and then what it sets, so that setting wins."""
    for kind, patterns in _LIFTING.items():
        for match in filterfalse(_is_hedged, _found(patterns, text)):
            for topic in _named(match) or [""]:
                yield BoundaryRequest(kind, topic, lifts=True)
    for kind, match in _set_in(text):
        for topic in _named(match) or [""]:
            yield BoundaryRequest(kind, topic, lifts=False)


def is_personal(boundary: Boundary) -> bool:
    """Return whether a boundary closes a part of the user's life, and not a detail of the work."""
    return sensitivity_of(boundary.topic) != "low" or bool(_OF_PRIVATE_LIFE.search(boundary.topic))
