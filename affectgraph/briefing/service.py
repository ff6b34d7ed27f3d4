"""Gather what an agent should know before it answers a request, and word it within a budget.

The lines are statements of fact, since clients distrust commands that are put into a prompt.
"""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from affectgraph.affect.derive import derive
from affectgraph.affect.moods import States, state_of, strategies
from affectgraph.affect.step import Before
from affectgraph.briefing import rules_file
from affectgraph.errors import InvalidInputError
from affectgraph.graph import lessons
from affectgraph.graph.reads import View
from affectgraph.lessons.index import Entry
from affectgraph.lessons.service import Lessons, resolved
from affectgraph.loaders.projects import KnownProjects
from affectgraph.model.events import Event, Expectation
from affectgraph.model.lessons import Briefing, BriefingItem, Lesson
from affectgraph.model.limits import MAX_LESSON, check_count, check_name, check_text
from affectgraph.model.results import Precedent, Strategy
from affectgraph.model.scenarios import WARNINGS, StoredScenario
from affectgraph.model.signals import LogEntry, domain_node, scenario_node
from affectgraph.model.standings import Sign
from affectgraph.model.teachings import LessonNote
from affectgraph.model.text import ADVICE_CLOSE, ADVICE_OPEN, DATA_NOTICE, quoted, without_advice
from affectgraph.recall.as_of import Views
from affectgraph.recall.boundaries import within_boundaries
from affectgraph.recall.search import Search, is_within
from affectgraph.recall.standings import standing
from affectgraph.understand.annotate import terms_of
from affectgraph.understand.prose import own_words
from affectgraph.write.writes import Writes

_EACH_END = 20_000
_DUE_SOON, _MISSED_LATELY = timedelta(days=1), timedelta(days=7)
_WEIGHTY_WARNING = 0.15
_FIRST_RULES, _MOST_RULES, _MOST_PROMISES = 3, 30, 3
_ORDER = ("rule", "fact", "standing", "precedent", "strategy", "promise", "child")
_NOT_THE_USERS_WORDS = ("precedent", "promise", "child")
_ENDED = {"resolved": ", and it was resolved", "unresolved": ", and it was left unresolved"}

Subject = Lesson | Strategy | Sign | Expectation | StoredScenario | Precedent
"""What one line is about. A scenario here is a child that is in trouble."""


class Material(NamedTuple):
    """All that a briefing could say, each list best first."""

    rules: Sequence[Entry] = ()
    facts: Sequence[Entry] = ()
    others: Sequence[Subject] = ()


