"""Check a caller's arguments and turn them into events. Bad input stops here, before any write."""

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple, get_args

from pydantic_core import to_jsonable_python

from affectgraph.affect import constraints as constraint_rules
from affectgraph.errors import FormatError, InvalidInputError
from affectgraph.loaders import chat
from affectgraph.loaders.json_values import as_text, folded
from affectgraph.loaders.projects import project_named
from affectgraph.loaders.times import Times
from affectgraph.model import limits
from affectgraph.model.events import (
    LABELS,
    PLACES,
    Event,
    Kind,
    Relation,
    Role,
    Whose,
    nearest_label,
)
from affectgraph.model.limits import check_choice, check_name, check_number
from affectgraph.model.messages import Message
from affectgraph.model.redaction import has_long_number, redact, redact_json
from affectgraph.model.scenarios import Ending
from affectgraph.model.text import quote, without_advice

MOST_MESSAGES = 10_000


def event_id(given: str | None) -> str:
    """Check an event id, or make one up."""
    return _optional(given, "The event id") or uuid.uuid4().hex


def _optional(
    value: object, what: str, check: Callable[..., Any] = check_name, *more: object
) -> Any:
    """Check a value, by default as a name, unless it is None."""
    return None if value is None else check(value, what, *more)


def _plausible(at: datetime) -> datetime:
    """Refuse a time that is too far ahead."""
    if limits.is_too_far_ahead(at):
        raise InvalidInputError(
            f"The time {at:%Y-%m-%d} is more than {limits.MAX_YEARS_AHEAD} years ahead. "
            "Check its year."
        )
    return at


def _note(text: str | None) -> str:
    return redact(_optional(text, "The note", limits.check_text, limits.MAX_MESSAGE) or "")


def _state(value: object) -> str:
    """Check a state's name, and write it in snake case."""
    return "_".join(check_name(value, "The state").lower().replace("-", " ").split())


def call(
    kind: Kind, scenario: str | None, at: datetime, id: str | None, text: str = "", /, **data: Any
) -> Event:
    """Make the event of a call. Its data leaves out what is None."""
    if kind not in ("relate", "domain"):
        scenario = check_name(scenario, "The scenario id")
    given = {name: value for name, value in data.items() if value is not None}
    return Event(
        id=event_id(id), scenario_id=scenario, kind=kind, at=_plausible(at), text=text, data=given
    )


def message(
    text: str,
    scenario: str | None,
    role: str,
    id: str | None,
    at: datetime,
    *,
    name: str | None = None,
    is_error: bool = False,
    domain: str | None = None,
    project: str | None = None,
    question: Callable[[], str] = str,
) -> Message:
    """Check and clean a message. An observation is what a sensor saw, and has no role.

    `question` gives the agent's last message. It is called only for a text with a long number.
    """
    checked: Any = check_choice(role, "role", (*get_args(Role), "observation"))
    text = limits.check_text(text, "The message", limits.MAX_MESSAGE)
    if not text.strip() and checked != "tool":
        raise InvalidInputError("The message is empty.")
    return Message(
        event_id(id),
        _optional(scenario, "The scenario id"),
        _plausible(at),
        None if checked == "observation" else checked,
        text,
        "observation" if checked == "observation" else "message",
        name=_optional(name, "name"),
        is_error=bool(is_error),
        domain=_optional(domain, "The domain"),
        project=project_named(project),
    ).cleaned(question() if has_long_number(text) else "")


class HistoryTurn(NamedTuple):
    """A turn of a chat history: as it came, with its source's id if any, and fit to store."""

    original: chat.ChatTurn
    own_id: str
    message: Message


