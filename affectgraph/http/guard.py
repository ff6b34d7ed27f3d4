"""What a request must pass before its body is read: Host, Origin, token and size."""

from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from affectgraph.http.admission import Admission

MAX_BODY, MAX_UPLOAD = 8 * 2**20, 2**30
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_HEADERS = {
    # The charts write style attributes, so styles may be inline. Scripts may not.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"The body passes the limit of {limit:,} bytes.")


class Guard:
    """Only the page, the schema and the health check need no token. They hold no data."""

    def __init__(self, app: ASGIApp, admission: Admission, hosts: Collection[str]) -> None:
        self._app, self._admission = app, admission
        self._hosts = {*_LOOPBACK, *(host.lower() for host in hosts)}

    async def _admit(self, scope: Scope, limit: int) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if (host if host.endswith("]") else host.rsplit(":", 1)[0]) not in self._hosts:
            raise HTTPException(403, "This Host is not allowed. Name it with --allow-host.")
        if "origin" in headers and headers["origin"].lower().partition("://")[2] != host:
            raise HTTPException(403, "Pages of another origin may not call this server.")
        if scope["path"].startswith(("/v1", "/metrics")):
            found = self._admission.identify(headers.get("authorization", ""))
            scope.setdefault("state", {})["access"] = found
            await self._admission.admit(found)
        if int(headers.get("content-length", 0)) > limit:
            raise _too_large(limit)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit, received = MAX_UPLOAD if scope["path"] == "/v1/import" else MAX_BODY, 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise _too_large(limit)
            return message

        async def hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        try:
            await self._admit(scope, limit)
        except HTTPException as refusal:
            response = JSONResponse(
                {"detail": refusal.detail}, refusal.status_code, refusal.headers
            )
            return await response(scope, receive, hardened)
        await self._app(scope, counted, hardened)
