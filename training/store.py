"""Fill a store with every group's conversations, to train what depends on the graph."""

import json
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import real

from affectgraph import Memory
from affectgraph.affect import context_weights, thread_weights
from affectgraph.graph.local import local_server
from affectgraph.memory.wiring import parts_of
from affectgraph.recall.ranking import Scorer
from affectgraph.settings import load_settings
from affectgraph.understand.local_models import LocalReader

RECALL = Path(__file__).parent / "recall"


def groups() -> list[str]:
    """List the groups that have labelled queries."""
    return sorted(path.stem for path in RECALL.glob("*.jsonl") if "." not in path.stem)


def note_fold(out: Path, person: str, tables: dict[str, dict[str, float]]) -> None:
    """Save in `out` the weights that were learned without this person."""
    path = out / f"{person}.json"
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | tables), "utf-8")


@contextmanager
def never_saw(person: str, store: Memory, out: Path) -> Iterator[Memory]:
    """Open a person's memory, with the weights in `out` that were learned without them."""
    if not (out / f"{person}.json").exists():
        yield store.for_user(person)
        return
    tables = json.loads((out / f"{person}.json").read_text("utf-8"))
    reader = LocalReader(store.settings.cache, weights=out / f"{person}.npz")
    with ExitStack() as stack:
        for module in (context_weights, thread_weights):
            for name in tables.keys() & vars(module).keys():
                stack.enter_context(patch.object(module, name, tables[name]))
        memory = stack.enter_context(Memory(person, settings=store.settings, reader=reader))
        if "RANKING" in tables:
            parts_of(memory).search.scorer = Scorer(tables["RANKING"], tables["CONFIDENCE"])
        yield memory


@contextmanager
def filled(data: Path, out: Path) -> Iterator[Memory]:
    """Open a store of all the conversations.

    It is kept in `out`, so a second run imports nothing.
    """
    settings = load_settings().model_copy(update={"home": out / "store", "neo4j_uri": None})
    with (
        Memory(settings=settings) as store,
        tempfile.TemporaryDirectory() as folder,
        tarfile.open(data / "transcripts.tar.xz") as tar,
    ):
        tar.extractall(folder, filter="data")
        paths = {group: Path(folder, "transcripts", group) for group in groups()}
        paths |= {p.name.split(".")[0]: p for p in RECALL.glob("*.episodes.jsonl")}
        paths |= {p: data / f"histories/{p}/episodes.jsonl" for p in real.people(data)}
        try:
            for group, path in paths.items():
                with never_saw(group, store, out) as memory:
                    if not memory.scenarios(limit=1):
                        memory.import_files(path)
            yield store
        finally:
            local_server(settings).stop()
