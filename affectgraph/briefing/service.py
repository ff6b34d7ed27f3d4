"""Gather what an agent should know before it answers a request."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from affectgraph.actions.git import branch_in
from affectgraph.affect.derive import derive
from affectgraph.affect.moods import States, state_of, strategies
from affectgraph.affect.step import Before
from affectgraph.briefing import composer, handover, person, rules_file, told
from affectgraph.briefing.composer import Material, Subject
from affectgraph.errors import InvalidInputError
from affectgraph.graph import lessons
from affectgraph.graph.reads import View
from affectgraph.lessons.choosing import Decisions, Request, facts_for, rules_for, told_for
from affectgraph.lessons.index import Entry, meant_by, related_to
from affectgraph.lessons.likeness import opposed
from affectgraph.lessons.service import Lessons, resolved
from affectgraph.loaders.projects import KnownProjects, is_trunk
from affectgraph.model.activity import Handover
from affectgraph.model.events import Event
from affectgraph.model.lessons import Briefing, BriefingItem
from affectgraph.model.limits import check_count, check_name, check_text
from affectgraph.model.meanwhile import meanwhile
from affectgraph.model.results import Strategy
from affectgraph.model.scenarios import StoredScenario
from affectgraph.model.signals import LogEntry, domain_node, scenario_node
from affectgraph.model.teachings import LessonNote, Teaching, wording
from affectgraph.model.text import quote, without_advice
from affectgraph.recall.boundaries import within_boundaries
from affectgraph.recall.search import Search, is_within
from affectgraph.understand.annotate import terms_of
from affectgraph.understand.cues import takes_work_up
from affectgraph.understand.lesson_reader import LessonReader
from affectgraph.understand.prose import own_words
from affectgraph.write.writes import Writes

_EACH_END = 20_000
# A conversation's budget. What is urgent, such as a promise, is outside it.
_MOST_ITEMS = 20
_MOST_LATER = 2
_MOST_ASKS = 2
# The chances from which a sentence overrules a lesson, and is worth asking the agent to word.
_OVERRULES = 0.7
_WORTH_ASKING = 0.85
_DECIDED = 0.5
_PLEASED = 0.3


class Briefings:
    """One user's `brief`."""

    def __init__(self, writes: Writes, search: Search, lessons: Lessons) -> None:
        self._writes = writes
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
        can_reflect: bool = False,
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
        asks = {"can_teach": can_teach, "can_reflect": can_reflect}
        material = self._gather(view, text, scenario, project, set(skip), **asks)
        briefing = composer.compose(material, budget, set(skip), view.now)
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
        if scenario and briefing.items:
            lines = [told.line_of(item, view.now) for item in briefing.items]
            self._writes.store.note_briefing(scenario, lines)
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
        can_reflect: bool,
    ) -> Material:
        """Collect all that could be said: lessons, a decision, strategies and the rest."""
        present = lessons.present(view.reads, scenario) if scenario else None
        began_in, now_in = _projects_of(view, present)
        project = resolved(view, named) or now_in
        event = Event(id="newest", at=view.now, role="user", text=text)
        source = composer.source_of(scenario or "", view.now, "user", quote(text))
        scope = self._search.scope(view, project)
        spoken_of = present.scenario.streaks.person if present else ""
        request = Request(own_words(text) or text, self._lessons.reader, spoken_of)
        known = self._lessons.known_then(view)
        active = self._lessons.active(view, known.index, project)
        teachings = meanwhile(lambda: self._taught_by(event) if can_teach or active else [])
        precedents = self._search.precedents(
            view, text, request.text, scenario, scope, unasked=True
        )
        is_first = not skip and not (present and present.scenario.tally.user_messages > 1)
        urgent: list[Subject] = [
            *person.closed_topics(view, project),
            *(
                self._strategies_after(view, present, event)
                if present
                else self._opening_strategies(view, event)
            ),
            *person.warnings(view, request, scope),
            *person.promises(view, request, scenario, scope, is_first=is_first),
            *within_boundaries(view, present.children if present else ()),
        ]
        if len(skip) >= _MOST_ITEMS:
            return Material(others=urgent, request=source, zone=view.persona.zone)
        said = teachings()
        overruled = _overruled(said, active, self._lessons.reader)
        held = [entry for entry in active if entry not in overruled]
        if skip:  # the conversation has been briefed, and its agent has heard what was said in it
            held = [entry for entry in held if not _is_known(entry, skip, scenario)]
        # What such a message closes is not known until it is stored, and is what it is most like.
        if is_closing := person.closes_a_topic(request):
            held = [e for e in held if e.kind == "rule" and not e.lesson(view.now).personal]
        is_later = bool(skip) and began_in in (None, project)  # a new project needs all its rules
        since = (present.scenario.opened_at if present else view.now) if is_later else None
        most = _MOST_LATER if is_later else None
        rules = rules_for(request, held, view.now, since)
        facts = facts_for(request, held)
        team = rules_file.team_rules(view, named, project) if rules or facts else []
        in_file = rules_file.compare([*rules, *facts], team, self._lessons.reader)
        rules, facts = ([e for e in own if e not in in_file.said][:most] for own in (rules, facts))
        opposed_in_file = {entry.id for entry in in_file.opposed}
        material = Material(rules, facts, urgent, opposed_in_file, source, view.persona.zone)
        if is_closing:
            return material
        decided = known.decisions.about(
            request, lambda one: one.scenario_id != scenario and is_within(one.project, scope)
        )
        decision = within_boundaries(view, decided)
        # A complaint about a remembered rule is no trouble with the work.
        useful = (
            one for one in precedents if one.ended_by or one.scenario_id not in known.retracting
        )
        precedent = within_boundaries(view, useful)[:1]
        is_chat = project is None and not precedent and view.persona.segments
        given = told_for(request, [one for one in known.told if is_within(one.project, scope)])
        branch = branch_in(named or "") or (present and present.scenario.branch) or None
        others: list[Subject] = [
            *_handover(view, text, project, branch, scenario, is_first=is_first),
            *([composer.decision_item(decision)] if decision else []),
            *urgent,
            *person.told(view, request, given),
            *precedent,
            *(
                person.episode(view, request, self._search, known.index, [scenario or ""])
                if is_chat
                else ()
            ),
            *(self._asks(said, overruled, skip) if can_teach else ()),
        ]
        may_ask = can_reflect and skip and f"note:{scenario}" not in skip
        if may_ask and present and self._calls_for_note(present.scenario, event, known.decisions):
            others.append(composer.note_item(present.scenario.id))
        return material._replace(others=others)

    def _taught_by(self, event: Event) -> list[Teaching]:
        """Return a request's teachings, and leave its vector at hand for choosing the lessons."""
        finder = self._writes.preparer.finder
        (found,) = finder.in_events([event])
        if not finder.is_missing:
            finder.reader.vector(own_words(event.text) or event.text)
        return found

    def _asks(
        self, said: Sequence[Teaching], overruled: Sequence[Entry], skip: Collection[str]
    ) -> list[BriefingItem]:
        """Return a line that asks the agent to change or keep a rule, if one is called for."""
        if overruled and any(teaching.kind == "retraction" for teaching in said):
            return [composer.retraction_item(overruled[0])]
        sure = self._lessons.reader.thresholds.sure
        unsure = [
            t
            for t in said
            if t.kind == "rule" and t.chance >= _WORTH_ASKING and 0 < t.clarity < sure
        ]
        if not unsure or sum(name.startswith("ask:") for name in skip) >= _MOST_ASKS:
            return []
        return [composer.teaching_item(max(unsure, key=lambda teaching: teaching.chance))]

    def _calls_for_note(self, scenario: StoredScenario, event: Event, decided: Decisions) -> bool:
        """Return whether a message closes work that had trouble or a decision, and has no note."""
        has_decided = any(
            one.sentences[0].scenario_id == scenario.id and one.chance >= _DECIDED
            for one in decided.conversations
        )
        was_hard = scenario.streaks.ever_upset or scenario.tally.corrections > 0
        if scenario.noted or not (event.text and (was_hard or has_decided)):
            return False
        reading = self._writes.preparer.turn(event, scenario.last_reply).event.raw_reading
        if reading is None or reading.does("correction") or reading.does("trouble"):
            return False
        return reading.does("approval") or reading.does("new_topic") or reading.valence >= _PLEASED

    def _opening_strategies(self, view: View, event: Event) -> list[Strategy]:
        """Return the strategies that the mood of its domain gives a new conversation."""
        if not (event.text and (view.persona.corrections or view.persona.warnings)):
            return []
        states = (
            state_of(view.rules, one.mood, view.now, one.domain.name)
            for one in view.reads.domains()
        )
        low = {state.domain: found for state in states if (found := strategies(view.rules, state))}
        domain = self._writes.preparer.events([event])[0].guessed_domain if low else None
        return low.get(domain or "general", [])

    def _strategies_after(
        self, view: View, present: lessons.CurrentScenario, event: Event
    ) -> list[Strategy]:
        """Return the strategies that would apply were `event` the newest turn. Store nothing."""
        scenario, topic, persona = present.scenario, present.topic, view.persona
        node = scenario_node(scenario.id)
        moods = dict.fromkeys((node, domain_node(scenario.domain)), present.mood)
        last = topic.last_words if topic and not scenario.last_reply else None
        words = tuple(dict.fromkeys(terms_of(event))) if last is not None else ()
        is_stored = last is not None and words[: len(last) or 1] == last
        if event.text and not is_stored:
            item = self._writes.preparer.turn(event, scenario.last_reply)
            pending = {expectation.id: expectation for expectation in present.pending}
            before = Before(view.rules, persona, {}, scenario, None, topic, pending)
            states = States(view.rules, moods, persona.emotions, persona.valence)
            for fields in derive(before, scenario.id, item).log:
                states.apply(LogEntry(number=0, **fields))
        return strategies(view.rules, state_of(view.rules, moods[node], view.now, scenario.domain))


