"""A client for any OpenAI-compatible endpoint, asked for one JSON object."""

import json
import re
import time
from typing import TYPE_CHECKING, Any, NamedTuple

from affectgraph.errors import ModelAnswerError, ModelError
from affectgraph.model.addresses import UNCOMPRESSED, http_client, retry_after
from affectgraph.model.redaction import REDACTED, redact
from affectgraph.model.text import printable, quote
from affectgraph.settings import Settings, without_login

if TYPE_CHECKING:
    from tenacity import RetryCallState

_LARGEST_REPLY = 1_000_000
_ATTEMPTS = 4
_REASONING_FACTOR = 8  # a reasoning model spends most of its tokens before it answers
# How a server's refusal names each field that the request can do without.
_OPTIONAL = {
    "max_tokens": "max_tokens",
    "max_completion_tokens": "max_completion_tokens",
    "temperature": "temperature",
    "response_format": "response.format|json.object|json.mode|schema",
}
_JSON_MODE = {"type": "json_object"}
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)


class Completion(NamedTuple):
    """A model's answer, and the tokens that it cost."""

    value: dict[str, Any]
    tokens: int


class _CutOffError(ModelAnswerError):
    """The answer reached its limit of tokens."""


class _HttpReply(NamedTuple):
    status: int
    body: bytes
    retry_after: str


def _last_reply(state: "RetryCallState") -> _HttpReply:
    assert state.outcome
    reply: _HttpReply = state.outcome.result()
    return reply


class Chat:
    """A language model's endpoint. Fields that the server refuses are left out from then on."""

    def __init__(self, settings: Settings, timeout: float | None = None) -> None:
        if not (settings.llm_url and settings.llm_model):
            raise ModelError(
                "Set AFFECTGRAPH_LLM_URL and AFFECTGRAPH_LLM_MODEL to use a language model."
            )
        self._url = (
            settings.llm_url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        )
        self._where = without_login(self._url)
        self._model = settings.llm_model
        self._timeout = timeout or settings.llm_timeout
        self._key = settings.llm_key.get_secret_value() if settings.llm_key else ""
        self._refused: set[str] = set()

    def ask(self, instructions: str, data: Any, max_tokens: int = 600) -> Completion:
        """Ask for one JSON object, or raise ModelError. One that is cut off gets a second try.

        The user's text travels as JSON `data`, apart from the instructions.
        """
        text = json.dumps(data, ensure_ascii=False)
        try:
            return self.ask_once(instructions, text, None, max_tokens)
        except _CutOffError as first:
            value, tokens = self.ask_once(instructions, text, None, _REASONING_FACTOR * max_tokens)
            return Completion(value, first.tokens + tokens)

    def ask_once(
        self, instructions: str, text: str, schema: dict[str, Any] | None, max_tokens: int
    ) -> Completion:
        """Ask for one JSON object, which keeps to `schema` if the server can see to that."""
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": text}]
        raw = self._complete(messages, max_tokens, schema)
        where = f"The model at {self._where}"
        fault: ModelAnswerError
        tokens = 0
        try:
            reply = json.loads(raw)
            tokens = int((reply.get("usage") or {}).get("total_tokens") or 0)
            if reply["choices"][0].get("finish_reason") != "length":
                answer = reply["choices"][0]["message"]["content"].rpartition("</think>")[2]
                return Completion(
                    json.JSONDecoder().raw_decode(answer, answer.index("{"))[0], tokens
                )
            fault = _CutOffError(f"{where} was cut off at {max_tokens:,} tokens.")
        except _MALFORMED:
            said = self._server_message(raw, only_errors=True)
            fault = ModelAnswerError(f"{where} did not answer with a JSON object.{said}")
        fault.tokens = tokens
        raise fault

    def _complete(
        self, messages: list[dict[str, str]], token_limit: int, schema: dict[str, Any] | None
    ) -> bytes:
        """Return the body of a successful reply, dropping each field that the server refuses."""
        import tenacity

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_result(lambda reply: reply.status in (429, *range(500, 600))),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            wait=self._pause,
            retry_error_callback=_last_reply,
        )
        while True:
            limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
            form = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
            wanted = {limit: token_limit, "temperature": 0}
            fields = wanted | {"response_format": form if schema else _JSON_MODE}
            fields = {name: value for name, value in fields.items() if name not in self._refused}
            status, raw, _ = retrying(self._post, {"messages": messages, **fields})
            if status == 200:
                return raw
            reason = self._server_message(raw)
            named = {name for name in fields if re.search(_OPTIONAL[name], reason, re.IGNORECASE)}
            if not (named and status in (400, 422, 500, 501)):
                raise ModelError(f"The model at {self._where} answered HTTP {status}.{reason}")
            self._refused |= named

    def _pause(self, state: "RetryCallState") -> float:
        """Return the seconds before a retry: what a busy server asks for, or else a back-off."""
        if (asked := retry_after(_last_reply(state).retry_after)) is not None:
            return min(asked, self._timeout)
        step = min(0.5, self._timeout / 60)
        return 0 if state.attempt_number == 1 else step * 2.0 ** (state.attempt_number - 1)

    def _post(self, fields: dict[str, Any]) -> _HttpReply:
        """Send one request, and read its reply within the limits of size and time."""
        import httpx

        headers = UNCOMPRESSED | {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        content = json.dumps({"model": self._model, **fields})
        try:
            with (
                http_client(self._url, timeout=self._timeout, headers=headers) as client,
                client.stream("POST", self._url, content=content) as response,
            ):
                deadline = time.monotonic() + self._timeout
                raw = b""
                for chunk in response.iter_raw():
                    raw += chunk
                    if len(raw) > _LARGEST_REPLY or time.monotonic() > deadline:
                        raise ModelAnswerError(
                            f"The reply from {self._where} is too long or too slow."
                        )
        except httpx.ReadTimeout as error:  # the model may have been at work
            raise ModelAnswerError(f"No answer from the model at {self._where} in time.") from error
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
            raise ModelError(
                f"No answer from the model at {self._where} ({type(error).__name__})."
            ) from error
        return _HttpReply(response.status_code, raw, response.headers.get("Retry-After", ""))

    def _server_message(self, raw: bytes, *, only_errors: bool = False) -> str:
        """Return the server's reason as a sentence to append, without the key that some repeat."""
        try:
            error = json.loads(raw)["error"]
            text = error if isinstance(error, str) else str(error["message"])
            text += f" ({error['param']})" if isinstance(error, dict) and error.get("param") else ""
        except _MALFORMED:
            text = "" if only_errors else raw.decode("utf-8", "replace")
        text = text.replace(self._key, REDACTED) if self._key else text
        return f" It said: {quote(printable(redact(text[:4000])), 400)}" if text.strip() else ""
