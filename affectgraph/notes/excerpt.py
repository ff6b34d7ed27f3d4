"""Cut a conversation of any length down to what a model needs for its note. No I/O."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from affectgraph.affect.boundaries import touches
from affectgraph.model.beliefs import Boundary
from affectgraph.model.events import Act, Event
from affectgraph.model.text import quote, quoted, short_path
from affectgraph.understand.prose import own_words
from affectgraph.understand.tool_use import read_tool_use

# How many characters are shown at full size.
_TYPED = 700
_PASTED = 160
_REPLY = 420
_TOOL = 140
_SCALES = (1, 0.75, 0.55, 0.4, 0.3)
_LEAST_TYPED = 300
_MOST_FILES = 4
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|\d{1,3}|\S")

Turn = tuple[int, Event]


def count_tokens(text: str) -> int:
    """Estimate how many tokens a model makes of a text. For English and code it errs high."""
    return sum(1 for _ in _TOKEN.finditer(text)) + text.count("\n")


def excerpt(turns: Sequence[Event], closed: Sequence[Boundary], tokens: int) -> str:
    """Word the turns, each with its number, in about `tokens`. Closed topics are left out.

    Replies are shortened first. Then the exchanges that show the least are left out.
    """
    exchanges = _exchanges(turns, closed)
    placed = [(number, event.project) for number, event in enumerate(turns) if event.project]
    moves = {number for (_, old), (number, new) in pairwise(placed) if old != new}
    for scale in _SCALES:
        worded = ["\n".join(_lines(exchange, scale, moves)) for exchange in exchanges]
        sizes = list(map(count_tokens, worded))
        if sum(sizes) <= tokens:
            return "\n".join(filter(None, worded))
    ends = (0, len(exchanges) - 1)
    kept = set()
    for place in sorted(
        range(len(exchanges)), key=lambda i: (i not in ends, -_worth(exchanges[i]))
    ):
        if sizes[place] + 4 <= tokens:
            kept.add(place)
            tokens -= sizes[place] + 4
    gaps = (
        "" if place - 1 in kept or not place else "(turns left out)\n" for place in sorted(kept)
    )
    return "\n".join(gap + worded[place] for gap, place in zip(gaps, sorted(kept), strict=True))


def _exchanges(turns: Sequence[Event], closed: Sequence[Boundary]) -> list[list[Turn]]:
    """Group the numbered turns, from each message of the user's to the next.

    The whole answer to a message on a closed topic is left out with it.
    """
    found: list[list[Turn]] = [[]]
    is_closed = False
    for number, event in enumerate(turns):
        if event.role == "user" and event.kind == "message":
            found.append([])
            is_closed = touches(closed, event.text)
        if not (is_closed or event.kind == "erased" or touches(closed, event.text, event.target)):
            found[-1].append((number, event))
    return [exchange for exchange in found if exchange]


def _worth(exchange: Sequence[Turn]) -> float:
    """Rate how much an exchange shows: a feeling, a correction, a rule or a new subject."""
    reading = exchange[0][1].reading
    if reading is None:
        return 0
    acts: tuple[Act, ...] = ("correction", "instruction", "fact", "new_topic")
    return abs(reading.valence) + sum(reading.acts.get(act, 0) for act in acts)


def _lines(exchange: Sequence[Turn], scale: float, moves: Collection[int]) -> Iterator[str]:
    """Word an exchange: the message, the last failure, check and stop, and the closing reply.

    `moves` are the turns at which the project changes.
    """
    last: dict[str, Turn] = {}
    changed: dict[str, None] = {}
    for number, event in exchange:
        tool = read_tool_use(event) if event.role == "tool" else None
        if number in moves and "move" not in last:
            last["move"] = number, event
        if event.kind != "message":
            last["stop"] = number, event
        elif tool is None:
            last[str(event.role)] = number, event
        elif tool.is_plan:
            last["plan"] = number, event
        elif tool.failed or tool.is_check:
            kind = "failed" if tool.failed else "passed" if tool.verifier else "ran"
            last[kind] = number, event
        else:
            changed |= dict.fromkeys(map(short_path, tool.changed_files))
    for what, (number, event) in sorted(last.items(), key=lambda item: item[1][0]):
        if what == "user":
            yield f"[{number}] user: {_message(event.text, scale)}"
        elif what == "assistant":
            yield f"[{number}] agent: {_ends(event.text, int(_REPLY * scale), 0.4)}"
        elif what == "plan":
            yield f"[{number}] approved plan: {quoted(event.text, int(_REPLY * scale))}"
        elif what == "move":
            yield f"[{number}] another project, so a new topic: {quoted(event.text, 40)}"
        elif what == "stop":
            yield f"[{number}] the user stopped the agent"
        else:
            call = quote(event.target or event.name or "", 60)
            shown = _ends(f"{call} {event.text}", int(_TOOL * scale), 0.7)
            yield f"[{number}] tool {what}: {shown}"
    if changed and scale > 0.5:
        yield f"files changed: {quoted(', '.join(list(changed)[:_MOST_FILES]), _TOOL)}"


def _message(text: str, scale: float) -> str:
    """Quote what the user typed, and the two ends of any code or log that they pasted."""
    typed = own_words(text)
    lines = text[:20_000].splitlines()  # a typed one has lost any link
    pasted = " ".join(line for line in lines if line.partition("http")[0].strip() not in typed)
    parts = [_ends(typed, max(_LEAST_TYPED, int(_TYPED * scale)), 0.6)] if typed else []
    if len(pasted) > _PASTED / 4 or not typed:
        parts.append(f"pasted: {_ends(pasted, int(_PASTED * scale), 0.5)}")
    return " ".join(parts)


def _ends(text: str, length: int, first_share: float) -> str:
    """Quote a text whole, or its start and its end. A Chinese character counts as two."""
    line = " ".join((text if len(text) < 8000 else f"{text[:4000]} {text[-4000:]}").split())
    length = int(length * 2 * len(line) / max(1, len(line) + len(line.encode())))
    if len(line) <= length:
        return quoted(line, length + 1)
    head = int(length * first_share)
    return f"{quoted(line[:head], length)} … {quoted(line[head - length :], length)}"
