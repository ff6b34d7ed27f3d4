import json
from datetime import timedelta

import httpx
import jwt
import pytest
from fastapi.testclient import TestClient

from affectgraph import AccessError, Memory, RateLimitError, RemoteMemory
from affectgraph.http.app import create_app
from affectgraph.http.tokens import issue
from tests.helpers import T


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
def works(client):
    return lambda token: client.post("/v1/stats", headers=bearer(token)).status_code == 200


def test_each_scope_opens_only_its_calls(client, master, memory):
    memory.observe("Hi.", scenario="s")
    calls = {
        "read": ("scenario", {"scenario": "s"}),
        "speak": ("observe", {"text": "Hi."}),
        "write": ("observe", {"text": "Hi.", "role": "assistant"}),
        "operate": ("erasures", {}),
        "erase": ("forget", {"scenario": "s"}),
    }
    for scope in ("metrics", *calls):
        given = {"headers": bearer(issue(master, None, [scope])), "params": {"user": memory.user}}
        allowed = {
            need
            for need, (name, body) in calls.items()
            if client.post(f"/v1/{name}", json=body, **given).status_code != 403
        }
        allowed |= {"metrics"} if client.get("/metrics", **given).is_success else set()
        assert allowed == ({"speak", "write"} if scope == "write" else {scope})


def test_a_users_own_token_cannot_signal_backdate_or_see_others(address, master, memory, token):
    own = RemoteMemory(address, issue(master, memory.user, ["speak", "read"]))
    own.observe("Hi.", scenario="s")
    released = RemoteMemory(address, token)
    for call in (
        lambda: own.signal("s", trust=1),
        lambda: own.observe("Hi.", at=T),
        released.standings,
    ):
        with pytest.raises(AccessError, match="scope"):
            call()


def test_expiry_and_forgery(works, master, memory):
    good = issue(master, memory.user, lifetime=timedelta(hours=1))
    claims = jwt.decode(good, options={"verify_signature": False})
    expired = issue(master, memory.user, lifetime=timedelta(microseconds=1))
    unsigned, foreign = jwt.encode(claims, None, "none"), issue("another master", memory.user)
    assert list(map(works, (good, expired, unsigned, foreign))) == [True, False, False, False]


def test_one_token_is_revoked_from_another_process(works, cli, master, memory, token, client):
    first, second = (
        cli(
            "token", "--user", memory.user, "--expires", "1d", AFFECTGRAPH_TOKEN=master
        ).stdout.strip()
        for _ in "ab"
    )
    assert works(first)
    assert cli("token", "--revoke", first, AFFECTGRAPH_TOKEN=master).returncode == 0
    assert (works(first), works(second), works(token)) == (False, True, True)
    assert client.post("/v1/tokens/revoke", json={"token": token}).status_code == 403
    assert client.post(
        "/v1/tokens/revoke", json={"token": token}, headers=bearer(master)
    ).is_success
    assert (works(token), works(second)) == (False, True)


def test_erasing_a_user_ends_their_tokens_and_no_later_one(works, client, master, memory, token):
    asked = {"json": {"user": memory.user}, "headers": bearer(master)}
    before, service = client.post("/v1/tokens/issue", **asked).json(), issue(master)
    assert client.post("/v1/tokens/issue", json={}, headers=bearer(service)).status_code == 403
    assert client.post("/v1/forget_user").is_success
    after = client.post("/v1/tokens/issue", **asked).json()
    assert list(map(works, (token, before, after))) == [False, False, True]
    assert client.post("/v1/stats", params={"user": "bo"}, headers=bearer(service)).is_success


def test_each_token_has_its_own_rate(address, master, memory):
    first, second = (RemoteMemory(address, issue(master, memory.user, rate=2)) for _ in "ab")
    assert first.stats() == first.stats() == second.stats()
    with pytest.raises(RateLimitError, match="2 requests a minute"):
        first.stats()


def test_the_settings_for_a_missing_user_and_the_usual_rate(server, master):
    with Memory(settings=server | {"require_user": True, "rate_limit": 1}) as memory:
        local = TestClient(create_app(memory, master), "http://localhost", headers=bearer(master))
        assert "?user=" in local.post("/v1/observe", json={"text": "Hi."}).json()["detail"]
        assert local.post("/v1/erasures").is_success
        headers = bearer(issue(master, "x"))
        answers = [local.post("/v1/stats", headers=headers) for _ in "ab"]
        assert (answers[0].status_code, int(answers[1].headers["retry-after"]) > 0) == (200, True)


def test_metrics_and_the_log_hold_nothing_that_a_client_wrote(
    client, address, master, memory, token, request_log
):
    secret = "zebra-crossing"
    answer = client.post("/v1/observe", json={"text": secret, "scenario": secret})
    client.post("/v1/scenario", json={"scenario": f"{secret}2"})
    client.post(f"/v1/{secret}", params={secret: secret})
    assert httpx.get(f"{address}/metrics", trust_env=False).status_code == 401
    metrics = client.get("/metrics", headers=bearer(master)).text
    assert 'affectgraph_requests_total{route="/v1/scenario",status="404"}' in metrics
    assert "affectgraph_neo4j_up 1.0" in metrics
    logged = request_log.read_text()
    assert not [word for word in (secret, memory.user, token) if word in metrics + logged]
    (line,) = (json.loads(x) for x in logged.splitlines() if answer.headers["x-request-id"] in x)
    assert line.keys() == {"time", "request", "route", "status", "ms", "token", "user_hash"}
