"""Whose memory a request opens, and whether its token's scopes allow the call."""

from collections.abc import Callable
from typing import Annotated

from fastapi import HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool

from affectgraph.http.tokens import MASTER
from affectgraph.memory import Memory
from affectgraph.memory.wiring import parts_of
from affectgraph.model.calls import Scope


def require(request: Request, scope: Scope, why: str = "") -> None:
    held = request.state.access.scopes
    if scope not in held and not (scope == "speak" and "write" in held):
        raise HTTPException(403, f"{why}This needs a token with the scope `{scope}`.")


async def by_master(request: Request) -> None:
    if request.state.access.id != MASTER:
        raise HTTPException(403, "This needs the master token.")


def needs_a_user(store: Memory) -> bool:
    """Return whether a call must name its user. By default it must once the store has others."""
    if store.settings.require_user is None:
        return parts_of(store).store.reads.has_other_users()
    return store.settings.require_user


def opening(scope: Scope) -> Callable[..., object]:
    """The dependency that gives a route its memory."""

    async def memory(
        request: Request,
        user: Annotated[str | None, Query(description="Needs a token of no user.")] = None,
    ) -> Memory:
        bound, store = request.state.access.user, request.app.state.memory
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
