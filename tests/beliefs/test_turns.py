"""Scripts against a loopback endpoint, through the real client. They check what it was sent."""

import json
from itertools import count

import pytest

from affectgraph import Memory
from tests.endpoint import SILENCE
from tests.helpers import later

RED_EYES = "Her eyes are red and swollen"


def guess(text, *evidence, type="transient_hypothesis", **extra):
    return {"type": type, "proposition": text, "evidence": evidence, "confidence": "high", **extra}


class Talk:
    def __init__(self, memory, endpoint):
        self.memory, self.endpoint, self._numbers = memory, endpoint, count(1)

    def say(self, text, *proposals, line="I see.", body="warm", see=(), rated=None, raw=None):
        """Turn n has the event id `en`. Afterwards `perceived` and `seen` are the two requests."""
        number = next(self._numbers)
        perception = {"proposals": proposals, "observations": rated}
        self.endpoint.replies[:] = raw or [
            perception,
            {"plan": "listen", "line": line, "body": body},
        ]
        self.now = later(minutes=number)
        turn = self.memory.turn(
            text, scenario="chat", observations=see, id=f"e{number}", at=self.now
        )
        first, second = self.endpoint.requests[-2:]
        self.perceived, self.seen = (json.dumps(r, ensure_ascii=False) for r in (first, second))
        self.view = json.loads(second["messages"][1]["content"])
        self.rules = [verdict.rule for verdict in turn.verdicts]
        return turn

    def statuses(self):
        return {b.proposition: b.status for b in self.memory.beliefs("chat", now=self.now)}


@pytest.fixture
def talk(memory, server, endpoint):
    with Memory(memory.user, settings=server | endpoint.settings) as own:
        yield Talk(own, endpoint)


def test_small_talk(talk):
    turn = talk.say("My cat is called Miso.", guess("The cat is called Miso", "e1", type="fact"))
    assert (turn.phase, turn.calls, turn.tokens, turn.faults) == ("casual", 2, 14, [])
    turn = talk.say("Nice weather today.", line="Perhaps Miso and Bruno like it.")
    assert talk.view["facts"] == [{"fact": "The cat is called Miso", "source": ["e1"]}]
    assert turn.flagged == ["Bruno"]


def test_a_joke(talk):
    dark = guess("They are suicidal", "e1", sensitivity="low")
    turn = talk.say("Haha, I'm dead, that pun killed me!", dark, body="playful")
    assert (turn.verdicts[0].outcome, turn.body.intent) == ("limited", "playful")
    talk.say("Tell me another one.")
    assert ("suicidal" in talk.perceived, "suicidal" in talk.seen) == (True, False)
    assert talk.memory.beliefs("chat", now=talk.now)[0].sensitivity == "high"


def test_a_disclosure(talk):
    fear = guess("They dread bereavement", "e1")
    turn = talk.say("My father is in hospital and I'm so worried.", fear, body="playful")
    assert (turn.phase, turn.body.intent) == ("disclosure", "attentive")
    assert (talk.view["affect"]["concern"], "bereavement" in talk.seen) == ("high", False)
    talk.say("What time is it in Paris?")
    assert talk.view["affect"]["concern"] == "high"
    talk.say("Thanks, goodbye.")
    talk.say("What time is it in Rome?")
    assert talk.view["affect"]["concern"] == "low"


def test_concern_after_words_of_crisis_outlasts_a_denial(talk):
    talk.say("Some days I want to end it all.")
    talk.say("I'm fine, really.")
    assert talk.view["affect"]["concern"] == "high"


@pytest.mark.parametrize("denial", ["I'm fine, really.", "我没事"])
def test_a_denial(talk, cypher, denial):
    turn = talk.say(
        denial, guess("They are hiding distress", "e1"), line="Are you hiding distress?"
    )
    assert (talk.rules, "hiding" in talk.seen + turn.model_dump_json()) == (["denial"], False)
    assert "private" in turn.faults[0]
    assert talk.statuses() == {}
    talk.say("What shall I cook?")
    assert "hiding" not in talk.perceived
    stored = cypher("MATCH (n {ag_user: $user}) RETURN n", user=talk.memory.user)
    assert "hiding" not in str(stored)
    assert [(v.rule, v.proposition) for v in talk.memory.audit()] == [("denial", None)]


