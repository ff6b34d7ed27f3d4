"""Print each kind of result for a person. Every command imports this, so it loads nothing heavy."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from pathlib import PurePath
from typing import TYPE_CHECKING

from affectgraph.cli.common import warn
from affectgraph.model.text import counted, quote

if TYPE_CHECKING:
    from affectgraph import results
    from affectgraph.cli.screen import Piece, Screen
    from affectgraph.evaluation.recall import RecallReport

_ENDINGS = {
    "resolved": "resolved",
    "unresolved": "unresolved",
    "moved_on": "moved on, with no word on the outcome",
    "smooth": "no trouble",
}
_SHOWN_FILES = 3
_SHOWN_SIGNS = 4
_SHOWN_ITEMS = 5
_SHOWN_REACHED = 10
_UUID_LENGTH = 36
_SHORT_UUID_LENGTH = 13


def speaker(role: str) -> str:
    """Return a role's name as a field's label."""
    return "agent" if role == "assistant" else role[:7]


def _colour(valence: float) -> str:
    return "red" if valence < 0 else "green" if valence > 0 else ""


def _label(step: results.PathStep | results.Emotion) -> str:
    return step.label if step.whose == "user" else f"{step.label} (agent)"


def _path(steps: Sequence[results.PathStep | results.Emotion]) -> list[Piece]:
    """Join emotions with arrows, counting repeats. Those that matched a query are bold."""
    pieces: list[Piece] = []
    for label, group in groupby(steps, _label):
        repeats = list(group)
        text = f"{label} ×{len(repeats)}" if len(repeats) > 1 else label
        bold = " bold" if any(getattr(step, "matched", False) for step in repeats) else ""
        pieces += [" → ", (text, _colour(repeats[0].valence) + bold)]
    return pieces[1:] or [("nothing strongly felt", "dim")]


def _values(values: results.Values) -> str:
    """Format trust, satisfaction, patience and expectation."""
    from affectgraph.model.signals import DIMENSIONS

    return "  ".join(f"{name} {getattr(values, name):.2f}" for name in DIMENSIONS)


def _quote(screen: Screen, name: str, text: str | None, remark: str = "") -> None:
    """Print a field whose text is in quotation marks, if there is any text."""
    if text:
        screen.field(name, f"“{text}”", (remark, "dim"))


def _fix(screen: Screen, fix: results.Fix) -> None:
    """Print a fix, whether anything bore it out, and its edit. A note's is no quotation."""
    remark = "  (verified)" if fix.verified else "  (only proposed)"
    screen.field("fix", fix.text if fix.is_noted else f"“{fix.text}”", (remark, "dim"))
    if fix.target:
        screen.field("in", fix.target)
    for line in fix.change.splitlines():
        screen.field("", (line, "dim"))


def _id_line(screen: Screen, id: str, *details: str) -> None:
    screen.line((id, "cyan"), ("  " + " · ".join(filter(None, details)), "dim"), indent=3)


def _and_more(screen: Screen, count: int, indent: int = 0) -> None:
    if count > 0:
        screen.note(f"and {count:,} more", indent)


# Scenarios


def hits(screen: Screen, found: list[results.Hit]) -> None:
    """Print recall's hits, each with its emotions and evidence."""
    for number, hit in enumerate(found, 1):
        screen.heading(f"{number}. {hit.title}")
        details = screen.time(hit.at), hit.domain, f"score {hit.score:.2f}"
        _id_line(screen, hit.scenario_id, *details, "cold" if hit.cold else "")
        screen.field("path", *_path(hit.path))
        if hit.topic and hit.topic != hit.title:
            screen.field("topic", hit.topic)
        if hit.summary:
            screen.field("note", hit.summary)
        for edge in hit.via:
            carried = f"{edge.label}, weight {edge.weight:.2f}"
            screen.field("via", f"{edge.source} ({carried}): {edge.reason}")
        if hit.evidence and hit.evidence[0].before:
            screen.field("before", (f"“{quote(hit.evidence[0].before, 120)}”", "dim"))
        for item in (one for one in hit.evidence if not (hit.fix and one.quote == hit.fix.text)):
            screen.field(speaker(item.role or ""), f"“{item.quote}”")
        if hit.gap:
            screen.field("gap", f"expected {hit.gap.expected}; got “{quote(hit.gap.reality, 60)}”")
        if hit.fix:
            _fix(screen, hit.fix)
        screen.field("ended", _ENDINGS[hit.ending], f" ({hit.present})" if hit.present else "")
        for name, others in (("after", hit.led_in), ("then", hit.came_after)):
            for other in others[:1]:
                neighbour = f"{quote(other.title, 60)} ({other.relation}, {other.label})"
                screen.field(name, (neighbour, "dim"))


