"""Tune how teachings are joined and briefed, and add that to the lesson reader's weights.

    python training/train_thresholds.py DATA OUT

Run it last. Each person's weights in OUT get the thresholds that did best on the other people.
"""

import argparse
import functools
from datetime import datetime
from itertools import product
from pathlib import Path

import numpy as np
import real
from lesson_marks import Labelled, Marks
from platformdirs import user_cache_path
from store import filled

from affectgraph.briefing.service import Material, compose
from affectgraph.lessons.index import LessonIndex, Thresholds
from affectgraph.understand.lesson_reader import WEIGHTS, LessonReader
from affectgraph.understand.prose import own_words
from affectgraph.write.prepare import TeachingFinder, placed_teachings

CACHE = user_cache_path("affectgraph")
TARGETS = {
    "forewarned": 0.65,
    "briefed lessons labelled": 0.6,
    "lesson recall": 0.75,
    "top ten lessons labelled": 0.65,
    "repeated lesson joined": 0.55,
}
# Joining more loosely raises the figures, but only by giving lessons evidence that is not theirs.
GRID = [
    Thresholds(*v) for v in product((0.25, 0.28, 0.31), (0.1, 0.15, 0.2), (0.3, 0.36, 0.45), (3, 8))
]


def try_thresholds(person: Path, memory, weights: Path, grid: list[Thresholds]) -> list[Marks]:
    """Replay a history, with no store but for its feelings."""
    reader, tried = LessonReader(CACHE, weights=weights), [Labelled(person) for _ in grid]
    teachings, direction = [], functools.cache(reader.vector)

    def brief(index: LessonIndex, message: dict) -> list:
        text = own_words(message["content"]) or message["content"]
        now = datetime.fromisoformat(message["timestamp"])
        vector = direction(text)
        chosen = index.relevant(index.in_force(None), text, vector, reader.needs(vector), now)
        return compose(Material(*chosen), 1500, (), now).lessons

    def indexes() -> list[LessonIndex]:
        made = functools.cache(
            lambda *joining: LessonIndex(
                teachings, [], reader.weights["common"], Thresholds(*joining, 0, 0)
            )
        )
        return [made(thresholds.alike, thresholds.listed) for thresholds in grid]

    for episode in tried[0].episodes:
        section = memory.scenario(episode["id"])
        for labelled, index, thresholds in zip(tried, indexes(), grid, strict=True):
            index.thresholds = thresholds
            labelled.mark_briefings(episode, functools.partial(brief, index))
            labelled.learn_ids(episode, section.events)
        for event, found in zip(
            section.events, TeachingFinder(reader).in_events(section.events), strict=True
        ):
            teachings += placed_teachings(
                event, [m for m in section.emotions if m.event_id == event.id], found
            )
    for labelled, index in zip(tried, indexes(), strict=True):
        listed = [entry.lesson(datetime.now().astimezone()) for entry in index.current()]
        labelled.mark_list(sorted(listed, key=lambda lesson: -lesson.weight))
    return [labelled.marks for labelled in tried]


def shares(marks: list[Marks]) -> dict[str, float]:
    return {name: float(np.mean([m for own in marks for m in own[name]] or 0)) for name in TARGETS}


def best_thresholds(tried: list[list[Marks]]) -> Thresholds:
    """Reaching a target counts, and going past it counts little."""

    def worth(place: int) -> float:
        found = shares([own[place] for own in tried])
        return sum(min(found[name], aim) + 0.2 * found[name] for name, aim in TARGETS.items())

    return GRID[max(range(len(GRID)), key=worth)]


def put_thresholds(path: Path, thresholds: Thresholds) -> None:
    np.savez_compressed(path, **dict(np.load(path)) | {"dials": np.array(thresholds)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    data, out = vars(parser.parse_args()).values()
    files = {person: out / f"{person}-lessons.npz" for person in real.people(data)}
    with filled(data, out) as store:
        tried = {
            person: try_thresholds(data / "histories" / person, store.for_user(person), path, GRID)
            for person, path in files.items()
        }
    for person, path in files.items():
        put_thresholds(
            path,
            thresholds := best_thresholds([m for other, m in tried.items() if other != person]),
        )
        print(person, thresholds)
    put_thresholds(WEIGHTS, thresholds := best_thresholds(list(tried.values())))
    print("all", thresholds)


if __name__ == "__main__":
    main()
