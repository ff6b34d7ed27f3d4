"""Recognise tone, signs and boundary requests in a user's words, in English and Chinese.

It goes by wording, so it can miss.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import filterfalse, takewhile
from typing import NamedTuple

from affectgraph.actions.checks import allowed_in
from affectgraph.model.annotations import BoundaryRequest, Delivery, Opening, Speech
from affectgraph.model.beliefs import Band, Boundary, BoundaryKind
from affectgraph.model.events import Spoken
from affectgraph.model.text import count_words, has_chinese, quote, words_of
from affectgraph.understand.prose import own_words, sentences

# How many characters of a message the patterns read.
_START = 2000
_LONG_START = 4000


def cue(english: str, chinese: str) -> re.Pattern[str]:
    """Compile a pattern of whole English words, or of Chinese ones anywhere."""
    return re.compile(f"(?<![a-z])(?:{english})(?![a-z])|{chinese}", re.IGNORECASE)


def _patterns(*sources: str) -> list[re.Pattern[str]]:
    return [re.compile(source, re.IGNORECASE) for source in sources]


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
LEFT_OFF = cue(
    r"(?:where|what) (?:did|had|have|were|was) (?:i|we) (?:last )?(?:leave off|left off|stop|get to|"
    r"got to|up to|in the middle of)|where (?:were we|was i)|where (?:i|we|you) (?:left off|stopped)",
    "(?:做|[进進]行|弄)到哪[儿兒里裡]?了?|(?:接[着著]|[继繼][续續])上[次回]",
)
_GO_ON = cue("continue|resume|carry on|keep going|go on", "[继繼][续續]")
_REFERS_BACK = cue(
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
_TECHNICAL = re.compile(
    r"`[^`]|\w/\w+[/.]\w|\w\.(?:py|js|ts|tsx|go|rs|java|json|ya?ml|toml|md|sql|sh)\b|\w\(\)"
    r"|\b[a-z]+_[a-z]+|\b[a-z]+[A-Z][a-z]+|\s--\w|\b(?:git|npm|pip|docker|PR|API|CI|commit|branch)\b"
)
_TROUBLE = re.compile(
    r"\bstill\b[^.\n]{0,30}\b(?:fail|broken|wrong|not\b|no\b|see|get|show|the same|happen)"
    r"|(?:n['’]t|\bnot) (?:work|compil|build|start|load)|\bsame (?:error|issue|problem)"
    r"|\b(?:happened|broke|failed|failing) again|\b(?:is|are|now|has|keeps?) (?:broken|failing)"
    r"|\bi(?: would have|['’]d have)? expected"
    r"|\bi(?:['’]m| am)? (?:now )?get(?:ting)? (?:an? |this )?err"
    r"|^\W{0,6}(?:error|fatal|panic|fail(?:ed)?|traceback)\b|\w(?:Error|Exception): "
    r"|\b(?:permission|access)\b.{0,60}\bdenied|\bexit (?:code|status) [1-9]"
    r"|还是(?:不|没|报错|一样|失败|挂)|又(?:报错|失败|挂了|坏了)|报错了|跑不(?:起来|通)",
    re.IGNORECASE | re.MULTILINE,
)
_CAME = cue(
    r"arrived|came(?: through| in)?|went through|received|got (?:the|my|it back)|landed"
    r"|(?:showed|turned) up|(?:is|it's|are) (?:here|back|fixed|working|sorted)|work(?:s|ed)",
    "收到.{0,6}了|到[账賬帳货貨]?了|已经?到[账賬帳]|修好了|恢[复復]了|解[决決]了|能用了",
)
_NOT_YET = cue(
    r"still|yet|never|nothing|hope\w*|when|if|once|will|should", "[还還]没|[还還]沒|希望|如果|等"
)

# The signs of a user's standing, such as a threat to leave.
_STAFF = r"(?:human|person|people|manager|supervisor|rep(?:resentative)?|operator|advis[eo]r)s?"
_TIE = r"(?:account|subscription|membership|contract|service|plan|policy|broadband)"
_TIE_ZH = "(?:[账帳賬][号號户戶]|[会會][员員]|[订訂][阅閱]|合[约約同]|服[务務]|套餐|[宽寬][带帶])"
_ELSEWHERE = (
    r"(?:elsewhere|somewhere else|(?:a|your) competitor"
    r"|(?:another|a different|other|(?:a|my|the) new) "
    r"(?:provider|company|supplier|shop|store|vendor|network|carrier|bank))s?"
)
_SIGNS: dict[Spoken, re.Pattern[str]] = {
    "asked_for_person": cue(
        r"(?:speak|talk|chat)(?:ing)? (?:to|with) (?:\w+ ){0,3}"
        rf"(?:{_STAFF}|some(?:one|body)|agent|staff)"
        rf"|(?:put me through|transfer me|connect me|pass me)"
        rf"|(?<!you a )(?<!this a )(?:real|actual|live) (?:{_STAFF}|agent)"
        rf"|(?:pass|escalat|rais)\w* (?:this|it) (?:\w+ )?(?:to|with) (?:\w+ )?{_STAFF}"
        rf"|(?:get|give) me (?:\w+ ){{0,2}}{_STAFF}"
        rf"|(?:want|need|is there) (?:a|any?|the|your) {_STAFF}"
        r"(?! (?!to|who|that|i|on|now|please|pls|not|here|there|right|or|and|about)\w)"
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

# The words that set or lift a boundary.
# A topic runs to the end of its clause, or on through a list of "my ..., my ...".
_TOPIC = r"(?P<topic>(?:[^.,;!?。，；！？\n]|,(?= (?:or |and )?(?:my|our) )){0,160}?)(?=$|[.;!?。，；！？\n]|,(?! (?:or |and )?(?:my|our) )| and (?:don'?t|stop|never)\b)"
_STOP = r"(?:(?<!n't )(?<!not )(?:stop|quit)|(?<!\bi )(?<!\bwe )(?<!\bthey )(?:don'?t|do not|never)(?: ever)?|let'?s not)"
_DONT = r"(?:(?<![特分个個区區告差])[别別]|不要|不[许許]|不准)再?(?:跟我|和我)?"
_RAISE = r"(?:ask(?:ing)?(?: me)? about|talk(?:ing)?(?: to me)? about|bring(?:ing)? up|mention(?:ing)?|discuss(?:ing)?)"
_CHAT = r"(?:[问問]我?|提起?(?![交醒示供前高升取])|聊|[谈談][论論]?)"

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


class Signs(NamedTuple):
    """The signs that the model `found` in a message, and whether it `is_work` on software."""

    found: Collection[Spoken] = ()
    is_work: bool = False


def read_speech(text: str, signs: Signs) -> Speech:
    """Read the wording of a user's message. Pasted logs and code say nothing of its tone."""
    typed = own_words(text)
    start = typed[:_LONG_START]
    return Speech(
        typed=quote(typed),
        word_count=count_words(typed),
        keywords=frozenset(words_of(text[:_START])),
        opening=opening_of(text),
        is_chinese=has_chinese(text),
        is_technical=bool(_TECHNICAL.search(text[:_START])),
        reports_failure=bool(_TROUBLE.search(text[:_LONG_START])),
        is_negated=is_negated(start),
        opens_with_praise=_opens_with_praise(text),
        is_sharp=bool(_SHARP.search(start[:_START])),
        shouts=bool(_SHOUTS.search(start)),
        swearing=_swearing(start),
        repeats_itself=bool(_REPEATS.search(start)),
        denies_distress=is_denial(text),
        is_crisis=bool(_CRISIS.search(plain(text[:_START]))),
        is_farewell=is_farewell(text),
        takes_leave=_ends_on_farewell(text),
        delivery=delivery_in(text),
        signs=frozenset(() if signs.is_work else shown_by(start, signs.found)),
        boundaries=tuple(boundary_requests(typed)),
        allows=allowed_in(start),
    )


