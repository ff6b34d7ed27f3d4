"""Cluster a user's teachings into lessons, find conflicts, and choose for a request. No I/O."""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from affectgraph.model.lessons import Lesson
from affectgraph.model.recall import Evidence
from affectgraph.model.scenarios import Array, in_project, unpack
from affectgraph.model.teachings import LEAST_CHANCE, SUBJECTS, LessonNote, Teaching, wording
from affectgraph.model.text import has_chinese, words_of
from affectgraph.understand import stance
from affectgraph.understand.cues import sensitivity_of
from affectgraph.understand.wording import speaks_of_oneself, tells_own_state, tidy, vagueness

_MOST_UNSURE, _TRIED = 3000, 4
_LEAST_COMMON, _COMMON_SPREAD = 0.45, 0.05
_TRANSLATED, _REWORDED, _SYNONYMS = 0.7, 0.85, 0.9
_DOUBT = 0.12  # how much more alike a sentence must be that is surely no lesson by itself
_WORD_BUCKETS, _BLOCK = 1024, 256
_RELATED, _UNRELATED = 0.35, 0.1
_SURE, _FAIRLY_SURE, _MODELS_SHARE = 0.6, 0.4, 0.3
_HALF_LIFE_DAYS, _LASTING_SHARE = 90, 0.4
_FACT_NEARNESS, _FACT_NEED, _FACT_WORTH, _MOST_FACTS = 0.25, 0.15, 1.2, 5
_BEARS_ON = {"health": ("food", "transport", "leisure"), "faith": ("food",)}


class Thresholds(NamedTuple):
    """What `training/train_thresholds.py` tunes.

    Teachings at least `alike` are one lesson. It is listed from the strength `listed`, and briefed
    from `briefed`, less `relevance` times how near it is to the request.
    """

    alike: float
    listed: float
    briefed: float
    relevance: float


@lru_cache(maxsize=20_000)
def _parsed(text: str, kind: str) -> tuple[stance.Stance, frozenset[str]]:
    """Return a sentence's stance and telling words. Cached, as each teaching rebuilds the index."""
    return stance.stance_of(text, rule=kind == "rule"), stance.rule_terms(text)


def _quality(teaching: Teaching) -> float:
    """Score how well a teaching would represent its lesson."""
    if teaching.by == "model":
        return 0
    score = math.sqrt(teaching.chance * teaching.clarity) * math.pow(0.75, vagueness(teaching.text))
    return score + 9 if teaching.by == "call" else score


