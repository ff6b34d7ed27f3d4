"""Proxies, and the defaults of the server and its tokens."""

import time

import jwt
import pytest

from affectgraph import AccessError, InvalidInputError, RemoteMemory
from affectgraph.http.tokens import issue
from affectgraph.model.addresses import http_client
from affectgraph.settings import load_settings
from affectgraph.understand.chat import Chat
from tests.endpoint import Endpoint
from tests.helpers import free_port


@pytest.fixture(params=["http", "socks5"])
def proxy(request, monkeypatch):
    """A proxy that is set for everything. It keeps the requests that it is sent."""
    with Endpoint() as mock:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, f"{request.param}://127.0.0.1:{mock.server_port}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        yield mock


def test_loopback_is_reached_directly(address, token, endpoint, proxy):
    endpoint.replies.append({"fine": True})
    assert Chat(load_settings(**endpoint.settings)).ask("Say so.", "Hi.").value == {"fine": True}
    with RemoteMemory(address, token) as remote:
        assert remote.observe("Hi.").new
    assert proxy.requests == []


def test_a_socks_proxy_can_be_set_for_another_host(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{free_port()}")
    with RemoteMemory("https://memory.example", "token") as remote:  # it sends nothing yet
        assert remote.user == "default"


def test_a_server_with_several_users_refuses_a_call_that_names_none(address, master, memory):
    memory.observe("Hi.")
    with RemoteMemory(address, master) as remote:
        with pytest.raises(InvalidInputError, match="several users"):
            remote.observe("Where is my order?")
        assert remote.for_user(memory.user).observe("Where is my order?").new


def test_a_users_token_can_only_chat_and_expires(address, master, memory):
    token = issue(master, memory.user)
    expiry = jwt.decode(token, options={"verify_signature": False})["exp"]
    assert expiry - time.time() <= 30 * 86_400
    with RemoteMemory(address, token) as remote:
        remote.observe("Hi.", scenario="s")
        assert remote.brief("Hi.").prompt == ""
        for call in (remote.forget, remote.teach):
            with pytest.raises(AccessError):
                call("s")


@pytest.mark.parametrize(("host", "is_proxied"), [("192.0.2.7", False), ("198.51.100.7", True)])
def test_a_range_in_no_proxy_is_reached_directly(monkeypatch, proxy, host, is_proxied):
    monkeypatch.setenv("NO_PROXY", "memory.example, 192.0.2.0/24")
    with http_client(f"http://{host}") as client:  # it sends nothing
        assert any(client._mounts.values()) == is_proxied
