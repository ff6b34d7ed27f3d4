"""Derive all that follows from one event within its scenario. Every write goes through here.

The rules never read an event's text. They get its annotation.
"""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from affectgraph.affect import activity, expectations, notes, promises, topics
from affectgraph.affect.conversation import appraise, as_corrected, in_context, tolerance
from affectgraph.affect.step import Before, Step
from affectgraph.model import domains
from affectgraph.model.annotations import AnnotatedEvent, Speech
from affectgraph.model.events import Appraisal, Gap, Reading, Spoken
from affectgraph.model.notes import Note
from affectgraph.model.scenarios import Highlight, Noted, StoredScenario, Streaks, no_scenario
from affectgraph.model.text import has_chinese, quote

# Kinds of event.
_TURNS = ("message", "interrupt", "rejection")
_CAN_OPEN = (*_TURNS, "title", "observation", "erased", "state", "open")
_CAN_REOPEN = (*_CAN_OPEN, "expect", "transition")
_CHANGE_TOPIC = (*_TURNS, "transition", "deadline", "feel")
_NOT_ACTIVITY = ("link", "deadline", "settled", "close", "correction", "note")

# A first message may be no more than "hi". Later ones are about a detail.
_OPENING_MESSAGES = 3
_LEAST_TERMS = 2
_KEYWORDS = 40
_MOST_FILES = 200
_MESSAGES_FOR_SIGNS = 2  # later, "again" is about this conversation
_MORE_THAN_THANKS = 0.42  # a valence


def derive(before: Before, scenario_id: str, item: AnnotatedEvent) -> Step:
    """Return the changes that an event makes to its scenario. This is a pure function."""
    event = item.event
    if before.scenario is None and event.kind not in _CAN_OPEN:
        raise no_scenario(scenario_id)
    scenario = before.scenario or _new_scenario(before, scenario_id, item)
    step = Step(before, scenario, item)
    if before.scenario is None:
        step.add_to_log("open")
    elif event.kind not in _NOT_ACTIVITY:
        _mark_active(step)
    if event.kind in _CAN_OPEN:
        _infer_fields(step, item)
    if step.noted.begins:
        notes.begin_topic(step, step.noted.begins)
    if event.kind in _TURNS:
        _apply_turn(step, item)
    else:
        _apply_call(step)
    _update_summaries(step, item)
    return step


def _new_scenario(before: Before, scenario_id: str, item: AnnotatedEvent) -> StoredScenario:
    event = item.event
    domain = item.corrected_domain or _domain_for(before, item)
    fixed = {"domain": domain, "type": item.noted and item.noted.type}
    return StoredScenario(
        id=scenario_id,
        domain=domain or event.usual_domain or "general",
        type=fixed["type"] or "conversation",
        fixed=tuple(name for name, value in fixed.items() if value),
        corrected=("domain",) if item.corrected_domain else (),
        source=event.source,
        opened_at=event.at,
        last_at=event.at,
        touched_at=event.at,
    )


def _domain_for(before: Before, item: AnnotatedEvent) -> str | None:
    """Return the domain that an event names, or that its type, keywords, note or vector gives."""
    event = item.event
    if given := event.domain or (event.kind == "open" and event.data.get("domain")):
        return given
    if scenario_type := event.data.get("type"):
        known = before.persona.type_domains.get(scenario_type)
        return known or domains.domain_of_type(scenario_type) or str(scenario_type)
    for name, domain in sorted(before.domains.items()):
        if event.role != "tool" and domains.uses_keyword(item.annotation.terms, domain.keywords):
            return name
    return (item.noted and item.noted.domain) or item.guessed_domain


def _mark_active(step: Step) -> None:
    """Count the event as activity, which resumes a stale scenario and reopens a closed one."""
    scenario = step.scenario
    at = step.event.at
    stale = at - scenario.last_at > timedelta(hours=step.rules.open_hours)
    reopens = step.event.kind in _CAN_REOPEN
    reopened = reopens and scenario.closed_at is not None and at >= scenario.closed_at
    if stale or reopened:
        step.add_to_log("resume")
    step.change(
        opened_at=min(at, scenario.opened_at),
        last_at=max(at, scenario.last_at),
        closed_at=None if reopened else scenario.closed_at,
    )


