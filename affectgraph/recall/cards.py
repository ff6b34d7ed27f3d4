"""Put hits on short cards, for a model to choose among. Hits are in order, and so are the cards."""

from typing import Any

from affectgraph.model.recall import Hit
from affectgraph.model.text import quote

CARDS = 8
"""How many a model is given. The right one is among so many far more often than it is first."""
_QUOTE = 140
_MOST_NEIGHBOURS = 2


def card_of(hit: Hit) -> dict[str, Any]:
    """Return what a model needs to tell whether a hit is the one that was meant."""
    felt = (step.label for step in hit.path if step.whose == "user")
    said = hit.evidence[: 1 if hit.summary else 2]
    earlier = [one for one in hit.led_in if one.relation != "transition"][:_MOST_NEIGHBOURS]
    card = {
        "scenario_id": hit.scenario_id,
        "at": f"{hit.at:%Y-%m-%d}",
        "project": hit.project,
        "title": hit.topic if hit.summary else hit.title,
        "summary": hit.summary,
        "felt": list(dict.fromkeys(felt)),
        "ending": hit.ending,
        "evidence": [{"event_id": one.event_id, "quote": quote(one.quote, _QUOTE)} for one in said],
        "continues": [one.scenario_id for one in earlier],
    }
    if hit.fix:
        card["fix" if hit.fix.verified else "proposed_fix"] = quote(hit.fix.text, 200)
        card["edit"] = hit.fix.change and quote(f"{hit.fix.target}: {hit.fix.change}", 300)
    return {name: value for name, value in card.items() if value}
