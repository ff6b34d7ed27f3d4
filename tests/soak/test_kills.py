"""Kill the client, the resident or Neo4j at seeded points, or fill the disk. See `make soak`.

After each, the memory is compared with one that was left alone.
"""

import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import time
import uuid
from collections import Counter
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import psutil
import pytest

from affectgraph import Memory, StorageError
from affectgraph.agents.thin.link import Link
from tests import formats
from tests.helpers import everything, until, variables_for
from tests.soak.steps import JOBS, SECRET, STEPS, open_memory, run_and_die, strike_at, write_talks

# The share of the kills that each test takes. A whole life takes a kill at each of its steps.
LIVES = {"client": 0.662, "resident": 0.154, "neo4j": 0.084}
SINGLE = {
    ("migration", "client"): 0.04,
    ("migration", "neo4j"): 0.01,
    ("compaction", "client"): 0.006,
    ("compaction", "neo4j"): 0.006,
    ("purge", "client"): 0.005,
    ("purge", "neo4j"): 0.005,
    ("upgrade", "client"): 0.02,
    ("upgrade", "neo4j"): 0.008,
}
SHORT = [("client", 0, [*STEPS]), ("resident", 0, ["import"]), ("neo4j", 0, ["archive"])]
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.soak.steps"])


def pytest_generate_tests(metafunc):
    kills, small_disk = (metafunc.config.getoption(name) for name in ("kills", "small_disk"))
    if "fatal" in metafunc.fixturenames:
        shares = LIVES | ({"disk": 0.021} if small_disk else {})
        lives = [
            (victim, seed, [*STEPS])
            for victim, share in shares.items()
            for seed in range(round(share * kills / len(STEPS)))
        ]
        names = [f"{victim} {seed}" for victim, seed, _ in lives or SHORT]
        metafunc.parametrize(("victim", "seed", "fatal"), lives or SHORT, ids=names)
    else:
        jobs = [
            (*who, seed) for who, share in SINGLE.items() for seed in range(round(share * kills))
        ]
        metafunc.parametrize(("job", "victim", "seed"), jobs or [("migration", "client", 0)])


@pytest.fixture(scope="module")
def tally(request):
    """How many strikes there were, and how many left the call without an answer."""
    counts = Counter()
    yield counts
    if request.config.getoption("kills"):
        print("", *(f"{name}: {number}" for name, number in sorted(counts.items())), sep="\n")


class Striker:
    """Runs jobs for one user. `sizes` notes what an undisturbed one takes, to aim by."""

    def __init__(self, local, user, sizes, rng):
        self.local, self.user, self.sizes, self.rng = local, user, sizes, rng

    def open(self):
        return closing(open_memory(self.user, self.local.home))

    def run(self, job):
        queries, began = [], time.monotonic()
        with self.open() as memory:
            if job != "migration":
                memory._engine.database.connect()
            memory._engine.database.tracer = lambda *_: queries.append(1)
            JOBS[job](memory)
        self.sizes.setdefault(job, (len(queries), time.monotonic() - began))

    def aim(self, job):
        queries, seconds = self.sizes[job]
        if not queries:
            return None, self.rng.uniform(0, seconds)
        return self.rng.randrange(queries), self.rng.uniform(0, 0.015)

    def client(self, job):
        """Each of these says whether the job was acknowledged."""
        acknowledged = _forks.Value("b", False, lock=False)
        given = self.user, self.local.home, job, *self.aim(job), acknowledged
        (process := _forks.Process(target=run_and_die, args=given)).start()
        process.join()
        assert process.exitcode == -9
        return bool(acknowledged.value)

    def under(self, job, strike):
        with self.open() as memory:
            if job != "migration":
                memory._engine.database.connect()
            query, delay = self.aim(job)
            timer = strike_at(memory, query, delay, strike)
            if query is None:
                timer.start()
            try:
                JOBS[job](memory)
                return True
            except StorageError:
                return False
            finally:
                timer.join() if timer.ident else strike()

    def neo4j(self, job):
        def kill():
            servers = self.local, self.local._spare
            for running in filter(None, (server.running() for server in servers)):
                with suppress(psutil.NoSuchProcess):
                    psutil.Process(running.pid).kill()

        return self.under(job, kill)

    def disk(self, job):
        ballast = self.local.home / "ballast"

        def fill():
            with ballast.open("wb") as file, suppress(OSError):
                os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(ballast).free)

        with self.open() as memory:
            database, fatal, queries = memory._engine.database, self.aim(job)[0], count()
            database.connect()
            database.tracer = lambda *_: next(queries) == fatal and fill()  # filling takes a while
            try:
                JOBS[job](memory)
                return True
            except StorageError as error:
                assert "full" in str(error) or "space" in str(error)  # noqa: PT017
                return False
            finally:
                ballast.unlink(missing_ok=True)


