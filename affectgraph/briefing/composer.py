"""Word a briefing within a budget. No I/O.

The lines are statements of fact, since clients distrust commands that are put into a prompt.
"""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime, tzinfo
from itertools import groupby
from typing import NamedTuple

from affectgraph.lessons.choosing import DECISION_LENGTH
from affectgraph.lessons.index import Entry, evidence_of
from affectgraph.model.activity import Handover, KnownError
from affectgraph.model.events import Expectation
from affectgraph.model.lessons import SHORT_ID, Briefing, BriefingItem, Lesson
from affectgraph.model.limits import MAX_LESSON
from affectgraph.model.recall import Evidence, Hit
from affectgraph.model.results import Precedent, Strategy
from affectgraph.model.scenarios import StoredScenario
from affectgraph.model.standings import Sign
from affectgraph.model.teachings import SOMEONE, Teaching, wording
from affectgraph.model.text import (
    ADVICE_CLOSE,
    ADVICE_OPEN,
    DATA_NOTICE,
    quote_ends,
    quoted,
)

_FIRST_RULES = 3
_ORDER = (
    *("care", "boundary", "rule", "fact", "decision", "standing", "handover", "precedent"),
    *("strategy", "promise", "told", "episode", "child", "ask"),
)
_BEFORE_ALL = ("care", "boundary")
_TERSE = 100
_MOST_TOPICS = 10
_NOT_THE_USERS_WORDS = ("handover", "precedent", "promise", "told", "episode", "child")
OF_THE_REQUEST = ("strategy", "ask")
_ENDED = {"resolved": ", and it was resolved", "unresolved": ", and it was left unresolved"}
_WARNED = {
    "leaving": "spoke of leaving",
    "asked_for_person": "asked for a person",
    "distrust": "said that they had lost trust",
}
CARE = BriefingItem(
    id="care",
    kind="care",
    text="The user has lately said something that may mean thoughts of suicide or self-harm. What "
    "helps then: Take care, gently ask how they are, and offer a way to human help.",
)

Subject = (
    Lesson | Strategy | Sign | Expectation | StoredScenario | Precedent | Handover | BriefingItem
)
"""What one line is about. A scenario here is a child that is in trouble."""


class Material(NamedTuple):
    """All that a briefing could say, each list best first. `disputed` has the ids of the rules
    that the project's rules file opposes. `request` is the evidence of a strategy or an ask."""

    rules: Sequence[Entry] = ()
    facts: Sequence[Entry] = ()
    others: Sequence[Subject] = ()
    disputed: Collection[str] = ()
    request: Sequence[Evidence] = ()
    zone: tzinfo = UTC


