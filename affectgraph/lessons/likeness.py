"""Tell whether two teachings say the same, or oppose each other. No I/O."""

from functools import lru_cache

import numpy as np

from affectgraph.model.teachings import SINGLE_SLOTS, Teaching, directions, wording
from affectgraph.model.text import has_chinese
from affectgraph.understand import stance
from affectgraph.understand.lesson_reader import LessonReader, as_common_rules, pair_features

_LIKELY = 0.5
_RARE = 0.8
_MANY_SIDED = ("job", "birth")  # a trade does not replace an employer, nor an age a birthday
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


def choices_of(teaching: Teaching) -> set[str]:
    """Return the keys under which a teaching can replace one that is far from it in meaning."""
    slot = "home" if teaching.slot == "address" else teaching.slot
    return {slot} if slot else set(cached_stance(teaching.says, teaching.kind).picks)


def opposed(first: Teaching, second: Teaching, reader: LessonReader) -> bool:
    """Return whether two teachings cannot both hold, or the later revises the earlier."""
    old, new = sorted((first, second), key=lambda teaching: teaching.at)
    earlier, later = (cached_stance(t.says, t.kind) for t in (old, new))
    if old.about != new.about:
        return False
    if not (old.slot and new.slot):
        return stance.revises(later, earlier) or stance.opposes(earlier, later)
    if old.at == new.at:
        return False
    shared = [word for word in telling_terms(old.says) & telling_terms(new.says) if len(word) > 1]
    names_it = reader.rarity(shared).max(initial=0) >= _RARE
    cosine = float(np.prod(directions([old, new]), axis=0).sum())
    if old.slot != new.slot:  # a move leaves the old address behind
        is_move = choices_of(old) == choices_of(new) and (later.changes or new.ends)
        return is_move or (new.ends and names_it and cosine >= _AKIN)
    if old.slot in SINGLE_SLOTS:
        is_another_side = old.slot in _MANY_SIDED and not (later.changes or new.ends or old.ends)
        return cosine >= _LIKELY or not is_another_side
    changes = new.ends or old.ends or later.changes
    return (changes and (names_it or cosine >= _AKIN)) or stance.opposes(earlier, later)


def say_the_same(first: Teaching, second: Teaching, reader: LessonReader) -> bool:
    """Return whether two teachings give the very same instruction or fact.

    A wrong yes would hide a lesson and make a count untrue, so a doubt is a no.
    """
    if (first.about, first.ends) != (second.about, second.ends):
        return False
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
    is_alike |= same_choice and cosine >= _TRANSLATED
    wishes = [(one.wanted, one.refused) for one in stances]
    is_alike |= bool(is_well_known) and wishes[0] == wishes[1] and any(wishes[0])
    if first.slot and second.slot:
        return is_alike and not stance.opposes(*stances)
    return is_alike and not (stance.differ_in_scope(*stances) or opposed(first, second, reader))


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))
