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
from affectgraph.lessons.choosing import DECISION_LENGTH, Request, facts_for, rules_for
from affectgraph.lessons.index import Entry, evidence_of, meant_by, related_to
from affectgraph.lessons.likeness import opposed
from affectgraph.lessons.service import Lessons, resolved
from affectgraph.loaders.projects import KnownProjects, is_folder, project_named
from affectgraph.model.events import Event, Expectation
from affectgraph.model.lessons import SHORT_ID, Briefing, BriefingItem, Lesson
from affectgraph.model.limits import MAX_LESSON, check_count, check_name, check_text
from affectgraph.model.recall import Evidence
from affectgraph.model.results import Precedent, Strategy
from affectgraph.model.scenarios import WARNINGS, StoredScenario
from affectgraph.model.signals import LogEntry, domain_node, scenario_node
from affectgraph.model.standings import Sign
from affectgraph.model.teachings import LessonNote, Teaching, withdrawn_wording, wording
from affectgraph.model.text import (
    ADVICE_CLOSE,
    ADVICE_OPEN,
    DATA_NOTICE,
    quote,
    quoted,
    without_advice,
)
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
_FIRST_RULES = 3
_MOST_PROMISES = 3
# A conversation's budget. What is urgent, such as a promise, is outside it.
_MOST_ITEMS = 20
_MOST_LATER = 2
_MOST_ASKS = 2
_WORTH_ASKING = 0.7
_ORDER = (
    *("rule", "fact", "decision", "standing", "precedent", "strategy", "promise", "child", "ask"),
)
_NOT_THE_USERS_WORDS = ("precedent", "promise", "child")
_OF_THE_REQUEST = ("strategy", "ask")
_ENDED = {"resolved": ", and it was resolved", "unresolved": ", and it was left unresolved"}

Subject = Lesson | Strategy | Sign | Expectation | StoredScenario | Precedent | BriefingItem
"""What one line is about. A scenario here is a child that is in trouble."""


