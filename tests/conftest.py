"""One real Neo4j serves the whole run. Each test gets a user of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import neo4j
import pytest
from hypothesis import HealthCheck, settings

from affectgraph import Memory
from affectgraph.agents.thin.link import Link
from affectgraph.graph.local import local_server
from affectgraph.graph.local.server import LocalServer
from affectgraph.settings import load_settings
from tests.endpoint import Endpoint
from tests.helpers import variables_for

pytest_plugins = ["tests.served"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("fuzz", settings.get_profile("seeded"), deadline=2000)
settings.load_profile("fuzz" if "FUZZ_TIMES" in os.environ else "seeded")

KEPT_VARIABLES = ("AFFECTGRAPH_CACHE", "AFFECTGRAPH_MAVEN_MIRROR", "AFFECTGRAPH_ENCODER_PATH")
CLIENTS_VARIABLES = (
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_DATA_HOME"),
    *("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"),
)


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=0, help="how many the soak makes")
    parser.addoption("--small-disk", type=Path, help="a file system that the soak may fill")


def pytest_configure(config):
    """The workers share one local server. One that TEST_NEO4J_HOME names outlives the run."""
    if "TEST_NEO4J_HOME" not in os.environ:
        home = os.environ["TEST_NEO4J_HOME"] = tempfile.mkdtemp(prefix="affectgraph-tests-")
        config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
        config.add_cleanup(LocalServer(Path(home), Path(home)).stop)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share a worker. So do all on the second server, and those go first."""
    for item in items:
        group = "second server" if "local" in item.fixturenames else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=lambda item: "local" not in item.fixturenames)


def docker_answers():
    import docker

    try:
        return docker.from_env(timeout=3).ping()
    except Exception:
        return False


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test may find the developer's own memory, settings or coding agents."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("AFFECTGRAPH_") and name not in KEPT_VARIABLES:
                patch.delenv(name)
        patch.setenv("AFFECTGRAPH_CACHE", str(load_settings().cache))
        patch.setenv("AFFECTGRAPH_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("TEST_HOME", str(tmp_path_factory.mktemp("person")))
        for name in CLIENTS_VARIABLES:
            patch.delenv(name, raising=False)
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.setenv("AFFECTGRAPH_SHORT_LIVED", "true")
        patch.setenv("TZ", "UTC")
        patch.setenv("LANGSMITH_TRACING", "false")
        yield
        Link().stop()


@pytest.fixture(scope="session")
def server(isolated):
    """The settings that select the shared server."""
    if docker_answers():
        from testcontainers.community.neo4j import Neo4jContainer

        container = Neo4jContainer("neo4j:2026.08.1", password=uuid.uuid4().hex)
        container.with_env("NEO4J_dbms_usage__report_enabled", "false")
        container.with_env("NEO4J_dbms_fleet__manager_enabled", "false")
        container.with_env("NEO4J_server_fleet__discovery_enabled", "false")
        with container:
            yield {
                "neo4j_uri": container.get_connection_url(),
                "neo4j_password": container.password,
            }
    else:
        local = local_server(load_settings(home=os.environ["TEST_NEO4J_HOME"]))
        yield {"neo4j_uri": local.start().uri, "neo4j_password": local.password()}


@pytest.fixture(scope="session")
def store(server):
    with Memory("nobody", settings=server) as memory:
        yield memory


@pytest.fixture(scope="session")
def new_memory(store):
    return lambda: store.for_user(f"user-{uuid.uuid4().hex[:10]}")


@pytest.fixture
def memory(new_memory):
    return new_memory()


@pytest.fixture(scope="session")
def cypher(server):
    """Plain Cypher, to look at the graph as an outsider would."""
    auth = ("neo4j", server["neo4j_password"])
    with neo4j.GraphDatabase.driver(
        server["neo4j_uri"], auth=auth, telemetry_disabled=True
    ) as driver:
        yield lambda text, **values: [r.data() for r in driver.execute_query(text, values).records]


@pytest.fixture
def environment(server, memory):
    """The variables that point another process at this test's user."""
    return variables_for(server | {"user": memory.user})


@pytest.fixture
def cli(environment):
    def run(*arguments, input="", folder=None, **variables):
        command = [sys.executable, "-m", "affectgraph", *map(str, arguments)]
        return subprocess.run(
            command,
            cwd=folder,
            env=environment | variables,
            input=input,
            capture_output=True,
            encoding="utf-8",
        )

    return run


@pytest.fixture
def own_home(tmp_path):
    """A home for a test that needs a server of its own. All of it is stopped afterwards."""
    home = tmp_path / "我的 home"
    yield home
    Link(str(home)).stop()
    local_server(load_settings(home=home)).stop()


@pytest.fixture(scope="session")
def local(request, tmp_path_factory):
    """A second server, for the tests that kill it or replace its whole store."""
    folder = request.config.getoption("small_disk") or tmp_path_factory.mktemp("spare")
    server = local_server(load_settings(home=folder / "我的 home"))
    yield server
    server.stop()


@pytest.fixture
def endpoint():
    """A scripted OpenAI-compatible server on loopback."""
    with Endpoint() as scripted:
        yield scripted
