"""Fill a store with the conversations that tune what depends on the graph."""

import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import people
import real

from affectgraph import Memory
from affectgraph.graph.local import local_server
from affectgraph.settings import load_settings
from affectgraph.understand.local_models import LocalReader

RECALL = Path(__file__).parent / "recall"


def queries() -> dict[str, list[dict]]:
    """Return the queries of each group. Neither the reader nor the encoder has seen its turns."""
    own = {p.stem: real.rows(p) for p in sorted(RECALL.glob("*.jsonl")) if "." not in p.stem}
    return own | {person: people.queries(person) for person in people.TUNING}


@contextmanager
def filled(data: Path, out: Path, groups: list[str]) -> Iterator[Memory]:
    """Open a store with a user for each group. It is kept in `out`, and so is filled only once."""
    settings = load_settings().model_copy(update={"home": out / "store", "neo4j_uri": None})
    reader = LocalReader(settings.cache, weights=out / real.HELD_OUT)
    with ExitStack() as stack:
        stack.callback(local_server(settings).stop)
        store = stack.enter_context(Memory(settings=settings, reader=reader))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with tarfile.open(data / "transcripts.tar.xz") as tar:
            tar.extractall(folder, filter="data")
        for group in (one for one in groups if not store.for_user(one).scenarios(limit=1)):
            places = folder / "transcripts" / group, RECALL / f"{group}.episodes.jsonl"
            path = next(filter(Path.exists, places), None)
            path = path or stack.enter_context(people.as_file(real.episodes(data, group)))
            store.for_user(group).import_files(path)
        yield store
