import pytest

from affectgraph import ModelError
from affectgraph.settings import load_settings
from affectgraph.understand.chat import Chat

CUT_OFF = (
    200,
    {"choices": [{"message": {"content": '{"a": {"b": 1}, '}, "finish_reason": "length"}]},
)


@pytest.fixture
def chat(endpoint):
    return Chat(load_settings(llm_key="plain-key", **endpoint.settings))


def refusal(message, status=400):
    return status, {"error": {"message": message}}


def test_fields_that_the_server_refuses_are_left_out_from_then_on(chat, endpoint):
    endpoint.replies += [
        refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        refusal("'temperature' does not support 0"),
        (422, {"error": "'response_format.type' must be 'json_schema' or 'text'"}),
        *[{"a": 1}] * 2,
    ]
    assert [chat.ask("", "").value for _ in range(2)] == [{"a": 1}] * 2
    assert endpoint.requests[-1].keys() == {"model", "messages", "max_completion_tokens"}


def test_a_busy_server_is_asked_again(chat, endpoint):
    endpoint.replies += [429, 503, {"a": 1}]
    assert chat.ask("", "").value == {"a": 1}


def test_an_answer_that_is_cut_off_gets_more_room_once(chat, endpoint):
    endpoint.replies += [CUT_OFF, {"a": 1}, CUT_OFF, CUT_OFF]
    assert chat.ask("", "", 100).value == {"a": 1}
    assert [request["max_tokens"] for request in endpoint.requests] == [100, 800]
    with pytest.raises(ModelError, match="cut off"):
        chat.ask("", "")


@pytest.mark.parametrize("status", [401, 429, 200])
def test_the_servers_reason_is_shown_without_the_key(chat, endpoint, status):
    endpoint.replies += [refusal("No credit is left on plain-key\x1b[2J", status)] * 4
    with pytest.raises(ModelError, match=r"No credit is left on \[redacted\]$"):
        chat.ask("", "")


def test_a_reply_that_is_too_long_is_refused(chat, endpoint):
    endpoint.replies.append({"a": "x" * 2_000_000})
    with pytest.raises(ModelError, match="too long"):
        chat.ask("", "")
