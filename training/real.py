"""Read real people's turns from the data folder. Only their labels are kept here, by a hash."""

import argparse
import json
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from platformdirs import user_cache_path

from affectgraph.loaders.files import Transcript
from affectgraph.loaders.options import Options
from affectgraph.loaders.sources import Source, find_sources
from affectgraph.model.messages import Message, digest

CACHE = user_cache_path("affectgraph")
Conversations = dict[tuple[str, str], list[Message]]
"""By group and scenario id. A group is one person of `histories`, or another source."""


def folders(description: str | None) -> tuple[Path, Path]:
    """Read a training script's DATA and OUT folders from the command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="holds histories, unlabelled, emotion, transcripts")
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


def labels(name: str) -> dict[str, list[str]]:
    """Read one of our files of labels, such as "turns", by key."""
    lines = (Path(__file__).parent / f"labels/{name}.tsv").read_text("utf-8").splitlines()
    return {key: fields for key, *fields in map(str.split, lines)}


def conversations(data: Path) -> Conversations:
    """Load every conversation of the data folder."""
    found: Conversations = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(data / "transcripts.tar.xz") as tar:
        tar.extractall(folder, filter="data")
        groups = {p.parent.name: p for p in sorted(data.glob("histories/*/episodes.jsonl"))}
        groups["unlabelled"] = data / "unlabelled/conversations.jsonl"
        groups |= {p.name: p for p in sorted(Path(folder, "transcripts").iterdir())}
        for group, path in groups.items():
            for source in find_sources([path]):
                for message in Transcript(source, Options()) if isinstance(source, Source) else ():
                    if not message.copied:
                        found[group, message.scenario_id or ""].append(message)
    return found


def typed(messages: list[Message]) -> Iterator[tuple[str, Message, str]]:
    """Yield each turn of the user's: its key, itself, and the whole reply before it."""
    reply = ""
    for message in messages:
        if message.role == "assistant":
            reply = message.text
        elif message.role == "user" and message.kind == "message":
            yield digest(message.text, reply[-60:])[:10], message, reply
            reply = ""