class ThroughTheResident(Striker):
    """Runs commands, and so uses the real models."""

    def open(self):
        return closing(Memory(self.user, home=self.local.home))

    def start(self, *arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "affectgraph", *arguments, "--user", self.user],
            cwd=self.local.home,
            env=variables_for({"home": self.local.home}),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, job):
        began, command = time.monotonic(), self.start(*STEPS[job].command)
        complaint = command.communicate()[1]
        assert command.returncode == 0 or (STEPS[job].erases and "no scenario" in complaint)
        self.sizes.setdefault(job, (0, time.monotonic() - began))

    def ready(self):
        self.start("start").communicate()

    def resident(self, job):
        self.ready()
        victim = psutil.Process(Link(str(self.local.home)).pid())
        command = self.start(*STEPS[job].command)
        time.sleep(self.aim(job)[1])
        victim.kill()
        assert "Traceback" not in command.communicate()[1]
        return command.returncode == 0


def outcome(memory):
    return everything(memory), sorted(s.id for s in memory.scenarios(cold=True))


def event_ids(found):
    return [(s["id"], event["id"]) for s in found[0]["scenarios"] for event in s["events"]]


@pytest.fixture(scope="module")
def undisturbed(local):
    """For a kind of striker: the outcome after each step, and the steps' sizes."""
    write_talks(local.home)
    known = {}

    def of(kind):
        if kind not in known:
            striker, outcomes = kind(local, f"undisturbed {kind.__name__}", {}, None), {}
            if kind is ThroughTheResident:
                striker.ready()
            for name in STEPS:
                striker.run(name)
                with striker.open() as memory:
                    outcomes[name] = outcome(memory)
            known[kind] = outcomes, striker.sizes
        return known[kind]

    yield of
    Link(str(local.home)).stop()


def test_nothing_acknowledged_is_lost_or_doubled_and_nothing_erased_is_back(
    local, undisturbed, tally, victim, seed, fatal
):
    kind = ThroughTheResident if victim == "resident" else Striker
    outcomes, sizes = undisturbed(kind)
    striker = kind(local, uuid.uuid4().hex, sizes, random.Random(f"{victim} {seed}"))
    held = []
    for name in STEPS:
        acknowledged = name in fatal and getattr(striker, victim)(name)
        with striker.open() as memory:
            if name in fatal:
                tally.update([victim, *[f"{victim}, unacknowledged"] * (not acknowledged)])
                assert [check for check in memory.doctor() if not check.ok] == [], name
                found = event_ids(outcome(memory))
                assert len(found) == len(set(found)), name
                assert {*held} & {*event_ids(outcomes[name])} <= set(found), name
                assert set(found) <= {*held, *event_ids(outcomes[name])}, name
            if not acknowledged:
                striker.run(name)
            assert outcome(memory) == outcomes[name], name
        held = event_ids(outcomes[name])

    with striker.open() as memory:
        os.utime(local.home / "talks.jsonl")
        assert memory.import_files(local.home / "talks.jsonl").events == 0
        folder = local.home / "cold" / memory._parts.writes.jobs.finish().cold_folder
        assert len([path for path in Path(folder).rglob("*") if path.is_file()]) == 1
    with formats.plain_cypher(local) as run:
        nodes = run("MATCH (n {ag_user: $user}) RETURN properties(n)", user=striker.user)
    assert nodes
    assert SECRET not in str(nodes)


_whole_store_sizes = {}


def test_a_job_on_the_whole_store_loses_nothing(local, tally, job, victim, seed):
    oldest = formats.FORMATS[0]
    striker = Striker(local, "fixture", _whole_store_sizes, random.Random(f"{job} {victim} {seed}"))
    if job not in striker.sizes:
        formats.load_store(local, oldest)
        striker.run(job)
    formats.load_store(local, oldest)
    acknowledged = getattr(striker, victim)(job)
    name = f"{victim} in a {job}"
    tally.update([name, *[f"{name}, unacknowledged"] * (not acknowledged)])
    with Memory("fixture", home=local.home) as memory:
        if job == "purge":  # it is taken up again by itself
            until(lambda: not local.is_purge_due(), 240)
        formats.check(memory, oldest)
