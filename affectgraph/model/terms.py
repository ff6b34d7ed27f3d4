"""Keywords: English stems, and Chinese characters and their pairs.

A term holds only letters and digits, so it is never syntax to Lucene.
"""

import re
import threading
import unicodedata
from functools import lru_cache

from snowballstemmer.english_stemmer import EnglishStemmer

HAN = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_RUN = re.compile(f"[{HAN}]+|[^\\W_{HAN}]+")
_IS_HAN = re.compile(f"[{HAN}]")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_LONGEST = 40

STOP_WORDS = frozenset(
    """a about after again all also am an and any are aren as at be because been before being both
    but by can could couldn d did didn do does doesn doing don during each for from had has have
    having he her here hers him his how i if in into is isn it its just ll m me more most my no nor
    not now of on once only or other our over re s she should so some such t than that the their
    them then there these they this those through to too until us ve very was wasn we were what
    when where which while who whom why will with would you your""".split()  # noqa: SIM905
)
STOP_CHARACTERS = frozenset("的了吗呢吧啊呀我你他她它们这那是在和与就都也把被让给得着过个")

_stemmer = EnglishStemmer()
_stemming = threading.Lock()


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(word))


def has_chinese(text: str) -> bool:
    return bool(_IS_HAN.search(text))


def count_words(text: str) -> int:
    """Two Chinese characters count as a word."""
    return sum((len(run) + 1) // 2 if has_chinese(run) else 1 for run in _RUN.findall(text))


def terms(text: str) -> list[str]:
    """In order, with repeats. `parseToken` gives itself, `parse` and `token`."""
    found: list[str] = []
    for run in _RUN.findall(unicodedata.normalize("NFKC", text)):
        if _IS_HAN.match(run):
            for i, character in enumerate(run):
                if character not in STOP_CHARACTERS:
                    found.append(character)
                pair = run[i : i + 2]
                if len(pair) == 2 and "的" not in pair and not STOP_CHARACTERS.issuperset(pair):
                    found.append(pair)
        elif len(run) <= _LONGEST:
            parts = [run]
            if run.isascii() and not (run.islower() or run.istitle() or run.isupper()):
                parts += [part for part in _HUMP.findall(run) if part != run]
            found += (stem(word) for word in map(str.lower, parts) if word not in STOP_WORDS)
    return found


# Words by which a proposition names its subject and its source.
_FRAMING = frozenset(
    terms(
        "user person said says told mentioned named called name like seem appear may might maybe "
        "probably feel currently one present longer 用户 对方 说 提到 名叫 可能 似乎 现在 有"
    )
)
_FILLER = frozenset(
    terms("really honestly thanks thank yeah yes ok okay well anyway please 真 谢谢 嗯 好")
)
# Words that do not tell one piece of work from another.
GENERIC = frozenset(
    terms(
        "look take check see help fix make use get got go want need like think know try work thing "
        "something anything code file change issue problem error please let one way right sure "
        "good "
        "current state start first understand read run following implement plan continue tell give "
        "show still seem maybe new bit morning hello thanks relevant examine explore investigate "
        "branch feedback comment ok yes really done lot today 一下 问题 看看 这个 什么 怎么 继续"
    )
)


def substance(text: str) -> set[str]:
    """Return the terms that carry a text's meaning."""
    return set(terms(text)) - _FRAMING - _FILLER


def words_of(text: str) -> set[str]:
    """Return `substance` without lone Chinese characters, unless there is nothing else."""
    found = substance(text)
    return {term for term in found if len(term) > 1 or not has_chinese(term)} or found
