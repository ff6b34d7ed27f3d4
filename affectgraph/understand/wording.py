"""Judge the wording of a lesson, and tidy away the insult and the run-up around it."""

import re

from affectgraph.model.text import count_words, has_chinese, printable
from affectgraph.understand.cues import SWEARS, cue
from affectgraph.understand.stance import is_complaint

_NAME_CALLING = re.compile(
    r"[,\s]{0,9}\b(?:you|u)(?:'re| are)?"
    r"(?: (?:an?|so|such|absolute|complete|useless|fucking|stupid))*"
    r" (?:idiot|moron|dumbass|fool|clown|donkey|muppet|imbecile|useless|stupid|piece of \w+)\b"
    r"|[，,]?你?(?:是不是|这个|真是?|个){0,5}(?:傻[逼瓜子]|白[痴癡]|智障|蠢货?|[废廢]物)[吗嗎啊吧]?",
    re.IGNORECASE,
)
_OATH = re.compile(
    r"\b(?:for (?:fuck|god|christ)'?s? sake|(?:what )?the (?:fuck|hell)|f+u?c?k\w*in[g']?"
    r"|fuck(?: me)?|(?:god)?damn(?:ed| it|it)?|dammit|bloody|omfg|wtf|ffs|jfc"
    r"|jesus(?: christ)?)\b[,!]*"
    r"|(?:[他你][妈媽]的?|[卧臥我][槽操靠]|^[妈媽]的)[，,！!]?",
    re.IGNORECASE,
)
_RUN_UP = re.compile(
    r"^(?:[\s,.:;!，。！：-]+|(?:no+|nope|yes|yeah|yep|ok(?:ay)?|great|good|thanks|wait|hey|ugh+|oh"
    r"|ah|hm+|well|again|sorry|look|seriously|alright|not yet|cool|perfect|actually|finally"
    r"|lastly)\s*[,.!:-]"
    r"|(?:and|but|so|also|then|btw|ok(?:ay)?|by the way|for the \w+ time|once again"
    r"|as i said|one more thing|fyi|just so you know)\b(?! (?:that|far|long)\b)"
    r"|(?:how many times (?:do i have to|must i) (?:tell you|say it)|i(?:'ve| have)? (?:already )?"
    r"(?:told you|said)(?: (?:before|already|this|twice|yesterday))*)\s*[,:.]"
    r"|(?:不是的|不[对對]|是的|好的|[还還]是不[对對]|[对對]了|另外|[还還]有|我?都?(?:跟你)?[说說][过過]?了?"
    r"(?:多少|[几幾])?[遍次]?了?)[，,：:]|同[时時]|而且|[并並]且|所以|但是)+",
    re.IGNORECASE,
)
_OF_ONESELF = cue(r"i|i'm|my|me|mine", "我(?![们們])")
_OWN_STATE = cue(
    r"i'm|i am|i have|i've got|i can'?t"
    r"|my(?! (?:code|changes|edits|branch|approval|permission|files))",
    "我(?:是|有|[对對]|住|在|家|不能|看不|的?(?:眼|身|孩|老|爸|[妈媽]))",
)
_POINTS_AWAY = cue(
    r"it|this|that|these|those|them|they|here|there|either|the (?:latter|former|other|same)|\d+",
    "[这這那][个個些里裡样樣]|它|[刚剛]才",
)
_BROKEN_OFF = re.compile(
    r"^(?:not|instead of|rather than|or|because)\b|^而不是|^因[为為]|[?？:：]$", re.IGNORECASE
)


def speaks_of_oneself(sentence: str) -> bool:
    """Return whether a sentence is in the first person singular."""
    return bool(_OF_ONESELF.search(sentence))


def tells_own_state(sentence: str) -> bool:
    """Return whether the speaker says what they are or have, as in "I am colour-blind"."""
    return bool(_OWN_STATE.search(sentence))


def is_fragment(text: str) -> bool:
    """Return whether a sentence is a question, or begins or breaks off in mid-thought."""
    return bool(_BROKEN_OFF.search(text))


def vagueness(text: str) -> float:
    """Score how hard a sentence is to understand alone."""
    score = len(_POINTS_AWAY.findall(text)) + max(0, len(text) / 50 - 1.5)
    score += 2 if is_fragment(text) else 0
    score += 1 if is_complaint(text) else 0
    return score + (0.5 if count_words(text) < 3 else 0)


def tidy(sentence: str) -> str:
    """Strip insults, oaths and the run-up from a lesson, unless too little would be left."""
    text = _OATH.sub("", _NAME_CALLING.sub("", printable(sentence)))
    clauses = re.split(r"(?<=[,，])", text)
    text = "".join(c for c in clauses if not (SWEARS.search(c) and count_words(c) <= 3))
    text = " ".join(_RUN_UP.sub("", text).split()).rstrip(" ,，:：;-")
    text = re.sub(r",? for the \w+ time\b", "", text)
    text = re.sub(r"\s?(?:(?<!\.)\.{2,}|…|(?<![!！?？])([!！?？])[!！?？]+)$", r"\1", text)
    return text if count_words(text) >= 2 or (text and has_chinese(text)) else printable(sentence)