def history(
    messages: Any,
    times: Times,
    domain: str | None,
    project: str | None,
    at: datetime,
    question: Callable[[], str] = str,
) -> list[HistoryTurn]:
    """Check and clean a chat history. Its messages get their scenario and final id later."""
    is_list = isinstance(messages, Sequence) and not isinstance(messages, str)
    if not is_list or len(messages) > MOST_MESSAGES:
        raise InvalidInputError(
            f"messages must be a list of at most {MOST_MESSAGES:,} chat messages."
        )
    project = project_named(project)
    turns = list(_turns(messages, times))
    # One time on every turn of a history is the time of sending, and tells nothing apart.
    stamped = sum(t.role == "user" for t, _, _ in turns) > 1 and len({t[1] for t in turns}) == 1
    found, reply, asked = [], "", ""
    for turn, own_time, own_id in turns:
        about: dict[str, Any] = {"name": turn.name or None, "domain": domain}
        about["question"] = partial(str, asked) if asked else question
        made = message(
            turn.text, None, turn.role, None, own_time or at, is_error=turn.is_error, **about
        )
        made.project = project
        made.own_id = bool(own_id)
        made.own_time = bool(own_time) and not stamped
        if turn.role == "user":
            made.before, reply = reply, ""
        elif turn.role == "assistant":
            reply, asked = quote(made.text), made.text
        if made.text.strip() or turn.role == "tool":
            found.append(HistoryTurn(turn, own_id, made))
    return found


def _turns(
    messages: Sequence[Any], times: Times
) -> Iterator[tuple[chat.ChatTurn, datetime | None, str]]:
    """Yield each turn, with the time and the id that its source gave it."""
    tools: dict[str, str] = {}
    for number, given in enumerate(messages, 1):
        try:
            for value in chat.plain_messages(as_plain_data(given)):
                own_time = times.parse(chat.time_of(folded(value)))
                own_id = as_text(value.get("id"))
                yield from ((turn, own_time, own_id) for turn in chat.turns_of(value, tools))
        except (FormatError, TypeError, ValueError, RecursionError) as error:
            raise InvalidInputError(f"Message {number}: {error}.") from error


def as_plain_data(given: Any) -> Any:
    """Convert an SDK's message, which may be or hold pydantic models or dataclasses, to JSON."""
    if isinstance(given, Mapping) and isinstance(given.get("content"), str):
        return dict(given)
    value = dict(given) if isinstance(given, Mapping) else given
    return to_jsonable_python(value, bytes_mode="base64", serialize_unknown=True)


def opening(
    scenario: str, at: datetime, context: Any, project: str | None = None, **names: str | None
) -> Event:
    """Make the event that opens a scenario. `names` are the type, domain, parent and title."""
    given = {key: check_name(v, f"The {key}") for key, v in names.items() if v is not None}
    if "title" in given:
        given["title"] = without_advice(redact(given["title"]))
    context = redact_json(limits.check_json(context, "The context"))
    words = (given.get("title", check_name(scenario, "The scenario id")), given.get("type", ""))
    text = " ".join(filter(None, words)).replace("_", " ")
    event = call("open", scenario, at, None, text, context=context, **given)
    return event.model_copy(
        update={"domain": given.get("domain"), "project": project_named(project)}
    )


def correction(
    scenario: str,
    event: str | None,
    label: str | None,
    ending: str | None,
    title: str | None,
    domain: str | None,
    project: str | None,
) -> Event:
    """Make the event that corrects a feeling, or a scenario's ending, title, domain or project."""
    if (event is None) != (label is None):
        raise InvalidInputError("To correct a feeling, give both the event and its label.")
    title = None if title is None else quote(redact(check_name(title, "The title")), 200)
    given = {
        "event": _optional(event, "The event id"),
        "label": _optional(label, "label", check_choice, LABELS),
        "ending": _optional(ending, "ending", check_choice, get_args(Ending)),
        "title": title,
        "domain": _optional(domain, "The domain"),
        "project": project and project_named(project),
    }
    if all(value is None for value in given.values()):
        raise InvalidInputError(
            "Give an event and its label, or an ending, title, domain or project."
        )
    return call("correction", scenario, datetime.now(UTC), None, title or "", **given)


