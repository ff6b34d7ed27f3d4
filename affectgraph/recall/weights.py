"""The numbers in the ranking. One set serves every kind of history."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    """The ranking's weights, thresholds and powers."""

    # Topic: vectors and keywords, each for a point or segment and for its whole scenario.
    point_cosine: float = 0.8
    segment_cosine: float = 0.7
    scenario_cosine: float = 0.3
    segment_keywords: float = 1.3
    scenario_keywords: float = 1.8
    lone_character: float = 0.25
    saturation: float = 2.8
    length_effect: float = 0.65
    # "That bug" may mean a scenario of the type debugging that never uses the word.
    same_type: float = 0.5
    # A long scenario has more chances to match by luck.
    length_penalty: float = 0.035
    # How fast a score falls behind the best topic match, without and with a feeling to match.
    sharp: float = 14.0
    soft: float = 14.0
    # A topic told in many words is surer than one told in few, and so counts for more.
    specific: float = 0.95
    # With a feeling to match, a topic match above this is "on topic", and more counts for less.
    on_topic: float = 0.9
    beyond_topic: float = 0.5

    # Feeling
    agent: float = 0.15
    point_power: float = 2.0
    same_segment: float = 0.85
    length_power: float = 0.35
    scale: float = 1.0
    unfelt: float = 0.015
    # In a long scenario a feeling is more easily missed, or read as a kindred one.
    unfelt_when_long: float = 0.04
    # With a vague topic, the feeling is meant of a long scenario as a whole.
    as_a_whole: float = 3.0
    whole_scale: float = 3.0
    same_sign: float = 0.04
    same_sign_when_long: float = 0.1
    feeling_power: float = 2.2
    guessed: float = 0.7
    calm: float = 2.6
    literal: float = 0.6
    strongly_felt: float = 0.15
    uneventful: float = 0.02

    # Paths, and how much an arc counts across each kind of edge
    path: float = 0.85
    continues: float = 0.85
    transition: float = 0.25

    # What remains of a score outside a window that was read from words
    out_of_window: float = 0.002

    # Belief that the best hit is on the topic at all: half at this evidence, and the doubt's width
    believed: float = 0.5
    doubt: float = 0.035
    anywhere: float = 0.8
    keyword_evidence: float = 0.5
    # Across languages no keyword can match, so a short topic needs help to be believed.
    foreign_evidence: float = 0.2
