"""Derive all that follows from one event within its scenario. Every write goes through here.

The rules never read an event's text. They get its annotation.
"""

from datetime import timedelta

from affectgraph.affect import calls, topics
from affectgraph.affect.appraisal import accepted_signal
from affectgraph.affect.conversation import appraise, as_corrected, in_context, tolerance
from affectgraph.affect.step import Before, Step, extend_segment
from affectgraph.model import domains
from affectgraph.model.events import AnnotatedEvent, Event
from affectgraph.model.scenarios import (
    Highlight,
    Noted,
    Segment,
    StoredScenario,
    Streaks,
    no_scenario,
)
from affectgraph.model.text import has_chinese, quote

# Note the turns and files that people later ask for: the swearing, the praise, a false claim.

_MOST_FILES = 200


def note_highlights(step: Step, before: Streaks) -> None:
    """Count what this turn of the user's shows, and keep the position of the strongest of each."""
    event, reading = step.event, step.event.reading
    if reading is None:
        return
    speech = step.speech
    corrects = reading.does("correction")
    pain = max(0.0, -reading.valence)
    denies_a_claim = corrects and before.claimed and (speech.reports_failure or speech.is_negated)
    shown: dict[Highlight, float] = {
        "swearing": speech.swearing and speech.swearing + pain,
        "shouting": pain > 0.3 and speech.shouts and pain,
        "praise": reading.valence > 0.3 and reading.about_agent >= 0.5 and reading.valence,
        "false_claim": denies_a_claim and 0.2 + pain + 2 * speech.reports_failure,
        "repetition": corrects and (before.corrections > 1) + 2 * speech.repeats_itself,
    }
    highlights = dict(step.scenario.tally.highlights)
    for name, strength in shown.items():
        if strength:
            count, best, position = highlights.get(name, (0, 0.0, 0))
            better = (round(strength, 2), event.position) if strength > best else (best, position)
            highlights[name] = (count + 1, *better)
    step.change(tally=step.scenario.tally.model_copy(update={"highlights": highlights}))


def note_files(step: Step) -> None:
    files = tuple(dict.fromkeys([*step.scenario.files, *step.annotation.files]))
    step.change(files=files[-_MOST_FILES:])


# Note in a scenario's tally what a message shows of the user's standing.

_MESSAGES_FOR_SIGNS, _MORE_THAN_THANKS = 2, 0.42


def note_signs(step: Step) -> None:
    event, tally = step.event, step.scenario.tally
    if event.reading is None:
        return
    shown = set(step.speech.signs)
    if tally.user_messages > _MESSAGES_FOR_SIGNS:
        shown.discard("came_back")
    valence = event.reading.valence
    has_come = valence > -0.1 and step.speech.delivery == "came"
    if valence > _MORE_THAN_THANKS or has_come:
        shown = shown - {"came_back", "promise_broken"} or {"content"}
    if shown:
        latest = tally.signs | dict.fromkeys(sorted(shown), Noted(event.at, event.position))
        step.change(tally=tally.model_copy(update={"signs": latest}))
        step.added["warnings"] += step.scenario.tally.warns - tally.warns


# Derive all that follows from one event within its scenario. Every write goes through here.

VERSION = 3
"""Raise it when the same events would give another result. Users are then offered `rederive`."""

_TURNS = ("message", "interrupt", "rejection")
_OPENING = (*_TURNS, "title", "observation", "erased", "state", "open")
_REOPENING = (*_OPENING, "expect", "transition")
_TELLING = (*_TURNS, "transition", "deadline", "feel")
_NOT_ACTIVITY = ("link", "deadline", "close", "correction")
# A first message may be no more than "hi". Later ones are about a detail.
_OPENING_MESSAGES = 3
_LEAST_TERMS = 2
_KEYWORDS = 40


def derive(before: Before, scenario_id: str, item: AnnotatedEvent) -> Step:
    """Return the changes that an event makes to its scenario. This is a pure function."""
    event = item.event
    if before.scenario is None and event.kind not in _OPENING:
        raise no_scenario(scenario_id)
    scenario = before.scenario or _new_scenario(before, scenario_id, item)
    step = Step(before, scenario, event, item.annotation)
    if before.scenario is None:
        step.note("open")
    elif event.kind not in _NOT_ACTIVITY:
        _take_up(step)
    if event.kind in _OPENING:
        _learn(step, item)
    if event.kind in _TURNS:
        _turn(step, item)
    elif handler := calls.HANDLERS.get(event.kind):
        handler(step)
    _finish(step, item)
    return step


def _new_scenario(before: Before, scenario_id: str, item: AnnotatedEvent) -> StoredScenario:
    (domain, sure), event = _domain_for(before, item), item.event
    return StoredScenario(
        id=scenario_id,
        domain=item.corrected_domain or domain or event.usual_domain or "general",
        fixed=("domain",) if sure or item.corrected_domain else (),
        corrected=("domain",) if item.corrected_domain else (),
        source=event.source,
        opened_at=event.at,
        last_at=event.at,
        touched_at=event.at,
    )


def _domain_for(before: Before, item: AnnotatedEvent) -> tuple[str | None, bool]:
    """The domain that an event points to, and whether that is sure enough to fix."""
    event = item.event
    if given := event.domain or (event.kind == "open" and event.data.get("domain")):
        return given, True
    if scenario_type := event.data.get("type"):
        known = before.persona.type_domains.get(scenario_type)
        return known or domains.domain_of_type(scenario_type) or scenario_type, True
    for name, domain in sorted(before.domains.items()):
        if event.role != "tool" and domains.uses_keyword(item.annotation.terms, domain.keywords):
            return name, True
    return item.guessed_domain, item.guessed_domain is not None


