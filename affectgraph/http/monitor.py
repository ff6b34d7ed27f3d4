"""Metrics, and a log line for each request. Neither holds anything that a client wrote."""

import json
import logging
import time
import traceback
import uuid
from datetime import UTC, datetime
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.datastructures import MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from affectgraph.model.messages import digest

LOG = logging.getLogger("affectgraph.requests")
LOG.propagate = False
_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


def log(**fields: object) -> None:
    """Log a line of JSON with the time and the fields that are not None."""
    given = {name: value for name, value in fields.items() if value is not None}
    LOG.info("%s", json.dumps({"time": datetime.now(UTC).isoformat(), **given}))


class Metrics:
    """The Prometheus metrics of one server. No label names a user."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        own: dict[str, Any] = {"namespace": "affectgraph", "registry": self.registry}
        self.requests = Counter("requests", "Requests answered", ["route", "status"], **own)
        self.seconds = Histogram(
            "request_seconds", "Time to answer", ["route"], buckets=_BUCKETS, **own
        )
        self.open = Gauge("requests_open", "Requests in progress", **own)
        self.neo4j_up = Gauge("neo4j_up", "Whether Neo4j answers", **own)
        self.maintained = Gauge(
            "maintenance_timestamp_seconds", "When maintenance last ended without a fault", **own
        )


class Monitor:
    """Middleware that counts and logs requests. An unknown path is logged as "other"."""

    def __init__(self, app: ASGIApp, metrics: Metrics, routes: set[str]) -> None:
        self._app, self._metrics, self._routes = app, metrics, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = uuid.uuid4().hex
        began = time.perf_counter()
        state = scope.setdefault("state", {})
        route = scope["path"] if scope["path"] in self._routes else "other"
        status = 0
        fault = None

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["X-Request-Id"] = request
            await send(message)

        try:
            with self._metrics.open.track_inprogress():
                await self._app(scope, receive, send_with_id)
        except Exception as error:  # its message may quote a user, so only its place is logged
            frames = traceback.extract_tb(error.__traceback__)[-8:]
            fault = [type(error).__name__, *(f"{f.filename}:{f.lineno}" for f in frames)]
            if not status:
                problem = {"detail": f"The server failed. Its log has the request {request}."}
                await JSONResponse(problem, 500)(scope, receive, send_with_id)
        seconds = time.perf_counter() - began
        self._metrics.requests.labels(route, status).inc()
        self._metrics.seconds.labels(route).observe(seconds)
        log(
            request=request,
            route=route,
            status=status,
            ms=round(1000 * seconds, 1),
            token=state["access"].id if "access" in state else None,
            user_hash=digest(state["user"]) if "user" in state else None,
            fault=fault,
        )
