"""Find where the same problem came up before, how that ended, and what fixed it."""

import math
from collections.abc import Sequence

from affectgraph.graph import search
from affectgraph.graph.reads import View
from affectgraph.model.results import Precedent
from affectgraph.model.scenarios import Array, unpack
from affectgraph.model.text import GENERIC, quote, terms, words_of

_SAME_PROBLEM, _FIX_BONUS, _PAINFUL = 0.45, 0.1, 0.5
_MOST_WORDS, _MOST_CHARACTERS = 30, 1500


def same_problems(
    view: View, text: str, vector: Array, exclude: str | None, projects: Sequence[str] | None
) -> dict[Precedent, bool]:
    """Find earlier cases of a problem, the likeliest first, each with whether it went well.

    Unless `projects` is None, they come from those alone.
    """
    text = text[:_MOST_CHARACTERS]
    telling = words_of(text) - GENERIC
    words = [w for w in dict.fromkeys(terms(text)) if w in telling and not w.isdigit()][
        :_MOST_WORDS
    ]
    if len(words) < 2 or not view.persona.segments:
        return {}
    topics, total, holding = search.troubles(view, words, vector.tolist(), exclude, projects)
    rarity = [math.log((total + 20) / (count + 1)) for count in holding]

    def likeness(topic: search.TroubledTopic) -> float:
        """Rate a topic. A long one has many words, so its title, trouble and fix count again."""
        core = words_of(f"{topic.title} {topic.gap.reality} {topic.fix.text if topic.fix else ''}")
        in_core = [place for place, word in enumerate(words) if word in core]
        shares = [sum(rarity[i] for i in own) / sum(rarity) for own in (topic.shared, in_core)]
        alike = unpack(topic.vector, len(vector))[0] @ vector if topic.vector else shares[0]
        return (sum(shares) + float(alike)) / 3 if len(in_core) > 1 else 0

    same = [topic for topic in topics if likeness(topic) >= _SAME_PROBLEM]
    same.sort(key=lambda topic: likeness(topic) + (_FIX_BONUS if topic.fix else 0), reverse=True)
    return {
        Precedent(
            scenario_id=topic.scenario_id,
            title=topic.title or topic.scenario_id,
            at=topic.at,
            ending=topic.ending,
            trouble=topic.gap.reality,
            ended_by=topic.fix and quote(topic.fix.text, 200),
        ): topic.ending == "resolved" and topic.pain < _PAINFUL
        for topic in same
        if topic.fix or topic.ending == "unresolved" or topic.pain >= _PAINFUL
    }
