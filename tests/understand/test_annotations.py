"""Words are read once, before the lock, and the rules get only what was read."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectgraph import Reading
from affectgraph.affect.derive import derive
from affectgraph.affect.step import Before
from affectgraph.graph.store import Store
from affectgraph.model.annotations import AnnotatedEvent, Annotation, Attempt, Reply, Speech
from affectgraph.model.events import Event, mix_of
from affectgraph.model.scenarios import StoredPersona
from affectgraph.model.signals import Rules
from affectgraph.model.teachings import Teaching
from affectgraph.understand.annotate import annotate, restored
from affectgraph.understand.cue_reader import Cues
from affectgraph.understand.transformer import Transformer
from affectgraph.write import prepare
from tests.helpers import T, examples, later

ANGRY = Reading.of(mix_of("anger"), about_agent=1)
PLEASED = Reading.of(mix_of("delight"), about_agent=1)
TURNS = [
    {"role": "user", "text": "Fix the export job, it drops rows.", "raw_reading": ANGRY},
    {"role": "user", "text": "I TOLD YOU, it is still broken, damn it!!!", "raw_reading": ANGRY},
    {"role": "user", "text": "退款还没到账，我要注销账号。", "raw_reading": ANGRY},
    {"role": "user", "text": "Perfect, the refund arrived. Bye!", "raw_reading": PLEASED},
    {"role": "assistant", "text": "I fixed the export job by raising the limit in `job.py`."},
    {"role": "assistant", "text": "Your refund will arrive within two days."},
    {"role": "tool", "text": "exit 1", "name": "Bash", "target": "pytest", "is_error": True},
    {"role": "tool", "text": "ok", "name": "Edit", "target": "src/job.py"},
    {"kind": "title", "text": "The export job"},
]


def derived(items):
    """Return all that each of these events changes, but for the event itself."""
    before = Before(Rules(), StoredPersona(), {}, None, None, None, {})
    found = []
    for item in items:
        step = derive(before, "s", item)
        known = before.pending | {x.id: x for x in step.expectations}
        pending = {name: x for name, x in known.items() if x.outcome == "pending"}
        before = before._replace(
            scenario=step.scenario, topic=step.topic, segment=step.segment, pending=pending
        )
        found.append((before, step.emotions, step.expectations, step.log))
    return found


@examples(60)
@given(st.lists(st.sampled_from(TURNS), max_size=12))
def test_the_rules_never_read_the_text(turns):
    events = [Event(id=str(n), at=later(minutes=n), **turn) for n, turn in enumerate(turns)]
    whole = [AnnotatedEvent(event=event, annotation=annotate(event)) for event in events]
    blank = [
        AnnotatedEvent(event=item.event.model_copy(update={"text": ""}), annotation=item.annotation)
        for item in whole
    ]
    assert derived(blank) == derived(whole)


def test_an_annotation_from_any_source_drives_the_rules():
    attempt = Attempt("Raised the limit.", 3, frozenset(), names_a_cause=True, target=None)
    reply = Reply(done=True, stuck=False, asks=False, midway=False, attempts=[attempt])
    turns = [
        (
            {"role": "user", "raw_reading": ANGRY},
            Annotation(speech=Speech(typed="Rows go missing.")),
        ),
        ({"role": "assistant"}, Annotation(reply=reply)),
        ({"role": "user", "raw_reading": PLEASED}, Annotation(speech=Speech(typed="Great."))),
    ]
    items = [
        AnnotatedEvent(event=Event(id=str(n), at=T, **fields), annotation=annotation)
        for n, (fields, annotation) in enumerate(turns)
    ]
    topic = derived(items)[-1][0].topic
    assert topic.ending == "resolved"
    assert topic.gap.reality == "Rows go missing."
    assert topic.fix.text == "Raised the limit."


def test_no_model_runs_while_a_write_holds_the_lock(memory, monkeypatch):
    writing, runs = [], []
    write, run_model = Store.write, Transformer.once_each

    def noted_write(*arguments, **options):
        writing.append(True)
        try:
            return write(*arguments, **options)
        finally:
            writing.pop()

    def noted_run(*arguments, **options):
        runs.append("locked" if writing else "free")
        return run_model(*arguments, **options)

    monkeypatch.setattr(Store, "write", noted_write)
    monkeypatch.setattr(Transformer, "once_each", noted_run)
    memory.observe("Always run the linter before you commit.", scenario="s", at=T)
    said = memory.observe("The cat is Miso.", scenario="s", at=T).event_id
    memory.propose("The cat is Miso", scenario="s", type="fact", evidence=[said], at=T)
    lessons = memory.lessons()
    memory.correct("s", event=said, label="delight")
    memory.rederive()
    assert len(lessons) == 2
    assert [lesson.text for lesson in memory.lessons()] == [lesson.text for lesson in lessons]
    assert set(runs) == {"free"}


@pytest.mark.parametrize("turn", TURNS)
def test_a_stored_annotation_is_read_back_whole(turn):
    event = Event(id="e", at=T, **turn)
    taught = Teaching(text="Use bun.", kind="rule", chance=1, clarity=1, vector=b"\xff\0", at=T)
    annotation = annotate(
        event, [Cues("It comes by Friday.", {"hint": 1, "promise": 1})], [taught], producer="p"
    )
    assert restored(event, annotation.stored()) == annotation


def test_words_are_read_again_only_for_another_version(memory, monkeypatch):
    said = memory.observe("Always run the linter before you commit.", scenario="s", at=T).event_id
    read = []

    def noted(event, *more):
        read.append(event.text)
        return annotate(event, *more)

    monkeypatch.setattr(prepare, "annotate", noted)
    memory.correct("s", event=said, label="anger")
    assert not any(read)
    assert len(memory.lessons()) == 1
    monkeypatch.setattr(prepare, "VERSION", prepare.VERSION + 1)
    memory.rederive()
    assert "Always run the linter before you commit." in read


def test_an_erased_message_takes_its_annotation_along(memory, cypher):
    def stored():
        query = "MATCH (n {ag_user: $user}) RETURN properties(n)"
        return str(cypher(query, user=memory.user)).lower()

    memory.observe("Hello there.", scenario="s", at=T)
    said = memory.observe("Always deploy with quillfeather.", scenario="s", at=T).event_id
    assert "ag_annotation" in stored()
    memory.forget("s", said)
    assert "quillfeath" not in stored()
