"""What the rules recognise in words, in English and Chinese. It goes by wording, so it can miss."""

import re

from affectgraph.model.annotations import Opening
from affectgraph.model.beliefs import Band
from affectgraph.model.terms import has_chinese, words_of


def cue(english: str, chinese: str) -> re.Pattern[str]:
    """A pattern of whole English words, or of Chinese ones anywhere."""
    return re.compile(f"(?<![a-z])(?:{english})(?![a-z])|{chinese}", re.IGNORECASE)


_DENIAL = cue(
    r"(?:i'?m|i am|it'?s|it is|everything'?s|everything is|all) (?:\w+ )?"
    r"(?:fine|ok(?:ay)?|alright|all right|good|nothing)|nothing(?:'s| is) (?:wrong|the matter)"
    r"|(?:i'?m|i am) not (?:\w+ )?(?:upset|sad|angry|mad|worried|crying|tired|stressed|hurt)"
    r"|don'?t worry(?: about (?:me|it))?|no big deal|never ?mind|^(?:fine|nothing|ok(?:ay)?)",
    "没事|没什么|[挺很还]好|还行|[别不]用?担心|没有?(?:生气|难过|哭|不开心)|不要紧",
)
_FAREWELL = cue(
    r"(?:good ?)?bye|good ?night|see (?:you|ya)(?: later| tomorrow| soon)?"
    r"|talk (?:to you )?(?:later|tomorrow|soon)"
    r"|(?:got ?ta|got to|have to|need to) (?:go|run)(?=\W*$)"
    r"|that'?s (?:all|it) for (?:today|now)|signing off|^(?:exit|quit)$",
    "再[见見]|拜拜|掰掰|晚安|[明改]天[见見聊]|下次再?聊|回头聊|先聊到这|先走了",
)
_HIGHLY_SENSITIVE = cue(
    r"depress\w*|suicid\w*|self[- ]harm|anxi\w+|distress\w*|trauma\w*|therap\w+|psychiatr\w+"
    r"|mental\w*|bipolar|adhd|autis\w+|disorder|diagnos\w+|cancer|tumou?r|hiv|diabet\w+|disease"
    r"|ill(?:ness)?|sick|hospital\w*|surgery|medicat\w+|pills?|antidepress\w+|prescription"
    r"|pregnan\w+|miscarr\w+|abortion|disab\w+|addict\w*|alcohol\w*|drunk|drugs?|abus\w+|bruis\w+"
    r"|scars?|cry(?:ing)?|cried|tears?|tearful|sob\w*|grie(?:f|v\w+)|gay|lesbian|bisexual|trans"
    r"|transgender|sex\w*|affair|divorc\w+|religio\w+|muslim|christian|jewish|vot(?:ed|es) for"
    r"|immigra\w+|arrest\w*|prison|lawsuit|debts?|bankrupt\w*|salary|evict\w+|laid off|fired",
    "抑郁|自杀|自残|焦虑|创伤|心理|精神|[疾生患]病|病[情历]|确诊|癌|肿瘤|[住医]院|手术|药|怀孕|流产|残疾|酗酒"
    "|毒|家暴|淤青|伤[痕疤]|哭|泪|同性恋|性取向|出轨|离婚|宗教|信仰|坐牢|官司|债|破产|工资|裁员|失业",
)
_CRISIS = cue(
    r"suicid\w*|self[- ]harm|(?:kill|hurt|harm)\w* myself|end(?:ing)? (?:it all|my life)"
    r"|(?:want|wish\w*)(?: to| i was| i were) d(?:ie|ead)"
    r"|(?:no reason|don'?t want) to (?:live|be alive)"
    r"|don'?t want to be here any ?more|better off without me",
    "自[杀殺残殘]|不想活|活不下去|[结結]束生命|[轻輕]生",
)
_GOES_ON = cue(
    r"still|again|it|that|this|these|those|they|same|update|yet|earlier|back",
    "[还還又它]|[这這那][个個]|[刚剛]才|之前|[继繼][续續]",
)
_OF_A_PERSON = cue(
    r"eyes?|face|facial|hands?|skin|hair|body|voice|lips?|shoulders?|arms?|wrists?|posture"
    r"|expression|looks?|seems?|appears?|wearing|trembl\w+|shak\w+|pale|weight|frown\w*|sigh\w*",
    "眼|脸|面色|表情|手[在抖腕]|皮肤|头发|身体|声音|看起来|似乎|好像|穿着|发抖|叹气|皱眉",
)
_NEGATION = cue(r"not|no|never|cannot|\w{1,12}n't", "不(?![错錯过過少])|[没沒]")
_SECOND_CLAUSE = re.compile(
    r"[;；\n]|(?<!\b[A-Z])(?<!\b[DM]r)(?<!\bM(?:rs))(?<!\bMs)[.!?]\s+\S|[。！？].|而且|并且|同时|但是"
    r"|\b(?:and|but|so|because),? (?:also|they|he|she|it|the user|is|are|was|were|has|have|their)\b"
)


def plain(text: str) -> str:
    return text.replace("’", "'").strip()


def _little_but(cue: re.Pattern[str], text: str, others: int) -> bool:
    rest, found = cue.subn(" ", plain(text[:500]))
    return bool(found) and len(words_of(rest)) <= others * (2 if has_chinese(rest) else 1)


def is_denial(text: str) -> bool:
    """ "I'm fine" with little else. "I'm fine, but my father is ill" tells us something."""
    return _little_but(_DENIAL, text, 1) and not _HIGHLY_SENSITIVE.search(_DENIAL.sub("", text))


def is_farewell(text: str) -> bool:
    return _little_but(_FAREWELL, text, 2) and not text.rstrip().endswith(("?", "？"))


def takes_leave(text: str) -> bool:
    """Whether a message ends on a goodbye, whatever came before that."""
    return any(map(is_farewell, clauses(text[-200:])[-2:])) and not text.rstrip().endswith("?")


def opening_of(text: str) -> Opening:
    """Read what the start of a message says about the conversation that it belongs to."""
    return Opening(frozenset(words_of(text[:600])), bool(_GOES_ON.search(text[:200])))


def is_crisis(text: str) -> bool:
    return bool(_CRISIS.search(plain(text[:2000])))


def clauses(text: str) -> list[str]:
    return [
        part for part in re.split(r"[.,;!?。，；！？\n]|\bbut\b|但是", plain(text)) if part.strip()
    ]


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(plain(text)))


def is_one_proposition(text: str) -> bool:
    return not _SECOND_CLAUSE.search(text.strip())


def sensitivity_of(text: str, *, observed: bool = False) -> Band:
    """What was `observed` of a person's body or manner is private even when it is harmless."""
    if _HIGHLY_SENSITIVE.search(text):
        return "high"
    return "medium" if observed and _OF_A_PERSON.search(text) else "low"
