"""The weights of `edges`. Written by training/train_threads.py."""

CONTINUES = {
    "bias": -2.484,
    "alike": 5.296,
    "usual": -5.125,
    "less_alike_than_best": -0.974,
    "rivals": 0.277,
    "evident_long_after": 1.132,
    "share": -3.129,
    "behind_best": -1.213,
    "rare_words": 0.876,
    "between": -1.064,
    "hours": -0.289,
    "turns": -0.355,
    "left_open": 0.463,
    "share_if_mixed": 3.555,
    "later_topic": -3.534,
    "same_branch": 2.842,
}
DECISION = {
    "least": 0.26,
}
