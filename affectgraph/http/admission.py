"""Decide whether a request's token is good now: genuine, unexpired, not ended, within its rate."""

import math
import time

from cachetools import LRUCache
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from affectgraph.errors import StorageError
from affectgraph.graph import records
from affectgraph.http.tokens import MASTER, Access, access
from affectgraph.memory import Memory
from affectgraph.memory.wiring import parts_of

_REMEMBERED = 100_000


def _refused(problem: str) -> HTTPException:
    return HTTPException(401, problem, {"WWW-Authenticate": "Bearer"})


class Admission:
    """The store is asked at every request, so a revocation holds on all servers at once."""

    def __init__(self, memory: Memory, master: str) -> None:
        self._memory, self._master = memory, master
        self._limiter = MovingWindowRateLimiter(MemoryStorage())
        self._ended: LRUCache[str, bool] = LRUCache(_REMEMBERED)

    def identify(self, authorization: str) -> Access:
        scheme, _, token = authorization.partition(" ")
        found = access(self._master, token.strip()) if scheme.lower() == "bearer" else None
        if found is None:
            raise _refused("Send `Authorization: Bearer TOKEN`. `affectgraph token` prints one.")
        return found

    async def admit(self, found: Access) -> None:
        if found.id == MASTER:
            return
        if found.expires_at and found.expires_at <= time.time():
            raise _refused("This token has expired.")
        self._count(found)
        try:
            self._ended[found.id] = await run_in_threadpool(self._has_ended, found)
        except StorageError:  # a token that was good can still write to the journal
            if found.id not in self._ended:
                raise HTTPException(503, "Neo4j does not answer, to check this token.") from None
        if self._ended[found.id]:
            raise _refused("This token was revoked, or its user was erased.")

    def _has_ended(self, found: Access) -> bool:
        reads = parts_of(self._memory.for_user(found.user or self._memory.user)).store.reads
        return records.has_ended(reads, found.id, found.issued_at if found.user else None)

    def _count(self, found: Access) -> None:
        rate = found.rate or self._memory.settings.rate_limit
        if rate and not self._limiter.hit(limit := RateLimitItemPerMinute(rate), found.id):
            wait = self._limiter.get_window_stats(limit, found.id).reset_time - time.time()
            seconds = str(max(1, math.ceil(wait)))
            problem = f"This token may make {rate:,} requests a minute. Wait {seconds} s."
            raise HTTPException(429, problem, {"Retry-After": seconds})
