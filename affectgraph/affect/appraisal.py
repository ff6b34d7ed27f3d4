"""Judge past feelings and work in hindsight."""

from affectgraph.model.events import Label
from affectgraph.model.scenarios import Tally

_ADJECTIVES: dict[Label, str] = {
    "frustration": "frustrating",
    "anger": "infuriating",
    "anxiety": "worrying",
    "disappointment": "disappointing",
    "sadness": "sad",
    "embarrassment": "embarrassing",
    "guilt": "regretted",
    "disgust": "repellent",
    "confusion": "confusing",
}


def present_reading(label: Label, *, solved: bool) -> str | None:
    """Describe how a bad feeling looks now that its cause is solved, or return None."""
    return f"{_ADJECTIVES[label]} then, resolved since" if solved and label in _ADJECTIVES else None


def went_badly(tally: Tally) -> bool:
    """Return whether a scenario had much bad feeling about the work, for its length."""
    return tally.negative >= max(0.5, 0.3 * tally.user_messages**0.5)
