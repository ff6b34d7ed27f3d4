"""The numbers in the ranking. One set serves every kind of history."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    # Topic: vectors and keywords, each for a moment or segment and for its whole scenario.
    moment_cosine: float = 0.5
    segment_cosine: float = 0.5
    segment_keywords: float = 0.35
    scenario_keywords: float = 0.35
    saturation: float = 1.5
    length_effect: float = 0.6
    # How fast a score falls behind the best topic match, without and with a feeling to match.
    sharp: float = 6.0
    soft: float = 5.0
    # Topic matches this near the best count as equal when there is a feeling to match.
    on_topic: float = 0.1
    # The best topic match at which a hit is half believed, and the width of that doubt.
    believed: float = 0.38
    doubt: float = 0.05

    # Feeling
    agent: float = 0.35
    same_moment: float = 0.6
    length_power: float = 0.35
    unfelt: float = 0.03
    literal: float = 0.6
    strongly_felt: float = 0.15

    # Paths, and how much an arc counts across each kind of edge
    path: float = 0.6
    continues: float = 0.85
    transition: float = 0.25

    # What remains of a score outside a window that was read from words
    out_of_window: float = 0.12