def plain(text: str) -> str:
    """Strip a text and straighten its apostrophes."""
    return text.replace("’", "'").strip()


def is_question(text: str) -> bool:
    """Return whether a text ends in a question mark."""
    return text.rstrip().endswith(("?", "？"))


def _says_little_but(pattern: re.Pattern[str], text: str, others: int) -> bool:
    """Return whether a text matches, with at most `others` keywords beside the match."""
    rest, found = pattern.subn(" ", plain(text[:500]))
    return bool(found) and len(words_of(rest)) <= others * (2 if has_chinese(rest) else 1)


def is_denial(text: str) -> bool:
    """Return whether a text says "I'm fine" and little else, unlike "I'm fine, but he is ill"."""
    return _says_little_but(_DENIAL, text, 1) and sensitivity_of(_DENIAL.sub("", text)) != "high"


def is_farewell(text: str) -> bool:
    """Return whether a text says goodbye and little else."""
    return _says_little_but(_FAREWELL, text, 2) and not is_question(text)


def _ends_on_farewell(text: str) -> bool:
    return any(map(is_farewell, clauses(text[-200:])[-2:])) and not text.rstrip().endswith("?")


def _opens_with_praise(text: str) -> bool:
    """Return whether a message begins with a good verdict that no "but" takes back."""
    opening = " ".join(sentences(text[:300])[:2])[:60]
    praise = _VERDICT.search(opening)
    return praise is not None and not _BUT.search(opening[: praise.end() + 25])


def _swearing(typed: str) -> int:
    """Score the swearing in a message, from 0 to 5."""
    oaths = min(len(SWEARS.findall(typed)), 3)
    return oaths + 2 if oaths and "fuck" in typed.lower() else oaths


