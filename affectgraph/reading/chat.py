"""A client for any OpenAI-compatible endpoint, asked for one JSON object."""

import json
import time
from typing import Any, NamedTuple

from affectgraph.errors import ModelError
from affectgraph.settings import Settings, without_login

_LARGEST_REPLY = 1_000_000


class Completion(NamedTuple):
    value: dict[str, Any]
    tokens: int


class Chat:
    def __init__(self, settings: Settings) -> None:
        if not (settings.llm_url and settings.llm_model):
            raise ModelError(
                "Set AFFECTGRAPH_LLM_URL and AFFECTGRAPH_LLM_MODEL to use a language model."
            )
        self._url = (
            settings.llm_url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        )
        self._model, self._timeout = settings.llm_model, settings.llm_timeout
        key = settings.llm_key
        self._headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}

    def ask(self, instructions: str, data: Any, max_tokens: int = 600) -> Completion:
        """The user's text travels as JSON data, apart from the instructions. Raises ModelError."""
        import requests

        body = {
            "model": self._model,
            "temperature": 0,
            "max_tokens": max_tokens,
            "response_format": {"type": "json_object"},
            "messages": [
                {"role": "system", "content": instructions},
                {"role": "user", "content": json.dumps(data, ensure_ascii=False)},
            ],
        }
        where, deadline, raw = without_login(self._url), time.monotonic() + self._timeout, b""
        try:
            with requests.post(
                self._url,
                json=body,
                headers=self._headers,
                timeout=self._timeout,
                stream=True,
                allow_redirects=False,
            ) as response:
                if response.status_code != 200:
                    raise ModelError(f"The model at {where} answered HTTP {response.status_code}.")
                for chunk in response.iter_content(1024):
                    raw += chunk
                    if len(raw) > _LARGEST_REPLY or time.monotonic() > deadline:
                        raise ModelError(f"The reply from {where} is too long or too slow.")
        except OSError as error:
            raise ModelError(
                f"No answer from the model at {where} ({type(error).__name__})."
            ) from error
        try:
            reply = json.loads(raw)
            text = reply["choices"][0]["message"]["content"].rpartition("</think>")[2]
            value, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
            return Completion(value, int((reply.get("usage") or {}).get("total_tokens") or 0))
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            RecursionError,
            OverflowError,
        ) as error:
            raise ModelError(f"The model at {where} did not answer with a JSON object.") from error
