"""Tell whether two teachings say the same, or oppose each other. No I/O."""

from collections.abc import Sequence
from functools import lru_cache

from affectgraph.model.scenarios import Array, unpack
from affectgraph.model.teachings import Teaching, wording
from affectgraph.model.text import has_chinese
from affectgraph.understand import stance
from affectgraph.understand.lesson_reader import LessonReader, as_common_rules, pair_features

_LIKELY = 0.5
# Cosines.
RELATED = 0.3
_AKIN = 0.6
_TRANSLATED = 0.7
_REWORDED = 0.85
_SYNONYMS = 0.9


@lru_cache(maxsize=20_000)
def cached_stance(text: str, kind: str) -> stance.Stance:
    """Return a sentence's stance. Each new teaching rebuilds the index, so it is cached."""
    return stance.stance_of(text, rule=kind == "rule")


@lru_cache(maxsize=20_000)
def telling_terms(text: str) -> frozenset[str]:
    """Return a sentence's terms, without those that any rule might have."""
    return stance.rule_terms(text)


def directions(teachings: Sequence[Teaching]) -> Array:
    """Return the teachings' unit vectors, as rows."""
    width = len(teachings[0].vector) if teachings else 1
    return unpack(b"".join(teaching.vector for teaching in teachings), width)


def opposed(first: Teaching, second: Teaching) -> bool:
    """Return whether two teachings cannot both be followed, or the later revises the earlier."""
    earlier, later = (
        cached_stance(t.says, t.kind) for t in sorted((first, second), key=lambda t: t.at)
    )
    return stance.revises(later, earlier) or stance.opposes(earlier, later)


def say_the_same(first: Teaching, second: Teaching, reader: LessonReader) -> bool:
    """Return whether two teachings give the very same instruction or fact.

    A wrong yes would hide a lesson and make a count untrue, so a doubt is a no.
    """
    if wording(first.says) == wording(second.says):
        return True
    if first.kind != second.kind or bool(first.until) != bool(second.until):
        return False
    vectors = directions([first, second])
    cosine = float(vectors[0] @ vectors[1])
    if first.worded and second.worded and cosine < _REWORDED:
        return False  # a note would have said that it repeats the other
    one, other = telling_terms(first.says), telling_terms(second.says)
    translated = has_chinese(first.says) != has_chinese(second.says)
    akin = as_common_rules(vectors, reader.weights["common"])
    features = pair_features(cosine, float(akin[0] @ akin[1]), one, other, translated=translated)
    chance = reader.same_instruction(features)
    # Two clear wordings of a well-known rule need less likeness, or in two languages none.
    are_clear = first.kind == "rule" and min(first.clarity, second.clarity) >= _LIKELY
    is_well_known = are_clear and akin[0] @ akin[1] >= _AKIN
    is_alike = chance >= (_LIKELY if is_well_known else reader.thresholds.same)
    if translated:
        is_alike = cosine >= _REWORDED or is_well_known
    elif first.kind == "fact":  # peanuts are not prawns
        stems = [{w[:6] if w.isalpha() else w for w in words} for words in (one, other)]
        is_alike = cosine >= RELATED and stems[0] == stems[1]
    elif min(len(one - other), len(other - one)) > 0 and len(one ^ other) <= len(one & other) + 1:
        is_alike = cosine >= _SYNONYMS and not any(map(_has_digit, one ^ other))  # a word differs
    if not (is_alike or cosine >= RELATED):
        return False
    stances = cached_stance(first.says, first.kind), cached_stance(second.says, second.kind)
    same_choice = stance.picks_alike(*stances)
    if all(one.picks for one in stances) and not same_choice:
        return False
    is_alike |= same_choice and (first.kind == "fact" or cosine >= _TRANSLATED)
    wishes = [(one.wanted, one.refused) for one in stances]
    is_alike |= bool(is_well_known) and wishes[0] == wishes[1] and any(wishes[0])
    return is_alike and not (stance.differ_in_scope(*stances) or opposed(first, second))


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))