def delivery_in(text: str) -> Delivery | None:
    """Read whether what the user waited for has come. Thanks alone does not say so."""
    if is_question(text):
        return None
    told = [clause for clause in clauses(text[:_START]) if _CAME.search(clause)]
    if any(is_negated(clause) or _NOT_YET.search(clause) for clause in told):
        return "not yet"
    return "came" if told else None


def opening_of(text: str) -> Opening:
    """Read what the start of a message says about the conversation that it belongs to."""
    return Opening(frozenset(words_of(text[:600])), bool(_REFERS_BACK.search(text[:200])))


def takes_work_up(text: str, *, is_first: bool) -> bool:
    """Return whether a message asks where the work was left, or as the first only says to go on."""
    return bool(LEFT_OFF.search(text[:_START])) or (is_first and _says_little_but(_GO_ON, text, 2))


def clauses(text: str) -> list[str]:
    """Split a text at its punctuation and at "but"."""
    parts = re.split(r"[.,;!?。，；！？\n]|\bbut\b|但是", plain(text))
    return [part for part in parts if part.strip()]


def is_negated(text: str) -> bool:
    """Return whether a text holds a negation."""
    return bool(_NEGATION.search(plain(text)))


def is_one_proposition(text: str) -> bool:
    """Return whether a text makes a single statement."""
    return not _SECOND_CLAUSE.search(text.strip())


def sensitivity_of(text: str, *, observed: bool = False) -> Band:
    """Rate how private a text is. What was `observed` of a body or manner is always private."""
    if _HIGHLY_SENSITIVE.search(text):
        return "high"
    return "medium" if observed and _OF_A_PERSON.search(text) else "low"


def shown_by(typed: str, read: Collection[Spoken] = ()) -> set[Spoken]:
    """Return the signs in the typed part of a message. `read` are those that the model found."""
    found = set[Spoken]()
    for sentence in sentences(plain(typed)[:1000]):
        kinds = {kind for kind, pattern in _SIGNS.items() if pattern.search(sentence)}
        if _STAYING.search(sentence):
            kinds.discard("leaving")
        if _NO_NEED.search(sentence):
            kinds.discard("asked_for_person")
        found |= kinds
    found.update(read)
    if _PRAISES_STAFF.search(typed[:1000]):
        found.discard("asked_for_person")
    return found


def _topics_in(match: re.Match[str]) -> list[str]:
    """List the topics that a request names. One empty topic stands for "that"."""
    parts = _AND.split(match.groupdict().get("topic") or "")
    topics = [" ".join(_AROUND.sub(" ", part).split()) for part in parts]
    # After "that", what follows an "and" is no longer the topic.
    return list(takewhile(words_of, filter(None, topics))) if words_of(topics[0]) else [""]


def _matches(patterns: Iterable[re.Pattern[str]], text: str) -> list[re.Match[str]]:
    said = _IDIOM.sub("", plain(text[:_START]))
    return [match for pattern in patterns for match in pattern.finditer(said)]


def _is_hedged(match: re.Match[str]) -> bool:
    """Return whether a permission is negated or conditional. Only a plain one lifts a boundary."""
    start = re.split(r"[.,;!?。，；！？]", match.string[: match.start()])[-1]
    return is_negated(start + match[0]) or bool(_EXCEPTION.search(start + match[0]))


def _is_in_passing(match: re.Match[str]) -> bool:
    """Return whether a "don't mention" only steers this task, and closes no subject."""
    before = re.split(r"[.!?。！？]", match.string[: match.start()])[-1]
    if _ON_FILE.search(match[0]) or _IN_A_TEXT.search(before + match[0]):
        return True
    personal = _FOR_GOOD.search(before + match[0]) or sensitivity_of(match[0]) == "high"
    return not personal and bool(_GET_ON.search(match.string[match.end() :][:40]))


def _boundaries_set(text: str) -> list[tuple[BoundaryKind, re.Match[str]]]:
    return [
        (kind, match)
        for kind, patterns in _SETTING.items()
        for match in _matches(patterns, text)
        if kind != "topic" or not _is_in_passing(match)
    ]


def sets_boundary(text: str) -> bool:
    """Return whether a text asks for a boundary."""
    return bool(_boundaries_set(text))


def boundary_requests(text: str) -> Iterator[BoundaryRequest]:
    """Yield what a message lifts and then what it sets, so that setting wins."""
    for kind, patterns in _LIFTING.items():
        for match in filterfalse(_is_hedged, _matches(patterns, text)):
            for topic in _topics_in(match):
                yield BoundaryRequest(kind, topic, lifts=True)
    for kind, match in _boundaries_set(text):
        for topic in _topics_in(match):
            yield BoundaryRequest(kind, topic, lifts=False)


def is_personal(boundary: Boundary) -> bool:
    """Return whether a boundary closes a part of the user's life, and not a detail of the work."""
    return sensitivity_of(boundary.topic) != "low" or bool(_OF_PRIVATE_LIFE.search(boundary.topic))
