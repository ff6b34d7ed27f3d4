"""The life of one memory, as the steps that the soak cuts off, and the client that runs one."""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from itertools import count
from typing import NamedTuple

import pytest
from filelock import FileLock

from affectgraph import Memory, NotFoundError, Reading
from affectgraph.graph.local import local_server, purge
from affectgraph.graph.local.compaction import compact
from affectgraph.model.events import mix_of
from affectgraph.write import spool
from tests.helpers import HashEncoder, conversation, later, write

SECRET = "thistledown"
TOPIC = {"turn": 0, "quote": "fix parser 0", "title": "Fix the parser", "ending": "unresolved"}
NOTE = {
    "topics": [TOPIC | {"summary": "The agent said that the parser was done, but it was broken."}],
    "feelings": [{"turn": 2, "quote": "still broken", "label": "anger"}],
}


class KeywordReader:
    def read(self, utterances):
        labels = ("frustration" if "broken" in u.text else "neutral" for u in utterances)
        return [Reading.of(mix_of(label), about_agent=1) for label in labels]


class Step(NamedTuple):
    """One call, and the command that does the same. `erases` is the scenario that it forgets."""

    call: Callable
    command: tuple
    erases: str | None = None


def open_memory(user, home=None, **settings):
    """Only a release's fixture needs the real models."""
    own = {} if user == "fixture" else {"encoder": HashEncoder(), "reader": KeywordReader()}
    return Memory(user, home=home, settings=settings, **own)


def write_talks(home):
    def talk(number):
        task = f"u:fix parser {SECRET if number in (1, 3) else number}"
        turns = task, "a:done", "u:still broken", "e:exit 1", "u:thanks"
        return conversation(f"s{number}", *turns, at=later(hours=number), domain="coding")

    write(home / "talks.jsonl", *map(talk, range(5)))
    write(home / "note.json", NOTE)


def import_in_small_batches(memory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spool, "_BATCH_MESSAGES", 8)
        memory.import_files(memory.settings.home / "talks.jsonl")


def forgetting(name):
    def call(memory):
        with suppress(NotFoundError):  # the try that was cut off got that far
            memory.forget(name)

    return Step(call, ("forget", name, "--yes"), name)


def observing(name, text):
    at = later(hours=9)
    return Step(
        lambda memory: memory.observe(text, scenario="s0", id=name, at=at),
        ("observe", text, "--scenario=s0", f"--id={name}", f"--at={at.isoformat()}"),
    )


def purge_now(memory):
    """Do the work of the purging process in this one, with no wait for a pause."""
    server = local_server(memory.settings)
    with FileLock(server.folder / "purge.lock"), pytest.MonkeyPatch.context() as patch:
        patch.setattr(purge, "QUIET_SECONDS", 0)
        server.request_purge()
        purge.purge(server)


STEPS = {
    "import": Step(import_in_small_batches, ("import", "talks.jsonl")),
    "observe": observing("e1", f"the {SECRET} is still broken"),
    "reflect": Step(
        lambda memory: memory.reflect("s0", NOTE), ("reflect", "s0", "--answer=note.json")
    ),
    "forget a message": Step(
        lambda memory: memory.forget("s0", "e1"), ("forget", "s0", "--event=e1", "--yes")
    ),
    "archive": Step(
        lambda memory: memory.archive(scenarios=["s2", "s3", "s4"]),
        ("archive", "s2", "s3", "s4"),
    ),
    "forget hot": forgetting("s1"),
    "forget cold": forgetting("s3"),
    "rederive": Step(lambda memory: memory.rederive(), ("rederive",)),
    "restore": Step(lambda memory: memory.restore("s2"), ("restore", "s2")),
}
JOBS = {name: step.call for name, step in STEPS.items()} | {
    "migration": lambda memory: memory._engine.database.connect(),
    "compaction": lambda memory: compact(local_server(memory.settings), lambda *_: None),
    "purge": purge_now,
    "upgrade": lambda memory: memory._parts.writes.jobs.finish(),
}


def strike_at(memory, query, delay, strike):
    """Have `strike` called `delay` seconds into that query. Returns its timer."""
    timer, queries = threading.Timer(delay, strike), count()
    memory._engine.database.tracer = lambda *_: next(queries) == query and timer.start()
    return timer


def run_and_die(user, home, job, query, delay, acknowledged):
    """A client's process. With no `query`, the delay counts from the start."""
    with closing(open_memory(user, home)) as memory:
        if job != "migration":
            memory._engine.database.connect()
        timer = strike_at(memory, query, delay, lambda: os.kill(os.getpid(), signal.SIGKILL))
        if query is None:
            timer.start()
        JOBS[job](memory)
        acknowledged.value = True
        os.kill(os.getpid(), signal.SIGKILL)
