"""Load what a release has stored, and check that it reads as it did."""

import base64
import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import neo4j

from tests.helpers import everything, ids

FORMATS = sorted(Path(__file__).with_name("fixtures").iterdir())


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
