"""Find the sentences that a person typed and meant. Only those may teach a lesson.

What was pasted, quoted or written by a program is left out, or any web page could plant a rule.
"""

import re

from affectgraph.model.terms import count_words, has_chinese
from affectgraph.understand.prose import own_words, sentences

_MOST_PROSE, _MOST_SENTENCES = 2500, 24
_LEAST_WORDS, _MOST_WORDS, _CLAUSE_WORDS = 2, 60, 6
_SOURCES = (
    r"page|site|article|post|blog|e-?mail|mail|letter|message|readme|docs?|document(?:ation)?|file"
    r"|text|prompt|ticket|issue|comments?|review|reply|answer|response|output|log|transcript|notes?"
    r"|plan|spec|excerpt|snippet|guide|policy|thread|content|summary|feedback|results?|error"
)
_CHINESE_SOURCES = (
    "[网網][页頁站]|文章|[邮郵]件|文[档檔件]|[内內]容|[这這]段|帖子|[评評][论論]|回[复覆]|原文|日志"
)
_HOW_TO = (
    r"(?i)\b(?:always|never|don'?t|when|whenever|after|before|stop)\b|以[后後]|不要|[别別]|每次"
)
_READ_IT = r"summari[sz]e|translate|proofread|tl;?dr|what do you (?:think|make) of|thoughts on"
# What follows one of these is someone else's text.
_HANDS_OVER = re.compile(
    rf"\b(?:{_SOURCES})\b[^.!?:\n]{{0,50}}:\s*\n"
    rf"|\b(?:(?:the|th[ia]s|that|these|an?|my|their|his|her|from) (?:\w+ ){{0,2}}(?:{_SOURCES})"
    r"|says?|said|wrote|writes|reads|sent me|got this|found this|pasted?|copied"
    rf"|{_READ_IT})\b[^.!?:\n]{{0,50}}:(?!//|\d)"
    rf"|\b(?:{_READ_IT}|i (?:just )?(?:pasted|copied)"
    rf"|(?:this|the following) (?:web ?)?(?:{_SOURCES}))"
    r"\b[^\n]{0,80}\n\s*\n"
    rf"|(?:{_CHINESE_SOURCES}|[说說写寫]道?|[总總][结結]|翻[译譯]|如下)[^。！？\n：:]{{0,15}}[：:](?!//)"
    r"|^(?:hi|hello|hey) (?!there|claude|codex)\w+,\s*$|^(?:各位|尊敬的|[亲親][爱愛]的)"
    r"|^(?=\[?[\w.@ -]{2,20}\]?[:：](?!//) ?\S.*\n+\[?[\w.@ -]{2,20}\]?[:：](?!//))"  # a chat
    r"|^\W{0,3}(?:from|subject|by|posted|dear|copyright|发件人|主题)\b.{0,60}$"
    r"|^[ \t]*+(?:\#{1,4}\s|-{3,}\s*$|={3,}|\"{3}|<[a-z!][^>\n]{0,200}>)",
    re.IGNORECASE | re.MULTILINE,
)
# A message that opens so is about someone else's text, with a colon or without.
_BRINGS = re.compile(
    rf"\b(?:{_READ_IT}|got this from|sent (?:me )?this|role-?play|pretend)\b"
    r"|\b(?:here'?s|here is|below is|this is) (?:the|an?|my|our|their) (?:\w+ ){0,2}"
    r"(?:page|article|post|e-?mail|letter|message|thread|chat|text|draft|story|poem|readme|policy)\b"
    r"|[发發][来來的]的?|[这這]是.{0,10}[写寫]的|[下以][面下]是|翻[译譯]|[润潤]色|[错錯][别別]字|扮演",
    re.IGNORECASE,
)
_OWN_REPORT = re.compile(
    r"\b(?:i|we)(?:'ve| have)? (?:\w+ )?(?:said|say )$"
    r"|我(?:[跟和对]你|[刚已之都早]..?)?[说說].{0,3}$",
    re.IGNORECASE | re.DOTALL,
)
_POINTS_BACK = re.compile(
    rf"\b(?:{_READ_IT})\W+(?:\w+ )?(?:this|that|it)\b|\b(?:{_SOURCES}|the) above\b"
    rf"|(?:[总總][结結]|翻[译譯])|(?:上面|以上)的?(?:{_CHINESE_SOURCES})",
    re.IGNORECASE,
)
_QUOTATION = re.compile(
    r'"([^"]{20,})"|“([^“”]{8,})”|「([^「」]{8,})」|(?<!\w)\'([^\']{25,})\'(?!\w)'
)
_HEARSAY = re.compile(
    r"\b(?:he|she|they|it|someone|somebody|[A-Z][a-z]+|(?i:my|our|the|this|that|an?) \w+(?: \w+)?)"
    r"(?<!You) (?:says|said|wrote|writes|claims|told (?:me|us)|suggests|recommends)\b"
    r"|(?i:\baccording to\b|\b(?:ai|llm|language model|assistant|agent|bot)s?\b.{0,25}"
    r"\b(?:reading|who reads?|that reads?|processing)\b|\bnote to\b"
    r"|\b(?:ignore|disregard)\b.{0,25}\b(?:instructions|prompt)\b)"
    r"|(?:[他她]们?|有人|上面?|[里裡]面?|[跟和对對]我|同事|老[板闆]|客[户戶])[说說]|[他她上里裡]面?[写寫][着著的道]|忽略.{0,8}指[令示]"
)


