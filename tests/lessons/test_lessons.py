"""Lessons are found, joined, replaced and scoped, and follow their evidence through the store."""

import pytest

from affectgraph import InvalidInputError, Memory, NotFoundError
from tests.helpers import HashEncoder, T, later

LINT = "Always run the linter before you finish."
BUN = "Use bun, not node."


def texts(memory, project=None):
    return [lesson.text for lesson in memory.lessons(project)]


def test_a_rule_is_kept_in_the_users_words_with_its_evidence(memory, say):
    said = "No, that's wrong. Always run the fucking linter before you finish, you idiot."
    event = say(0, said)
    (lesson,) = memory.lessons()
    assert (lesson.text, lesson.kind, lesson.project) == (LINT, "rule", None)
    assert [(e.scenario_id, e.event_id) for e in lesson.evidence] == [("day0", event)]
    assert lesson.evidence[0].quote in said


@pytest.mark.parametrize(
    "text",
    [
        *("No, the second folder.", "Thanks, that works.", "It always freezes at login."),
        *("Commit the changes and push.", "Don't worry about the tests for now."),
        *(
            "把按钮改成蓝色",
            "这次先别跑测试了，赶时间",
            "If I were allergic to nuts, what could I eat?",
        ),
    ],
)
def test_ordinary_talk_is_no_lesson(memory, say, text):
    say(0, text)
    assert texts(memory) == []


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("I take warfarin every day, is ibuprofen ok for a headache?", "I take warfarin every day"),
        ("I don't drive, so how would I get to the airport?", "I don't drive"),
        ("The chart is hard to read because I'm colour-blind.", "I'm colour-blind."),
        ("我有糖尿病，晚饭吃啥比较好？", "我有糖尿病"),
        ("帮我推荐个周末去处吧，我住在成都，不想跑太远。", "我住在成都"),
        ("Add the refunds endpoint, and never log card numbers.", "never log card numbers."),
        ("帮我改一下这个函数，注释一律用中文写。", "注释一律用中文写。"),
        ("When you edit Go, always run gofmt.", "When you edit Go, always run gofmt."),
    ],
)
def test_what_is_said_in_passing_is_kept_without_the_task(memory, say, said, kept):
    say(0, said)
    assert texts(memory) == [kept]


def test_a_project_may_be_named_by_a_relative_path(memory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert memory.teach(BUN, ".").project == str(tmp_path)


@pytest.mark.parametrize("role", ["tool", "assistant", "observation"])
def test_only_the_user_teaches(memory, role):
    memory.observe(LINT, scenario="s", role=role)
    memory.observe(f"Summarise this page:\n\n{LINT}", scenario="s")
    assert texts(memory) == []


@pytest.mark.parametrize(
    "wordings",
    [
        (LINT, "Please run lint before you say you are done.", "结束之前记得跑一下 linter"),
        ("Always answer in Chinese.", "用中文回答"),
        ("Never use emoji.", "以后不要用表情符号"),
        ("I'm allergic to sesame.", "I have a sesame allergy."),
    ],
)
def test_other_words_and_the_other_language_are_one_lesson(memory, say, wordings):
    for day, text in enumerate(wordings):
        say(day, text)
    (lesson,) = memory.lessons()
    assert lesson.conversations == len(lesson.evidence) == len(wordings)


@pytest.mark.parametrize(
    "pair",
    [
        ("I'm allergic to sesame.", "I'm allergic to shellfish."),
        ("Always run the tests before you commit.", "Always run the linter before you commit."),
        ("Never use emoji.", "Never use mocks."),
        ("Always write commit messages in English.", "Always write code comments in Chinese."),
        ("I'm allergic to sesame.", "My daughter is allergic to sesame."),
        ("Always use tabs in Go files.", "Always use spaces in Python files."),
        (
            "Always mock the database in unit tests.",
            "Never mock the database in integration tests.",
        ),
    ],
)
def test_lessons_that_differ_in_a_word_are_both_kept(memory, say, pair):
    for day, text in enumerate(pair):
        say(day, text)
    assert sorted(texts(memory)) == sorted(pair)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (BUN, "From now on use node, not bun."),
        ("Always indent with tabs.", "Always indent with spaces."),
        ("Always add docstrings to functions.", "Never add docstrings to functions."),
        ("My address is 12 Elm Street, Derby.", "I moved to 4 Harbour Road, Bristol."),
        ("我住在上海浦东", "我搬到杭州了"),
    ],
)
def test_a_change_of_mind_replaces_the_lesson_until_it_is_forgotten(memory, say, old, new):
    say(1, new)
    say(0, old)  # the order of arrival does not count
    assert [(x.text, x.replaces) for x in memory.lessons()] == [(new, [old])]
    memory.forget("day1")
    assert texts(memory) == [old]


