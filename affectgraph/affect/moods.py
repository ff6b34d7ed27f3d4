"""Work out moods: their baselines, how signals move them, how they fade, and what they call for.

Times are epoch seconds.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from affectgraph.affect.appraisal import went_badly
from affectgraph.model.results import (
    Family,
    Generalisation,
    Persona,
    State,
    Strategy,
    Trait,
    Values,
)
from affectgraph.model.scenarios import Tally
from affectgraph.model.signals import (
    DIMENSIONS,
    Descendant,
    Dimension,
    LogEntry,
    Mood,
    Rules,
    domain_node,
    scenario_node,
)

_PRIOR_WEIGHT = 4
_LEAST_CASES = 3
_LEAST_MESSAGES = 5


def baselines(rules: Rules, emotions: int, valence: float) -> tuple[float, ...]:
    """Return the baselines, which the user's mean valence shifts by `baseline_shift` at most."""
    counted = max(0, emotions - rules.baseline_after)
    weight = counted / (counted + rules.baseline_inertia)
    shift = rules.baseline_shift * weight * valence / max(emotions, 1)
    return tuple(min(1.0, max(0.0, d.baseline + shift)) for d in rules.dynamics)


def fading(rules: Rules, seconds: float) -> tuple[float, ...]:
    """Return the share of each dimension's distance from its baseline left after `seconds`."""
    return tuple(0.5 ** (max(seconds, 0) / 3600 / d.half_life_hours) for d in rules.dynamics)


def at_rest(baselines: tuple[float, ...]) -> Mood:
    """Return a mood that no signal has moved."""
    return Mood(baselines, baselines)


def values_at(rules: Rules, mood: Mood, now: float) -> tuple[float, ...]:
    """Return a mood's values after fading until `now`."""
    if mood.at is None or now <= mood.at:
        return mood.values
    parts = zip(mood.values, mood.baselines, fading(rules, now - mood.at), strict=True)
    return tuple(base + (value - base) * kept for value, base, kept in parts)


def update(
    rules: Rules,
    mood: Mood,
    targets: Mapping[Dimension, float],
    share: float,
    at: float,
    baselines: tuple[float, ...],
) -> Mood:
    """Move a mood toward `targets`. A late signal does not rewind the node: it counts for less."""
    latest = at if mood.at is None else max(at, mood.at)
    before = values_at(rules, mood, at)
    after = list(before)
    parts = zip(DIMENSIONS, rules.dynamics, fading(rules, latest - at), strict=True)
    for i, (name, dynamics, kept) in enumerate(parts):
        if name in targets:
            distance = targets[name] - before[i]
            alpha = dynamics.alpha_up if distance > 0 else dynamics.alpha_down
            after[i] += alpha * share * kept * distance
    falling = after[1] < before[1] if "satisfaction" in targets else mood.falling
    return Mood(tuple(after), baselines, latest, falling)


def _inherit(rules: Rules, domain: Mood, at: float) -> Mood:
    """Start a scenario's mood from its domain's, faded by the time between them."""
    if domain.at is None:
        return domain
    values = values_at(rules, domain, domain.at + abs(at - domain.at))
    return Mood(values, domain.baselines, at)


def _resume(rules: Rules, own: Mood, domain: Mood, at: float) -> Mood:
    """Cap a resumed scenario's trust at its domain's."""
    trust, *others = values_at(rules, own, at)
    ceiling = values_at(rules, domain, at)[0]
    if trust <= ceiling:
        return own
    return own._replace(values=(ceiling, *others), at=max(at, own.at or at))


def vividness(valence: float, decay_rate: float, seconds: float) -> float:
    """Return how vivid an emotion is after `seconds`."""
    return abs(valence) * math.exp(-decay_rate * max(seconds, 0) / 86_400)


def shares(rules: Rules, entry: LogEntry) -> Iterator[tuple[str, float]]:
    """Yield each node that the entry changes, with its share, the source first."""
    yield scenario_node(entry.scenario_id), entry.strength
    for reached in entry.reached:
        if reached.changed:
            yield reached.node, rules.spread * reached.reach * entry.strength


