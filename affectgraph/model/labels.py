"""The labels of a message: its feeling, its acts and its signs."""

from typing import Literal, get_args

Label = Literal[
    "frustration",
    "anger",
    "anxiety",
    "disappointment",
    "sadness",
    "embarrassment",
    "guilt",
    "disgust",
    "confusion",
    "anticipation",
    "satisfaction",
    "relief",
    "delight",
    "neutral",
]

# A "mix" is a distribution over the labels in this order. Stored mixes depend on it.
LABELS: tuple[Label, ...] = get_args(Label)

Act = Literal[
    "request",
    "question",
    "correction",
    "trouble",
    "approval",
    "instruction",
    "fact",
    "new_topic",
]
"""What a message does. `training/labelling.md` defines each."""
ACTS: tuple[Act, ...] = get_args(Act)

Spoken = Literal["leaving", "hint", "came_back", "asked_for_person", "promise_broken", "content"]
"""The signs that a user's message can show. A `hint` of leaving may have an innocent cause."""

# The valence and arousal of each label.
PLACES: dict[Label, tuple[float, float]] = {
    "frustration": (-0.7, 0.7),
    "anger": (-0.9, 0.9),
    "anxiety": (-0.65, 0.8),
    "disappointment": (-0.65, 0.35),
    "sadness": (-0.8, 0.25),
    "embarrassment": (-0.6, 0.6),
    "guilt": (-0.65, 0.45),
    "disgust": (-0.8, 0.6),
    "confusion": (-0.4, 0.5),
    "anticipation": (0.45, 0.6),
    "satisfaction": (0.55, 0.3),
    "relief": (0.7, 0.35),
    "delight": (0.9, 0.8),
    "neutral": (0.0, 0.2),
}


def nearest_label(valence: float, arousal: float) -> Label:
    """Return the label nearest to a point. Those that need a cause, as guilt does, are left out."""
    if abs(valence) < 0.1:
        return "neutral"
    options: tuple[Label, ...] = (
        ("frustration", "anger", "disappointment", "sadness")
        if valence < 0
        else ("anticipation", "satisfaction", "relief", "delight")
    )
    return min(options, key=lambda o: (PLACES[o][0] - valence) ** 2 + (PLACES[o][1] - arousal) ** 2)


def mix_of(label: Label, share: float = 1.0) -> tuple[float, ...]:
    """Return the distribution that gives `share` to one label and the rest to neutral."""
    mix = dict.fromkeys(LABELS, 0.0)
    mix[label] = share
    mix["neutral"] += 1 - share
    return tuple(mix.values())
