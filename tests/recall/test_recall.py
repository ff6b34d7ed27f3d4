import pytest

from affectgraph import InvalidInputError
from tests.helpers import CORRECTIONS, conversation, ids, later, write

NOW = later(days=100)
ROUTINE = [turn for i in range(12) for turn in (f"u:Now rename helper {i}.", "a:Renamed.")]
TALKS = {
    "typo": ("u:Small bug: fix the typo in the footer.", "a:Fixed."),
    "ordeal": ("u:Fix the login bug.", *(t for c in CORRECTIONS for t in ("a:Done.", f"u:{c}"))),
    "runbook": ("u:Write a runbook on kernel panic recovery.", "a:Here is the runbook."),
    "scan": (
        "u:I'm so worried about my mother's scan, I can't sleep.",
        "a:That is a hard wait.",
        "u:It came back clear. What a relief!",
    ),
    "flat": (
        "u:Phew, the landlord signed the lease at last. What a relief!",
        "a:Good news.",
        "u:Now I'm really worried that I can't afford it.",
    ),
    "邮件": ("u:我把吐槽老板的邮件发给了全公司，太丢人了", "a:先撤回试试。"),
    "long": (
        "u:Add caching to the thumbnail service.",
        *ROUTINE,
        "u:The certificate renewal script is still broken. This is driving me crazy.",
    ),
}


@pytest.fixture(scope="module")
def past(new_memory, tmp_path_factory):
    talks = (
        conversation(name, *turns, at=later(days=10 * i))
        for i, (name, turns) in enumerate(TALKS.items())
    )
    memory = new_memory()
    memory.import_files(write(tmp_path_factory.mktemp("past") / "t.jsonl", *talks))
    return memory


@pytest.mark.parametrize("scan_all", [400, 0])
@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("that painful bug session", "ordeal"),
        ("how did that bug fix go?", "ordeal"),
        ("上次那个 Bug 修得怎么样？", "ordeal"),
        ("the bug that was not a nightmare", "typo"),
        ("the runbook on kernel panic", "runbook"),
        ("worried and then relieved", "scan"),
        ("relieved and then worried", "flat"),
        ("the embarrassing email", "邮件"),
        ("让我担心的妈妈的检查", "scan"),
        ("the first time we fixed a bug", "typo"),
        ("the frustrating certificate renewal", "long"),
    ],
)
def test_the_right_scenario_comes_first(past, monkeypatch, scan_all, query, first):
    monkeypatch.setattr("affectgraph.recall.candidates.SCAN_ALL", scan_all)
    assert ids(past.recall(query, now=NOW))[:1] == [first]


def test_a_hit_shows_its_path_evidence_gap_and_ending(past):
    hit = past.recall("worried and then relieved", now=NOW)[0]
    assert [step.label for step in hit.path if step.matched] == ["anxiety", "relief"]
    assert all(f"u:{item.quote}" in TALKS["scan"] for item in hit.evidence)
    assert (hit.ending, hit.present) == ("resolved", "worrying then, resolved since")
    assert "scan" in hit.gap.reality


def test_evidence_comes_from_the_moment_that_matched(past):
    hit = past.recall("the frustrating certificate renewal", now=NOW)[0]
    assert "driving me crazy" in hit.evidence[-1].quote


def test_nothing_fits_unless_the_nearest_is_asked_for(past):
    assert past.recall("when I was furious about the ski trip", now=NOW) == []
    assert past.recall("when I was furious about the ski trip", min_score=0, now=NOW)


def test_each_part_can_be_an_argument(past):
    assert ids(past.recall(arc=["relief", "anxiety"]))[0] == "flat"
    assert ids(past.recall(feeling="embarrassed"))[0] == "邮件"
    assert ids(past.recall("bug", avoid="frustration"))[0] == "typo"
    assert ids(past.recall(like="Ugh, wrong again, so annoying", topic="bug"))[0] == "ordeal"
    assert ids(past.recall(feeling="anxiety", solved=True)) == ["scan"]
    assert ids(past.recall("bug", until=later(days=5))) == ["typo"]
    assert ids(past.recall(order="first"))[0] == "typo"
    with pytest.raises(InvalidInputError, match="frustration, anger"):
        past.recall(feeling="purple")


def test_the_present_mood_does_not_bias_recall(past):
    before = past.recall("kernel runbook", now=NOW)
    past.signal("long", trust=0, satisfaction=0, at=NOW)
    assert past.recall("kernel runbook", now=NOW) == before


def test_an_arc_is_followed_across_scenarios(memory):
    memory.observe(
        "The backup job is still broken, so frustrating.", scenario="a", at=later(days=0)
    )
    memory.observe("Phew, it finally works. What a relief.", scenario="b", at=later(days=5))
    memory.observe("Phew, the parcel finally came. What a relief.", scenario="c", at=later(days=9))
    memory.link("a", "b", valence=-0.7, relation="continues", at=later(days=5))
    hit = memory.recall("frustrated and then relieved", now=NOW)[0]
    assert [step.scenario_id for step in hit.path if step.matched] == ["a", "b"]
