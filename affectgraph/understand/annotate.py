"""Read the words of an event once, and return all that they say."""

from collections.abc import Sequence

from affectgraph.model.annotations import (
    EXCERPT_LENGTH,
    Annotation,
    Speech,
    StoredAnnotation,
    Title,
    ToolUse,
)
from affectgraph.model.events import Event
from affectgraph.model.teachings import Teaching
from affectgraph.model.text import quote, short_path, terms, words_of
from affectgraph.understand import cues, prose, replies
from affectgraph.understand.cue_reader import Cues
from affectgraph.understand.tool_use import commit_message, read_tool_use

VERSION = 6
"""Raise it when the same words would get another annotation, so that stored ones are made again."""

_COMMIT_MESSAGE = 800
_STATED_FIX_WORTH = 9  # a caller's own note outranks any sentence of a reply


def annotate(
    event: Event,
    read: Sequence[Cues] = (),
    teachings: Sequence[Teaching] = (),
    producer: str = "",
) -> Annotation:
    """Annotate an event. `read` and `teachings` are what the models found in it."""
    is_message = event.kind == "message"
    is_reply = is_message and event.role == "assistant"
    states_a_fix = event.kind == "transition" and words_of(event.text)
    tool = read_tool_use(event) if event.role == "tool" else ToolUse()
    return Annotation(
        producer=producer,
        terms=terms_of(event, tool),
        excerpt=quote(event.text, EXCERPT_LENGTH),
        title=prose.best_title(event) if is_message or event.role == "user" else Title(),
        files=tuple(map(short_path, prose.FILE_NAME.findall(event.target or ""))),
        speech=cues.read_speech(event.text, read) if event.role == "user" else Speech(),
        reply=replies.read_reply(event.text) if is_reply else None,
        promise=replies.promise_in(read) if is_reply else None,
        is_alarmed=is_reply and any(one.says("alarmed") for one in read),
        tool=tool,
        attempt=replies.as_attempt(event.text, _STATED_FIX_WORTH) if states_a_fix else None,
        teachings=list(teachings),
    )


def restored(event: Event, stored: StoredAnnotation) -> Annotation:
    """Return an event's annotation from its stored form."""
    annotation = Annotation.model_validate_json(stored.text)
    tool = read_tool_use(event) if event.role == "tool" else ToolUse()
    remade = {"producer": stored.producer, "terms": terms_of(event, tool), "tool": tool}
    return annotation.model_copy(update=remade)


def terms_of(event: Event, tool: ToolUse | None = None) -> list[str]:
    """Return the keywords under which recall finds an event."""
    if event.kind == "observation":  # it may be private, so recall must never quote it
        return []
    if tool and tool.commit:
        return terms(f"{tool.commit.hash} {commit_message(tool.command)[:_COMMIT_MESSAGE]}")
    if event.role == "tool":
        tells = event.is_error or (tool and (tool.failed or tool.pull_request))
        return terms(event.text) if tells or not event.data.get("routine") else []
    if event.role == "user":
        return terms(f"{event.name or ''} {event.text}")
    return terms(event.text[: 1500 if event.data.get("routine") else 20_000])