class Material(NamedTuple):
    """All that a briefing could say, each list best first. `disputed` has the ids of the rules
    that the project's rules file opposes."""

    rules: Sequence[Entry] = ()
    facts: Sequence[Entry] = ()
    others: Sequence[Subject] = ()
    disputed: Collection[str] = ()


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
        can_teach: bool = False,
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
        material = self._gather(view, text, scenario, project, set(skip), can_teach=can_teach)
        briefing = compose(material, budget, set(skip), view.now)
        if briefing.items:  # a strategy or an ask rests on the request itself
            own = _source(scenario or "", view.now, "user", quote(text))
            items = [
                i.model_copy(update={"evidence": own}) if i.kind in _OF_THE_REQUEST else i
                for i in briefing.items
            ]
            briefing = briefing.model_copy(update={"items": items})
        if not preview:  # the digest tells from the first briefing whether a lesson sticks
            new = {lesson.id for lesson in briefing.lessons if not lesson.briefed_at}
            self._writes.store.note_later(
                LessonNote(
                    id=wording(entry.representative.text),
                    briefed_at=min(view.now, datetime.now(UTC)),
                )
                for entry in (*material.rules, *material.facts)
                if entry.id in new
            )
        return briefing

    def _gather(
        self,
        view: View,
        text: str,
        scenario: str | None,
        named: str | None,
        skip: Collection[str],
        *,
        can_teach: bool,
    ) -> Material:
        """Collect all that could be said: lessons, a decision, strategies and the rest."""
        present = lessons.present(view.reads, scenario) if scenario else None
        project = resolved(view, named) or _project_of(view, present)
        scope = self._search.scope(view, project)
        urgent: list[Subject] = [
            *(self._strategies_after(view, present, text) if present else ()),
            *within_boundaries(view, _warnings(view, scope)),
            *within_boundaries(view, _promises(view, scenario, scope))[:_MOST_PROMISES],
            *within_boundaries(view, present.children if present else ()),
        ]
        if len(skip) >= _MOST_ITEMS:
            return Material(others=urgent)
        request = Request(own_words(text) or text, self._lessons.reader)
        known = self._lessons.known_then(view)
        active = self._lessons.active(view, known.index, project)
        said = self._said_now(view, text) if can_teach or active else []
        overruled = _overruled(said, active)
        held = [entry for entry in active if entry not in overruled]
        if skip:  # the conversation has been briefed, and its agent has heard what was said in it
            held = [entry for entry in held if not _is_known(entry, skip, scenario)]
        is_later = bool(skip) and not _has_moved(view, present, project)
        since = (present.scenario.opened_at if present else view.now) if is_later else None
        most = _MOST_LATER if is_later else None
        rules = rules_for(request, held, view.now, since)
        facts = facts_for(request, held)
        team = self._team_says(view, named, project, [*rules, *facts])
        decided = known.decisions.about(
            request, lambda one: one.scenario_id != scenario and is_within(one.project, scope)
        )
        decision = within_boundaries(view, decided)
        precedents = self._search.precedents(
            view, text, request.text, scenario, scope, unasked=True
        )
        # A complaint about a remembered rule is no trouble with the work.
        useful = (
            one for one in precedents if one.ended_by or one.scenario_id not in known.retracting
        )
        others: list[Subject] = [
            *([_decision_item(decision)] if decision else []),
            *urgent,
            *within_boundaries(view, useful)[:1],
            *(self._asks(said, overruled, skip) if can_teach else ()),
        ]
        rules, facts = ([e for e in own if e not in team.said][:most] for own in (rules, facts))
        return Material(rules, facts, others, {entry.id for entry in team.opposed})

    def _said_now(self, view: View, text: str) -> list[Teaching]:
        """Return what the request itself teaches or takes back."""
        event = Event(id="newest", at=view.now, role="user", text=text)
        return self._writes.preparer.finder.in_events([event])[0]

    def _team_says(
        self, view: View, named: str | None, project: str | None, entries: Sequence[Entry]
    ) -> rules_file.Comparison:
        """Compare lessons with the block in the project's rules file, which the agent reads."""
        folder = _folder_of(view, named, project) if entries else None
        if folder is None:
            return rules_file.Comparison(set(), {})
        return rules_file.compare(
            entries, rules_file.team_rules(folder, view.now), self._lessons.reader
        )

    def _asks(
        self, said: Sequence[Teaching], overruled: Sequence[Entry], skip: Collection[str]
    ) -> list[BriefingItem]:
        """Return a line that asks the agent to change or keep a rule, if one is called for."""
        if overruled and any(teaching.kind == "retraction" for teaching in said):
            entry = overruled[0]
            text = (
                f"The user seems to take back their rule [{entry.id[:SHORT_ID]}]. If they do, "
                "affectgraph's drop_lesson or edit_lesson records that, with their words as quote."
            )
            return [BriefingItem(id=f"retract:{entry.id}", kind="ask", text=text)]
        sure = self._lessons.reader.thresholds.sure
        unsure = [
            t
            for t in said
            if t.kind == "rule" and t.chance >= _WORTH_ASKING and 0 < t.clarity < sure
        ]
        if not unsure or sum(name.startswith("ask:") for name in skip) >= _MOST_ASKS:
            return []
        best = max(unsure, key=lambda teaching: teaching.chance)
        text = (
            f"If {quoted(best.text, 120)} is meant for later conversations too, affectgraph's "
            "teach keeps it: as a sentence that stands alone, with the user's words as quote."
        )
        return [BriefingItem(id=f"ask:{wording(best.text)}", kind="ask", text=text)]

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
        """Plan the change that would put a project's active lessons in a file."""
        limit = check_count(limit, "limit", 1, 1000)

        def plan(view: View) -> rules_file.FileChange:
            place = resolved(view, project)
            index = self._lessons.index(view)
            active = self._lessons.active(view, index, place)
            over = [
                entry
                for entry in index.entries
                if entry.holds_in(place)
                and (entry.retraction or entry.is_replaced(place, view.now))
            ]
            withdrawn = index.withdrawn | {withdrawn_wording(entry.text) for entry in over}
            return rules_file.plan(path, active, withdrawn, self._lessons.reader, limit, view.now)

        return self._views.as_of(datetime.now(UTC), plan)

    def conflicts(self, view: View, project: str) -> list[tuple[Lesson, str]]:
        """Pair a project's active lessons that its rules file opposes with the line that does."""
        place = resolved(view, project)
        active = self._lessons.active(view, self._lessons.index(view), place)
        opposed = self._team_says(view, project, place, active).opposed
        return [(entry.lesson(view.now), line) for entry, line in opposed.items()]


def _overruled(said: Sequence[Teaching], active: Sequence[Entry]) -> list[Entry]:
    """Return the lessons that a request takes back, or gives a new and opposite rule for."""
    found = [meant_by(teaching, active) for teaching in said if teaching.kind == "retraction"]
    for new in (t for t in said if t.kind in ("rule", "fact") and t.chance >= _WORTH_ASKING):
        found += [entry for entry in related_to(new, active) if opposed(entry.representative, new)]
    return [entry for entry in found if entry]


def _has_moved(view: View, present: lessons.CurrentScenario | None, project: str | None) -> bool:
    """Return whether a conversation began in another project, and so needs this one's rules."""
    began_in = present and present.scenario.project
    return bool(began_in and KnownProjects(view.persona.projects).canonical(began_in) != project)


def _is_known(entry: Entry, skip: Collection[str], scenario: str | None) -> bool:
    """Return whether the agent has been given a lesson, or heard it in this conversation."""
    if entry.id in skip or any(teaching.id in skip for teaching in entry.teachings):
        return True
    return any(said.scenario_id == scenario for said in entry.said)


def _folder_of(view: View, named: str | None, project: str | None) -> Path | None:
    """Return the folder that a project is in now, if it has one."""
    known = view.persona.projects.get(project or "")
    folder = project_named(named) or ""
    if not is_folder(folder) and known and known.folders:
        folder = known.folders[-1]
    return Path(folder) if is_folder(folder) else None


