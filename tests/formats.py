"""Load what a release has stored, and check that its facts read as they did."""

import base64
import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import neo4j

from tests.helpers import everything, ids

FORMATS = sorted(Path(__file__).with_name("fixtures").iterdir())
SCENARIO_FACTS = (
    *("id", "state", "context", "parent", "children", "source", "opened_at", "last_at"),
    *("closed_at", "pinned", "project", "branch", "client"),
)
INFERRED_OF_AN_EVENT = {"position", "reading", "raw_reading", "reader", "unread"}


@contextmanager
def plain_cypher(local):
    uri, auth = local.start().uri, ("neo4j", local.password())
    with neo4j.GraphDatabase.driver(uri, auth=auth, telemetry_disabled=True) as driver:
        yield lambda text, **values: [r.data() for r in driver.execute_query(text, values).records]


def holds(found, expected):
    """A later release may report more, and never less or other."""
    if isinstance(expected, dict):
        return all(key in found and holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


def facts(read):
    """Keep what a user or a source gave. A later release may infer the rest otherwise."""

    def only(record, *names):
        return {name: record[name] for name in names if name in record}

    def of_scenario(scenario):
        events = [e for e in scenario["events"] if e["kind"] != "deadline"]
        stated = [x for x in scenario["expectations"] if not x.get("promise")]
        links = [edge for edge in scenario["edges"] if edge["gap_type"] == "manual"]
        return only(scenario, *SCENARIO_FACTS) | {
            "events": [only(event, *event.keys() - INFERRED_OF_AN_EVENT) for event in events],
            "expectations": [only(x, "id", "state", "after", "by", "constraints") for x in stated],
            "links": [only(e, "source", "target", "relation", "valence", "weight") for e in links],
        }

    return {
        "scenarios": [of_scenario(scenario) for scenario in read["scenarios"]],
        "keywords": {
            domain["name"]: domain["keywords"] for domain in read["domains"] if domain["keywords"]
        },
    }


def check(memory, folder):
    expected = json.loads((folder / "expected.json").read_text())
    assert holds(facts(everything(memory)), facts(expected))
    assert ids(memory.recall("the frustrating export job"))[0] == "a"
    assert [belief.proposition for belief in memory.beliefs("c")] == ["The cat is Miso"]
    assert [boundary.topic for boundary in memory.boundaries()] == ["my diet"]
    assert memory.session("work", restore=False).check("write", "/secrets/key") == "denied"
    assert memory.restore("b")
    assert [finding for finding in memory.doctor() if not finding.ok] == []


def load_store(local, folder):
    def as_bytes(value):
        return base64.b64decode(value["base64"]) if value.keys() == {"base64"} else value

    dump = json.loads((folder / "store.json").read_text(), object_hook=as_bytes)
    with plain_cypher(local) as run:
        run("MATCH (n) DETACH DELETE n")
        wanted = {row["text"] for row in dump["schema"] + dump["indexes"]}
        made = run("SHOW INDEXES YIELD * WHERE type <> 'LOOKUP' RETURN name, owningConstraint")
        for index in made:
            if any(f"`{index['name']}`" in text for text in wanted):
                wanted = {text for text in wanted if f"`{index['name']}`" not in text}
            else:  # a later format made it
                kind = "CONSTRAINT" if index["owningConstraint"] else "INDEX"
                run(f"DROP {kind} {index['name']}")
        for text in sorted(wanted):
            run(text)
        run(
            "UNWIND $nodes AS row CREATE (n:$(row.label)) SET n = row.values "
            "WITH count(*) AS made UNWIND $relationships AS row "
            "MATCH (a:$(row.start[0]) {ag_key: row.start[1]}) "
            "MATCH (b:$(row.end[0]) {ag_key: row.end[1]}) "
            "CREATE (a)-[r:$(row.type)]->(b) SET r = row.values",
            **dump,
        )
        run("CALL db.awaitIndexes()")
    shutil.copytree(folder / "cold", local.home / "cold", dirs_exist_ok=True)
