"""Make a user's lessons from their teachings, and tell which are active and in force. No I/O.

The sentences that the user typed are grouped first, by themselves and in time order. A call then
takes over whole groups, and a drop hides one. So no call can change any other lesson.
"""

import copy
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from itertools import chain, takewhile

import numpy as np

from affectgraph.lessons.likeness import (
    RELATED,
    choices_of,
    opposed,
    say_the_same,
    telling_terms,
)
from affectgraph.model.lessons import SHORT_ID, Lesson, Status
from affectgraph.model.recall import Evidence
from affectgraph.model.teachings import LessonNote, Teaching, directions, withdrawn_wording, wording
from affectgraph.understand.cues import sensitivity_of
from affectgraph.understand.lesson_reader import LessonReader
from affectgraph.understand.wording import (
    is_fragment,
    speaks_of_oneself,
    tells_own_state,
    tidy,
    vagueness,
)

_MOST_UNSURE = 3000
_BLOCK = 256
_NEAREST = 4
_LIKELY = 0.5
_LEAST_TO_JOIN = 0.3
_PERSONAL_FACT = 0.6
"""The clarity from which a fact about the user's own life is active."""
_LEAST_TO_REPLACE = 0.15
"""The clarity from which a suggestion replaces an older opposite that the reader found."""
_HALF_LIFE_DAYS = 90
_LASTING_SHARE = 0.4
_MODELS_SHARE = 0.3


def _quality(teaching: Teaching) -> float:
    """Score how well a typed sentence would represent its lesson."""
    return (teaching.clarity + 0.1 * teaching.chance) * math.pow(0.9, vagueness(teaching.says))


def _key_of(said: Sequence[Teaching], call: Teaching | None) -> tuple[int, ...]:
    """Identify a lesson by its very teachings. It holds only while those are in memory."""
    return id(call), *map(id, said)


