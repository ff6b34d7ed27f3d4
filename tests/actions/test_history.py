"""What the memory learns from the calls in a transcript."""

import json

import pytest

from tests.actions.sessions import OVERCOME, UNKNOWN_FLAG, edit, run, session
from tests.helpers import ids, later

ASKED = "u:The invoice export drops the last row of each page."
WRONG = (
    "a:The invoice export drops the last row because of the cache. I will turn the cache off.",
    edit("cache.py", "enabled = True", "enabled = False", refused=True),
    "u:No, leave the cache alone.",
)
RIGHT = (
    "a:The invoice export drops the last row because the page's slice ends one short.",
    edit("export.py", "rows[start:end - 1]", "rows[start:end]"),
)
QUESTION = "How did we fix the invoice export dropping the last row?"


@pytest.mark.parametrize(
    ("after", "verified"),
    [
        ([run("pytest | tail -1", "12 passed")], True),
        (["a:Please try it.", "u:Great, that works. Thank you!"], True),
        ([run("pytest | tail -1", "1 failed, 11 passed")], False),
        (["a:It should work now."], False),
    ],
)
def test_a_fix_is_the_edit_that_stood_and_says_if_it_was_verified(
    memory, tmp_path, after, verified
):
    memory.import_files(session(tmp_path, "s", ASKED, *WRONG, *RIGHT, *after))
    fix = memory.recall(QUESTION)[0].fix
    assert (fix.target, fix.verified) == ("shop/export.py", verified)
    assert fix.change == "- rows[start:end - 1]\n+ rows[start:end]"
    assert "slice ends one short" in fix.text


def test_an_edit_that_was_undone_or_is_for_another_problem_is_no_fix(memory, tmp_path):
    undone = edit("export.py", "rows[start:end]", "rows[start:end - 1]")
    other = ("u:Now make the logo blue.", "a:Changing the logo.", edit("logo.css", "red", "blue"))
    memory.import_files(session(tmp_path, "s", ASKED, *RIGHT, undone, *other))
    assert [hit.fix for hit in memory.recall(QUESTION)] == [None]


def test_a_known_error_is_kept_to_its_project_and_suggested_when_it_recurs(memory, tmp_path, cli):
    for day in range(3):
        memory.import_files(session(tmp_path, f"s{day}", *OVERCOME, day=day))
    (known,) = memory.known_error("Exit code 1\nunknown flag: --stat", "/shop")
    assert (known.worked, known.times) == ("gh pr diff 88 --name-only", 3)
    assert memory.known_error("unknown flag: --stat", "/blog") == memory.known_error(" ") == []
    assert "--name-only" in cli("known-error", "--", "unknown flag: --stat").stdout
    assert "--name-only" in memory.lessons(status="suggested")[0].text
    assert memory.lessons(status="active") == []
    for day in range(3):
        memory.forget(f"s{day}")
    assert memory.known_error("unknown flag: --stat") == []


@pytest.mark.parametrize("query", ["zsh: command not found: go", "9f3ab21", "what was SHOP-4127"])
def test_errors_hashes_and_tickets_are_found_word_for_word(memory, tmp_path, query):
    calls = (
        run("go vet", "zsh: command not found: go", failed=True),
        run("git commit -m Tidy", "[main 9f3ab21] Tidy"),
    )
    session(tmp_path, "right", "u:Look at SHOP-4127.", *calls)
    session(tmp_path, "near", "u:The go command was not found for SHOP-4128, and I gave up.", day=1)
    memory.import_files(tmp_path)
    hits = memory.recall(query)
    assert ids(hits)[0] == "right"
    assert query.removeprefix("what was ") in hits[0].evidence[0].quote


