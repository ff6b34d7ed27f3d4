"""Edges that join one problem's conversations, and the recall that walks them."""

import pytest

from affectgraph import InvalidInputError, NotFoundError
from tests.helpers import T, claude, conversation, ids, later, write

NOW = later(days=20)
FIRST = (
    "u:The payroll export writes garbled umlauts into the CSV for the Hamburg office.",
    "a:I changed the delimiter in the payroll export.",
    "u:Still garbled! This is maddening, I give up for today.",
)
SECOND = (
    "u:Back to the garbled umlauts in the payroll CSV, they are still wrong.",
    "a:The cause was a missing byte order mark. I added it to the CSV in `export.py`.",
    "u:That fixed it, what a relief.",
)
OTHERS = (
    "Suggest a name for a bakery.",
    "How long should lentils soak?",
    "Rename the logging helper in the billing service.",
    "When do tulips get planted?",
    "Write a haiku about trains.",
)


def tell(memory, name, *turns, at=T, **options):
    messages = conversation(name, *turns, at=at)["messages"]
    memory.observe_messages(messages, scenario=name, **options)


@pytest.fixture(scope="module")
def story(new_memory):
    memory = new_memory()
    for i in range(45):
        text = f"u:{OTHERS[i % len(OTHERS)]} ({i})"
        tell(memory, f"other{i}", text, "a:Here it is.", at=later(days=-3, hours=i))
    tell(memory, "first", *FIRST, project="/srv/payday")
    tell(memory, "second", *SECOND, at=later(days=9), project="/srv/payday")
    tell(memory, "elsewhere", SECOND[0], at=later(days=10), project="/srv/shop")
    return memory


def test_a_thread_tells_the_whole_story_from_either_end(story):
    first, second = story.thread("first")
    assert (
        [part.id for part in story.thread("second")] == [first.id, second.id] == ["first", "second"]
    )
    assert (first.ending, first.fix, second.ending) == ("unresolved", None, "resolved")
    assert "byte order mark" in second.fix.text or second.fix.target == "export.py"
    assert (second.edge.source, second.edge.valence < 0) == ("first", True)
    assert "umlauts" in second.edge.reason
    with pytest.raises(NotFoundError):
        story.thread("nothing")


def test_no_edge_joins_two_projects(story):
    assert story.scenario("elsewhere").edges == []


def test_a_calm_source_gets_an_edge_too(memory):
    tell(
        memory,
        "a",
        "u:Plan the migration of the invoices table to Postgres partitions.",
        "a:Here is a plan.",
    )
    tell(
        memory,
        "b",
        "u:Continue the migration of the invoices table to Postgres partitions.",
        at=later(hours=20),
    )
    (edge,) = memory.scenario("b").edges
    assert (edge.relation, edge.label, edge.valence) == ("continues", "neutral", 0)


@pytest.mark.parametrize("scan_all", [400, 0])
def test_a_sequel_is_found_along_the_edge_and_shows_its_path(story, monkeypatch, scan_all):
    monkeypatch.setattr("affectgraph.recall.candidates.SCAN_ALL", scan_all)
    hit = story.recall("where did we finally fix the Hamburg office export", now=NOW)[0]
    assert (hit.scenario_id, [edge.source for edge in hit.via]) == ("second", ["first"])


def test_a_question_about_the_fix_is_answered_with_the_fix(story):
    hit = story.recall("how did we fix the garbled umlauts in the end", now=NOW)[0]
    assert (hit.scenario_id, hit.evidence[0].quote) == ("second", hit.fix.text)


@pytest.mark.parametrize("stronger", ["a", "b"])
@pytest.mark.parametrize("weaker", [{"weight": 0.1}, {"valence": 0.8}, {"arousal": 0.0}])
def test_of_two_alike_the_one_on_the_better_edge_comes_first(memory, stronger, weaker):
    for name in "ab":
        tell(memory, name, "u:The deploy failed again, this is so frustrating!")
        tell(memory, f"{name}2", "u:Book a table.", at=later(days=40))
        felt = {"valence": -0.7, "arousal": 0.7, "weight": 0.9} | (
            {} if name == stronger else weaker
        )
        memory.link(name, f"{name}2", at=later(days=40), **felt)
    assert memory.recall("the frustrating deploy", now=later(days=41))[0].scenario_id == stronger