def thread(screen: Screen, parts: list[results.ThreadPart]) -> None:
    """Print the scenarios of one problem, in order."""
    for number, part in enumerate(parts, 1):
        screen.heading(f"{number}. {part.title or part.id}")
        _id_line(screen, part.id, screen.time(part.opened_at))
        if part.edge:
            screen.field("joined", (f"{part.edge.reason} (weight {part.edge.weight:.2f})", "dim"))
        if part.gap:
            screen.field("gap", f"“{quote(part.gap.reality, 120)}”")
        if part.fix:
            _fix(screen, part.fix)
        screen.field("ended", _ENDINGS[part.ending])


def scenarios(screen: Screen, found: list[results.Scenario]) -> None:
    """Print a table of scenarios. A UUID is shortened if its start is unique in the table."""
    if not found:
        screen.line("No scenarios yet. Start with `affectgraph import PATH`.")
        return
    starts = Counter(s.id[:_SHORT_UUID_LENGTH] for s in found)
    rows: list[Sequence[Piece]] = []
    for s in found:
        start = s.id[:_SHORT_UUID_LENGTH]
        id = start if len(s.id) == _UUID_LENGTH and starts[start] == 1 else s.id
        ending = f"{s.ending} (cold)" if s.cold else s.ending
        rows.append(((id, "cyan"), screen.time(s.last_at), s.domain, ending, quote(s.title, 70)))
    screen.table(("id", "last active", "domain", "ending", "title"), rows)


def projects(screen: Screen, found: list[results.Project]) -> None:
    """Print a table of projects, with the old name of any that has moved."""
    rows = []
    for p in found:
        name = p.name if p.folder in (None, p.name) else f"{p.folder} (was {p.name})"
        rows.append((name, str(p.scenarios), screen.time(p.last_at)))
    screen.table(("project", "scenarios", "last active"), rows)