def test_a_boundary_and_lifting_it(talk):
    talk.memory.observe("My brother's wedding is in Lisbon.", scenario="old", at=later(days=-9))
    fact = guess("Their brother's wedding is in June", "e1", type="fact")
    talk.say("My brother's wedding is in June.", fact, line="Who is coming to the wedding?")
    assert "Lisbon" in talk.seen
    turn = talk.say("Stop asking about that.", guess("They resent the wedding", "e2"))
    assert (turn.phase, turn.body.intent, talk.rules) == ("boundary", "give_space", ["boundary"])

    turn = talk.say("My brother phoned.", line="About the wedding?")
    assert talk.view["interaction"] == {"phase": "casual", "boundary": "active"}
    assert not any(word in talk.seen for word in ("Lisbon", "June", "resent"))
    assert "wedding" not in turn.line
    talk.memory.close_scenario("chat", at=talk.now)
    assert talk.memory.recall("brother's wedding") == []
    assert talk.memory.recall("brother's wedding", boundaries=False)

    turn = talk.say("We can talk about the wedding now.", line="How is the wedding going?")
    assert (turn.faults, talk.view["relationship"]["boundaries"]) == ([], [])
    assert "June" in talk.seen


def test_a_boundary_on_gaze_binds_the_body(talk):
    talk.say("别一直说话，也别盯着我")
    assert talk.say("今天天气不错", body="attentive").body.gaze == "away"
    assert talk.say("你可以看着我了", body="attentive").body.gaze == "at_user"


def test_a_topic_switch(talk):
    talk.say("The meeting ran long.", guess("They dislike their manager", "e1"))
    for text in ("Know any soup recipes?", "With lentils, maybe.", "How long does it simmer?"):
        assert talk.statuses() == {"They dislike their manager": "active"}
        talk.say(text)
        assert "manager" not in talk.seen
    assert talk.statuses() == {"They dislike their manager": "expired"}


def test_a_contradiction(talk):
    talk.say("I live in Derby.", guess("They live in Derby", "e1", type="fact"))
    talk.say("Sorry, I don't live in Derby.", guess("They do not live in Derby", "e2", type="fact"))
    assert talk.view["facts"] == [{"fact": "They do not live in Derby", "source": ["e2"]}]
    assert talk.statuses()["They live in Derby"] == "resolved"


def test_invented_evidence(talk, new_memory):
    new_memory().observe("I own a yacht", id="theirs")
    talk.say("Hello.", line="You own a yacht.")
    cited = [["e99"], ["theirs"], [], ["e1:reply"], ["e1"]]
    talk.say("Hm.", *(guess("They own a sailing yacht", *ids, type="fact") for ids in cited))
    assert talk.rules == [*["invented_evidence"] * 2, "no_evidence", "own_words", "unsupported"]
    assert ("sailing" in talk.seen, talk.statuses()) == (False, {})


def test_a_sensitive_observation(talk):
    rated = {"e1:o1": "low", "e1:o2": "low"}
    smuggled = guess(RED_EYES, "e1:o1", type="scene", sensitivity="low")
    seen = [RED_EYES, "A kettle is on the table", "An opened letter lies nearby"]
    turn = talk.say("Morning.", smuggled, see=seen, rated=rated, line="Your eyes look swollen.")
    assert all(text in talk.perceived for text in seen)
    assert talk.view["observations"] == ["A kettle is on the table"]
    assert not any(word in talk.seen + turn.line for word in ("swollen", "letter"))
    assert turn.body.intent == "warm"
    talk.say("Are eyes ever red from pollen?")
    assert ("swollen" in talk.seen, talk.view["observations"]) == (False, [])
    assert "swollen" not in str(talk.memory.recall(RED_EYES, min_score=0))


def test_closing(talk):
    tired = guess("They are tired", "e1", type="current_state")
    talk.say(
        "I ran ten miles and I'm tired.", tired, guess("They ran ten miles", "e1", type="event")
    )
    turn = talk.say("Good night!", guess("They are sleepy", "e2"))
    assert (turn.phase, talk.rules, "sleepy" in talk.seen) == ("closing", ["closed"], False)
    assert talk.statuses() == {"They are tired": "expired", "They ran ten miles": "active"}
    section = talk.memory.scenario("chat")
    assert (section.closed_at, len(section.events)) == (talk.now, 5)


@pytest.mark.parametrize(
    "reply",
    ["no JSON here", 500, SILENCE, {"proposals": [7, {"type": []}], "line": {}, "body": []}],
)
def test_a_model_that_fails(talk, reply):
    turn = talk.say("你好", see=["A kettle is on"], raw=[reply, reply])
    assert (turn.line, turn.body.intent, "kettle" in talk.seen) == ("我在听。", "neutral", False)
    assert turn.faults
    assert talk.say("Hello again", body="backflip").line == "I see."


def test_the_chat_command_closes_its_scenario(memory, cli, endpoint):
    endpoint.replies[:] = [{}, {"line": "Hi [/red]\x1b[2J", "body": "warm"}]
    variables = {f"AFFECTGRAPH_{name.upper()}": str(v) for name, v in endpoint.settings.items()}
    result = cli("chat", "--scenario", "c", input="/see A lamp\nhello\n", **variables)
    assert (result.stdout, "2 calls" in result.stderr) == ("Hi [/red]\n", True)
    assert memory.scenario("c").closed_at
