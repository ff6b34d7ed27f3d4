import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from affectgraph import InvalidInputError, Memory, ModelError, Reading
from affectgraph.model.events import mix_of
from tests.helpers import CORRECTIONS, HashEncoder, T, correct_three_times, ids, later, values


def test_a_retried_event_moves_trust_once_and_distinct_ones_each_time(memory):
    memory.open_scenario("s", at=T)
    with ThreadPoolExecutor(8) as pool:
        repeats = list(pool.map(lambda _: memory.signal("s", trust=0, id="e1", at=T), range(8)))
        assert sum(update.new for update in repeats) == 1
        assert memory.state("s", now=T).trust == pytest.approx(0.7 * 0.65)
        list(pool.map(lambda i: memory.signal("s", trust=0, id=f"n{i}", at=T), range(8)))
    assert memory.state("s", now=T).trust == pytest.approx(0.7 * 0.65**9)


def test_two_processes_lose_no_update(memory, environment):
    memory.open_scenario("s", at=T)
    program = (
        "import datetime; from affectgraph import Memory; m = Memory()\n"
        f"for _ in range(15): m.signal('s', trust=1, at={T!r})"
    )
    workers = [subprocess.Popen([sys.executable, "-c", program], env=environment) for _ in range(2)]
    assert [worker.wait() for worker in workers] == [0, 0]
    assert memory.state("s", now=T).trust == pytest.approx(1 - 0.3 * 0.85**30)


def test_the_same_words_twice_are_two_events(memory):
    for event_id in ("a", "b", "a"):
        memory.observe("still failing", scenario="s", id=event_id, at=T)
    assert [event.id for event in memory.scenario("s").events] == ["a", "b"]


def test_with_no_scenario_it_joins_the_one_in_progress_or_opens_one(memory):
    first = memory.observe("plan the offsite", id="e1", at=T).scenario_id
    assert memory.observe("for ten people", at=later(minutes=5)).scenario_id == first
    assert memory.observe("fix the build", at=later(days=2)).scenario_id != first
    assert memory.observe("plan the offsite", id="e1", at=later(days=2)).scenario_id == first


def test_users_with_the_same_scenario_id_do_not_mix(memory):
    ann, anna = (memory.for_user(f"{memory.user}{name}") for name in ("ann", "anna"))
    anna.observe("Rename the config loader.", scenario="s1", domain="coding", id="e", at=T)
    before = anna.scenario("s1", now=T), anna.recall("config", now=T), anna.persona()
    ann.observe("Rename the config loader.", scenario="s1", domain="coding", id="e", at=T)
    correct_three_times(ann, "s1")
    assert (anna.scenario("s1", now=T), anna.recall("config", now=T), anna.persona()) == before
    assert len(ann.scenario("s1").events) == 7


def test_context_and_hostile_names_come_back_unchanged(memory):
    context = {"env": {"os": "mac"}, "tries": [1, "two", None]}
    nasty = "a`b'\"}) DETACH DELETE n //\\ $x 崩溃😭"
    memory.open_scenario(nasty, type=nasty, context=context, at=T)
    found = memory.scenario(nasty)
    assert (found.id, found.type, found.context) == (nasty, nasty, context)


def test_tool_output_is_never_the_users_feeling(memory):
    memory.observe("ok", scenario="s", at=T)
    memory.observe("FATAL panic: everything is broken, I hate it", scenario="s", role="tool", at=T)
    memory.observe("```\nFATAL panic: this is a disaster!!!\n```", scenario="s", at=T)
    assert memory.scenario("s").emotions == []


def test_secrets_are_redacted_before_anything_is_stored(memory, cypher):
    secret = "Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0LmNb"
    memory.open_scenario("s", title=f"token={secret}", context={"api_key": secret}, at=T)
    memory.observe(f"Wrong again! I told you to use ghp_{secret}", scenario="s", at=T)
    memory.observe(f"I used sk-{secret}", scenario="s", role="assistant", at=T)
    stored = str(cypher("MATCH (n {ag_user: $user}) RETURN properties(n)", user=memory.user))
    assert "[redacted]" in stored
    assert secret[:10].lower() not in stored.lower()


def test_a_time_with_no_zone_is_utc_unless_a_zone_is_set(memory, server):
    for i, text in enumerate(("2026-03-02T09:00+08:00", "2026-03-02T01:00Z", "2026-03-02T01:00")):
        memory.observe("hello", scenario="s", id=str(i), at=datetime.fromisoformat(text))
    with Memory(memory.user, settings=server | {"timezone": "Asia/Shanghai"}) as local:
        local.observe("hello", scenario="s", at=datetime.fromisoformat("2026-03-02T09:00"))
    assert len({event.at for event in memory.scenario("s").events}) == 1


