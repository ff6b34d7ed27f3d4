"""Split a query into its topic, feelings, outcome, time and order."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Literal

from affectgraph.model.events import PLACES
from affectgraph.model.recall import Intent, Order
from affectgraph.model.scenarios import Highlight
from affectgraph.model.text import HAN, terms
from affectgraph.understand.cues import LEFT_OFF
from affectgraph.understand.literals import is_pasted, literals_in
from affectgraph.understand.phrases import Phrase, find_phrases
from affectgraph.understand.prose import FILE_NAME
from affectgraph.understand.when import Window, find_window


def _words(english: str, chinese: str) -> re.Pattern[str]:
    """Compile a pattern of whole lower-case English words, or of Chinese ones anywhere."""
    return re.compile(f"(?<![a-z])(?:{english})(?![a-z])|{chinese}")


_FIXED = "(?:solved|fixed|resolved|sorted|cracked|figured|worked|found)"
_UNSOLVED = _words(
    rf"un(?:solved|resolved|fixed|finished)|(?:never|not|didn't|couldn't|wasn't)(?: \w+){{0,2}} "
    rf"(?:{_FIXED}|solve|fix|resolve|crack|figure)(?: it)?(?: out)?|still (?:broken|open)"
    r"|g[ai]ve up(?: on)?|giving up|abandoned|to no avail|without (?:a fix|success)"
    r"|left (?:me |it |us )?(?:hanging|open|undone|broken)|(?:never|not|didn't) (?:get )?finish(?:ed)?"
    r"|loose ends?|never got (?:it )?(?:to )?work(?:ing)?",
    "(?:[到至]?最后|一直|始终)?[也都还]?[没未]有?能?(?:解决|修好|搞定|弄好|查出来?|找到原因)|不了了之|放弃了?|没有?[做弄搞]完|烂尾",
)
_SOLVED = _words(
    rf"(?:finally|eventually|until|then|but|and)(?: (?:we|i|it|you|was|got|finally)){0, 4} {_FIXED}"
    rf"(?: it)?(?: out)?|(?:got|was|were) {_FIXED}(?: out)?|solved|resolved|worked out"
    r"|(?:turned out|ended|was) (?:fine|well|ok(?:ay)?|alright|all right)",
    "(?:终于|总算|最后|后来)[才就又]?(?:解决|修好|搞定|弄好|找到|跑通|好)了?|解决了|修好了|搞定了",
)
_SEQUEL = _words(
    r"(?:(?:where|when) did (?:i|we|it|that) )?(?:(?:c[ao]me|went|go|got|get|circled?|coming) back (?:to|for)"
    r"|return(?:ed)? to|revisit(?:ed)?|follow(?:ed)?[- ]?up(?: on| to)?|sequel|resumed|retried|later"
    r"|(?:pick(?:ed)?|t(?:ook|ake)|br(?:ought|ing)) (?:\w+ )?(?:back )?up(?: again)?|continu(?:ed|ation)"
    r"|carr(?:y|ied) on(?: with)?|(?:next|second|another) (?:session|chat|conversation|attempt|try|go|round)"
    r"|tr(?:y|ied) again|what (?:happened|came) (?:next|after)|what (?:became|came) of|came back"
    r"|after that|afterwards)",
    "[后後][续續]|(?:[后後][来來]|之[后後])(?:又|接[着著]|[继繼][续續])*|[回转][过過]?[头頭]|再次|第二次",
)
_AT_LAST = _words("finally|eventually|at last|in the end", "[终終][于於]|[总總]算|最[终終]")
_SHOWS: dict[Highlight | Literal["fix"], re.Pattern[str]] = {
    "fix": _words(
        r"how(?: did| was|'d) (?:we|i|you|it|that|the agent) (?:\w+ ){0,2}(?:fix|solve|resolve|get past"
        r"|deal with|handle|address|stop|get (?:a?round|rid of)|sort out|work around)(?:e?d)?"
        r"|how did (?:we|you)(?! feel| go\b| do\b| end)"
        r"|what did (?:we|i|you) (?:do|change)(?: to(?: fix| solve| stop)?| about| when)"
        r"|what (?:\w+ )?(?:fixed|solved|was the (?:fix|solution)(?: for| to)?)",
        "(?:我[们們]|[后後][来來]|[当當][时時]|是){0,3}(?:怎[么麼]|如何)"
        "(?:解[决決]|修[复復正好]?|[处處]理|改|防止|避免)的?",
    ),
    "false_claim": _words(
        r"(?:claim|said|say|told me|tell me|insist|declar|report)\w* (?:\w+ ){0,3}(?:was |were |had )?"
        r"(?:done|fixed|finished|working|worked|passing|passed|complete|success)(?:,? (?:but|when|and|yet) "
        r"(?:\w+ ){0,2}(?:wasn't|weren't|didn't|hadn't|not))|false(?:ly)? claim\w*(?: of success)?|lied",
        "[说說].{0,4}(?:好了|完成了?)[，,]?(?:但|其[实實]|[结結]果|[却卻]).{0,3}[没沒]有?|[谎謊][称稱报]",
    ),
    "swearing": _words(
        r"sw(?:ore|ear|earing)(?: at)?|curs(?:ed|e|ing)(?: at| out)?|cuss\w*|profanity|f-bombs?|insult\w*",
        "[骂罵]人?|爆粗口?|[脏髒][话話]",
    ),
    "shouting": _words(
        r"(?:yell|shout|scream)(?:ed|ing)(?: at)?|(?:in )?all[- ]caps|in cap(?:s|itals)", "吼"
    ),
    "praise": _words(
        r"prais(?:ed?|ing)|compliment(?:ed)?|thanked", "[夸誇][奖獎]?|表[扬揚]|[称稱][赞讚]"
    ),
    "repetition": _words(
        r"repeat(?:ed|ing)? myself|over and over|again and again|(?:several|many|three) times|kept (?:telling|asking|having to)",
        "反[复覆]|好?[几幾]遍|一遍又一遍",
    ),
}
_FELT_WITH = {
    "swearing": "anger",
    "shouting": "anger",
    "praise": "good",
    "false_claim": "bad",
    "repetition": "frustration",
}
_AHEAD = _words(
    r"should|shall|will|going to|gonna|(?:can|could|do) (?:i|we)|plans? for|recommend|suggest",
    "[该該要想]|打算|推[荐薦]|什么好",
)
_ORDERS: dict[Order, re.Pattern[str]] = {
    "first": _words(
        r"(?:very )?first (?:time|conversation|session|chat|one)|earliest|oldest|(?<=did i )first"
        r"|(?<=when i )first",
        "第一[次回]|最早|头一[次回]",
    ),
    "latest": _words(
        r"most recent(?:ly)?|latest|newest|last (?:time|conversation|session|chat|one)"
        r"|(?<=did i )last|(?<=did we )last",
        "最[近后][的那一]+[次回个]|最新的?",
    ),
}
_LIKE_NOW = _words(
    r"(?:felt|feel|feeling) (?:like this|this way|the same(?: way)?|like i do now)",
    "(?:和|跟|像)现在(?:一样|这样)的?(?:感觉|心情)?|这种(?:感觉|心情)",
)
_HOW_IT_WENT = _words(
    r"how (?:did|was|is|has|'d)\b.{1,80}\b"
    r"(?:go|going|gone|(?<!the )end(?: up)?|(?:turn|work|pan) out)(?=\W*$)",
    r"(?:怎么样|咋样|如何)了?(?=\W*$)",
)
_OVERVIEW = _words(
    r"wh(?:at|ich \w+) (?:\w+ )?keeps? (?:on )?(?:going wrong|coming (?:back|up)|breaking|failing|happening)"
    r"|what (?:do|did) i (?:keep|always) (?:hav\w+ to )?(?:repeat|correct|say|tell)\w*"
    r"|recurring (?:problem|issue|mistake)s|what(?:'s| is| was) (?:still )?(?:left )?(?:hanging|unfinished)",
    "(?:什[么麼]|哪些).{0,4}(?:[总總]是|老是|反[复覆]|一直)(?:出[错錯现現问問]|犯)|[总總老]是出什[么麼]",
)
_OF_A_PERIOD = re.compile(
    r"(?:how (?:was|were|did|is|has|are)|(?:summari[sz]e|sum up|recap|review|summary of)"
    r"|what (?:did|have) (?:i|we) (?:do|done|work(?:ed)?|been (?:doing|working))|what happened)"
    r"(?: (?:on|my|the|things|it|work|week|month|day|go|going|gone|been))*"
    r"|我?(?:[过過]得)?(?:怎[么麼][样樣]|如何|都?[做干忙]了?些?什[么麼])|[总總][结結](?:一下)?"
)
_NEGATED = re.compile(
    r"(?:(?:\b(?:not|no|never|without|nothing|hardly|zero|nor)|n't)"
    r"(?: (?:a|an|any|at all|the|much|really|even|very|too|so|that|as|get|feel|make me|such|of))* "
    r"|(?:[不没无]|毫不|没有|不是|不算|没什么|不怎么|不觉得)(?:那么|太|很|让我|让人)?)$"
)
_AS_TOPIC = re.compile(
    r"(?:\b(?:about|covering|regarding|called|named|titled|word|definition of|meaning of)"
    r"(?: what's| the| an?)? |关于|叫做|[\"“「《`])$"
)
_THEN = _words(
    r"then|until|till|but|later|into|to|before|end|ended|finally|eventually|afterwards?|turned"
    r"|followed|first|only|became|went",
    "后|然后|结果|终于|总算|变|转|却|但|到|再|→|->",
)
_TURN = _words(
    r"(?:until|till)(?! \d| (?:late|mid|morning|dawn|the (?:small|early)))|only to", "没想到|谁知"
)
_AFTER = re.compile(r"\b(?:after|following)\b")
# Words that frame a memory and say nothing of what it was about.
_FRAME = _words(
    r"(?:that|the|those|a|any|one|some) (?:times?|days?|moments?|ones?|bit|occasions?)"
    r"|times|sessions?|conversations?|chats?|episodes?|things?|something|everything|anything|stuff"
    r"|moments?|remember|recall|remind me of|(?:show|tell|find) me|talk(?:ed|ing)? about"
    r"|ask(?:ed)? about|discuss(?:ed)?|happened|felt|feel|feelings?|made me|had me|left me|got me"
    r"|really|very|totally|absolutely|completely|utterly|quite|pretty|bit|super|ever|mildly|slightly|extremely"
    r"|at first|in the end|eventually|finally|turned(?: out| into)?|ended(?: up)?|got|getting"
    r"|kept|went|real|total|then|(?:at |with )?the (?:agent|assistant|ai|bot|model)",
    "[那这哪][一几]?(?:次|回|件事?|个|些|天|段)|[一几][次回]|[让令把害使][我人]|的?时候|的?事情?(?![务故件])"
    # A measure word counts only before the feeling, as it may also begin a noun: 那条件, 那封装.
    "|[那这哪]一?[封场条篇张顿趟通份轮](?=[让令把害使很\0]|特别|非常)"
    "|特别|非常|有点|真的|简直|一点[都也]|先是|一开始|后来|最后|终于|总算|结果|感觉|觉得|记得|聊[过了]|为?什么|怎么样|上次|上回",
)
_EDGES = _words(
    r"i|me|my|we|you|it|was|were|is|that|the|those|a|an|when|where|what|which|with|about|over|at"
    r"|of|and|but|so|to|by|in|on|for|from|had|did|until",
    "[的了我得就那很又]",
).pattern
_TRIM = re.compile(rf"^(?:{_EDGES}|\W)+|(?:{_EDGES}|\W){{1,30}}$", re.IGNORECASE)
_SURELY = 0.85
MAX_PARSED_QUERY = 600  # a long query is pasted text, whose feelings and dates are not instructions


def is_negative(feeling: str) -> bool:
    """Return whether a feeling of a query is a bad one."""
    return feeling == "bad" or any(name == feeling and p[0] < 0 for name, p in PLACES.items())


class _Query:
    """A query, with each part blanked out as it is understood. `whole` keeps every part."""

    def __init__(self, text: str) -> None:
        self.text = " ".join(unicodedata.normalize("NFKC", text).replace("’", "'").split())
        lower = self.text.lower()
        self.whole = lower if len(lower) == len(self.text) else self.text
        self.lower = self.whole
        self.subject: Sequence[float] = ()

    def is_subject(self, start: int, end: int) -> bool:
        """Return whether the model is sure that a span is part of the subject."""
        chances = self.subject[start:end]
        return bool(chances) and sum(chances) >= _SURELY * len(chances)

    def find(self, pattern: re.Pattern[str]) -> list[re.Match[str]]:
        """List the matches outside the subject."""
        return [one for one in pattern.finditer(self.lower) if not self.is_subject(*one.span())]

    def blank(self, start: int, end: int) -> None:
        """Blank out a span, keeping every position."""
        self.text = self.text[:start] + "\0" * (end - start) + self.text[end:]
        self.lower = self.lower[:start] + "\0" * (end - start) + self.lower[end:]

    def take(self, pattern: re.Pattern[str]) -> bool:
        """Blank out every match, and return whether there was one."""
        matches = self.find(pattern)
        for match in matches:
            self.blank(*match.span())
        return bool(matches)

    def topic(self) -> str:
        """Return what is left of the text, if that holds a keyword."""
        left = " ".join(self.text.replace("\0", " ").split())
        text = re.sub(f"(?<=[{HAN}]) (?=[{HAN}])", "，", left)
        return text if terms(text) else ""


def parse_query(
    text: str,
    now: datetime,
    filtered: bool = False,
    subject_in: Callable[[str], Sequence[float]] | None = None,
) -> Intent:
    """Split a query into its topic, feelings, outcome, time and order.

    `now` is in the user's zone. `filtered` says that a name has been taken from the text.
    `subject_in` is the model's reading. No pattern counts where that is sure of the subject.
    """
    query = _Query(text)
    asked = _SHOWS["fix"].search(query.lower[:MAX_PARSED_QUERY])
    rest = text[asked.end() :].strip(" ?？:：") if asked and not asked.start() else text
    if len(query.text) > MAX_PARSED_QUERY or is_pasted(rest):
        topic = " ".join(rest.split())
        shown = "fix" if asked and rest != text else None
        return Intent.model_validate(
            {"topic": topic, "literals": literals_in(rest), "is_pasted": True, "shows": shown}
        )
    subject = subject_in(query.text) if subject_in else [0.5] * len(query.text)
    handover = query.take(LEFT_OFF)
    # No part of a file's name is a feeling or a date.
    query.lower = FILE_NAME.sub(lambda name: "x" * len(name[0]), query.lower)
    window = _take_window(query, now)
    left = " ".join(re.findall(r"\w+", query.lower))
    query.subject = subject
    of_a_period = (window or re.search("week|month", left)) and _OF_A_PERIOD.fullmatch(left)
    like_now = query.take(_LIKE_NOW)
    order = next((name for name, pattern in _ORDERS.items() if query.take(pattern)), None)
    order = order or ("latest" if handover else None)
    eventful = bool(_HOW_IT_WENT.search(query.whole))
    showing = (name for name in _SHOWS if not (eventful and name == "fix"))
    shows = next((name for name in showing if query.take(_SHOWS[name])), None)
    at_last = _AT_LAST.search(query.whole)
    solved = True if query.find(_SOLVED) else None
    if gave_up := query.find(_UNSOLVED):
        solved = at_last is not None and at_last.start() > gave_up[0].end()
    outcome = [m.span() for pattern in (_UNSOLVED, _SOLVED) for m in query.find(pattern)]
    wanted, avoid = _take_feelings(query)
    for span in outcome:
        query.blank(*span)

    arc = _stages(wanted, query.whole)
    turns = len(arc) == 1 and "calm" not in arc[0] and _TURN.search(query.whole, wanted[-1].end)
    if turns and solved is not False:  # "going well until the push" implies the opposite feeling
        arc.append(("relief" if is_negative(arc[0][0]) else "bad",))
    if avoid and not arc:
        arc.append(("calm" if all(map(is_negative, avoid)) else "bad",))
    # Between two feelings, "later" only puts them in order.
    sequel = (query.take(_SEQUEL) or bool(at_last and solved is not False)) and len(arc) < 2
    sequel = sequel and shows != "fix"
    if shows in _FELT_WITH and not arc:
        arc.append((_FELT_WITH[shows],))

    parts = arc, window, order, like_now, shows, sequel, filtered, eventful
    framed = any(parts) or solved is not None
    plain = query.topic()
    query.subject = ()  # framing words say nothing, wherever they stand
    query.take(_FRAME)
    if framed:
        unread = (chance for one, chance in zip(query.text, subject, strict=True) if one.isalnum())
        has_subject = max(unread, default=0) > 1 - _SURELY
        topic = (_TRIM.sub("", query.topic()) or query.topic()) if has_subject else ""
    else:
        topic = plain or query.text.replace("\0", " ").strip()
    return Intent(
        topic=topic,
        arc=tuple(arc),
        avoid=tuple(dict.fromkeys(feeling for feeling in avoid if feeling != "calm")),
        solved=solved,
        since=window[0] if window else None,
        until=window[1] if window else None,
        order=order,
        feeling_words=" ".join(query.whole[p.start : p.end] for p in wanted),
        like_now=like_now,
        sequel=sequel,
        shows=shows,
        literals=literals_in(rest),
        handover=handover,
        eventful=eventful,
        overview=bool(of_a_period or _OVERVIEW.search(query.whole)),
    )


def _take_window(query: _Query, now: datetime) -> Window | None:
    """Take the time phrase out of a query, unless the query asks about what is to come."""
    found = find_window(query.lower, now)
    if found is None:
        return None
    window, span = found
    if window[1] > now and _AHEAD.search(query.lower):
        return None
    query.blank(*span)
    return window


def _take_feelings(query: _Query) -> tuple[list[Phrase], list[str]]:
    """Take the feelings out of a query. Return the wanted phrases, and the negated feelings."""
    wanted, avoid = [], []
    for phrase in find_phrases(_SEQUEL.sub(lambda m: "\0" * len(m[0]), query.lower)):
        is_named = _AS_TOPIC.search(query.whole, 0, phrase.start)
        if is_named or query.is_subject(phrase.start, phrase.end):
            continue
        negation = _NEGATED.search(query.lower, 0, phrase.start)
        query.blank(negation.start() if negation else phrase.start, phrase.end)
        if negation:
            avoid.append(phrase.feeling)
        else:
            wanted.append(phrase)
    return wanted, avoid


def _stages(phrases: list[Phrase], text: str) -> list[tuple[str, ...]]:
    """Group feelings of one sign into a stage. A change of sign, or "then", starts the next."""
    stages: list[tuple[str, ...]] = [(phrase.feeling,) for phrase in phrases[:1]]
    for previous, phrase in pairwise(phrases):
        between = text[previous.end : phrase.start]
        turns = is_negative(previous.feeling) != is_negative(phrase.feeling)
        calm = "calm" in (previous.feeling, phrase.feeling) and not _THEN.search(between)
        if turns and _AFTER.search(between):
            stages.insert(-1, (phrase.feeling,))
        elif (turns and not calm) or re.search(r"\bthen\b|后来|然后", between):
            stages.append((phrase.feeling,))
        elif phrase.feeling not in stages[-1]:
            stages[-1] += (phrase.feeling,)
    return stages
