"""Pick a title that says what the work was, from the words of a conversation."""

import re
from collections.abc import Iterator

from affectgraph.model.annotations import Title
from affectgraph.model.events import Event
from affectgraph.model.terms import GENERIC, count_words, has_chinese, words_of
from affectgraph.model.text import quote
from affectgraph.understand.prose import own_words, sentences

_LENGTH = 80
_LEAD = re.compile(
    r"^(?:\W{0,12}(?:(?:hi|hey|hello)(?: there| claude| codex)?|good morning"
    r"|ok(?:ay)?|alright|so|now"
    r"|also|and|but|well|oh|hmm+|yes|yeah|no|great|thanks|thank you|next|first|then|actually|please"
    r"|pls|btw|(?:can|could|would|will) (?:you|we)|i(?: would|'d) like (?:you )?to|help (?:me|you)"
    r"|(?:i|we) (?:want|need|have)(?: you)? to|we should|let'?s|let me|i'll|i will|i think|just"
    r"|(?:take|have) a look at|look at(?= )|i(?:'m| am) (?:currently )?(?:working on|trying to)"
    r"|we(?:'re| are| were) working on|i (?:just )?(?:noticed|found out)(?: an issue)?(?: that)?"
    r"|i(?: keep|'m| am) (?:currently )?getting|i'd like your help with|help to|what i'm trying to"
    r" \w+(?: \w+)? is|start by|go ahead and)(?![\w'’-])[\s,.!:]*"
    r"|[你您]好|好的?[，。]|请问?|麻烦你?|能不能|可以|[帮给]我|帮忙|我[想要]|现在|[，。！\s]){1,40}+",
    re.IGNORECASE,
)
_TAIL = re.compile(
    r"(?:[,\s]{1,12}(?:please|pls|thanks|for me)"
    r"|,? (?:can|could) you (?:take a look|help|check|fix).*"
    r"|[，]?谢谢)?[\s.!。！:：,\\]{0,40}$",
    re.IGNORECASE,
)
_ASKS_FOR = re.compile(r"\b(?:can|could|would|will) (?:you|we)\b", re.IGNORECASE)
_FOLDERS = re.compile(r"(?<![\w:/])@?(?:~?/?[\w.-]{1,80}+/){2,20}(?=[\w.-])|(?<!\w)@(?=\w)")
_CLAUSE_END = re.compile(r"[,;:] |[，；]| [-–—(]| (?:and|so|because|but|which|since|instead|by) ")
_HEADING = re.compile(r"^# +(?:(?:Implementation )?Plan: *)?(.{12,120})$", re.MULTILINE)
_COMMIT = re.compile(
    r"""git commit\b[^\n]{0,200}?-a?m ["'](?:\$\(cat <<\W*EOF\W*\n)?([^\n"']{12,})"""
)
_ERROR = re.compile(r"^.{0,40}\b(?:\w*Error|\w*Exception|error|fatal|panic): .{10,}$", re.MULTILINE)
_INTENT = re.compile(
    r"^(?:i'll|i will|let me)\b|^the (?:\w+ )?(?:issue|problem|bug) (?:is|was)(?: that)?:? ",
    re.IGNORECASE,
)
_POINTS_AWAY = re.compile(
    r"^(?:it|this|that|these|they|here|you|there|since|if|because|remember|do not|don't|i"
    r"|read|find|start|\w+ing the|check|examine|look|understand|invoke|launch)\b"
    r"|\b(?:this|these|following|ones)$",
    re.IGNORECASE,
)
_NAMES_WORK = re.compile(
    r"^(?:add|fix|implement|create|write|build|make|update|upgrade|remove|rename|refactor|review"
    r"|migrate|debug|convert|replace|investigate|explain|generate|set up|resolve|merge|rebase|plan"
    r"|design|change|modify|move|book|cancel|draft|rewrite|improve|how (?:do|can|to)|why)\b",
    re.IGNORECASE,
)
_CHORE = re.compile(
    r"^merge|\b(?:lint\w*|nolint|\w*fmt|format\w*|typo|feedback|comments?|wip)\b", re.I
)


def best_title(event: Event) -> Title:
    return max(_candidates(event), key=lambda title: title.worth, default=Title())


def _candidates(event: Event) -> Iterator[Title]:
    if event.role == "tool":
        subjects = [] if event.is_error else _COMMIT.findall(event.target or "")
        yield from (_judged(s, -2 if _CHORE.search(s) else 1) for s in subjects)
    elif event.role == "assistant":
        for sentence in [] if event.data.get("routine") else sentences(event.text, code=True)[:2]:
            if _INTENT.match(sentence):
                yield _judged(re.sub(f"(?i){_INTENT.pattern}", "", sentence), -0.75)
    else:
        text = event.text[:4000]
        yield from (_judged(heading, 2) for heading in _HEADING.findall(text)[:1])
        for place, sentence in enumerate(sentences(text)[:6]):
            yield _judged(sentence, -0.6 * place)
        yield from (_judged(line, -1.5) for line in _ERROR.findall(text)[:1])
        yield Title(quote(own_words(text) or text, _LENGTH), 0.01)


def _judged(sentence: str, bonus: float) -> Title:
    plain = " ".join(sentence[:400].replace("`", "").split())
    bare = _TAIL.sub("", _FOLDERS.sub("", _LEAD.sub("", plain)))
    text = _shortened(bare.rstrip("?") if _ASKS_FOR.search(sentence[:60]) else bare)
    telling = len(words_of(text) - GENERIC) / (2 if has_chinese(text) else 1)
    worth = min(telling, 3.5) + bonus + 1.5 * bool(_NAMES_WORK.match(bare) and telling)
    worth -= 1.5 * bool(_POINTS_AWAY.search(bare)) + (count_words(text) < 2) + text.endswith("…")
    first = text.partition(" ")[0]
    return Title(text[0].upper() + text[1:] if first.isalpha() and first.islower() else text, worth)


def _shortened(text: str) -> str:
    """Cut at the last clause that fits, or else between words."""
    if len(text) <= _LENGTH:
        return text
    ends = _CLAUSE_END.finditer(text[: _LENGTH + 8])
    if cuts := [end.start() for end in ends if _LENGTH // 3 < end.start() <= _LENGTH]:
        return text[: cuts[-1]]
    start = text[: _LENGTH - 1]
    return (start if has_chinese(start) else start.rpartition(" ")[0] or start) + "…"
