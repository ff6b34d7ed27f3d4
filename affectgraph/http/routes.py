"""The API. `POST /v1/<call>` is built from that call's signature, so the two cannot drift."""

import inspect
import tempfile
from collections.abc import Callable, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_type_hints

from fastapi import APIRouter, Body, Depends, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, create_model
from starlette.background import BackgroundTask

from affectgraph.errors import StorageError
from affectgraph.graph import records
from affectgraph.http import tokens
from affectgraph.http.permissions import by_master, opening, require
from affectgraph.loaders.options import columns_from
from affectgraph.loaders.sources import Upload
from affectgraph.memory import Memory
from affectgraph.memory.wiring import parts_of
from affectgraph.model.calls import GROUPS, SESSION_CALLS, Scope, scope_of
from affectgraph.model.limits import MAX_NAME
from affectgraph.model.recall import Intent
from affectgraph.model.results import ImportReport
from affectgraph.model.runtime import SLICES, Restored
from affectgraph.sessions.session import Session
from affectgraph.sessions.snapshots import Snapshot

_AS_TEXT = ("query", "pattern", "path")  # in Python these also take objects


class Problem(BaseModel):
    """The body of every error. `error` names its class in Python, if it has one."""

    detail: str
    error: str | None = None


Reading = Annotated[Memory, Depends(opening("read"))]
Operating = Annotated[Memory, Depends(opening("operate"))]
Writing = Annotated[Memory, Depends(opening("write"))]
router = APIRouter(
    prefix="/v1",
    dependencies=[Depends(HTTPBearer())],
    responses={code: {"model": Problem} for code in (400, 401, 403, 404, 413, 422, 424, 429, 503)},
)


def _arguments(call: Callable[..., Any], prefix: str, extra: Mapping[str, Any]) -> type[BaseModel]:
    hints, fields = get_type_hints(call), dict(extra)
    for name, parameter in list(inspect.signature(call).parameters.items())[1:]:
        if parameter.kind is parameter.VAR_KEYWORD:
            parts = get_type_hints(get_args(hints[name])[0])
            fields |= {part: (hint, None) for part, hint in parts.items()}
        elif name != "progress":
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[name] = (str if name in _AS_TEXT else hints[name], default)
    if call is Memory.recall:
        fields["intent"] = (Intent | None, Field(None, description="In place of the query."))
    title = prefix + call.__name__.title().replace("_", "") + "Arguments"
    return create_model(title, __config__=ConfigDict(extra="forbid"), **fields)


def _is_the_users_own(given: Mapping[str, Any]) -> bool:
    """Their words, now. A time far ahead would make every deadline pass."""
    others = (given.get(name) for name in ("at", "persona", "observations"))
    return given.get("role", "user") == "user" and not any(others)


def _add(
    path: str, tag: str, call: Callable[..., Any], model: type[BaseModel], run: Callable[..., Any]
) -> None:
    def endpoint(request: Request, memory: Memory, body: BaseModel | None = None) -> Any:
        given = dict(body or model())
        if scope == "speak" and not _is_the_users_own(given):
            require(request, "write", "`speak` allows only the role `user`, and no `at`. ")
        if intent := given.pop("intent", None):
            given["query"] = intent
        return run(call, memory, given)

    scope = scope_of(path.strip("/"))
    optional = not any(field.is_required() for field in model.model_fields.values())
    body = inspect.Parameter(
        "body",
        inspect.Parameter.KEYWORD_ONLY,
        annotation=Annotated[model, Body()],
        default=None if optional else inspect.Parameter.empty,
    )
    own = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind)
        for name, kind in (
            ("request", Request),
            ("memory", Annotated[Memory, Depends(opening(scope))]),
        )
    ]
    endpoint.__signature__ = inspect.Signature([*own, body])  # type: ignore[attr-defined]
    result = get_type_hints(call)["return"]
    router.add_api_route(
        path,
        endpoint,
        methods=["POST"],
        tags=[tag],
        name=call.__name__,
        operation_id=path.strip("/").replace("/", "_"),
        description=inspect.getdoc(call),
        response_model={Snapshot: dict[str, Any], type(None): None}.get(result, result),
    )


def _stored(memory: Memory) -> None:
    """Another server may get the next request, so a session's write is stored before we answer."""
    if not (flushed := memory.flush(timeout=20)).ok:
        raise StorageError(f"The write is journalled and not yet stored. {flushed.failures[0]}")


