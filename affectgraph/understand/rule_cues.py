"""Wordings that mark a standing wish, and that the lesson reader's models have seen too seldom."""

import re

_OPENS = r"(?:^|[,;:，；：] ?|\b(?:and|but|also|please|pls|just|remember|you (?:should|must)|we) )"
_ANNOUNCED = re.compile(
    rf"{_OPENS}(?:always|never(?! ?mind| again)|don'?t ever|remember to|make sure to always)"
    r" (?!\w+(?:ed|[^su]s)\b|(?:had|got|saw|said|did|was|been|seen|heard|thought|get|see"
    r"|dealt|made|went|came|ran|told|knew|wrote|built|meant|sent|found|felt|left|took|gave)\b)\w"
    r"|\b(?:should|must) (?:always|never) (?!happen)|\bour convention\b|^we use .{1,40}\bnot\b"
    r"|(?:咱们|我们)[这這][边邊].{0,12}都"
    r"|\b(?:from now on|going forward|in (?:the )?future,|as a rule|(?:every|each) time you)"
    r"|^(?:[请請]?(?:以[后後]|今[后後]|[记記]住)|每次.{0,12}都)|永[远遠]不要|一律|[从從][现現]在[起开開]",
    re.IGNORECASE,
)
_FORBIDS = re.compile(
    rf"{_OPENS}(?:don'?t|do not|stop|avoid) (?!know|think|see|understand|have|worry|need|care)"
    r"|^(?:use|prefer) .{1,30}\b(?:not|instead of|over)\b|^i prefer\b|\bcall me\b|^叫我",
    re.IGNORECASE,
)
_IN_PASSING = re.compile(
    r"\b(?:yet|for now|this time|today|tonight|right now|later|ones?|back)\b|[?？]$"
    r"|\b(?:do|does|change|touch) (?:it|that|this)\b|[暂暫][时時]|[这這]次|[吗嗎]$|再[说說]",
    re.IGNORECASE,
)
# Such an order is often repeated, and would do harm if it were taken to stand.
_GO_AHEAD = re.compile(
    r"^(?:(?:ok(?:ay)?|yes|yeah|great|now|please|just|go ahead|and|then|let'?s|can (?:you|we)"
    r"|we should|do a)\W+)*"
    r"(?:(?:commit|push|merge|deploy|ship|continue|proceed|keep going|go)"
    r"(?: (?:it|this|that|th\w\we|all|everything|(?:the |all |our |your )*changes))?"
    r"(?: we have| so far| as well| please| now)*(?:\W*$|,? (?:and|then) |, (?:push|commit))"
    r"|(?:fix|run|rerun) (?:the |all )*(?:failing )?(?:tests?|build)\W*(?:build|again|please)?\W*$)"
    r"|^(?:好的?|那|[请請]|[帮幫]我|直接|[，, ])*"
    r"(?:提交|推送|部署|[继繼][续續]|[写寫]|改)(?:一下|吧|代[码碼])*\W*$",
    re.IGNORECASE,
)
_THIS_ONCE = re.compile(
    r"\b(?:for now|this time|this once|for the moment)\b"
    r"|[这這]次|[暂暫][时時]|^[别別]急|不要[这這那][个個]",
    re.IGNORECASE,
)
_CHECK = (
    r"(?:lint\w*|formatter|formatting|type[ -]?check\w*|typecheck|[类類]型[检檢]查|格式[检檢]查)"
)
_LEFT_UNDONE = re.compile(
    rf"(?:\b(?:fix|run)\b|修|跑).{{0,15}}{_CHECK}|{_CHECK}.{{0,20}}(?:fail|broke|[没沒不]通?[过過]|[报報][错錯]|挂)",
    re.IGNORECASE,
)
_RUN_IT = re.compile(r"(?:please |can you )?run|.{0,12}跑", re.IGNORECASE)


def is_announced(sentence: str) -> bool:
    return bool(_ANNOUNCED.search(sentence)) and not _IN_PASSING.search(sentence)


def cued(sentence: str) -> float:
    """What its wording adds to the logit that it is a standing wish."""
    if is_announced(sentence):
        return 3.5
    return 1.5 * bool(_FORBIDS.search(sentence) and not _IN_PASSING.search(sentence))


def is_for_now(sentence: str) -> bool:
    """Whether it is a go-ahead, or says itself that it holds only this once."""
    return bool(_GO_AHEAD.search(sentence) or _THIS_ONCE.search(sentence)) and not cued(sentence)


def left_undone(sentence: str) -> tuple[float, float]:
    """The least chance and clarity of a remark on a check that the agent should have run."""
    found = len(sentence) < 120 and _LEFT_UNDONE.search(sentence)
    return (0.4, 0.5 * bool(_RUN_IT.match(sentence))) if found else (0, 0)
