"""A client for any OpenAI-compatible endpoint, asked for one JSON object."""

import json
import re
import time
from typing import Any, NamedTuple

from affectgraph.errors import ModelError
from affectgraph.model.addresses import proxies_for
from affectgraph.model.redaction import REDACTED, redact
from affectgraph.model.text import printable, quote
from affectgraph.settings import Settings, without_login

_LARGEST_REPLY = 1_000_000
_RETRIES = 3
_MORE_ROOM = 8  # a reasoning model spends most of its tokens before it answers
# How a server's refusal names each field that the request can do without.
_OPTIONAL = {
    "max_tokens": "max_tokens",
    "max_completion_tokens": "max_completion_tokens",
    "temperature": "temperature",
    "response_format": "response.format|json.object|json.mode",
}
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)


class Completion(NamedTuple):
    """A model's answer, and the tokens that it cost."""

    value: dict[str, Any]
    tokens: int


class Chat:
    """It learns which fields the server refuses, and leaves those out from then on."""

    def __init__(self, settings: Settings) -> None:
        if not (settings.llm_url and settings.llm_model):
            raise ModelError(
                "Set AFFECTGRAPH_LLM_URL and AFFECTGRAPH_LLM_MODEL to use a language model."
            )
        self._url = (
            settings.llm_url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        )
        self._where = without_login(self._url)
        self._model, self._timeout = settings.llm_model, settings.llm_timeout
        self._key = settings.llm_key.get_secret_value() if settings.llm_key else ""
        self._refused: set[str] = set()

    def ask(self, instructions: str, data: Any, max_tokens: int = 600) -> Completion:
        """The user's text travels as JSON data, apart from the instructions. Raises ModelError."""
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": json.dumps(data, ensure_ascii=False)},
        ]
        tokens = 0
        for room in (max_tokens, _MORE_ROOM * max_tokens):
            raw = self._answer(messages, room)
            try:
                reply = json.loads(raw)
                tokens += int((reply.get("usage") or {}).get("total_tokens") or 0)
                if reply["choices"][0].get("finish_reason") != "length":
                    text = reply["choices"][0]["message"]["content"].rpartition("</think>")[2]
                    return Completion(
                        json.JSONDecoder().raw_decode(text, text.index("{"))[0], tokens
                    )
            except _MALFORMED as error:
                raise ModelError(
                    f"The model at {self._where} did not answer with a JSON object."
                    + self._reason(raw, only_errors=True)
                ) from error
        raise ModelError(
            f"The answer of the model at {self._where} was cut off at {room:,} tokens."
        )

    def _answer(self, messages: list[dict[str, str]], room: int) -> bytes:
        while True:
            limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
            wanted = {limit: room, "temperature": 0, "response_format": {"type": "json_object"}}
            fields = {name: value for name, value in wanted.items() if name not in self._refused}
            status, raw = self._post({"model": self._model, "messages": messages, **fields})
            if status == 200:
                return raw
            reason = self._reason(raw)
            named = {name for name in fields if re.search(_OPTIONAL[name], reason, re.IGNORECASE)}
            if not (named and status in (400, 422, 500, 501)):
                raise ModelError(f"The model at {self._where} answered HTTP {status}.{reason}")
            self._refused |= named

    def _post(self, body: dict[str, Any]) -> tuple[int, bytes]:
        import requests
        from requests.adapters import HTTPAdapter
        from urllib3.util import Retry

        retry = Retry(
            total=_RETRIES,
            connect=0,
            read=False,
            allowed_methods=None,
            status_forcelist=(429, *range(500, 600)),
            backoff_factor=min(0.5, self._timeout / 60),
            retry_after_max=int(self._timeout),
            raise_on_status=False,
        )
        headers, raw = {"Authorization": f"Bearer {self._key}"} if self._key else {}, b""
        try:
            with requests.Session() as session:
                session.adapters = dict.fromkeys(session.adapters, HTTPAdapter(max_retries=retry))
                response = session.post(
                    self._url,
                    json=body,
                    headers=headers,
                    timeout=self._timeout,
                    proxies=proxies_for(self._url),
                    stream=True,
                    allow_redirects=False,
                )
                deadline = time.monotonic() + self._timeout
                for chunk in response.iter_content(1024):
                    raw += chunk
                    if len(raw) > _LARGEST_REPLY or time.monotonic() > deadline:
                        raise ModelError(f"The reply from {self._where} is too long or too slow.")
                return response.status_code, raw
        except OSError as error:
            raise ModelError(
                f"No answer from the model at {self._where} ({type(error).__name__})."
            ) from error

    def _reason(self, raw: bytes, *, only_errors: bool = False) -> str:
        """What the server said went wrong, as a sentence to add. Some servers repeat the key."""
        try:
            error = json.loads(raw)["error"]
            text = error if isinstance(error, str) else str(error["message"])
            text += f" ({error['param']})" if isinstance(error, dict) and error.get("param") else ""
        except _MALFORMED:
            text = "" if only_errors else raw.decode("utf-8", "replace")
        text = text.replace(self._key, REDACTED) if self._key else text
        return f" It said: {quote(printable(redact(text[:4000])), 400)}" if text.strip() else ""
