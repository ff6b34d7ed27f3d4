"""Mark lessons and briefings against a person's labelled lessons."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import real

from affectgraph.model.lessons import Lesson
from affectgraph.model.teachings import wording
from affectgraph.understand.prose import typed_sentences

Turn = tuple[str, int]
Marks = dict[str, list[bool]]


def user_turns(episode: dict) -> list[int]:
    """List the indexes of the user's messages in a conversation."""
    messages = enumerate(episode["messages"])
    return [i for i, one in messages if one["role"] == "user" and one["content"].strip()]


def labelled_lessons(data: Path, person: str) -> list[list[Turn]]:
    """List the turns in which each of a person's rules was given.

    Those of `histories` come with their labels. For the others, a rule is a slug of ours.
    """
    given = data / "histories" / person / "lessons.jsonl"
    if given.exists():
        rows = real.rows(given)
        return [[(row["id"], row["index"]), *map(tuple, row["repeats"])] for row in rows]
    labels = real.lesson_labels(person)
    found = defaultdict(list)
    for episode in real.episodes(data, person):
        for index in user_turns(episode):
            for sentence in typed_sentences(episode["messages"][index]["content"]):
                label, slug = labels.get(wording(sentence), "--")
                if label in "ASF":
                    found[slug].append((episode["id"], index))
    return list(found.values())


class Labelled:
    """A person's labelled lessons. `turns` maps a user's event to its conversation and index."""

    def __init__(self, data: Path, person: str) -> None:
        self.episodes = real.episodes(data, person)
        self.lessons = [set(turns) for turns in labelled_lessons(data, person)]
        self.turns: dict[str, Turn] = {}
        self.marks: Marks = defaultdict(list)

    def _cited(self, lessons: Sequence[Lesson]) -> list[set[Turn | None]]:
        return [{self.turns.get(item.event_id) for item in lesson.evidence} for lesson in lessons]

    def mark_briefings(self, episode: dict, brief: Callable[[dict], Sequence[Lesson]]) -> None:
        """Mark a conversation's opening lessons, and the repeats that it holds.

        A lesson is sound if most of its evidence is one labelled lesson. A repeat is forewarned if
        its lesson came with the first request, or with the request before it.
        """
        asked = user_turns(episode)
        if not asked:
            return
        name = episode["id"]
        past = {one["id"] for one in self.episodes[: self.episodes.index(episode)]}
        opening = self._cited(brief(episode["messages"][asked[0]]))
        for cited in opening:
            self.marks["sound"].append(
                any(2 * len(cited & own) > len(cited) for own in self.lessons)
            )
        for turns in self.lessons:
            again = min((index for here, index in turns if here == name), default=0)
            if again > asked[0] and past & {here for here, _ in turns}:
                before = episode["messages"][asked[asked.index(again) - 1]]
                told = opening + self._cited(brief(before))
                self.marks["forewarned"].append(any(cited & turns for cited in told))

    def mark_list(self, lessons: Sequence[Lesson]) -> None:
        """Mark the final list of lessons, active and suggested."""
        cited = self._cited(lessons)
        every = set().union(*self.lessons)
        self.marks["top ten"] = [bool(own & every) for own in cited[:10]]
        self.marks["active"] = [
            bool(own & every)
            for own, lesson in zip(cited, lessons, strict=True)
            if lesson.status == "active"
        ]
        self.marks["true count"] = [
            any(own <= turns for turns in self.lessons)
            for own, lesson in zip(cited, lessons, strict=True)
            if lesson.conversations > 1 and own & every
        ]
        for turns in self.lessons:
            self.marks["suggested"].append(any(own & turns for own in cited))
