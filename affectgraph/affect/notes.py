"""Apply what a note says of an event. It outranks the local reader, but no correction."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from affectgraph.affect import promises, topics
from affectgraph.affect.step import Step
from affectgraph.model.annotations import Delivery, NotePart, Promise
from affectgraph.model.beliefs import BANDS
from affectgraph.model.due import Due
from affectgraph.model.events import PLACES, Appraisal, Event, Gap, Reading, mix_of
from affectgraph.model.notes import NotedFeeling, NotedTopic, note_in, turns_of
from affectgraph.model.scenarios import (
    APPRAISED,
    BLOCKED,
    FINAL,
    GIVEN,
    POINT,
    TEXT,
    felt_term,
    join_terms,
)
from affectgraph.model.topics import Fix, Trouble

_NOTED_WORTH = 99  # of a title or a fix, so that no later guess replaces it
_LEAST_PAIN = 0.2
_TERM_WEIGHT = 2
_MOST_REPEATS = 6
_SOME_WORDS = 80


def parts_by_event(events: Sequence[Event]) -> dict[str, NotePart]:
    """Split a scenario's note, if it has one, into what it says of each event."""
    note = note_in(events)
    if note is None:
        return {}
    turns = turns_of(events)
    # An event is renamed if another scenario has taken its id.
    places = {e.id.removesuffix(f"@{e.scenario_id}"): i for i, e in enumerate(turns)}
    places |= {event.id: place for place, event in enumerate(turns)}
    fields: dict[int, dict[str, Any]] = defaultdict(dict)
    spans = []
    for topic in note.topics:
        first, last = places.get(topic.first_event_id), places.get(topic.last_event_id)
        if first is not None and last is not None and first <= last:
            spans.append((last - first, topic))
            for place in range(first, last + 1):
                fields[place]["is_covered"] = True
            fields[first]["begins"] = fields[last]["ends"] = topic
    for kind in ("feelings", "decisions", "lessons", "promises"):
        for claim in getattr(note, kind):
            if claim.event_id in places:
                fields[places[claim.event_id]].setdefault(kind, []).append(claim)
    parts = {turns[place].id: NotePart(**own) for place, own in fields.items()}
    if spans:  # the longest topic says what kind of work the scenario is, from its start
        main = max(spans, key=lambda span: span[0])[1]
        part = parts.get(events[0].id, NotePart())
        parts[events[0].id] = part.model_copy(update={"domain": main.domain, "type": main.type})
    return parts


def _reading_of(feeling: NotedFeeling, acts: dict[Any, float] | None = None) -> Reading:
    intensity = BANDS.index(feeling.strength) - 1
    return Reading.of(mix_of(feeling.label), intensity, feeling.about_agent, acts)


def as_noted(local: Reading | None, noted: NotePart) -> Reading | None:
    """Return a message's reading with the feeling that the note gives the user, if it gives one."""
    for feeling in (one for one in noted.feelings if one.whose == "user"):
        acts = dict(local.acts) if local else {}
        if PLACES[feeling.label][0] > 0 or not feeling.about_agent:
            acts["correction"] = 0
        return _reading_of(feeling, acts)
    return local


def with_noted_gaps(appraisals: Sequence[Appraisal], noted: NotePart) -> list[Appraisal]:
    """Give an event's appraisals the note's gaps, and add the agent's feeling if it has none.

    That one moves no trust, since it is only a model's guess at a model.
    """
    found = {appraisal.whose: appraisal for appraisal in appraisals}
    for feeling in noted.feelings:
        own = found.get(feeling.whose)
        expected = feeling.expected or (own.gap.expected if own else "things to work")
        gap = Gap(type="noted", expected=expected, reality=feeling.came or feeling.quote)
        reading = _reading_of(feeling)
        if own and own.valence * reading.valence > 0:
            gap = gap.model_copy(update={"type": own.gap.type})
            found[feeling.whose] = own._replace(label=feeling.label, gap=gap)
        elif feeling.whose == "agent" and not own:
            point = reading.label, reading.valence, reading.arousal
            found["agent"] = Appraisal(*point, gap, about_agent=False)
    return list(found.values())