def _handover(
    view: View,
    text: str,
    project: str | None,
    branch: str | None,
    scenario: str | None,
    *,
    is_first: bool,
) -> list[Handover]:
    """Return the hand-over if a message takes the work up, or begins on its unfinished branch."""
    is_asked = takes_work_up(text, is_first=is_first)
    if not project or not (is_asked or (is_first and not is_trunk(branch))):
        return []
    found = None if is_trunk(branch) else handover.latest(view, project, branch, scenario)
    if is_asked:
        found = found or handover.latest(view, project, None, scenario)
    is_due = found and (is_asked or view.now.timestamp() <= handover.unfinished_until(found))
    return [found] if found and is_due else []


def _overruled(
    said: Sequence[Teaching], active: Sequence[Entry], reader: LessonReader
) -> list[Entry]:
    """Return the lessons that a request takes back, or gives a new and opposite rule for."""
    found = [meant_by(teaching, active) for teaching in said if teaching.kind == "retraction"]
    for new in (t for t in said if t.kind in ("rule", "fact") and t.chance >= _OVERRULES):
        found += [
            entry for entry in related_to(new, active) if opposed(entry.representative, new, reader)
        ]
    return [entry for entry in found if entry]


def _is_known(entry: Entry, skip: Collection[str], scenario: str | None) -> bool:
    """Return whether the agent has been given a lesson, or heard it in this conversation."""
    if entry.id in skip or any(teaching.id in skip for teaching in entry.teachings):
        return True
    return any(said.scenario_id == scenario for said in entry.said)


def _projects_of(
    view: View, present: lessons.CurrentScenario | None
) -> tuple[str | None, str | None]:
    """Return the project that a conversation began in, and the one that it is in now."""
    if not present:
        return None, None
    canonical = KnownProjects(view.persona.projects).canonical
    began_in = canonical(present.scenario.project) if present.scenario.project else None
    moved_to = present.topic and present.topic.project
    return began_in, canonical(moved_to) if moved_to else began_in