def _infer_fields(step: Step, item: AnnotatedEvent) -> None:
    """Take the title, domain and type from the source, or else from the first few messages."""
    event = step.event
    scenario = step.scenario
    step.change(
        project=scenario.project or event.project,
        client=scenario.client or event.client,
    )
    if event.branch and event.branch != scenario.given_branch:  # a client may name only its first
        step.change(branch=event.branch, given_branch=event.branch)
    if event.kind == "title" or (event.title and "title" not in scenario.fixed):
        title = step.annotation.excerpt if event.kind == "title" else event.title
        step.fix(title=quote(title or "", 200))
    names_the_work = event.kind == "open" or event.role == "user"
    if not names_the_work or scenario.tally.user_messages >= _OPENING_MESSAGES:
        return
    domain = _domain_for(step.before, item)
    if domain and "domain" not in scenario.fixed:
        step.fix(domain=domain)
    found = domains.infer_type(set(item.annotation.terms), step.scenario.domain)
    if found and "type" not in scenario.fixed:
        step.fix(type=found)
    words = [t for t in dict.fromkeys(item.annotation.terms) if len(t) > 1 or not has_chinese(t)]
    if event.role == "user" and not scenario.keywords and len(words) >= _LEAST_TERMS:
        step.change(keywords=tuple(words[:_KEYWORDS]))


def _apply_call(step: Step) -> None:
    """Apply an event that came from a call or the clock. Its `data` has been checked."""
    data = step.event.data

    def given(*names: str) -> dict[str, Any]:
        return {name: data[name] for name in names if name in data}

    match step.event.kind:
        case "open":  # opening a scenario again changes the fields that are given
            step.fix(**given("type", "domain", "title"))
            if step.event.project:
                step.fix(project=step.event.project)
            if "type" in data:
                step.type_domains = {data["type"]: step.scenario.domain} | step.type_domains
            step.change(**given("context", "parent"))
        case "close":
            expectations.withdraw_all(step)
            step.change(closed_at=step.event.at)
        case "correction":  # a corrected feeling is applied at its message, by deriving again
            step.fix(**given("title", "domain", "project", "ending"))
            step.change(project=step.scenario.project or None)
        case "note":  # it is applied at the events that it cites, by deriving again
            note = Note.model_validate(data)
            cites = tuple(sorted({*step.scenario.cites, *note.linked()}))
            step.change(noted=note.messages, cites=cites)
        case "expect":
            expectations.expect(step)
        case "transition":
            promises.on_transition(step)
            expectations.on_transition(step)
        case "deadline":
            expectations.on_deadline(step)
        case "settled":
            promises.on_settled(step)
        case "signal":
            step.send_signal(data["targets"], 1.0, "signal")
        case "feel":
            reality = quote(step.annotation.excerpt) or "an emotion was given by hand"
            gap = Gap(type="injected", expected="things to go as usual", reality=reality)
            felt = given("label", "valence", "arousal", "whose", "about_agent")
            step.feel(Appraisal(gap=gap, **felt))
        case "link":
            step.count(strongest=max(0.0, data["weight"] - step.scenario.tally.strongest))
        case "state":
            step.count(changes=1)


def _apply_turn(step: Step, item: AnnotatedEvent) -> None:
    """Read a turn in its context, appraise it, and count it."""
    streaks = step.scenario.streaks
    annotation = step.annotation
    raw = step.event.raw_reading
    if item.corrected_label:
        corrected = as_corrected(raw, item.corrected_label, streaks)
        step.event = step.event.model_copy(update={"reading": corrected, "unread": False})
    elif read := notes.as_noted(raw and in_context(raw, item, streaks, step.topic), step.noted):
        step.event = step.event.model_copy(update={"reading": read, "unread": False})
    event = step.event
    if not step.noted.is_covered:
        topics.begin_if_new(step)
    topics.begin_if_project_changed(step)
    weight = tolerance(step.before.persona)
    outcome = appraise(step.rules, step.scenario.streaks, event, annotation, weight)
    step.change(streaks=outcome.streaks)
    step.work_domain = activity.domain_at_issue(step)
    if event.role == "user":
        activity.on_message(step, follows_a_claim=streaks.claimed)
        _count_message(step, corrected=outcome.corrected)
        if event.reading:
            _count_feeling(step, event.reading, streaks)
            _record_signs(step, event.reading)
    elif event.role == "assistant":
        step.change(last_reply=quote(annotation.excerpt))
        activity.on_reply(step)
        if annotation.is_alarmed and not streaks.crisis:  # the agent saw what the reader missed
            step.change_streaks(crisis=True)
            _add_signs(step, {"crisis"})
    else:
        activity.on_call(step, annotation.tool)
        step.count(
            tool_failures=event.is_error,
            interrupts=event.kind == "interrupt",
            rejections=event.kind == "rejection",
        )
    if event.target:
        files = tuple(dict.fromkeys([*step.scenario.files, *annotation.files]))
        step.change(files=files[-_MOST_FILES:])
    if outcome.accepted:
        rules = step.rules
        step.send_signal({"trust": rules.accepted_trust}, rules.accepted_strength, "reply accepted")
    is_noted = step.noted.feelings and not item.corrected_label
    felt = notes.with_noted_gaps(outcome.appraisals, step.noted) if is_noted else outcome.appraisals
    for appraisal in felt:
        step.feel(appraisal)
    if step.noted.promises:
        notes.apply_promises(step, step.noted)
    elif annotation.promise:
        promises.on_promise(step, annotation.promise)
    else:
        for delivery in step.speech.deliveries:
            promises.on_delivery(step, delivery)


