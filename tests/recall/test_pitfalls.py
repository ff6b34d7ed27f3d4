import pytest

from affectgraph import InvalidInputError, Memory
from affectgraph.graph import search
from affectgraph.graph.codec import Rows
from tests.helpers import HashEncoder, T, conversation, ids, later, write


@pytest.fixture(params=["scanned", "indexed"])
def keywords_only(request, memory, server, monkeypatch):
    """A small memory is scanned whole. The indexes must give the same answers."""
    if request.param == "indexed":
        monkeypatch.setattr("affectgraph.recall.candidates.SCAN_ALL", 0)
    with Memory(memory.user, encoder=HashEncoder(), settings=server) as blind:
        blind.observe("water the plants", scenario="other", at=later(days=1))
        yield blind


def test_search_syntax_is_only_text(keywords_only):
    texts = {"ci": 'CI/CD broke (again!) on "main', "flag": "-Werror"}
    for name, text in texts.items():
        keywords_only.observe(text, scenario=name, at=T)
    for name, text in texts.items():
        assert ids(keywords_only.recall(text))[0] == name
    for text in ("AND", "~", "\\", "ag_owner:* OR *:*", "\x00\ud800"):
        assert keywords_only.recall(text) == []


def test_chinese_is_found_by_keyword_alone(keywords_only):
    keywords_only.observe("昨晚排查Redis死锁太痛苦了", scenario="s", at=T)
    assert ids(keywords_only.recall("死锁")) == ids(keywords_only.recall("redis")) == ["s"]


def test_a_long_query_is_answered_up_to_a_stated_limit(keywords_only):
    keywords_only.observe("a deadlock in the scheduler", scenario="s", at=T)
    words = " ".join(f"w{i}" for i in range(3000))
    assert ids(keywords_only.recall(f"deadlock {words}", min_score=0))[0] == "s"
    assert keywords_only.recall("".join(chr(0x4E00 + i) for i in range(2000))) == []
    with pytest.raises(InvalidInputError, match="30,000"):
        keywords_only.recall(words * 3)


def test_a_small_user_is_not_crowded_out_by_a_large_one(new_memory, tmp_path, monkeypatch):
    large, small = new_memory(), new_memory()
    many = (conversation(f"s{i}", "u:login bug", at=later(days=2 * i)) for i in range(500))
    large.import_files(write(tmp_path / "many.jsonl", *many))
    small.observe("sign-in trouble", scenario="mine", at=T)
    assert len(large.recall("login bug", limit=50)) == 50
    assert ids(small.recall("login bug")) == ["mine"]
    monkeypatch.setattr("affectgraph.recall.candidates.SCAN_ALL", 0)
    assert ids(small.recall("login bug")) == ["mine"]


@pytest.mark.parametrize("nearly_all", [1e-9, 1e9], ids=["others left out", "owner required"])
def test_keywords_find_a_users_own_segments_among_better_ones(new_memory, monkeypatch, nearly_all):
    monkeypatch.setattr("affectgraph.graph.search._NEARLY_ALL", nearly_all)
    before, own, after = sorted(
        (new_memory() for _ in range(3)), key=lambda memory: Rows(memory.user).owner
    )
    for memory in (before, after):
        memory.observe("wombat wombat", scenario="theirs", at=T)
    own.observe("a wombat dug under the fence by the shed", scenario="mine", at=T)
    for memory in (before, own, after):
        memory.observe("water the plants", scenario="growing", at=later(days=1))
    query, best_only = search.SegmentQuery(["wombat"], [], None), search.SourceLimits(by_keyword=1)
    found = own._parts.views.as_of(
        T, lambda view: search.candidates(view, query, best_only, cold=False)
    )
    assert {row.id for row in found} == {"mine", "growing"}


def test_an_empty_store_gives_an_empty_answer(memory, recwarn, caplog):
    assert memory.recall("that painful bug session") == []
    assert (list(recwarn), caplog.records) == ([], [])


def test_a_segment_is_found_while_it_grows_and_after_another_has_taken_over(keywords_only, cypher):
    said = {"a": ["deadlock", "scheduler"], "b": ["invoice", "rounding"]}
    for turn, name in [(0, "a"), (0, "b"), (1, "b"), (1, "a")]:
        keywords_only.observe(f"the {said[name][turn]} again", scenario=name, at=T)
        assert ids(keywords_only.recall(said[name][turn])) == [name]
        query = "MATCH (:Persona {ag_user: $user})-[:GROWING]->(g) RETURN g.scenario_id AS id"
        assert [row["id"] for row in cypher(query, user=keywords_only.user)] == [name]
    for name, words in said.items():
        assert [ids(keywords_only.recall(word)) for word in words] == [[name], [name]]
