"""Mark lessons and briefings against a person's labelled lessons."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from real import rows

from affectgraph.model.lessons import Lesson

Turn = tuple[str, int]
Marks = dict[str, list[bool]]


class Labelled:
    """A person's labelled lessons. `turns` maps a user's event to its conversation and index."""

    def __init__(self, person: Path) -> None:
        episodes = rows(person / "episodes.jsonl")
        self.episodes = sorted(episodes, key=lambda episode: episode["messages"][0]["timestamp"])
        self.lessons = [
            {(row["id"], row["index"]), *map(tuple, row["repeats"])}
            for row in rows(person / "lessons.jsonl")
        ]
        self.turns: dict[str, Turn] = {}
        self.marks: Marks = defaultdict(list)

    def asked(self, episode: dict) -> list[int]:
        """List the indexes of the user's messages in a conversation."""
        return [i for i, message in enumerate(episode["messages"]) if message["role"] == "user"]

    def learn_ids(self, episode: dict, events: Sequence) -> None:
        """Record which turn each stored event of the user's is."""
        said = [event.id for event in events if event.role == "user"]
        self.turns |= {
            e: (episode["id"], i) for e, i in zip(said, self.asked(episode), strict=True)
        }

    def _cited(self, lessons: Sequence[Lesson]) -> list[set[Turn]]:
        return [{self.turns[item.event_id] for item in lesson.evidence} for lesson in lessons]

    def mark_briefings(self, episode: dict, brief: Callable[[dict], Sequence[Lesson]]) -> None:
        """Mark a repeat as forewarned if its lesson came with the first or prior request."""
        asked = self.asked(episode)
        name = episode["id"]
        past = {one["id"] for one in self.episodes[: self.episodes.index(episode)]}
        opening = self._cited(brief(episode["messages"][asked[0]]))
        every = set().union(*self.lessons)
        self.marks["briefed lessons labelled"] += [bool(cited & every) for cited in opening]
        for turns in self.lessons:
            again = min((index for here, index in turns if here == name), default=0)
            if again > asked[0] and past & {here for here, _ in turns}:
                before = episode["messages"][asked[asked.index(again) - 1]]
                told = opening + self._cited(brief(before))
                self.marks["forewarned"].append(any(cited & turns for cited in told))

    def mark_list(self, lessons: Sequence[Lesson]) -> None:
        """Mark the final list of lessons for precision and recall."""
        cited = self._cited(lessons)
        every = set().union(*self.lessons)
        self.marks["top ten lessons labelled"] = [bool(own & every) for own in cited[:10]]
        for turns in self.lessons:
            most = max((len(own & turns) for own in cited), default=0)
            self.marks["lesson recall"].append(most > 0)
            repeated = len({name for name, _ in turns}) > 1
            self.marks["repeated lesson joined"] += [most > 1] if repeated else []
