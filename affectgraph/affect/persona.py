"""The user's long-term profile, derived from the scenarios' tallies."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from affectgraph.affect.appraisal import went_badly
from affectgraph.model.results import Generalisation, Persona, Trait, Values
from affectgraph.model.rules import DIMENSIONS, Rules
from affectgraph.model.scenarios import Tally

_PRIOR_WEIGHT = 4
_LEAST_CASES = 3
_LEAST_MESSAGES = 5


class Summary(NamedTuple):
    """What the profile needs of one scenario."""

    id: str
    type: str
    domain: str
    tally: Tally
    traits: Mapping[str, Sequence[str]]


def as_values(values: Sequence[float]) -> Values:
    return Values(**dict(zip(DIMENSIONS, values, strict=True)))


def baselines(rules: Rules, emotions: int, valence: float) -> tuple[float, ...]:
    """Mean valence shifts every baseline, slowly, and by `baseline_shift` at most."""
    counted = max(0, emotions - rules.baseline_after)
    weight = counted / (counted + rules.baseline_inertia)
    shift = rules.baseline_shift * weight * valence / max(emotions, 1)
    return tuple(min(1.0, max(0.0, d.baseline + shift)) for d in rules.dynamics)


def reliability(rules: Rules, met: int, missed: int) -> float:
    """The share of expectations met, starting from a prior worth four of them."""
    return (met + rules.prior_reliability * _PRIOR_WEIGHT) / (met + missed + _PRIOR_WEIGHT)


def describe(rules: Rules, user: str, scenarios: Sequence[Summary]) -> Persona:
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
        baselines=as_values(baselines(rules, total.emotions, total.valence)),
        affinity={name: t.valence / t.emotions for name, t in sums.items() if t.emotions},
        traits=_traits(total) + _believed(scenarios),
        generalisations=_generalisations(scenarios),
    )


def _sum(tallies: Sequence[Tally]) -> Tally:
    names = Tally.model_fields.keys() - {"felt", "strongest", "highlights", "signs"}
    return Tally(**{name: sum(getattr(tally, name) for tally in tallies) for name in names})


def _traits(total: Tally) -> list[Trait]:
    messages = total.user_messages
    if messages < _LEAST_MESSAGES:
        return []
    words = total.user_words / messages
    chinese = total.chinese_messages / messages
    technical = total.technical_messages / messages
    stops = total.interrupts + total.rejections + total.corrections
    rows = [
        (
            "communication_style",
            "terse" if words < 12 else "conversational" if words < 35 else "detailed",
            f"{words:.0f} words a message over {messages} messages",
        ),
        (
            "proficiency",
            "technical" if technical >= 0.15 else None,  # writing no code shows no lack of skill
            f"{total.technical_messages} of {messages} messages use code, paths or commands",
        ),
        (
            "supervision",
            "hands-on" if stops / messages >= 0.15 else "hands-off",
            f"{stops} corrections, rejections and interruptions in {messages} messages",
        ),
        (
            "language",
            "Chinese" if chinese > 0.8 else "mixed" if chinese > 0.1 else "English",
            f"{total.chinese_messages} of {messages} messages are in Chinese",
        ),
    ]
    return [Trait(name=name, value=value, evidence=seen) for name, value, seen in rows if value]


def _believed(scenarios: Sequence[Summary]) -> list[Trait]:
    """A trait candidate counts once its evidence comes from several scenarios."""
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


def _generalisations(scenarios: Sequence[Summary]) -> list[Generalisation]:
    """By type and by domain. A domain that holds just one type would only repeat it."""
    groups: dict[str, list[Summary]] = defaultdict(list)
    domains: dict[str, list[Summary]] = defaultdict(list)
    # One that has only been opened has not gone well or badly yet.
    for scenario in (s for s in scenarios if s.tally.events > 1 or s.tally.user_messages):
        domains[scenario.domain].append(scenario)
        if scenario.type != "conversation":
            groups[scenario.type].append(scenario)
    groups |= {name: group for name, group in domains.items() if group != groups.get(group[0].type)}
    found = []
    for subject, group in groups.items():
        if len(group) >= _LEAST_CASES:
            bad = [s for s in group if went_badly(s.tally)]
            bad.sort(key=lambda s: (-s.tally.negative, s.id))
            found.append(
                Generalisation(
                    subject=subject,
                    total=len(group),
                    went_badly=len(bad),
                    statement=f"{subject}: {len(bad)} of {len(group)} went badly",
                    examples=[s.id for s in bad[:3]],
                )
            )
    return sorted(found, key=lambda g: (-g.went_badly / g.total, g.subject))
