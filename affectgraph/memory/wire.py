"""Send requests to a server, and raise what it refuses as the errors that `Memory` would."""

import gzip
import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import httpx
import jwt
import tenacity
from pydantic_core import to_jsonable_python

from affectgraph import errors
from affectgraph.model.addresses import http_client, retry_after
from affectgraph.model.files import replacing
from affectgraph.settings import without_login

_BY_STATUS: dict[int, type[errors.AffectGraphError]] = {
    **dict.fromkeys((400, 413, 422), errors.InvalidInputError),
    **dict.fromkeys((401, 403), errors.AccessError),
    429: errors.RateLimitError,
    408: errors.StorageError,
}
_UNAVAILABLE = (408, 502, 503, 504)
_NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
_BACK_OFF = tenacity.wait_exponential(0.1, max=2)


class Wire:
    """The connections to one address, under one token."""

    def __init__(self, url: str, token: str, timeout: float, retry_seconds: float) -> None:
        if not url.startswith(("http://", "https://")):
            raise errors.InvalidInputError(
                "The server's address must start with http:// or https://."
            )
        token = token.strip()
        if not (token and token.isascii() and token.isprintable()):
            raise errors.InvalidInputError("That is no token. `affectgraph token` prints one.")
        self._where = without_login(url)
        self._retry_seconds = retry_seconds
        self.bound_user = None
        with suppress(ValueError, jwt.InvalidTokenError):
            self.bound_user = jwt.decode(token, options={"verify_signature": False}).get("sub")
        try:
            self._client = http_client(
                url,
                base_url=f"{url.rstrip('/')}/v1/",
                headers={"Authorization": f"Bearer {token}"},
                timeout=httpx.Timeout(timeout, connect=min(timeout, 5)),
            )
        except OSError as error:
            raise errors.StorageError(f"Cannot reach {self._where}: {error}.") from error

    def close(self) -> None:
        """Close the connections."""
        self._client.close()

    def post(
        self, route: str, user: str | None, body: Mapping[str, Any], *, repeatable: bool
    ) -> Any:
        """Send a call's arguments as JSON. A `repeatable` call is retried if its answer is lost."""
        try:
            plain = to_jsonable_python(body, bytes_mode="base64", fallback=_to_plain)
            content = json.dumps(plain, allow_nan=False)
        except (ValueError, RecursionError) as error:
            raise errors.InvalidInputError(f"The arguments cannot be sent: {error}.") from error
        query = _user_query(user)
        kind = {"Content-Type": "application/json"}
        send = partial(self._client.post, route, content=content, params=query, headers=kind)
        return self._json_of(self._send_with_retries(send, repeatable=repeatable))

    def upload(self, path: Path, user: str | None, query: Mapping[str, Any]) -> Any:
        """Send a file to be imported."""

        def send() -> httpx.Response:
            with path.open("rb") as file:
                given = _user_query(user) | dict(query)
                return self._client.post("import", content=file, params=given, timeout=None)

        return self._json_of(self._send_with_retries(send, repeatable=True))

    def download(self, path: Path, user: str | None) -> int:
        """Save the user's export at `path`, and return how many scenarios it holds."""
        request = self._client.build_request(
            "POST", "export", params=_user_query(user), timeout=None
        )
        response = self._send_with_retries(
            lambda: self._client.send(request, stream=True), repeatable=True
        )
        with closing(response), self._translating_errors(), TemporaryFile() as zipped:
            if "X-Scenarios" not in response.headers:
                raise self._not_ours(response)
            zipped.writelines(response.iter_bytes())
            zipped.seek(0)
            with replacing(path, durable=True) as file:
                whole = zipped if path.suffix == ".gz" else gzip.GzipFile(fileobj=zipped, mode="rb")
                shutil.copyfileobj(whole, file)
        return int(response.headers["X-Scenarios"])

    def _send_with_retries(
        self, send: Callable[[], httpx.Response], *, repeatable: bool
    ) -> httpx.Response:
        """Return a successful response. A request that reached no server is always retried."""

        def attempt() -> httpx.Response:
            response = send()
            if not response.is_success:
                response.read()
            return response

        def may_pass(response: httpx.Response) -> bool:
            if response.status_code == 429:  # it was not carried out
                return _asked_wait(response) is not None
            return repeatable and response.status_code in _UNAVAILABLE

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(
                httpx.TransportError if repeatable else _NOT_SENT
            )
            | tenacity.retry_if_result(may_pass),
            stop=tenacity.stop_before_delay(self._retry_seconds),
            wait=_pause,
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        with self._translating_errors():
            response = retrying(attempt)
        if not response.is_success:
            error = self._error_of(response)
            error.retry_after = _asked_wait(response) or 0
            raise error
        return response

    def _json_of(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError as error:
            raise self._not_ours(response) from error

    def _not_ours(self, response: httpx.Response) -> errors.AffectGraphError:
        kind = response.headers.get("Content-Type", "text of no known kind")
        return errors.AffectGraphError(
            f"{self._where} answered with {kind!r:.60}, which no affectgraph server sends. "
            "Check the address, and whether a proxy asks for a login."
        )

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise errors.StorageError(f"Cannot reach {self._where}: {cause}.") from error
        except OSError as error:
            raise errors.StorageError(f"Cannot use {error.filename}: {error.strerror}.") from error

    def _error_of(self, response: httpx.Response) -> errors.AffectGraphError:
        """Return the exception that the server named in its response, or that suits the status."""
        status = response.status_code
        kind = errors.StorageError if response.is_server_error else errors.AffectGraphError
        detail = f"{self._where} answered {status} {response.reason_phrase}."
        with suppress(ValueError, KeyError, TypeError):
            problem = response.json()
            detail = problem["detail"]
            named = vars(errors).get(problem.get("error"))
            if isinstance(named, type) and issubclass(named, errors.AffectGraphError):
                return named(detail)
            if status == 500:  # our own server's fault, which a retry would meet again
                return errors.AffectGraphError(detail)
        return _BY_STATUS.get(status, kind)(detail)


def _asked_wait(response: httpx.Response) -> float | None:
    return retry_after(response.headers.get("Retry-After", ""))


def _pause(state: tenacity.RetryCallState) -> float:
    """Return the seconds before a retry: what the server asks for, or else a back-off."""
    is_answered = state.outcome and not state.outcome.failed
    asked = state.outcome and is_answered and _asked_wait(state.outcome.result())
    return max(asked or 0, _BACK_OFF(state))


def _user_query(user: str | None) -> dict[str, Any]:
    return {} if user is None else {"user": user}


def _to_plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)
