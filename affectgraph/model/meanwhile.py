"""Run one step of a call on another core, while the caller goes on with the next."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")
_workers = ThreadPoolExecutor(thread_name_prefix="meanwhile")


def meanwhile(step: Callable[[], T]) -> Callable[[], T]:
    """Start a step, and return a function that gives its result. The step must not call this."""
    try:
        return _workers.submit(copy_context().run, step).result
    except RuntimeError:  # the interpreter is exiting, and the last writes must still be made
        return step
