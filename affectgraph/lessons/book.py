"""Fold a user's teachings into lessons: join what says the same, and find the rivals. No I/O."""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from affectgraph.lessons.entry import Entry, parsed, plainness
from affectgraph.model.scenarios import Array, in_project, unpack
from affectgraph.model.teachings import LessonNote, Teaching, wording
from affectgraph.model.text import has_chinese
from affectgraph.understand import stance

_MOST_UNSURE, _TRIED = 3000, 4
_LEAST_COMMON, _COMMON_SPREAD = 0.45, 0.05
_TRANSLATED, _REWORDED, _SYNONYMS = 0.7, 0.85, 0.9
_DOUBT = 0.12  # how much more alike a sentence must be that is surely no lesson by itself
_WORD_BUCKETS, _BLOCK = 1024, 256
_RELATED, _FAIRLY_SURE = 0.35, 0.4


class Dials(NamedTuple):
    """What `training/train_dials.py` tunes.

    Teachings at least `alike` are one lesson. It is listed from the strength `listed`, and briefed
    from `briefed`, less `relevance` times how near it is to the request.
    """

    alike: float
    listed: float
    briefed: float
    relevance: float


class Book:
    """A user's lessons. `teachings` come oldest first. `common` holds rules that many give."""

    def __init__(
        self,
        teachings: Sequence[Teaching],
        notes: Sequence[LessonNote],
        common: Array,
        dials: Dials,
    ) -> None:
        self._common, self.dials, noted = common, dials, {note.id: note for note in notes}
        notes_of = {t.id: noted.get(wording(t.text)) for t in teachings} if noted else {}
        kept = [
            t
            for age, t in enumerate(reversed(teachings))
            if age < _MOST_UNSURE or t.chance >= 0.5
            if not ((note := notes_of.get(t.id)) and note.dropped_at and t.at <= note.dropped_at)
        ]
        kept, reworded = _apart_from_reworded(kept)
        kept.sort(key=plainness, reverse=True)
        holding = Counter(word for t in kept for word in parsed(t.text, t.kind)[1])
        self._rarity = {w: math.log((len(kept) + 30) / (n + 1)) for w, n in holding.items()}
        self._unheard = math.log(len(kept) + 30)
        joined = self._joined(kept)
        for entry in joined:
            entry.teachings += [old for t in entry.teachings for old in reworded.get(t.id, ())]
        self.entries = [entry for entry in joined if entry.strength >= dials.listed]
        for entry in self.entries:
            entry.teachings.sort(key=lambda t: (t.at, t.id))
            marks = filter(None, (notes_of.get(t.id) for t in entry.teachings))
            entry.briefed_at = min(filter(None, (n.briefed_at for n in marks)), default=None)
        self._faces = self._places([entry.face for entry in self.entries])
        self._find_rivals()
        self.in_force = lru_cache(maxsize=16)(self._in_force)

    def place(self, vector: Array, words: frozenset[str]) -> Array:
        """The product of two places is their likeness in meaning, words and kind of rule."""
        odds = np.exp((self._common @ vector - _LEAST_COMMON) / _COMMON_SPREAD)
        as_common = np.sqrt(0.25 * odds / (1 + odds.sum()))
        bag = np.zeros(_WORD_BUCKETS, np.float32)
        for word in words:
            bag[zlib.crc32(word.encode()) % _WORD_BUCKETS] += self._rarity.get(word, self._unheard)
        bag /= max(float(np.linalg.norm(bag)), 1e-9)
        return np.concatenate([vector, bag, as_common]) * np.float32(0.5**0.5)

    def _places(self, teachings: Sequence[Teaching]) -> Array:
        return np.array(
            [
                self.place(unpack(t.vector, len(t.vector))[0], parsed(t.text, t.kind)[1])
                for t in teachings
            ]
        )

    def _joined(self, teachings: Sequence[Teaching]) -> list[Entry]:
        """The clearest come first. Each must be like the face of its lesson, and like the rest."""
        places, entries = self._places(teachings), list[Entry]()
        homes, faces = np.zeros(len(teachings), np.intp), list[int]()
        for number, likeness in enumerate(_rows(places)):
            new, sums = Entry(teachings[number]), np.bincount(homes[:number], likeness[:number])
            means = sums / np.maximum(np.bincount(homes[:number]), 1)
            means = np.minimum(means, likeness[faces])
            least = self.dials.alike + _DOUBT * (1 - new.face.chance)
            near = sorted(np.flatnonzero(means >= least), key=lambda i: -means[i])[:_TRIED]
            home = next(
                (i for i in near if self._may_join(new, entries[i], means[i])), len(entries)
            )
            if home < len(entries):
                entries[home].teachings.append(new.face)
            else:
                entries.append(new)
                faces.append(number)
            homes[number] = home
        for home, entry in enumerate(entries):  # anew, as what it cached is of its face alone
            face = entry.face
            if len(entry.teachings) > 2:
                own = places[homes == home]
                central = own @ own.mean(axis=0)
                worth = [plainness(t) * c for t, c in zip(entry.teachings, central, strict=True)]
                face = entry.teachings[int(np.argmax(worth))]
            entries[home] = Entry(face, entry.teachings)
        return entries

    def _may_join(self, new: Entry, entry: Entry, likeness: float) -> bool:
        """A wrong join hides a lesson, so a sentence that could stand alone needs more proof."""
        one, other = new.face, entry.face
        # A join across projects makes the lesson general, and so carries it into every prompt.
        doubtful = one.chance < _FAIRLY_SURE or likeness < self.dials.alike + _DOUBT
        if one.by == "model" and not in_project(entry.face.project, one.project):
            return False
        if one.by == other.by == "model" and one.project != other.project:
            return False
        if one.project != other.project and (doubtful or "project" in (one.subject, other.subject)):
            return False
        if wording(one.text) == wording(other.text):
            return True
        if one.kind != other.kind or _differ(new, entry) or _differ(entry, new):
            return False
        vectors = unpack(one.vector + other.vector, len(one.vector))
        alike, nearest = float(vectors[0] @ vectors[1]), (vectors @ self._common.T).argmax(axis=1)
        akin, shared = nearest[0] == nearest[1], new.words & entry.words
        minor = not new.is_sure and one.project == other.project
        if has_chinese(one.text) != has_chinese(other.text):
            loosely = one.kind == "rule" and (akin or shared or minor)
            return bool(loosely or alike >= (_TRANSLATED if one.kind == "rule" else _REWORDED))
        if one.kind == "fact":  # peanuts are not prawns
            stems = [{w[:6] if w.isalpha() else w for w in side.words} for side in (new, entry)]
            return stems[0] == stems[1] or stance.picks_alike(new.stance, entry.stance)
        if minor or (new.stance[:2] == entry.stance[:2] and any(new.stance[:2])):
            return True
        own, others = len(new.words - shared), len(entry.words - shared)
        if one.is_outright and other.is_outright:
            return False
        if own and others and max(own, others) <= len(shared):  # one frame, with other words in it
            return alike >= _SYNONYMS
        akin = akin and (vectors @ self._common.T).max(axis=1).mean() >= _LEAST_COMMON
        return bool(akin or alike >= _REWORDED or not (own and others))

    def _find_rivals(self) -> None:
        picking: dict[str, list[int]] = defaultdict(list)
        for number, likeness in enumerate(_rows(self._faces)):
            entry = self.entries[number]
            nearest = np.argsort(-likeness[:number])[: 2 * _TRIED].tolist()
            near = {i for i in nearest if likeness[i] >= _RELATED}
            for slot in entry.stance.picks:
                near.update(picking[slot])
                picking[slot].append(number)
            for other in (self.entries[i] for i in sorted(near)):
                earlier, later = sorted((entry, other), key=lambda e: e.teachings[-1].at)
                revises = stance.revises(later.stance, earlier.stance)
                if later.face.chance >= _FAIRLY_SURE and (revises or later.opposes(earlier)):
                    entry.rivals.append(other)
                    other.rivals.append(entry)

    def standing(self) -> list[Entry]:
        """Those that hold in at least one place where they were given."""
        return [e for e in self.entries if not all(map(e.is_replaced, e.projects))]

    def _in_force(self, project: str | None, *, shared: bool = False) -> list[Entry]:
        """The general ones and the project's own. With `shared`, those of other projects too."""
        return [
            entry
            for entry in (self.standing() if shared else self.entries)
            if (shared or in_project(entry.project, project)) and not entry.is_replaced(project)
        ]

    def nearness(self, vector: Array, words: frozenset[str]) -> dict[Entry, float]:
        likeness = self._faces @ self.place(vector, words) if self.entries else np.zeros(0)
        return dict(zip(self.entries, likeness.tolist(), strict=True))


def _apart_from_reworded(
    teachings: list[Teaching],
) -> tuple[list[Teaching], dict[str, list[Teaching]]]:
    """What an edit rewords is no lesson of its own. It is the edit's evidence, in its project."""
    edits = {old: t for t in reversed(teachings) for old in t.rewords}
    rest, reworded = [], defaultdict(list)
    for t in teachings:
        edit = edits.get(wording(t.text)) if edits and not t.is_outright else None
        if edit and t.at <= edit.at:
            reworded[edit.id].append(t.model_copy(update={"project": edit.project}))
        else:
            rest.append(t)
    return rest, reworded


def _differ(one: Entry, other: Entry) -> bool:
    apart = one.is_sure and other.is_sure and stance.hold_apart(one.stance, other.stance)
    if one.stance.picks and other.stance.picks and not stance.picks_alike(one.stance, other.stance):
        return True
    return apart or one.opposes(other) or stance.revises(one.stance, other.stance)


def _rows(places: Array) -> Iterator[Array]:
    """The likeness of each to all before it, and to a few after."""
    for start in range(0, len(places), _BLOCK):
        yield from places[start : start + _BLOCK] @ places[: start + _BLOCK].T
