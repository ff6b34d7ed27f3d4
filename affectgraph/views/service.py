"""Answer one user's reads. Each first settles the deadlines that have passed."""

from collections.abc import Callable
from datetime import datetime

from affectgraph.affect.recovery import strategies
from affectgraph.errors import InvalidInputError
from affectgraph.gate.boundaries import touches
from affectgraph.graph.bundles import contents_of
from affectgraph.graph.codec import Row
from affectgraph.graph.connection import Graph, Tx
from affectgraph.model.bundles import Bundle
from affectgraph.model.limits import check_name
from affectgraph.model.recall import Intent
from affectgraph.model.results import (
    Advice,
    CrossSection,
    DomainSummary,
    Neighbourhood,
    Persona,
    State,
    TrustPoint,
    Why,
)
from affectgraph.model.rules import Rules
from affectgraph.model.scenarios import StoredPersona
from affectgraph.recall.search import Search
from affectgraph.views import advice, landscape, scenarios
from affectgraph.views.causes import causes


class Views:
    def __init__(
        self,
        graph: Graph,
        rules: Rules,
        search: Search,
        settle: Callable[[datetime], StoredPersona],
        whole: Callable[[Row], Bundle],
    ) -> None:
        self._graph, self._rules, self._search = graph, rules, search
        self._settle, self._whole = settle, whole

    def cross_section(self, scenario_id: str, now: datetime) -> CrossSection:
        check_name(scenario_id, "The scenario id")
        self._settle(now)

        def work(tx: Tx) -> CrossSection:
            contents = contents_of(tx, scenario_id)
            return scenarios.cross_section(tx, self._rules, contents, self._whole(contents), now)

        return self._graph.read(work)

    def why(self, scenario_id: str | None, domain: str | None, now: datetime, limit: int) -> Why:
        if (scenario_id is None) == (domain is None):
            raise InvalidInputError("Give either a scenario or a domain.")
        name = check_name(domain if scenario_id is None else scenario_id, "The name")
        persona = self._settle(now)

        def work(tx: Tx) -> Why:
            state: State
            if scenario_id is None:
                state, opened = scenarios.domain_state(tx, self._rules, persona, name, now), 0.0
            else:
                stored = scenarios.stored_scenario(tx, name)
                state = scenarios.scenario_state(tx, self._rules, stored, now)
                opened = stored["opened_at"]
            return Why(
                state=state,
                causes=causes(tx, self._rules, state, opened, now, limit) if limit else [],
            )

        return self._graph.read(work)

    def domains(self, now: datetime) -> list[DomainSummary]:
        persona = self._settle(now)
        return self._graph.read(lambda tx: scenarios.domains(tx, self._rules, persona, now))

    def persona(self, now: datetime) -> Persona:
        self._settle(now)
        return self._graph.read(lambda tx: scenarios.persona(tx, self._rules))

    def full_id(self, prefix: str) -> str:
        prefix = check_name(prefix, "The scenario id")
        return self._graph.read(lambda tx: scenarios.full_id(tx, prefix))

    def neighbourhood(self, scenario_id: str) -> Neighbourhood:
        name = check_name(scenario_id, "The scenario id")
        return self._graph.read(lambda tx: landscape.neighbourhood(tx, name))

    def trust_history(self, now: datetime) -> dict[str, list[TrustPoint]]:
        persona = self._settle(now)
        return self._graph.read(lambda tx: landscape.trust_history(tx, self._rules, persona, now))

    def advise(self, scenario_id: str, task: str | None, now: datetime, budget: int) -> Advice:
        why = self.why(scenario_id, None, now, limit=3)
        stored = self._graph.read(lambda tx: scenarios.stored_scenario(tx, scenario_id))
        named = "" if stored["type"] == "conversation" else stored["type"]
        topic = task or stored["title"] or f"{scenario_id} {named}".replace("_", " ")
        persona = self._settle(now)
        hits = self._search.hits(
            Intent(topic=topic), persona, 20, advice.SIMILAR_ENOUGH, {scenario_id}, lenient=True
        )
        ids = [hit.scenario_id for hit in hits]
        avoid, prefer = (
            [p for p in group if not touches(persona.boundaries, p.trouble, p.ended_by)]
            for group in self._graph.read(lambda tx: advice.precedents(tx, ids, now))
        )
        steps = strategies(self._rules, why.state)
        return Advice(
            scenario_id=scenario_id,
            state=why.state,
            strategies=steps,
            avoid=avoid,
            prefer=prefer,
            why=[cause for cause in why.causes if not touches(persona.boundaries, cause.quote)],
            prompt=advice.prompt_block(steps, avoid, prefer, budget),
        )
