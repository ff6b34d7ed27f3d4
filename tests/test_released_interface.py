"""What a release offered is still offered. Things may be added, and never removed."""

import json

import pytest

from scripts.snapshot_interface import FOLDER, interface


def losses(old, new, path=""):
    """Where `new` lacks something of `old`, or asks for more than it did."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from losses(value, new[key], f"{path}/{key}") if key in new else [f"{path}/{key}"]
        for key in new.keys() - old.keys():
            added = new[key] if isinstance(new[key], dict) else {}
            if added.get("required") is True or added.get("default") == "required":
                yield f"{path}/{key} is required"
    elif isinstance(old, list) and isinstance(new, list):
        lost = [item for item in old if all(any(losses(item, other)) for other in new)]
        yield from (f"{path}/{item}" for item in lost)
        if path.endswith("Arguments/required") or (path.startswith("/mcp") and "required" in path):
            yield from (f"{path}/{item} is required" for item in new if item not in old)
    elif old != new:
        yield f"{path} was {old!r}"


@pytest.mark.parametrize("release", sorted(FOLDER.iterdir()), ids=lambda path: path.stem)
def test_a_released_interface_still_holds(release):
    now = json.loads(json.dumps(interface()))
    assert list(losses(json.loads(release.read_text()), now)) == []


def test_a_removal_or_a_new_demand_is_noticed():
    old = {"call": {"a": {"default": "1"}, "b": {"default": "2"}}}
    new = {"call": {"a": {"default": "1"}, "c": {"default": "required"}}}
    assert list(losses(old, new)) == ["/call/b", "/call/c is required"]
