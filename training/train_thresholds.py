"""Tune when sentences are one lesson and when that is active, and add it to the reader's weights.

    python training/train_thresholds.py DATA OUT

Run it after train_lessons.py. It replays the people of `histories` and `real.TUNING_PEOPLE`, whom
the weights never saw, with no store.
"""

import functools
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

import numpy as np
import real
from lesson_marks import Labelled, Marks, user_turns

from affectgraph.briefing.composer import Material, compose
from affectgraph.lessons.choosing import Request, facts_for, rules_for
from affectgraph.lessons.index import LessonIndex
from affectgraph.model.events import Event
from affectgraph.model.teachings import Teaching
from affectgraph.understand.lesson_reader import WEIGHTS, LessonReader, Thresholds
from affectgraph.understand.prose import own_words
from affectgraph.write.teachings import TeachingFinder, placed_teachings

SOUND = 0.85
"""The least share of briefed lessons that must be sound."""
GRID = [
    Thresholds(same, 0.1, sure, repeated)
    for same, sure, repeated in product((0.7, 0.85), (0.5, 0.8, 0.95), (0.4,))
]


class Replay:
    """One person's history, with what the reader finds in each conversation."""

    def __init__(self, data: Path, person: str, reader: LessonReader) -> None:
        self.labelled = Labelled(data, person)
        self.reader = reader
        self.request = functools.cache(lambda text: Request(own_words(text) or text, reader))
        self.teachings = [self._teachings_in(episode) for episode in self.labelled.episodes]

    def _teachings_in(self, episode: dict) -> list[Teaching]:
        events = []
        for index in user_turns(episode):
            message = episode["messages"][index]
            name = f"{episode['id']} {index}"
            said = {"role": "user", "text": message["content"], "at": message["timestamp"]}
            events.append(Event(id=name, scenario_id=episode["id"], **said))
            self.labelled.turns[name] = episode["id"], index
        found = zip(events, TeachingFinder(self.reader).in_events(events), strict=True)
        return [one for event, own in found for one in placed_teachings(event, [], own, None)]

    def _brief(self, index: LessonIndex, message: dict) -> list:
        now = datetime.fromisoformat(message["timestamp"])
        request = self.request(message["content"])
        held = index.in_force(None, now)
        material = Material(rules_for(request, held, now, None), facts_for(request, held))
        return compose(material, 1500, (), now).lessons

    def marks(self) -> Marks:
        """Replay the history with the reader's present thresholds."""
        labelled = self.labelled
        labelled.marks.clear()
        known: list[Teaching] = []
        index = LessonIndex(known, [], self.reader)
        for episode, new in zip(labelled.episodes, self.teachings, strict=True):
            labelled.mark_briefings(episode, functools.partial(self._brief, index))
            if new:
                known = sorted(known + new, key=lambda teaching: teaching.at)
                index = LessonIndex(known, [], self.reader)
        now = datetime.now(UTC)
        entries = sorted(index.current(now), key=lambda e: (not e.is_active, -e.weight(now)))
        labelled.mark_list([entry.lesson(now) for entry in entries])
        return labelled.marks


def shares(replays: list[Replay]) -> dict[str, float]:
    """Return the share of each mark over all of the people."""
    marks = [replay.marks() for replay in replays]
    names = {name for own in marks for name in own}
    return {name: float(np.mean([m for own in marks for m in own[name]] or 0)) for name in names}


def main() -> None:
    """Keep the thresholds that forewarn the most, of those that are sound and count truly."""
    data, _ = real.folders(__doc__)
    reader = LessonReader(real.CACHE)
    replays = [Replay(data, one, reader) for one in (*real.people(data), *real.TUNING_PEOPLE)]
    worth = {}
    for thresholds in GRID:
        reader.thresholds = thresholds
        found = shares(replays)
        print(thresholds, {name: round(share, 2) for name, share in sorted(found.items())})
        worth[thresholds] = 5 * min(found["sound"], SOUND) + found["forewarned"]
        worth[thresholds] += found["true count"]
    best = max(GRID, key=worth.__getitem__)
    np.savez_compressed(WEIGHTS, **dict(np.load(WEIGHTS)) | {"thresholds": np.array(best)})
    print("kept", best)


if __name__ == "__main__":
    main()