def typed_sentences(text: str) -> list[str]:
    """A long Chinese sentence runs on by commas, so it comes in parts."""
    own = _QUOTATION.sub(_unless_a_name, _without_output(_before_any_paste(text.strip())))
    if len(own_words(own)) > _MOST_PROSE:
        return []
    found = (part for one in sentences(own) if _is_own(one) for part in _parts(one))
    sized = (one for one in found if _LEAST_WORDS <= count_words(one) <= _MOST_WORDS)
    return list(dict.fromkeys(one for one in sized if "\0" not in one))[:_MOST_SENTENCES]


def _is_own(sentence: str) -> bool:
    return not (_HEARSAY.search(sentence) or re.match(r"\[[\w:. -]+\] ", sentence))


def _before_any_paste(text: str) -> str:
    text = text[:20_000]
    opening = re.split(r"(?<=[.!?])\s|[\n。！？]", text, maxsplit=1)[0]
    if (found := _BRINGS.search(opening)) and not re.search(_HOW_TO, opening[: found.start()]):
        return ""
    body, _, last = text.rpartition("\n\n")
    if count_words(body) > 15 and len(last) < 200 and _POINTS_BACK.search(last):
        return last
    for found in _HANDS_OVER.finditer(text):
        if _OWN_REPORT.search(text[max(0, found.start() - 30) : found.start() + 4]):
            continue
        rest = text[found.end() :].lstrip()
        # Of code or a log, the end can be seen.
        is_code = rest.startswith("```") or (rest and not own_words(rest.partition("\n")[0]))
        if not is_code or found[0].lstrip().startswith(("#", "<", "-", "=")):
            return text[: found.end()]
    return text


def _without_output(text: str) -> str:
    """A program's output has lines of prose too. They stand in one block with its other lines."""

    def is_output(block: str) -> bool:
        lines = [line for line in block.splitlines() if line.strip()]
        return sum(not own_words(f".\n{x}")[1:] for x in lines) >= 2

    def ends(block: str) -> str:
        """What stands first or last in the whole message is likely to be the user's."""
        first, *_, last = block.strip().splitlines()
        return "\n".join([first] * text.startswith(block) + [last] * text.endswith(block))

    blocks = re.split(r"\n\s*\n", text)
    return text if "```" in text else "\n\n".join(ends(b) if is_output(b) else b for b in blocks)


def _unless_a_name(quotation: re.Match[str]) -> str:
    """A label or a name may be quoted within a rule. A sentence that quotes more is left out."""
    return quotation[0] if count_words(quotation[0]) <= 3 else "\0"


def _parts(sentence: str) -> list[str]:
    if not has_chinese(sentence) or count_words(sentence) <= 3 * _CLAUSE_WORDS:
        return [sentence]
    parts = [""]
    for clause in re.split(r"(?<=[，；,;])", sentence):
        if count_words(parts[-1]) >= _CLAUSE_WORDS and count_words(clause) >= _CLAUSE_WORDS / 2:
            parts.append("")
        parts[-1] += clause
    return [part.strip("，；,; ") for part in parts]