class Entry:
    """One lesson: the sentences that gave it, oldest first, and any call that settled it."""

    def __init__(
        self, said: Sequence[Teaching], call: Teaching | None, reader: LessonReader
    ) -> None:
        self.said = sorted(said, key=lambda t: (t.at, t.id))
        self.call = call
        self.teachings = [*self.said, call] if call else self.said
        self.key = _key_of(said, call)
        self.is_settled = call is not None and call.by != "model"
        """Whether the user, or a model that quoted them, has given it its text and scope."""
        self.by_model = not (said or self.is_settled)
        is_worded = self.is_settled or self.by_model
        self.representative = call if call and is_worded else max(self.said, key=_quality)
        self.kind = self.representative.kind
        self.conflicts: list[Entry] = []
        self.briefed_at: datetime | None = None
        self.stops = self.overrides = 0
        self.retraction: Teaching | None = None
        """The sentence by which the user has taken it back, if they have."""
        self._thresholds = reader.thresholds

    def renewed(self) -> "Entry":
        """Return a copy for a later index, which keeps all that its own teachings decide."""
        other = copy.copy(self)
        other.conflicts, other.briefed_at, other.retraction = [], None, None
        vars(other).pop("_lesson", None)
        return other

    @cached_property
    def latest(self) -> Teaching:
        """Return the sentence that represents it, dated when it was last given."""
        return self.representative.model_copy(update={"at": self.last_at})

    @cached_property
    def choices(self) -> set[str]:
        """Return the keys under which it can replace a lesson that is far from it in meaning."""
        return choices_of(self.representative)

    @cached_property
    def id(self) -> str:
        """Return the id, which an edit keeps."""
        call = self.call
        if call and (call.lesson_id or not call.rewords):
            return call.lesson_id or call.id
        return self.teachings[0].id

    @cached_property
    def text(self) -> str:
        """Return the lesson's sentence, tidied unless a call or a note worded it."""
        said = self.representative
        return said.says if said.is_outright or said.worded else tidy(said.text)

    @cached_property
    def last_at(self) -> datetime:
        """Return when it was last given."""
        return max(teaching.at for teaching in self.teachings)

    @cached_property
    def until(self) -> datetime | None:
        """Return when it ends, if it does."""
        own = [self.representative] if self.representative.is_outright else self.said
        return max(filter(None, (teaching.until for teaching in own)), default=None)

    @cached_property
    def projects(self) -> set[str | None]:
        """Return where it holds. A rule that was clearly given in two projects holds everywhere."""
        if self.representative.is_outright:
            return {self.representative.project}
        if self.representative.is_general:
            return {None}
        least = min(_LIKELY, self.representative.chance)
        places = {teaching.project for teaching in self.said if teaching.chance >= least}
        is_of_a_project = self.representative.subject == "project"
        return {None} if None in places or (len(places) > 1 and not is_of_a_project) else places

    @property
    def project(self) -> str | None:
        """Return the project to show it under, or None if it is general."""
        return None if None in self.projects else self.representative.project

    def holds_in(self, project: str | None) -> bool:
        """Return whether it is general or of that project."""
        return None in self.projects or project in self.projects

    def has_ended(self, now: datetime) -> bool:
        """Return whether its end date is past."""
        return self.until is not None and self.until < now

    @cached_property
    def conversations(self) -> int:
        """Count the conversations in which it was given."""
        return len({teaching.scenario_id for teaching in self.said})

    @property
    def is_active(self) -> bool:
        """Whether it is briefed. Else it is only a suggestion."""
        return not self.retraction and (self.is_settled or self._is_sure)

    @cached_property
    def _is_sure(self) -> bool:
        """Return whether the user's own sentences leave no doubt that it stands."""
        best = self.representative
        if self.by_model or any(teaching.by == "gate" for teaching in self.said):
            return not self.by_model
        if best.by == "note":  # the gate has set its clarity
            clearly = {
                teaching.scenario_id for teaching in self.said if teaching.clarity >= _LIKELY
            }
            return best.clarity == 1 or len(clearly) > 1
        if self.kind == "fact" and best.subject != "project":
            # In a project, an address or a name that is nobody's is mostly an example or a setting.
            is_someones = best.project is None or best.about or speaks_of_oneself(best.text)
            return bool(is_someones) and best.clarity >= _PERSONAL_FACT
        if is_fragment(self.text):
            return False
        least = self._thresholds.repeated
        clearly = {teaching.scenario_id for teaching in self.said if teaching.clarity >= least}
        is_backed = self.call is not None and bool(clearly)  # a model had noted the same
        return best.clarity >= self._thresholds.sure or len(clearly) > 1 or is_backed

    @cached_property
    def _strength(self) -> float:
        """Return about 1 for each conversation that surely gave it, and more if that hurt."""
        each = defaultdict(list)
        for t in self.said:
            each[t.scenario_id].append(t.chance**2 * ((1.3 if t.corrected else 1) + t.cost))
        given = sum(max(shares) + 0.5 * (sum(shares) - max(shares)) for shares in each.values())
        if self.is_settled:
            return 2 + given
        return _MODELS_SHARE if self.by_model else given * (0.5 + self.representative.clarity / 2)

    def weight(self, now: datetime) -> float:
        """Return the strength after fading. Only a rule that no call settled fades."""
        if self.is_settled:
            return self._strength
        if self.kind == "fact":
            return self._strength / 2  # said in passing, it cost them little
        days = max(0.0, (now - self.last_at).total_seconds() / 86_400)
        kept = _LASTING_SHARE + (1 - _LASTING_SHARE) * 0.5 ** (days / _HALF_LIFE_DAYS)
        return float(self._strength * kept)

    def yields_to(self, other: "Entry", project: str | None, now: datetime) -> bool:
        """Return whether a conflicting lesson outranks this one in a project.

        The project's own outranks a general one, and else the later does. A suggestion never
        outranks a lesson that the user has settled.
        """
        if not other.holds_in(project) or other.has_ended(now) or other.retraction:
            return False
        if self.is_settled and not other.is_active:
            return False
        if self.by_model or (other.is_settled and not self.is_active):
            return other.is_active and (self.by_model or other.last_at > self.last_at)
        return other._rank(project) > self._rank(project)

    def is_said_to_replace(self, other: "Entry") -> bool:
        """Return whether a note says that this lesson replaces another."""
        named = {teaching.replaces for teaching in self.said if teaching.replaces}
        return bool(named) and not named.isdisjoint([other.id, *(t.id for t in other.teachings)])

    def _rank(self, project: str | None) -> tuple[bool, datetime]:
        """Rank it in a project: by whether it was given there, and then by when."""
        own = [self.representative] if self.representative.is_outright else self.said
        here = [teaching.at for teaching in own if project and teaching.project == project]
        return bool(here), max(here, default=self.last_at)

    def is_replaced(self, project: str | None, now: datetime) -> bool:
        """Return whether any conflicting lesson outranks this one in a project."""
        return any(self.yields_to(other, project, now) for other in self.conflicts)

    @cached_property
    def _lesson(self) -> Lesson:
        best = self.representative
        is_personal = (
            best.subject not in ("", "project")
            or (speaks_of_oneself if self.kind == "fact" else tells_own_state)(best.text)
            or sensitivity_of(f"{best.text} {best.worded}") != "low"
        )
        by_event = {(t.scenario_id, t.event_id): t for t in self.said}
        status: Status = "active" if self.is_active else "suggested"
        return Lesson(
            id=self.id,
            text=self.text,
            kind="fact" if self.kind == "fact" else "rule",
            status=status,
            project=self.project,
            until=self.until,
            evidence=[evidence_of(teaching) for teaching in by_event.values()],
            weight=0,
            conversations=self.conversations,
            corrections=len({t.event_id for t in self.said if t.corrected}),
            first_at=min(teaching.at for teaching in self.teachings),
            last_at=self.last_at,
            personal=bool(is_personal),
            taught=best.by == "call",
            by_model=self.by_model,
            briefed_at=self.briefed_at,
            check=self.call.check if self.call and self.is_active else None,
            stops=self.stops,
            overrides=self.overrides,
            about=best.about or None,
        )

    def lesson(self, now: datetime) -> Lesson:
        """Return the public record, with its weight at `now` and what it then replaces."""
        replaces = [
            other.text
            for other in self.conflicts
            if not (other.by_model or other.has_ended(now))
            and any(other.yields_to(self, place, now) for place in other.projects)
        ]
        changing = {"weight": round(self.weight(now), 3), "replaces": replaces}
        return self._lesson.model_copy(update=changing)


