"""Read real people's turns from the data folder. Only their labels are kept here, by a hash."""

import argparse
import json
import lzma
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from affectgraph.loaders.files import Transcript
from affectgraph.loaders.options import Options
from affectgraph.loaders.sources import Source, find_sources
from affectgraph.model.messages import Message, digest

CACHE = user_cache_path("affectgraph")
HELD_OUT = "reader.npz"
"""In OUT, the reader that saw neither `histories` nor the tuning people."""
TEST_PEOPLE = ("q03", "q06", "q15", "q17", "q31", "q32", "q34", "q35")
"""Of `people`. Nothing is trained or tuned on them."""
TUNING_PEOPLE = ("q07", "q16", "q20", "q28")
"""Of `people`. With those of `histories`, they tune the lesson reader and do not train it."""
Conversations = dict[tuple[str, str], list[Message]]
"""By group and scenario id. A group is one person of `histories`, or another source."""


def folders(description: str | None) -> tuple[Path, Path]:
    """Read a training script's DATA and OUT folders from the command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "data", type=Path, help="holds histories, people, unlabelled, emotion, transcripts"
    )
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    return arguments.data, arguments.out


def tsv(*paths: Path) -> list[list[str]]:
    """Read the rows of tab-separated files."""
    return [line.split("\t") for path in paths for line in path.read_text("utf-8").splitlines()]


def rows(path: Path) -> list[dict]:
    """Read a JSON Lines file."""
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def people(data: Path) -> list[str]:
    """List the people whose histories are labelled."""
    return sorted(path.parent.name for path in data.glob("histories/*/turns.jsonl"))


def episodes(data: Path, person: str) -> list[dict]:
    """Read the conversations of one person of `histories` or of `people`, oldest first."""
    plain = data / "histories" / person / "episodes.jsonl"
    packed = data / "people" / person / "episodes.jsonl.xz"
    content = plain.read_bytes() if plain.exists() else lzma.decompress(packed.read_bytes())
    found = map(json.loads, content.splitlines())
    return sorted(found, key=lambda episode: episode["messages"][0]["timestamp"])


def lesson_labels(person: str) -> dict[str, list[str]]:
    """Read the label and the slug of each of a person's labelled sentences, by its wording."""
    found = tsv(Path(__file__).parent / "labels/people_lessons.tsv")
    return {key: fields for whose, key, *fields in found if whose == person}


def labels(name: str) -> dict[str, list[str]]:
    """Read one of our files of labels, such as "turns", by key."""
    lines = (Path(__file__).parent / f"labels/{name}.tsv").read_text("utf-8").splitlines()
    return {key: fields for key, *fields in map(str.split, lines)}


def conversations(data: Path) -> Conversations:
    """Load the conversations of the data folder, but for `people` and `sessions`."""
    with tempfile.TemporaryDirectory() as folder, tarfile.open(data / "transcripts.tar.xz") as tar:
        tar.extractall(folder, filter="data")
        groups = {p.parent.name: p for p in sorted(data.glob("histories/*/episodes.jsonl"))}
        groups["unlabelled"] = data / "unlabelled/conversations.jsonl"
        groups |= {p.name: p for p in sorted(Path(folder, "transcripts").iterdir())}
        return loaded(groups)


def loaded(groups: dict[str, Path]) -> Conversations:
    """Load each group's file or folder."""
    found: Conversations = defaultdict(list)
    for group, path in groups.items():
        for source in find_sources([path]):
            for message in Transcript(source, Options()) if isinstance(source, Source) else ():
                if not message.copied:
                    found[group, message.scenario_id or ""].append(message)
    return found


@contextmanager
def sessions(data: Path, person: str) -> Iterator[Path]:
    """Unpack one person's raw transcripts, and give their folder."""
    packed = data / "sessions" / person / "sessions.tar.xz"
    with tempfile.TemporaryDirectory() as folder, tarfile.open(packed) as tar:
        tar.extractall(folder, filter="data")
        yield Path(folder)


def typed(messages: list[Message]) -> Iterator[tuple[str, Message, str]]:
    """Yield each turn of the user's: its key, itself, and the whole reply before it."""
    reply = ""
    for message in messages:
        if message.role == "assistant":
            reply = message.text
        elif message.role == "user" and message.kind == "message":
            yield digest(message.text, reply[-60:])[:10], message, reply
            reply = ""
