"""The reader's training lines: written ones, real turns, and public sets that allow it."""

import random
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import people
import real

from affectgraph.model.events import ACTS, LABELS, PLACES
from affectgraph.model.text import count_words, has_chinese
from affectgraph.understand.prose import own_words

GOEMOTIONS = {
    "anger": "anger",
    "annoyance": "frustration",
    "confusion": "confusion",
    "disappointment": "disappointment",
    "disgust": "disgust",
    "embarrassment": "embarrassment",
    "excitement": "anticipation delight",
    "amusement": "delight",
    "admiration": "delight satisfaction",
    "fear": "anxiety",
    "nervousness": "anxiety",
    "grief": "sadness",
    "sadness": "sadness",
    "joy": "delight",
    "pride": "delight",
    "relief": "relief",
    "remorse": "guilt",
    "curiosity": "neutral confusion",
    "neutral": "neutral",
}
SENTI4SD = {
    "negative": tuple(label for label in LABELS if PLACES[label][0] < 0),
    "positive": tuple(label for label in LABELS if PLACES[label][0] > 0),
    "neutral": ("neutral",),
}


LETTERS = dict(zip("RQCBASFN", ACTS, strict=True))
_HERE = Path(__file__).parent
_PUSHBACK = {"correction", "frustration", "anger", "disappointment"}
_RENAMED = {"correction": "neutral", "gratitude": "satisfaction", "worry": "anxiety"}


@dataclass(frozen=True)
class Line:
    """A labelled text. Any of `labels` would be right, as a public set often allows several.

    `acts` holds a share for each act that is known. `key` is set for a real turn.
    """

    text: str
    labels: tuple[str, ...]
    source: str
    before: str = ""
    intensity: int = 0
    about: str = "?"
    acts: dict[str, float] = field(default_factory=dict)
    key: str = ""


def _acts(letters: str) -> dict[str, float]:
    if letters == "?":
        return {"correction": 0.0}
    return {act: float(letter in letters) for letter, act in LETTERS.items()}


def written_lines(folder: str = "data") -> list[Line]:
    """Read the model-written lines of a folder."""
    lines = []
    for path in sorted((_HERE / folder).glob("*.tsv")):
        for label, intensity, about, letters, before, text in real.tsv(path):
            acts = {act: share for act, share in _acts(letters).items() if act != "new_topic"}
            if letters == "?" and about == "a":
                acts = {}
            acts |= {"new_topic": float("N" in letters)} if before else {}
            if words := own_words(text.replace("⏎", "\n")):
                lines.append(Line(words, (label,), path.stem, before, int(intensity), about, acts))
    return lines


def real_lines(data: Path, talks: real.Conversations) -> list[Line]:
    """Return a line for each labelled turn.

    Where the data folder has its own label, that counts.
    """
    ours = real.labels("turns")
    given = defaultdict(list)
    for path in data.glob("histories/*/turns.jsonl"):
        for row in sorted(real.rows(path), key=lambda row: row["index"]):
            given[path.parent.name, row["id"]].append(row["label"])
    lines = []
    for (group, name), messages in talks.items():
        turns = list(real.typed(messages))
        theirs = given.get((group, name), [])
        theirs = theirs if len(theirs) == len(turns) else [None] * len(turns)
        for number, ((key, message, _), their) in enumerate(zip(turns, theirs, strict=True)):
            if key not in ours:
                continue
            label, intensity, about, letters = ours[key]
            acts = _acts(letters)
            if number == 0:
                del acts["new_topic"]
            if their:
                acts["correction"] = 0.75 * (their in _PUSHBACK) + 0.25 * acts["correction"]
                label = _RENAMED.get(their, their)
                about = "-" if label == "neutral" else "a" if about == "-" else about
            strength = 0 if label == "neutral" else max(1, int(intensity))
            text = own_words(message.text)
            lines.append(Line(text, (label,), group, message.before, strength, about, acts, key))
    return lines


def people_lines(talks: real.Conversations) -> list[Line]:
    """Return a line for each turn of `people`. A conversation that lost a turn is left out."""
    labels = {person: people.talks(person) for person in {person for person, _ in talks}}
    lines = []
    for (person, name), messages in talks.items():
        turns, given = list(real.typed(messages)), labels[person][name].turns
        pairs = zip(turns, given, strict=True) if len(turns) == len(given) else ()
        for number, ((key, message, _), turn) in enumerate(pairs):
            acts = {a: share for a, share in _acts(turn.acts).items() if number or a != "new_topic"}
            felt = int(turn.intensity), turn.about
            text = own_words(message.text)
            lines.append(Line(text, (turn.feeling,), person, message.before, *felt, acts, key))
    return lines


def with_other_replies(lines: list[Line]) -> list[Line]:
    """Put some opening lines after another conversation's reply, to show what a new topic is."""
    replies = defaultdict(list)
    for line in lines:
        if line.before:
            replies[bool(line.key), has_chinese(line.text)].append(line.before)

    def moved(line: Line) -> Line:
        opens = not line.before and "new_topic" not in line.acts and count_words(line.text) > 4
        about_the_agent = line.acts.get("correction", 1) or line.about == "a"
        if not opens or about_the_agent or random.random() > 0.2:
            return line
        before = random.choice(replies[bool(line.key), has_chinese(line.text)])
        return replace(line, before=before, acts=line.acts | {"new_topic": 1.0})

    return [moved(line) for line in lines]


def public_lines(folder: Path) -> list[Line]:
    """Sample the public sets, with a cap so that they do not outweigh talk with assistants."""
    groups: dict[str, list[Line]] = defaultdict(list)
    names = (folder / "goemotions/labels.txt").read_text("utf-8").split()
    for text, indexes, _ in real.tsv(folder / "goemotions/train.tsv"):
        if indexes.isdigit() and (name := names[int(indexes)]) in GOEMOTIONS and "[" not in text:
            groups[name].append(Line(text, tuple(GOEMOTIONS[name].split()), "goemotions"))
    senti = folder / "senti4sd/train3098itemPOLARITY.csv"
    for row in senti.read_text("utf-8", "replace").splitlines():
        _, polarity, text = row.split(";", 2)
        if len(text) < 170:
            groups[f"so-{polarity}"].append(Line(text, SENTI4SD[polarity], "senti4sd"))
    sampler = random.Random(0)
    return [
        line
        for name, group in sorted(groups.items())
        for line in sampler.sample(group, min(len(group), 250 if name.startswith("so-") else 100))
    ]
