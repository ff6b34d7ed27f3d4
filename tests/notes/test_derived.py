"""What a note gives, and that it obeys all that the rest of the memory does."""

import pytest

from affectgraph import InvalidInputError, Memory
from affectgraph.loaders.projects import opt_out
from tests.helpers import everything, ids, later
from tests.notes.examples import RULE, WHY, noted, on_first, on_second

NOW = later(days=3)
QUERIES = ["the billing spreadsheet that made me furious", "账单少了一行"]


def stored(cypher, memory):
    return str(cypher("MATCH (n {ag_user: $user}) RETURN properties(n)", user=memory.user))


def test_titles_endings_feelings_edges_promises_and_lessons_come_of_it(shop):
    first, second = (noted(shop).scenario("first", now=NOW), shop.scenario("second", now=NOW))
    assert (first.title, first.ending) == ("Invoice export loses its last row", "unresolved")
    assert (first.domain, first.type, first.note.by) == ("data", "debugging", "a test")
    (anger,) = (emotion for emotion in first.emotions if emotion.label == "anger")
    assert (anger.gap.expected, anger.gap.reality) == ("the last row", "another guess")
    assert [topic.ending for topic in second.topics] == ["resolved", "smooth"]
    assert (second.topics[0].fix.text, second.topics[0].fix.verified) == ("Close the writer.", True)
    assert [(e.source, e.reason) for e in second.edges if e.relation == "continues"] == [
        ("first", WHY)
    ]
    assert [x.promise for x in second.expectations if x.promise] == [
        "I will send you the summary by Friday."
    ]
    assert [part.id for part in shop.thread("first", now=NOW)] == ["first", "second"]
    assert RULE in shop.brief("Fix the login bug.", project="shop", now=NOW).prompt
    assert [ids(shop.recall(query, now=NOW))[0] for query in QUERIES] == ["first"] * 2
    assert shop.reflection() is None


def test_the_most_painful_comes_first_and_a_trivial_one_never(shop):
    shop.observe("What time is it?", scenario="trivial", at=later(days=1))
    assert shop.reflection().scenario_id == "first"
    assert noted(shop).reflection() is None


def test_a_note_holds_while_its_conversation_grows_and_a_new_one_is_asked_for_late(shop):
    noted(shop)
    for number in range(3):
        assert shop.reflection() is None
        shop.observe(f"Add column {number}.", scenario="first", at=later(minutes=10 + number))
    assert shop.scenario("first").topics[0].summary
    assert shop.reflection().scenario_id == "first"


def test_a_rederive_a_reindex_and_an_archive_change_nothing(shop):
    """A note's signals spread over the graph as it is now, and a rederive's as it was then."""
    before = everything(noted(shop), NOW, QUERIES)
    shop.rederive()
    after = everything(shop, NOW, QUERIES)
    for old, new in zip(before["scenarios"], after["scenarios"], strict=True):
        assert old | {"affect": None} == new | {"affect": None}
        assert old["affect"]["trust"] == pytest.approx(new["affect"]["trust"], abs=0.01)
    shop.reindex()
    shop.archive(scenarios=["first"], now=NOW)
    assert ids(shop.recall(QUERIES[0], cold=True, now=NOW))[0] == "first"
    shop.restore("first")
    assert everything(shop, NOW)["scenarios"] == after["scenarios"]


def test_an_export_carries_it(shop, new_memory, tmp_path):
    noted(shop).export(tmp_path / "export.jsonl")
    other = new_memory()
    other.import_files(tmp_path / "export.jsonl")
    assert everything(other, NOW)["scenarios"] == everything(shop, NOW)["scenarios"]
    assert other.reflection() is None


def test_a_correction_outranks_it_before_or_after(shop):
    said = shop.scenario("first").events[2].id
    shop.correct("first", title="Mine", ending="resolved")
    noted(shop).correct("first", event=said, label="neutral")
    first = shop.scenario("first")
    assert (first.title, first.ending) == ("Mine", "resolved")
    assert said not in [e.event_id for e in first.emotions if e.whose == "user"]


def test_forgetting_takes_the_note_and_what_others_say_of_it(shop, cypher):
    noted(shop).forget("first")
    assert shop.scenario("second").note.topics[0].continues == []
    assert [w for w in ("invoice", "billing", "Reproduce") if w in stored(cypher, shop)] == []


def test_erasing_a_message_takes_all_that_may_retell_it(shop, cypher):
    noted(shop).forget("first", shop.scenario("first").events[0].id)
    assert [w for w in ("nvoic", "billing") if w in stored(cypher, shop)] == []
    assert RULE in [lesson.text for lesson in shop.lessons()]


def test_a_closed_topic_is_neither_sent_nor_taken(shop):
    shop.set_boundary("bank")
    assert "cents" not in shop.reflection("first").prompt
    note = on_first()
    note["decisions"][0]["text"] = "The bank wants cents."
    assert "closed" in shop.reflect("first", note).refused[0].reason
    shop.set_boundary("invoice")
    assert "nvoice" not in shop.reflection("second").prompt


def test_a_secret_that_comes_back_is_redacted(shop, cypher):
    key = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    note = on_first()
    note["topics"][0]["cause"] = f"The token {key} had expired."
    assert shop.reflect("first", note).kept
    assert key not in stored(cypher, shop)


def test_a_project_that_was_opted_out_is_not_sent(memory, server, tmp_path):
    with Memory(memory.user, home=tmp_path / "home", settings=server) as own:
        for text in ("The build is broken.", "Still broken!"):
            own.observe(text, scenario="private", project=str(tmp_path))
        opt_out(own.settings.home, str(tmp_path))
        assert own.reflection() is None
        with pytest.raises(InvalidInputError, match="opted out"):
            own.reflection("private")


def test_another_projects_topics_are_not_offered(shop):
    for text in ("Back to the invoice export.", "It drops the last row."):
        shop.observe(text, scenario="other", project="blog", at=NOW)
    assert "Earlier topics" not in shop.reflection("other").prompt


def test_a_task_that_comes_back_in_a_transcript_is_no_memory(shop):
    shop.observe(f"Please do this. {shop.reflection().prompt}", scenario="echo", at=NOW)
    assert [event.text for event in shop.scenario("echo").events] == ["Please do this."]


def test_notes_in_either_order_give_the_same(shop, new_memory, tmp_path):
    other = new_memory()
    other.import_files(tmp_path / "shop.jsonl")
    other.reflect("second", on_second(other), "a test")
    other.reflect("first", on_first(), "a test")
    assert everything(other, NOW)["scenarios"] == everything(noted(shop), NOW)["scenarios"]
