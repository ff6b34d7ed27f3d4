"""Recognise the tone of a user's words: praise, sharpness, shouting, swearing and repetition."""

import re

from affectgraph.understand.cues import cue
from affectgraph.understand.prose import sentences

# A verdict is often three words before a long request, which drowns them for the reader.
_VERDICT = cue(
    r"awesome|perfect\w*|excellent|beautiful|brilliant|amazing|fantastic|nice|love|thank\w*|much better"
    r"|(?:looks?|is|are|'s|sounds?|works?|working) (?:\w+ )?(?:great|good|fine|well)"
    r"|works|worked|(?:is|are|be) (?:now )?(?:working|passing|resolved|fixed)|(?:that|this|you) \w+ it",
    "完美|太[好棒]了|不[错錯]|很好|可以了|成功了|解[决決]了|[谢謝感][谢謝]",
)
_BUT = cue(
    r"but|however|except|though|not|\w{1,12}n't|still|if|how", "但|不[过過]|可是|[没沒]|如果"
)
_SHARP = re.compile(
    r"\b[A-Z]{2,}\W+[A-Z]{2,}\W+[A-Z]{2,}\b|[!?！？]{2}|(?i:\b(?:why|what) (?:did|do|are|would) (?:you|we)\b)|[为為]什[么麼]|怎[么麼][又还還]"
)
SWEARS = cue(
    r"\w{0,12}fuck\w*|f\*+\w*|\w{0,12}shit\w*|wtf|ffs|(?:god)?damn\w*|dammit|crap\w*|bloody|the hell|ass(?:hole)?"
    r"|idiot\w*|stupid|moron\w*|dumb\w*|jesus|jfc",
    "[他你][妈媽]的?|[妈媽]的|[卧臥我][槽操靠]|傻[逼瓜子]|[废廢]物|垃圾|白[痴癡]|智障|蠢",
)
_REPEATS = cue(
    r"(?:i|we)(?: have|'ve)? (?:already |just )?(?:told|said|asked)|as i said|how many times"
    r"|(?:second|third|fourth|\d\w\w) time|once again|yet again",
    "[说說][过過了]|[几幾多][遍次]了|第[二三四][遍次]|再[说說]一[遍次]",
)
_SHOUTS = re.compile(r"\b[A-Z]{2,}\W+[A-Z]{2,}\W+[A-Z]{2,}\b|[!?！？]{3}")


def opens_with_praise(text: str) -> bool:
    """Return whether a message begins with a good verdict that no "but" takes back."""
    opening = " ".join(sentences(text[:300])[:2])[:60]
    praise = _VERDICT.search(opening)
    return praise is not None and not _BUT.search(opening[: praise.end() + 25])


def is_sharp(typed: str) -> bool:
    return bool(_SHARP.search(typed))


def shouts(typed: str) -> bool:
    return bool(_SHOUTS.search(typed))


def repeats_itself(typed: str) -> bool:
    """Return whether the user says that they have said this before."""
    return bool(_REPEATS.search(typed))


def swearing(typed: str) -> int:
    """Score the swearing in a message, from 0 to 5."""
    oaths = min(len(SWEARS.findall(typed)), 3)
    return oaths + 2 if oaths and "fuck" in typed.lower() else oaths