def begin_topic(step: Step, noted: NotedTopic) -> None:
    """Start one of the note's topics at this event, unless the current topic has yet to start."""
    if step.topic.turns or step.topic.summary:
        topics.begin(step)
    step.change_topic(title=noted.title, title_worth=_NOTED_WORTH, continues=True)


def apply_promises(step: Step, noted: NotePart) -> None:
    """Open, move or meet the expectations that the note finds promised here."""
    local = step.annotation.promise or Promise("", Due())
    for promise in noted.promises[:1]:
        if promise.due:
            made = local._replace(text=promise.quote, moves=promise.status == "moved")
            promises.on_promise(step, made, promise.due)
        else:
            awaited = next((one.awaited for one in step.speech.deliveries), None)
            promises.on_delivery(step, Delivery(True, awaited, step.speech.keywords))


def keep_feelings(step: Step, noted: NotePart) -> None:
    """Keep the event's noted emotions with its topic, until that is indexed."""
    named = {feeling.whose for feeling in noted.feelings}
    place = step.event.position, step.event.at.timestamp()
    rows = [
        (*place, GIVEN if emotion.whose == "user" else APPRAISED, emotion.valence, emotion.mix)
        for emotion in step.emotions
        if emotion.whose in named
    ]
    step.change_topic(points=step.topic.points + np.array(rows, dtype=POINT).tobytes())


def end_topic(step: Step, noted: NotedTopic) -> None:
    """Give the topic the note's summary, ending and fix. A state that a call set outranks those."""
    step.change_topic(summary=noted.summary, cues=tuple(noted.cues))
    words = topics.telling_words([*step.noted.terms[:_SOME_WORDS], *step.topic.words.split()])
    step.change_topic(words=words)
    if step.scenario.state in FINAL | BLOCKED:
        return
    is_open = noted.ending == "unresolved"
    trouble = _trouble_of(step, noted)
    step.change_topic(trouble=trouble if is_open else None, overcome=None if is_open else trouble)
    was_upset = is_open or noted.ending == "resolved"
    step.change_streaks(upset=is_open, ever_upset=was_upset, failing="", midway=False)
    topics.set_ending(step, noted.ending)


def _trouble_of(step: Step, noted: NotedTopic) -> Trouble | None:
    """Return what went wrong in a topic: as it was felt, or else as the note tells it."""
    runs = filter(None, (step.topic.trouble, step.topic.overcome))
    trouble = max(runs, key=lambda run: run.pain, default=None)
    if trouble is None and noted.problem:
        gap = Gap(type="trouble", expected="things to work", reality=noted.problem)
        trouble = Trouble(gap=gap, worst=_LEAST_PAIN, pain=_LEAST_PAIN)
    if trouble is None or (noted.ending == "smooth" and not noted.fix):
        return None
    fix = noted.fix and Fix(text=noted.fix.text, event_id=noted.fix.event_id, is_noted=True)
    is_checked = bool(noted.fix and noted.fix.verified)
    changes = {"attempt": fix, "attempt_worth": _NOTED_WORTH, "is_checked": is_checked}
    return trouble.model_copy(update=changes)


def index_topic(step: Step) -> None:
    """Make the segment by which recall finds a topic through its note."""
    topic = step.topic
    felt = np.frombuffer(topic.points, POINT)
    peak = int(felt["position"][np.abs(felt["valence"]).argmax()]) if len(felt) else topic.first
    unfelt = (peak, topic.started_at.timestamp(), TEXT, 0, mix_of("neutral"))
    texts = np.array([unfelt] * len(step.noted.vectors), dtype=POINT)
    counts = Counter([*step.noted.terms, *([felt_term(topic.feeling)] if topic.feeling else [])])
    weights = {term: min(_MOST_REPEATS, _TERM_WEIGHT * count) for term, count in counts.items()}
    changes = {
        "topic": topic.number,
        "started_at": topic.started_at,
        "terms": join_terms(Counter(weights)),
        "points": texts.tobytes() + topic.points,
        "vectors": b"".join(step.noted.vectors),
    }
    step.note_segment = step.new_segment().model_copy(update=changes)
    step.change_topic(points=b"")
