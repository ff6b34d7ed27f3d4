"""Recall for one user: understand the query, search, and note the use."""

from collections.abc import Callable
from datetime import datetime, tzinfo

from affectgraph.graph.connection import Graph
from affectgraph.model.limits import MAX_QUERY, check_text
from affectgraph.model.recall import Hit, Intent
from affectgraph.model.scenarios import LeftBehind, StoredPersona
from affectgraph.reading.intent import parse_query
from affectgraph.reading.protocols import QueryReader, Reader, Utterance
from affectgraph.recall.asking import Explicit
from affectgraph.recall.last_persona import Check, LastPersona
from affectgraph.recall.search import Search
from affectgraph.recall.uses import Uses


class Recall:
    def __init__(
        self,
        graph: Graph,
        search: Search,
        reader: Reader,
        query_reader: QueryReader,
        settle: Callable[[datetime], StoredPersona],
        uses: Uses,
    ) -> None:
        self._graph, self._search, self._reader, self._settle = graph, search, reader, settle
        self._query_reader, self._uses = query_reader, uses
        self._persona = LastPersona(settle)

    def understand(
        self, query: str, explicit: Explicit, like: str | None, now: datetime, zone: tzinfo
    ) -> Intent:
        query = check_text(query, "The query", MAX_QUERY)
        intent = parse_query(query, now.astimezone(zone))
        if like is None and not (explicit.feeling or explicit.arc or explicit.topic):
            intent = self._query_reader.refine(query, intent)
        if like is not None:
            (reading,) = self._reader.read([Utterance(check_text(like, "like", MAX_QUERY))])
            feeling = "calm" if reading.label == "neutral" else reading.label
            intent = intent.model_copy(update={"arc": ((feeling,),), "like_now": False})
        return explicit.over(intent)

    def hits(
        self,
        intent: Intent,
        now: datetime,
        limit: int,
        min_score: float,
        *,
        cold: bool,
        boundaries: bool,
    ) -> list[Hit]:
        leave_out = set()
        if intent.like_now:  # the one case where the present mood counts, as it was asked for
            self._settle(now)
            found = self._graph.ask("recall/latest_feeling", now=now.timestamp())
            if not found:
                return []
            label = LeftBehind.model_validate_json(found[0]["left"]).label
            intent = intent.model_copy(
                update={"arc": (("calm" if label == "neutral" else label,),)}
            )
            leave_out.add(found[0]["id"])

        def search(persona: StoredPersona, check: Check) -> list[Hit]:
            persona = persona if boundaries else persona.model_copy(update={"boundaries": ()})
            return self._search.hits(
                intent, persona, limit, min_score, leave_out, cold=cold, check=check
            )

        hits = self._persona.run(search, now)
        if hits:
            self._uses.note(self._graph, hits[0].scenario_id, now)
        return hits