class Briefings:
    """One user's `brief`, and the plan for their rules file."""

    def __init__(self, writes: Writes, views: Views, search: Search, lessons: Lessons) -> None:
        self._writes = writes
        self._views = views
        self._search = search
        self._lessons = lessons

    def brief(
        self,
        view: View,
        text: str,
        scenario: str | None,
        project: str | None,
        budget: int,
        skip: Collection[str],
        *,
        preview: bool = False,
    ) -> Briefing:
        """Return the briefing for a request. A `preview` does not mark its lessons as briefed."""
        if isinstance(text, str) and len(text) > 2 * _EACH_END:
            text = f"{text[:_EACH_END]}\n{text[-_EACH_END:]}"
        text = without_advice(check_text(text, "The message", 3 * _EACH_END)).strip()
        budget = check_count(budget, "max_chars", 0, 100_000)
        skip = [skip] if isinstance(skip, str) else skip
        if not isinstance(skip, Collection) or not all(isinstance(one, str) for one in skip):
            raise InvalidInputError("skip must be a list of the ids of a briefing's items.")
        scenario = None if scenario is None else check_name(scenario, "The scenario id")
        material = self._gather(view, text, scenario, project)
        briefing = compose(material, budget, set(skip), view.now)
        if not preview:  # the digest tells from the first briefing whether a lesson sticks
            new = {lesson.id for lesson in briefing.lessons if not lesson.briefed_at}
            self._writes.store.note_later(
                LessonNote(id=entry.wording, briefed_at=min(view.now, datetime.now(UTC)))
                for entry in (*material.rules, *material.facts)
                if entry.teachings[0].id in new
            )
        return briefing

    def _gather(self, view: View, text: str, scenario: str | None, project: str | None) -> Material:
        """Collect all that could be said: lessons, strategies, warnings, promises and the rest."""
        present = lessons.present(view.reads, scenario) if scenario else None
        project = resolved(view, project) or _project_of(view, present)
        scope = self._search.scope(view, project)
        typed = own_words(text) or text
        rules, facts = self._lessons.relevant(view, typed, project)
        precedents = self._search.precedents(view, text, typed, scenario, scope)
        others: list[Subject] = [
            *(self._strategies_after(view, present, text) if present else ()),
            *within_boundaries(view, _warnings(view, scope)),
            *within_boundaries(view, _promises(view, scenario, scope))[:_MOST_PROMISES],
            *within_boundaries(view, present.children if present else ()),
            *within_boundaries(view, precedents)[:1],
        ]
        return Material(rules, facts, others)

    def _strategies_after(
        self, view: View, present: lessons.CurrentScenario, text: str
    ) -> list[Strategy]:
        """Return the strategies that would apply were `text` the newest turn. Nothing is stored."""
        scenario, topic, persona = present.scenario, present.topic, view.persona
        node = scenario_node(scenario.id)
        moods = dict.fromkeys((node, domain_node(scenario.domain)), present.mood)
        event = Event(id="newest", at=view.now, role="user", text=text)
        last = topic.last_words if topic and not scenario.last_reply else None
        words = tuple(dict.fromkeys(terms_of(event))) if last is not None else ()
        is_stored = last is not None and words[: len(last) or 1] == last
        if text and not is_stored:
            item = self._writes.preparer.turn(event, scenario.last_reply)
            pending = {expectation.id: expectation for expectation in present.pending}
            before = Before(view.rules, persona, {}, scenario, None, topic, pending)
            states = States(view.rules, moods, persona.emotions, persona.valence)
            for fields in derive(before, scenario.id, item).log:
                states.apply(LogEntry(number=0, **fields))
        return strategies(view.rules, state_of(view.rules, moods[node], view.now, scenario.domain))

    def plan_file(self, path: Path, project: str, limit: int) -> rules_file.FileChange:
        """Plan the change that would put a project's well-founded lessons in a file."""
        limit = check_count(limit, "limit", 1, 1000)
        founded = self._views.as_of(
            datetime.now(UTC), lambda view: self._lessons.founded(view, resolved(view, project))
        )
        return rules_file.plan(path, founded, self._lessons.reader, limit)


def _project_of(view: View, present: lessons.CurrentScenario | None) -> str | None:
    """Return the project that a conversation is in now."""
    name = present and ((present.topic and present.topic.project) or present.scenario.project)
    return KnownProjects(view.persona.projects).canonical(name) if name else None


def _warnings(view: View, scope: list[str] | None) -> list[Sign]:
    """Return the signs that the user lately spoke of leaving or asked for a person, one of each."""
    signs = standing(view, WARNINGS, scope).signs if view.persona.warnings else []
    first = (next((sign for sign in signs if sign.kind == kind), None) for kind in WARNINGS)
    return [sign for sign in first if sign and sign.weight >= _WEIGHTY_WARNING]


def _promises(view: View, scenario_id: str | None, scope: list[str] | None) -> list[Expectation]:
    """List what is due soon or was missed lately: here, or promised in another open scenario."""
    if not (view.persona.missed or view.persona.next_due):
        return []
    found = []
    for owed, scenario in lessons.owed(view.reads, view.now - _MISSED_LATELY, view.now + _DUE_SOON):
        is_open = scenario.ending != "resolved" and not scenario.closed_at
        promised = owed.promise and is_open and is_within(scenario.project, scope)
        if promised or scenario.id == scenario_id:
            found.append(owed)
    return found


