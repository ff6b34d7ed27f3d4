"""Fixtures for a running server."""

import subprocess
import sys
import uuid

import httpx
import pytest

from affectgraph.http.tokens import issue
from affectgraph.model.calls import USERS_SCOPES
from tests.helpers import variables_for

MASTER = uuid.uuid4().hex


@pytest.fixture(scope="session")
def request_log(tmp_path_factory):
    return tmp_path_factory.mktemp("log") / "requests"


@pytest.fixture(scope="session")
def address(server, request_log):
    """The real `affectgraph serve`, on a free loopback port."""
    command = [sys.executable, "-m", "affectgraph", "serve", "--port", "0"]
    variables = variables_for(server | {"token": MASTER})
    with (
        request_log.open("w") as log,
        subprocess.Popen(
            command, env=variables, stdout=log, stderr=subprocess.PIPE, text=True
        ) as process,
    ):
        yield next(line for line in process.stderr if line.startswith("Serving")).split()[-1]
        process.terminate()
        assert "Traceback" not in process.stderr.read()


@pytest.fixture
def master():
    return MASTER


@pytest.fixture
def token(memory):
    return issue(MASTER, memory.user, USERS_SCOPES)


@pytest.fixture
def client(address, token):
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=address, headers=headers, timeout=60, trust_env=False) as own:
        yield own
