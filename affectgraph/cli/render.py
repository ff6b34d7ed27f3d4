"""How each result looks in a terminal."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from affectgraph.cli.screen import Piece, Screen, tone
from affectgraph.model.events import Emotion
from affectgraph.model.recall import Hit, PathStep
from affectgraph.model.results import (
    Advice,
    Cause,
    CrossSection,
    DomainSummary,
    ImportReport,
    Persona,
    Precedent,
    State,
    ThreadPart,
    Update,
    Values,
    Why,
)
from affectgraph.model.scenarios import Scenario
from affectgraph.model.signals import DIMENSIONS
from affectgraph.model.text import counted, quote

ENDINGS = {
    "resolved": "resolved",
    "unresolved": "unresolved",
    "moved_on": "moved on, with no word on the outcome",
    "smooth": "no trouble",
}
_LISTED_FILES = 3


def _label(step: PathStep | Emotion) -> str:
    return step.label if step.whose == "user" else f"{step.label} (agent)"


def _path(steps: Sequence[PathStep | Emotion]) -> list[Piece]:
    pieces: list[Piece] = []
    for label, group in groupby(steps, _label):
        run = list(group)
        bold = " bold" * any(getattr(step, "matched", False) for step in run)
        pieces += [" → ", (label + f" ×{len(run)}" * (len(run) > 1), tone(run[0].valence) + bold)]
    return pieces[1:] or [("nothing strongly felt", "dim")]


def _values(values: Values) -> str:
    return "  ".join(f"{name} {getattr(values, name):.2f}" for name in DIMENSIONS)


def hits(screen: Screen, found: list[Hit]) -> None:
    for number, hit in enumerate(found, 1):
        screen.line()
        screen.line((f"{number}. {hit.title}", "bold"))
        about = [screen.time(hit.at), hit.domain, f"score {hit.score:.2f}", *["cold"] * hit.cold]
        screen.line((hit.scenario_id, "cyan"), ("  " + " · ".join(about), "dim"), indent=3)
        screen.field("path", *_path(hit.path))
        if hit.topic and hit.topic != hit.title:
            screen.field("topic", hit.topic)
        for edge in hit.via:
            screen.field(
                "via", f"{edge.source} ({edge.label}, weight {edge.weight:.2f}): {edge.reason}"
            )
        for item in hit.evidence:
            if item is hit.evidence[0] and item.before:
                screen.field("before", (f"“{quote(item.before, 120)}”", "dim"))
            screen.field(
                {"assistant": "agent"}.get(item.role or "", item.role or "")[:7], f"“{item.quote}”"
            )
        if hit.gap:
            screen.field("gap", f"expected {hit.gap.expected}; got “{quote(hit.gap.reality, 60)}”")
        if hit.fix and all(item.quote != hit.fix.text for item in hit.evidence):
            screen.field("fix", f"“{hit.fix.text}”")
        screen.field("ended", ENDINGS[hit.ending], f" ({hit.present})" if hit.present else "")
        for name, others in (("after", hit.led_in), ("then", hit.came_after)):
            for other in others[:1]:
                screen.field(
                    name, (f"{quote(other.title, 60)} ({other.relation}, {other.label})", "dim")
                )


def thread(screen: Screen, parts: list[ThreadPart]) -> None:
    for number, part in enumerate(parts, 1):
        screen.line()
        screen.line((f"{number}. {part.title or part.id}", "bold"))
        screen.line((part.id, "cyan"), (f"  {screen.time(part.opened_at)}", "dim"), indent=3)
        if edge := part.edge:
            screen.field("joined", (f"{edge.reason} (weight {edge.weight:.2f})", "dim"))
        if part.gap:
            screen.field("gap", f"“{quote(part.gap.reality, 120)}”")
        if part.fix:
            screen.field("fix", f"“{part.fix.text}”")
        screen.field("ended", ENDINGS[part.ending])


def scenarios(screen: Screen, found: list[Scenario]) -> None:
    if not found:
        screen.line("No scenarios yet. Start with `affectgraph import PATH`.")
        return
    ids = [s.id for s in found]
    starts = Counter(i[:13] for i in ids)
    rows = (
        (
            (s.id[:13] if len(s.id) == 36 and starts[s.id[:13]] == 1 else s.id, "cyan"),
            screen.time(s.last_at),
            s.domain,
            s.ending + " (cold)" * s.cold,
            quote(s.title, 70),
        )
        for s in found
    )
    screen.table(("id", "last active", "domain", "ending", "title"), rows)


def cross_section(screen: Screen, section: CrossSection, *, everything: bool = False) -> None:
    screen.line((section.title or section.id, "bold"))
    screen.field("id", (section.id, "cyan"), " (cold)" * section.cold, " (pinned)" * section.pinned)
    state = section.state + ", closed" * bool(section.closed_at)
    screen.field("is", f"{section.type} in {section.domain}; {state}; {ENDINGS[section.ending]}")
    screen.field("when", f"{screen.time(section.opened_at)} to {screen.time(section.last_at)}")
    extras = {
        "project": " ".join(
            filter(None, (section.project, section.branch and f"on {section.branch}"))
        ),
        "client": section.client,
        "source": section.source,
        "parent": section.parent,
        "parts": ", ".join(section.children),
    }
    for name, value in extras.items():
        if value:
            screen.field(name, value)
    screen.field("state", _values(section.affect))
    screen.field("path", *_path(section.emotions))
    for topic in section.topics:
        if len(section.topics) > 1:
            screen.field("topic", topic.title, (f"  ({ENDINGS[topic.ending]})", "dim"))
        if topic.gap:
            screen.field("gap", f"“{quote(topic.gap.reality, 120)}”")
        if fix := topic.fix:
            screen.field("fix", f"“{fix.text}”", (f"  {fix.target}" * bool(fix.target), "dim"))
    for x in section.expectations:
        by = f" by {screen.time(x.by)}" if x.by else ""
        screen.field(
            "expects", f"{x.promise or x.state}{by}, confidence {x.confidence:.2f}: {x.outcome}"
        )
    for edge in section.edges:
        carried = f"{edge.relation}, {edge.label}, weight {edge.weight:.2f}"
        screen.field("edge", f"{edge.source} → {edge.target} ({carried}) {edge.reason}".strip())
    screen.line()
    felt = {event: list(group) for event, group in groupby(section.emotions, lambda m: m.event_id)}
    shown = [
        e
        for e in section.events
        if everything or e.id in felt or not e.data.get("routine") or e.is_error
    ]
    for event in shown:
        who = (event.role or event.kind) + " failed" * event.is_error
        detail = event.text or ", ".join(f"{k}={v}" for k, v in event.data.items() if k != "line")
        marks = [
            (f"  [{_label(m)} {m.valence:+.2f}]", tone(m.valence)) for m in felt.get(event.id, [])
        ]
        text = detail if everything else quote(detail, 200)
        marks += [(f"  ({event.id})", "dim")] * (everything and event.role == "user")
        screen.line((f"{screen.time(event.at)} {who:<11} ", "dim"), text, *marks)
    if hidden := len(section.events) - len(shown):
        screen.line((f"{hidden} routine events are not shown; --all shows them.", "dim"))


_NAMED_USERS = 5


def import_report(screen: Screen, report: ImportReport) -> None:
    if report.events:
        found = {
            "new scenario": report.scenarios,
            "user message": report.user_messages,
            "tool failure": report.tool_failures,
            "interruption": report.interrupts,
            "emotion": report.emotions,
        }
        screen.line(
            f"Imported {counted(report.events, 'new event')} from {counted(report.files, 'file')}: "
            f"{', '.join(counted(number, noun) for noun, number in found.items())}."
        )
    if report.lessons:
        screen.line(f"Imported {counted(report.lessons, 'taught lesson')}.")
    if report.revivable:
        screen.line("What was erased stays erased. --revive brings it back.")
    elif not (report.events or report.lessons):
        screen.line("Nothing new to import.")


def other_users(screen: Screen, scenarios: dict[str, int]) -> None:
    """Say whose the imported scenarios are that the present user will not see."""
    most = Counter(scenarios).most_common(_NAMED_USERS)
    named = ", ".join(f"{name} ({count:,})" for name, count in most)
    rest = f", and {len(scenarios) - len(most):,} more" if len(scenarios) > len(most) else ""
    screen.line(
        f"The files put {sum(scenarios.values()):,} of the scenarios under other users: "
        f"{named}{rest}. --user NAME shows a user's memory."
    )


def preview(screen: Screen, report: ImportReport) -> None:
    rows = (
        (f.format.partition(",")[0], str(f.scenarios), str(f.events), f.path) for f in report.found
    )
    screen.table(("format", "scenarios", "events", "file"), rows)
    screen.line(
        f"Would read {counted(report.events, 'event')} in {counted(report.scenarios, 'scenario')}, "
        f"with {counted(report.user_messages, 'user message')}. Nothing was stored."
    )


def skipped_lines(report: ImportReport) -> list[str]:
    """Every fault by file and line; expected skips by reason."""
    lines = [
        f"Skipped {s.path}{f':{s.line}' if s.line else ''}: {s.reason}"
        for s in report.skipped
        if s.error
    ]
    expected = sorted((s.reason, s.path) for s in report.skipped if not s.error)
    for reason, group in groupby(expected, lambda entry: entry[0]):
        paths = [path for _, path in group]
        what = ", ".join(paths) if len(paths) <= _LISTED_FILES else f"{len(paths)} files"
        lines.append(f"Skipped {what}: {reason}")
    unread = [f"{report.unread} messages were stored without a reading."] * bool(report.unread)
    return [*lines, *(f"Note: {note}" for note in report.notes), *unread]


def state(screen: Screen, found: State) -> None:
    name = f"{found.scenario_id} (in {found.domain})" if found.scenario_id else found.domain
    screen.line((name, "bold"), (f"  as of {screen.time(found.at)}", "dim"))
    screen.field("state", _values(found))
    if family := found.family:
        screen.field("parts", f"{_values(family.aggregate)}  (over {family.descendants})")
        screen.field("worst", f"{_values(family.worst)}  ({family.worst_id})")


def update(screen: Screen, result: Update) -> None:
    if not result.new:
        screen.line(f"Nothing new: the event {result.event_id} changed nothing.")
        return
    if result.state is None:
        screen.line("Done.")
        return
    state(screen, result.state)
    for emotion in result.emotions:
        screen.field("felt", *_path([emotion]), f" {emotion.valence:+.2f}: {emotion.gap.reality}")
    if x := result.expectation:
        screen.field(
            "expects", f"{x.state}, confidence {x.confidence:.2f}: {x.outcome} (id {x.id})"
        )
    for reach in result.reached[:10]:
        screen.field("reached", f"{reach.reach:.2f}  {' → '.join(reach.path)}")
    if len(result.reached) > 10 or result.cut:
        screen.field("", f"{len(result.reached)} in all" + "; cut at the limit" * result.cut)


def _causes(screen: Screen, causes: list[Cause]) -> None:
    for cause in causes:
        moved = [(f"  {name} {amount:+.3f}", tone(amount)) for name, amount in cause.moved.items()]
        screen.line((screen.time(cause.at), "dim"), f"  {cause.cause}", *moved)
        if cause.quote:
            screen.field("event", f"“{cause.quote}”")
        screen.field("via" if len(cause.path) > 1 else "in", (" → ".join(cause.path), "dim"))


def why(screen: Screen, result: Why) -> None:
    state(screen, result.state)
    screen.line()
    _causes(screen, result.causes)
    if not result.causes:
        screen.line("It is at its baseline: nothing recent has moved it.")
    if result.earlier:
        screen.line("These moved it most at the time, and have faded:")
        _causes(screen, result.earlier)


def _precedent(screen: Screen, lead: str, precedent: Precedent) -> None:
    screen.line((lead, "bold"), f" {precedent.title}", (f"  {precedent.scenario_id}", "cyan"))
    for name, text in (("worst", precedent.trouble), ("worked", precedent.ended_by)):
        if text:
            screen.field(name, f"“{text}”")


def advice(screen: Screen, result: Advice) -> None:
    state(screen, result.state)
    screen.line()
    for strategy in result.strategies:
        screen.line((strategy.name, "bold"), f" ({strategy.reason})")
        for action in strategy.actions:
            screen.line(f"- {action}", indent=3)
    if not result.strategies:
        screen.line("No recovery is needed.")
    for lead, group in (("Went badly:", result.avoid), ("Went well:", result.prefer)):
        for precedent in group:
            _precedent(screen, lead, precedent)
    if result.strategies:
        screen.line()
        _causes(screen, result.why)


def domains(screen: Screen, found: list[DomainSummary]) -> None:
    rows = (
        (
            d.name,
            str(d.scenarios),
            *(f"{getattr(d.state, name):.2f}" for name in DIMENSIONS),
            ", ".join(
                [
                    *(f"{name} {w:g}" for name, w in d.related.items()),
                    *(f"#{k}" for k in d.keywords),
                ]
            ),
        )
        for d in found
    )
    screen.table(("domain", "scenarios", *DIMENSIONS, "related, #keywords"), rows)


def persona(screen: Screen, found: Persona) -> None:
    screen.line(
        (found.user, "bold"),
        f"  {counted(found.scenarios, 'scenario')}, {counted(found.emotions, 'emotion')}",
    )
    screen.field(
        "mood", f"mean valence {found.mean_valence:+.2f}, volatility {found.volatility:.2f}"
    )
    screen.field("expects", f"reliability {found.reliability:.2f}")
    screen.field("at rest", _values(found.baselines))
    if found.affinity:
        screen.field("by type", ", ".join(f"{name} {v:+.2f}" for name, v in found.affinity.items()))
    for trait in found.traits:
        screen.field("trait", f"{trait.value}: {trait.evidence}")
    for general in found.generalisations:
        screen.field("pattern", general.statement)
