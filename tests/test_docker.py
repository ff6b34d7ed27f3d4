"""What can be checked of docker/ without an engine."""

import re
from pathlib import Path

import yaml

from affectgraph.graph.local import jars, launch
from affectgraph.settings import Settings

ROOT = Path(__file__).parents[1]
SERVICES = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]


def test_the_image_is_the_locked_neo4j_with_the_local_servers_privacy_settings(tmp_path):
    assert SERVICES["neo4j"]["image"].replace(":", "-") == jars.jar_folder(tmp_path).name
    launch.write_configuration(tmp_path, 1, 16)
    local = (tmp_path / "conf/neo4j.conf").read_text()
    for key in re.findall(r"^(\S*(?:telemetry|usage|fleet)\S*)=false", local, re.MULTILINE):
        variable = "NEO4J_" + key.replace("_", "__").replace(".", "_")
        assert SERVICES["neo4j"]["environment"][variable] == "false"


def test_secrets_have_no_default_and_only_loopback_is_published():
    own = SERVICES["affectgraph"]["environment"]
    secrets = SERVICES["neo4j"]["environment"]["NEO4J_AUTH"], *list(own.values())[1:]
    assert all(re.search(r"\$\{\w+:\?", secret) for secret in secrets)
    assert {name.removeprefix("AFFECTGRAPH_").lower() for name in own} <= set(Settings.model_fields)
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert ports == ["127.0.0.1:8765:8765"]


def test_what_the_dockerfile_copies_exists():
    copied = re.findall(r"^COPY (.+) \S+$", (ROOT / "docker/Dockerfile").read_text(), re.MULTILINE)
    assert [(ROOT / name).exists() for name in " ".join(copied).split()] == [True] * 4
