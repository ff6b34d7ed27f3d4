"""Find the words by which a query describes a feeling."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from affectgraph.model.text import HAN, has_chinese, stem

_FILE = Path(__file__).parent / "data" / "feelings.tsv"
_TOKEN = re.compile(f"[{HAN}]|[a-z]+(?:'[a-z]+)?|\\d+|[^\\s\\w'-]")
_ONESELF = dict.fromkeys(("i", "me", "we", "us"), "me") | {"our": "my", "ourselves": "myself"}
_LONGEST = 8
_DEGREES = "很好真太超挺最"
_NEGATIONS = "不没"


class Phrase(NamedTuple):
    """A listed phrase for a feeling, and where it is in a query."""

    feeling: str
    start: int
    end: int


def _key(words: list[str]) -> tuple[str, ...]:
    """Stem a phrase for lookup. A lone word must match as written: "pain" is not "painful"."""
    if len(words) == 1:
        return (words[0],)
    return tuple(_ONESELF.get(w) or (stem(w) if len(w) > 3 else w) for w in words)


def _group(word: str) -> str:
    return _ONESELF.get(word, word)[:2]


@cache
def _groups() -> dict[str, list[tuple[str, list[str]]]]:
    """Load the listed phrases, grouped by their first two letters."""
    groups = defaultdict(list)
    for line in _FILE.read_text("utf-8").splitlines():
        feeling, phrase = line.split("\t")
        words = _TOKEN.findall(phrase)
        groups[_group(words[0])].append((feeling, words))
    return dict(groups)


@lru_cache(maxsize=4096)
def _phrases_in_group(group: str) -> dict[tuple[str, ...], str]:
    """Map one group's phrases to feelings. Stemming all groups would slow a command."""
    table = {_key(words): feeling for feeling, words in _groups().get(group, [])}
    forms: dict[tuple[str, ...], str] = {
        (re.sub("(?:ed|ing)$", "", key[0]) + ending,): feeling
        for key, feeling in table.items()
        if len(key) == 1 and len(key[0]) > 7 and key[0].endswith(("ed", "ing"))
        for ending in ("ed", "ing", "ingly")
    }
    for (word, *rest), feeling in table.items():
        if not rest and len(word) > 2 and word.isascii():
            root = re.sub("y$", "i", word).removesuffix("e")
            forms[(root + ("dest" if word in ("sad", "mad") else "est"),)] = feeling
    return forms | table


def _splits_a_word(text: str, start: int, end: int) -> bool:
    """Return whether a phrase takes another word's tail: there is no 气死 in 用力气死撑."""
    if not (start and has_chinese(text[start - 1]) and has_chinese(text[start])):
        return False
    import rjieba

    words = rjieba.tokenize(text, hmm=False)
    return any(a < start < b < end and text[a] not in _DEGREES + _NEGATIONS for _, a, b in words)


def _longest_at(text: str, tokens: list[re.Match[str]], at: int) -> Phrase | None:
    ahead = tokens[at : at + _LONGEST]
    if not ahead:
        return None
    words = [token[0] for token in ahead]
    table = _phrases_in_group(_group(words[0]))
    for size in range(len(words), 0, -1):
        start, end = ahead[0].start(), ahead[size - 1].end()
        feeling = table.get(_key(words[:size]))
        if feeling and not _splits_a_word(text, start, end):
            return Phrase(feeling, start, end)
    return None


def find_phrases(text: str) -> list[Phrase]:
    """Find the longest listed phrases in lower-case `text`, from left to right."""
    tokens = list(_TOKEN.finditer(text))
    found: list[Phrase] = []
    for at, token in enumerate(tokens):
        if found and token.start() < found[-1].end:
            continue
        if phrase := _longest_at(text, tokens, at):
            # 很烦 is listed, but 很烦躁 is 很 and 烦躁.
            after = _longest_at(text, tokens, at + 1) if token[0] in _DEGREES else None
            if after is None or after.end <= phrase.end:
                found.append(phrase)
    return found