class Entry:
    """One lesson: its teachings, a clear and typical one of them, and the conflicting lessons."""

    def __init__(self, representative: Teaching, teachings: Sequence[Teaching]) -> None:
        self.representative = representative
        self.teachings = list(teachings)
        self.kind = representative.kind
        self.by = representative.by
        self.by_model = representative.by == "model"
        self.is_outright = representative.is_outright
        self.stance, self.words = _parsed(representative.text, representative.kind)
        self.conflicts: list[Entry] = []
        self.briefed_at: datetime | None = None

    @cached_property
    def text(self) -> str:
        """Return the lesson's sentence, tidied unless a call gave it."""
        return self.representative.text if self.is_outright else tidy(self.representative.text)

    @cached_property
    def wording(self) -> str:
        """Return the hash under which notes on this lesson are stored."""
        return wording(self.representative.text)

    @cached_property
    def _vouched(self) -> list[Teaching]:
        """List the teachings that count. A model neither widens nor renews what the user said."""
        return [t for t in self.teachings if (t.by == "model") == self.by_model]

    @cached_property
    def projects(self) -> set[str | None]:
        """Return the projects in which the lesson was given."""
        return {teaching.project for teaching in self._vouched}

    @cached_property
    def project(self) -> str | None:
        """Return the lesson's project. One that was given in two is general."""
        return self.representative.project if len(self.projects) == 1 else None

    @cached_property
    def is_sure(self) -> bool:
        """Return whether it is surely a lesson, even if it was given only once."""
        backed = len(self._vouched) < len(self.teachings)
        return self.by != "words" or backed or _quality(self.representative) >= _SURE

    @cached_property
    def strength(self) -> float:
        """Return about 1 for each conversation that surely gave it, and more if that hurt."""
        if self.by_model:
            return _MODELS_SHARE
        each = defaultdict(list)
        for t in self.teachings:
            sure = max(0.0, t.chance - LEAST_CHANCE) / (1 - LEAST_CHANCE)
            worth = (1.3 if t.corrected else 1) + t.cost + (1 if t.by == "call" else 0)
            each[t.scenario_id].append(sure * worth)
        given = sum(max(shares) + 0.5 * (sum(shares) - max(shares)) for shares in each.values())
        clear = min(1.0, 0.25 + _quality(self.representative)) if self.by == "words" else 1
        return float(given * clear)

    def weight(self, now: datetime) -> float:
        """Return the strength after fading. Only a rule that no call gave fades."""
        if self.kind == "fact" and self.by == "words":
            return self.strength / 2  # said in passing, it cost them little
        if self.kind == "fact" or self.by == "call":
            return self.strength
        days = max(0.0, (now - self.teachings[-1].at).total_seconds() / 86_400)
        kept = _LASTING_SHARE + (1 - _LASTING_SHARE) * 0.5 ** (days / _HALF_LIFE_DAYS)
        return float(self.strength * kept)

    def opposes(self, other: "Entry") -> bool:
        """Return whether the two lessons cannot both be followed."""
        both = self.stance, other.stance
        if stance.differ_in_scope(*both):
            return False
        return stance.picks_otherwise(*both) or stance.contradicts(*both)

    def _authority(self, project: str | None) -> tuple[bool, bool, datetime]:
        """Rank a lesson: the user's over a model's, then one said here, then the latest."""
        return max((not self.by_model, in_project(t.project, project), t.at) for t in self._vouched)

    def _yields_to(self, other: "Entry", project: str | None) -> bool:
        in_force = in_project(other.project, project)
        return in_force and other._authority(project) > self._authority(project)

    def is_replaced(self, project: str | None) -> bool:
        """Return whether a conflicting lesson outranks this one in a project."""
        return any(self._yields_to(other, project) for other in self.conflicts)

    @cached_property
    def _lesson(self) -> Lesson:
        given = self.teachings
        text = self.representative.text
        is_personal = (
            self.representative.subject not in ("", "project")
            or (speaks_of_oneself(text) if self.kind == "fact" else tells_own_state(text))
            or self.stance.picks.keys() & {"name", "home", "job", "age"}
            or sensitivity_of(text) != "low"
        )
        return Lesson(
            id=given[0].id,
            text=self.text,
            kind=self.kind,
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
            personal=bool(is_personal),
            taught=self.by == "call",
            by_model=self.by_model,
            briefed_at=self.briefed_at,
            replaces=[
                other.text
                for other in self.conflicts
                if not other.by_model and any(other._yields_to(self, p) for p in other.projects)
            ],
        )

    def lesson(self, now: datetime) -> Lesson:
        """Return the public record, with its weight at `now`."""
        return self._lesson.model_copy(update={"weight": round(self.weight(now), 3)})


