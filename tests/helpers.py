"""Builders that the tests share."""

import json
import zlib
from datetime import UTC, datetime, timedelta

import numpy as np

from affectgraph.loaders.files import Options, Transcript
from affectgraph.loaders.sources import find_sources

T = datetime(2026, 3, 2, 9, tzinfo=UTC)
CORRECTIONS = (
    "No, that's wrong. I asked you not to touch the config.",
    "Still broken. You did the same thing again.",
    "Wrong again. Did you even read what I wrote?",
)
ROLES = {"u": "user", "a": "assistant", "t": "tool", "e": "tool"}


def later(**span):
    return T + timedelta(**span)


def conversation(id, *turns, at=T, **extra):
    """A turn is `u:`, `a:`, `t:` or `e:` (a failed tool) and its text. They are a minute apart."""
    messages = [
        {
            "role": ROLES[turn[0]],
            "content": turn[2:],
            "timestamp": (at + timedelta(minutes=i)).isoformat(),
            "is_error": turn[0] == "e",
        }
        for i, turn in enumerate(turns)
    ]
    return {"id": id, "messages": messages, **extra}


def jsonl(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(jsonl(*records), "utf-8")
    return path


def load(path, **options):
    """A file's messages and findings, without a store."""
    (source,) = find_sources([path])
    transcript = Transcript(source, Options(**options))
    return list(transcript), transcript.findings


def ids(hits):
    return [hit.scenario_id for hit in hits]


def values(state):
    return [state.trust, state.satisfaction, state.patience, state.expectation]


def correct_three_times(memory, scenario, at=T):
    for i, text in enumerate(CORRECTIONS):
        moment = at + timedelta(minutes=i)
        memory.observe("I have updated it.", scenario=scenario, role="assistant", at=moment)
        memory.observe(text, scenario=scenario, at=moment)
    return moment


def claude(kind, content, second, session="s1", **extra):
    """One record of a Claude Code session."""
    at = (T + timedelta(seconds=second)).isoformat()
    head = {"type": kind, "uuid": f"{session}-{second}", "sessionId": session, "timestamp": at}
    return head | {"message": {"role": kind, "content": content}} | extra


class HashEncoder:
    """A caller's own encoder. Its vectors know nothing of meaning, so only keywords can match."""

    def __init__(self, name="hash", width=384):
        self.name, self.width = name, width

    def encode(self, texts):
        seeds = (zlib.crc32(text.encode()) for text in texts)
        return np.array([np.random.default_rng(s).normal(size=self.width) for s in seeds])
