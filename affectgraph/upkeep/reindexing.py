"""Change a user's vectors over to another encoder. It can be cut off and run again."""

from collections.abc import Mapping, Sequence
from functools import partial

from affectgraph.affect.topics import blended, gist_after
from affectgraph.graph import bundles
from affectgraph.model.bundles import Bundle
from affectgraph.model.scenarios import pack
from affectgraph.model.topics import texts_to_find
from affectgraph.understand.protocols import Encoder, encode
from affectgraph.write.jobs import Progress
from affectgraph.write.prepare import text_to_encode
from affectgraph.write.writer import Writer
from affectgraph.write.writes import Writes

_BATCH = 20


def reencoded(bundle: Bundle, encoder: Encoder) -> Bundle:
    """Return a bundle with new vectors for its segments and topics, and all else as it was."""
    by_position = {event.position: event for event in bundle.events}
    segments = []
    said: dict[int, bytes] = {}
    for segment in bundle.segments:
        if segment.topic is not None:
            noted = bundle.topics[segment.topic]
            texts = texts_to_find(noted.title, noted.summary, noted.cues) if segment.vectors else []
            packed = b"".join(map(pack, encode(encoder, texts))) if texts else b""
            segments.append(segment.model_copy(update={"vectors": packed}))
            continue
        old = segment.vectors_by_position()
        texts = [text_to_encode(by_position[position]) for position in old]
        vectors = [pack(vector) for vector in encode(encoder, texts)] if texts else []
        said |= dict(zip(old, vectors, strict=True))
        segments.append(segment.model_copy(update={"vectors": b"".join(vectors)}))
    topics = []
    for topic in bundle.topics:
        vector = gist = b""
        turns = 0
        for at in sorted(at for at in said if topic.first <= at <= topic.last):
            if by_position[at].role == "user":
                vector = blended(vector, turns, said[at])
                turns += 1
            gist = gist_after(gist, turns, said[at])
        topics.append(topic.model_copy(update={"vector": vector, "gist": gist}))
    return bundle.model_copy(update={"segments": segments, "topics": topics})


def reindex(writes: Writes, progress: Progress) -> int:
    """Encode every scenario anew, and return how many. Until it ends, all encoders are refused."""
    encoder = writes.preparer.encoder
    store = writes.store
    width = encode(encoder, ["how wide?"]).shape[1]
    tag = f"{encoder.name}:{width}"
    store.database.need_width(width)

    def name_encoder(name: str, writer: Writer) -> None:
        writer.ledger.change_persona(encoder=name, width=width)

    def read(ids: Sequence[str]) -> list[Bundle]:
        # Under the lock, as another write could delete a cold file in mid-read.
        return writes.transact([], lambda writer: writer.ledger.reads.bundles(ids))

    for node in store.reads.all_nodes():  # a bad file must stop us before anything changes
        if node.cold_file and node.encoded_by != tag:
            store.files.read(node.scenario.id, node.cold_file)
    writes.transact([], partial(name_encoder, f"{encoder.name} (in part: the reindex was cut off)"))
    ids = [node.scenario.id for node in store.reads.all_nodes() if node.encoded_by != tag]
    waiting = ids
    while waiting:
        progress("Encoding", len(ids) - len(waiting), len(ids))
        encoded = {b.scenario.id: (b, reencoded(b, encoder)) for b in read(waiting[:_BATCH])}
        changed = writes.transact([], partial(_store_unchanged, encoded, tag))
        waiting = waiting[_BATCH:] + changed
    writes.transact([], partial(name_encoder, encoder.name))
    return len(ids)


def _store_unchanged(
    encoded: Mapping[str, tuple[Bundle, Bundle]], tag: str, writer: Writer
) -> list[str]:
    """Store the new vectors, and return the ids of the scenarios skipped for having changed.

    `encoded` holds each scenario before and after it was encoded, which was with no lock held.
    """
    changed = []
    for current in writer.ledger.reads.bundles(encoded):
        old, new = encoded[current.scenario.id]
        if (current.events, current.segments, current.topics) == (
            old.events,
            old.segments,
            old.topics,
        ):
            vectors = {"segments": new.segments, "topics": new.topics}
            bundles.replace_segments(writer.ledger, current.model_copy(update=vectors), tag)
        else:
            changed.append(current.scenario.id)
    return changed
