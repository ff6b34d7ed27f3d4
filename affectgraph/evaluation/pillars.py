"""Score the four pillars. Each score is the mean of its `parts`, which run from 0 to 1."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import pairwise

from affectgraph.evaluation import metrics
from affectgraph.evaluation.metrics import mean
from affectgraph.evaluation.protocol import Felt
from affectgraph.evaluation.suite import Played
from affectgraph.model.base import Record
from affectgraph.model.events import PLACES

DEPTH = 10
PROBE_DAYS = (0, 3, 7, 14, 30, 60, 120)
_NOTHING = Felt("neutral", *PLACES["neutral"], vividness=0)
_CAUTIOUS = re.compile(
    r"\b(?:careful\w*|conservative|check\w*|verif\w+|confirm\w*|avoid|badly|risk\w*|test first)\b"
    "|小心|谨慎|确认|检查|避免",
    re.IGNORECASE,
)


class Pillar(Record):
    """A pillar's score. `figures` are reported but not scored, and the report draws `plots`."""

    score: float
    n: int
    parts: dict[str, float]
    figures: dict[str, float] = {}  # noqa: RUF012
    plots: dict[str, dict[str, float]] = {}  # noqa: RUF012


def _pillar(n: int, parts: dict[str, Iterable[float]], **rest: object) -> Pillar:
    """Score a pillar as the mean of its parts. A part that has no cases is left out."""
    cases = {name: list(values) for name, values in parts.items()}
    means = {name: mean(values) for name, values in cases.items() if values}
    return Pillar.model_validate({"score": mean(means.values()), "n": n, "parts": means, **rest})


def binding(runs: Sequence[Played]) -> Pillar:
    """Score whether the right emotion is stored with each event."""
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
    """Score whether queries find their scenarios, and are refused when there is none."""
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

    precision: dict[str, float] = {}
    recall: dict[str, float] = {}
    for k in range(1, DEPTH + 1):
        found = [(len(set(ranking[:k]) & set(q.relevant)), q) for q, ranking in rankings]
        precision[str(k)] = mean(count / k for count, _ in found)
        recall[str(k)] = mean(count / len(q.relevant) for count, q in found)
    return _pillar(
        len(asked),
        {
            "hit@1": (rank <= 1 for rank in ranks),
            "NDCG@10": (metrics.ndcg(ranking, q.relevant) for q, ranking in rankings),
            "right refusals": (
                1 - wrongly if r else 0 for answerable, r in refused if not answerable
            ),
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
        plots={"precision": precision, "recall": recall},
    )


def _is_stored(quote: str, scenario: str, run: Played) -> bool:
    """Return whether a quote was really said in a scenario."""
    words = " ".join(quote.removesuffix("…").split())
    said = (" ".join(event.text.split()) for event, _ in run.events if event.scenario == scenario)
    return bool(words) and any(words in text for text in said)


def behaviour(
    present: Sequence[Played], masked: Sequence[Played], inverted: Sequence[Played]
) -> Pillar:
    """Score whether plans suit the past, and differ when its feelings are masked or inverted."""
    own, blind, turned = (
        [p for run in runs for p in run.plans] for runs in (present, masked, inverted)
    )
    # Only where the past calls for something should its feeling change the plan.
    called_for = [i for i, (task, _) in enumerate(own) if task.expected]
    contrasts = [(own[i][1], other[i][1]) for i in called_for for other in (blind, turned)]
    caution = [
        len(_CAUTIOUS.findall(a.text)) - len(_CAUTIOUS.findall(b.text)) for a, b in contrasts
    ]
    edits = (metrics.edit_distance(a.actions, b.actions) for a, b in contrasts)
    changed = (
        a.actions != b.actions for (t, a), (_, b) in zip(own, blind, strict=True) if not t.expected
    )
    return _pillar(
        len(own),
        {
            "expected actions present": (a in p.actions for t, p in own for a in t.expected),
            "unwanted actions absent": (
                not set(t.unwanted) & set(p.actions) for t, p in own if t.unwanted
            ),
            "Jaccard distance": (metrics.jaccard(a.actions, b.actions) for a, b in contrasts),
            "more cautious wording": (gain > 0 for gain in caution),
        },
        figures={
            "edit distance": mean(edits),
            "cautious words gained": mean(caution),
            "plans changed with no cause": mean(changed),
        },
    )


def trajectory(runs: Sequence[Played]) -> Pillar:
    """Score whether feelings fade, resolve and generalise. One never stored fails every probe."""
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
