"""The weights of `context`. Written by training/train_context.py."""

CORRECTION = {
    "bias": 1.612,
    "correction": 0.83,
    "trouble": 1.204,
    "request": -0.161,
    "question": -0.243,
    "approval": -0.894,
    "tells_of_failure": 1.328,
    "after_correction": 0.241,
    "after_question": -0.355,
    "same_words": 1.884,
    "new_topic": 0.304,
    "sharp": 0.171,
}
HEATED = {
    "bias": 0.754,
    "vexed": 0.772,
    "sharp": 1.599,
    "after_correction": 1.317,
}
PLEASED = {
    "bias": 0.019,
    "pleased": 0.73,
    "approval": 3.182,
    "opens_with_verdict": 2.626,
    "correction": 0.058,
}
NEW_TOPIC = {
    "bias": 0.633,
    "new_topic": 0.564,
    "familiar_words": -1.095,
    "alike": -2.541,
    "short": -1.303,
    "pause": 0.557,
}