def _decision_item(sentences: Sequence[Teaching]) -> BriefingItem:
    """Word what one earlier conversation decided."""
    last = sentences[-1]
    words = quoted(" ".join(teaching.text for teaching in sentences), 2 * DECISION_LENGTH)
    return BriefingItem(
        id=f"decision:{last.scenario_id}",
        kind="decision",
        text=f"On a related task on {last.at:%Y-%m-%d}, the user said: {words}",
        evidence=[evidence_of(teaching) for teaching in sentences],
    )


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


def item_of(it: Subject, disputed: Collection[str] = ()) -> BriefingItem:
    """Word one line of a briefing."""
    match it:
        case BriefingItem():
            return it
        case Lesson():
            text = f"{_who_said(it)}: {quoted(it.text, MAX_LESSON)} [{it.id[:SHORT_ID]}]"
            if it.id in disputed:
                text += " The project's rules file says otherwise, and the user has yet to choose."
            return BriefingItem(id=it.id, kind=it.kind, text=text, evidence=it.evidence)
        case Strategy():
            text = f"The user's {it.reason}. What helps then: {' '.join(it.actions)}"
            return BriefingItem(id=f"strategy:{it.name}", kind="strategy", text=text)
        case Sign():
            said = "spoke of leaving" if it.kind == "leaving" else "asked for a person"
            text = f"The user {said} on {it.at:%Y-%m-%d}: {quoted(it.quote, 160)}."
            source = _source(it.scenario_id, it.at, "user", it.quote)
            name = f"{it.kind}:{it.scenario_id}"
            return BriefingItem(id=name, kind="standing", text=text, evidence=source)
        case Expectation():
            state = f"expected state {quoted(it.state, 60)}"
            what = f"promise {quoted(it.promise, 160)}" if it.promise else state
            how = "was missed on" if it.outcome == "missed" else "is due by"
            text = f"The {what} {how} {it.by:%Y-%m-%d %H:%M} UTC."
            source = _source(it.scenario_id, it.at, "assistant", it.promise or it.state)
            name = f"{it.outcome}:{it.id}"
            return BriefingItem(id=name, kind="promise", text=text, evidence=source)
        case StoredScenario():
            text = f"A part of this work is in trouble: {quoted(it.title or it.id, 80)}."
            source = _source(it.id, it.last_at, None, it.title)
            return BriefingItem(id=f"child:{it.id}", kind="child", text=text, evidence=source)
        case Precedent():
            ended = _ENDED.get(it.ending, "")
            text = f"A similar problem came up on {it.at:%Y-%m-%d}{ended}: {quoted(it.title, 70)}."
            if it.ended_by:
                text += f" What worked: {quoted(it.ended_by, 180)}."
            elif it.trouble:
                text += f" At its worst: {quoted(it.trouble, 120)}."
            source = _source(it.scenario_id, it.at, None, it.ended_by or it.trouble or it.title)
            name = f"precedent:{it.scenario_id}"
            return BriefingItem(id=name, kind="precedent", text=text, evidence=source)


def _source(scenario_id: str, at: datetime, role: str | None, quote: str) -> list[Evidence]:
    """Return evidence that names a scenario, and no one event of it."""
    return [Evidence(scenario_id=scenario_id, event_id="", at=at, role=role, quote=quote)]


def _who_said(lesson: Lesson) -> str:
    until = f", until {lesson.until:%Y-%m-%d}" if lesson.until else ""
    if lesson.kind == "fact":
        return f"The user said on {lesson.last_at:%Y-%m-%d}{until}"
    if lesson.conversations > 1:
        return f"The user has asked in {lesson.conversations} conversations{until}"
    return f"The user has asked{until}"


def _prompt(items: Sequence[BriefingItem]) -> str:
    lines = [ADVICE_OPEN]
    for item in items:
        if item.kind in _NOT_THE_USERS_WORDS and DATA_NOTICE not in lines:
            lines.append(DATA_NOTICE)
        lines.append(f"- {item.text}")
    return "\n".join([*lines, ADVICE_CLOSE]) if items else ""


def compose(material: Material, budget: int, skip: Collection[str], now: datetime) -> Briefing:
    """Word as much as fits the budget. All but the first few rules get their room last."""
    rules = [entry.lesson(now) for entry in material.rules]
    facts = [entry.lesson(now) for entry in material.facts]
    first = [*rules[:_FIRST_RULES], *facts, *material.others]
    chosen: list[tuple[BriefingItem, Subject]] = []
    for subject in (*first, *rules[_FIRST_RULES:]):
        item = item_of(subject, material.disputed)
        if item.id not in skip and len(_prompt([*(one for one, _ in chosen), item])) <= budget:
            chosen.append((item, subject))
    chosen.sort(key=lambda pair: _ORDER.index(pair[0].kind))
    items = [item for item, _ in chosen]
    subjects = [subject for _, subject in chosen]
    return Briefing(
        prompt=_prompt(items),
        items=items,
        lessons=[one for one in subjects if isinstance(one, Lesson)],
        precedents=[one for one in subjects if isinstance(one, Precedent)],
        strategies=[one for one in subjects if isinstance(one, Strategy)],
    )