def _on_session(call: Callable[..., Any], memory: Memory, arguments: dict[str, Any]) -> Any:
    root = arguments.pop("root")
    session = memory.session(arguments.pop("session"), restore=False, root=Path("/", root))
    session._local = False
    result = call(session, **arguments)
    if isinstance(result, Snapshot):
        _stored(memory)
        return result.as_json()
    return result


def _add_calls() -> None:
    for tag, names in GROUPS.items():
        for call in (getattr(Memory, name) for name in names.split()):
            model = _arguments(call, "", {})
            _add(f"/{call.__name__}", tag, call, model, lambda f, memory, given: f(memory, **given))
    for call in (getattr(Session, name) for name in SESSION_CALLS.split()):
        model = _arguments(call, "Session", {"session": (str, ...), "root": (str, "/")})
        _add(f"/session/{call.__name__}", "sessions", call, model, _on_session)


_add_calls()


class Restoring(BaseModel, extra="forbid"):
    """Which session to restore, and how much of it."""

    session: str | None = None
    slices: list[str] = list(SLICES)
    keep_messages: bool = True
    max_days: float = Field(7, ge=0, le=36_500)


@router.post("/session/restore", tags=["sessions"], operation_id="session_restore")
def restore_session(memory: Writing, body: Restoring) -> Restored:
    """Restore a session after its agent has restarted."""
    found = memory.session(
        body.session,
        slices=body.slices,
        keep_messages=body.keep_messages,
        max_age=timedelta(body.max_days),
    )
    _stored(memory)
    return found.restored


_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


@router.post(
    "/import",
    tags=["input"],
    operation_id="import",
    openapi_extra={"requestBody": {"content": _FILE, "required": True}},
)
async def import_file(
    request: Request,
    memory: Writing,
    date_order: Literal["dmy", "mdy"] | None = None,
    name: Annotated[str, Query(min_length=1, max_length=MAX_NAME)] = "upload",
    column: Annotated[list[str] | None, Query(description="As in `text=Body`.")] = None,
    user_is: Annotated[list[str] | None, Query()] = None,
    agent_is: Annotated[list[str] | None, Query()] = None,
    encoding: str | None = None,
    revive: bool = False,
) -> ImportReport:
    """Import the body: a transcript, a zip or an export. No path on the server is ever read.

    `name` is what the report calls it. If nothing could be read, `files` is 0 and a note says so.
    """
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        with path.open("wb") as file:
            async for chunk in request.stream():
                await run_in_threadpool(file.write, chunk)
        report: ImportReport = await run_in_threadpool(
            request.app.state.imports.run,
            memory,
            Upload(path, name),
            date_order=date_order,
            encoding=encoding,
            revive=revive,
            columns=columns_from(column or ()),
            user_is=user_is or (),
            agent_is=agent_is or (),
        )
    if report.files:
        return report
    refusal = f"Nothing was read from {name}: {report.skipped[0].reason}"
    return report.model_copy(update={"notes": [*report.notes, refusal]})


@router.post(
    "/export",
    tags=["storage"],
    operation_id="export",
    response_class=FileResponse,
    responses={200: {"content": _FILE}},
)
def export(memory: Reading) -> FileResponse:
    """Download all of the user, in the export format, gzipped."""
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name, "affectgraph.jsonl.gz")
    headers = {"X-Scenarios": str(memory.export(path))}
    cleanup = BackgroundTask(folder.cleanup)
    return FileResponse(
        path, headers=headers, filename=path.name, media_type=next(iter(_FILE)), background=cleanup
    )


class Issuing(BaseModel, extra="forbid"):
    """What a new token allows. `rate` is in requests a minute."""

    user: str | None = None
    scopes: list[Scope] = []
    seconds: float | None = Field(None, gt=0, le=10**10)
    rate: int | None = None


@router.post(
    "/tokens/issue",
    tags=["operating"],
    operation_id="tokens_issue",
    dependencies=[Depends(by_master)],
)
def issue_token(request: Request, body: Issuing) -> str:
    """Make a token. Only the master can."""
    lifetime = timedelta(seconds=body.seconds) if body.seconds else None
    return tokens.issue(request.app.state.master, body.user, body.scopes, lifetime, body.rate)


@router.post("/tokens/revoke", tags=["operating"], operation_id="tokens_revoke")
def revoke_token(
    request: Request, memory: Operating, token: Annotated[str, Body(embed=True)]
) -> None:
    """End a token on every server. It takes the token, or its id."""
    reads = parts_of(memory).store.reads
    records.revoke(reads, tokens.id_to_revoke(request.app.state.master, token))
