"""Scenarios, domains and their states, as they are at a time."""

import json
from datetime import datetime

from affectgraph.affect import persona as persona_rules
from affectgraph.affect.endings import present_reading
from affectgraph.affect.states import Descendant, state_of
from affectgraph.affect.update import at_rest, vividness
from affectgraph.errors import InvalidInputError, NotFoundError
from affectgraph.graph.codec import Row, inflate, unpack_mood
from affectgraph.graph.connection import Tx
from affectgraph.model.bundles import Bundle
from affectgraph.model.events import Emotion
from affectgraph.model.results import CrossSection, DomainSummary, Persona, State
from affectgraph.model.rules import Rules
from affectgraph.model.scenarios import Scenario, StoredPersona, StoredScenario, Tally, no_scenario
from affectgraph.reading.domains import shipped_domains, shipped_relations


def stored_scenario(tx: Tx, scenario_id: str) -> Row:
    found = tx.run("read/scenarios", ids=[scenario_id])
    if not found:
        raise no_scenario(scenario_id)
    return dict(found[0]["scenario"])


def full_id(tx: Tx, prefix: str) -> str:
    """The id that is `prefix`, or the only one that starts with it."""
    ids = [str(row["id"]) for row in tx.run("read/ids_starting", prefix=prefix)]
    if not ids:
        raise no_scenario(prefix)
    if len(ids) > 1 and prefix not in ids:
        raise InvalidInputError(f"Several ids start with {prefix!r}: {', '.join(ids)}. Give more.")
    return prefix if prefix in ids else ids[0]


def scenario_state(tx: Tx, rules: Rules, stored: Row, now: datetime) -> State:
    rows = tx.run("read/descendants", id=stored["uid"])
    below = [Descendant(row["id"], unpack_mood(row["mood"]), row["last_at"]) for row in rows]
    return state_of(rules, unpack_mood(stored["mood"]), now, stored["domain"], stored["uid"], below)


def cross_section(
    tx: Tx, rules: Rules, contents: Row, bundle: Bundle, now: datetime
) -> CrossSection:
    scenario = bundle.scenario
    solved = (
        scenario.ending == "resolved" or tx.run("read/solved_since", id=scenario.id)[0]["solved"]
    )

    def as_felt_now(emotion: Emotion) -> Emotion:
        vivid = vividness(emotion.valence, emotion.decay_rate, (now - emotion.at).total_seconds())
        present = present_reading(emotion.label, solved=solved)
        return emotion.model_copy(update={"vividness": vivid, "present": present})

    return CrossSection(
        **dict(scenario.public()),
        events=bundle.events,
        expectations=bundle.expectations,
        emotions=[as_felt_now(emotion) for emotion in bundle.emotions],
        edges=bundle.edges,
        children=contents["children"],
        affect=scenario_state(tx, rules, contents["scenario"], now),
    )


def recent(tx: Tx, limit: int, domain: str | None, cold: bool | None) -> list[Scenario]:
    rows = tx.run("read/recent", limit=limit, domain=domain, cold=cold)
    return [inflate(StoredScenario, row["scenario"]).public() for row in rows]


def domains(tx: Tx, rules: Rules, persona: StoredPersona, now: datetime) -> list[DomainSummary]:
    """Those in use, then the shipped ones that are not yet."""
    rows = {row["domain"]["name"]: row for row in tx.run("read/domains")}
    resting = at_rest(persona_rules.baselines(rules, persona.emotions, persona.valence))
    summaries = []
    for name in dict.fromkeys([*rows, *shipped_domains()]):
        row = rows.get(name)
        related = shipped_relations(name) | dict(row["related"] if row else [])
        summaries.append(
            DomainSummary(
                name=name,
                keywords=row["domain"]["keywords"] if row else [],
                related={other: weight for other, weight in related.items() if weight},
                scenarios=row["scenarios"] if row else 0,
                state=state_of(
                    rules, unpack_mood(row["domain"]["mood"]) if row else resting, now, name
                ),
            )
        )
    return summaries


def domain_state(tx: Tx, rules: Rules, persona: StoredPersona, name: str, now: datetime) -> State:
    for summary in domains(tx, rules, persona, now):
        if summary.name == name:
            return summary.state
    raise NotFoundError(f"There is no domain {name!r}. `affectgraph domains` lists them.")


def persona(tx: Tx, rules: Rules) -> Persona:
    summaries = [
        persona_rules.Summary(
            r["id"],
            r["type"],
            r["domain"],
            Tally.model_validate_json(r["tally"]),
            json.loads(r["traits"] or "{}"),
        )
        for r in tx.run("read/tallies")
    ]
    return persona_rules.describe(rules, tx.rows.user, summaries)
