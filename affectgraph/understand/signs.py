"""Recognise the signs of a user's standing by their wording, such as a threat to leave."""

import re
from collections.abc import Collection

from affectgraph.model.labels import Spoken
from affectgraph.understand.cues import cue, plain
from affectgraph.understand.prose import sentences

_STAFF = r"(?:human|person|people|manager|supervisor|rep(?:resentative)?|operator|advis[eo]r)s?"
_TIE = r"(?:account|subscription|membership|contract|service|plan|policy|broadband)"
_TIE_ZH = "(?:[账帳賬][号號户戶]|[会會][员員]|[订訂][阅閱]|合[约約同]|服[务務]|套餐|[宽寬][带帶])"
_ELSEWHERE = (
    r"(?:elsewhere|somewhere else|(?:a|your) competitor"
    r"|(?:another|a different|other|(?:a|my|the) new) "
    r"(?:provider|company|supplier|shop|store|vendor|network|carrier|bank))s?"
)
_CUES: dict[Spoken, re.Pattern[str]] = {
    "asked_for_person": cue(
        r"(?:speak|talk|chat)(?:ing)? (?:to|with) (?:\w+ ){0,3}"
        rf"(?:{_STAFF}|some(?:one|body)|agent|staff)"
        rf"|(?:put me through|transfer me|connect me|pass me)"
        rf"|(?<!you a )(?<!this a )(?:real|actual|live) (?:{_STAFF}|agent)"
        rf"|(?:pass|escalat|rais)\w* (?:this|it) (?:\w+ )?(?:to|with) (?:\w+ )?{_STAFF}"
        rf"|(?:get|give) me (?:\w+ ){{0,2}}{_STAFF}"
        rf"|(?:want|need|is there) (?:a|any?|the|your) {_STAFF}"
        rf"|^\W*(?:a )?(?:{_STAFF}|agent)(?:\W+(?:please|pls|now))?\W*$"
        rf"|(?:some|any)(?:one|body) i can (?:speak|talk)"
        rf"|(?:some(?:one|body)|a {_STAFF}) (?:to |please )?(?:call|ring|phone)s? me",
        "人工(?!智能|[费費成])|真人|活人|(?:找|叫|[让讓]|要|[转轉]).{0,4}(?:[经經]理|主管|[领領][导導]|[负負][责責]人)",
    ),
    "leaving": cue(
        r"(?:cancel+|clos|delet|terminat|end|leav)(?:e|ing)? (?:my|our) "
        rf"(?:whole |entire )?{_TIE}(?! (?:visit|call|appointment|to the))"
        rf"|cancel+(?:ing)? (?:the |this )?{_TIE}(?! (?:visit|call|appointment|to the))"
        r"|(?:i'?m|i am|we'?re|we are|i'?ll be|i will be) (?:just |now )?"
        r"(?:leaving|cancel+ing|switching(?: providers?)?|done(?: with you\w*| here)|out)"
        r"(?=\W*$|,| you| after| unless| if)"
        r"|(?:i'?ll|i will|going to|gonna|or i) (?:just )?(?:cancel|leave|switch)"
        r"(?=\W*$|,| everything)"
        r"|(?:not|won'?t|never)(?: be| going to)? "
        r"(?:renew|(?:order|buy|shopp?)(?:ing)? (?:from you|here|with you))\w*"
        r"|(?:turn|switch)\w* off (?:my |the )?auto-? ?renew\w*|auto-? ?renew\w* (?:is )?off"
        r"|(?:go|going|shop\w*|business|money) (?:elsewhere|somewhere else)"
        r"|(?:lost|lose|losing) (?:a|me as a|this) customer|my last order"
        r"|(?:give|giving) (?:my )?notice|my \w+ days?'? notice"
        r"|port(?:ing)? (?:out|my number)",
        rf"(?:取消|注[销銷]|[关關][闭閉]|退[掉订訂]?|[终終]止|解除|[删刪]除)(?:我的|掉|了)?{_TIE_ZH}"
        rf"|{_TIE_ZH}(?:怎[么麼]|如何|也|就)?(?:退了|退掉|注[销銷])|[销銷][户戶号號]|解[约約]"
        "|不(?:[会會]|想|打算|再)*[续續][费費约約订訂了]|(?:[关關]|取消|停).{0,3}自[动動][续續]"
        "|(?:[换換转轉去用]|在).{0,3}(?:[别別]家|[别別]的(?:平台|公司|店)|其他(?:家|平台|[运運]营商))|[转轉][网網]"
        "|(?:再也不|不[会會]再|以后不)在?(?:你[们們][这這家]?[里儿]?)?(?:[买買用来來]|下[单單])",
    ),
    "hint": cue(
        r"(?:export|download)\w* (?:all )?(?:of )?my (?:data|(?:\w+ )?history)|notice period"
        r"|(?:termination|exit|cancellation) (?:fee|charge)s?|(?:remove|delete) my (?:card|payment)"
        rf"|paid up (?:until|to)"
        rf"|when (?:does|is|will) (?:my|our|the) (?:\w+ )?{_TIE} (?:end|up|expire)"
        rf"|{_ELSEWHERE}|want to (?:cancel|leave)"
        r"|minimum term|out of contract"
        r"|(?:withdraw|cash out) (?:my|the) (?:\w+ )?(?:balance|credit)",
        "[导導]出.{0,8}(?:[数數][据據]|[记記][录錄]|[订訂][单單])|(?:[数數][据據]|[记記][录錄]|[订訂][单單]).{0,4}[导導]出"
        f"|[违違][约約]金|余[额額].{{0,4}}(?:提[现現]|退)|解[绑綁]|{_TIE_ZH}.{{0,6}}到期",
    ),
    "came_back": cue(
        r"still (?:\w+ ){0,2}?(?:no|not|nothing|\w+n'?t|waiting|broken|down|missing|wrong|\w+ing)"
        r"|(?<!thanks )(?<!you )(?<!hi )(?<!hello )(?<!back )again"
        r"|same (?:problem|issue|thing|error|fault)"
        r"|(?:second|third|fourth|fifth|sixth|\d(?:nd|rd|th)) (?:time|month|week)"
        r"|chas(?:e|ing)|following up|already (?:told|reported|contacted|asked|raised)",
        "[还還](?:是|在)?(?:[没沒]|不)|仍然?[没沒不未]|依然|又(?:[^一]{0,8}了|[来來]|是)|第[二三四五六]次"
        "|到[现現]在|至今|一直[没沒]|老[问問][题題]|同[样樣]的[问問][题題]",
    ),
    "promise_broken": cue(
        r"you(?: \w+)? (?:promised|said|told me|assured|guaranteed)"
        r"|(?:was|were|been) (?:told|promised)"
        r"|(?:was|were) (?:supposed|meant) to"
        r"|(?:no ?one|nobody) (?:\w+ )?"
        r"(?:called|came|rang|e-?mailed|showed|turned up|got back)"
        r"|(?:never|didn'?t) (?:show(?:ed)?|turn(?:ed)?) up|c[ao]me and (?:gone|went)"
        r"|was due|never (?:had|got|received|arrived|came|appeared)",
        "[说說]好|答[应應]|承[诺諾]|(?:你[们們]?|上次|之前|不是)[说說]|[没沒]有?人(?:[来來]|[联聯][系繫]|回|打)",
    ),
}
_STAYING = cue(
    r"(?:not|don'?t|do not|no longer|never|won'?t)(?: \w+){0,2} (?:cancel|leav|clos|switch)\w*"
    r"|(?:i'?ll|i will|i'?m|decided to) (?:stay|keep)\w*|(?:just|i'?ve|have) renewed",
    "不(?:用|想|要|是要?)?(?:取消|注[销銷]|退)|[继繼][续續]用|(?:已[经經]?|[刚剛])[续續]",
)
_NO_NEED = cue(
    r"no need|(?:don'?t|do not) (?:need|want)(?! (?:a |the |to \w+ \w+ a )?(?:bot|robot))",
    "不用|不需要",
)


_PRAISES_STAFF = cue(
    rf"thanks? (?:to|for) (?:the|your|that) (?:\w+ )?{_STAFF}",
    "(?:人工|真人|[经經]理|主管).{0,6}(?:[很挺真]好|[很真]棒|不[错錯]|耐心|[专專][业業])",
)


def shown_by(typed: str, read: Collection[Spoken] = ()) -> set[Spoken]:
    """Return the signs in the typed part of a message. `read` are those that the model found."""
    found = set[Spoken]()
    for sentence in sentences(plain(typed)[:1000]):
        kinds = {kind for kind, pattern in _CUES.items() if pattern.search(sentence)}
        if _STAYING.search(sentence):
            kinds.discard("leaving")
        if _NO_NEED.search(sentence):
            kinds.discard("asked_for_person")
        found |= kinds
    return found.union(read) - (
        {"asked_for_person"} if _PRAISES_STAFF.search(typed[:1000]) else set()
    )
