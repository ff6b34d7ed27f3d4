"""The weights of `edges`. Written by training/train_threads.py."""

CONTINUES = {
    "bias": -2.444,
    "alike": 6.677,
    "usual": -5.74,
    "less_alike_than_best": -0.056,
    "rivals": 0.047,
    "evident": -4.376,
    "evident_long_after": 1.565,
    "share": -2.618,
    "behind_best": -1.126,
    "rare_words": 0.888,
    "between": -1.076,
    "hours": -0.324,
    "turns": -0.354,
    "left_open": 0.49,
    "share_if_mixed": 3.938,
    "later_topic": -3.706,
    "same_branch": 2.743,
}
DECISION = {
    "least": 0.28,
}
