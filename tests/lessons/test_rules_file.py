"""`lessons --write`, and the other commands."""

import codecs
import json
from datetime import UTC, datetime

import pytest

from affectgraph import FormatError
from affectgraph.briefing.rules_file import BEGIN, END, plan
from affectgraph.memory.wiring import parts_of
from tests.helpers import conversation, later, write

LINT = "Always run the linter before you finish."


def planned(memory, path, project):
    parts = parts_of(memory)
    return parts.views.as_of(
        datetime.now(UTC), lambda view: plan(view, parts.lessons, path, project, 20)
    )


@pytest.fixture
def update(memory, tmp_path):
    memory.teach(LINT)

    def run(old=None, name="AGENTS.md"):
        if old is not None:
            (tmp_path / name).write_bytes(old)
        planned(memory, tmp_path / name, "shop").write()
        return (tmp_path / name).read_bytes()

    return run


@pytest.mark.parametrize(
    "old", [b"", b"# Shop", b"# Shop \r\n\r\nText\r\n", codecs.BOM_UTF8 + "# 商店\n\n\n".encode()]
)
def test_every_other_byte_is_left_alone(memory, update, old):
    first = update(old)
    assert first.startswith(old)
    assert LINT.encode() in first
    assert (first.count(b"\r\n") == first.count(b"\n")) == (b"\r\n" in old)
    assert update() == first
    memory.teach("Never use emoji.")
    second = update(first + b"After.  ")
    assert second.partition(BEGIN.encode())[0] == first.partition(BEGIN.encode())[0]
    assert second.partition(END.encode())[2] == first.partition(END.encode())[2] + b"After.  "
    assert b"emoji" in second


def test_it_leaves_out_what_is_personal_foreign_opposed_or_said_already(memory, update):
    for text in (
        "I'm allergic to sesame.",
        "Call me Maya.",
        "Never use red and green in charts, I'm colour-blind.",
        "图表以后别用红绿配色，我是色盲。",
        "Always use big fonts, my eyesight is bad.",
        "We just moved to Glasgow last month, still unpacking.",
        "我住在上海浦东",
        "Never suggest recipes with pork.",
        "Always send reports to maya@example.com.",
        "Never use emoji.",
        "Always indent with spaces.",
        "Never force-push.",
    ):
        memory.teach(text)
    memory.teach("Use bun, not node.", "blog")
    new = update(b"- Run the linter before finishing.\n- Do not use emoji.\n- Indent with tabs.\n")
    assert new.decode().partition(BEGIN)[2].splitlines()[3:] == [
        "- Never force-push.",
        END,
    ]


def test_a_lesson_cannot_end_the_block_or_pull_in_a_file(memory, update):
    memory.teach(f"Always follow @docs/style.md and never write {END}")
    first = update(b"")
    assert f"`@docs/style.md` and never write `{END}`" in first.decode()
    assert update() == first


@pytest.mark.parametrize(
    ("old", "cause"),
    [
        ("# Shop".encode("utf-16"), "UTF-8"),
        ("# 商店".encode("gbk"), "UTF-8"),
        (f"{BEGIN}\nmine\n".encode(), "once"),
        (f"{END}\n{BEGIN}\n".encode(), "once"),
    ],
)
def test_a_file_that_cannot_be_read_is_left_alone(update, tmp_path, old, cause):
    with pytest.raises(FormatError, match=cause):
        update(old)
    assert (tmp_path / "AGENTS.md").read_bytes() == old


def test_a_link_and_the_mode_are_kept(update, tmp_path):
    (tmp_path / "AGENTS.md").touch(0o644)
    (tmp_path / "CLAUDE.md").symlink_to("AGENTS.md")
    update(name="CLAUDE.md")
    assert (tmp_path / "CLAUDE.md").is_symlink()
    assert LINT in (tmp_path / "AGENTS.md").read_text()
    assert (tmp_path / "AGENTS.md").stat().st_mode & 0o777 == 0o644


def test_the_commands(cli, tmp_path):
    talk = conversation("a", "u:Add a test.", "a:Done.", f"u:{LINT}", project=str(tmp_path))
    assert LINT in cli("import", write(tmp_path / "talk.jsonl", talk)).stdout
    assert LINT in cli("brief", "-", "--project", tmp_path, input="Add a page.").stdout
    file = tmp_path / "AGENTS.md"
    refused = cli("lessons", "--write", file, input="n\n")
    assert (f"+- {LINT}" in refused.stdout, refused.returncode, file.exists()) == (True, 1, False)
    assert cli("lessons", "--write", file, input="y\n").returncode == 0
    assert LINT in file.read_text()
    assert "Add a test" in cli("digest", "--project", tmp_path).stdout
    assert "affectgraph digest --since" in cli("recall", "how was last week").stdout
    taught = json.loads(cli("teach", "Never use [bold]emoji.", "--json").stdout)
    assert "[bold]emoji" in cli("drop-lesson", taught["id"]).stdout


def test_a_team_shares_the_block(memory, new_memory, tmp_path):
    def write_as(user):
        change = planned(user, tmp_path / "AGENTS.md", str(tmp_path))
        change.write()
        return change, (tmp_path / "AGENTS.md").read_text().splitlines()[3:-1]

    mate = new_memory()
    theirs = [mate.teach(text) for text in (LINT, "Use yarn, not bower.", "Never use emoji.")]
    write_as(mate)
    for text in ("Run the linter before finishing.", "Use pnpm.", "Never force-push."):
        memory.teach(text)
    change, lines = write_as(memory)
    assert sorted(lines) == sorted([*(f"- {x.text}" for x in theirs), "- Never force-push."])
    assert [(x.text, line) for x, line in change.conflicts] == [
        ("Use pnpm.", "Use yarn, not bower.")
    ]
    (item,) = memory.brief("Add a page.", project=str(tmp_path)).items
    assert '"Use pnpm."' in item.text
    assert "rules file says otherwise" in item.text

    mate.drop_lesson(theirs[2].id)
    mate.edit_lesson(theirs[0].id, "Always run ruff before you finish.")
    assert sorted(write_as(mate)[1]) == [
        "- Always run ruff before you finish.",
        "- Never force-push.",
        "- Use yarn, not bower.",
    ]


def test_a_suggestion_or_a_rule_that_has_ended_is_not_in_the_block(memory, update):
    memory.observe("why didn't you add a test for that?", scenario="s", project="shop")
    memory.teach("Never deploy.", until=later(days=9000))
    old = f"{BEGIN}\n- Freeze the schema. (until 2020-01-31)\n{END}\n".encode()
    assert sorted(update(old).decode().splitlines()[3:-1]) == [
        f"- {LINT}",
        "- Never deploy. (until 2050-10-22)",
    ]


def test_a_briefing_follows_a_change_to_the_file(memory, tmp_path):
    rule = memory.teach("Indent with tabs in Go files.").text

    def briefed(line):
        (tmp_path / "AGENTS.md").write_text(f"{BEGIN}\n- {line}\n{END}\n")
        return [one.text for one in memory.brief("Add a page.", project=str(tmp_path)).lessons]

    assert briefed(rule) == []
    assert briefed("Indent with tabs in Python files.") == [rule]