def scenario(screen: Screen, section: results.CrossSection, *, everything: bool = False) -> None:
    """Print a scenario's details and events. Routine events are shown only with `everything`."""
    screen.line((section.title or section.id, "bold"))
    cold = " (cold)" if section.cold else ""
    screen.field("id", (section.id, "cyan"), cold, " (pinned)" if section.pinned else "")
    state = f"{section.state}, closed" if section.closed_at else section.state
    screen.field("is", f"{section.type} in {section.domain}; {state}; {_ENDINGS[section.ending]}")
    screen.field("when", f"{screen.time(section.opened_at)} to {screen.time(section.last_at)}")
    branch = section.branch and f"on {section.branch}"
    extras = {
        "project": " ".join(filter(None, (section.project, branch))),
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
            screen.field("topic", topic.title, (f"  ({_ENDINGS[topic.ending]})", "dim"))
        if topic.summary and section.note:
            screen.field("note", topic.summary, (f"  (by {section.note.by})", "dim"))
        if topic.gap:
            screen.field("gap", f"“{quote(topic.gap.reality, 120)}”")
        if topic.fix:
            _fix(screen, topic.fix)
    for x in section.expectations:
        goal = (x.promise or x.state) + (f" by {screen.time(x.by)}" if x.by else "")
        screen.field("expects", f"{goal}, confidence {x.confidence:.2f}: {x.outcome}")
    for edge in section.edges:
        carried = f"{edge.relation}, {edge.label}, weight {edge.weight:.2f}"
        screen.field("edge", f"{edge.source} → {edge.target} ({carried}) {edge.reason}".strip())
    screen.line()
    _events(screen, section, everything=everything)


def _events(screen: Screen, section: results.CrossSection, *, everything: bool) -> None:
    felt = {event: list(group) for event, group in groupby(section.emotions, lambda m: m.event_id)}
    hidden = 0
    for event in section.events:
        if event.data.get("routine") and not (everything or event.id in felt or event.is_error):
            hidden += 1
            continue
        who = (event.role or event.kind) + (" failed" if event.is_error else "")
        detail = event.text or ", ".join(f"{k}={v}" for k, v in event.data.items() if k != "line")
        text = detail if everything else quote(detail, 200)
        emotions = felt.get(event.id, [])
        tags = [(f"  [{_label(m)} {m.valence:+.2f}]", _colour(m.valence)) for m in emotions]
        if everything and event.role == "user":
            tags.append((f"  ({event.id})", "dim"))
        screen.line((f"{screen.time(event.at)} {who:<11} ", "dim"), text, *tags)
    if hidden:
        screen.note(f"{hidden} routine events are not shown; --all shows them.")


def reflected(screen: Screen, result: results.Reflected) -> None:
    """Print what the gate made of a note."""
    screen.line(f"Kept {counted(len(result.kept), 'claim')}, and refused {len(result.refused)}.")
    for claim in (*result.kept, *result.refused):
        if claim.reason:
            screen.line(f"{claim.part}: {claim.reason}")


# Imports and storage


def import_report(screen: Screen, report: results.ImportReport) -> None:
    """Print what an import stored."""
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
    """Print how many of the imported scenarios went to each other user."""
    most = Counter(scenarios).most_common(_SHOWN_ITEMS)
    named = ", ".join(f"{name} ({count:,})" for name, count in most)
    rest = f", and {len(scenarios) - len(most):,} more" if len(scenarios) > len(most) else ""
    screen.line(
        f"The files put {sum(scenarios.values()):,} of the scenarios under other users: "
        f"{named}{rest}. --user NAME shows a user's memory."
    )


def preview(screen: Screen, report: results.ImportReport) -> None:
    """Print what an import would read."""
    rows = (
        (f.format.partition(",")[0], str(f.scenarios), str(f.events), f.path) for f in report.found
    )
    screen.table(("format", "scenarios", "events", "file"), rows)
    screen.line(
        f"Would read {counted(report.events, 'event')} in {counted(report.scenarios, 'scenario')}, "
        f"with {counted(report.user_messages, 'user message')}. Nothing was stored."
    )


def import_warnings(report: results.ImportReport) -> None:
    """Warn of every fault by file and line, of expected skips by reason, and of any notes."""
    for s in report.skipped:
        if s.error:
            warn(f"Skipped {s.path}{f':{s.line}' if s.line else ''}: {s.reason}")
    expected = sorted((s.reason, s.path) for s in report.skipped if not s.error)
    for reason, group in groupby(expected, lambda entry: entry[0]):
        paths = [path for _, path in group]
        what = ", ".join(paths) if len(paths) <= _SHOWN_FILES else f"{len(paths)} files"
        warn(f"Skipped {what}: {reason}")
    for note in report.notes:
        warn(f"Note: {note}")
    if report.unread:
        warn(f"{report.unread} messages were stored without a reading.")


def archive(screen: Screen, report: results.ArchiveReport) -> None:
    """Print how many scenarios were archived, and for a dry run the reason for each."""
    if report.dry_run:
        rows = [("archive", id, why) for id, why in report.reasons.items()]
        rows += [("keep", id, why) for id, why in report.kept.items()]
        screen.table(("", "id", "reason"), rows)
    verb = "Would archive" if report.dry_run else "Archived"
    screen.line(f"{verb} {len(report.archived):,}; {len(report.kept):,} stay hot.")


def erasures(screen: Screen, found: list[results.Erasure]) -> None:
    """Print a table of erasures."""
    rows = [
        (screen.time(e.at), e.kind, f"{e.scenarios:,}", e.user_hash, e.scenario_hash or "")
        for e in found
    ]
    screen.table(("when", "kind", "scenarios", "user's hash", "scenario's hash"), rows)


# States and advice


def state(screen: Screen, found: results.State) -> None:
    """Print the state of a scenario or domain."""
    name = f"{found.scenario_id} (in {found.domain})" if found.scenario_id else found.domain
    screen.line((name, "bold"), (f"  as of {screen.time(found.at)}", "dim"))
    screen.field("state", _values(found))
    if family := found.family:
        screen.field("parts", f"{_values(family.aggregate)}  (over {family.descendants})")
        screen.field("worst", f"{_values(family.worst)}  ({family.worst_id})")


def update(screen: Screen, result: results.Update) -> None:
    """Print what a write changed."""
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
        outlook = f"{x.state}, confidence {x.confidence:.2f}: {x.outcome}"
        screen.field("expects", f"{outlook} (id {x.id})")
    for reach in result.reached[:_SHOWN_REACHED]:
        screen.field("reached", f"{reach.reach:.2f}  {' → '.join(reach.path)}")
    if len(result.reached) > _SHOWN_REACHED or result.cut:
        screen.field(
            "", f"{len(result.reached)} in all", "; cut at the limit" if result.cut else ""
        )


def _causes(screen: Screen, causes: list[results.Cause]) -> None:
    for cause in causes:
        moved = [(f"  {name} {by:+.3f}", _colour(by)) for name, by in cause.moved.items()]
        screen.line((screen.time(cause.at), "dim"), f"  {cause.cause}", *moved)
        _quote(screen, "event", cause.quote)
        screen.field("via" if len(cause.path) > 1 else "in", (" → ".join(cause.path), "dim"))


def why(screen: Screen, result: results.Why) -> None:
    """Print a state and the events that moved it."""
    state(screen, result.state)
    screen.line()
    _causes(screen, result.causes)
    if not result.causes:
        screen.line("It is at its baseline: nothing recent has moved it.")
    if result.earlier:
        screen.line("These moved it most at the time, and have faded:")
        _causes(screen, result.earlier)


def advice(screen: Screen, result: results.Advice) -> None:
    """Print a state, the strategies for it, and similar past scenarios."""
    state(screen, result.state)
    screen.line()
    for strategy in result.strategies:
        screen.line((strategy.name, "bold"), f" ({strategy.reason})")
        for action in strategy.actions:
            screen.line(f"- {action}", indent=3)
    if not result.strategies:
        screen.line("No recovery is needed.")
    for lead, precedents in (("Went badly:", result.avoid), ("Went well:", result.prefer)):
        for past in precedents:
            screen.line((lead, "bold"), f" {past.title}", (f"  {past.scenario_id}", "cyan"))
            _quote(screen, "worst", past.trouble)
            _quote(screen, "worked", past.ended_by)
    if result.strategies:
        screen.line()
        _causes(screen, result.why)


def domains(screen: Screen, found: list[results.DomainSummary]) -> None:
    """Print a table of domains, with their states, relations and keywords."""
    from affectgraph.model.signals import DIMENSIONS

    rows = []
    for domain in found:
        values = (f"{getattr(domain.state, name):.2f}" for name in DIMENSIONS)
        links = [f"{name} {weight:g}" for name, weight in domain.related.items()]
        links += [f"#{keyword}" for keyword in domain.keywords]
        rows.append((domain.name, str(domain.scenarios), *values, ", ".join(links)))
    screen.table(("domain", "scenarios", *DIMENSIONS, "related, #keywords"), rows)


def persona(screen: Screen, found: results.Persona) -> None:
    """Print a user's long-term profile."""
    sizes = f"  {counted(found.scenarios, 'scenario')}, {counted(found.emotions, 'emotion')}"
    screen.line((found.user, "bold"), sizes)
    mood = f"mean valence {found.mean_valence:+.2f}, volatility {found.volatility:.2f}"
    screen.field("mood", mood)
    screen.field("expects", f"reliability {found.reliability:.2f}")
    screen.field("at rest", _values(found.baselines))
    if found.affinity:
        screen.field("by type", ", ".join(f"{name} {v:+.2f}" for name, v in found.affinity.items()))
    for trait in found.traits:
        screen.field("trait", f"{trait.value}: {trait.evidence}")
    for general in found.generalisations:
        screen.field("pattern", general.statement)


def standing(screen: Screen, found: results.Standing, most: int | None = None) -> None:
    """Print a user's standing and its signs, with the signs of one message on one line."""
    style = "red" if found.score < 0.5 else "yellow" if found.score < 0.8 else "green"
    last = "  nothing is stored from the last year"
    if found.last_at:
        last = f"  last active {screen.day(found.last_at)}"
    screen.line((f"{found.score:.2f}", style), "  ", (found.user, "bold"), (last, "dim"))
    if found.concern != "low":
        screen.line((f"Concern for their wellbeing is {found.concern}.", "yellow"), indent=6)
    by_message = defaultdict(list)
    for sign in found.signs:
        by_message[sign.scenario_id, sign.quote].append(sign)
    shown = list(by_message.items())[:most]
    for (scenario_id, words), signs in shown:
        kinds = ", ".join(dict.fromkeys(sign.kind.replace("_", " ") for sign in signs))
        lead = f"{screen.day(signs[0].at)}  {kinds}: "
        screen.line((lead, "dim"), quote(words, 160), (f"  {scenario_id}", "dim"), indent=6)
    _and_more(screen, len(by_message) - len(shown), indent=6)


def standings(screen: Screen, found: list[results.Standing]) -> None:
    """Print several users' standings, each with its first few signs."""
    for one in found:
        standing(screen, one, _SHOWN_SIGNS)
    if not found:
        screen.line("No user fits.")


# Lessons and the digest


def lesson(screen: Screen, found: results.Lesson, number: int = 1) -> None:
    """Print a lesson, and the wordings that it replaces."""
    screen.line((f"{number}. {found.text}", "bold"))
    _id_line(
        screen,
        found.id,
        found.kind if found.status == "active" else f"suggested {found.kind}",
        f"until {screen.day(found.until)}" if found.until else "",
        "taught" if found.taught else "",
        "an agent's, not yet in your words" if found.by_model else "",
        counted(found.conversations, "conversation") if found.conversations else "",
        counted(found.corrections, "correction") if found.corrections else "",
        f"last {screen.day(found.last_at)}",
        f"in {PurePath(found.project).name}" if found.project else "",
    )
    for text in found.replaces:
        screen.field("was", (f"“{text}”", "dim"))
    if found.check:
        lifted = f", and you lifted {found.overrides}. Is it too wide?" if found.overrides else ""
        screen.field("stops", found.check.describe(), (f"  {found.stops} so far{lifted}", "dim"))


def lessons(screen: Screen, found: list[results.Lesson], *, evidence: bool = False) -> None:
    """Print numbered lessons, and with `evidence` where each was given."""
    if not found:
        screen.line("No lessons yet. They come from what you say, or from `affectgraph teach`.")
    for number, one in enumerate(found, 1):
        lesson(screen, one, number)
        lesson_evidence(screen, one.evidence if evidence else [])


def lesson_evidence(screen: Screen, evidence: list[results.Evidence]) -> None:
    """Print where a lesson was given."""
    for item in evidence:
        _quote(screen, "said", item.quote, f"  {screen.day(item.at)}, {item.scenario_id}")


def top_lessons(screen: Screen, found: list[results.Lesson]) -> None:
    """Print the first active lessons after an import, if there are any."""
    if found:
        screen.heading("Agents will be told these. `affectgraph lessons` lists more.", style="")
        lessons(screen, found)


def conflicts(screen: Screen, found: list[tuple[results.Lesson, str]]) -> None:
    """Print the lessons that a rules file opposes, each with the file's sentence."""
    for one, sentence in found:
        screen.heading(f"Conflict: the rules file opposes your lesson {one.id}.", style="")
        screen.field("yours", f"“{one.text}”")
        screen.field("file", f"“{sentence}”")


def _work(screen: Screen, work: results.Work, remark: str) -> None:
    screen.line(f"- {quote(work.title, 80)}", (f"  {screen.day(work.at)} · {remark}", "dim"))


def _trend(one: results.Repeats) -> str:
    """Say how often a lesson had to be repeated, before and since it was first briefed."""
    before, after = (f"{given} of {could}" for given, could in (one.before, one.after))
    if one.trend == "not briefed":
        return f"repeated in {before} later conversations; not briefed yet"
    verdict = "too early to tell" if one.trend == "too early" else one.trend
    return f"repeated in {before} conversations before it was briefed, {after} since: {verdict}"


def digest(screen: Screen, found: results.Digest) -> None:
    """Print the summary of a period or a project."""
    start = f"From {screen.day(found.since)} to" if found.since else "Up to"
    where = f" in {found.project}" if found.project else ""
    sizes = f": {counted(found.scenarios, 'scenario')}, {counted(found.corrections, 'correction')}."
    screen.line((f"{start} {screen.day(found.until)}{where}", "bold"), sizes)
    if not found.scenarios:
        screen.line("--since goes further back, and `affectgraph projects` lists the projects.")
        return
    screen.heading("Worked on")
    for work in found.worked_on[: 2 * _SHOWN_ITEMS]:
        _work(screen, work, f"{counted(work.turns, 'turn')} · {_ENDINGS[work.ending]}")
    _and_more(screen, found.totals["worked_on"] - 2 * _SHOWN_ITEMS)
    for name, works in (("went_badly", found.went_badly), ("left_hanging", found.left_hanging)):
        if works:
            screen.heading(name.replace("_", " ").capitalize())
        for work in works[:_SHOWN_ITEMS]:
            _work(screen, work, work.scenario_id)
            _quote(screen, "worst", quote(work.trouble or "", 140))
            _quote(screen, "fix", quote(work.fix or "", 140))
        _and_more(screen, found.totals[name] - _SHOWN_ITEMS)
    if found.recurring:
        screen.heading("Keeps coming back")
    for works in found.recurring[:_SHOWN_ITEMS]:
        _work(screen, works[0], f"{len(works)} times · affectgraph thread {works[0].scenario_id}")
    _and_more(screen, found.totals["recurring"] - _SHOWN_ITEMS)
    if found.lessons:
        screen.heading("Lessons")
    for one in found.lessons:
        screen.line(f"- {one.lesson.text}")
        screen.note(_trend(one), indent=3)
        if one.stops:
            screen.note(f"Its check stopped {counted(one.stops, 'call')}.", indent=3)
    _and_more(screen, found.totals["lessons"] - len(found.lessons))


# The belief gate


def verdicts(screen: Screen, found: list[results.Verdict]) -> None:
    """Print a table of the gate's verdicts."""
    rows = []
    for v in found:
        proposition = f"{v.proposition or '—'} ({v.reason})"
        rows.append((screen.time(v.at), v.scenario_id, v.outcome, v.rule, proposition))
    screen.table(("time", "scenario", "outcome", "rule", "proposition"), rows)


def boundaries(screen: Screen, found: list[results.Boundary]) -> None:
    """Print a table of boundaries."""
    screen.table(("since", "kind", "topic"), ((screen.time(b.at), b.kind, b.topic) for b in found))


def turn(screen: Screen, result: results.Turn) -> None:
    """Print a turn's reply, and on stderr its cost, verdicts and faults."""
    screen.line(result.line)
    rulings = [f"{verdict.outcome}: {verdict.rule}" for verdict in result.verdicts]
    unsourced = [f"no source for {name}" for name in result.flagged]
    cost = f"{counted(result.calls, 'call')}, {counted(result.tokens, 'token')}"
    notes = [result.phase, result.body.intent, cost, *rulings, *unsourced, *result.faults]
    warn(f"  [{' · '.join(notes)}]")


def recall_report(screen: Screen, report: RecallReport) -> None:
    """Print each system's scores for each group of queries, and then the refusals."""
    rows = []
    for group, systems in report.ranking.items():
        for number, (system, s) in enumerate(systems.items()):
            lead = ("", "") if number else (group, str(s.hit_at_1.n))
            shares = (f"{h.value:.3f} ({h.low:.2f}–{h.high:.2f})" for h in (s.hit_at_1, s.hit_at_5))
            rows.append((*lead, system, *shares, f"{s.mrr:.3f}"))
    screen.table(("queries", "n", "system", "hit@1 (95%)", "hit@5 (95%)", "MRR"), rows)
    refused = {"unanswerable": report.unanswerable_refused, "answerable": report.answerable_refused}
    for name, share in refused.items():
        if share.n:
            screen.line(f"Refused {round(share.value * share.n)} of {share.n} {name} queries.")
