"""A tour on a sample history. The history and its note are model-written."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from affectgraph.cli import render
from affectgraph.cli.screen import Screen
from affectgraph.evaluation.scratch import scratch_memory
from affectgraph.memory import Memory

HISTORY = Path(__file__).with_name("demo.jsonl")
NOTE = Path(__file__).with_name("demo_note.json")
NOW = datetime(2026, 6, 15, 9, tzinfo=UTC)
QUESTIONS = {
    "that painful bug session": "A feeling and a topic.",
    "when I was worried about a release and then relieved": "One feeling, then another.",
    "上次让我尴尬的那封邮件": "In Chinese.",
    "the runbook on kernel panic": "A word for a feeling is also tried as part of the topic.",
    "the time I was furious about my parking ticket": "This never happened.",
}
IN_OTHER_WORDS = "when the store billed customers twice and I lost my temper"
MONDAY = (
    ("user", "Add a CSV export to the orders page."),
    ("assistant", "Done. I wrote a new CSV helper, and installed csv-stringify with npm."),
    ("user", "No! Use pnpm, not npm. And reuse the existing helpers instead of writing new ones."),
)
TUESDAY = "Add a PDF export to the invoices page."
CORRECTIONS = (
    "No, that's wrong. You changed the public interface and I told you not to.",
    "Still broken. Now half the tests fail as well.",
    "That's the third time you've broken it. Did you even run it?",
)


def run() -> None:
    """Give the tour, in a scratch store."""
    screen = Screen(UTC)
    with scratch_memory("demo", timezone="UTC", short_lived=True) as memory:
        screen.note("This runs in a scratch store. Your own memory is not touched.")
        _show_lessons(screen, memory.for_user("demo-lessons"))
        _heading(screen, "affectgraph import history.jsonl")
        render.import_report(screen, memory.import_files(HISTORY))
        for question, point in QUESTIONS.items():
            _heading(screen, f'affectgraph recall "{question}"')
            screen.line((point, "italic"))
            screen.note(f"Understood as {memory.understand(question, now=NOW).describe()}")
            hits = memory.recall(question, limit=1, now=NOW)
            render.hits(screen, hits)
            if not hits:
                screen.line("Nothing fits.")
        _show_a_note(screen, memory)
        _show_trust_spreading(screen, memory)
    _heading(screen, "Now try your own: affectgraph import ~/.claude/projects")


def _heading(screen: Screen, text: str) -> None:
    screen.heading(f"» {text}", "bold blue")


def _show_lessons(screen: Screen, memory: Memory) -> None:
    _heading(screen, "On Monday you correct your agent.")
    for role, text in MONDAY:
        memory.observe(text, scenario="monday", role=role, project="shop", at=NOW)
        screen.field(render.speaker(role), f"“{text}”")
    _heading(screen, "affectgraph lessons --evidence")
    render.lessons(screen, memory.lessons(now=NOW), evidence=True)
    _heading(screen, f'On Tuesday it is briefed first: affectgraph brief "{TUESDAY}"')
    print(memory.brief(TUESDAY, project="shop", now=NOW + timedelta(days=1)).prompt)


def _show_a_note(screen: Screen, memory: Memory) -> None:
    _heading(screen, "affectgraph reflect checkout-deadlock --answer note.json")
    screen.line(("A model wrote a note, with one rule that the user never gave.", "italic"))
    render.reflected(screen, memory.reflect("checkout-deadlock", NOTE.read_text("utf-8")))
    _heading(screen, f'affectgraph recall "{IN_OTHER_WORDS}"')
    render.hits(screen, memory.recall(IN_OTHER_WORDS, limit=1, now=NOW))


def _show_trust_spreading(screen: Screen, memory: Memory) -> None:
    _heading(screen, "A refactoring fails three times. What happens to trust elsewhere?")
    work = {
        "refactor": "refactoring",
        "review": "code_review",
        "deploy": "deployment",
        "calendar": "calendar",
    }
    for name, kind in work.items():
        memory.open_scenario(name, type=kind, at=NOW)
    before = {name: memory.state(name, now=NOW) for name in work}
    at = NOW
    for correction in CORRECTIONS:
        at += timedelta(minutes=5)
        memory.observe("Done, I refactored it.", scenario="refactor", role="assistant", at=at)
        memory.observe(correction, scenario="refactor", at=at)
        screen.field("user", f"“{correction}”")
    screen.line()
    trust = {n: f"{before[n].trust:.2f} → {memory.state(n, now=at).trust:.2f}" for n in work}
    rows = ((name, kind, before[name].domain, trust[name]) for name, kind in work.items())
    screen.table(("scenario", "type", "domain", "trust"), rows)
    _heading(screen, "affectgraph advise refactor --prompt")
    print(memory.advise("refactor", now=at).prompt)
