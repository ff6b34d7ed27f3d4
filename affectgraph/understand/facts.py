"""Find the facts of someone's life that sentences state, each on its own."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from affectgraph.model.teachings import SOMEONE
from affectgraph.model.text import count_words
from affectgraph.understand.cue_reader import CueReader, Cues, may_tell
from affectgraph.understand.cues import is_question, people_in, person_in
from affectgraph.understand.patterns import pattern
from affectgraph.understand.wording import RUN_UP, speaks_of_oneself

_CLAUSE_BREAK = re.compile(
    r"(?<=[,，;；])(?!\d)|(?=\b(?:because|so|since|but|and (?:i|my|we))\b)", re.IGNORECASE
)
_AND = re.compile(r"(?= and )")
_CONDITION = pattern("condition")
_LIKELY = 0.6
_SURE_ALONE = 0.9  # for a clause whose whole sentence shows no fact
_AFTERTHOUGHT = 3  # words
_PLACES = {"home", "address"}


class Stated(NamedTuple):
    """A fact's words, and the fields of a `Teaching` that say what it holds."""

    text: str
    chance: float
    slot: str = ""
    about: str = ""
    ends: bool = False


def clauses_of(sentence: str) -> list[str]:
    """Split a sentence into clauses, which keep every character."""
    return [clause for clause in _CLAUSE_BREAK.split(sentence) if clause.strip()]


def is_conditional(clause: str) -> bool:
    """Return whether a clause begins by saying when or where something holds."""
    return bool(_CONDITION.match(clause))


def bare(clause: str) -> str:
    """Strip a clause of what joins it to its neighbours."""
    return RUN_UP.sub("", clause.strip().removeprefix("because ")).strip(" ,，;；")


def stated_by(cues: Cues) -> Stated:
    """Return the likeliest fact of a text. It has no slot unless that is likely."""
    chance, slot = max((chance, slot) for slot, chance in cues.slots("is").items())
    if chance < _LIKELY:
        return Stated(cues.text, chance)
    about = next(iter(people_in(cues.text)), SOMEONE) if cues.says("other") else ""
    return Stated(cues.text, round(chance, 3), slot, about, cues.says("ended"))


def facts_in(sentences: Sequence[str], reader: CueReader) -> dict[str, list[Stated]]:
    """Map the sentences that may state facts to those."""
    parts = {sentence: [sentence, *map(bare, clauses_of(sentence))] for sentence in sentences}
    likely = [one for one, own in parts.items() if any(may_tell(part, "user") for part in own)]
    return {
        one.text: _split(one, reader)
        for one in reader.read(likely)
        if not one.says("work") or stated_by(one).slot
    }


def _read_clauses(whole: Cues, reader: CueReader) -> Iterator[tuple[str, Stated]]:
    """Yield each clause with its fact. One that fills two slots is split at "and"."""
    clauses = clauses_of(whole.text)
    read = reader.read([bare(one) or one for one in clauses]) if len(clauses) > 1 else [whole]
    for clause, cues in zip(clauses, read, strict=False):
        halves = _AND.split(clause) if sum(c >= 0.5 for c in cues.slots("is").values()) > 1 else []
        facts = list(map(stated_by, reader.read([bare(one) or one for one in halves])))
        is_apart = len(facts) > 1 and all(one.slot and not one.about for one in facts)
        yield from zip(halves, facts, strict=True) if is_apart else [(clause, stated_by(cues))]


def _split(cues: Cues, reader: CueReader) -> list[Stated]:
    """Give each fact of a sentence its own clauses. A short afterthought stays with its fact."""
    whole = stated_by(cues)
    if not whole.slot and is_conditional(whole.text):
        return []
    pieces: list[Stated] = []
    last, is_in_passing, person = None, False, ""
    for clause, own in _read_clauses(cues, reader):
        if own.chance < _SURE_ALONE and not cues.says(f"is:{own.slot}"):
            own = Stated(clause, own.chance)
        if people_in(clause) or speaks_of_oneself(clause):
            person = own.about if own.slot else person_in(clause)
        else:  # a clause with no subject goes on about whoever came before
            person = person or own.about
            own = own._replace(about=person if own.about in ("", SOMEONE) else own.about)
        is_same = (
            last and own.about == last.about and {own.slot, last.slot} in ({last.slot}, _PLACES)
        )
        is_afterthought = (
            not (own.slot or is_in_passing or is_question(clause))
            and count_words(clause) <= _AFTERTHOUGHT
        )
        if last and (is_same or is_afterthought):
            ends = last.ends and (own.ends or not own.slot)
            last = pieces[-1] = last._replace(text=last.text + clause, ends=ends)
        elif last := own._replace(text=clause) if own.slot else None:
            pieces.append(last)
        else:
            is_in_passing |= count_words(clause) > _AFTERTHOUGHT
    if whole.slot and (not pieces or pieces[0].text == whole.text):
        return [whole]
    return [piece._replace(text=bare(piece.text)) for piece in pieces]
