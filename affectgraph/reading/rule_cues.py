"""Wordings that mark a standing wish, and that the lesson reader's models have seen too seldom."""

import re

_OPENS = r"(?:^|[,;:，；：] ?|\b(?:and|but|also|please|pls|just|you (?:should|must)|we) )"
_ANNOUNCED = re.compile(
    rf"{_OPENS}(?:always|never(?! ?mind| again)|don'?t ever|remember to|make sure to always)"
    r" (?!\w+(?:ed|[^su]s)\b|(?:had|got|saw|said|did|was|been|seen|heard|thought|get|see"
    r"|dealt|made|went|came|ran|told|knew|wrote|built|meant|sent|found|felt|left|took|gave)\b)\w"
    r"|\b(?:from now on|going forward|in (?:the )?future,|as a rule|(?:every|each) time you)"
    r"|^(?:[请請]?(?:以[后後]|今[后後]|[记記]住)|每次.{0,12}都)|永[远遠]不要|一律|[从從][现現]在[起开開]",
    re.IGNORECASE,
)
_FORBIDS = re.compile(
    rf"{_OPENS}(?:don'?t|do not|stop|avoid) (?!know|think|see|understand|have|worry|need|care)"
    r"|^(?:use|prefer) .{1,30}\b(?:not|instead of|over)\b|^i prefer\b|\bcall me\b",
    re.IGNORECASE,
)
_IN_PASSING = re.compile(
    r"\b(?:yet|for now|this time|today|tonight|right now|later|ones?|back)\b|[?？]$"
    r"|\b(?:do|does|change|touch) (?:it|that|this)\b|[暂暫][时時]|[这這]次|[吗嗎]$|再[说說]",
    re.IGNORECASE,
)
_CHECK = (
    r"(?:lint\w*|formatter|formatting|type[ -]?check\w*|typecheck|[类類]型[检檢]查|格式[检檢]查)"
)
_LEFT_UNDONE = re.compile(
    rf"(?:\b(?:fix|run)\b|修|跑).{{0,15}}{_CHECK}|{_CHECK}.{{0,20}}(?:fail|broke|[没沒不]通?[过過]|[报報][错錯]|挂)",
    re.IGNORECASE,
)


def cued(sentence: str) -> float:
    """What its wording adds to the logit that it is a standing wish."""
    if _IN_PASSING.search(sentence):
        return 0
    return 3.5 if _ANNOUNCED.search(sentence) else 1.5 * bool(_FORBIDS.search(sentence))


def is_left_undone(sentence: str) -> bool:
    """Whether it is about a check that the agent could have run itself before it stopped."""
    return len(sentence) < 120 and bool(_LEFT_UNDONE.search(sentence))