def _count_message(step: Step, *, corrected: bool) -> None:
    step.count(
        user_messages=1,
        user_words=step.speech.word_count,
        chinese_messages=step.speech.is_chinese,
        technical_messages=step.speech.is_technical,
        corrections=corrected,
    )
    step.added.update(user_messages=1, corrections=int(corrected))
    step.change(last_reply="")


def _count_feeling(step: Step, reading: Reading, before: Streaks) -> None:
    """Tally a message's feeling and highlights. Keep the position of each kind's strongest."""
    tally = step.scenario.tally
    highlights = dict(tally.highlights)
    for name, strength in _highlights(reading, step.speech, before):
        count, best, position = highlights.get(name, (0, 0.0, 0))
        if strength > best:
            best, position = round(strength, 2), step.event.position
        highlights[name] = (count + 1, best, position)
    gain = 1 + 0.3 * reading.intensity
    # Squared, so that many faint guesses do not add up to a feeling.
    felt = (round(a + gain * b * b, 4) for a, b in zip(tally.felt, reading.mix, strict=True))
    step.change_tally(felt=tuple(felt), highlights=highlights)


def _highlights(
    reading: Reading, speech: Speech, before: Streaks
) -> Iterator[tuple[Highlight, float]]:
    """Yield what a message shows that people later ask for, each with its strength."""
    corrects = reading.does("correction")
    pain = max(0.0, -reading.valence)
    if speech.swearing:
        yield "swearing", speech.swearing + pain
    if speech.shouts and pain > 0.3:
        yield "shouting", pain
    if reading.valence > 0.3 and reading.about_agent >= 0.5:
        yield "praise", reading.valence
    if corrects and before.claimed and (speech.reports_failure or speech.is_negated):
        yield "false_claim", 0.2 + pain + (2 if speech.reports_failure else 0)
    if corrects and (before.corrections > 1 or speech.repeats_itself):
        yield "repetition", int(before.corrections > 1) + (2 if speech.repeats_itself else 0)


def _record_signs(step: Step, reading: Reading) -> None:
    """Record in the tally the signs of the user's standing that a message shows."""
    tally = step.scenario.tally
    shown = set(step.speech.signs)
    if tally.user_messages > _MESSAGES_FOR_SIGNS:
        shown.discard("came_back")
    has_come = reading.valence > -0.1 and any(one.came for one in step.speech.deliveries)
    if reading.valence > _MORE_THAN_THANKS or has_come:
        shown = shown - {"came_back", "promise_broken"} or {"content"}
    if step.scenario.streaks.crisis:  # a goodbye in despair is no customer's threat
        shown &= {"crisis", "safe"}
    if "distrust" in shown:
        step.send_signal({"trust": 0}, 1.0, "the user's distrust", everywhere=True)
    _add_signs(step, shown)


def _add_signs(step: Step, shown: set[Spoken]) -> None:
    if shown:
        tally = step.scenario.tally
        here = Noted(step.event.at, step.event.position)
        step.change_tally(signs=tally.signs | dict.fromkeys(sorted(shown), here))
        step.added["warnings"] += step.scenario.tally.warns - tally.warns


def _update_summaries(step: Step, item: AnnotatedEvent) -> None:
    """Make the event findable, and bring the scenario's summaries up to date."""
    event = step.event
    scenario = step.scenario
    step.index_event(item.vector)
    step.count(events=1)
    if event.role == "user" or event.kind == "transition":  # a corrected ending is of the past
        step.change(corrected=tuple(name for name in scenario.corrected if name != "ending"))
    if event.kind in _CHANGE_TOPIC:
        topics.update(step, item.vector)
    if step.noted.feelings and step.noted.is_covered:
        notes.keep_feelings(step, step.noted)
    if step.noted.ends:
        notes.end_topic(step, step.noted.ends)
        notes.index_topic(step)
    ended_at = max(step.topic.ended_at, step.scenario.last_at)
    step.change_topic(last=event.position, ended_at=ended_at)
    step.count(topics=step.topic.number + 1 - scenario.tally.topics)
    outcomes = {x.id: x.outcome for x in (*step.before.pending.values(), *step.own_expectations())}
    step.change(
        pending=sum(outcome == "pending" for outcome in outcomes.values()),
        touched_at=scenario.touched_at and max(scenario.touched_at, event.at),
    )
