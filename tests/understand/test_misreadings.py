"""What the models once misread. None of these sentences is in the training data."""

import ast
import re
from pathlib import Path

import pytest

from affectgraph import Memory
from affectgraph.understand.model_files import DEFAULT_MODEL
from tests.helpers import conversation, ids, later

ROOT = Path(__file__).parents[2]


def talk(memory, *turns, name="s", **when):
    memory.observe_messages(conversation(name, *turns, **when)["messages"], scenario=name)
    return memory.scenario(name)


@pytest.mark.parametrize(
    "said",
    [
        "Cancel the subscription when the component unmounts.",
        "Add a button to delete my account.",
        "We need a person table.",
    ],
)
def test_work_on_software_is_no_sign(memory, said):
    talk(memory, f"u:{said}")
    kinds = {sign.kind for sign in memory.standing(now=later(hours=1)).signs}
    assert kinds.isdisjoint({"leaving", "asked_for_person"})


@pytest.mark.parametrize(
    "turns",
    [
        ("u:Give me a dinner idea.", "a:Try a lentil curry.", "u:Also I'm not vegetarian anymore."),
        (
            *("u:My landlord still hasn't fixed the heating.", "a:That sounds miserable."),
            *("u:I told him twice already and he ignored me.", "a:You could put it in writing."),
            "u:And now he wants more rent, it's outrageous.",
        ),
        ("u:Book the engineer.", "a:Tuesday is free. What time?", "u:Lovely, after 2 is best."),
        ("u:The wifi is down.", "a:I restarted the router. Try now.", "u:It's back!"),
        ("u:My essay is gone.", "a:I have restored the file.", "u:you absolute hero"),
    ],
)
def test_these_correct_nobody(memory, turns):
    section = talk(memory, *turns)
    assert not any(e.reading.does("correction") for e in section.events if e.reading)
    assert not any(m.valence < 0 and m.about_agent for m in section.emotions if m.position)


def test_a_plain_question_after_a_fix_leaves_it_resolved(memory):
    fixed = "a:I fixed the rounding in `totals.py`, and all tests pass."
    turns = "u:The totals are off by a cent.", fixed, "u:Does that also cover refunds?"
    assert talk(memory, *turns).ending in ("resolved", "smooth")


def test_a_pasted_exit_status_is_no_title(memory):
    turns = "u:Exit status 1", "a:The build fails because the linker cannot find libssl."
    assert "libssl" in talk(memory, *turns).title


@pytest.mark.parametrize(
    ("query", "understood"),
    [
        ("abandoned cart email", "topic: abandoned cart email"),
        ("curse of dimensionality chat", "topic: curse of dimensionality chat"),
        ("upgrade to the latest React", "topic: upgrade to the latest React"),
        ("what did we leave unresolved", "outcome: unsolved"),
    ],
)
def test_the_subject_of_a_query_is_no_condition(memory, query, understood):
    assert memory.understand(query).describe() == understood


def test_a_feeling_alone_is_no_hit(memory):
    talk(memory, "u:Sort my inbox.", "a:Done.", "u:You archived the wrong mails, I'm furious!")
    for day, said in enumerate(
        ("Plan a picnic.", "Explain compound interest.", "Fix the build."), 1
    ):
        talk(memory, f"u:{said}", "a:Here you are.", name=said, at=later(days=day))
    assert ids(memory.recall("angry about my inbox")) == ["s"]
    assert memory.recall("angry that you deleted my photos") == []


def test_the_most_painful_edge_leaves_the_most_painful_scenario(memory, cypher):
    again = "a:Fixed.", "u:Still broken, this is maddening!"
    for hour, (name, times) in enumerate((("mild", 1), ("ordeal", 4), ("last", 0))):
        turns = "u:Mend the search box.", *again * times, "a:Fixed.", "u:That works, thanks!"
        talk(memory, *turns, name=name, at=later(hours=hour))
    worst = """MATCH (a {ag_user: $user})-[e:EMOTION_EDGE]->() WHERE e.valence < -0.5
    RETURN a.uid AS id, e.whose AS whose ORDER BY e.valence LIMIT 1"""
    assert list(map(dict, cypher(worst, user=memory.user))) == [{"id": "ordeal", "whose": "user"}]


def test_a_memory_of_the_former_encoder_moves_to_the_default(new_memory, server, cypher):
    user = new_memory().user
    with Memory(user, settings=server | {"encoder": DEFAULT_MODEL}) as old:
        talk(old, "u:My cat keeps being sick after meals.", name="cat")
        talk(old, "u:Renew the TLS certificate.", name="tls", at=later(days=1))
    cypher("MATCH (n:Persona|Scenario {ag_user: $user}) SET n.derived = 8", user=user)
    with Memory(user, settings=server) as new:
        assert ids(new.recall("猫吃完饭就吐")) == ["cat"]
        assert [check.name for check in new.doctor() if not check.ok] == []


def test_no_sentence_of_a_test_is_a_training_line():
    def plain(text):
        return " ".join(re.findall(r"\w+", re.sub("^[ua]:", "", text).lower()))

    files = [
        path for path in (ROOT / "training").rglob("*.t[sx][vt]") if "people" not in path.parts
    ]
    lines = (line for path in files for line in path.read_text("utf-8").splitlines())
    taught = {plain(line.rpartition("\t")[2]) for line in lines}
    trees = (ast.parse(path.read_text("utf-8")) for path in (ROOT / "tests").rglob("*.py"))
    nodes = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
    said = {plain(node.value) for node in nodes if isinstance(node.value, str)}
    assert [text for text in said & taught if len(text.split()) > 3] == []
