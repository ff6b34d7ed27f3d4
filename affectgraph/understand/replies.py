"""Read what the agent says of its work: progress, changes and dated promises."""

import re
from datetime import UTC, datetime

from affectgraph.model.annotations import EXCERPT_LENGTH, Attempt, Promise, Reply
from affectgraph.model.text import count_words, quote, words_of
from affectgraph.understand.cues import cue, is_negated, is_question
from affectgraph.understand.prose import sentences
from affectgraph.understand.when import due_date

# A promise.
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

# The status of a reply, and what it says was done.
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
_CODE = re.compile(r"`([^`\n]+)`")
_RUNNABLE = re.compile(r"[\w./-]+\.[a-z]{1,4}|(?!return|import)[a-z][\w-]* [\w ./=:@-]+")
_LEAST_WORDS = 4
_SHORT_REPLY = 5


def promise_in(text: str, at: datetime) -> Promise | None:
    """Return the first sentence of a reply that promises something by a date, if any."""
    said = sentences(text[:2000])
    for sentence in said:
        if is_question(sentence) or not _DELIVERS.search(sentence):
            continue
        by = None if _HEDGED.search(sentence) else due_date(sentence.lower(), at.astimezone(UTC))
        if by and by > at:
            return Promise(sentence, by, any(_FIRMLY.search(s) and not is_negated(s) for s in said))
    return None


def read_reply(text: str) -> Reply:
    """Read the status of a reply, and the sentences that say what the agent did."""
    said = [_LEAD.sub("", s) or s for s in sentences(text, code=True)]
    told = [s for s in said if not (_NARRATES.search(s) or is_question(s))]
    least = 1 if len(said) <= _SHORT_REPLY else 2  # one step of long advice is not the fix
    attempts = [as_attempt(one, worth) for one in told if (worth := _worth_as_fix(one)) >= least]
    stuck = any(_STUCK.search(sentence) for sentence in said[:2] + said[-2:])
    done = not stuck and any(_DONE.search(s) or _DID.search(s) for s in told)
    midway = not done and any(_GOES_ON.search(sentence) for sentence in said[-1:])
    return Reply(done, stuck, is_question(text), midway, attempts)


def _worth_as_fix(sentence: str) -> int:
    """Score how well a sentence describes a fix. "Fixed it" and a list's heading score 0."""
    if count_words(sentence) < _LEAST_WORDS or sentence.endswith((":", "：")):
        return 0
    did = bool(_DID.search(sentence))
    cause = bool(_CAUSE.search(sentence))
    if not (did or cause):
        return 1 if _ADVISES.search(sentence) else 0
    return 2 + sum((did, did and cause, "`" in sentence))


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
