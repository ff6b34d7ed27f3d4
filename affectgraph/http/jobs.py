"""Long work that the explorer starts. It runs apart from any request, so it outlives the page."""

import threading
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, Literal

from pydantic import BaseModel, Field

from affectgraph.errors import AffectGraphError, InvalidInputError

Kind = Literal["import", "correct", "reflect"]


class Job(BaseModel):
    """One piece of work: how far it has got, and once it `has_ended` its `result` or `error`."""

    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    kind: Kind
    name: str = ""
    stage: str = ""
    done: int = 0
    total: int = 0
    is_stopped: bool = False
    has_ended: bool = False
    result: Any = None
    error: str | None = None

    def progress(self, stage: str, done: int, total: int) -> None:
        """Note how far the work has got, and end it there if it has been stopped."""
        if self.is_stopped:
            raise InvalidInputError("It was stopped. What was done by then is kept.")
        self.stage, self.done, self.total = stage, done, total

    def run(self, work: Callable[["Job"], object]) -> None:
        """Do the work, and keep its outcome."""
        try:
            self.progress("", 0, 0)
            self.result = work(self)
        except AffectGraphError as error:
            self.error = str(error)
        except Exception as error:  # its message may hold a user's words
            self.error = f"affectgraph failed: {type(error).__name__}."
        self.has_ended = True


class Jobs:
    """Each user's jobs. Those of one kind run in order, and stay until the page dismisses them."""

    def __init__(self) -> None:
        self._queues: dict[tuple[str, Kind], tuple[ThreadPoolExecutor, list[Job]]] = {}
        self._lock = threading.Lock()

    def start(self, user: str, job: Job, work: Callable[[Job], object]) -> None:
        """Queue a job."""
        with self._lock:
            worker, jobs = self._queues.setdefault((user, job.kind), (ThreadPoolExecutor(1), []))
            jobs.append(job)
            worker.submit(copy_context().run, job.run, work)

    def of(self, user: str | None = None) -> list[Job]:
        """List a user's jobs, or everyone's."""
        with self._lock:
            own = (jobs for (name, _), (_, jobs) in self._queues.items() if user in (None, name))
            return [job for jobs in own for job in jobs]

    def stop(self, user: str | None = None, kind: Kind | None = None) -> None:
        """Have jobs end at their next step."""
        for job in self.of(user):
            job.is_stopped |= kind in (None, job.kind)

    def dismiss(self, user: str, kind: Kind) -> None:
        """Forget a user's jobs of one kind, if all have ended."""
        with self._lock:
            if all(job.has_ended for job in self._queues.get((user, kind), (None, []))[1]):
                self._queues.pop((user, kind), None)

    def end(self, user: str) -> None:
        """Stop a user's jobs, wait for them, and forget them."""
        self.stop(user)
        with self._lock:
            ended = [self._queues.pop(key)[0] for key in list(self._queues) if key[0] == user]
        for worker in ended:
            worker.shutdown()
