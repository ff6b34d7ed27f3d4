"""Fold a user's teachings into lessons: join what says the same, and weigh it. No I/O."""

import math
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from affectgraph.affect.cues import cue, sensitivity_of
from affectgraph.lessons import stance
from affectgraph.lessons.wording import tidy
from affectgraph.model.lessons import Lesson
from affectgraph.model.recall import Evidence
from affectgraph.model.scenarios import in_project
from affectgraph.model.segments import Array, unpack
from affectgraph.model.teachings import LessonNote, Teaching, wording
from affectgraph.model.terms import count_words, has_chinese

HALF_LIFE_DAYS, _LASTING_SHARE = 90, 0.4
_MOST_UNSURE = 3000
_LEAST_COMMON, _COMMON_SPREAD = 0.45, 0.05
_TRANSLATED, _REWORDED = 0.7, 0.85
_DOUBT = 0.12  # how much more alike a sentence must be that is surely no lesson by itself
_WORD_BUCKETS, _BLOCK = 1024, 256
_RELATED, _FAIRLY_SURE, _SURE = 0.35, 0.3, 0.6
_OF_ONESELF = cue(r"i|i'm|my|me|mine", "我(?![们們])")
_POINTS_AWAY = cue(
    r"it|this|that|these|those|them|they|here|there|either|the (?:latter|former|other|same)|\d+",
    "[这這那][个個些里裡样樣]|它|[刚剛]才",
)
_BROKEN_OFF = re.compile(
    r"^(?:not|instead of|rather than|or|because)\b|^而不是|^因[为為]|[?？:：]$", re.IGNORECASE
)


class Dials(NamedTuple):
    """What `training/train_lessons.py` tunes.

    Teachings at least `alike` are one lesson. It is listed from the strength `listed`, and briefed
    from `briefed`, less `relevance` times how near it is to the request.
    """

    alike: float
    listed: float
    briefed: float
    relevance: float


@lru_cache(maxsize=20_000)
def _read(text: str, kind: str) -> tuple[stance.Stance, frozenset[str]]:
    return stance.stance_of(text, rule=kind == "rule"), stance.content(text)


def _plainness(teaching: Teaching) -> float:
    """How well it would stand for its lesson."""
    text = teaching.text
    vague = (
        len(_POINTS_AWAY.findall(text))
        + max(0, len(text) / 100 - 1)
        + 2 * bool(_BROKEN_OFF.search(text))
    )
    vague += stance.is_complaint(text) + (count_words(text) < 3) / 2
    return 9 * (teaching.by == "call") + math.sqrt(teaching.chance * teaching.clarity) * math.pow(
        0.75, vague
    )


