"""What every release has stored must open whole."""

import base64
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import neo4j
import pytest

from affectgraph import Memory
from affectgraph.graph.local import local_server
from affectgraph.graph.local.compaction import compact
from affectgraph.settings import load_settings
from tests.helpers import everything, ids

pytestmark = pytest.mark.parametrize(
    "folder", sorted(Path(__file__).with_name("fixtures").iterdir()), ids=lambda path: path.name
)


def holds(found, expected):
    """A later release may report more, and never less or other."""
    if isinstance(expected, dict):
        return all(key in found and holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


def check(memory, folder):
    expected = json.loads((folder / "expected.json").read_text())
    found = everything(memory)
    assert holds(found, expected)
    assert ids(memory.recall("the frustrating export job"))[0] == "a"
    assert [belief.proposition for belief in memory.beliefs("c")] == ["The cat is Miso"]
    assert [boundary.topic for boundary in memory.boundaries()] == ["my diet"]
    assert memory.session("work", restore=False).check("write", "/secrets/key") == "denied"
    assert memory.restore("b")
    assert all(finding.ok for finding in memory.doctor())


def compact_away_a_secret(memory, local):
    """It shares this test's server, as each start of one is slow."""

    def holding_it():
        files = (path for path in local.home.rglob("*") if path.is_file())
        return [path for path in files if b"quillfeather" in path.read_bytes().lower()]

    other = memory.for_user("other")
    for number in range(20):
        other.observe(f"The Quillfeather audit, part {number}. " * 900, scenario="audit")
    other.forget("audit")
    assert holding_it()
    before = local.size()
    compact(local, lambda *_: None)
    assert (holding_it(), local.size() < before) == ([], True)


def test_an_export(memory, folder):
    assert memory.import_files(folder / "export.jsonl").skipped == []
    check(memory, folder)


def test_a_store_with_its_cold_files_and_journal(own_home, folder):
    def as_bytes(value):
        return base64.b64decode(value["base64"]) if value.keys() == {"base64"} else value

    dump = json.loads((folder / "store.json").read_text(), object_hook=as_bytes)
    local = local_server(load_settings(home=own_home))
    uri, auth = local.start().uri, ("neo4j", local.password())
    with neo4j.GraphDatabase.driver(uri, auth=auth, telemetry_disabled=True) as driver:
        for row in dump["schema"] + dump["indexes"]:
            driver.execute_query(row["text"])
        driver.execute_query(
            "UNWIND $nodes AS row CREATE (n:$(row.label)) SET n = row.values "
            "WITH count(*) AS made UNWIND $relationships AS row "
            "MATCH (a:$(row.start[0]) {ag_key: row.start[1]}) "
            "MATCH (b:$(row.end[0]) {ag_key: row.end[1]}) "
            "CREATE (a)-[r:$(row.type)]->(b) SET r = row.values",
            dump,
        )
        driver.execute_query("CALL db.awaitIndexes()")
    shutil.copytree(folder / "cold", own_home / "cold")
    with Memory("fixture", home=own_home) as memory:
        check(memory, folder)
        compact_away_a_secret(memory, local)
        assert holds(everything(memory), json.loads((folder / "expected.json").read_text()))
        assert ids(memory.recall("export"))[0] == "a"

    (own_home / "journal.sqlite").unlink()
    with closing(sqlite3.connect(own_home / "journal.sqlite")) as journal:
        journal.executescript((folder / "journal.sql").read_text())

    with Memory("fixture", home=own_home) as memory:
        assert memory.flush().ok
        session = memory.session("work", restore=False)
        assert (session.state.ui["panel"], session.messages()[0].text) == (
            "diff",
            "written in an outage",
        )