def item_of(it: Subject) -> BriefingItem:
    """Word one line of a briefing."""
    match it:
        case Lesson():
            text = f"{_who_said(it)}: {quoted(it.text, MAX_LESSON)}"
            return BriefingItem(id=it.id, kind=it.kind, text=text)
        case Strategy():
            text = f"The user's {it.reason}. What helps then: {' '.join(it.actions)}"
            return BriefingItem(id=f"strategy:{it.name}", kind="strategy", text=text)
        case Sign():
            said = "spoke of leaving" if it.kind == "leaving" else "asked for a person"
            text = f"The user {said} on {it.at:%Y-%m-%d}: {quoted(it.quote, 160)}."
            return BriefingItem(id=f"{it.kind}:{it.scenario_id}", kind="standing", text=text)
        case Expectation():
            state = f"expected state {quoted(it.state, 60)}"
            what = f"promise {quoted(it.promise, 160)}" if it.promise else state
            how = "was missed on" if it.outcome == "missed" else "is due by"
            text = f"The {what} {how} {it.by:%Y-%m-%d %H:%M} UTC."
            return BriefingItem(id=f"{it.outcome}:{it.id}", kind="promise", text=text)
        case StoredScenario():
            text = f"A part of this work is in trouble: {quoted(it.title or it.id, 80)}."
            return BriefingItem(id=f"child:{it.id}", kind="child", text=text)
        case Precedent():
            ended = _ENDED.get(it.ending, "")
            text = f"A similar problem came up on {it.at:%Y-%m-%d}{ended}: {quoted(it.title, 70)}."
            if it.ended_by:
                text += f" What worked: {quoted(it.ended_by, 180)}."
            elif it.trouble:
                text += f" At its worst: {quoted(it.trouble, 120)}."
            return BriefingItem(id=f"precedent:{it.scenario_id}", kind="precedent", text=text)


def _who_said(lesson: Lesson) -> str:
    if lesson.by_model:
        return "An agent noted, and the user has not confirmed"
    if lesson.kind == "fact":
        return f"The user said on {lesson.last_at:%Y-%m-%d}"
    if lesson.conversations > 1:
        return f"The user has asked in {lesson.conversations} conversations"
    return "The user has asked"


def _prompt(items: Sequence[BriefingItem]) -> str:
    lines = [ADVICE_OPEN]
    for item in items:
        if item.kind in _NOT_THE_USERS_WORDS and DATA_NOTICE not in lines:
            lines.append(DATA_NOTICE)
        lines.append(f"- {item.text}")
    return "\n".join([*lines, ADVICE_CLOSE]) if items else ""


def compose(material: Material, budget: int, skip: Collection[str], now: datetime) -> Briefing:
    """Word as much as fits the budget. All but the first few rules get their room last."""

    def not_given(entries: Sequence[Entry]) -> list[Lesson]:
        unseen = [e for e in entries if not (skip and any(t.id in skip for t in e.teachings))]
        return [entry.lesson(now) for entry in unseen[:_MOST_RULES]]

    rules = not_given(material.rules)
    first = [*rules[:_FIRST_RULES], *not_given(material.facts), *material.others]
    chosen: dict[BriefingItem, Subject] = {}
    for subject in (*first, *rules[_FIRST_RULES:]):
        item = item_of(subject)
        if item.id not in skip and len(_prompt([*chosen, item])) <= budget:
            chosen[item] = subject
    items = sorted(chosen, key=lambda item: _ORDER.index(item.kind))
    subjects = [chosen[item] for item in items]
    return Briefing(
        prompt=_prompt(items),
        items=items,
        lessons=[one for one in subjects if isinstance(one, Lesson)],
        precedents=[one for one in subjects if isinstance(one, Precedent)],
        strategies=[one for one in subjects if isinstance(one, Strategy)],
    )
