"""Builders that the tests share."""

import json
import os
import socket
import time
import zlib
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from hypothesis import settings

from affectgraph.loaders.files import Transcript
from affectgraph.loaders.options import Options
from affectgraph.loaders.sources import find_sources

T = datetime(2026, 3, 2, 9, tzinfo=UTC)
RECORDED = Path(__file__).with_name("loaders") / "recorded"
CORRECTIONS = (
    "No, that's wrong. I asked you not to touch the config.",
    "Still broken. You did the same thing again.",
    "Wrong again. Did you even read what I wrote?",
)
ROLES = {"u": "user", "a": "assistant", "t": "tool", "e": "tool"}


def examples(count):
    """How many a fuzz test tries. `make fuzz` multiplies it."""
    return settings(max_examples=count * int(os.environ.get("FUZZ_TIMES", 1)))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def variables_for(settings):
    """The environment of a process that has these settings, and an empty home folder."""
    own = {f"AFFECTGRAPH_{name.upper()}": str(value) for name, value in settings.items()}
    return os.environ | {"HOME": os.environ["TEST_HOME"]} | own


def until(find, seconds=120):
    """What `find` gives, once another process has made it true."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "It did not happen."
        time.sleep(0.05)
    return found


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


def said(path, **options):
    """A file's messages as roles and texts."""
    messages, _ = load(path, **options)
    return [(m.role or m.kind, m.text, *["failed"] * m.is_error) for m in messages]


def events(memory):
    return [e for s in memory.scenarios(limit=1000) for e in memory.scenario(s.id).events]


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


def small_history(memory, folder):
    """Four joined scenarios, a parent, an expectation and a domain edit: a little of everything."""
    talks = (
        conversation("a", "u:The export job drops rows", "a:Patched.", f"u:{CORRECTIONS[1]}"),
        conversation("b", "u:迁移数据库又失败了，烦死了", "e:deadlock", at=later(hours=1)),
        conversation("c", "u:Book a table for Friday", "a:Booked.", at=later(hours=2)),
    )
    if folder:
        memory.import_files(write(folder / "history.jsonl", *talks))
    for talk in () if folder else talks:  # with no file, no path is stored
        memory.observe_messages(talk["messages"], scenario=talk["id"])
    context = {"env": {"os": "mac"}, "tries": [1, "two", None]}
    memory.open_scenario("d", type="debugging", parent="a", context=context, at=later(hours=3))
    memory.expect("d", confidence=0.9, id="x", at=later(hours=3))
    memory.transition("d", "blocked", id="t1", at=later(hours=4))
    memory.transition("d", "completed", note="pinned the driver", id="t2", at=later(hours=5))
    memory.link("a", "d", valence=-0.8, weight=0.8, id="l", at=later(hours=5))
    memory.relate("coding", "scheduling", 0.4, at=later(hours=5))
    memory.set_domain("garden", keywords=["tomato"], at=later(hours=5))
    return memory


def everything(memory, now=None, queries=()):
    """All that a user can read, in a form to compare. Whether a scenario is cold is left out."""
    now = now or later(days=1)
    names = sorted(scenario.id for scenario in memory.scenarios(limit=1000, now=now))
    found = {
        "scenarios": [memory.scenario(n, now=now).model_dump(exclude={"cold"}) for n in names],
        "domains": [domain.model_dump() for domain in memory.domains(now=now)],
        "persona": memory.persona(now=now).model_dump(exclude={"user"}),
        "hits": [[h.model_dump() for h in memory.recall(q, now=now)] for q in queries],
    }
    return json.loads(json.dumps(found, default=str), parse_float=lambda x: round(float(x), 7))
