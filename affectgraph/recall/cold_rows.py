"""What `recall/explain` would return for a scenario whose events are in a cold file."""

from affectgraph.graph.codec import Row, deflate
from affectgraph.model.bundles import Bundle


def from_bundle(bundle: Bundle, positions: list[int]) -> Row:
    emotions = bundle.emotions
    anchor = min(
        range(len(emotions)), key=lambda i: abs(emotions[i].position - positions[0]), default=0
    )
    shown = [
        emotion
        for i, emotion in enumerate(emotions)
        if abs(i - anchor) <= 2 or i == len(emotions) - 1 or emotion.position in positions
    ]
    return {
        "events": [deflate(event) for event in bundle.events if event.position in positions],
        "path": [deflate(emotion) for emotion in shown],
    }
