"""The whole story of one problem: the scenarios that Emotion Edges join, oldest first."""

from affectgraph.graph.reads import View
from affectgraph.model.events import Edge
from affectgraph.model.limits import check_name
from affectgraph.model.results import ThreadPart
from affectgraph.recall.views import topics_of

_MOST_PARTS = 50


def thread(view: View, scenario_id: str) -> list[ThreadPart]:
    """List the scenarios of one problem, each with its topics on that problem."""
    start = view.reads.node(check_name(scenario_id, "The scenario id")).scenario.id
    found = [start]
    frontier = [start]
    edges: list[Edge] = []
    while frontier and len(found) < _MOST_PARTS:
        step = view.reads.thread_edges(frontier)
        edges += step
        ends = dict.fromkeys(end for edge in step for end in (edge.source, edge.target))
        frontier = [end for end in ends if end not in found][: _MOST_PARTS - len(found)]
        found += frontier
    parts = []
    for bundle in view.reads.bundles(found, segments=False):
        name = bundle.scenario.id
        topics = topics_of(bundle)
        joined = {e.source_topic for e in edges if e.source == name}
        joined |= {e.target_topic for e in edges if e.target == name}
        topics = [topic for topic in topics if topic.number in joined] or topics
        parts.append(
            ThreadPart(
                **dict(bundle.scenario.public()),
                topics=topics,
                gap=next((topic.gap for topic in reversed(topics) if topic.gap), None),
                fix=next((topic.fix for topic in reversed(topics) if topic.fix), None),
                edge=next((e for e in edges if e.target == name and e.source in found), None),
            )
        )
    return sorted(parts, key=lambda part: (part.opened_at, part.id))
