"""Score lessons and briefings on real people: `make bench-lessons DATA=FOLDER`.

Each history is replayed in time order, with no language model and no review. The cases of
decisions/test.jsonl are model-written, and nothing was tuned on them.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import figures
import real
from lesson_marks import Labelled, Marks, user_turns

from affectgraph import Memory
from affectgraph.evaluation.metrics import Share
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.model.teachings import letters

COMMAND = "make bench-lessons DATA=FOLDER"
ROWS = {
    "sound": "Briefed lessons whose evidence is mostly one labelled lesson",
    "forewarned": "Repeated instructions that were in the briefing beforehand",
    "active": "Active lessons that are labelled lessons",
    "suggested": "Labelled lessons that are at least suggested",
    "top ten": "A person's first ten lessons that are labelled lessons",
    "true count": "Lessons counted in several conversations that are one labelled lesson",
}
CASES = Path(__file__).parent / "decisions"
CASES_BEGIN = datetime(2026, 9, 1, tzinfo=UTC)
ASKED_AT = datetime(2026, 12, 1, tzinfo=UTC)
OTHER_CONVERSATIONS = 150


def load(memory: Memory, episodes: list[dict]) -> None:
    """Import conversations."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "history.jsonl")
        lines = (json.dumps({"id": one["id"], "messages": one["messages"]}) for one in episodes)
        path.write_text("\n".join(lines), "utf-8")
        memory.import_files(path)


def replay(memory: Memory, labelled: Labelled) -> Marks:
    """Import a history, and mark what each briefing would have held at its time."""
    load(memory, labelled.episodes)
    for episode in labelled.episodes:
        events = {e.at: e.id for e in memory.scenario(episode["id"]).events if e.role == "user"}
        for index in user_turns(episode):
            at = datetime.fromisoformat(episode["messages"][index]["timestamp"])
            labelled.turns[events.get(at, "")] = episode["id"], index
    for episode in labelled.episodes:
        before = datetime.fromisoformat(episode["messages"][0]["timestamp"]) - timedelta(seconds=1)
        labelled.mark_briefings(
            episode, lambda said, now=before: memory.brief(said["content"], now=now).lessons
        )
    labelled.mark_list(memory.lessons(limit=500))
    return labelled.marks


def chats_of(cases: list[dict]) -> list[dict]:
    """Date the cases' chats a day apart, and each amendment a month later."""
    found = []
    for number, case in enumerate(cases):
        for later, chat in enumerate(case["chats"]):
            start = CASES_BEGIN + timedelta(days=number + 30 * later, hours=later)
            times = ((start + timedelta(minutes=i)).isoformat() for i in range(len(chat)))
            messages = [one | {"timestamp": at} for one, at in zip(chat, times, strict=True)]
            found.append({"id": f"{case['id']}-{later}", "messages": messages})
    return found


def mark_decisions(memory: Memory, cases: list[dict], unrelated: list[str]) -> Marks:
    """Mark each bug report's briefing, and those of prompts from other people's work."""

    def decisions(prompt: str) -> list:
        items = memory.brief(prompt, now=ASKED_AT).items
        return [item for item in items if item.kind == "decision"]

    marks: Marks = defaultdict(list)
    for case in cases:
        found = decisions(case["report"])
        holds = any(letters(key) in letters(item.text) for key in case["keys"] for item in found)
        latest = f"{case['id']}-{len(case['chats']) - 1}"
        marks["The briefing holds the decision, in its latest form"].append(holds)
        marks["It quotes another chat, or a form that was amended"].append(
            any(one.scenario_id != latest for item in found for one in item.evidence)
        )
    marks["An unrelated prompt gets no decision"] = [not decisions(one) for one in unrelated]
    return marks


def cell(marks: list[bool]) -> str:
    share = Share.of(marks)
    return f"{share.value:.2f} ({share.low:.2f}–{share.high:.2f}), n = {share.n}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    groups = {"Eight test people": real.TEST_PEOPLE, "The six histories": real.people(data)}
    with scratch_memory("bench") as store:
        columns = [
            [replay(store.for_user(person), Labelled(data, person)) for person in people]
            for people in groups.values()
        ]
        rows = [
            [title, *(cell([mark for own in column for mark in own[name]]) for column in columns)]
            for name, title in ROWS.items()
        ]
        figures.publish("lessons", COMMAND, ("Share (95% interval)", *groups), rows)

        cases = real.rows(CASES / "test.jsonl")
        episodes = [real.episodes(data, person) for person in real.TEST_PEOPLE]
        others = [one for own in episodes[4:] for one in own][:OTHER_CONVERSATIONS]
        openings = [(one, user_turns(one)) for own in episodes[:4] for one in own]
        unrelated = [one["messages"][turns[0]]["content"] for one, turns in openings if turns]
        load(store, others + chats_of(cases))
        marks = mark_decisions(store, cases, unrelated)
        rows = [[name, cell(own)] for name, own in marks.items()]
        figures.publish("decisions", COMMAND, ("Measure", "Share (95% interval)"), rows)


if __name__ == "__main__":
    main()