def test_a_message_that_the_reader_fails_on_is_stored_unread(memory, server, tmp_path):
    class Flaky:
        def read(self, utterances):
            if any("boom" in utterance.text for utterance in utterances):
                raise RuntimeError("no")
            return [Reading.of(mix_of("delight")) for _ in utterances]

    with Memory(memory.user, reader=Flaky(), settings=server) as flaky:
        flaky.observe("boom", scenario="s", at=T)
        flaky.observe("fine", scenario="s", at=T)
    section = memory.scenario("s")
    assert [event.unread for event in section.events] == [True, False]
    assert [emotion.label for emotion in section.emotions] == ["delight"]


def test_another_encoder_of_the_same_width_is_refused(memory, server):
    memory.observe("tune the cache", scenario="s", at=T)
    with Memory(memory.user, encoder=HashEncoder(), settings=server) as other:
        for call in (other.recall, other.observe):
            with pytest.raises(ModelError, match="reindex"):
                call("cache")
    assert ids(memory.recall("cache")) == ["s"]


def test_three_corrections_break_trust_and_an_odd_one_does_not(memory):
    end = correct_three_times(memory, "rough")
    assert memory.state("rough", now=end).trust < 0.3
    calm = memory.for_user(memory.user + "2")
    for i in range(12):
        calm.observe("Done.", scenario="s", role="assistant", at=later(minutes=i))
        calm.observe(
            CORRECTIONS[0] if i == 4 else f"Now do step {i}.", scenario="s", at=later(minutes=i)
        )
    assert calm.state("s", now=later(minutes=12)).trust == pytest.approx(0.7, abs=0.07)


def test_grief_says_nothing_about_trust(memory):
    state = memory.observe(
        "My cat died last night. The flat is so quiet.", scenario="s", at=T
    ).state
    assert state.satisfaction < 0.45
    assert (state.trust, state.patience) == (0.7, 0.8)


def test_repeated_failures_frustrate_the_agent_and_success_relieves_it(memory):
    def run(failed):
        update = memory.observe(
            "x", scenario="s", role="tool", name="pytest", is_error=failed, at=T
        )
        return [(m.whose, m.label) for m in update.emotions]

    assert [run(True), run(False), run(True), run(True)] == [[]] * 4
    assert [run(True), run(False)] == [[("agent", "frustration")], [("agent", "relief")]]


def test_a_late_emotion_takes_its_place_in_the_chain(memory, cypher):
    memory.open_scenario("s", at=T)
    for minutes, label in ((1, "anger"), (9, "sadness"), (5, "guilt")):
        memory.feel("s", valence=-0.7, label=label, at=later(minutes=minutes))
    chain = "MATCH (a {ag_user: $user})-[:NEXT]->(b) RETURN a.label AS a, b.label AS b ORDER BY a"
    assert cypher(chain, user=memory.user) == [
        {"a": "anger", "b": "guilt"},
        {"a": "guilt", "b": "sadness"},
    ]


def test_our_own_advice_is_not_remembered(memory):
    end = correct_three_times(memory, "s")
    block, before = memory.advise("s", now=end).prompt, memory.scenario("s", now=end)
    assert "change approach" in block
    for _ in range(10):
        memory.observe(block, scenario="s", at=end)
    assert memory.observe(f"{block}\nok", scenario="s", at=end).emotions == []
    assert memory.scenario("s", now=end).emotions == before.emotions
    assert values(memory.state("s", now=end)) == values(before.affect)


@pytest.mark.parametrize(
    "arguments",
    [
        {"text": ""},
        {"text": None},
        {"text": "x" * 1_000_001},
        {"role": "robot"},
        {"scenario": " "},
        {"id": "i" * 513},
        {"at": "today"},
    ],
)
def test_a_bad_message_is_refused_and_writes_nothing(memory, arguments):
    with pytest.raises(InvalidInputError):
        memory.observe(**{"text": "hello"} | arguments)
    assert memory.scenarios() == []


def test_a_message_is_read_against_the_latest_reply_whoever_stored_it(new_memory, server):
    def reading(*, replied_elsewhere):
        memory = new_memory()
        memory.observe("Shall I go on?", scenario="s", role="assistant", at=T)
        with Memory(memory.user, settings=server) as other:
            replier = other if replied_elsewhere else memory
            replier.observe("I fixed it, all tests pass.", scenario="s", role="assistant", at=T)
        memory.observe("No.", scenario="s", at=T)
        return memory.scenario("s").events[-1].reading

    assert reading(replied_elsewhere=True) == reading(replied_elsewhere=False)
