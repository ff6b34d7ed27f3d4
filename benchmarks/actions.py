"""Replay raw transcripts: `make bench-actions DATA=FOLDER`.

It counts what can be counted, and writes to OUT the sheets for a reader who has not seen the code:
hints, fixes, hand-overs and stops. The people are those on whom nothing here was tuned.
"""

import io
import json
import random
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stdout
from datetime import UTC
from pathlib import Path

import figures
import real

from affectgraph import Memory
from affectgraph.actions.remedies import error_key, fitting
from affectgraph.briefing.composer import hint_for
from affectgraph.cli.screen import Screen
from affectgraph.cli.work import show_handover
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.lessons.habits import remedy_of
from affectgraph.model.events import Event
from affectgraph.model.tool_output import errors_in
from affectgraph.understand.tool_use import read_tool_use

PEOPLE = ("t01", "t02", "t03", "t04", "t08", "t12", "t13", "t14")
HERE = Path(__file__).with_suffix("")
Talks = dict[str, list[Event]]


def hints(memory: Memory, talks: Talks, counts: Counter) -> Iterator[dict]:
    """Yield each hint that the hook would have given, from earlier conversations alone."""
    for name, events in talks.items():
        given = set()
        for place, event in enumerate(events):
            tool = read_tool_use(event) if event.role == "tool" else None
            counts["failed calls"] += bool(tool and tool.failed)
            if not (tool and tool.misuse):
                continue
            counts["misused"] += 1
            earlier = memory.known_error(tool.misuse, event.project, now=event.at)
            known = {remedy_of(one): one for one in earlier if one.scenario_id != name}
            remedy = fitting(list(known), tool.misuse, tool.command)
            counts["reached"] += bool(remedy)
            if remedy and error_key(tool.misuse) not in given:
                given.add(error_key(tool.misuse))
                yield {
                    "command": tool.command[:600],
                    "output": event.text[:600],
                    "hint": hint_for(known[remedy]),
                    "next": [e.target[:300] for e in events[place + 1 : place + 6] if e.target],
                }


def pasted(memory: Memory, talks: Talks, counts: Counter) -> None:
    """Paste lines of errors, and count how often the first hit has that line."""
    tools = [e for events in talks.values() for e in events if e.role == "tool" and e.is_error]
    lines = sorted({line for event in tools for line in errors_in(event.text) if len(line) > 20})
    for line in random.Random(0).sample(lines, min(len(lines), 25)):
        first = [talks[hit.scenario_id] for hit in memory.recall(line, limit=1)]
        counts["pasted"] += 1
        counts["found"] += any(line in event.text for events in first for event in events)


def fixes(memory: Memory) -> Iterator[dict]:
    for row in real.rows(HERE / "fixes.jsonl"):
        if row["person"] == memory.user:
            hits = memory.recall(row["question"], limit=1)
            fix = hits[0].fix if hits else None
            yield row | {"answer": fix and fix.model_dump(exclude={"event_id", "is_noted"})}


def handovers(memory: Memory, talks: Talks) -> Iterator[dict]:
    """Yield hand-overs as of the ends of conversations, each with its last turns.

    The first four of each person's draw were read while the hand-over was built.
    """
    for name in random.Random(0).sample(sorted(talks), 8)[4:]:
        found = memory.handover(now=max(event.at for event in talks[name]))
        turns = [
            f"{e.role or e.kind}: {e.text[:1200]}"
            if e.role != "tool"
            else f"{e.name} {(e.target or '')[:200]} -> {'FAILED ' * e.is_error}{e.text[:160]}"
            for e in talks[found.scenario_id]
            if e.at <= found.at and e.kind != "observation"
        ]
        asked = [turn[:300] for turn in turns[:-40] if turn.startswith("user")]
        with redirect_stdout(io.StringIO()) as printed:
            show_handover(Screen(UTC), found)
        yield {"handover": printed.getvalue(), "earlier": asked, "end": turns[-40:]}


def stops(memory: Memory, counts: Counter) -> Iterator[dict]:
    """Replay checks that a model made from real rules, and yield some stops of each."""
    for row in real.rows(HERE / "checks.jsonl"):
        if row["person"] == memory.user:
            replay = memory.replay_check(memory.teach(row["rule"]).id, row["check"])
            counts.update(checks=1, calls=replay.calls, stopped=replay.stopped)
            for stop in random.Random(1).sample(replay.stops, min(len(replay.stops), 8)):
                events = memory.scenario(stop.scenario_id).events
                place = [event.id for event in events].index(stop.event_id)
                call, before = events[place], events[max(0, place - 12) : place]
                yield row | {
                    "stopped": (call.target or call.text)[:1200],
                    "change": call.data.get("change"),
                    "output": call.text[:300],
                    "before": [f"{e.name or e.role}: {(e.target or e.text)[:200]}" for e in before],
                }


def measure(store: Memory, out: Path) -> None:
    counts: Counter = Counter()
    sheets: dict[str, list[dict]] = {"hints": [], "fixes": [], "handovers": [], "stops": []}
    for memory in map(store.for_user, PEOPLE):
        talks = {one.id: memory.scenario(one.id).events for one in memory.scenarios(limit=500)}
        pasted(memory, talks, counts)
        sheets["hints"] += hints(memory, talks, counts)
        sheets["fixes"] += fixes(memory)
        sheets["handovers"] += handovers(memory, talks)
        sheets["stops"] += stops(memory, counts)
    out.mkdir(parents=True, exist_ok=True)
    for name, rows in sheets.items():
        lines = (json.dumps({"n": n} | row, ensure_ascii=False) for n, row in enumerate(rows))
        (out / f"{name}.jsonl").write_text("\n".join(lines), "utf-8")
    answered = sum(bool(row["answer"]) for row in sheets["fixes"])
    table = [
        ("Failed calls", counts["failed calls"]),
        ("Of those, commands that were not understood", counts["misused"]),
        ("Of those, with a remedy from an earlier conversation", counts["reached"]),
        ("Hints given, at one for an error in a conversation", len(sheets["hints"])),
        ("A pasted error is found first", f"{counts['found']} of {counts['pasted']}"),
        ("Questions that get a fix", f"{answered} of {len(sheets['fixes'])}"),
        (f"Calls that {counts['checks']} checks stop", f"{counts['stopped']} of {counts['calls']}"),
    ]
    figures.publish("actions", "make bench-actions", ("What", "Count"), table)


if __name__ == "__main__":
    data, folder = real.folders(__doc__)
    with scratch_memory("nobody", timezone="UTC") as scratch:
        for person in PEOPLE:
            with real.sessions(data, person) as unpacked:
                scratch.for_user(person).import_files(unpacked)
        measure(scratch, folder)
