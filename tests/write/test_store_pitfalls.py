"""Faults of the store: one call, one date or one setting must not harm the rest."""

from datetime import UTC, datetime, timedelta

import neo4j
import pytest

from affectgraph import InvalidInputError, Memory, ModelError
from tests.helpers import CORRECTIONS, T, correct_three_times, everything, later


@pytest.mark.parametrize("start", [T, datetime.now(UTC)])
def test_a_read_of_the_future_shows_it_and_stores_nothing(memory, start):
    memory.open_scenario("s", title="the launch", at=start)
    memory.expect("s", by=start + timedelta(7), confidence=0.9, at=start)
    ahead = start + timedelta(30)
    assert memory.scenario("s", now=ahead).expectations[0].outcome == "missed"
    memory.state("s", now=ahead), memory.recall("launch", now=ahead), memory.advise("s", now=ahead)
    memory.archive(dry_run=True, now=ahead), memory.public_view("s", now=ahead)
    done = memory.transition("s", "completed", at=start + timedelta(1))
    assert (done.expectation.outcome, done.state.trust > 0.7) == ("met", True)


def test_an_event_dated_years_ahead_is_refused(memory):
    memory.observe("hi", scenario="s", at=T)
    before, far = everything(memory), T.replace(year=2099)
    for call in (memory.observe, memory.submit, memory.open_scenario):
        with pytest.raises(InvalidInputError, match="2099-03-02 is more than 2 years ahead"):
            call("s", at=far)
    assert everything(memory) == before


def test_a_row_dated_years_ahead_gets_a_note_and_trust_still_falls(memory, tmp_path):
    rows = ["s,user,Fix the login.,2026-03-02 08:00", "s,assistant,Done.,2062-03-02 08:01"]
    (tmp_path / "t.csv").write_text("\n".join(["conversation,role,content,timestamp", *rows]))
    assert "2062-03-02 on line 3" in memory.import_files(tmp_path / "t.csv").notes[0]
    assert memory.state("s", now=correct_three_times(memory, "s")).trust < 0.4


def test_a_journalled_write_that_can_never_be_stored_is_set_aside_alone(
    memory, new_memory, tmp_path
):
    memory.observe("old", scenario="cold", at=T)
    memory.archive(scenarios=["cold"])
    memory.observe("hot", scenario="hot", id="taken", at=T)
    other = new_memory()
    memory.submit("again", scenario="cold", id="taken")
    memory.submit("later", scenario="cold"), other.submit("theirs", scenario="s")
    flushed = memory.flush()
    assert (flushed.ok, flushed.pending, "'taken' is in use" in flushed.failures[0]) == (
        False,
        0,
        True,
    )
    assert [e.text for e in memory.scenario("cold").events] == ["old", "later"]
    assert (other.flush().ok, memory.export(tmp_path / "all.jsonl")) == (True, 2)


def test_forgetting_under_other_rules_changes_no_other_scenario(memory, server):
    now = correct_three_times(memory, "kept")
    memory.observe(CORRECTIONS[0], scenario="gone", domain="garden", at=now)
    before = memory.state("kept", now=now)
    other = {"affect": {"trust": {"baseline": 0.95, "alpha_down": 0.01}}}
    with Memory(memory.user, settings=server | other) as elsewhere:
        elsewhere.forget("gone")
        assert elsewhere.state("kept", now=now) == memory.state("kept", now=now) == before
        assert "affect settings changed" in str(elsewhere.doctor())
        elsewhere.rederive()
    assert memory.state("kept", now=now).trust > 0.9


def test_stored_vectors_of_another_size_are_an_error(memory, cypher):
    memory.observe("The landlord raised the rent.", scenario="s", at=T)
    cypher(
        "MATCH (g:Segment {ag_user: $user}) SET g.vectors = $few", user=memory.user, few=b"\1" * 8
    )
    with pytest.raises(ModelError, match="not 384 wide"):
        memory.recall("landlord")


def test_a_commit_whose_answer_is_lost_makes_one_verdict(memory, monkeypatch):
    said = memory.observe("My cat is Miso.", scenario="s", at=T).event_id
    commit = neo4j.Transaction._commit

    def commit_and_lose_the_answer(transaction):
        monkeypatch.undo()
        commit(transaction)
        raise neo4j.exceptions.IncompleteCommit

    monkeypatch.setattr(neo4j.Transaction, "_commit", commit_and_lose_the_answer)
    verdict = memory.propose(
        "The cat is Miso", type="fact", evidence=[said], scenario="s", at=later(minutes=1)
    )
    assert neo4j.Transaction._commit is commit
    assert ([v.id for v in memory.audit("s")], verdict.belief.proposition) == (
        [verdict.id],
        "The cat is Miso",
    )