def _take_up(step: Step) -> None:
    """Count the event as the scenario's own activity."""
    scenario, at = step.scenario, step.event.at
    stale = at - scenario.last_at > timedelta(hours=step.rules.open_hours)
    reopens = step.event.kind in _REOPENING
    reopened = reopens and scenario.closed_at is not None and at >= scenario.closed_at
    if stale or reopened:
        step.note("resume")
    step.change(
        opened_at=min(at, scenario.opened_at),
        last_at=max(at, scenario.last_at),
        closed_at=None if reopened else scenario.closed_at,
    )


def _learn(step: Step, item: AnnotatedEvent) -> None:
    """Take the title, domain and type from the source, or else from the first few messages."""
    event, scenario = step.event, step.scenario
    step.change(
        project=scenario.project or event.project,
        branch=event.branch or scenario.branch,
        client=scenario.client or event.client,
    )
    if event.kind == "title" or (event.title and "title" not in scenario.fixed):
        title = step.annotation.excerpt if event.kind == "title" else event.title
        step.fix(title=quote(title or "", 200))
    if not (event.kind == "open" or event.role == "user"):
        return
    if scenario.tally.user_messages >= _OPENING_MESSAGES:
        return
    domain, sure = _domain_for(step.before, item)
    if domain and sure and "domain" not in scenario.fixed:
        step.fix(domain=domain)
    found = domains.infer_type(set(item.annotation.terms), step.scenario.domain)
    if found and "type" not in scenario.fixed:
        step.fix(type=found)
    words = [
        term
        for term in dict.fromkeys(item.annotation.terms)
        if len(term) > 1 or not has_chinese(term)
    ]
    if event.role == "user" and not scenario.keywords and len(words) >= _LEAST_TERMS:
        step.change(keywords=tuple(words[:_KEYWORDS]))


def _turn(step: Step, item: AnnotatedEvent) -> None:
    event, streaks, reading = step.event, step.scenario.streaks, step.event.reading
    if item.corrected_label:
        reading = as_corrected(event.raw_reading or reading, item.corrected_label, streaks)
        event = event.model_copy(update={"unread": False})
    elif raw := event.raw_reading or reading:  # format 1 kept no raw reading
        reading = in_context(raw, item, streaks, step.topic)
        event = event.model_copy(update={"raw_reading": raw})
    step.event = event = event.model_copy(update={"reading": reading})
    if reading:
        topics.begin_if_new(step, reading)
    topics.follow_project(step)
    weight = tolerance(step.before.persona)
    outcome = appraise(step.rules, step.scenario.streaks, event, step.annotation, weight)
    step.change(streaks=outcome.streaks)
    if event.role == "user":
        _count_message(step, event, corrected=outcome.corrected)
        note_highlights(step, streaks)
        note_signs(step)
    elif event.role == "assistant":
        step.change(last_reply=quote(step.annotation.excerpt))
    else:
        step.count(
            tool_failures=event.is_error,
            interrupts=event.kind == "interrupt",
            rejections=event.kind == "rejection",
        )
    if event.target:
        note_files(step)
    if outcome.accepted:
        step.send(accepted_signal(step.rules), "reply accepted")
    for appraisal in outcome.appraisals:
        step.feel(appraisal)
    calls.from_talk(step)


def _count_message(step: Step, event: Event, *, corrected: bool) -> None:
    step.count(
        user_messages=1,
        user_words=step.speech.word_count,
        chinese_messages=step.speech.is_chinese,
        technical_messages=step.speech.is_technical,
        corrections=corrected,
    )
    step.added.update(user_messages=1, corrections=int(corrected))
    tally = step.scenario.tally
    if event.reading:
        gain = 1 + 0.3 * event.reading.intensity
        # Squared, so that many faint guesses do not add up to a feeling.
        felt = (
            round(a + gain * b * b, 4) for a, b in zip(tally.felt, event.reading.mix, strict=True)
        )
        tally = tally.model_copy(update={"felt": tuple(felt)})
    step.change(tally=tally, last_reply="")


def _finish(step: Step, item: AnnotatedEvent) -> None:
    """Make the event findable, and bring the scenario's summaries up to date."""
    event, scenario = step.event, step.scenario
    if item.annotation.terms or item.vector or step.emotions:
        if step.segment is None:
            times = {"started_at": event.at, "ended_at": event.at}
            step.segment = Segment(
                scenario_id=scenario.id,
                number=step.segment_number,
                project=step.topic.project,
                **times,
            )
            step.count(segments=1)
            step.added["segments"] += 1
        step.segment = extend_segment(
            step.segment, event, item.annotation.terms, item.vector, step.emotions
        )
    else:
        step.segment = None
    step.count(events=1)
    if event.role == "user" or event.kind == "transition":  # a corrected ending is of the past
        step.change(corrected=tuple(name for name in scenario.corrected if name != "ending"))
    if event.kind in _TELLING:
        topics.follow(step, item)
    # A scenario of format 1 gets its first topic when something more happens in it.
    if event.kind in _TELLING or scenario.tally.topics or not scenario.tally.events:
        step.change_topic(
            last=event.position, ended_at=max(step.topic.ended_at, step.scenario.last_at)
        )
        step.count(topics=step.topic.number + 1 - scenario.tally.topics)
    outcomes = {x.id: x.outcome for x in (*step.before.pending.values(), *step.expectations)}
    step.change(
        pending=sum(outcome == "pending" for outcome in outcomes.values()),
        touched_at=scenario.touched_at and max(scenario.touched_at, event.at),
    )
