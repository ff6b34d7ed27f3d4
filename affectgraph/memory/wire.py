"""Send requests to a server, and raise what it refuses as the errors that `Memory` would."""

import gzip
import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import httpx
import jwt
import tenacity
from pydantic_core import to_jsonable_python

from affectgraph import errors
from affectgraph.model.addresses import http_client
from affectgraph.model.files import replacing
from affectgraph.settings import without_login

_BY_STATUS: dict[int, type[errors.AffectGraphError]] = {
    **dict.fromkeys((400, 413, 422), errors.InvalidInputError),
    **dict.fromkeys((401, 403), errors.AccessError),
    429: errors.RateLimitError,
    500: errors.AffectGraphError,
    503: errors.StorageError,
}
_UNAVAILABLE = (502, 503, 504)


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
    ) -> httpx.Response:
        """Send a call's arguments as JSON. A `repeatable` call is retried if its answer is lost."""
        try:
            plain = to_jsonable_python(body, bytes_mode="base64", fallback=_to_plain)
            content = json.dumps(plain, allow_nan=False)
        except (ValueError, RecursionError) as error:
            raise errors.InvalidInputError(f"The arguments cannot be sent: {error}.") from error
        query = _user_query(user)
        kind = {"Content-Type": "application/json"}
        return self._send_with_retries(
            lambda: self._client.post(route, content=content, params=query, headers=kind),
            repeatable=repeatable,
        )

    def upload(self, path: Path, user: str | None, query: Mapping[str, Any]) -> httpx.Response:
        """Send a file to be imported."""

        def send() -> httpx.Response:
            with path.open("rb") as file:
                given = _user_query(user) | dict(query)
                return self._client.post("import", content=file, params=given, timeout=None)

        return self._send_with_retries(send, repeatable=True)

    def download(self, path: Path, user: str | None) -> int:
        """Save the user's export at `path`, and return how many scenarios it holds."""
        request = self._client.build_request(
            "POST", "export", params=_user_query(user), timeout=None
        )
        response = self._send_with_retries(
            lambda: self._client.send(request, stream=True), repeatable=True
        )
        with closing(response), self._translating_errors(), TemporaryFile() as zipped:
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

        lost = httpx.TransportError if repeatable else httpx.ConnectError
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(lost)
            | tenacity.retry_if_result(lambda r: repeatable and r.status_code in _UNAVAILABLE),
            stop=tenacity.stop_before_delay(self._retry_seconds),
            wait=tenacity.wait_exponential(0.1, max=2),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        with self._translating_errors():
            response = retrying(attempt)
        if not response.is_success:
            raise self._error_of(response)
        return response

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
        with suppress(ValueError, KeyError, TypeError):
            problem = response.json()
            detail = problem["detail"]
            named = vars(errors).get(problem.get("error"))
            if isinstance(named, type) and issubclass(named, errors.AffectGraphError):
                return named(detail)
            if status in _BY_STATUS:
                return _BY_STATUS[status](detail)
        return errors.StorageError(f"{self._where} answered {status} {response.reason_phrase}.")


def _user_query(user: str | None) -> dict[str, Any]:
    return {} if user is None else {"user": user}


def _to_plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)