@dataclass
class States:
    """Moods by node, and the persona's sums that set the baselines."""

    rules: Rules
    moods: dict[str, Mood] = field(default_factory=dict)
    emotions: int = 0
    valence: float = 0

    def apply(self, entry: LogEntry) -> LogEntry:
        """Change the moods, and return the entry with how far it moved each."""
        rules = self.rules
        at = entry.at.timestamp()
        resting = at_rest(baselines(rules, self.emotions, self.valence))
        source = scenario_node(entry.scenario_id)
        domain = self.moods.setdefault(domain_node(entry.domain), resting)
        if entry.kind == "open" or source not in self.moods:
            self.moods[source] = _inherit(rules, domain, at)
        if entry.kind == "resume":
            self.moods[source] = _resume(rules, self.moods[source], domain, at)
        if entry.kind != "signal":
            return entry
        moved: list[float] = []
        for node, share in shares(rules, entry):
            old = self.moods.get(node, resting)
            new = self.moods[node] = update(rules, old, entry.targets, share, at, resting.baselines)
            moved += (b - a for a, b in zip(values_at(rules, old, at), new.values, strict=True))
        if entry.valence is not None:
            self.emotions += 1
            self.valence += entry.valence
        return entry.model_copy(update={"moved": tuple(moved)})


def state_of(
    rules: Rules,
    mood: Mood,
    now: datetime,
    domain: str,
    scenario_id: str | None = None,
    descendants: Sequence[Descendant] = (),
) -> State:
    """Return a mood as the State that callers see at `now`."""
    return State(
        **dict(zip(DIMENSIONS, values_at(rules, mood, now.timestamp()), strict=True)),
        at=now,
        scenario_id=scenario_id,
        domain=domain,
        falling=mood.falling,
        family=_family(rules, descendants, now.timestamp()) if descendants else None,
    )


def _family(rules: Rules, descendants: Sequence[Descendant], now: float) -> Family:
    """Sum up the descendants' moods: their mean, weighted by recency, and the worst."""
    latest = max(d.last_at for d in descendants)
    half_life = rules.family_half_life_hours * 3600
    weights = [0.5 ** ((latest - d.last_at) / half_life) for d in descendants]
    values = [values_at(rules, d.mood, now) for d in descendants]
    mean = [
        sum(w * v for w, v in zip(weights, column, strict=True)) / sum(weights)
        for column in zip(*values, strict=True)
    ]
    worst, worst_id = min(zip(values, (d.id for d in descendants), strict=True))
    return Family(
        descendants=len(values),
        aggregate=_as_values(mean),
        worst_id=worst_id,
        worst=_as_values(worst),
    )


def _as_values(values: Sequence[float]) -> Values:
    return Values(**dict(zip(DIMENSIONS, values, strict=True)))


class ScenarioSummary(NamedTuple):
    """What the profile needs of one scenario."""

    id: str
    type: str
    domain: str
    tally: Tally
    traits: Mapping[str, Sequence[str]]


def reliability(rules: Rules, met: int, missed: int) -> float:
    """Return the share of expectations met, starting from a prior worth four of them."""
    return (met + rules.prior_reliability * _PRIOR_WEIGHT) / (met + missed + _PRIOR_WEIGHT)


def describe_persona(rules: Rules, user: str, scenarios: Sequence[ScenarioSummary]) -> Persona:
    """Build the user's long-term profile from the tallies of their scenarios."""
    total = _sum([s.tally for s in scenarios])
    count = max(total.emotions, 1)
    mean = total.valence / count
    by_type: dict[str, list[Tally]] = defaultdict(list)
    for scenario in scenarios:
        by_type[scenario.type].append(scenario.tally)
    sums = {name: _sum(tallies) for name, tallies in sorted(by_type.items())}
    return Persona(
        user=user,
        scenarios=len(scenarios),
        emotions=total.emotions,
        mean_valence=mean,
        volatility=max(0.0, total.valence_squared / count - mean**2) ** 0.5,
        reliability=reliability(rules, total.met, total.missed),
        baselines=_as_values(baselines(rules, total.emotions, total.valence)),
        affinity={name: t.valence / t.emotions for name, t in sums.items() if t.emotions},
        traits=[*_traits(total), *_believed_traits(scenarios)],
        generalisations=_generalisations(scenarios),
    )


def _sum(tallies: Sequence[Tally]) -> Tally:
    names = Tally.model_fields.keys() - {"felt", "strongest", "highlights", "signs", "negative_at"}
    return Tally(**{name: sum(getattr(tally, name) for tally in tallies) for name in names})


