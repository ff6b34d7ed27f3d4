"""Write tests/fixtures/format-N: a store, its cold files, a journal and an export.

Run it once for each new format. Never write a released format's fixtures again.
"""

import base64
import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import neo4j

from affectgraph import Memory
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.graph.schema import FORMAT

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))
from tests.helpers import everything, free_port, later, small_history  # noqa: E402

_DUMP = {
    "schema": "SHOW CONSTRAINTS YIELD createStatement RETURN createStatement AS text",
    "indexes": "SHOW INDEXES YIELD createStatement, name, owningConstraint "
    "WHERE name STARTS WITH 'ag_' AND owningConstraint IS NULL RETURN createStatement AS text",
    "nodes": "MATCH (n) RETURN labels(n)[0] AS label, properties(n) AS values",
    "relationships": "MATCH (a)-[r]->(b) RETURN [labels(a)[0], a.ag_key] AS start, "
    "[labels(b)[0], b.ag_key] AS end, type(r) AS type, properties(r) AS values",
}


def fill(memory: Memory) -> None:
    small_history(memory, None)
    memory.observe(
        "My cat is Miso. Don't ask about my diet.", scenario="c", id="cat", at=later(hours=6)
    )
    memory.propose(
        "The cat is Miso", type="fact", evidence=["cat"], scenario="c", at=later(hours=6)
    )
    memory.correct("c", title="Miso", project="home")
    memory.observe("Always run the linter before you finish.", scenario="b", at=later(hours=6))
    memory.teach("Use bun, not node.", "home")
    memory.drop_lesson(memory.teach("Never use emoji.").id)
    memory.open_scenario("gone", at=later(hours=6))
    memory.forget("gone")
    memory.observe("This goes.", scenario="a", id="erased", at=later(hours=6))
    memory.forget("a", "erased")
    memory.session("work").deny("write", "/secrets")
    memory.archive(scenarios=["b"])
    memory.observe("Noted.", scenario="c", role="assistant", at=later(hours=6))


def main() -> None:
    folder = ROOT / "tests" / "fixtures" / f"format-{FORMAT}"
    folder.mkdir(parents=True)
    with scratch_memory("fixture", timezone="UTC") as memory:
        fill(memory)
        memory.export(folder / "export.jsonl")
        (folder / "expected.json").write_text(json.dumps(everything(memory)))
        local = memory._engine.database.local
        auth = ("neo4j", local.password())
        with neo4j.GraphDatabase.driver(
            local.start().uri, auth=auth, telemetry_disabled=True
        ) as db:
            dump = {k: [r.data() for r in db.execute_query(q).records] for k, q in _DUMP.items()}
        text = json.dumps(dump, default=lambda data: {"base64": base64.b64encode(data).decode()})
        (folder / "store.json").write_text(text)
        shutil.copytree(memory.settings.home / "cold", folder / "cold")

        away = {"neo4j_uri": f"bolt://127.0.0.1:{free_port()}"}
        with Memory("fixture", home=memory.settings.home, settings=away) as offline:
            offline.session("work").set("ui", "panel", "diff")
            offline.submit("written in an outage", scenario="work")
        with closing(sqlite3.connect(memory.settings.home / "journal.sqlite")) as journal:
            (version,) = journal.execute("PRAGMA user_version").fetchone()
            lines = [*journal.iterdump(), f"PRAGMA user_version = {version};"]
        (folder / "journal.sql").write_text("\n".join(lines))


if __name__ == "__main__":
    main()