def evidence_of(teaching: Teaching) -> Evidence:
    """Return where the user typed a teaching."""
    return Evidence(
        scenario_id=teaching.scenario_id,
        event_id=teaching.event_id,
        at=teaching.at,
        role="user",
        quote=teaching.text,
    )


class LessonIndex:
    """A user's lessons. `teachings` come oldest first.

    An `earlier` index changes no result. It spares the work on the teachings that it shares.
    """

    def __init__(
        self,
        teachings: Sequence[Teaching],
        notes: Sequence[LessonNote],
        reader: LessonReader,
        earlier: "LessonIndex | None" = None,
    ) -> None:
        self._reader = reader
        noted = {note.id: note for note in notes}
        self.withdrawn = {note.id for note in notes if note.dropped_at}
        """The notes of all that was dropped or edited away."""
        typed = [t for t in teachings if t.kind in ("rule", "fact") and not t.is_outright]
        old = (len(typed) - _MOST_UNSURE) // _BLOCK * _BLOCK  # it seldom moves
        self._typed = [t for place, t in enumerate(typed) if place >= old or t.chance >= _LIKELY]
        self._group_of: list[int] = []
        """The number of each typed sentence's group."""
        groups = [_since_the_drop(group, noted) for group in self._group(earlier)]
        calls = [teaching for teaching in teachings if teaching.is_outright]
        self._same: dict[tuple[int, int], tuple[bool, object]] = {}
        self._same_earlier: dict[tuple[int, int], tuple[bool, object]] = (
            earlier._same if earlier else {}
        )
        made = {entry.key: entry for entry in earlier.entries} if earlier else {}
        self.entries: list[Entry] = [
            one.renewed() if (one := made.get(_key_of(said, call))) else Entry(said, call, reader)
            for said, call in self._settle([group for group in groups if group], calls)
        ]
        self._same_earlier = {}
        for entry in self.entries if noted else ():
            own = filter(None, (noted.get(wording(t.text)) for t in entry.teachings))
            entry.briefed_at = min(filter(None, (note.briefed_at for note in own)), default=None)
        retractions = [teaching for teaching in teachings if teaching.kind == "retraction"]
        self._retract([t for one in retractions for t in _since_the_drop([one], noted)])
        self._compared: list[Entry] = self._find_conflicts(earlier._compared if earlier else [])
        self.active = [entry for entry in self.entries if entry.is_active]

    def suggest(self, teachings: Sequence[Teaching]) -> None:
        """Add lessons that are not stored, but for those that were accepted or dropped."""
        taken = {entry.id for entry in self.entries}
        for teaching in teachings:
            if teaching.id not in taken and withdrawn_wording(teaching.text) not in self.withdrawn:
                self.entries.append(Entry([], teaching, self._reader))

    def _group(self, earlier: "LessonIndex | None") -> list[list[Teaching]]:
        """Group sentences in time order. Each joins a group whose clearest says the same.

        One that a note gave first joins the lesson that the note says it repeats.
        """
        pairs = zip(self._typed, earlier._typed if earlier else (), strict=False)
        same = sum(1 for _ in takewhile(lambda pair: pair[0] is pair[1], pairs))
        numbers = self._group_of = earlier._group_of[:same] if earlier else []
        nearest = _nearest_before(self._typed, same)
        groups: defaultdict[int, list[Teaching]] = defaultdict(list)
        by_key: dict[str, int] = {}
        for place, one in enumerate(self._typed):
            keys = [key for key in (one.lesson_id, one.id, one.about + wording(one.says)) if key]
            if place >= same:
                named = (by_key[key] for key in keys if key in by_key)
                near = [numbers[other] for other in next(nearest)]
                alike = (number for number in near if self._may_join(one, groups[number]))
                numbers.append(next(chain(named, alike), place))
            groups[numbers[place]].append(one)
            by_key |= dict.fromkeys(keys, numbers[place])
        return list(groups.values())

    def _may_join(self, teaching: Teaching, group: Sequence[Teaching]) -> bool:
        """Return whether a sentence repeats a group. A doubtful one repeats nothing."""
        best = max(group, key=lambda one: (one.clarity, one.chance))
        least = _LEAST_TO_JOIN if teaching.project == best.project else _LIKELY
        if min(teaching.chance, best.chance) < least:
            return False
        return say_the_same(teaching, best, self._reader)

    def _settle(
        self, groups: list[list[Teaching]], calls: Sequence[Teaching]
    ) -> list[tuple[list[Teaching], Teaching | None]]:
        """Give each call the groups that it reworded, and those that later repeated it."""
        reworded = {old: call for call in calls for old in call.rewords}
        vectors = directions(calls)
        places = {call.lesson_id or call.id: place for place, call in enumerate(calls)}
        taken: dict[str, list[Teaching]] = defaultdict(list)
        entries: list[tuple[list[Teaching], Teaching | None]] = []
        for group in groups:
            call = next(filter(None, (reworded.get(wording(t.text)) for t in group)), None)
            if call:  # it is evidence only for what was said before it, and for true repeats
                taken[call.id] += [teaching for teaching in group if teaching.at <= call.at]
                group = [teaching for teaching in group if teaching.at > call.at]
            if group and calls and (calls[0].at <= group[0].at or any(t.lesson_id for t in group)):
                best = max(group, key=lambda one: (one.clarity, one.chance))
                cosines = vectors @ directions([best])[0]
                near = np.flatnonzero(cosines >= RELATED)
                nearest = near[np.argsort(-cosines[near], kind="stable")][: 2 * _NEAREST].tolist()
                named = [places[t.lesson_id] for t in group if t.lesson_id in places]
                asked = (calls[i] for i in sorted({*nearest, *named}) if cosines[i] >= RELATED)
                if call := next((one for one in asked if self._repeats(group, best, one)), None):
                    taken[call.id] += group
                    continue
            if group and sum(t.chance for t in group) >= self._reader.thresholds.listed:
                entries.append((group, None))
        return [*((taken[call.id], call) for call in calls), *entries]

    def _repeats(self, group: Sequence[Teaching], best: Teaching, call: Teaching) -> bool:
        """Return whether a group repeats a call where that holds: by a note's word, or later."""
        is_there = all(call.project in (None, teaching.project) for teaching in group)
        is_named = any(one.lesson_id == (call.lesson_id or call.id) for one in group)
        is_later = call.at <= group[0].at
        return is_there and (is_named or (is_later and self._say_the_same(best, call)))

    def _say_the_same(self, said: Teaching, call: Teaching) -> bool:
        key = id(said), id(call)
        self._same[key] = self._same_earlier.get(key) or (
            say_the_same(said, call, self._reader),
            (said, call),  # which keeps their ids theirs
        )
        return self._same[key][0]

    def _retract(self, retractions: Sequence[Teaching]) -> None:
        """Turn each rule that the user has taken back into a suggestion."""
        for said in retractions:
            before = [e for e in self.entries if e.last_at < said.at and e.holds_in(said.project)]
            if entry := meant_by(said, [entry for entry in before if entry.is_active]):
                entry.retraction = said

    def _find_conflicts(self, earlier: Sequence[Entry]) -> list[Entry]:
        """Pair the lessons that oppose each other, and return all that were compared.

        A doubtful suggestion opposes nothing. Two that were compared `earlier` stay as they were.
        """
        entries = [
            entry
            for entry in self.entries
            if entry.is_active
            or entry.by_model
            or entry.representative.clarity >= _LEAST_TO_REPLACE
        ]
        places = {entry.key: place for place, entry in enumerate(entries)}
        known = {places[old.key]: old for old in earlier if old.key in places}
        pairs = {
            (place, places[other.key])
            for place, old in known.items()
            for other in old.conflicts
            if other.key in places
        }
        vectors = directions([entry.representative for entry in entries])
        picking: dict[str, list[int]] = defaultdict(list)
        for place, entry in enumerate(entries):
            for slot in entry.choices:
                picking[slot].append(place)
        for place in places.values() - known.keys():
            near = {other for slot in entries[place].choices for other in picking[slot]}
            near.update(np.flatnonzero(vectors @ vectors[place] >= RELATED).tolist())
            for other in (one for one in near if one < place or one in known):
                first, second = entries[min(other, place)], entries[max(other, place)]
                is_named = first.is_said_to_replace(second) or second.is_said_to_replace(first)
                if is_named or opposed(second.latest, first.latest, self._reader):
                    pairs |= {(place, other), (other, place)}
        for place, other in sorted(pairs):
            entries[place].conflicts.append(entries[other])
        return entries

    def current(self, now: datetime) -> list[Entry]:
        """List the lessons that hold in at least one project where they were given."""
        return [
            entry
            for entry in self.entries
            if not (entry.has_ended(now) or all(entry.is_replaced(p, now) for p in entry.projects))
        ]

    def in_force(
        self, project: str | None, now: datetime, *, shared: bool = False, active: bool = True
    ) -> list[Entry]:
        """List the general lessons and the project's own. With `shared`, other projects' too."""
        entries = self.current(now) if shared else self.active if active else self.entries
        return [
            entry
            for entry in entries
            if (shared or entry.holds_in(project)) and (entry.is_active or not active)
            if not (entry.has_ended(now) or entry.is_replaced(project, now))
        ]


