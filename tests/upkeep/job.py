"""The job that the fault tests cut off. As a program, it kills a process at a given query."""

import os
import sys
import threading
from itertools import count

import psutil

from affectgraph import Memory, Reading, StorageError
from affectgraph.ingest import spool
from affectgraph.model.labels import mix_of
from tests.helpers import HashEncoder, later


class KeywordReader:
    def read(self, utterances):
        labels = ("frustration" if "broken" in u.text else "neutral" for u in utterances)
        return [Reading.of(mix_of(label), about_agent=1) for label in labels]


def open_memory(user, **settings):
    return Memory(user, encoder=HashEncoder(), reader=KeywordReader(), settings=settings)


def steps(memory, path):
    def observe(name):
        return lambda: memory.observe("still broken", scenario="s0", id=name, at=later(hours=9))

    return {
        "import": lambda: memory.import_files(path),
        "observe 1": observe("e1"),
        "observe 2": observe("e2"),
        "archive": lambda: memory.archive(scenarios=["s1", "s2", "s3"], now=later(days=1)),
        "restore": lambda: memory.restore("s2"),
    }


def main(user, path, fatal_step, share, delay, victim):
    """The fatal step is rehearsed for another user first, to learn how many queries it makes."""
    spool._BATCH_MESSAGES = 6
    memory = open_memory(user)
    database, rehearsed = memory._engine.database, []
    for name, step in steps(memory.for_user(f"{user}-rehearsal"), path).items():
        database.tracer = (lambda *_: rehearsed.append(1)) if name == fatal_step else None
        step()
    kill = threading.Timer(float(delay), psutil.Process(int(victim) or os.getpid()).kill)
    fatal, queries = int(float(share) * len(rehearsed)), count()

    def tracer(*_):
        if next(queries) == fatal:
            kill.start()

    try:
        for name, step in steps(memory, path).items():
            database.tracer = tracer if name == fatal_step else None
            step()
            print(name, flush=True)
    except StorageError as error:
        print(error, file=sys.stderr)
    kill.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