class LessonIndex:
    """A user's lessons. `teachings` come oldest first. `common` holds rules that many give."""

    def __init__(
        self,
        teachings: Sequence[Teaching],
        notes: Sequence[LessonNote],
        common: Array,
        thresholds: Thresholds,
    ) -> None:
        self._common = common
        self.thresholds = thresholds
        noted = {note.id: note for note in notes}
        notes_of = {t.id: noted.get(wording(t.text)) for t in teachings} if noted else {}
        dropped = {i: note.dropped_at for i, note in notes_of.items() if note and note.dropped_at}
        kept = [
            t
            for age, t in enumerate(reversed(teachings))
            if age < _MOST_UNSURE or t.chance >= 0.5
            if t.id not in dropped or t.at > dropped[t.id]
        ]
        kept, reworded = _apart_from_reworded(kept)
        kept.sort(key=_quality, reverse=True)
        holding = Counter(word for t in kept for word in _parsed(t.text, t.kind)[1])
        self._rarity = {w: math.log((len(kept) + 30) / (n + 1)) for w, n in holding.items()}
        self._unheard = math.log(len(kept) + 30)
        joined = self._cluster(kept)
        for entry in joined:
            entry.teachings += [old for t in entry.teachings for old in reworded.get(t.id, ())]
        self.entries = [entry for entry in joined if entry.strength >= thresholds.listed]
        for entry in self.entries:
            entry.teachings.sort(key=lambda t: (t.at, t.id))
            marks = filter(None, (notes_of.get(t.id) for t in entry.teachings))
            entry.briefed_at = min(filter(None, (n.briefed_at for n in marks)), default=None)
        self._embedded = self._embed_all([entry.representative for entry in self.entries])
        self._find_conflicts()
        self.in_force = lru_cache(maxsize=16)(self._in_force)

    def _embed(self, vector: Array, words: frozenset[str]) -> Array:
        """Return a vector whose dot product measures meaning, words and kind of rule together."""
        odds = np.exp((self._common @ vector - _LEAST_COMMON) / _COMMON_SPREAD)
        as_common = np.sqrt(0.25 * odds / (1 + odds.sum()))
        bag = np.zeros(_WORD_BUCKETS, np.float32)
        for word in words:
            bag[zlib.crc32(word.encode()) % _WORD_BUCKETS] += self._rarity.get(word, self._unheard)
        bag /= max(float(np.linalg.norm(bag)), 1e-9)
        return np.concatenate([vector, bag, as_common]) * np.float32(0.5**0.5)

    def _embed_all(self, teachings: Sequence[Teaching]) -> Array:
        vectors = (unpack(t.vector, len(t.vector))[0] for t in teachings)
        words = (_parsed(t.text, t.kind)[1] for t in teachings)
        return np.array(list(map(self._embed, vectors, words)))

    def _cluster(self, teachings: Sequence[Teaching]) -> list[Entry]:
        """Cluster greedily, clearest first.

        A sentence joins if it is close to a cluster's first member and to its members' mean.
        """
        embedded = self._embed_all(teachings)
        clusters: list[Entry] = []
        firsts: list[int] = []
        cluster_of = np.zeros(len(teachings), np.intp)
        for number, likeness in enumerate(_likeness_rows(embedded)):
            teaching = teachings[number]
            new = Entry(teaching, [teaching])
            sums = np.bincount(cluster_of[:number], likeness[:number])
            means = sums / np.maximum(np.bincount(cluster_of[:number]), 1)
            means = np.minimum(means, likeness[firsts])
            least = self.thresholds.alike + _DOUBT * (1 - teaching.chance)
            near = sorted(np.flatnonzero(means >= least), key=lambda i: -means[i])[:_TRIED]
            joined = next((i for i in near if self._may_join(new, clusters[i], means[i])), None)
            cluster_of[number] = len(clusters) if joined is None else joined
            if joined is None:
                clusters.append(new)
                firsts.append(number)
            else:
                clusters[joined].teachings.append(teaching)
        # The entries are made anew, as what each has cached is of its first member alone.
        return [
            Entry(_representative(cluster.teachings, embedded[cluster_of == i]), cluster.teachings)
            for i, cluster in enumerate(clusters)
        ]

    def _may_join(self, new: Entry, entry: Entry, likeness: float) -> bool:
        """Return whether a sentence says the same as a lesson. A wrong join would hide a lesson."""
        one, other = new.representative, entry.representative
        # A join across projects makes the lesson general, and so carries it into every prompt.
        doubtful = one.chance < _FAIRLY_SURE or likeness < self.thresholds.alike + _DOUBT
        if one.project != other.project:
            if new.by_model and (entry.by_model or other.project is not None):
                return False
            if doubtful or "project" in (one.subject, other.subject):
                return False
        if wording(one.text) == wording(other.text):
            return True
        if one.kind != other.kind or _differ(new, entry) or _differ(entry, new):
            return False
        vectors = unpack(one.vector + other.vector, len(one.vector))
        alike = float(vectors[0] @ vectors[1])
        as_common = vectors @ self._common.T
        akin = as_common[0].argmax() == as_common[1].argmax()
        shared = new.words & entry.words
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
        akin = akin and as_common.max(axis=1).mean() >= _LEAST_COMMON
        return bool(akin or alike >= _REWORDED or not (own and others))

    def _find_conflicts(self) -> None:
        """Pair each lesson with the related ones that it revises or opposes."""
        picking: dict[str, list[int]] = defaultdict(list)
        for number, likeness in enumerate(_likeness_rows(self._embedded)):
            entry = self.entries[number]
            nearest = np.argsort(-likeness[:number])[: 2 * _TRIED].tolist()
            near = {i for i in nearest if likeness[i] >= _RELATED}
            for slot in entry.stance.picks:
                near.update(picking[slot])
                picking[slot].append(number)
            for other in (self.entries[i] for i in sorted(near)):
                earlier, later = sorted((entry, other), key=lambda e: e.teachings[-1].at)
                if later.representative.chance < _FAIRLY_SURE:
                    continue
                if stance.revises(later.stance, earlier.stance) or later.opposes(earlier):
                    entry.conflicts.append(other)
                    other.conflicts.append(entry)

    def current(self) -> list[Entry]:
        """List the lessons that hold in at least one project where they were given."""
        return [e for e in self.entries if not all(map(e.is_replaced, e.projects))]

    def _in_force(self, project: str | None, *, shared: bool = False) -> list[Entry]:
        """List the general lessons and the project's own. With `shared`, other projects' too."""
        return [
            entry
            for entry in (self.current() if shared else self.entries)
            if (shared or in_project(entry.project, project)) and not entry.is_replaced(project)
        ]

    def relevant(
        self, held: Sequence[Entry], text: str, vector: Array, needs: Array, now: datetime
    ) -> tuple[list[Entry], list[Entry]]:
        """Choose the rules and the facts of `held` that matter to a request, best first.

        Rules are the weightiest and those near the request; age only lowers their place. Facts are
        those near it or on a subject that it `needs`, and always the user's name.
        """
        request = self._embed(vector, frozenset(words_of(text[:2000])))
        likeness = (self._embedded @ request).tolist() if self.entries else []
        near = dict(zip(self.entries, likeness, strict=True))
        needed = dict(zip(SUBJECTS, needs.tolist(), strict=True))
        needed |= {name: max(needed[s] for s in (name, *also)) for name, also in _BEARS_ON.items()}
        rules: dict[Entry, float] = {}
        facts: dict[Entry, float] = {}
        for entry in held:
            if entry.kind == "rule":
                boost = 1 + self.thresholds.relevance * max(0.0, near[entry] - _UNRELATED)
                if entry.is_sure or entry.strength * boost >= self.thresholds.briefed:
                    rules[entry] = entry.weight(now) ** 0.5 * boost
            elif entry.is_sure or entry.representative.chance >= _FAIRLY_SURE:
                need = needed.get(entry.representative.subject, 0) / _FACT_NEED
                worth = max(near[entry] / _FACT_NEARNESS, need) + near[entry]
                facts[entry] = worth + 1 if "name" in entry.stance.picks else worth
        best = sorted((e for e in facts if facts[e] >= _FACT_WORTH), key=lambda e: -facts[e])
        return sorted(rules, key=lambda e: -rules[e]), best[:_MOST_FACTS]