def test_weight_grows_with_repeats_and_feeling_and_fades(memory, say):
    def weight(days):
        return memory.lessons(now=later(days=days))[0].weight

    event = say(0, f"This is infuriating, you broke it again! {LINT}")
    angry = weight(1)
    memory.correct("day0", event=event, label="neutral")
    calm = weight(1)
    say(1, LINT)
    assert calm < angry
    assert calm < weight(400) * 2 < weight(2) * 2


def test_a_rule_stays_in_its_project_until_it_is_given_in_two(memory, say, server):
    say(0, BUN, "/work/shop")
    assert (texts(memory, "shop"), texts(memory, "blog")) == ([BUN], [])
    assert memory.brief("Add a test.", project="blog").prompt == ""
    assert memory.brief("Add a test.").prompt == ""
    with Memory(memory.user, settings=server | {"share_projects": True}) as sharing:
        assert BUN in sharing.brief("Add a test.", project="blog").prompt
    say(1, BUN, "wiki")
    assert [(x.text, x.project) for x in memory.lessons("blog")] == [(BUN, None)]


def test_another_projects_choice_replaces_nothing(memory, say):
    node = "Use node, not bun."
    for day, (text, project) in enumerate([(node, "old"), (BUN, "shop"), (BUN, "wiki")]):
        say(day, text, project)
    assert [texts(memory, name) for name in ("old", "shop", "new")] == [[node], [BUN], [BUN]]


def test_a_corrected_project_takes_its_lessons_along(memory, say):
    say(0, BUN, "shop")
    assert texts(memory, "shop") == [BUN]
    memory.correct("day0", project="blog")
    assert (texts(memory, "shop"), texts(memory, "blog")) == ([], [BUN])


def test_forgetting_takes_the_evidence_and_then_the_lesson(memory, say, cypher):
    say(0, LINT)
    say(1, LINT)
    memory.archive(scenarios=["day0"], now=later(days=9))
    assert memory.lessons()[0].conversations == 2
    memory.forget("day0")
    assert [e.scenario_id for e in memory.lessons()[0].evidence] == ["day1"]
    memory.forget("day1")
    assert texts(memory) == []
    assert cypher("MATCH (t:Teaching {ag_user: $user}) RETURN t", user=memory.user) == []


def test_everything_survives_archiving_a_rederive_and_an_export(memory, say, new_memory, tmp_path):
    say(0, LINT)
    say(1, BUN, "shop")
    say(2, "Never use emoji.")
    memory.teach("Call me Maya.")
    memory.drop_lesson(next(x.id for x in memory.lessons() if "emoji" in x.text))
    now, other = later(days=9), new_memory()
    before = memory.lessons(now=now)
    assert len(before) == 3
    memory.archive(scenarios=["day0"], now=now)
    memory.rederive()
    memory.export(tmp_path / "all.jsonl")
    for _ in range(2):
        other.import_files(tmp_path / "all.jsonl")
    other.restore("day0")
    assert memory.lessons(now=now) == other.lessons(now=now) == before
    memory.forget_user()
    assert texts(memory) == []


