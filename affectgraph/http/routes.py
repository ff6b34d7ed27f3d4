"""The API. `POST /v1/<call>` is built from that call's signature, so the two cannot drift."""

import inspect
import tempfile
from collections.abc import Callable, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_type_hints

from fastapi import APIRouter, Body, Depends, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, create_model
from starlette.background import BackgroundTask

from affectgraph.errors import StorageError
from affectgraph.graph import records
from affectgraph.http import tokens
from affectgraph.http.jobs import Job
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

_SESSION_FIELDS = {"session": (str, ...), "root": (str, "/")}
_AS_TEXT = ("query", "pattern", "path")  # in Python these also take objects


class Problem(BaseModel):
    """The body of every error. `error` names its class in Python, if it has one."""

    detail: str
    error: str | None = None


def require(request: Request, scope: Scope, why: str = "") -> None:
    """Refuse the request unless its token has the scope. `write` includes `speak`."""
    held = request.state.access.scopes
    if scope not in held and not (scope == "speak" and "write" in held):
        raise HTTPException(403, f"{why}This needs a token with the scope `{scope}`.")


async def require_master(request: Request) -> None:
    """Refuse the request unless it carries the master token."""
    if request.state.access.id != tokens.MASTER:
        raise HTTPException(403, "This needs the master token.")


def needs_a_user(store: Memory) -> bool:
    """Return whether a call must name its user. By default it must once the store has others."""
    if store.settings.require_user is None:
        return parts_of(store).store.reads.has_other_users()
    return store.settings.require_user


def memory_dependency(scope: Scope) -> Callable[..., object]:
    """Return the dependency that checks the scope, and gives a route its user's memory."""

    async def memory(
        request: Request,
        user: Annotated[str | None, Query(description="Needs a token of no user.")] = None,
    ) -> Memory:
        bound = request.state.access.user
        store = request.app.state.memory
        if bound is not None and user not in (None, bound):
            raise HTTPException(403, "This token is bound to another user.")
        require(request, scope)
        named = bound or user
        if named is None and scope != "operate" and await run_in_threadpool(needs_a_user, store):
            raise HTTPException(422, "This server has several users. Say whose memory with ?user=.")
        own: Memory = store.for_user(store.user if named is None else named)
        if named is not None or scope != "operate":
            request.state.user = own.user
        return own

    return memory


Reading = Annotated[Memory, Depends(memory_dependency("read"))]
Operating = Annotated[Memory, Depends(memory_dependency("operate"))]
Writing = Annotated[Memory, Depends(memory_dependency("write"))]
router = APIRouter(
    prefix="/v1",
    dependencies=[Depends(HTTPBearer())],
    responses={code: {"model": Problem} for code in (400, 401, 403, 404, 413, 422, 424, 429, 503)},
)


def _body_model(call: Callable[..., Any], prefix: str, extra: Mapping[str, Any]) -> type[BaseModel]:
    """Build the model of a request's body from the call's signature and the `extra` fields."""
    hints = get_type_hints(call)
    fields = dict(extra)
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


def _is_users_message(given: Mapping[str, Any]) -> bool:
    """Return whether it is the user's own words, now. A later time would make deadlines pass."""
    others = (given.get(name) for name in ("at", "persona", "observations"))
    return given.get("role", "user") == "user" and not any(others)


def _add_route(path: str, tag: str, call: Callable[..., Any]) -> None:
    """Add the route that makes one call of `Memory`, or of `Session` if the path says so."""
    scope = scope_of(path)
    on_session = path.startswith("session/")
    model = (
        _body_model(call, "Session", _SESSION_FIELDS) if on_session else _body_model(call, "", {})
    )
    needs_body = any(field.is_required() for field in model.model_fields.values())
    no_body: Any = inspect.Parameter.empty if needs_body else None

    def endpoint(
        request: Request,
        memory: Annotated[Memory, Depends(memory_dependency(scope))],
        body: Annotated[model, Body()] = no_body,  # type: ignore[valid-type]
    ) -> Any:
        given: dict[str, Any] = dict(body or model())
        if scope == "speak" and not _is_users_message(given):
            require(request, "write", "`speak` allows only the role `user`, and no `at`. ")
        if intent := given.pop("intent", None):
            given["query"] = intent
        return _call_on_session(call, memory, given) if on_session else call(memory, **given)

    result = get_type_hints(call)["return"]
    router.add_api_route(
        f"/{path}",
        endpoint,
        methods=["POST"],
        tags=[tag],
        name=call.__name__,
        operation_id=path.replace("/", "_"),
        description=inspect.getdoc(call),
        response_model={Snapshot: dict[str, Any], type(None): None}.get(result, result),
    )


def _flush_or_fail(memory: Memory) -> None:
    """Store a session's write before answering, since another server may get the next request."""
    if not (flushed := memory.flush(timeout=20)).ok:
        raise StorageError(f"The write is journalled and not yet stored. {flushed.failures[0]}")


def _call_on_session(call: Callable[..., Any], memory: Memory, arguments: dict[str, Any]) -> Any:
    root = arguments.pop("root")
    session = memory.session(arguments.pop("session"), restore=False, root=Path("/", root))
    session._local = False
    result = call(session, **arguments)
    if isinstance(result, Snapshot):
        _flush_or_fail(memory)
        return result.as_json()
    return result


for _tag, _names in GROUPS.items():
    for _name in _names.split():
        _add_route(_name, _tag, getattr(Memory, _name))
for _name in SESSION_CALLS.split():
    _add_route(f"session/{_name}", "sessions", getattr(Session, _name))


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
    _flush_or_fail(memory)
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
    as_job: Annotated[bool, Query(include_in_schema=False)] = False,
) -> ImportReport:
    """Import the body: a transcript, a zip or an export. No path on the server is ever read.

    `name` is what the report calls it. If nothing could be read, `files` is 0 and a note says so.
    """
    columns = columns_from(column or ())
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name, "upload")
    with path.open("wb") as file:
        async for chunk in request.stream():
            await run_in_threadpool(file.write, chunk)

    def work(job: Job) -> ImportReport:
        with folder:
            report = memory.import_files(
                Upload(path, name),
                progress=job.progress,
                date_order=date_order,
                encoding=encoding,
                revive=revive,
                columns=columns,
                user_is=user_is or (),
                agent_is=agent_is or (),
            )
        if report.files:
            return report
        refusal = f"Nothing was read from {name}: {report.skipped[0].reason}"
        return report.model_copy(update={"notes": [*report.notes, refusal]})

    job = Job(kind="import", name=name)
    if not as_job:
        return await run_in_threadpool(work, job)
    request.app.state.jobs.start(memory.user, job, work)
    return ImportReport()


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
    dependencies=[Depends(require_master)],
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