def expectation(
    scenario: str,
    at: datetime,
    id: str | None,
    *,
    state: str | None,
    times: Mapping[str, datetime],
    confidence: float | None,
    constraints: Mapping[str, Any] | None,
    revises: str | None = None,
) -> Event:
    """Make the event that sets or revises an expectation."""
    written = None
    if constraints is not None:
        written = {name: str(v) for name, v in _flat(constraints, "The constraints").items()}
        for name, text in written.items():
            constraint_rules.parse(name, text)
    return call(
        "expect",
        scenario,
        at,
        id,
        state=None if revises and state is None else _state(state),
        confidence=_optional(confidence, "confidence", check_number),
        constraints=written,
        revises=_optional(revises, "The expectation id"),
        **{name: time.isoformat() for name, time in times.items()},
    )


def _flat(value: object, what: str) -> dict[str, Any]:
    """Check and redact a mapping from names to texts and numbers."""
    checked = limits.check_json(dict(value) if isinstance(value, Mapping) else value, what)
    if not isinstance(checked, dict):
        raise InvalidInputError(f"{what} must map names to values.")
    for name, item in checked.items():
        if not isinstance(item, str | int | float):
            raise InvalidInputError(f"{what} are malformed: {name!r} must be text or a number.")
    return dict(redact_json(checked))


def transition(
    scenario: str, state: str, at: datetime, id: str | None, facts: object, note: str | None
) -> Event:
    """Make the event that moves a scenario to a state."""
    checked = _optional(facts, "The facts", _flat)
    return call("transition", scenario, at, id, _note(note), state=_state(state), facts=checked)


def signal(scenario: str, at: datetime, id: str | None, **targets: float | None) -> Event:
    """Make the event that pushes a scenario's mood towards the targets."""
    given = {name: check_number(v, name) for name, v in targets.items() if v is not None}
    if not given:
        raise InvalidInputError(f"Give a target for at least one of {', '.join(targets)}.")
    return call("signal", scenario, at, id, targets=given)


def checked_feeling(valence: float, arousal: float, label: str | None) -> dict[str, Any]:
    """Check a feeling's valence, arousal and label. The label defaults to the nearest one."""
    valence, arousal = check_number(valence, "valence", -1), check_number(arousal, "arousal")
    name = _optional(label, "label", check_choice, LABELS) or nearest_label(valence, arousal)
    if PLACES[name][0] * valence < 0:
        raise InvalidInputError(f"The label {name} contradicts the valence {valence:g}.")
    return {"valence": valence, "arousal": arousal, "label": name}


def feeling(
    scenario: str,
    felt: Mapping[str, Any],
    at: datetime,
    id: str | None,
    whose: str = "agent",
    about_agent: bool = True,
    note: str | None = None,
) -> Event:
    """Make the event that records a feeling."""
    whose = check_choice(whose, "whose", get_args(Whose))
    data = {"whose": whose, "about_agent": bool(about_agent), **felt}
    return call("feel", scenario, at, id, _note(note), **data)


def link(
    source: str,
    target: str,
    felt: Mapping[str, Any],
    weight: float | None,
    relation: str,
    at: datetime,
    id: str | None,
) -> Event:
    """Make the event that joins two scenarios with an Emotion Edge."""
    if check_name(target, "The target") == source:
        raise InvalidInputError("A scenario cannot be linked to itself.")
    weight = abs(felt["valence"]) if weight is None else check_number(weight, "weight")
    relation = check_choice(relation, "relation", get_args(Relation))
    return call("link", source, at, id, target=target, weight=weight, relation=relation, **felt)


def relation(first: str, second: str, weight: float, at: datetime) -> Event:
    """Make the event that sets the affinity of two domains."""
    if check_name(first, "The domain") == check_name(second, "The domain"):
        raise InvalidInputError("A domain's affinity with itself is always 1.")
    weight = check_number(weight, "weight")
    return call("relate", None, at, None, first=first, second=second, weight=weight)


def domain(name: str, keywords: Sequence[str], at: datetime) -> Event:
    """Make the event that gives a domain its keywords."""
    if isinstance(keywords, str) or len(keywords) > 1000:
        raise InvalidInputError("keywords must be a list of at most 1,000 words.")
    words = [check_name(word, "A keyword") for word in keywords]
    return call("domain", None, at, None, name=check_name(name, "The domain"), keywords=words)
