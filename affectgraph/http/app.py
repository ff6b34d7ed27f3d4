"""The HTTP application: the API, the health check and the explorer's files."""

import asyncio
import json
from collections.abc import Collection
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from affectgraph.errors import AffectGraphError, ModelError, NotFoundError, StorageError
from affectgraph.http import explorer_routes
from affectgraph.http.guard import Guard
from affectgraph.http.jobs import Jobs
from affectgraph.http.monitor import Metrics, Monitor
from affectgraph.http.routes import Problem, require, router
from affectgraph.loaders.usual import Places
from affectgraph.memory import Memory
from affectgraph.memory.wiring import parts_of
from affectgraph.model.limits import MAX_NESTING

_PAGE = Path(__file__).with_name("explorer")
_STATUS = {NotFoundError: 404, ModelError: 424, StorageError: 503}


def _problem(status: int, detail: str, **more: str) -> Response:
    return Response(json.dumps({"detail": detail, **more}), status, media_type="application/json")


async def _error_response(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            return _problem(422, f"The body is not valid JSON: {first['ctx']['error']}.")
        return _problem(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}.")
    status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 422)
    return _problem(status, str(error), error=type(error).__name__)


async def _bad_body_response(request: Request, error: Exception) -> Response:
    """Say why a body could not be parsed, which FastAPI does not."""
    assert isinstance(error, HTTPException)
    if isinstance(error.__cause__, RecursionError):
        return _problem(400, f"The body is nested deeper than the limit of {MAX_NESTING} levels.")
    if isinstance(error.__cause__, UnicodeError):
        return _problem(400, "The body is not UTF-8 text.")
    return await http_exception_handler(request, error)


def create_app(
    memory: Memory, master: str, hosts: Collection[str] = (), places: Places | None = None
) -> FastAPI:
    """Build the application. A person's own server has `places`, the folders to offer to import."""
    app = FastAPI(
        title="affectgraph",
        version=version("affectgraph"),
        docs_url=None,  # those pages load scripts from other hosts
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={
            AffectGraphError: _error_response,
            RequestValidationError: _error_response,
            400: _bad_body_response,
        },
    )
    metrics = Metrics()
    database = parts_of(memory).engine.database
    app.state.memory = memory
    app.state.master = master
    app.state.metrics = metrics
    app.state.jobs = Jobs()
    app.state.undo = {}
    app.state.places = places
    api = (*router.routes, *explorer_routes.router.routes)
    routes = {"/", "/health", "/metrics", *(str(getattr(route, "path", "")) for route in api)}
    app.add_middleware(Guard, memory=memory, master=master, hosts=hosts)
    app.add_middleware(Monitor, metrics=metrics, routes=routes)
    app.include_router(router)
    app.include_router(explorer_routes.router)

    @app.get("/health", responses={503: {"model": Problem}})
    async def health() -> dict[str, str]:
        """Whether Neo4j answers. It needs no token, so it gives no detail."""
        if not await asyncio.to_thread(database.answers):  # not in line behind the calls
            raise StorageError("Neo4j does not answer.")
        return {"status": "ok"}

    @app.get("/metrics", include_in_schema=False)
    async def scrape(request: Request) -> Response:
        """Return the metrics in Prometheus's format."""
        require(request, "metrics")
        metrics.neo4j_up.set(await asyncio.to_thread(database.answers))
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    @app.get("/plotly.js", include_in_schema=False)
    def plotly() -> FileResponse:
        library = str(files("plotly") / "package_data" / "plotly.min.js")
        return FileResponse(library, headers={"Cache-Control": "max-age=2592000"})

    app.mount("/explorer", StaticFiles(directory=_PAGE))
    return app
