"""Advice for a scenario: strategies, precedents, and the block to put in a prompt."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime

from affectgraph.affect.endings import went_badly
from affectgraph.graph.connection import Tx
from affectgraph.model.results import Precedent, Strategy
from affectgraph.model.scenarios import Tally
from affectgraph.model.text import ADVICE_CLOSE, ADVICE_OPEN, DATA_NOTICE, printable, quote

SIMILAR_ENOUGH = 0.25
_EACH = 3


def precedents(tx: Tx, ids: list[str], now: datetime) -> tuple[list[Precedent], list[Precedent]]:
    """Of the similar scenarios `ids`, those that went badly and those that went well."""
    avoid, prefer = [], []
    for row in tx.run("affect/precedents", ids=ids):
        scenario, tally = row["scenario"], Tally.model_validate_json(row["scenario"]["tally"])
        precedent = Precedent(
            scenario_id=scenario["uid"],
            title=scenario["title"] or scenario["uid"],
            at=datetime.fromtimestamp(scenario["opened_at"], UTC),
            ending=scenario["ending"],
            trouble=json.loads(row["gap"])["reality"] if row["gap"] else None,
            ended_by=quote(row["ended_by"], 200) if row["ended_by"] else None,
        )
        if precedent.at <= now and went_badly(tally):
            avoid.append(precedent)
        elif precedent.at <= now and tally.valence > 0 and precedent.ending != "unresolved":
            prefer.append(precedent)
    return avoid[:_EACH], prefer[:_EACH]


def _quoted(text: str, length: int) -> str:
    """Stored text can neither leave its quotes nor close the block."""
    literal = json.dumps(quote(printable(text), length), ensure_ascii=False)
    return literal.replace("<", "\\u003c").replace(">", "\\u003e")


def _line(lead: str, precedent: Precedent) -> str:
    parts = [f"- {lead}, {precedent.at:%Y-%m-%d}: {_quoted(precedent.title, 70)}."]
    if precedent.trouble and lead == "Went badly":
        parts.append(f"At its worst: {_quoted(precedent.trouble, 100)}.")
    if precedent.ended_by:
        parts.append(f"What worked: {_quoted(precedent.ended_by, 140)}.")
    return " ".join(parts)


def prompt_block(
    strategies: Sequence[Strategy],
    avoid: Sequence[Precedent],
    prefer: Sequence[Precedent],
    budget: int,
) -> str:
    """At most `budget` characters. Lines are dropped from the end, so strategies go last."""
    lines = [f"- {s.name} ({s.reason}): {' '.join(s.actions)}" for s in strategies]
    if avoid or (strategies and prefer):
        lines.append(DATA_NOTICE)
        lines += [_line("Went badly", p) for p in avoid] + [_line("Went well", p) for p in prefer]
    while lines:
        block = "\n".join([ADVICE_OPEN, *lines, ADVICE_CLOSE])
        if len(block) <= budget and lines[-1] != DATA_NOTICE:
            return block
        lines.pop()
    return ""
