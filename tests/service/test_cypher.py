"""The `cypher` command, and the queries of docs/graph.md."""

import json
from pathlib import Path

import neo4j

from scripts.snapshot_interface import code_blocks
from tests.helpers import CORRECTIONS

PAGE = Path(__file__).parents[2] / "docs" / "graph.md"


def test_every_query_of_the_manual_gives_what_it_says(talk, cli):
    talk(0, "u:Book a table for Friday.", "a:Booked.", name="calm")
    again = [turn for text in CORRECTIONS for turn in ("a:Fixed.", f"u:{text}")]
    talk(
        1, "u:The export job drops rows.", *again, "a:Fixed.", "u:It works, thanks!", name="ordeal"
    )
    talk(1.1, "u:Add a test for the export job.", name="after")
    found = [
        json.loads(cli("cypher", "--json", query).stdout) for query in code_blocks(PAGE, "cypher")
    ]
    recent, painful, path, spread, cooling = found
    assert [row["id"] for row in recent] == ["after", "ordeal", "calm"]
    assert (recent[1]["trust"] < 0.5, recent[0]["last_active"][:10]) == (True, "2026-03-03")
    assert (painful[0]["source"], painful[0]["valence"] < -0.5) == ("ordeal", True)
    assert (path[0]["id"], path[0]["trouble"] in CORRECTIONS) == ("ordeal", True)
    assert spread[0]["node"] == "s:ordeal"
    assert 0 < spread[-1]["reach"] < 1
    assert {row["id"] for row in cooling} == {"calm", "after"}


def test_it_only_reads_unless_told_otherwise(memory, talk, cli):
    talk(0, "u:\x1b[2JHello.")
    change = "MATCH (s:Scenario {ag_user: $user}) SET s.title = 'Mine' RETURN s.title AS title"
    refused = cli("cypher", change)
    assert (refused.returncode, "--write" in refused.stderr) == (1, True)
    assert memory.scenario("day 0").title != "Mine"
    assert "Mine" in cli("cypher", "--write", "-", input=change).stdout
    shown = cli("cypher", "MATCH p = (:Scenario {ag_user: $user})-[:HAS_EVENT]->() RETURN p").stdout
    assert ("Hello" in shown, "\x1b" in shown) == (True, False)
    assert "Invalid input" in cli("cypher", "MATCH (").stderr


def test_the_local_login_opens_the_server(local, cli):
    home = {"AFFECTGRAPH_HOME": str(local.folder.parent), "AFFECTGRAPH_NEO4J_URI": ""}
    found = json.loads(cli("db", "login", "--json", **home).stdout)
    with neo4j.GraphDatabase.driver(
        found["uri"], auth=(found["username"], found["password"]), telemetry_disabled=True
    ) as driver:
        assert driver.execute_query("RETURN 1 AS one").records[0]["one"] == 1
