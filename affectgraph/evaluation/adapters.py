"""The shipped adapters: affectgraph, broken forms of it, and search that ignores feeling."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from functools import partial

import numpy as np

from affectgraph.errors import NotFoundError
from affectgraph.evaluation.baselines import Baselines
from affectgraph.evaluation.protocol import Adapter, Factory, Felt, Plan, Recalled, Written
from affectgraph.memory import Memory
from affectgraph.memory.wiring import parts_of
from affectgraph.model.events import LABELS, Reading, mix_of
from affectgraph.model.recall import Hit
from affectgraph.model.scenarios import Array
from affectgraph.model.signals import DIMENSIONS
from affectgraph.understand.protocols import Encoder, Reader, Utterance

_ACTIONS = {
    "acknowledge_limitation": "change_approach",
    "shorten_response": "be_brief",
    "repair_outcome": "repair",
}


class AffectGraph(Adapter):
    """The product itself, as a system to score."""

    def __init__(self, store: Memory, name: str) -> None:
        self._memory = store.for_user(name)

    def write(self, event: Written) -> None:
        given = event._asdict()
        self._memory.observe(given.pop("text"), **given)

    def recall(self, query: str, now: datetime, limit: int) -> list[Recalled]:
        return [
            Recalled(hit.scenario_id, [item.quote for item in hit.evidence], hit.fits)
            for hit in self._hits(query, now, limit)
        ]

    def _hits(self, query: str, now: datetime, limit: int) -> list[Hit]:
        return self._memory.recall(query, limit=limit, min_score=0, now=now)

    def feeling(self, event: Written, whose: str, now: datetime) -> Felt | None:
        for m in self._memory.scenario(event.scenario, now=now).emotions:
            if (m.event_id, m.whose) == (event.id, whose):
                return Felt(m.label, m.valence, m.arousal, m.vividness or 0, bool(m.present))
        return None

    def decide(self, scenario: str, domain: str, task: str, now: datetime) -> Plan:
        try:
            self._memory.state(scenario, now=now)
        except NotFoundError:
            self._memory.open_scenario(scenario, domain=domain, at=now)
        advice = self._memory.advise(scenario, task=task, now=now)
        heeded = [f"heed:{precedent.scenario_id}" for precedent in advice.avoid]
        return Plan([*(_ACTIONS[s.name] for s in advice.strategies), *heeded], advice.prompt)

    def goes_badly(self, domain: str, now: datetime) -> bool | None:
        lessons = self._memory.persona(now=now).generalisations
        return next((2 * g.went_badly > g.total for g in lessons if g.subject == domain), None)


class Masked(AffectGraph):
    """The product with no emotion in its store, and a query taken as all topic."""

    def _hits(self, query: str, now: datetime, limit: int) -> list[Hit]:
        return self._memory.recall(topic=query, limit=limit, min_score=0, now=now)


class _ArbitraryReader:
    """A reader that picks one of the labels by a hash of the text."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._mixes = [mix_of(label) for label in LABELS if label in labels]

    def read(self, utterances: Sequence[Utterance]) -> list[Reading]:
        picks = (zlib.crc32(u.text.encode()) % len(self._mixes) for u in utterances)
        return [Reading.of(self._mixes[pick]) for pick in picks]


class _CachingEncoder:
    """An encoder that keeps its vectors, as a baseline is built again after each write."""

    def __init__(self, encoder: Encoder) -> None:
        self.name = encoder.name
        self._encoder = encoder
        self._known: dict[str, Array] = {}

    def encode(self, texts: Sequence[str]) -> Array:
        if new := [text for text in texts if text not in self._known]:
            self._known.update(zip(new, self._encoder.encode(new), strict=True))
        return np.stack([self._known[text] for text in texts])


class PlainSearch(Adapter):
    """Search by BM25 or vectors. It offers whatever scores above zero."""

    def __init__(self, method: str, encoder: Encoder, _: str) -> None:
        self._method = method
        self._encoder = encoder
        self._texts: dict[str, list[str]] = defaultdict(list)

    def write(self, event: Written) -> None:
        self._texts[event.scenario].append(event.text)

    def recall(self, query: str, now: datetime, limit: int) -> list[Recalled]:
        if not self._texts:
            return []
        joined = {name: " ".join(texts) for name, texts in self._texts.items()}
        scores = Baselines(self._encoder, joined, self._texts).scores(query)[self._method]
        ranked = sorted(zip(scores.tolist(), joined, strict=True), key=lambda pair: -pair[0])
        return [Recalled(name, self._texts[name], score > 0) for score, name in ranked[:limit]]


@contextmanager
def shipped(store: Memory, *, ablate: bool) -> Iterator[dict[str, Factory]]:
    """Yield the systems to score on a scratch store. With `ablate`, broken ones are among them."""
    settings = store.settings
    with ExitStack() as stack:

        def variant(reader: Reader | None, **rules: object) -> Memory:
            changed = settings.model_copy(
                update={"affect": settings.affect.model_copy(update=rules)}
            )
            return stack.enter_context(closing(Memory(reader=reader, settings=changed)))

        masked = variant(_ArbitraryReader(["neutral"]), storage_threshold=1.0)
        systems: dict[str, Factory] = {
            "affectgraph": partial(AffectGraph, store),
            "emotion masked": partial(Masked, masked),
        }
        if ablate:
            lasting = {
                name: getattr(settings.affect, name).model_copy(update={"half_life_hours": 1e9})
                for name in DIMENSIONS
            }
            systems["shuffled labels"] = partial(AffectGraph, variant(_ArbitraryReader(LABELS)))
            systems["no decay"] = partial(
                AffectGraph, variant(None, vividness_decay=0.0, **lasting)
            )
        encoder = _CachingEncoder(parts_of(store).engine.encoder)
        yield systems | {name: partial(PlainSearch, name, encoder) for name in ("BM25", "vectors")}
