"""Check a request before its body is read: its Host, Origin, token, rate and size."""

import math
import time
from collections.abc import Collection

from cachetools import LRUCache
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from affectgraph.errors import StorageError
from affectgraph.graph import records
from affectgraph.http.tokens import MASTER, Access, access
from affectgraph.memory import Memory
from affectgraph.memory.wiring import parts_of

_REMEMBERED_TOKENS = 100_000


MAX_BODY, MAX_UPLOAD = 8 * 2**20, 2**30
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_SECURITY_HEADERS = {
    # The charts write style attributes, so styles may be inline. Scripts may not.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"The body passes the limit of {limit:,} bytes.")


class Guard:
    """Middleware that refuses bad requests. The page, schema and health check need no token."""

    def __init__(self, app: ASGIApp, memory: Memory, master: str, hosts: Collection[str]) -> None:
        self._app, self._memory, self._master = app, memory, master
        self._limiter = MovingWindowRateLimiter(MemoryStorage())
        self._ended: LRUCache[str, bool] = LRUCache(_REMEMBERED_TOKENS)
        self._hosts = {*_LOOPBACK, *(host.lower() for host in hosts)}

    async def _admit(self, scope: Scope, limit: int) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if (host if host.endswith("]") else host.rsplit(":", 1)[0]) not in self._hosts:
            raise HTTPException(403, "This Host is not allowed. Name it with --allow-host.")
        if "origin" in headers and headers["origin"].lower().partition("://")[2] != host:
            raise HTTPException(403, "Pages of another origin may not call this server.")
        if scope["path"].startswith(("/v1", "/metrics")):
            scheme, _, token = headers.get("authorization", "").partition(" ")
            found = access(self._master, token.strip()) if scheme.lower() == "bearer" else None
            if found is None:
                hint = "Send `Authorization: Bearer TOKEN`. `affectgraph token` prints one."
                raise _unauthorized(hint)
            scope.setdefault("state", {})["access"] = found
            if found.id != MASTER:
                await self._check_token(found)
        if int(headers.get("content-length", 0)) > limit:
            raise _too_large(limit)

    async def _check_token(self, found: Access) -> None:
        """Refuse a token that has expired, passed its rate or been revoked.

        The store is asked at every request, so a revocation holds on all servers at once.
        """
        if found.expires_at and found.expires_at <= time.time():
            raise _unauthorized("This token has expired.")
        self._check_rate(found)
        try:
            self._ended[found.id] = await run_in_threadpool(self._has_ended, found)
        except StorageError:  # a token that was good can still write to the journal
            if found.id not in self._ended:
                raise HTTPException(503, "Neo4j does not answer, to check this token.") from None
        if self._ended[found.id]:
            raise _unauthorized("This token was revoked, or its user was erased.")

    def _has_ended(self, found: Access) -> bool:
        reads = parts_of(self._memory.for_user(found.user or self._memory.user)).store.reads
        return records.has_ended(reads, found.id, found.issued_at if found.user else None)

    def _check_rate(self, found: Access) -> None:
        rate = found.rate or self._memory.settings.rate_limit
        limit = RateLimitItemPerMinute(rate or 0)
        if rate and not self._limiter.hit(limit, found.id):
            wait = self._limiter.get_window_stats(limit, found.id).reset_time - time.time()
            seconds = str(max(1, math.ceil(wait)))
            problem = f"This token may make {rate:,} requests a minute. Wait {seconds} s."
            raise HTTPException(429, problem, {"Retry-After": seconds})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit = MAX_UPLOAD if scope["path"] == "/v1/import" else MAX_BODY
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise _too_large(limit)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_SECURITY_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        try:
            await self._admit(scope, limit)
        except HTTPException as refusal:
            problem = {"detail": refusal.detail}
            response = JSONResponse(problem, refusal.status_code, refusal.headers)
            return await response(scope, receive, send_with_headers)
        await self._app(scope, receive_within_limit, send_with_headers)


def _unauthorized(problem: str) -> HTTPException:
    return HTTPException(401, problem, {"WWW-Authenticate": "Bearer"})
