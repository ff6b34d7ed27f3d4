"""The weights of `conversation`. Written by training/train_context.py."""

CORRECTION = {
    "bias": 1.382,
    "correction": 0.817,
    "trouble": 1.648,
    "request": 0.188,
    "question": -0.342,
    "approval": -0.064,
    "tells_of_failure": 1.395,
    "after_correction": 0.285,
    "after_question": -0.39,
    "same_words": 1.727,
    "new_topic": 0.272,
    "sharp": 0.203,
}
HEATED = {
    "bias": 0.588,
    "vexed": 0.698,
    "sharp": 1.55,
    "after_correction": 1.128,
}
PLEASED = {
    "bias": 0.04,
    "pleased": 0.781,
    "approval": 3.089,
    "opens_with_verdict": 2.953,
    "correction": 0.05,
}
NEW_TOPIC = {
    "bias": 0.917,
    "new_topic": 0.599,
    "familiar_words": -1.026,
    "alike": -2.633,
    "short": -1.307,
    "pause": 0.541,
}
