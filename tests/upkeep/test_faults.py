"""Kill the client, or Neo4j, at seeded points. `--kill-points 50` runs the full set."""

import os
import random
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from affectgraph.graph.local import local_server
from affectgraph.settings import load_settings
from tests.helpers import conversation, everything, later, write
from tests.upkeep.job import open_memory, steps

FATAL_STEPS = ("archive", "import", "observe 1", "restore")
USUAL_POINTS = {"client": 4, "neo4j": 1}


def pytest_generate_tests(metafunc):
    asked = metafunc.config.getoption("--kill-points")
    points = [(v, seed) for v, usual in USUAL_POINTS.items() for seed in range(asked or usual)]
    metafunc.parametrize(("victim", "seed"), points)


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """A server of this module's own, since it gets killed."""
    server = local_server(load_settings(home=tmp_path_factory.mktemp("faults")))
    yield server
    server.stop()


@pytest.fixture(scope="module")
def transcript(local):
    turns = ("u:fix the parser", "a:done", "u:still broken", "e:exit 1", "u:thanks")
    talks = (conversation(f"s{i}", *turns, at=later(hours=i), domain="coding") for i in range(4))
    return write(local.home / "talks.jsonl", *talks)


def outcome(memory):
    return everything(memory), sorted(s.id for s in memory.scenarios(cold=True))


@pytest.fixture(scope="module")
def undisturbed(local, transcript):
    with open_memory("undisturbed", home=local.home) as memory:
        for step in steps(memory, transcript).values():
            step()
        return outcome(memory)


def test_acknowledged_writes_survive_and_a_rerun_finishes(
    local, transcript, undisturbed, victim, seed
):
    rng, user, running = random.Random(f"{victim}{seed}"), uuid.uuid4().hex, local.start()
    point = FATAL_STEPS[seed % 4], rng.random(), rng.uniform(0, 0.02)
    arguments = user, transcript, *point, running.pid if victim == "neo4j" else 0
    selected = {
        "AFFECTGRAPH_HOME": str(local.home),
        "AFFECTGRAPH_NEO4J_URI": running.uri,
        "AFFECTGRAPH_NEO4J_PASSWORD": local.password(),
    }
    job = subprocess.run(
        [sys.executable, "-m", "tests.upkeep.job", *map(str, arguments)],
        env=os.environ | selected,
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in job.stderr
    assert job.returncode != 0 if victim == "client" else local.start().pid != running.pid
    acknowledged = job.stdout.splitlines()
    with open_memory(user, home=local.home) as memory:
        assert all(check.ok for check in memory.doctor())
        # Only what was not acknowledged is run again, so a lost write shows in the outcome.
        for name, step in steps(memory, transcript).items():
            if name not in acknowledged:
                step()
        assert outcome(memory) == undisturbed
