"""A recall set: a folder with `episodes.jsonl`, `queries.jsonl` and maybe `unanswerable.jsonl`."""

from datetime import datetime
from pathlib import Path

from pydantic import ValidationError

from affectgraph.errors import FormatError
from affectgraph.model.base import Record

FEELING_KINDS = ("emotion+topic", "emotion-only", "arc")


class Query(Record):
    """Any id of `relevant` is a hit. With none, the right answer is to refuse."""

    query: str
    relevant: list[str] = []  # noqa: RUF012
    kind: str = "other"
    now: datetime | None = None
    user: str = "default"
    lang: str | None = None

    @property
    def groups(self) -> list[str]:
        feeling = ["feeling", f"feeling, {self.lang}"][: 1 + bool(self.lang)]
        return ["all", *(feeling if self.kind in FEELING_KINDS else []), self.kind]


def read_queries(folder: Path) -> list[Query]:
    if not (folder / "queries.jsonl").is_file():
        raise FormatError(f"{folder} is not a recall set: it has no queries.jsonl.")
    queries = []
    for path in filter(Path.is_file, (folder / "queries.jsonl", folder / "unanswerable.jsonl")):
        for number, line in enumerate(path.read_text("utf-8-sig", "replace").split("\n"), 1):
            try:
                queries += [Query.model_validate_json(line)] if line.strip() else []
            except ValidationError as error:
                first = error.errors()[0]
                where = ".".join(map(str, first["loc"]))
                raise FormatError(f"{path}:{number}: {where} {first['msg']}.") from None
    return queries
