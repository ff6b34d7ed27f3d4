"""Change a user's vectors over to another encoder. It can be cut off and run again."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from affectgraph.cold.tier import Tier
from affectgraph.model.bundles import Bundle
from affectgraph.model.segments import MOMENT, SAID, pack
from affectgraph.reading.protocols import Encoder, encode
from affectgraph.writing.importer import Progress
from affectgraph.writing.prepare import text_to_encode
from affectgraph.writing.service import Writes
from affectgraph.writing.writer import Writer

_BATCH = 20


def reencoded(bundle: Bundle, encoder: Encoder) -> Bundle:
    """Only the vectors change. What was read and felt stays as it was."""
    by_position = {event.position: event for event in bundle.events}
    segments, gist = [], b""
    for segment in bundle.segments:
        moments = np.frombuffer(segment.moments, MOMENT)
        texts = [
            text_to_encode(by_position[p]) for p in moments["position"][moments["kind"] <= SAID]
        ]
        vectors = [pack(vector) for vector in encode(encoder, texts)] if texts else []
        old = bundle.scenario.gist
        if old and not gist and (at := segment.vectors.find(old)) >= 0:
            gist = vectors[at // len(old)]
        segments.append(segment.model_copy(update={"vectors": b"".join(vectors)}))
    return bundle.with_scenario(gist=gist).model_copy(update={"segments": segments})


def reindex(writes: Writes, tier: Tier, progress: Progress) -> int:
    """Returns how many scenarios were encoded. Until it ends, every encoder is refused."""
    encoder, graph = writes.preparer.encoder, writes.graph
    width = encode(encoder, ["how wide?"]).shape[1]
    tag = f"{encoder.name}:{width}"
    graph.database.need_width(width)

    def name_encoder(name: str, writer: Writer) -> None:
        writer.ledger.change_persona(encoder=name, width=width)

    def redo(ids: Sequence[str], writer: Writer) -> None:
        ledger, tx = writer.ledger, writer.ledger.tx
        for contents in tx.run("read/contents", ids=list(ids), segments=True):
            bundle = reencoded(tier.whole(contents), encoder)
            row = tx.rows.scenario(bundle.scenario) | {"encoded_by": tag}
            tx.save("write/save_scenarios", [row])
            if bundle.scenario.cold:
                tier.refile(ledger, bundle)
            else:
                tx.run("cold/drop_segments", ids=[bundle.scenario.id])
                tx.save("write/save_segments", [tx.rows.segment(g) for g in bundle.segments], width)

    for row in graph.pages("read/ids_after"):  # a bad file must stop us before anything changes
        if row["cold_file"] and row["encoded_by"] != tag:
            tier.files.read(row["id"], row["cold_file"], row["cold_sha256"])
    writes.transact([], partial(name_encoder, f"{encoder.name} (in part: the reindex was cut off)"))
    ids = [row["id"] for row in graph.pages("read/ids_after") if row["encoded_by"] != tag]
    for start in range(0, len(ids), _BATCH):
        progress("Encoding", start, len(ids))
        writes.transact([], partial(redo, ids[start : start + _BATCH]))
    writes.transact([], partial(name_encoder, encoder.name))
    return len(ids)
