import subprocess
import sys
from pathlib import Path

import pytest

from affectgraph.http.tokens import issue
from tests.helpers import conversation, jsonl, write


def test_the_calls_are_memorys_own(client, memory):
    said = {"text": "The build is still broken, so frustrating.", "scenario": "a/b"}
    assert client.post("/v1/observe", json=said).json()["emotions"][0]["label"] == "frustration"
    hits = client.post("/v1/recall", json={"feeling": "frustration"}).json()
    assert hits == [hit.model_dump(mode="json") for hit in memory.recall(feeling="frustration")]
    assert client.post("/v1/stats").json()["hot_events"] == 1
    assert client.post("/v1/scenario", json={"scenario": "x"}).status_code == 404
    refusal = client.post("/v1/signal", json={"scenario": "a/b", "trust": 2})
    assert (refusal.status_code, "between 0 and 1" in refusal.json()["detail"]) == (422, True)
    assert client.get("/health").json() == {"status": "ok"}


def test_files_travel_in_the_body(client, new_memory, tmp_path):
    assert client.post("/v1/import", content=jsonl(conversation("s", "u:hi"))).json()["events"] == 1
    (tmp_path / "backup").write_bytes(client.post("/v1/export").content)
    assert new_memory().import_files(tmp_path / "backup").scenarios == 1


def test_an_upload_is_known_by_its_content_and_reported_by_its_name(client, memory, tmp_path):
    path = write(tmp_path / "c.json", [{"role": "user", "content": "Draft a letter for me."}])
    memory.import_files(path)
    assert client.post("/v1/import", content=path.read_bytes()).json()["events"] == 0
    report = client.post("/v1/import", params={"name": "notes.txt"}, content="Dear diary").json()
    assert (report["files"], report["skipped"][0]["path"]) == (0, "notes.txt")
    assert report["notes"][0].startswith("Nothing was read from notes.txt")
    named = {"column": "text=blurb", "user_is": "Ann"}
    assert client.post("/v1/import", params=named, content="from,blurb\nAnn,hi").json()["events"]


def test_a_body_nested_past_the_limit_is_refused_with_the_limit(client):
    body, headers = "[" * 100_000 + "]" * 100_000, {"Content-Type": "application/json"}
    assert "limit of 100" in client.post("/v1/observe", content=body, headers=headers).text


def test_sessions(client):
    def call(name, **arguments):
        return client.post(f"/v1/session/{name}", json={"session": "work", **arguments}).json()

    call("grant", action="write", pattern="src/**", risk="high")
    call("begin_turn", label="editing")
    assert call("check", action="write", path="src/a.py") == "granted"
    assert call("restore")["cut_off_turn"] == "editing"
    assert call("check", action="write", path="src/a.py") == "ask"


def test_no_token_or_another_users_gets_nothing(client, memory, master, token):
    memory.observe("my secret", scenario="s")
    others = issue(master, "somebody else")
    forged = f"{token.rpartition('.')[0]}.{others.rpartition('.')[2]}"
    routes = [path for path in client.get("/openapi.json").json()["paths"] if path != "/health"]
    for bearer, status in (("", 401), (forged, 401), (others, 403)):
        headers = {"Authorization": f"Bearer {bearer}".strip()}
        answers = (client.post(p, params={"user": memory.user}, headers=headers) for p in routes)
        assert {answer.status_code for answer in answers} == {status}
    assert client.post("/v1/scenarios", headers={"Authorization": f"Bearer {others}"}).json() == []
    headers = {"Authorization": f"Bearer {master}"}
    assert (
        len(client.post("/v1/scenarios", params={"user": memory.user}, headers=headers).json()) == 1
    )


@pytest.mark.parametrize(
    "headers", [{"Host": "rebound.example"}, {"Origin": "http://other.example"}, {"Origin": "null"}]
)
def test_a_foreign_host_or_origin_is_refused(client, headers):
    assert client.post("/v1/stats", headers=headers).status_code == 403


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b" " * 9 * 2**20, 413),
        ([b" " * 2**20] * 9, 413),
        (b"[" * 100_000, 400),
        (b'{"text": NaN}', 422),
        (b'{"text": "\\ud800", "scenario": "\\udc00", "role": "\\ud800"}', 422),
    ],
    ids=["large", "chunked", "nested", "nan", "surrogates"],
)
def test_a_bad_body_is_refused(client, body, status):
    headers = {"Content-Type": "application/json"}
    assert client.post("/v1/observe", content=body, headers=headers).status_code == status


def test_schemathesis_finds_no_server_error(address, token, memory, tmp_path):
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{address}/openapi.json"),
        *("--header", f"Authorization: Bearer {token}", "--checks", "not_a_server_error"),
        *("--phases", "fuzzing", "--max-examples", "8", "--seed", "1"),
        *("--exclude-path", "/v1/forget_user"),  # it would end the token
    ]
    # Any `user` but the token's own is refused at once, and would leave the calls untried.
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"query.user" = "{memory.user}"\n')
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-6000:]
