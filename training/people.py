"""Read our labels for the data folder's `people`. people/README.md gives their format."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import real

FOLDER = Path(__file__).with_suffix("")
TEST = real.TEST_PEOPLE
TUNING = (*real.TUNING_PEOPLE, "q05", "q27")
"""The networks never learn from them, so the small models that weigh the networks can."""
TRAINING = tuple(sorted({path.stem for path in FOLDER.glob("q??.tsv")} - {*TEST, *TUNING}))


class Turn(NamedTuple):
    """The label of a user's turn. `reply` says how the reply to it ends."""

    acts: str
    reply: str
    feeling: str = "neutral"
    intensity: str = "0"
    about: str = "-"


class Talk(NamedTuple):
    """The labels of a conversation. `continues` is the id of an earlier one, or "-"."""

    ending: str
    pain: int
    continues: str
    turns: list[Turn]


def talks(person: str) -> dict[str, Talk]:
    """Read a person's labels, by the conversation's id."""
    found = {}
    for name, ending, pain, continues, turns in real.tsv(FOLDER / f"{person}.tsv"):
        labels = [Turn(*turn.replace(",", ":").split(":")) for turn in turns.split()]
        found[name] = Talk(ending, int(pain), continues, labels)
    return found


def queries(person: str) -> list[dict]:
    """Read a person's queries."""
    return real.rows(FOLDER / f"{person}.jsonl")


def conversations(data: Path, names: tuple[str, ...]) -> real.Conversations:
    """Load people's conversations as an import does."""
    found: real.Conversations = {}
    for person in names:
        with as_file(real.episodes(data, person)) as path:
            found |= real.loaded({person: path})
    return found


@contextmanager
def as_file(episodes: list[dict]) -> Iterator[Path]:
    """Write conversations to a file that can be imported."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "episodes.jsonl")
        lines = (json.dumps({"id": one["id"], "messages": one["messages"]}) for one in episodes)
        path.write_text("\n".join(lines), "utf-8")
        yield path
