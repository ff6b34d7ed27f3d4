"""The imports that a server is running, so that the page can show how far they are."""

from typing import Any

from affectgraph.memory import Memory
from affectgraph.model.results import ImportReport


class Imports:
    """`running` has each user's stage, how much of it is done, and its total."""

    def __init__(self) -> None:
        self.running: dict[str, tuple[str, int, int]] = {}

    def run(self, memory: Memory, paths: Any, **options: Any) -> ImportReport:
        def note(stage: str, done: int, total: int) -> None:
            self.running[memory.user] = stage, done, total

        try:
            return memory.import_files(paths, progress=note, **options)
        finally:
            self.running.pop(memory.user, None)