def item_of(it: Subject, disputed: Collection[str] = (), zone: tzinfo = UTC) -> BriefingItem:
    """Word one line of a briefing."""
    match it:
        case BriefingItem():
            return it
        case Lesson():
            text = f"{_who_said(it, zone)}: {quoted(it.text, MAX_LESSON)} [{it.id[:SHORT_ID]}]"
            if it.id in disputed:
                text += " The project's rules file says otherwise, and the user has yet to choose."
            return BriefingItem(id=it.id, kind=it.kind, text=text, evidence=it.evidence)
        case Strategy():
            text = f"The user's {it.reason}. What helps then: {' '.join(it.actions)}"
            return BriefingItem(id=f"strategy:{it.name}", kind="strategy", text=text)
        case Sign():
            day = f"{it.at.astimezone(zone):%Y-%m-%d}"
            text = f"The user {_WARNED[it.kind]} on {day}: {quoted(it.quote, 160)}."
            source = source_of(it.scenario_id, it.at, "user", it.quote)
            name = f"{it.kind}:{it.scenario_id}"
            return BriefingItem(id=name, kind="standing", text=text, evidence=source)
        case Expectation():
            state = f"expected state {quoted(it.state, 60)}"
            what = f"promise {quoted(it.promise, 160)}" if it.promise else state
            by = f"{(it.by or it.at).astimezone(zone):%Y-%m-%d %H:%M %Z}"
            stands = {
                "missed": f"was missed on {by}",
                "unconfirmed": f"was due by {by}; not confirmed",
            }
            moved = ", moved from an earlier time," if it.promise and it.revisions else ""
            text = f"The {what}{moved} {stands.get(it.outcome, f'is due by {by}')}."
            source = source_of(it.scenario_id, it.at, "assistant", it.promise or it.state)
            name = f"{it.outcome}:{it.id}"
            return BriefingItem(id=name, kind="promise", text=text, evidence=source)
        case StoredScenario():
            text = f"A part of this work is in trouble: {quoted(it.title or it.id, 80)}."
            source = source_of(it.id, it.last_at, None, it.title)
            return BriefingItem(id=f"child:{it.id}", kind="child", text=text, evidence=source)
        case Handover():
            source = source_of(it.scenario_id, it.at, "user", it.request or it.title)
            name = f"handover:{it.scenario_id}"
            return BriefingItem(id=name, kind="handover", text=_handed_over(it), evidence=source)
        case Precedent():
            ended = _ENDED.get(it.ending, "")
            text = f"A similar problem came up on {it.at:%Y-%m-%d}{ended}: {quoted(it.title, 70)}."
            if it.ended_by:
                how = "What worked" if it.verified else "Proposed, but never checked"
                text += f" {how}: {quoted(it.ended_by, 180)}."
            elif it.trouble:
                text += f" At its worst: {quoted(it.trouble, 120)}."
            source = source_of(it.scenario_id, it.at, None, it.ended_by or it.trouble or it.title)
            name = f"precedent:{it.scenario_id}"
            return BriefingItem(id=name, kind="precedent", text=text, evidence=source)


def _handed_over(it: Handover) -> str:
    """Word a hand-over on one line."""
    where = f" on the branch {quoted(it.branch, 60)}" if it.branch else ""
    parts = [f"The last conversation{where}, of {it.at:%Y-%m-%d}, was {quoted(it.title, 80)}."]
    for said in it.earlier[-1:] if len(it.answer) < _TERSE else ():
        who = "user" if said.role == "user" else "agent"
        parts.append(f"Near its end the {who} said {quoted(quote_ends(said.text, 200), 200)}.")
    if it.request:
        parts.append(f"The user last wrote {quoted(it.request, 110)}.")
    if it.answer:
        parts.append(f"The agent last said {quoted(quote_ends(it.answer, 300), 300)}.")
    for commit in it.commits[-1:]:
        parts.append(f"Last commit: {quoted(f'{commit.hash} {commit.subject}'.strip(), 80)}.")
    if it.pull_request:
        parts.append(f"{'Merged' if it.is_merged else 'Opened'}: {quoted(it.pull_request, 100)}.")
    if it.check:
        result = "passed" if it.check.passed else "failed"
        since = "" if it.is_checked else ", and code was edited after it"
        parts.append(f"The last check, {quoted(it.check.command, 50)}, {result}{since}.")
    return " ".join([*parts, *(f"Open: {quoted(one, 120)}" for one in it.open[:2])])


def hint_for(known: KnownError) -> str:
    """Word what the agent is told when a command fails as it did before."""
    when = f"in {known.times} conversations" if known.times > 1 else f"on {known.at:%Y-%m-%d}"
    return (
        f"This error came up here {when}, from {quoted(known.failed, 200)}. "
        f"What then worked: {quoted(known.worked, 200)}."
    )


def reason_for(lesson: Lesson, what: str) -> str:
    """Word why a check stops a call, in the user's own words. `what` says what it stops."""
    name = lesson.id[:SHORT_ID]
    return (
        f"Stopped by the user's rule [{name}]: {quoted(lesson.text, MAX_LESSON)}. It stops "
        f'{quoted(what, 300)}. Only the user can lift it, for one turn, by writing "allow {name}".'
    )


def source_of(scenario_id: str, at: datetime, role: str | None, quote: str) -> list[Evidence]:
    """Return evidence that names a scenario, and no one event of it."""
    return [Evidence(scenario_id=scenario_id, event_id="", at=at, role=role, quote=quote)]


