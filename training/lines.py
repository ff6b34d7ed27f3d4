"""The feeling reader's training lines: our own, and the public sets whose licences allow it."""

import random
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from affectgraph.model.labels import LABELS, PLACES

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


@dataclass(frozen=True)
class Line:
    """`labels` are those that would be right; a public set often narrows them to several."""

    text: str
    labels: tuple[str, ...]
    source: str
    before: str = ""
    intensity: int = 0
    about: str = "?"

    @property
    def held_out(self) -> bool:
        return zlib.crc32(self.text.encode()) % 12 == 0


def own_lines() -> list[Line]:
    lines = []
    for path in sorted((Path(__file__).parent / "data").glob("*.tsv")):
        for row in path.read_text("utf-8").splitlines():
            label, intensity, about, before, text = row.split("\t")
            lines.append(Line(text, (label,), path.stem, before, int(intensity), about))
    return lines


def public_lines(folder: Path) -> list[Line]:
    """A seeded sample of the train splits, capped so that it does not outweigh assistant talk."""
    groups: dict[str, list[Line]] = defaultdict(list)
    names = (folder / "goemotions/labels.txt").read_text("utf-8").split()
    for row in (folder / "goemotions/train.tsv").read_text("utf-8").splitlines():
        text, indexes, _ = row.split("\t")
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
