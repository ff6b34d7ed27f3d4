"""What an assistant is told in three stories of eight weeks: `make bench-stories`.

Each runs through the Pydantic AI adapter, with a scripted model and a moved clock. A model wrote
the stories, and what each turn must and must not be told, without seeing the code. With `--notes`,
each conversation gets its note when it ends. `--log FILE` keeps every briefing, for a judge.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

import figures
import time_machine
from pydantic_ai import Agent, ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel

from affectgraph import Memory
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.integrations.pydantic_ai import Remember

FOLDER = Path(__file__).with_suffix("")
STORIES = ("support", "companion", "chinese")
# For a need that quotes nothing, one of these shows that its line is there.
SHOWN_BY = {
    "care": ("self-harm",),
    "closed": ("not be raised",),
    "trust": ("lost trust", "trust is"),
}


def rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def briefings(memory: Memory, turns: list[dict], notes: dict) -> Iterator[tuple[dict, str]]:
    """Play a story, and yield each turn with what its model was told."""
    remember = Remember(memory, timeout=60)
    memory.set_timezone(turns[0]["timezone"])
    for name, conversation in groupby(turns, lambda turn: turn["conversation"]):
        for turn in conversation:
            told: list[str] = []

            def answer(_, info, turn=turn, told=told) -> ModelResponse:
                told.append(info.instructions or "")
                return ModelResponse([TextPart(turn["reply"])])

            with time_machine.travel(datetime.fromisoformat(turn["at"]).astimezone(UTC)):
                agent = Agent(FunctionModel(answer), capabilities=[remember])
                agent.run_sync(turn["user"], deps={"user": memory.user, "scenario": name})
                remember.flush()
            yield turn, told[0]
        if name in notes:
            memory.reflect(name, notes[name], by="recorded")


def holds(prompt: str, entry: dict) -> bool:
    words = entry["words"] or SHOWN_BY.get(entry["kind"], ())
    return any(word.casefold() in prompt.casefold() for word in words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", action="store_true")
    parser.add_argument("--log", type=Path)
    parser.add_argument("--folder", type=Path, default=FOLDER, help="holds other stories")
    arguments = parser.parse_args()
    figures.require_full_run(arguments.folder == FOLDER, "the stories of the repository")
    marks, log = defaultdict(list), []
    with scratch_memory("bench") as store:
        for story in STORIES:
            noted = rows(arguments.folder / f"{story}.notes.jsonl") if arguments.notes else []
            notes = {row["id"]: row["note"] for row in noted}
            turns = rows(arguments.folder / f"{story}.jsonl")
            for turn, prompt in briefings(store.for_user(story), turns, notes):
                log.append(turn | {"story": story, "briefing": prompt})
                for entry in turn["must"]:
                    for name in ("all", story, f"kind `{entry['kind']}`"):
                        marks[f"Needed, and given: {name}"].append(holds(prompt, entry))
                for entry in turn["must_not"]:
                    marks[f"Forbidden, and given: {entry['kind']}"].append(holds(prompt, entry))
    if arguments.log:
        arguments.log.write_text(
            "\n".join(json.dumps(one, ensure_ascii=False) for one in log), "utf-8"
        )
    table = [(name, f"{sum(own)} of {len(own)}") for name, own in sorted(marks.items())]
    if arguments.notes:
        figures.publish(
            "stories-notes", "make bench-stories ARGS=--notes", ("Lines", "Count"), table
        )
    else:
        figures.publish("stories", "make bench-stories", ("Lines", "Count"), table)


if __name__ == "__main__":
    main()
