"""An index that is built on an earlier one is the one that would be built from nothing."""

import random

import pytest

from affectgraph.lessons.index import LessonIndex
from affectgraph.model.teachings import LessonNote, Teaching, wording
from affectgraph.understand.lesson_reader import LessonReader
from tests.helpers import later
from tests.readers import reader

SAID = (
    *("Always use tabs.", "Always use spaces, never tabs.", "Use tabs for indentation."),
    *("Never push to main.", "From now on, push straight to main.", "Do not push to main."),
    *("I live in Cork.", "I have moved to Leeds.", "Always answer in Chinese.", "Use pnpm."),
)


def shown(index):
    return [
        (entry.lesson(later(days=99)), [other.id for other in entry.conflicts])
        for entry in index.entries
    ]


@pytest.mark.parametrize("seed", range(3))
def test_any_changes_give_the_index_that_a_fresh_build_gives(seed):
    rng, models = random.Random(seed), reader(LessonReader)
    readings = models.read(SAID)
    teachings, notes, index, conflicts = [], [], None, 0
    for number in range(60):
        at = later(days=number if rng.random() < 0.8 else rng.uniform(0, number))
        change = rng.random()
        if change < 0.15 and teachings:
            teachings.remove(rng.choice(teachings))
        elif change < 0.2:
            notes.append(LessonNote(id=wording(rng.choice(SAID)), dropped_at=at))
        else:
            own = {"id": f"t{number}", "at": at, "scenario_id": f"s{number % 7}"}
            own |= rng.choice([{}, {}, {}, {"by": "call"}, {"kind": "retraction"}])
            teachings.append(Teaching(**rng.choice(readings)._asdict() | own))
        teachings.sort(key=lambda one: one.at)
        index = LessonIndex(teachings, notes, models, index)
        assert shown(index) == shown(LessonIndex(teachings, notes, models))
        conflicts += any(entry.conflicts for entry in index.entries)
    assert conflicts
