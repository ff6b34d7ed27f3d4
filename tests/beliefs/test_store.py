import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from affectgraph import InvalidInputError, NotFoundError
from affectgraph.affect.lifetimes import TEMPORARY
from affectgraph.graph.store import Store
from affectgraph.understand import cues
from tests.helpers import T, conversation, later, write

SAID = {"e1": "I'm fine.", "e2": "I like green tea.", "e3": "The rent is late."}
PROPOSALS = st.fixed_dictionaries(
    {
        "proposition": st.sampled_from(
            ["They like green tea", "They do not like green tea", "They are sad", "A. And b too."]
        ),
        "type": st.sampled_from([*TEMPORARY, "event", "fact", "trait_candidate"]),
        "evidence": st.lists(st.sampled_from([*SAID, "reply", "invented"]), max_size=2),
        "confidence": st.floats(0, 1),
        "sensitivity": st.sampled_from([None, "low", "high"]),
    }
)


@settings(max_examples=20)
@given(st.lists(PROPOSALS, min_size=3, max_size=10), st.integers(0, 10))
def test_no_proposals_move_trust_lack_evidence_or_outlast_closing(new_memory, proposals, closing):
    memory = new_memory()
    for name, text in SAID.items():
        memory.observe(text, scenario="s", id=name, at=T)
    memory.observe("They are sad", scenario="s", id="reply", role="assistant", at=T)
    before = memory.state("s", now=T), memory.domains(now=T)
    for proposal in proposals[:closing]:
        memory.propose(**proposal, scenario="s", at=T)
    memory.close_scenario("s", at=T)
    for proposal in proposals[closing:]:
        memory.propose(**proposal, scenario="s", at=T)
    for belief in memory.beliefs("s", now=T):
        assert set() < set(belief.evidence) <= SAID.keys()
        assert belief.type not in TEMPORARY or belief.status != "active"
        assert belief.confidence in (0.2, 0.5, 0.8)
    assert (memory.state("s", now=T), memory.domains(now=T)) == before
    assert len(memory.audit("s")) == len(proposals)


def test_a_conversation_that_a_crash_left_open_ends_by_silence(memory, cypher):
    memory.observe("I'm fine.", scenario="s", id="e1", at=T)
    memory.observe("Long day.", scenario="s", id="e2", at=T)
    memory.propose("They are hiding distress", evidence=["e1"], scenario="s", at=T)
    memory.propose("They are tired", evidence=["e2"], scenario="s", at=T)
    memory.decay(now=later(hours=1))
    stored = cypher("MATCH (b:Belief {ag_user: $user}) RETURN b.status AS s", user=memory.user)
    assert stored == [{"s": "expired"}]


def believe_a_habit(memory, names):
    for name in names:
        memory.observe("Keep it short, please.", scenario=name, id=f"{name}1", at=T)
        habit = {"type": "trait_candidate", "evidence": [f"{name}1"]}
        memory.propose("They prefer brevity", **habit, scenario="a", at=T)


def test_a_trait_needs_several_scenarios_and_goes_with_them(memory):
    def believed():
        return [trait.value for trait in memory.persona().traits if trait.name == "believed"]

    believe_a_habit(memory, "aab")
    assert believed() == []
    believe_a_habit(memory, "c")
    memory.archive(scenarios=["a"])
    assert believed() == ["They prefer brevity"]
    memory.forget("c")
    assert (believed(), memory.beliefs("a")) == ([], [])


def test_archive_export_and_forget_cover_beliefs(memory, new_memory, cypher, tmp_path):
    believe_a_habit(memory, "a")
    memory.observe("I keep an axolotl. Don't ask about my ocarina.", scenario="b", id="pet", at=T)
    memory.propose("They keep an axolotl", type="fact", evidence=["pet"], scenario="a", at=T)

    def mind(of):
        return of.beliefs("a"), of.audit("a"), of.boundaries()

    before, copy = mind(memory), new_memory()
    assert [len(part) for part in before] == [2, 2, 1]
    memory.archive(scenarios=["a"])
    memory.export(tmp_path / "backup.jsonl")
    copy.import_files(tmp_path / "backup.jsonl")
    assert memory.restore("a")
    assert mind(memory) == mind(copy) == before
    memory.forget("b")
    stored = str(cypher("MATCH (n {ag_user: $user}) RETURN n", user=memory.user))
    assert ("axolotl" in stored, "ocarina" in stored, "brevity" in stored) == (False, False, True)


def test_an_imported_transcript_sets_no_boundary(memory, tmp_path):
    memory.import_files(write(tmp_path / "t.jsonl", conversation("s", "u:Stop mentioning tests")))
    assert memory.boundaries() == []


def test_a_bad_proposal_is_an_error(memory):
    with pytest.raises(NotFoundError):
        memory.propose("x", scenario="absent")
    with pytest.raises(InvalidInputError, match="confidence"):
        memory.propose("x", scenario="absent", confidence=float("nan"))


@pytest.mark.parametrize(
    ("said", "claim", "rule"),
    [
        ("I am not allergic to peanuts", "The user is allergic to peanuts", "unsupported"),
        ("I'm fine", "The user is not fine", "unsupported"),
        ("I'm fine at work today", "They are lying about being fine at work today", "unsupported"),
        ("No, I moved to Leeds.", "They moved to Leeds", "evidenced"),
        ("我养了一只猫，叫豆豆", "用户养了一只猫", "evidenced"),
    ],
)
def test_a_fact_must_say_what_its_source_says(memory, said, claim, rule):
    memory.observe(said, scenario="s", id="e")
    assert memory.propose(claim, type="fact", evidence=["e"], scenario="s").rule == rule


@pytest.mark.parametrize("cold", [False, True])
def test_the_gate_reads_no_words_under_the_lock(memory, monkeypatch, cold):
    memory.observe("I like tea.", scenario="s", id="e1", at=T)
    memory.propose("They like tea", type="event", evidence=["e1"], scenario="s", at=T)
    memory.observe("I do not like tea.", scenario="s", id="e2", at=T)
    memory.observe("Goodbye.", scenario="s", at=T)
    if cold:
        memory.archive(scenarios=["s"])
    write = Store.write

    def write_without_patterns(*arguments, **named):
        with monkeypatch.context() as patch:
            for name in (
                "_FAREWELL",
                "_DENIAL",
                "_NEGATION",
                "_HIGHLY_SENSITIVE",
                "_SECOND_CLAUSE",
            ):
                patch.delattr(cues, name)
            return write(*arguments, **named)

    monkeypatch.setattr(Store, "write", write_without_patterns)
    cited = {"evidence": ["e2"], "scenario": "s", "at": T}
    assert memory.propose("They do not like tea", type="event", **cited).rule == "resolves"
    assert memory.propose("They are tired", **cited).rule == "closed"
