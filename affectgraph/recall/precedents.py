"""Find where the same problem came up before, how that ended, and what fixed it."""

import math
from collections.abc import Sequence

from affectgraph.affect.boundaries import touches
from affectgraph.graph import search
from affectgraph.graph.reads import View
from affectgraph.model.results import Precedent
from affectgraph.model.scenarios import Array, unpack
from affectgraph.model.text import GENERIC, quote, terms, words_of

SAME_PROBLEM = 0.45
_MOST_WORDS, _READ = 30, 1500


def same_problems(
    view: View, text: str, vector: Array, exclude: str | None, projects: Sequence[str] | None
) -> list[Precedent]:
    """The likeliest first. Unless `projects` is None, they come from those alone."""
    telling = words_of(text[:_READ]) - GENERIC
    words = [w for w in dict.fromkeys(terms(text[:_READ])) if w in telling and not w.isdigit()]
    if len(words) < 2 or not view.persona.segments:
        return []
    words = words[:_MOST_WORDS]
    found = search.troubles(view, words, vector.tolist(), exclude, projects)
    rarity = [math.log((found.total + 20) / (count + 1)) for count in found.holding]

    def likeness(topic: search.Troubled) -> float:
        """A long topic has many words, so those of its title, trouble and fix count again."""
        core = words_of(f"{topic.title} {topic.gap.reality} {topic.fix.text if topic.fix else ''}")
        in_core = [place for place, word in enumerate(words) if word in core]
        shares = [sum(rarity[i] for i in own) / sum(rarity) for own in (topic.shared, in_core)]
        alike = unpack(topic.vector, len(vector))[0] @ vector if topic.vector else shares[0]
        return (sum(shares) + float(alike)) / 3 * (len(in_core) > 1)

    same = [topic for topic in found.topics if likeness(topic) >= SAME_PROBLEM]
    precedents = (
        Precedent(
            scenario_id=topic.scenario_id,
            title=topic.title or topic.scenario_id,
            at=topic.at,
            ending=topic.ending,
            trouble=topic.gap.reality,
            ended_by=topic.fix and quote(topic.fix.text, 200),
        )
        for topic in sorted(same, key=lambda t: -likeness(t) - 0.1 * bool(t.fix))
        if topic.fix or topic.ending == "unresolved" or topic.pain >= 0.5
    )
    closed = view.persona.boundaries
    return [p for p in precedents if not touches(closed, p.title, p.trouble, p.ended_by)]
