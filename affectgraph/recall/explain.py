"""Turn ranked scenarios into hits, with their paths and evidence."""

import re
from collections.abc import Mapping

from affectgraph.affect.appraisal import present_reading
from affectgraph.graph import search
from affectgraph.graph.reads import Reads
from affectgraph.model.events import Event
from affectgraph.model.recall import Evidence, Hit, Intent, PathStep
from affectgraph.model.text import quote
from affectgraph.recall.fixes import Found
from affectgraph.recall.labels import arc_weights, labels_of
from affectgraph.recall.ranking import Ranked
from affectgraph.understand.cues import SWEARS
from affectgraph.understand.prose import own_words, sentences
from affectgraph.understand.replies import read_reply

_QUOTE = 200


def explain(
    reads: Reads,
    ranked: list[Ranked],
    intent: Intent,
    quoted: Mapping[str, Evidence],
    fixes: Mapping[str, Found | None],
) -> list[Hit]:
    """Return a hit for each ranked scenario that still exists.

    By scenario, `quoted` has where it holds a literal, and `fixes` what was read from its calls.
    """
    if not ranked:
        return []
    shown = search.details(reads, {r.scenario_id: (r.positions, r.ends) for r in ranked})
    wanted = labels_of(arc_weights(intent), 0.4)
    hits = []
    for one in (one for one in ranked if one.scenario_id in shown):
        name = one.scenario_id
        hit = _hit(one, shown[name], wanted, intent, fixes)
        if name in quoted:
            others = [item for item in hit.evidence if item.event_id != quoted[name].event_id]
            hit = hit.model_copy(update={"evidence": [quoted[name], *others]})
        hits.append(hit)
    return hits


def _hit(
    ranked: Ranked,
    shown: search.HitDetails,
    wanted: list[str],
    intent: Intent,
    fixes: Mapping[str, Found | None],
) -> Hit:
    """Build one hit. Of a scenario that moved between projects, show only the matching part."""
    scenario = shown.scenario
    first = ranked.positions[0]
    topic = next((t for t in shown.topics if t.first <= first <= t.last), None)
    moved_to = topic.project if topic else None
    elsewhere = [range(t.first, t.last + 1) for t in shown.topics if t.project != moved_to]

    def is_here(position: int) -> bool:
        return not any(position in span for span in elsewhere)

    own = [m for m in shown.path if m.scenario_id == scenario.id and is_here(m.position)]
    anchor = min(own, key=lambda emotion: abs(emotion.position - first), default=None)
    anchor = next((emotion for emotion in own if emotion.id in ranked.ends[:1]), anchor)
    reasons = {emotion.position: emotion.gap.reality for emotion in own}
    events = [e for e in shown.events if e.kind != "observation" and is_here(e.position)]
    if intent.shows or intent.arc:  # what answers the question comes first
        events.sort(key=lambda event: event.position != first)
    evidence = [
        _evidence(e, reasons.get(e.position, ""), shown.previous.get(e.position), intent)
        for e in events
    ]
    topics = [t for t in shown.topics if t.project == moved_to]
    fixed = [t for t in topics if t.fix and (t is topic or intent.shows == "fix")]
    fixing = min(fixed, key=lambda t: (t.last < first, abs(t.first - first)), default=None)
    fix = fixing and fixing.fix
    if scenario.id in fixes:  # a topic's own fix may be of another problem
        applied = fixes[scenario.id]
        fix = applied and applied.fix
        evidence = [] if applied else evidence
    if fix and (intent.shows == "fix" or (intent.sequel and intent.solved)):
        where = fixing if fixing and fix is fixing.fix else None
        told = Evidence(
            scenario_id=scenario.id,
            event_id=fix.event_id,
            at=where.ended_at if where else next((e.at for e in events), scenario.last_at),
            role="assistant",
            quote=fix.text,
            before=where and where.gap and where.gap.reality,
        )
        evidence.insert(0, told)
    solved = scenario.ending == "resolved" or shown.solved_next
    return Hit(
        scenario_id=scenario.id,
        title=(topic.title if topic and moved_to else scenario.title) or scenario.id,
        at=next((e.at for e in shown.events if e.position == first), scenario.opened_at),
        domain=scenario.domain,
        source=scenario.source,
        score=ranked.score,
        fits=ranked.fits,
        parts=ranked.parts,
        path=[
            PathStep(**dict(m), matched=m.id in ranked.ends if ranked.ends else m.label in wanted)
            for m in shown.path
        ],
        evidence=[item for item in evidence if item.quote],
        gap=anchor.gap if anchor else None,
        ending=scenario.ending,
        present=present_reading(anchor.label, solved=solved) if anchor else None,
        led_in=shown.led_in,
        came_after=shown.came_after,
        cold=scenario.cold,
        project=moved_to or scenario.project,
        topic=topic and topic.title,
        summary=(topic and topic.summary) or None,
        fix=fix,
        via=ranked.via.edges if ranked.via else [],
    )


def _quote_of_previous(event: Event, intent: Intent) -> str:
    """Quote the turn before the evidence. Of a false claim, quote the sentence that made it."""
    claims = (s for s in sentences(event.text, code=True) if read_reply(s).done)
    return quote(next(claims, event.text) if intent.shows == "false_claim" else event.text, _QUOTE)


def _evidence(event: Event, reason: str, before: Event | None, intent: Intent) -> Evidence:
    """Quote an event. One with no words, such as an interruption, is described by its `reason`."""
    text = event.text
    if event.role == "user" and len(text) > _QUOTE:
        # Skip a pasted log to where the person speaks, and still quote the message as it stands.
        start = re.match(r"\S+(?: \S+)?", own_words(text))
        text = text[max(0, text.find(start[0])) :] if start else text
        oath = SWEARS.search(text) if intent.shows == "swearing" else None
        if oath and oath.end() > 160:
            text = text[text.rfind(" ", 0, oath.start() - 80) + 1 :]
    return Evidence(
        scenario_id=event.scenario_id or "",
        before=before and _quote_of_previous(before, intent),
        event_id=event.id,
        at=event.at,
        role=event.role or event.kind,
        quote=quote(text, _QUOTE) or reason,
        label=event.reading.label if event.reading else None,
        line=event.data.get("line"),
    )
