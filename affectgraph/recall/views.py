"""Scenarios, domains and their states, as they are at a time."""

from affectgraph.affect import moods
from affectgraph.affect.appraisal import present_reading
from affectgraph.affect.moods import at_rest, state_of, strategies, vividness
from affectgraph.errors import InvalidInputError, NotFoundError
from affectgraph.graph.codec import unpack_mood
from affectgraph.graph.reads import Reads, View
from affectgraph.model.bundles import Bundle
from affectgraph.model.domains import shipped_domains, shipped_relations
from affectgraph.model.events import Emotion
from affectgraph.model.limits import MAX_HITS, check_count, check_name
from affectgraph.model.notes import note_in
from affectgraph.model.results import CrossSection, DomainSummary, Persona, Project, State, Why
from affectgraph.model.scenarios import Scenario, StoredScenario, no_scenario
from affectgraph.model.signals import Mood
from affectgraph.model.topics import Topic
from affectgraph.recall.causes import causes, earlier_causes


def full_id(reads: Reads, prefix: str) -> str:
    """Return the id that is `prefix`, or the only one that starts with it."""
    ids = reads.ids_starting(check_name(prefix, "The scenario id"))
    if not ids:
        raise no_scenario(prefix)
    if len(ids) > 1 and prefix not in ids:
        raise InvalidInputError(f"Several ids start with {prefix!r}: {', '.join(ids)}. Give more.")
    return prefix if prefix in ids else ids[0]


def _state(view: View, scenario: StoredScenario, mood: Mood) -> State:
    below = view.reads.descendants(scenario.id)
    return state_of(view.rules, mood, view.now, scenario.domain, scenario.id, below)


def cross_section(view: View, scenario_id: str) -> CrossSection:
    """Load a scenario with all that belongs to it, its emotions as they are felt now."""
    bundle = view.reads.bundle(check_name(scenario_id, "The scenario id"))
    scenario = bundle.scenario
    solved = scenario.ending == "resolved" or view.reads.is_solved_later(scenario.id)

    def as_felt_now(emotion: Emotion) -> Emotion:
        age = (view.now - emotion.at).total_seconds()
        vivid = vividness(emotion.valence, emotion.decay_rate, age)
        present = present_reading(emotion.label, solved=solved)
        return emotion.model_copy(update={"vividness": vivid, "present": present})

    return CrossSection(
        **dict(scenario.public()),
        events=[event for event in bundle.events if event.kind not in ("erased", "note")],
        note=note_in(bundle.events),
        expectations=bundle.expectations,
        emotions=[as_felt_now(emotion) for emotion in bundle.emotions],
        edges=bundle.edges,
        topics=topics_of(bundle),
        children=view.reads.children(scenario.id),
        affect=_state(view, scenario, unpack_mood(bundle.mood)),
    )


def topics_of(bundle: Bundle) -> list[Topic]:
    """List a scenario's topics. A given title goes to a lone one, a given ending to the last."""
    scenario = bundle.scenario
    topics = [topic.public() for topic in bundle.topics]
    is_given = "title" in (scenario.corrected if scenario.noted else scenario.fixed)
    if len(topics) == 1 and (is_given or not topics[0].title):
        topics[0] = topics[0].model_copy(update={"title": scenario.title})
    if topics and "ending" in scenario.corrected:
        topics[-1] = topics[-1].model_copy(update={"ending": scenario.ending})
    return topics


def recent(view: View, limit: int, domain: str | None, cold: bool | None) -> list[Scenario]:
    """List the most recently active scenarios."""
    check_count(limit, "limit", 1, 100_000)
    domain = None if domain is None else check_name(domain, "The domain")
    return [scenario.public() for scenario in view.reads.recent(limit, domain, cold)]


def why(
    view: View,
    scenario_id: str | None,
    domain: str | None,
    limit: int | None,
    *,
    faded: bool = True,
) -> Why:
    """Return a state and, given a `limit`, its causes. With none left, it lists `faded` ones."""
    if (scenario_id is None) == (domain is None):
        raise InvalidInputError("Give either a scenario or a domain.")
    name = check_name(domain if scenario_id is None else scenario_id, "The name")
    if scenario_id is None:
        state = _domain_state(view, name)
        scenario = None
    else:
        node = view.reads.node(name)
        state = _state(view, node.scenario, node.mood)
        scenario = node.scenario
    if limit is None:
        return Why(state=state, causes=[])
    found = causes(view, state, scenario, check_count(limit, "limit", 1, MAX_HITS))
    earlier = earlier_causes(view, state, scenario, limit) if faded and not found else []
    return Why(state=state, causes=found, earlier=earlier, strategies=strategies(view.rules, state))


def domains(view: View) -> list[DomainSummary]:
    """List the domains in use, then the shipped ones that are not."""
    stored = {found.domain.name: found for found in view.reads.domains()}
    resting = at_rest(moods.baselines(view.rules, view.persona.emotions, view.persona.valence))
    summaries = []
    for name in dict.fromkeys([*stored, *shipped_domains()]):
        found = stored.get(name)
        related = shipped_relations(name) | (found.related if found else {})
        summaries.append(
            DomainSummary(
                name=name,
                keywords=list(found.domain.keywords) if found else [],
                related={other: weight for other, weight in related.items() if weight},
                scenarios=found.scenarios if found else 0,
                state=state_of(view.rules, found.mood if found else resting, view.now, name),
            )
        )
    return summaries


def _domain_state(view: View, name: str) -> State:
    for summary in domains(view):
        if summary.name == name:
            return summary.state
    raise NotFoundError(f"There is no domain {name!r}. `affectgraph domains` lists them.")


def projects(view: View) -> list[Project]:
    """List the projects, each with the folder where it was last seen."""
    folders = {name: one.folders[-1] for name, one in view.persona.projects.items() if one.folders}
    return [p.model_copy(update={"folder": folders.get(p.name)}) for p in view.reads.projects()]


def persona(view: View) -> Persona:
    """Describe the user from all their scenarios."""
    scenarios = (node.scenario for node in view.reads.all_nodes())
    summaries = [
        moods.ScenarioSummary(s.id, s.type, s.domain, s.tally, s.traits) for s in scenarios
    ]
    return moods.describe_persona(view.rules, view.reads.user, summaries)
