"""Turn ranked scenarios into hits, with their paths and evidence."""

import json
import logging
import re
from collections.abc import Callable
from datetime import UTC, datetime

from affectgraph.affect.endings import present_reading
from affectgraph.errors import StorageError
from affectgraph.graph.codec import Row
from affectgraph.graph.connection import Tx
from affectgraph.model.bundles import Bundle
from affectgraph.model.events import Gap
from affectgraph.model.recall import Evidence, Hit, Intent, Neighbour, PathStep
from affectgraph.model.text import quote
from affectgraph.reading.prose import own_words
from affectgraph.recall.cold_rows import from_bundle
from affectgraph.recall.ranking import Ranked
from affectgraph.recall.wishes import labels_of, wish

_QUOTE = 200


def explain(
    tx: Tx, ranked: list[Ranked], intent: Intent, whole: Callable[[Row], Bundle]
) -> list[Hit]:
    if not ranked:
        return []
    asked = [{"id": r.scenario_id, "positions": r.positions, "ends": r.ends} for r in ranked]
    rows = {row["scenario"]["uid"]: row for row in tx.run("recall/explain", hits=asked)}
    for hit in ranked:
        if hit.scenario_id in rows and rows[hit.scenario_id]["scenario"]["cold"]:
            try:
                for contents in tx.run("read/contents", ids=[hit.scenario_id], segments=False):
                    rows[hit.scenario_id] |= from_bundle(whole(contents), hit.positions)
            except StorageError as error:
                logging.getLogger("affectgraph").warning("A hit has no evidence. %s", error)
    wanted = labels_of(wish([name for stage in intent.arc for name in stage]), 0.4)
    return [_hit(r, rows[r.scenario_id], wanted) for r in ranked if r.scenario_id in rows]


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _hit(ranked: Ranked, row: Row, wanted: list[str]) -> Hit:
    scenario, emotions, edges = row["scenario"], row["path"], row["edges"]
    own = [m for m in emotions if m["scenario_id"] == ranked.scenario_id]
    anchor = min(own, key=lambda m: abs(m["position"] - ranked.positions[0]), default=None)
    anchor = next((m for m in own if m["uid"] in ranked.ends[:1]), anchor)
    reasons = {m["position"]: json.loads(m["gap"])["reality"] for m in own}
    events = {event["position"]: event for event in row["events"]}
    evidence = [
        _evidence(event, reasons.get(at, ""))
        for at, event in events.items()
        if event["kind"] != "observation"
    ]
    solved = scenario["ending"] == "resolved" or any(
        e["outgoing"] and e["relation"] == "continues" and e["ending"] == "resolved" for e in edges
    )
    return Hit(
        scenario_id=ranked.scenario_id,
        title=scenario["title"] or ranked.scenario_id,
        at=_time(events.get(ranked.positions[0], {"at": scenario["opened_at"]})["at"]),
        domain=scenario["domain"],
        source=scenario["source"],
        score=ranked.score,
        parts=ranked.parts,
        path=[
            PathStep(
                **(m | {"at": _time(m["at"])}),
                matched=m["uid"] in ranked.ends if ranked.ends else m["label"] in wanted,
            )
            for m in emotions
        ],
        evidence=[item for item in evidence if item.quote],
        gap=Gap.model_validate_json(anchor["gap"]) if anchor else None,
        ending=scenario["ending"],
        present=present_reading(anchor["label"], solved=solved) if anchor else None,
        led_in=[Neighbour(**edge) for edge in edges if not edge["outgoing"]],
        came_after=[Neighbour(**edge) for edge in edges if edge["outgoing"]],
        cold=scenario["cold"],
    )


def _evidence(event: Row, reason: str) -> Evidence:
    """An event with no words, such as an interruption, is described by its gap."""
    text = event["text"]
    if event["role"] == "user" and len(text) > _QUOTE:
        # Skip a pasted log to where the person speaks, and still quote the message as it stands.
        start = re.match(r"\S+(?: \S+)?", own_words(text))
        text = text[max(0, text.find(start[0])) :] if start else text
    return Evidence(
        event_id=event["uid"],
        at=_time(event["at"]),
        role=event["role"] or event["kind"],
        quote=quote(text, _QUOTE) or reason,
        label=json.loads(event["reading"])["label"] if event["reading"] else None,
        line=json.loads(event["data"]).get("line"),
    )
