"""Memory for asyncio: each call is Memory's own, run on a worker thread."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from affectgraph.memory import Memory

P = ParamSpec("P")
T = TypeVar("T")


def _threaded(
    call: Callable[Concatenate[Memory, P], T],
) -> "Callable[Concatenate[AsyncMemory, P], Coroutine[Any, Any, T]]":
    """Make an async method that runs the call on a worker thread."""

    async def method(self: "AsyncMemory", /, *args: P.args, **kwargs: P.kwargs) -> T:
        own: Callable[..., T] = getattr(self.sync, call.__name__)
        return await asyncio.to_thread(own, *args, **kwargs)

    functools.update_wrapper(method, call)
    return method


class AsyncMemory:
    """`Memory` for asyncio, with the same arguments. A cancelled call still runs to its end."""

    def __init__(self, user: str | None = None, **options: Any) -> None:
        self.sync = Memory(user, **options)

    @classmethod
    def of(cls, memory: Memory) -> Self:
        """Wrap a `Memory` or a `RemoteMemory` that you have already."""
        made = object.__new__(cls)
        made.sync = memory
        return made

    def for_user(self, user: str) -> Self:
        """Return another user's memory, which shares this one's connection and models."""
        return self.of(self.sync.for_user(user))

    @property
    def user(self) -> str:
        """Return the name of the user whose memory this is."""
        return self.sync.user

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(self.sync.__enter__)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    accept_lesson = _threaded(Memory.accept_lesson)
    advise = _threaded(Memory.advise)
    archive = _threaded(Memory.archive)
    audit = _threaded(Memory.audit)
    backup = _threaded(Memory.backup)
    beliefs = _threaded(Memory.beliefs)
    boundaries = _threaded(Memory.boundaries)
    brief = _threaded(Memory.brief)
    close = _threaded(Memory.close)
    close_scenario = _threaded(Memory.close_scenario)
    correct = _threaded(Memory.correct)
    decay = _threaded(Memory.decay)
    digest = _threaded(Memory.digest)
    doctor = _threaded(Memory.doctor)
    domains = _threaded(Memory.domains)
    drop_lesson = _threaded(Memory.drop_lesson)
    edit_lesson = _threaded(Memory.edit_lesson)
    erase_requests = _threaded(Memory.erase_requests)
    erasures = _threaded(Memory.erasures)
    expect = _threaded(Memory.expect)
    export = _threaded(Memory.export)
    feel = _threaded(Memory.feel)
    flush = _threaded(Memory.flush)
    forget = _threaded(Memory.forget)
    forget_lesson = _threaded(Memory.forget_lesson)
    forget_user = _threaded(Memory.forget_user)
    handover = _threaded(Memory.handover)
    import_files = _threaded(Memory.import_files)
    known_error = _threaded(Memory.known_error)
    lessons = _threaded(Memory.lessons)
    lift_boundary = _threaded(Memory.lift_boundary)
    link = _threaded(Memory.link)
    observe = _threaded(Memory.observe)
    observe_messages = _threaded(Memory.observe_messages)
    open_scenario = _threaded(Memory.open_scenario)
    persona = _threaded(Memory.persona)
    pin = _threaded(Memory.pin)
    projects = _threaded(Memory.projects)
    propose = _threaded(Memory.propose)
    public_view = _threaded(Memory.public_view)
    rebuild = _threaded(Memory.rebuild)
    recall = _threaded(Memory.recall)
    rederive = _threaded(Memory.rederive)
    reflect = _threaded(Memory.reflect)
    reflection = _threaded(Memory.reflection)
    reindex = _threaded(Memory.reindex)
    relate = _threaded(Memory.relate)
    replay_check = _threaded(Memory.replay_check)
    restore = _threaded(Memory.restore)
    restore_backup = _threaded(Memory.restore_backup)
    scenario = _threaded(Memory.scenario)
    scenarios = _threaded(Memory.scenarios)
    session = _threaded(Memory.session)
    sessions = _threaded(Memory.sessions)
    set_boundary = _threaded(Memory.set_boundary)
    set_check = _threaded(Memory.set_check)
    set_domain = _threaded(Memory.set_domain)
    set_timezone = _threaded(Memory.set_timezone)
    signal = _threaded(Memory.signal)
    standing = _threaded(Memory.standing)
    standings = _threaded(Memory.standings)
    state = _threaded(Memory.state)
    stats = _threaded(Memory.stats)
    submit = _threaded(Memory.submit)
    teach = _threaded(Memory.teach)
    thread = _threaded(Memory.thread)
    transition = _threaded(Memory.transition)
    turn = _threaded(Memory.turn)
    understand = _threaded(Memory.understand)
    users = _threaded(Memory.users)
    why = _threaded(Memory.why)
