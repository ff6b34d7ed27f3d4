"""Every name that a release's manual showed still exists. test_docs.py runs its snippets."""

import json

import pytest

from scripts.snapshot_interface import FOLDER, Name, public_names


def breaks(released, names):
    """Yield each released name that is gone, and each that is newly required (marked `!`)."""
    now = {(owner, name): required for owner, name, required in names}
    old = {owner: listed.split(" | ") for owner, listed in released.items()}
    for owner, listed in old.items():
        for name in listed:
            if (owner, name.rstrip("!")) not in now:
                yield f"{owner}: {name.rstrip('!')} is gone"
    for (owner, name), required in now.items():
        if required and owner in old and f"{name}!" not in old[owner]:
            yield f"{owner}: {name} is required"


@pytest.mark.parametrize("release", sorted(FOLDER.iterdir()), ids=lambda path: path.stem)
def test_a_released_interface_still_holds(release):
    released = json.loads(release.read_text("utf-8"))["names"]
    assert list(breaks(released, public_names())) == []


def test_a_removal_or_a_new_demand_is_noticed():
    now = [Name("call", "a", required=True), Name("call", "c", required=True), Name("call", "d")]
    assert list(breaks({"call": "a! | b | c"}, now)) == ["call: b is gone", "call: c is required"]
