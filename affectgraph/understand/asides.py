"""Find what is said in passing, within a sentence that is mainly about something else."""

import re

from affectgraph.model.terms import count_words
from affectgraph.understand.rule_cues import is_announced

_SEAM = re.compile(r"(?<=[,，;；])|(?=\b(?:because|so|since|but)\b)", re.IGNORECASE)
_JOINER = re.compile(
    r"^\W*(?:(?:because|so|since|but|and|btw|also)\b\W*|但是|因[为為]|另外)*", re.I
)
_OF_ONESELF = re.compile(
    r"(?:i|i'm|i've|my|we|we've|as an?|call me)\b|我|家[里裡]|叫我", re.IGNORECASE
)
_CONDITION = re.compile(
    r"\W*(?:if|when\w*|before|after|once|unless|in|for|on|with|imagine|suppose)\b"
    r"|如果|假[如设設]|要是|.*(?:[时時]候?|[话話前后後里裡中])[，,]$",
    re.IGNORECASE,
)
_TASK = re.compile(
    r"(?:can|could) you\b|[帮幫]我|先看|今[天晚]|推[荐薦]|你[加改写寫]", re.IGNORECASE
)


def asks(sentence: str) -> bool:
    return sentence.endswith(("?", "？", "吗")) or bool(_TASK.search(sentence))


def asides(sentence: str) -> tuple[list[str], str | None]:
    """What a sentence says in passing: its clauses about the user, and a rule beside a task."""
    clauses = [clause for clause in _SEAM.split(sentence) if clause.strip()]
    if len(clauses) < 2 or _CONDITION.match(clauses[0]):
        return [], None
    bare = [_JOINER.sub("", clause).strip(" ,，;；") for clause in clauses]
    own = [c for c in bare if _OF_ONESELF.match(c) and not c.endswith(("?", "？"))]
    start = next((i for i, clause in enumerate(bare) if is_announced(clause)), None)
    if start is None:
        return own, None
    end = next((i for i in range(start + 1, len(bare)) if _TASK.match(bare[i])), len(bare))
    rule = _JOINER.sub("", "".join(clauses[start:end])).strip(" ,，;；")
    return own, rule if rule != sentence and count_words(rule) > 2 else None