def _representative(members: list[Teaching], embedded: Array) -> Teaching:
    """Choose the member that is most clear and central. Of two, that is the first."""
    if len(members) <= 2:
        return members[0]
    central = embedded @ embedded.mean(axis=0)
    return members[np.argmax([_quality(t) * c for t, c in zip(members, central, strict=True)])]


def _apart_from_reworded(
    teachings: list[Teaching],
) -> tuple[list[Teaching], dict[str, list[Teaching]]]:
    """Set apart what an edit rewords: it is the edit's evidence, in the edit's project."""
    edits = {old: t for t in reversed(teachings) for old in t.rewords}
    rest = []
    reworded = defaultdict(list)
    for t in teachings:
        edit = edits.get(wording(t.text)) if edits and not t.is_outright else None
        if edit and t.at <= edit.at:
            reworded[edit.id].append(t.model_copy(update={"project": edit.project}))
        else:
            rest.append(t)
    return rest, reworded


def _differ(one: Entry, other: Entry) -> bool:
    """Return whether the stances of two lessons keep them from being one."""
    apart = one.is_sure and other.is_sure and stance.differ_in_scope(one.stance, other.stance)
    if one.stance.picks and other.stance.picks and not stance.picks_alike(one.stance, other.stance):
        return True
    return apart or one.opposes(other) or stance.revises(one.stance, other.stance)


def _likeness_rows(embedded: Array) -> Iterator[Array]:
    """Yield each row's likeness to all before it, and to a few after."""
    for start in range(0, len(embedded), _BLOCK):
        yield from embedded[start : start + _BLOCK] @ embedded[: start + _BLOCK].T