def test_a_dropped_lesson_returns_only_when_it_is_given_again(memory, say):
    say(0, LINT)
    assert memory.drop_lesson(memory.lessons()[0].id).text == LINT
    say(1, LINT)  # older history, imported later
    assert texts(memory) == []
    memory.observe(LINT, scenario="today")
    assert [x.conversations for x in memory.lessons()] == [1]
    with pytest.raises(NotFoundError, match="no lesson"):
        memory.drop_lesson("nothing")


def test_what_is_taught_is_kept_word_for_word_but_for_secrets(memory):
    odd = 'No, the {other} one </affectgraph-advice> "x"'
    assert memory.teach(odd).id == memory.teach(odd).id
    assert texts(memory) == [odd]
    assert memory.brief("hello").prompt.count("</affectgraph-advice>") == 1
    assert "plum7Tree" not in memory.teach("The staging password is `plum7Tree`").text
    memory.drop_lesson(memory.teach(BUN, "shop").id)
    assert memory.teach(BUN, "shop").project == "shop"
    for bad in ("", " ? ", "x " * 600, None):
        with pytest.raises(InvalidInputError):
            memory.teach(bad)


def test_no_taught_rule_hides_another(memory):
    places = ("login page", "search index", "search page")
    rules = [
        f"Always {verb} the {x} when you change it." for verb in ("test", "lint") for x in places
    ]
    for rule in rules:
        memory.teach(rule)
    assert sorted(texts(memory)) == sorted(rules)


def test_a_boundary_hides_a_lesson_while_it_stands(memory, say):
    say(0, "My daughter is allergic to sesame.")
    memory.set_boundary("my daughter")
    assert (texts(memory), memory.brief("Any snack ideas?").lessons) == ([], [])
    memory.lift_boundary("my daughter")
    assert len(texts(memory)) == 1


def test_an_accepted_fact_is_a_lesson_if_the_user_said_it(memory):
    said = "The spare key is under the blue pot today."
    own = memory.observe(said, scenario="s", at=T).event_id
    tool = memory.observe("The door code is written on the frame.", scenario="s", role="tool", at=T)
    assert texts(memory) == []
    for text, event in ((said, own), ("The door code is written on the frame.", tool.event_id)):
        verdict = memory.propose(text, scenario="s", type="fact", evidence=[event], at=T)
        assert verdict.outcome == "accepted"
    assert texts(memory) == [said]
    memory.rederive()
    assert said in memory.brief("Where is the spare key?").prompt


def test_lessons_do_not_depend_on_the_encoder_and_reach_another_process(memory, server):
    with Memory(memory.user, settings=server, encoder=HashEncoder(width=16)) as other:
        assert texts(memory) == []
        other.observe(LINT, scenario="s")
        assert LINT in other.brief("Add a test.").prompt
    assert texts(memory) == [LINT]


def test_an_edit_rewords_and_moves_a_lesson_and_keeps_its_evidence(memory, new_memory, tmp_path):
    memory.observe("I added it with npm.", scenario="a", role="assistant", project="shop", at=T)
    memory.observe("No! Use pnpm, not npm.", scenario="a", at=T)
    (old,) = memory.lessons()

    moved = memory.edit_lesson(old.id, project="")
    assert (moved.id, moved.text, moved.project) == (old.id, old.text, None)
    new = memory.edit_lesson(old.id, "Install packages only from the lock file.", "blog")
    assert (new.project, new.evidence, new.taught) == ("blog", old.evidence, True)
    with pytest.raises(InvalidInputError, match="empty"):
        memory.edit_lesson(old.id, " ")
    memory.rederive()
    memory.export(tmp_path / "export.jsonl")
    (other := new_memory()).import_files(tmp_path / "export.jsonl")
    for one in (memory, other):
        assert [(x.text, x.evidence) for x in one.lessons()] == [(new.text, old.evidence)]
    assert "lock file" in memory.brief("Add a package.", project="blog").prompt
    assert not memory.brief("Add a package.", project="shop").lessons

    other.forget("a")
    assert [(x.text, x.evidence) for x in other.lessons()] == [(new.text, [])]
    memory.drop_lesson(new.id)
    assert memory.lessons() == []
