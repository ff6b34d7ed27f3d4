"""Send requests to a server, and raise what it refuses as the errors that `Memory` would."""

import gzip
import json
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import httpx
import jwt
from pydantic_core import to_jsonable_python

from affectgraph import errors
from affectgraph.model.addresses import is_loopback
from affectgraph.model.files import replacing
from affectgraph.settings import without_login

_BY_STATUS: dict[int, type[errors.AffectGraphError]] = {
    **dict.fromkeys((400, 413, 422), errors.InvalidInputError),
    **dict.fromkeys((401, 403), errors.AccessError),
    429: errors.RateLimitError,
    500: errors.AffectGraphError,
    503: errors.StorageError,
}
_NO_SERVER = (502, 503, 504)


class Wire:
    """The connections to one address, under one token."""

    def __init__(self, url: str, token: str, timeout: float, retry_seconds: float) -> None:
        if not url.startswith(("http://", "https://")):
            raise errors.InvalidInputError(
                "The server's address must start with http:// or https://."
            )
        if not ((token := token.strip()).isascii() and token.isprintable() and token):
            raise errors.InvalidInputError("That is no token. `affectgraph token` prints one.")
        self._where, self._retry_seconds, self.bound_user = without_login(url), retry_seconds, None
        with suppress(ValueError, jwt.InvalidTokenError):
            self.bound_user = jwt.decode(token, options={"verify_signature": False}).get("sub")
        self._client = httpx.Client(
            base_url=f"{url.rstrip('/')}/v1/",
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 5)),
            transport=httpx.HTTPTransport() if is_loopback(url) else None,  # which takes no proxy
        )

    def close(self) -> None:
        self._client.close()

    def post(
        self, route: str, user: str | None, body: Mapping[str, Any], *, repeatable: bool
    ) -> httpx.Response:
        try:
            plain = to_jsonable_python(body, bytes_mode="base64", fallback=_plain)
            content = json.dumps(plain, allow_nan=False)
        except (ValueError, RecursionError) as error:
            raise errors.InvalidInputError(f"The arguments cannot be sent: {error}.") from error
        query, kind = _query(user), {"Content-Type": "application/json"}
        return self._tried(
            lambda: self._client.post(route, content=content, params=query, headers=kind),
            repeatable=repeatable,
        )

    def upload(self, path: Path, user: str | None, query: Mapping[str, Any]) -> httpx.Response:
        def send() -> httpx.Response:
            with path.open("rb") as file:
                given = _query(user) | dict(query)
                return self._client.post("import", content=file, params=given, timeout=None)

        return self._tried(send, repeatable=True)

    def download(self, path: Path, user: str | None) -> int:
        request = self._client.build_request("POST", "export", params=_query(user), timeout=None)
        response = self._tried(lambda: self._client.send(request, stream=True), repeatable=True)
        with closing(response), self._explained(), TemporaryFile() as zipped:
            zipped.writelines(response.iter_bytes())
            zipped.seek(0)
            with replacing(path, durable=True) as file:
                whole = zipped if path.suffix == ".gz" else gzip.GzipFile(fileobj=zipped, mode="rb")
                shutil.copyfileobj(whole, file)
        return int(response.headers["X-Scenarios"])

    def _tried(self, send: Callable[[], httpx.Response], *, repeatable: bool) -> httpx.Response:
        """A request that never reached a server is always safe to repeat."""
        deadline, pause = time.monotonic() + self._retry_seconds, 0.1
        with self._explained():
            while True:
                may_wait = time.monotonic() + pause < deadline
                try:
                    response = send()
                except httpx.TransportError as error:
                    if not (may_wait and (repeatable or isinstance(error, httpx.ConnectError))):
                        raise
                else:
                    if response.is_success:
                        return response
                    response.read()
                    if not (may_wait and repeatable and response.status_code in _NO_SERVER):
                        raise self._refusal(response)
                time.sleep(pause)
                pause = min(2 * pause, 2)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise errors.StorageError(f"Cannot reach {self._where}: {cause}.") from error
        except OSError as error:
            raise errors.StorageError(f"Cannot use {error.filename}: {error.strerror}.") from error

    def _refusal(self, response: httpx.Response) -> errors.AffectGraphError:
        status = response.status_code
        with suppress(ValueError, KeyError, TypeError):
            problem = response.json()
            detail, named = problem["detail"], vars(errors).get(problem.get("error"))
            if isinstance(named, type) and issubclass(named, errors.AffectGraphError):
                return named(detail)
            if status in _BY_STATUS:
                return _BY_STATUS[status](detail)
        return errors.StorageError(f"{self._where} answered {status} {response.reason_phrase}.")


def _query(user: str | None) -> dict[str, Any]:
    return {} if user is None else {"user": user}


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)