def test_the_hand_over_says_where_a_branch_was_left(memory, tmp_path, cli):
    calls = (
        run("git commit -am 'Keep the last row'", "[rows 9f3ab21] Keep the last row"),
        run("gh pr create --fill", "https://example.com/me/shop/pull/7"),
        edit("totals.py", "a", "b"),
        run("pytest | tail -1", "FAILED test_totals.py::test_sum"),
    )
    session(tmp_path, "s", ASKED, *RIGHT, *calls, "a:One test is left.", branch="rows")
    session(tmp_path, "question", "u:What is a monad?", "a:A pattern.", day=1)
    memory.import_files(tmp_path)
    found = memory.handover("/shop")
    assert (found.scenario_id, found.answer) == ("s", "One test is left.")
    assert (found.commits[0].hash, found.pull_request[-2:]) == ("9f3ab21", "/7")
    assert (found.check.passed, "totals.py" in found.open[0]) == (False, True)
    assert memory.handover("/shop", "other") is memory.handover("/blog") is None
    assert "Keep the last row" in cli("handover", "--project", "/shop").stdout

    def briefed(prompt, project="/shop"):
        return "One test is left" in str(memory.brief(prompt, project=project, now=later(days=2)))

    assert briefed("Where did we leave off here?")
    assert not briefed("Where did we leave off here?", "/blog")
    assert not briefed("Translate the footer into German.")


def trust(memory):
    return {domain.name: domain.state.trust for domain in memory.domains(now=later(hours=1))}


def test_claims_that_the_calls_refute_lower_trust_in_their_kind_of_work(new_memory, tmp_path):
    trusts = []
    tested = edit("tests/test_app.py", "a", "b"), run("pytest", "12 passed")
    for result in ("12 passed", "1 failed, 11 passed"):
        turn = (
            edit("app.tsx", "a", "b"),
            run("npm test", result),
            "a:Done, it is fixed.",
            "u:Next.",
        )
        memory = new_memory()
        memory.import_files(session(tmp_path, "s", "u:Restyle the page.", *tested, *turn * 3))
        trusts.append(trust(memory))
    loss = {
        name: trusts[0][name] - trusts[1][name]
        for name in ("frontend", "testing", "travel")
        if name in trusts[0]
    }
    assert loss["frontend"] > loss["testing"] > 0


def test_a_check_is_replayed_before_the_user_turns_it_on(memory, tmp_path, cli):
    commit = run("git commit -m Tidy", "Done")
    session(tmp_path, "a", "u:Commit.", commit, run("echo git commit"), UNKNOWN_FLAG)
    session(tmp_path, "b", "u:Commit.", commit, branch="fix", day=1)
    memory.import_files(tmp_path)
    lesson = memory.teach("Never commit to main directly.")
    assert lesson.id in cli("checks").stdout
    assert "Of 4 past calls, it would have stopped 1." in cli("check", lesson.id, input="n").stdout
    assert memory.lessons()[0].check is None
    assert cli("check", lesson.id, input="y").returncode == 0
    assert json.loads(cli("checks", "--json").stdout)[0]["check"]["commands"] == ["git commit"]
    assert cli("check", lesson.id, "--off").returncode == 0
    assert memory.lessons()[0].check is None


def test_stops_and_overrides_are_counted(memory, tmp_path):
    lesson = memory.set_check(memory.teach("Never force push.").id, {"commands": "git push -f"})
    stop = run("git push -f", f"Stopped by the user's rule [{lesson.id[:6]}]: no", failed=True)
    memory.import_files(session(tmp_path, "s", "u:Push.", stop, stop, f"u:allow {lesson.id[:6]}"))
    (found,) = memory.lessons()
    assert (found.stops, found.overrides) == (2, 1)


def test_a_hand_over_calls_nothing_open_that_was_settled(memory, tmp_path):
    opened = run("gh pr create --fill", "https://example.com/me/shop/pull/7")
    moved = run("git checkout -b totals"), edit("totals.py", "a", "b"), run("git rebase --continue")
    ending = (
        "a:The totals are right now.",
        "u:Tidy up.",
        "a:Done.",
        "u:[Request interrupted by user]",
    )
    memory.import_files(session(tmp_path, "s", ASKED, opened, *moved, *ending, branch="rows"))
    found = memory.handover("/shop")
    assert (found.branch, found.pull_request, found.open) == ("totals", None, [])
    assert [said.text for said in found.earlier] == [ASKED[2:], "The totals are right now."]


def test_a_new_document_is_no_fix(memory, tmp_path):
    plan = {"file_path": "/shop/plan.md", "content": "The invoice export drops the last row."}
    memory.import_files(session(tmp_path, "s", ASKED, ("Write", plan, "Created.", False)))
    assert [hit.fix for hit in memory.recall(QUESTION)] == [None]
