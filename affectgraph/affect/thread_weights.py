"""The weights of `topics`. Written by training/train_threads.py."""

CONTINUES = {
    "bias": -5.409,
    "alike": 4.658,
    "share": 1.435,
    "behind_best": -4.575,
    "rare_words": 0.402,
    "just_before": 2.435,
    "hours": -0.12,
    "left_open": 0.278,
    "later_topic": -3.016,
    "same_branch": 3.276,
}
