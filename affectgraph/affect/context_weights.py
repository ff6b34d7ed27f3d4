"""The weights of `conversation`. Written by training/train_context.py."""

CORRECTION = {
    "bias": 1.17,
    "correction": 0.928,
    "trouble": 1.26,
    "request": -0.26,
    "question": -0.347,
    "approval": -0.869,
    "tells_of_failure": 1.22,
    "after_correction": 0.431,
    "after_question": -0.286,
    "same_words": 0.895,
    "new_topic": 0.033,
    "sharp": 0.389,
}
HEATED = {
    "bias": 0.963,
    "vexed": 0.796,
    "sharp": 1.605,
    "after_correction": 1.383,
}
PLEASED = {
    "bias": 0.308,
    "pleased": 0.878,
    "approval": 2.023,
    "opens_with_verdict": 2.828,
    "correction": 0.007,
}
NEW_TOPIC = {
    "bias": 0.547,
    "new_topic": 0.86,
    "familiar_words": -1.019,
    "alike": -2.15,
    "short": -0.757,
    "pause": 0.283,
}
