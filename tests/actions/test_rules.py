"""The parser, checks, templates and remedies. None of these needs a store."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectgraph.actions.checks import Checker, allowed_in
from affectgraph.actions.kinds import domain_of_file, is_code, is_scratch
from affectgraph.actions.outcome import outcome_of
from affectgraph.actions.remedies import fitting, remedy_in
from affectgraph.actions.shell import commands_in
from affectgraph.errors import InvalidInputError
from affectgraph.lessons.checks import checked
from affectgraph.model.activity import LessonCheck
from affectgraph.model.tool_calls import ToolCall, call_of
from affectgraph.understand.check_templates import proposed_check
from tests.helpers import examples

FORCE = {"commands": ["git push --force|-f"]}
ON_MAIN = {"commands": ["git commit"], "branches": ["main"]}
WORDS = st.text(st.characters(codec="utf-8", exclude_categories=["C"], exclude_characters="'"))


def checker(check):
    return Checker([checked(check).model_dump() | {"id": "abc123"}], {}, "/shop")


@pytest.mark.parametrize(
    ("check", "line"),
    [
        (FORCE, "git push --force"),
        (FORCE, "git push origin HEAD -uf"),
        (FORCE, "cd api && /usr/bin/git -C . push -f 2>&1 | tail -3"),
        (FORCE, "sudo -u me env A=1 git push '--force'"),
        (FORCE, "bash -lc 'git push -f'"),
        (FORCE, 'echo "$(git push -f)"'),
        (FORCE, "cat <<EOF\nhello\nEOF\ngit push -f"),
        (ON_MAIN, "git add . && git commit -m x"),
        ({"commands": ["git push main"]}, "git push"),
        ({"commands": ["git push main"]}, "git push origin fix:main"),
    ],
)
def test_a_forbidden_command_is_stopped(check, line):
    assert checker(check).stopping(ToolCall(line), "main")


@pytest.mark.parametrize(
    ("check", "line"),
    [
        (FORCE, "git push --force-with-lease"),
        (FORCE, "git commit -m 'Never git push --force'"),
        (FORCE, "cat > notes.md <<'EOF'\ngit push --force\nEOF"),
        (FORCE, "grep -r git push -f patterns.txt"),
        (FORCE, "ls # git push -f"),
        (FORCE, "git push -f --help"),
        (FORCE | {"unless": ["git push --dry-run"]}, "git push -f --dry-run"),
        (ON_MAIN, "git checkout -b fix && git commit -m x"),
        (ON_MAIN, "cd ../other && git commit -m x"),
        (ON_MAIN, "git log --grep commit"),
        ({"commands": ["git push main"]}, "git push origin fix"),
    ],
)
def test_another_command_runs(check, line):
    assert checker(check).stopping(ToolCall(line), "main") is None


@examples(150)
@given(WORDS)
def test_quoted_text_is_never_a_command(text):
    line = f"echo {shlex.quote(text + '; git push -f')}"
    assert [command.program for command in commands_in(line)] == ["echo"]


@examples(300)
@given(st.lists(st.sampled_from([*"\"'`\\$(){}|&;<>#\n\0é ", "git", "push", "-f", "<<E", "sh -c"])))
def test_only_a_line_with_the_words_is_stopped(parts):
    is_stopped = checker(FORCE).stopping(ToolCall(" ".join(parts)), "main")
    assert not is_stopped or {"git", "push", "-f"} <= {*parts}


def test_a_command_waits_until_its_check_has_really_passed():
    own = checker({"commands": "git commit", "needs": "tests"})
    commit = ToolCall("git commit -m x")
    own.after_edit(ToolCall("", ("/shop/README.md", "/tmp/try.py")))
    assert own.stopping(commit, "") is None
    own.after_edit(ToolCall("", ("/shop/cart.py",)))
    own.after_command("pytest | tail -1", "2 failed, 9 passed", is_error=False)
    assert own.stopping(commit, "")
    assert own.stopping(ToolCall("pytest && git commit -m x"), "") is None
    own.after_command("uv run pytest | tail -1", "11 passed", is_error=False)
    assert own.stopping(commit, "") is None


@pytest.mark.parametrize(
    ("check", "arguments", "is_stopped"),
    [
        ({"paths": "vendor"}, {"file_path": "/shop/vendor/a/b.go", "content": "x"}, True),
        ({"paths": "vendor"}, {"file_path": "/shop/vendors.go", "content": "x"}, False),
        ({"paths": "shop"}, {"file_path": "/shop/a.go", "content": "x"}, False),
        ({"paths": "*.lock"}, "*** Begin Patch\n*** Update File: uv.lock\n+x", True),
        ({"adds": "as any"}, {"path": "a.ts", "old_string": "b", "new_string": "b as any"}, True),
        ({"adds": "any"}, {"path": "a.ts", "old_string": "b: any", "new_string": "c: any"}, False),
    ],
)
def test_an_edit_is_stopped_by_its_path_or_by_what_it_adds(check, arguments, is_stopped):
    assert bool(checker(check).stopping(call_of(arguments), "")) == is_stopped


@pytest.mark.parametrize(
    "check",
    [{}, "git", {"run": "x"}, {"commands": " "}, {"commands": "a && b"}, {"branches": "main"}],
)
def test_a_check_that_cannot_work_is_refused(check):
    with pytest.raises(InvalidInputError):
        checked(check)


@pytest.mark.parametrize(
    ("typed", "lifted"),
    [
        ("allow abc123", True),
        ("It is fine this time. Allow [ABC123] and push.", True),
        ("好，允许 abc123", True),
        ("Don't allow abc123.", False),
        ("不允许 abc123", False),
        ("Why does it say allow abc123?", False),
    ],
)
def test_only_a_plain_request_lifts_a_check(typed, lifted):
    assert allowed_in(typed) == ("abc123",) * lifted


@pytest.mark.parametrize(
    ("rule", "check"),
    [
        ("Don't commit to master directly.", ON_MAIN | {"branches": ["main", "master"]}),
        ("不要强制推送", FORCE),
        ("Run the tests before you push.", {"commands": ["git push"], "needs": ["tests"]}),
        ("Never edit `generated/`.", {"paths": ["generated/"]}),
        ("Use bun, not npm.", {"commands": ["npm"]}),
        ("Don't forget to push to main.", None),
        ("Ask me before you change the tests.", None),
        ("Keep answers short.", None),
    ],
)
def test_a_template_proposes_a_check(rule, check):
    assert proposed_check(rule) == (check and LessonCheck(**check))


@pytest.mark.parametrize(
    ("line", "output", "failed"),
    [
        ("pytest -q | tail -2", "FAILED test_a.py::test_b\n1 failed, 3 passed", True),
        ("cargo test || true", "test result: ok. 4 passed; 0 failed", False),
        ("cat build.log", "error: 3 failed\nunknown flag: --x", False),
        ("go version | head", "zsh: command not found: go", True),
    ],
)
def test_the_output_says_how_a_command_went(line, output, failed):
    assert outcome_of(line, output, is_error=False).failed == failed


def test_a_remedy_fits_the_same_mistake_alone():
    error = "unknown flag: --stat"
    remedy = remedy_in(error, "gh pr diff 88 --stat | head", "gh pr diff 88 --name-only | head")
    assert (remedy.wrong, remedy.worked) == (("--stat",), "gh pr diff 88 --name-only")
    assert fitting([remedy], error, "cd x && gh pr diff 91 --stat") == remedy
    assert fitting([remedy], error, "gh run list --stat") is None


@pytest.mark.parametrize(
    ("error", "failed", "worked"),
    [
        ("unknown flag: --stat", "gh pr diff 88 --stat", "git status"),
        ("unknown flag: --stat", "gh pr diff 88 --stat", "gh pr diff --help"),
        ("unknown option --quick", "git commit --quick -m x", "git commit --no-verify -m x"),
        ("bash: pip: command not found", "pip install x", "sudo pip install x"),
    ],
)
def test_another_command_or_a_way_round_a_guard_is_no_remedy(error, failed, worked):
    assert remedy_in(error, failed, worked) is None


def test_a_file_has_the_domain_of_its_work():
    files = ("a/cart.py", "tests/a.py", "a/b.test.tsx", "a/b.tsx", ".github/ci.yml", "docs/a.md")
    assert [*map(domain_of_file, files)] == [
        *("coding", "testing", "testing", "frontend", "builds", "docs")
    ]


def test_only_code_of_the_work_calls_for_a_check():
    names = ("a.py", "a.css", "a.md", ".gitignore", "Dockerfile", "ci.yml")
    assert list(filter(is_code, names)) == ["a.py", "a.css"]
    assert is_scratch("/home/me/.claude-work/projects/shop/memory/notes.md", "/shop")
    assert not is_scratch("/home/me/.codex/worktrees/a1/shop/a.py", "/shop")


@pytest.mark.parametrize(
    ("line", "domain"),
    [("bash scripts/e2e-shop.sh", "testing"), ("./lint.sh", "builds"), ("python serve.py", "")],
)
def test_a_script_that_is_named_for_a_check_is_one(line, domain):
    assert outcome_of(line, "", is_error=False).domain == domain


def test_a_branch_can_be_the_exception():
    elsewhere = checker({"commands": "git checkout -b", "branches": "!main"})
    stops = [elsewhere.stopping(ToolCall("git checkout -b x"), on) for on in ("fix", "main", "")]
    assert list(map(bool, stops)) == [True, False, False]
    assert not elsewhere.stopping(ToolCall("git checkout main && git checkout -b x"), "fix")
