"""Rules of the layout that import-linter cannot see."""

import ast
import json
import re
from pathlib import Path

from affectgraph import cypher
from affectgraph.graph import codec

PACKAGE = Path(cypher.__file__).parents[1]
SOURCES = {
    path.relative_to(PACKAGE).as_posix(): path.read_text("utf-8") for path in PACKAGE.rglob("*.py")
}
QUERIES = {f"{path.parent.name}/{path.stem}" for path in cypher.FOLDER.glob("*/*.cypher")}


def modules_with(pattern):
    return {name for name, text in SOURCES.items() if re.search(pattern, text)}


def test_only_the_graph_names_a_query_or_sees_a_row():
    users = modules_with(
        "|".join(f'"{name}"' for name in QUERIES) + r"|codec import .*\bRow\b|\.tx\b"
    )
    assert {name for name in users if not name.startswith("graph/")} == set()


def test_every_query_is_used():
    unused = {name for name in QUERIES if not modules_with(f'"{name}"')}
    assert {name for name in unused if not name.startswith("migrations/")} == set()


def test_only_the_memory_package_touches_what_is_private_to_memory():
    assert {name.split("/")[0] for name in modules_with(r"\._(?:parts|engine)\b")} == {"memory"}


def test_the_rules_and_the_scorer_do_no_io():
    users = modules_with(r"\bopen\(|\.read_text\(|datetime\.now|\breads\b\.|import (?:os|time)\b")
    assert {
        name for name in users if re.match(r"affect/|recall/(ranking|topic|feeling)", name)
    } == set()


def test_every_module_and_public_class_says_what_it_is_for():
    silent = [
        f"{name} {getattr(node, 'name', '')}"
        for name, text in SOURCES.items()
        for node in (ast.parse(text), *ast.parse(text).body)
        if isinstance(node, ast.Module | ast.ClassDef)
        and not getattr(node, "name", "").startswith("_")
        if not ast.get_docstring(node)
    ]
    assert silent == []


def test_every_property_that_a_release_stored_keeps_its_name_and_type():
    declared = {node.__label__: node.defined_properties() for node in codec.node_classes()}
    by_cypher_or_rows = re.compile(r"ag_|growing_|cold_|last_(segment|topic)$")
    beside_the_record = {"mood", "seen", "ends", "writes", "nodes", "strength", "due"}
    beside_the_record.add("last_emotion")  # of a topic, whose `cost` an upgrade derives instead
    dump = json.loads((Path(__file__).parent / "fixtures/format-2/store.json").read_text())
    for node in dump["nodes"]:
        properties = declared[node["label"]]
        for name, value in node["values"].items() if len(properties) > 2 else ():
            if name in properties and not isinstance(value, dict):  # a dict stands for bytes
                assert properties[name].deflate(properties[name].inflate(value)) == value
            elif name not in properties:
                assert by_cypher_or_rows.match(name) or name in beside_the_record
