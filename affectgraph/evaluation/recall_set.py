"""A recall set: a folder with `episodes.jsonl`, `queries.jsonl` and maybe `unanswerable.jsonl`."""

from datetime import datetime
from pathlib import Path

from affectgraph.errors import FormatError
from affectgraph.evaluation.suite import read_records
from affectgraph.model.base import Record

FEELING_KINDS = ("emotion+topic", "emotion-only", "arc")


class Query(Record):
    """A query. Any id of `relevant` is a hit; with none, the right answer is to refuse."""

    query: str
    relevant: list[str] = []  # noqa: RUF012
    kind: str = "other"
    now: datetime | None = None
    user: str = "default"
    lang: str | None = None

    @property
    def groups(self) -> list[str]:
        """Return the groups of the report that this query counts in."""
        if self.kind not in FEELING_KINDS:
            return ["all", self.kind]
        return ["all", "feeling", self.kind, *([f"feeling, {self.lang}"] if self.lang else [])]


def read_queries(folder: Path) -> list[Query]:
    """Read a recall set's queries, the unanswerable ones last."""
    if not (folder / "queries.jsonl").is_file():
        raise FormatError(f"{folder} is not a recall set: it has no queries.jsonl.")
    paths = (folder / "queries.jsonl", folder / "unanswerable.jsonl")
    return [query for path in paths if path.is_file() for query in read_records(path, Query)]