def _traits(total: Tally) -> Iterator[Trait]:
    """Yield the traits that the user's message counts show."""
    messages = total.user_messages
    if messages < _LEAST_MESSAGES:
        return
    words = total.user_words / messages
    style = "terse" if words < 12 else "conversational" if words < 35 else "detailed"
    seen = f"{words:.0f} words a message over {messages} messages"
    yield Trait(name="communication_style", value=style, evidence=seen)
    if total.technical_messages / messages >= 0.15:  # writing no code shows no lack of skill
        seen = f"{total.technical_messages} of {messages} messages use code, paths or commands"
        yield Trait(name="proficiency", value="technical", evidence=seen)
    stops = total.interrupts + total.rejections + total.corrections
    supervision = "hands-on" if stops / messages >= 0.15 else "hands-off"
    seen = f"{stops} corrections, rejections and interruptions in {messages} messages"
    yield Trait(name="supervision", value=supervision, evidence=seen)
    chinese = total.chinese_messages / messages
    language = "Chinese" if chinese > 0.8 else "mixed" if chinese > 0.1 else "English"
    seen = f"{total.chinese_messages} of {messages} messages are in Chinese"
    yield Trait(name="language", value=language, evidence=seen)


def _believed_traits(scenarios: Sequence[ScenarioSummary]) -> list[Trait]:
    """List the trait candidates whose evidence comes from several scenarios."""
    sources: dict[str, set[str]] = defaultdict(set)
    spelt: dict[str, str] = {}
    for scenario in scenarios:
        for trait, names in scenario.traits.items():
            first = spelt.setdefault(" ".join(trait.lower().rstrip(".。").split()), trait)
            sources[first].update(names)
    return [
        Trait(name="believed", value=trait, evidence=f"seen in {', '.join(sorted(names))}")
        for trait, names in sorted(sources.items())
        if len(names) >= _LEAST_CASES
    ]


def _generalisations(scenarios: Sequence[ScenarioSummary]) -> list[Generalisation]:
    """Count bad outcomes by type and by domain. A domain with just one type is left out."""
    groups: dict[str, list[ScenarioSummary]] = defaultdict(list)
    domains: dict[str, list[ScenarioSummary]] = defaultdict(list)
    # One that has only been opened has not gone well or badly yet.
    for scenario in (s for s in scenarios if s.tally.events > 1 or s.tally.user_messages):
        domains[scenario.domain].append(scenario)
        if scenario.type != "conversation":
            groups[scenario.type].append(scenario)
    groups |= {name: group for name, group in domains.items() if group != groups.get(group[0].type)}
    found = (_generalise(name, of) for name, of in groups.items() if len(of) >= _LEAST_CASES)
    return sorted(found, key=lambda g: (-g.went_badly / g.total, g.subject))


def _generalise(subject: str, group: Sequence[ScenarioSummary]) -> Generalisation:
    bad = sorted((s for s in group if went_badly(s.tally)), key=lambda s: (-s.tally.negative, s.id))
    return Generalisation(
        subject=subject,
        total=len(group),
        went_badly=len(bad),
        statement=f"{subject}: {len(bad)} of {len(group)} went badly",
        examples=[s.id for s in bad[:3]],
    )


def strategies(rules: Rules, state: State) -> list[Strategy]:
    """List a state's strategies in order of precedence. Of two that conflict, the first wins."""
    found = []
    if state.trust < rules.low_trust:
        reason = f"trust is {state.trust:.2f}, under {rules.low_trust:g}"
        actions = [
            "Say plainly what has not worked, and change approach.",
            "Take the conservative route.",
            "Follow up to check that the result holds.",
        ]
        found.append(Strategy(name="acknowledge_limitation", reason=reason, actions=actions))
    if state.patience < rules.low_patience:
        reason = f"patience is {state.patience:.2f}, under {rules.low_patience:g}"
        actions = ["Answer directly, within 100 words."]
        if state.trust >= rules.low_trust:
            actions += ["Skip needless confirmation, but never one that guards a destructive step."]
        found.append(Strategy(name="shorten_response", reason=reason, actions=actions))
    if state.satisfaction < rules.low_satisfaction and state.falling:
        low = rules.low_satisfaction
        reason = f"satisfaction is {state.satisfaction:.2f}, under {low:g} and falling"
        actions = [
            "Stop and restate the goal in one sentence.",
            "Promise less, and deliver one result that you have checked.",
        ]
        found.append(Strategy(name="repair_outcome", reason=reason, actions=actions))
    return found
