"""The plans of the queries that everyday calls make."""

import re
from pathlib import Path

import neo4j
import pytest

from affectgraph import Memory, cypher
from affectgraph.graph.codec import Rows
from affectgraph.recall.listing import around
from tests.helpers import conversation, correct_three_times, later, small_history, write

# These run on every call, and must stop at their LIMIT instead of sorting all that a user has.
IN_INDEX_ORDER = ("search/candidates", "reads/recent", "reads/in_progress", "search/last_felt")


def operators(plan):
    yield plan["operatorType"].partition("@")[0]
    for child in plan.get("children", []):
        yield from operators(child)


def connect(server):
    auth = ("neo4j", server["neo4j_password"])
    return neo4j.GraphDatabase.driver(server["neo4j_uri"], auth=auth, telemetry_disabled=True)


@pytest.fixture(scope="module")
def sixty(new_memory, tmp_path_factory):
    memory, talks = (
        new_memory(),
        (conversation(f"s{i}", "u:hello", at=later(days=i)) for i in range(60)),
    )
    memory.import_files(write(tmp_path_factory.mktemp("sixty") / "talks.jsonl", *talks))
    return memory


@pytest.fixture(scope="module")
def plans(new_memory, server, tmp_path_factory):
    queries, now = {}, later(hours=7)
    with (
        Memory(new_memory().user, settings=server) as memory,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr("affectgraph.recall.candidates.SCAN_ALL", 0)
        memory._engine.database.tracer = lambda name, *query: queries.setdefault(name, query)
        small_history(memory, tmp_path_factory.mktemp("plans"))
        correct_three_times(memory, "a", later(hours=6))
        memory.archive(scenarios=["b"], now=now)
        for query in ("frustrated and then relieved about the export", "a time I felt like this"):
            memory.recall(query, cold=True, now=now)
        event = memory.observe("Don't ask about that", at=now).event_id
        memory.propose("They are tired", evidence=[event], scenario="a", at=now)
        for read in (memory.public_view, memory.scenario, memory.why):
            read("a", now=now)
        memory.teach("Never use emoji.")
        memory.expect("a", by=later(hours=8), at=now)
        memory.brief("The export job drops rows again", scenario="a", now=now)
        memory.digest(now=now)
        memory.scenarios(now=now)
        around(memory._parts.store.reads, "a")
        memory.sessions()
        memory.restore("b")
        patch.setattr("affectgraph.upkeep.erasure._SHORT_LOG", 0)
        for name in "cd":
            memory.forget(name)
    del queries["schema"]
    with connect(server) as driver:
        return {
            name: set(operators(driver.execute_query(f"EXPLAIN {text}", values).summary.plan))
            for name, (text, values) in queries.items()
        }


def test_forgetting_reads_the_log_in_index_order(plans):
    assert "Top" not in plans["erasure/entries_near"]


def test_no_hot_query_scans_a_whole_label(plans):
    assert len(plans) > 30
    scans = {name: [step for step in steps if "Scan" in step] for name, steps in plans.items()}
    assert {name: found for name, found in scans.items() if found} == {}


def test_a_query_in_index_order_names_its_index(sixty, server):
    """Without that, some statistics lead Neo4j to scan every user's part of the index."""
    folder, ordered = Path(cypher.__file__).parent, {}
    for path in folder.rglob("*.cypher"):
        text = cypher.query(f"{path.parent.name}/{path.stem}", 384)
        if count := len(re.findall(r"ORDER BY \w+\.ag_(?:user|label)", text)):
            assert text.count("USING INDEX SEEK") == count, path.name
            ordered[path.name] = text
    assert len(ordered) > 10
    with connect(server) as driver:
        for name, text in ordered.items():
            summary = driver.execute_query(f"EXPLAIN {text}").summary
            assert "NodeIndexScan" not in set(operators(summary.plan)), name
            assert not [s for s in summary.gql_status_objects if s.raw_classification == "HINT"]


@pytest.mark.parametrize("name", IN_INDEX_ORDER)
def test_the_latest_come_in_index_order(plans, name):
    assert not plans[name] & {"Top", "Sort"}


@pytest.mark.parametrize(
    ("name", "asked"),
    [
        ("erasure/unused", {"domain": "general", "type": None}),
        ("search/names", {"projects": [], "client": None, "file": None}),
        ("search/narrowed", {"ids": ["s1"], "sources": ["ids"], "pool": 9}),
    ],
)
def test_a_search_that_is_turned_off_reads_nothing(sixty, server, name, asked):
    def rows(step):
        return max([step.get("rows", 0), *map(rows, step.get("children", []))])

    text = cypher.query(name, 384)
    values = dict.fromkeys(re.findall(r"\$(\w+)", text)) | {"since": 0, "most": 9} | asked
    values |= {"user": sixty.user, "owner": Rows(sixty.user).owner}
    with connect(server) as driver:
        assert rows(driver.execute_query(f"PROFILE {text}", values).summary.profile) < 10