class Entry:
    """One lesson. Its `face` is the clearest teaching, and its `rivals` say otherwise."""

    def __init__(self, face: Teaching) -> None:
        self.face, self.teachings = face, [face]
        self.stance, self.words = _read(face.text, face.kind)
        self.rivals: list[Entry] = []
        self.briefed_at: datetime | None = None

    @cached_property
    def text(self) -> str:
        return self.face.text if self.face.by == "call" else tidy(self.face.text)

    @cached_property
    def projects(self) -> set[str | None]:
        """A doubtful teaching must not carry a lesson into other projects."""
        return {
            t.project for t in self.teachings if t.chance >= min(self.face.chance, _FAIRLY_SURE)
        }

    @cached_property
    def is_sure(self) -> bool:
        return self.face.by != "words" or _plainness(self.face) >= _SURE

    def known_by(self, now: datetime) -> bool:
        """A call of `teach` has no time of its own but the clock's, so it holds at any time."""
        return self.face.by == "call" or self.teachings[0].at <= now

    @cached_property
    def project(self) -> str | None:
        """What was given in two projects is general."""
        return self.face.project if len(self.projects) == 1 else None

    @cached_property
    def strength(self) -> float:
        """About 1 for each conversation in which it was surely given, and more if that hurt."""
        each = defaultdict(list)
        for t in self.teachings:
            each[t.scenario_id].append(
                t.chance * (1 + 0.3 * t.corrected + t.cost + (t.by == "call"))
            )
        given = sum(max(shares) + 0.5 * (sum(shares) - max(shares)) for shares in each.values())
        clear = 1 if self.face.by != "words" else min(1.0, 0.25 + _plainness(self.face))
        return float(given * clear)

    def weight(self, now: datetime) -> float:
        days = max(0.0, (now - self.teachings[-1].at).total_seconds() / 86_400)
        fades = self.face.kind == "rule" and self.face.by != "call"
        kept = _LASTING_SHARE + (1 - _LASTING_SHARE) * 0.5 ** (fades * days / HALF_LIFE_DAYS)
        in_passing = self.face.kind == "fact" and self.face.by == "words"  # it cost them little
        return float(self.strength * kept * (0.5 if in_passing else 1))

    def opposes(self, other: "Entry") -> bool:
        return stance.picks_otherwise(self.stance, other.stance) or stance.contradicts(
            self.stance, other.stance
        )

    def _last_word(self, project: str | None) -> tuple[bool, datetime]:
        """What was said in a project, or in none, outranks what was said elsewhere."""
        return max((in_project(t.project, project), t.at) for t in self.teachings)

    def yields_to(self, rival: "Entry", project: str | None) -> bool:
        in_force = in_project(rival.project, project)
        return in_force and rival._last_word(project) > self._last_word(project)

    def is_replaced(self, project: str | None) -> bool:
        return any(self.yields_to(rival, project) for rival in self.rivals)

    @cached_property
    def _lesson(self) -> Lesson:
        face, given = self.face, self.teachings
        about_them = face.kind == "fact" and _OF_ONESELF.search(face.text)
        private = "name" in self.stance.picks or sensitivity_of(face.text) != "low"
        return Lesson(
            id=given[0].id,
            text=self.text,
            kind=face.kind,
            project=self.project,
            evidence=[
                Evidence(
                    scenario_id=t.scenario_id,
                    event_id=t.event_id,
                    at=t.at,
                    role="user",
                    quote=t.text,
                )
                for t in {(t.scenario_id, t.event_id): t for t in given}.values()
                if t.scenario_id
            ],
            weight=0,
            conversations=len({t.scenario_id for t in given} - {None}),
            corrections=len({t.event_id for t in given if t.corrected}),
            first_at=given[0].at,
            last_at=given[-1].at,
            personal=bool(face.subject not in ("", "project") or about_them or private),
            taught=face.by == "call",
            briefed_at=self.briefed_at,
            replaces=[r.text for r in self.rivals if any(r.yields_to(self, p) for p in r.projects)],
        )

    def lesson(self, now: datetime) -> Lesson:
        return self._lesson.model_copy(update={"weight": round(self.weight(now), 3)})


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
        kept.sort(key=_plainness, reverse=True)
        holding = Counter(word for t in kept for word in _read(t.text, t.kind)[1])
        self._rarity = {w: math.log((len(kept) + 30) / (n + 1)) for w, n in holding.items()}
        self._unheard = math.log(len(kept) + 30)
        self.entries = [entry for entry in self._joined(kept) if entry.strength >= dials.listed]
        for entry in self.entries:
            entry.teachings.sort(key=lambda t: (t.at, t.id))
            marks = filter(None, (notes_of.get(t.id) for t in entry.teachings))
            entry.briefed_at = min(filter(None, (n.briefed_at for n in marks)), default=None)
        self._faces = self._places([entry.face for entry in self.entries])
        self._find_rivals()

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
                self.place(unpack(t.vector, len(t.vector))[0], _read(t.text, t.kind)[1])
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
            near = sorted(np.flatnonzero(means >= least), key=lambda i: -means[i])
            home = next((i for i in near if self._may_join(new, entries[i])), len(entries))
            if home < len(entries):
                entries[home].teachings.append(new.face)
            else:
                entries.append(new)
                faces.append(number)
            homes[number] = home
        return entries

    def _may_join(self, new: Entry, entry: Entry) -> bool:
        """A wrong join hides a lesson, so a sentence that could stand alone needs more proof."""
        one, other = new.face, entry.face
        if "project" in (one.subject, other.subject) and one.project != other.project:
            return False
        if wording(one.text) == wording(other.text):
            return True
        revised = stance.revises(new.stance, entry.stance) or stance.revises(
            entry.stance, new.stance
        )
        if one.kind != other.kind or new.opposes(entry) or revised:
            return False
        vectors = unpack(one.vector + other.vector, len(one.vector))
        alike, nearest = float(vectors[0] @ vectors[1]), (vectors @ self._common.T).argmax(axis=1)
        own, others = new.words - entry.words, entry.words - new.words
        if has_chinese(one.text) != has_chinese(other.text):
            one_rule = one.kind == "rule" and (
                nearest[0] == nearest[1] or not new.is_sure or new.words & entry.words
            )
            return bool(one_rule or alike >= (_TRANSLATED if one.kind == "rule" else _REWORDED))
        if not (own and others):
            return True
        if one.kind == "fact":  # peanuts are not prawns
            return False
        swapped = len(own) == len(others) == 1 and new.words & entry.words
        swapped = swapped and new.stance[:2] != entry.stance[:2]  # not merely in a "before ..."
        if one.by == other.by == "call":
            return bool(nearest[0] == nearest[1] and len(new.words & entry.words) < len(own))
        return bool(
            alike >= _REWORDED or not new.is_sure or (nearest[0] == nearest[1] and not swapped)
        )

    def _find_rivals(self) -> None:
        picking: dict[str, list[int]] = defaultdict(list)
        for number, likeness in enumerate(_rows(self._faces)):
            entry = self.entries[number]
            near = set(np.flatnonzero(likeness[:number] >= _RELATED).tolist())
            for slot in entry.stance.picks:
                near.update(picking[slot])
                picking[slot].append(number)
            for other in (self.entries[i] for i in sorted(near)):
                earlier, later = sorted((entry, other), key=lambda e: e.teachings[-1].at)
                if later.opposes(earlier) or stance.revises(later.stance, earlier.stance):
                    entry.rivals.append(other)
                    other.rivals.append(entry)

    def standing(self) -> list[Entry]:
        """Those that hold in at least one place where they were given."""
        return [e for e in self.entries if not all(map(e.is_replaced, e.projects))]

    def in_force(self, project: str | None, *, shared: bool = False) -> list[Entry]:
        """The general ones and the project's own. With `shared`, those of other projects too."""
        return [
            entry
            for entry in (self.standing() if shared else self.entries)
            if (shared or in_project(entry.project, project)) and not entry.is_replaced(project)
        ]

    def nearness(self, vector: Array, words: frozenset[str]) -> dict[Entry, float]:
        likeness = self._faces @ self.place(vector, words) if self.entries else np.zeros(0)
        return dict(zip(self.entries, likeness.tolist(), strict=True))


def _rows(places: Array) -> Iterator[Array]:
    """The likeness of each to all before it, and to a few after."""
    for start in range(0, len(places), _BLOCK):
        yield from places[start : start + _BLOCK] @ places[: start + _BLOCK].T