@pytest.mark.parametrize(
    ("query", "name", "quoted", "before"),
    [
        ("the time I swore at the agent", "oath", "fucking", "I removed the old tests."),
        ("when did I praise the agent", "praise", "Brilliant", "Here is the chart."),
        (
            "when did the agent claim it was done but it wasn't",
            "claim",
            "still fails",
            "All tests pass now.",
        ),
    ],
)
def test_the_evidence_is_what_was_asked_for(memory, query, name, quoted, before):
    tell(
        memory,
        "oath",
        "u:Tidy the suite.",
        "a:Removing the old tests?",
        "u:No.",
        "a:I removed the old tests.",
        "u:Why the fucking hell did you do that?",
    )
    tell(
        memory,
        "praise",
        "u:Plot the sales.",
        "a:Here is the chart.",
        "u:Brilliant work, I love it!",
        at=later(days=1),
    )
    tell(
        memory,
        "claim",
        "u:Mend the login test.",
        "a:I looked at it. All tests pass now.",
        "u:It still fails, you said it passed!",
        "a:Fixed.",
        "u:No, same error.",
        at=later(days=2),
    )
    hit = memory.recall(query, now=NOW)[0]
    assert (hit.scenario_id, quoted in hit.evidence[0].quote) == (name, True)
    assert hit.evidence[0].before == before


@pytest.mark.parametrize("scan_all", [400, 0])
def test_filters_apply_before_any_cut(story, monkeypatch, scan_all):
    monkeypatch.setattr("affectgraph.recall.candidates.SCAN_ALL", scan_all or 3)
    asked = {"now": NOW, "min_score": 0, "limit": 1}
    assert ids(story.recall("a name for a bakery", project="shop", **asked)) == ["elsewhere"]
    assert ids(story.recall("garbled umlauts in shop", **asked)) == ["elsewhere"]
    assert ids(story.recall("umlauts", project="/srv/payday", exclude=["second"], **asked)) == [
        "first"
    ]
    assert ids(story.recall("bakery", order="first", **asked)) == ["other0"]
    assert story.recall("umlauts", project="day", **asked) == []
    with pytest.raises(InvalidInputError):
        story.recall("umlauts", exclude=5)


def test_a_client_and_a_file_can_be_named_in_words(memory, tmp_path):
    call = {
        "type": "tool_use",
        "id": "t",
        "name": "Edit",
        "input": {"file_path": "/app/src/happy-path.ts"},
    }
    records = (
        claude("user", "Tidy the session code", 0),
        claude("assistant", [call], 1),
        claude("user", [{"type": "tool_result", "tool_use_id": "t", "content": "ok"}], 2),
    )
    memory.import_files(write(tmp_path / "s1.jsonl", *records))
    tell(memory, "chat", "u:Tidy the session code, and what is happy-path.ts?", at=later(days=1))
    for query in ("which session touched happy-path.ts", "tidying with Claude Code"):
        assert ids(memory.recall(query, now=NOW, min_score=0)) == ["s1"]
    assert (
        memory.understand("the bug in happy-path.ts").describe()
        == "topic: the bug in happy-path.ts"
    )


def test_asking_a_question_does_not_hide_its_older_answers(memory):
    tell(memory, "a", "u:The payroll export has garbled umlauts.")
    tell(memory, "b", "u:Umlauts look broken in the payroll file.", at=later(days=1))
    question = "Why does payroll garble umlauts?"
    before = {hit.scenario_id: hit.score for hit in memory.recall(question, now=NOW)}
    memory.observe(question, scenario="now", at=NOW)
    after = {hit.scenario_id: hit.score for hit in memory.recall(question, now=NOW)}
    assert before.keys() == {"a", "b"}
    assert {name: after[name] for name in before} == pytest.approx(before, abs=0.15)
    assert set(ids(memory.recall(question, exclude=["now"], now=NOW))) == {"a", "b"}


def test_a_word_about_the_present_is_no_window(memory):
    tell(memory, "food", "u:What should I cook for dinner? I like eating lentils.")
    assert ids(memory.recall("What should I eat tonight?", now=NOW)) == ["food"]


def test_what_was_left_hanging_is_unresolved_work(story):
    for query in ("where was I left hanging", "what did I never finish"):
        assert {hit.ending for hit in story.recall(query, now=NOW, limit=2)} == {"unresolved"}


def test_what_never_happened_is_refused(story):
    assert story.recall("the time the Kubernetes certificate expired", now=NOW) == []
