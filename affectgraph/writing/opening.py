"""Open a scenario, learn what it is about, and join it to those before it."""

from datetime import datetime, timedelta

from affectgraph.graph.codec import Row
from affectgraph.graph.connection import Tx
from affectgraph.model.events import Edge, Relation
from affectgraph.model.messages import digest
from affectgraph.model.rules import Rules
from affectgraph.model.scenarios import FINAL, LeftBehind, StoredScenario
from affectgraph.model.segments import unpack
from affectgraph.model.text import quote
from affectgraph.reading import domains
from affectgraph.reading.prose import own_words
from affectgraph.reading.terms import has_chinese
from affectgraph.writing.ledger import Ledger
from affectgraph.writing.prepare import Prepared
from affectgraph.writing.step import Step

# A first message may be no more than "hi". Later ones are about a detail.
_TELLING_MESSAGES = 3
_TELLING_TERMS = 2
_KEYWORDS = 40


def in_progress(tx: Tx, rules: Rules, at: datetime) -> list[Row]:
    """The `id` and `last_reply` of the scenario in progress, if there is one."""
    window = timedelta(hours=rules.transition_hours)
    since, until = (at - window).timestamp(), (at + window).timestamp()
    return tx.run("read/in_progress", since=since, until=until, final=sorted(FINAL))


def scenario_to_join(tx: Tx, rules: Rules, at: datetime, event_id: str) -> str:
    """The id of the scenario in progress, or one for a new scenario."""
    found = in_progress(tx, rules, at)
    return str(found[0]["id"]) if found else f"{at:%Y%m%d}-{digest(event_id)[:8]}"


def new_scenario(ledger: Ledger, scenario_id: str, item: Prepared) -> StoredScenario:
    domain, settled = _domain_for(ledger, item)
    at = item.event.at
    return ledger.put_scenario(
        StoredScenario(
            id=scenario_id,
            domain=domain or item.usual_domain or "general",
            settled=("domain",) if settled else (),
            source=item.event.source,
            opened_at=at,
            last_at=at,
        )
    )


def _domain_for(ledger: Ledger, item: Prepared) -> tuple[str | None, bool]:
    if item.domain:
        return item.domain, True
    if scenario_type := item.event.data.get("type"):
        known = ledger.persona.type_domains.get(scenario_type)
        return known or domains.domain_of_type(scenario_type) or scenario_type, True
    for name, domain in sorted(ledger.domains.items()):
        if item.event.role != "tool" and domains.uses_keyword(item.terms, domain.keywords):
            return name, True
    return item.guessed_domain, item.guessed_domain is not None


def settle(step: Step, **fields: str) -> None:
    """Fix fields, so that inference leaves them alone."""
    moved = fields.get("domain", step.scenario.domain) != step.scenario.domain
    step.change(settled=tuple(sorted({*step.scenario.settled, *fields})), **fields)
    if moved:
        untouched = step.scenario.tally.emotions == 0 and step.event.kind != "open"
        step.log("open" if untouched else "resume")


def learn(step: Step, item: Prepared, *, opened: bool) -> None:
    """Take the title, domain and type from the source, or else from the first few messages."""
    event, scenario = step.event, step.scenario
    if (title := event.text if event.kind == "title" else item.title) and (
        event.kind == "title" or "title" not in scenario.settled
    ):
        settle(step, title=quote(title, 200))
    telling = event.kind == "open" or event.role == "user"
    gist = False
    if telling and scenario.tally.user_messages < _TELLING_MESSAGES:
        domain, sure = _domain_for(step.ledger, item)
        if domain and sure and "domain" not in scenario.settled:
            settle(step, domain=domain)
        if "type" not in scenario.settled and (
            found := domains.infer_type(set(item.terms), step.scenario.domain)
        ):
            settle(step, type=found)
        words = [
            term for term in dict.fromkeys(item.terms) if len(term) > 1 or not has_chinese(term)
        ]
        gist = event.role == "user" and not scenario.gist and len(words) >= _TELLING_TERMS
        if gist:
            step.change(gist=item.vector, keywords=tuple(words[:_KEYWORDS]))
        untitled = gist or not scenario.title
        if event.role == "user" and untitled and "title" not in step.scenario.settled:
            step.change(title=quote(own_words(event.text) or event.text, 80))
    if opened or gist:
        _join(step, transition=opened, continues=gist)


def _join(step: Step, *, transition: bool, continues: bool) -> None:
    ledger, rules, scenario, at = step.ledger, step.rules, step.scenario, step.event.at
    ledger.show_shape()
    earlier = ledger.tx.run(
        "write/earlier_scenarios",
        id=scenario.id,
        at=at.timestamp(),
        since=(at - timedelta(days=rules.continues_days)).timestamp(),
        keywords=list(scenario.keywords),
    )

    def join(row: dict[str, str], relation: Relation) -> None:
        left = LeftBehind.model_validate_json(row["left"])
        carried = left.model_dump(exclude={"id", "at"})
        ends = {"source": row["id"], "target": scenario.id}
        ledger.add_edge(Edge(relation=relation, weight=abs(left.valence), at=at, **ends, **carried))

    recent = at.timestamp() - rules.transition_hours * 3600
    if transition and earlier and earlier[0]["latest"] and earlier[0]["last_at"] >= recent:
        join(earlier[0], "transition")
    width = len(scenario.gist)
    alike = [row for row in earlier if row["shared"] >= 2 and len(row["gist"]) == width > 0]
    if continues and alike:
        cosines = (
            unpack(b"".join(r["gist"] for r in alike), width) @ unpack(scenario.gist, width)[0]
        )
        if cosines.max() >= rules.continues_similarity:
            join(alike[int(cosines.argmax())], "continues")
