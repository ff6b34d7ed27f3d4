import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectgraph.model.messages import Message
from affectgraph.model.secrets import redact, redact_json

BODY = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
KEY = "PRIVATE KEY-----"


@pytest.mark.parametrize(
    "text",
    [
        *(f"use {prefix}{BODY} now" for prefix in ("sk-", "sk-ant-api03-", "ghp_", "xoxb-", "hf_")),
        f"我的key是sk-{BODY}，别泄露",
        f"export OPENAI_API_KEY={BODY}",
        f'{{"client_secret": "{BODY}"}}',
        f"Authorization: Bearer {BODY}",
        f"postgres://admin:{BODY}@db/app",
        f"my password is {BODY}",
        f"密码：{BODY}",
        f"-----BEGIN RSA {KEY}\n{BODY}\n-----END RSA {KEY}",
        f"-----BEGIN OPENSSH {KEY}\n{BODY}",
        f"eyJ{BODY}.eyJ{BODY}.{BODY}",
    ],
)
def test_a_secret_is_redacted(text):
    assert BODY[:12] not in redact(text)
    assert "[redacted]" in redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "the token is expired",
        "password: str = getpass()",
        "max_token=4096 is too low",
        "API_KEY=$API_KEY",
        "see task-runner-configuration-for-the-nightly-job",
        "http://localhost:8080/a@b",
        "commit 3f2a9c1d4e5b6a7f8091a2b3c4d5e6f708192a3b",
    ],
)
def test_ordinary_text_is_kept(text):
    assert redact(text) == text


def test_a_key_in_a_context_is_redacted_by_its_name():
    assert redact_json({"db": [{"password": "x"}], "n": 1}) == {
        "db": [{"password": "[redacted]"}],
        "n": 1,
    }


@given(st.integers(0, 900), st.sampled_from([0, 500, 30_000]))
def test_cutting_tool_output_never_exposes_part_of_a_key(before, after):
    text = f"{'x' * before} ghp_{BODY} {'y ' * after}"
    assert BODY[:4] not in Message("e", "s", None, "tool", text).cleaned().text