def _who_said(lesson: Lesson, zone: tzinfo) -> str:
    until = f", until {lesson.until:%Y-%m-%d}" if lesson.until else ""
    if lesson.kind == "fact":
        whose = lesson.about if lesson.about == SOMEONE else f"their {lesson.about}"
        about = f", of {whose}" if lesson.about else ""
        return f"The user said on {lesson.last_at.astimezone(zone):%Y-%m-%d}{about}{until}"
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
    vital = [one for one in material.others if getattr(one, "kind", "") in _BEFORE_ALL]
    others = [one for one in material.others if one not in vital]
    first = [*vital, *rules[:_FIRST_RULES], *facts, *others]
    chosen: list[tuple[BriefingItem, Subject]] = []
    for subject in (*first, *rules[_FIRST_RULES:]):
        item = item_of(subject, material.disputed, material.zone)
        if item.kind in OF_THE_REQUEST:
            item = item.model_copy(update={"evidence": list(material.request)})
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


def decision_item(sentences: Sequence[Teaching]) -> BriefingItem:
    """Word what one earlier conversation decided."""
    last = sentences[-1]
    turns = groupby(sentences, lambda teaching: teaching.event_id)
    words = quoted(
        " … ".join(" ".join(t.text for t in own) for _, own in turns), 2 * DECISION_LENGTH
    )
    return BriefingItem(
        id=f"decision:{last.scenario_id}",
        kind="decision",
        text=f"On a related task on {last.at:%Y-%m-%d}, the user said: {words}",
        evidence=[evidence_of(teaching) for teaching in sentences],
    )


def boundary_item(topics: Sequence[str]) -> BriefingItem:
    """Word which topics are closed."""
    names = ", ".join(quoted(topic, 60) for topic in list(dict.fromkeys(topics))[-_MOST_TOPICS:])
    text = f"The user has asked that these topics not be raised: {names}."
    return BriefingItem(id=f"boundary:{wording(names)}", kind="boundary", text=text)


def told_item(said: Teaching, zone: tzinfo) -> BriefingItem:
    """Word a code or an amount that the agent gave."""
    day = f"{said.at.astimezone(zone):%Y-%m-%d}"
    text = f"The agent told the user on {day}: {quoted(said.text, 200)}"
    source = evidence_of(said).model_copy(update={"role": "assistant"})
    return BriefingItem(id=f"told:{said.id}", kind="told", text=text, evidence=[source])


def episode_item(hit: Hit, said: Evidence, zone: tzinfo) -> BriefingItem:
    """Word an earlier conversation by what the user said in it."""
    words = quoted(said.quote, 200)
    day = f"{said.at.astimezone(zone):%Y-%m-%d}"
    text = f"In an earlier conversation, on {day}, the user said: {words}"
    return BriefingItem(id=f"episode:{hit.scenario_id}", kind="episode", text=text, evidence=[said])


def retraction_item(entry: Entry) -> BriefingItem:
    """Word the line that asks the agent to record that a rule was taken back."""
    text = (
        f"The user seems to take back their rule [{entry.id[:SHORT_ID]}]. If they do, "
        "affectgraph's drop_lesson or edit_lesson records that, with their words as quote."
    )
    return BriefingItem(id=f"retract:{entry.id}", kind="ask", text=text)


def teaching_item(said: Teaching) -> BriefingItem:
    """Word the line that asks the agent to keep a rule."""
    text = (
        f"If {quoted(said.text, 120)} is meant for later conversations too, affectgraph's "
        "teach keeps it: as a sentence that stands alone, with the user's words as quote."
    )
    return BriefingItem(id=f"ask:{wording(said.text)}", kind="ask", text=text)


def note_item(scenario_id: str) -> BriefingItem:
    """Word the line that asks the agent for a note on this conversation."""
    text = (
        "The user has agreed to a note on work like this. Once their message is answered, "
        f"affectgraph's reflect with scenario {quoted(scenario_id, 200)} says how to write it."
    )
    return BriefingItem(id=f"note:{scenario_id}", kind="ask", text=text)
