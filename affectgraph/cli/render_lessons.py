"""How lessons and digests look in a terminal."""

from datetime import datetime
from pathlib import PurePath

from affectgraph.cli.render import ENDINGS
from affectgraph.cli.screen import Screen
from affectgraph.model.lessons import Digest, Lesson, Repeats, Work
from affectgraph.model.text import counted, quote

_SHOWN = 5


def _day(screen: Screen, at: datetime) -> str:
    return screen.time(at)[:10]


def lessons(screen: Screen, found: list[Lesson], *, evidence: bool = False) -> None:
    if not found:
        screen.line("No lessons yet. They come from what you say, or from `affectgraph teach`.")
    for number, lesson in enumerate(found, 1):
        about = [
            lesson.kind,
            "taught" * lesson.taught,
            "an agent's, not yet in your words" * lesson.by_model,
            counted(lesson.conversations, "conversation") * bool(lesson.conversations),
            counted(lesson.corrections, "correction") * bool(lesson.corrections),
            f"last {_day(screen, lesson.last_at)}",
            f"in {PurePath(lesson.project).name}" if lesson.project else "",
        ]
        screen.line((f"{number}. {lesson.text}", "bold"))
        screen.line((lesson.id, "cyan"), ("  " + " · ".join(filter(None, about)), "dim"), indent=3)
        for text in lesson.replaces:
            screen.field("was", (f"“{text}”", "dim"))
        for item in lesson.evidence * evidence:
            where = f"  {_day(screen, item.at)}, {item.scenario_id}"
            screen.field("said", f"“{item.quote}”", (where, "dim"))


def after_import(screen: Screen, found: list[Lesson]) -> None:
    if found:
        screen.line()
        screen.line("The top lessons. `affectgraph lessons` lists more.")
        lessons(screen, found)


def _heading(screen: Screen, text: str) -> None:
    screen.line()
    screen.line((text, "bold"))


def _work(screen: Screen, work: Work, remark: str) -> None:
    screen.line(f"- {quote(work.title, 80)}", (f"  {_day(screen, work.at)} · {remark}", "dim"))


def _trend(one: Repeats) -> str:
    before, after = (f"{given} of {could}" for given, could in (one.before, one.after))
    if one.trend == "not briefed":
        return f"repeated in {before} later conversations; not briefed yet"
    verdict = "too early to tell" if one.trend == "too early" else one.trend
    return f"repeated in {before} conversations before it was briefed, {after} since: {verdict}"


def digest(screen: Screen, found: Digest) -> None:
    start = f"From {_day(screen, found.since)} to" if found.since else "Up to"
    screen.line(
        (
            f"{start} {_day(screen, found.until)}{f' in {found.project}' * bool(found.project)}",
            "bold",
        ),
        f": {counted(found.scenarios, 'scenario')}, {counted(found.corrections, 'correction')}.",
    )
    if not found.scenarios:
        screen.line("--since goes further back, and `affectgraph projects` lists the projects.")
        return
    _heading(screen, "Worked on")
    for work in found.worked_on[: 2 * _SHOWN]:
        _work(screen, work, f"{counted(work.turns, 'turn')} · {ENDINGS[work.ending]}")
    _more(screen, found.totals["worked_on"] - 2 * _SHOWN)
    for name, works in (("went_badly", found.went_badly), ("left_hanging", found.left_hanging)):
        if works:
            _heading(screen, name.replace("_", " ").capitalize())
        for work in works[:_SHOWN]:
            _work(screen, work, work.scenario_id)
            for lead, text in (("worst", work.trouble), ("fix", work.fix)):
                if text:
                    screen.field(lead, f"“{quote(text, 140)}”")
        _more(screen, found.totals[name] - _SHOWN)
    if found.recurring:
        _heading(screen, "Keeps coming back")
    for thread in found.recurring[:_SHOWN]:
        _work(
            screen, thread[0], f"{len(thread)} times · affectgraph thread {thread[0].scenario_id}"
        )
    _more(screen, found.totals["recurring"] - _SHOWN)
    if found.lessons:
        _heading(screen, "Lessons")
    for one in found.lessons:
        screen.line(f"- {one.lesson.text}")
        screen.line((_trend(one), "dim"), indent=3)
    _more(screen, found.totals["lessons"] - len(found.lessons))


def _more(screen: Screen, count: int) -> None:
    if count > 0:
        screen.line((f"and {count:,} more", "dim"))
