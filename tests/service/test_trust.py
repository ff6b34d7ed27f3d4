import pytest

from affectgraph import AccessError, RemoteMemory
from tests.helpers import CORRECTIONS, later

FURY = [turn for text in CORRECTIONS for turn in ("a:I have updated it.", f"u:{text}")]


@pytest.mark.parametrize(
    ("said", "domain"),
    [
        ("My parcel still has not turned up.", "delivery"),
        ("I'd like to return the blender I bought.", "orders"),
        ("My boss shouted at me again.", "work"),
        ("我的快递到哪了", "delivery"),
    ],
)
def test_this_talk_has_its_domains(memory, talk, said, domain):
    talk(0, f"u:{said}")
    assert memory.scenario("day 0").domain == domain


def test_lost_trust_reaches_every_open_conversation_and_its_briefing(memory, talk, told):
    talk(0, "u:Where is my parcel?", name="parcel")
    talk(0, "u:Hello there.", name="chat", domain="general")
    talk(0.01, "u:You are useless. I don't trust you with anything", name="bill", domain="billing")
    for name in ("parcel", "chat"):
        assert memory.state(name, now=later(days=0.02)).trust < 0.66
        assert "lost trust" in told(0.02, "Any news?", scenario=name)


def test_trouble_at_work_reaches_home(memory, talk):
    talk(0, "u:What shall I cook for my wife's birthday?", name="home")
    talk(0.01, "u:My boss humiliated me in front of everyone, I feel awful.", name="office")
    assert memory.state("home", now=later(days=0.02)).satisfaction < 0.495


@pytest.mark.parametrize(
    ("domain", "opening"), [("general", "Hello."), ("delivery", "Where is my parcel?")]
)
def test_a_new_conversation_is_told_of_its_domains_low_trust(memory, talk, told, domain, opening):
    for day in (0, 0.1, 0.2):
        talk(day, f"u:{opening}", *FURY, domain=domain)
    assert memory.state(domain=domain, now=later(days=0.3)).trust < 0.3
    assert "trust is" in told(0.3, opening, "strategy", scenario="new")


def test_standings_rank_those_with_no_sign(new_memory):
    scores = []
    for said in ("Wonderful, thank you so much!", "Okay.", "Hm, that's a bit disappointing."):
        memory = new_memory()
        memory.observe("It ships on its usual day.", scenario="s", role="assistant", at=later())
        memory.observe(said, scenario="s", at=later(minutes=1))
        scores.append(memory.standing(now=later(days=1)).score)
    assert scores[0] > scores[1] > scores[2]


def test_a_users_own_token_cannot_read_their_standing(address, token):
    with RemoteMemory(address, token) as own, pytest.raises(AccessError):
        own.standing()
