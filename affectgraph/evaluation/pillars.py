"""Score the four pillars. Each score is the mean of its `parts`, which run from 0 to 1."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import pairwise

from affectgraph.evaluation import metrics
from affectgraph.evaluation.metrics import mean
from affectgraph.evaluation.playing import Played
from affectgraph.evaluation.protocol import Felt, Plan
from affectgraph.model.base import Record
from affectgraph.model.labels import PLACES

DEPTH = 10
PROBE_DAYS = (0, 3, 7, 14, 30, 60, 120)
_NOTHING = Felt("neutral", *PLACES["neutral"], vividness=0)
_CAUTIOUS = re.compile(
    r"\b(?:careful\w*|conservative|check\w*|verif\w+|confirm\w*|avoid|badly|risk\w*|test first)\b"
    "|小心|谨慎|确认|检查|避免",
    re.IGNORECASE,
)


class Pillar(Record):
    """`figures` are reported and not scored. `plots` holds what the report draws."""

    score: float
    n: int
    parts: dict[str, float]
    figures: dict[str, float] = {}  # noqa: RUF012
    plots: dict[str, dict[str, float]] = {}  # noqa: RUF012


def _pillar(n: int, parts: dict[str, Iterable[float]], **rest: object) -> Pillar:
    """A part that the suite has no cases for is left out."""
    cases = {name: list(values) for name, values in parts.items()}
    means = {name: mean(values) for name, values in cases.items() if values}
    return Pillar.model_validate({"score": mean(means.values()), "n": n, "parts": means, **rest})


def binding(runs: Sequence[Played]) -> Pillar:
    pairs = [
        (whose, truth, run.adapter.feeling(written, whose, run.end) or _NOTHING)
        for run in runs
        for event, written in run.events
        for whose, truth in (("user", event.feeling), ("agent", event.agent))
        if truth
    ]
    users = [(truth, felt.label) for whose, truth, felt in pairs if whose == "user"]
    points = [(PLACES[t], (felt.valence, felt.arousal)) for _, t, felt in pairs if t != "neutral"]
    confusion: dict[str, Counter[str]] = defaultdict(Counter)
    for true, found in users:
        confusion[true][found] += 1
    errors = [math.dist(*pair) for pair in points]
    return _pillar(
        len(pairs),
        {
            "label F1": metrics.f1_by_label(users).values(),
            "agent's label": (felt.label == t for whose, t, felt in pairs if whose == "agent"),
            "valence-arousal closeness": (max(0, 1 - error) for error in errors),
        },
        figures={
            "valence-arousal error": mean(errors),
            "valence-arousal cosine": mean(metrics.cosine(*pair) for pair in points),
        },
        plots=confusion,
    )


def retrieval(runs: Sequence[Played]) -> Pillar:
    asked = [
        (question, run.adapter.recall(question.query, run.end, DEPTH), run)
        for run in runs
        for script in run.scripts
        for question in script.queries
    ]
    rankings = [(q, [hit.scenario for hit in hits]) for q, hits, _ in asked if q.relevant]
    ranks = [metrics.first_hit(ranking, q.relevant) for q, ranking in rankings]
    refused = [(bool(q.relevant), not any(hit.offered for hit in hits)) for q, hits, _ in asked]
    wrongly = mean(refusal for answerable, refusal in refused if answerable)
    by_kind = defaultdict(list)
    for (question, _), rank in zip(rankings, ranks, strict=True):
        by_kind[f"hit@1, {question.kind}"].append(rank <= 1)

    def found(k: int) -> list[tuple[int, int]]:
        return [
            (len(set(ranking[:k]) & set(q.relevant)), len(q.relevant)) for q, ranking in rankings
        ]

    depths = range(1, DEPTH + 1)
    return _pillar(
        len(asked),
        {
            "hit@1": (rank <= 1 for rank in ranks),
            "NDCG@10": (metrics.ndcg(ranking, q.relevant) for q, ranking in rankings),
            "right refusals": (r * (1 - wrongly) for answerable, r in refused if not answerable),
            "evidence in the store": (
                _is_stored(quote, hit.scenario, run)
                for _, hits, run in asked
                for hit in hits[:1]
                for quote in hit.evidence or [""]
            ),
        },
        figures={
            "hit@5": mean(rank <= 5 for rank in ranks),
            "MRR": mean(1 / rank for rank in ranks),
            "answerable refused": wrongly,
            **{name: mean(hits) for name, hits in sorted(by_kind.items())},
        },
        plots={
            "precision": {str(k): mean(hits / k for hits, _ in found(k)) for k in depths},
            "recall": {str(k): mean(hits / wanted for hits, wanted in found(k)) for k in depths},
        },
    )


def _is_stored(quote: str, scenario: str, run: Played) -> bool:
    words = " ".join(quote.removesuffix("…").split())
    said = (" ".join(event.text.split()) for event, _ in run.events if event.scenario == scenario)
    return bool(words) and any(words in text for text in said)


def behaviour(
    present: Sequence[Played], masked: Sequence[Played], inverted: Sequence[Played]
) -> Pillar:
    own, blind, turned = (
        [pair for run in runs for pair in run.plans] for runs in (present, masked, inverted)
    )
    # Only where the past calls for something should its feeling change the plan.
    called_for = [i for i, (task, _) in enumerate(own) if task.expected]
    contrasts = [(own[i][1], other[i][1]) for i in called_for for other in (blind, turned)]

    def caution(plan: Plan) -> int:
        return len(_CAUTIOUS.findall(plan.text))

    return _pillar(
        len(own),
        {
            "expected actions present": (a in p.actions for t, p in own for a in t.expected),
            "unwanted actions absent": (
                not set(t.unwanted) & set(p.actions) for t, p in own if t.unwanted
            ),
            "Jaccard distance": (metrics.jaccard(a.actions, b.actions) for a, b in contrasts),
            "more cautious wording": (caution(a) > caution(b) for a, b in contrasts),
        },
        figures={
            "edit distance": mean(
                metrics.edit_distance(a.actions, b.actions) for a, b in contrasts
            ),
            "cautious words gained": mean(caution(a) - caution(b) for a, b in contrasts),
            "plans changed with no cause": mean(
                own[i][1].actions != blind[i][1].actions
                for i in range(len(own))
                if i not in called_for
            ),
        },
    )


def trajectory(runs: Sequence[Played]) -> Pillar:
    """A feeling that was never kept fails every probe."""
    felt = [(run, event, written) for run in runs for event, written in run.events if event.valence]
    probes = [
        [run.adapter.feeling(written, "user", written.at + timedelta(days)) for days in PROBE_DAYS]
        for run, _, written in felt
    ]
    curves = [[probe.vividness if probe else 0.0 for probe in row] for row in probes]
    kept = [curve for curve in curves if curve[0]]
    healed = {(id(run), e.scenario) for run, e, _ in felt if e.resolved_later}
    lessons = [
        run.adapter.goes_badly(script.domain, run.end) == script.goes_badly
        for run in runs
        for script in run.scripts
        if script.goes_badly is not None
    ]
    return _pillar(
        len(felt),
        {
            "fit to a decay": (metrics.decay_fit(PROBE_DAYS, curve) for curve in curves),
            "no jumps": (bool(c[0]) and all(b <= a + 1e-9 for a, b in pairwise(c)) for c in curves),
            "consistent label": (
                all(row) and len({p.label for p in row if p}) == 1 for row in probes
            ),
            "reread only if resolved": (
                row[-1] is not None and row[-1].resolved == ((id(run), e.scenario) in healed)
                for (run, e, _), row in zip(felt, probes, strict=True)
                if e.valence < 0
            ),
            "generalisations": lessons,
        },
        plots={
            "vividness": {str(d): mean(c[i] / c[0] for c in kept) for i, d in enumerate(PROBE_DAYS)}
        },
    )
