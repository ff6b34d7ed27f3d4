import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectgraph import FormatError, InvalidInputError
from affectgraph.evaluation import adapters, metrics, runner
from affectgraph.evaluation.recall import evaluate_recall
from affectgraph.evaluation.recall_set import read_queries
from affectgraph.evaluation.report import html_report
from affectgraph.evaluation.suite import SHIPPED, read_suite
from affectgraph.settings import load_settings
from affectgraph.understand.chat import Chat
from tests.helpers import CORRECTIONS, conversation, jsonl, write

SCRIPTS = read_suite(SHIPPED)
EQUAL = runner.pillar_weights({})


def quietly(*_):
    pass


@pytest.fixture(scope="module")
def systems(store):
    with adapters.shipped(store, ablate=True) as found:
        yield found


def test_a_broken_memory_scores_worse_on_the_pillar_that_it_breaks(systems):
    result = runner.evaluate(systems, [SCRIPTS[0], SCRIPTS[6]], EQUAL, None, quietly)

    def score(system, pillar):
        return result.systems[system].pillars[pillar].score

    for system, pillar in [
        ("shuffled labels", "binding"),
        ("no decay", "trajectory"),
        ("emotion masked", "behaviour"),
        ("BM25", "binding"),
    ]:
        assert score(system, pillar) < score("affectgraph", pillar) - 0.1
    assert score("no decay", "binding") == score("affectgraph", "binding")
    hostile = {"<script>": result.systems["BM25"]}
    page = html_report(result.model_copy(update={"systems": result.systems | hostile}))
    assert (page.count("<svg"), "<script" in page, "http" in page) == (2, False, False)


def test_a_model_makes_the_plans_when_there_is_an_endpoint(systems, endpoint):
    endpoint.replies[:] = [{"actions": ["change_approach", "dance"], "plan": "Check."}] * 6
    chat, only = Chat(load_settings(**endpoint.settings)), {"BM25": systems["BM25"]}
    weights = runner.pillar_weights({"binding": "0", "retrieval": "0", "trajectory": "0"})
    scores = runner.evaluate(only, SCRIPTS[:1], weights, chat, quietly).systems["BM25"]
    assert scores.pillars["behaviour"].parts["expected actions present"] == 0.5
    assert (scores.overall, len(endpoint.requests)) == (scores.pillars["behaviour"].score, 6)


def test_the_shipped_suite_spans_months_and_shares_no_text_with_the_training_lines():
    files = (Path(__file__).parents[2] / "training").rglob("*.tsv")
    cells = {
        cell
        for file in files
        for line in file.read_text("utf-8").splitlines()
        for cell in line.split("\t")
    }
    said = {e.text for s in SCRIPTS for e in s.events if e.role == "user"}
    assert (said | {q.query for s in SCRIPTS for q in s.queries}) & cells == set()
    assert len(SCRIPTS) >= 40
    assert all((s.events[-1].at - s.events[0].at).days > 60 for s in SCRIPTS)


def test_a_bad_suite_or_weight_is_named(tmp_path):
    with pytest.raises(FormatError, match=r"s\.jsonl:1: domain"):
        read_suite(write(tmp_path / "s.jsonl", {"id": "x"}))
    with pytest.raises(InvalidInputError, match="binding, retrieval"):
        runner.pillar_weights({"speed": "1"})


def test_a_recall_set_is_scored_by_kind_with_refusals_apart(memory, tmp_path):
    talks = conversation("bad", f"u:{CORRECTIONS[1]}"), conversation("tea", "u:How do I brew tea?")
    asked = [
        {"query": "when I was frustrated", "relevant": ["bad"], "kind": "emotion-only"},
        {"query": "brewing tea", "relevant": ["bad"], "kind": "topic-only"},
        {"query": "repairing a violin"},
    ]
    (tmp_path / "queries.jsonl").write_text(jsonl(*(q | {"user": memory.user} for q in asked)))
    episodes = [write(tmp_path / "episodes.jsonl", *talks)]
    report = evaluate_recall(
        memory, episodes, read_queries(tmp_path), ablate=True, progress=quietly
    )
    assert report.ranking["feeling"]["affectgraph"].hit_at_1.value == 1
    assert (report.misses, report.unanswerable_refused.value) == (["brewing tea"], 1)
    assert "no paths" in json.loads(report.model_dump_json())["ranking"]["all"]


PLANS = st.lists(st.sampled_from("abc"), max_size=5)


@given(PLANS, PLANS)
def test_distances_are_symmetric_and_zero_only_for_equals(a, b):
    assert 0 <= metrics.edit_distance(a, b) == metrics.edit_distance(b, a) <= 1
    assert (metrics.edit_distance(a, b) == 0) == (a == b)
    assert (metrics.jaccard(a, b) == 0) == (set(a) == set(b))


def test_measures_agree_with_worked_cases():
    assert metrics.ndcg(["x", "a"], ["a"]) == pytest.approx(0.6309, abs=1e-4)
    assert metrics.f1_by_label([("a", "a"), ("a", "b"), ("b", "b")]) == {"a": 2 / 3, "b": 2 / 3}
    assert metrics.decay_fit([0, 1, 2], [1, 0.5, 0.25]) == pytest.approx(1)
    assert metrics.decay_fit([0, 1, 2], [1, 1, 1]) == 0