def related_to(said: Teaching, entries: Sequence[Entry]) -> list[Entry]:
    """Return the lessons that are near a sentence in meaning, or make a choice that it makes."""
    if not entries:
        return []
    cosines = directions([entry.representative for entry in entries]) @ directions([said])[0]
    slots = choices_of(said)
    return [
        entry
        for entry, cosine in zip(entries, cosines, strict=True)
        if cosine >= RELATED or slots & choices_of(entry.representative)
    ]


def meant_by(said: Teaching, entries: Sequence[Entry]) -> Entry | None:
    """Return the lesson that a sentence speaks of, by its id, or by its words and meaning."""
    if named := [entry for entry in entries if entry.id[:SHORT_ID] in said.text]:
        return named[0]
    if not entries:
        return None
    cosines = directions([entry.representative for entry in entries]) @ directions([said])[0]
    shared = [len(telling_terms(entry.text) & telling_terms(said.text)) for entry in entries]
    scores = cosines + 0.2 * np.minimum(shared, 2)
    return entries[int(scores.argmax())] if scores.max() >= _LIKELY else None


def _since_the_drop(group: list[Teaching], noted: dict[str, LessonNote]) -> list[Teaching]:
    """Return the sentences of a group that came after its lesson was last dropped."""
    notes = filter(None, (noted.get(wording(t.text)) for t in group)) if noted else ()
    dropped = max(filter(None, (note.dropped_at for note in notes)), default=None)
    return [teaching for teaching in group if teaching.at > dropped] if dropped else group


def _nearest_before(teachings: Sequence[Teaching], first: int) -> Iterator[list[int]]:
    """Yield for each teaching from the `first` on the places of the nearest before it."""
    vectors = directions(teachings)
    for start in range(first, len(vectors), _BLOCK):
        block = vectors[start : start + _BLOCK] @ vectors[: start + _BLOCK].T
        for number, cosines in enumerate(block, start):
            related = np.flatnonzero(cosines[:number] >= RELATED)
            yield related[np.argsort(-cosines[related], kind="stable")][:_NEAREST].tolist()
