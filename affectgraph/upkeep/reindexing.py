"""Change a user's vectors over to another encoder. It can be cut off and run again."""

from collections.abc import Sequence
from functools import partial

from affectgraph.affect.topics import blended
from affectgraph.graph import bundles
from affectgraph.model.bundles import Bundle
from affectgraph.model.scenarios import pack
from affectgraph.understand.protocols import Encoder, encode
from affectgraph.write.jobs import Progress
from affectgraph.write.prepare import text_to_encode
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

_BATCH = 20


def reencoded(bundle: Bundle, encoder: Encoder) -> Bundle:
    """Only the vectors change. What was read and felt stays as it was."""
    by_position = {event.position: event for event in bundle.events}
    segments, said = [], dict[int, bytes]()
    for segment in bundle.segments:
        old = segment.vectors_by_position()
        texts = [text_to_encode(by_position[position]) for position in old]
        vectors = [pack(vector) for vector in encode(encoder, texts)] if texts else []
        said |= {
            at: v for at, v in zip(old, vectors, strict=True) if by_position[at].role == "user"
        }
        segments.append(segment.model_copy(update={"vectors": b"".join(vectors)}))
    topics = []
    for topic in bundle.topics:
        vector, own = b"", (v for at, v in sorted(said.items()) if topic.first <= at <= topic.last)
        for turns, new in enumerate(own):
            vector = blended(vector, turns, new)
        topics.append(topic.model_copy(update={"vector": vector}))
    return bundle.model_copy(update={"segments": segments, "topics": topics})


def reindex(writes: Writes, progress: Progress) -> int:
    """Returns how many scenarios were encoded. Until it ends, every encoder is refused."""
    encoder, store = writes.preparer.encoder, writes.store
    width = encode(encoder, ["how wide?"]).shape[1]
    tag = f"{encoder.name}:{width}"
    store.database.need_width(width)

    def name_encoder(name: str, writer: Writer) -> None:
        writer.ledger.change_persona(encoder=name, width=width)

    def redo(ids: Sequence[str], writer: Writer) -> None:
        for bundle in writer.ledger.reads.bundles(ids):
            bundles.replace_segments(writer.ledger, reencoded(bundle, encoder), tag)

    for node in store.reads.all_nodes():  # a bad file must stop us before anything changes
        if node.cold_file and node.encoded_by != tag:
            store.files.read(node.scenario.id, node.cold_file)
    writes.transact([], partial(name_encoder, f"{encoder.name} (in part: the reindex was cut off)"))
    ids = [node.scenario.id for node in store.reads.all_nodes() if node.encoded_by != tag]
    for start in range(0, len(ids), _BATCH):
        progress("Encoding", start, len(ids))
        writes.transact([], partial(redo, ids[start : start + _BATCH]))
    writes.transact([], partial(name_encoder, encoder.name))
    return len(ids)
