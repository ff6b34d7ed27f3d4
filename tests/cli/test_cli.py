import json
import shlex
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from affectgraph.cli.commands import app
from affectgraph.cli.demo import HISTORY
from tests.helpers import T, correct_three_times


@pytest.fixture
def quick_cli(environment):
    """The command line in this process, for tests that run many commands."""

    def run(*arguments):
        result = CliRunner().invoke(app, arguments, env=environment)
        assert result.exit_code == 0, (result.output, result.exception)
        return result

    return run


def test_import_then_recall(cli):
    imported = cli("import", HISTORY)
    assert (imported.returncode, "9 new scenarios" in imported.stdout) == (0, True)
    assert "Nothing new" in cli("import", HISTORY).stdout
    shown = cli("recall", "that painful bug session").stdout
    assert all(
        part in shown
        for part in ("feeling: bad", "checkout-deadlock", "→ relief", "gap", "resolved")
    )
    hits = json.loads(
        cli("recall", "bug", "--arc", "frustration,relief", "--solved", "--json").stdout
    )
    assert hits[0]["scenario_id"] == "checkout-deadlock"
    assert "Checkout hangs" in cli("show", "checkout").stdout


def test_too_much_on_standard_input_is_refused_with_the_limit(cli):
    refusal = cli("observe", "-", input="x" * 5_000_000)
    assert (refusal.returncode, "longer than the limit of 1,000,000" in refusal.stderr) == (1, True)


def test_every_read_prints_valid_json_and_readable_text(quick_cli, memory):
    correct_three_times(memory, "s")
    memory.expect("s", by=T.replace(year=2027), at=T)
    for command in ("list", "show s", "state s", "why s", "advise s", "persona", "domains"):
        arguments = [*command.split(), "--now", "2026-03-02T10:00Z"]
        assert json.loads(quick_cli(*arguments, "--json").stdout)
        assert quick_cli(*arguments).stdout.strip()
    assert (
        json.loads(quick_cli("config", "--json").stdout)["neo4j_password"]["value"] == "**********"
    )


def test_each_write_has_a_command(quick_cli, memory):
    for command in (
        "open a --type debugging",
        "open b --domain ops --parent a",
        "expect a --confidence 0.9 --constraint rate=<0.1",
        "transition a completed --fact rate=0.5",
        "feel a --valence -0.7",
        "link a b --valence 0.5",
        "relate coding ops 0.9",
        "signal a --trust 0",
        "set-domain bees --keyword hive",
        "close b",
        "decay",
        "rebuild",
        "correct b --title Deploy",
        "rederive",
    ):
        assert quick_cli(*command.split()).stderr == ""
    section = memory.scenario("a")
    assert [event.kind for event in section.events] == [
        "open",
        "expect",
        "transition",
        "feel",
        "link",
        "signal",
    ]
    assert (section.expectations[0].outcome, section.children) == ("missed", ["b"])


def test_stored_text_cannot_steer_the_terminal(cli, memory):
    memory.observe("[/red] \x1b[2J\x1b]0;owned\x07 <script> :smile: 崩溃了", scenario="s", at=T)
    for arguments in (["show", "s"], ["list"], ["recall", "script"]):
        shown = cli(*arguments).stdout
        assert "[/red]" in shown
        assert "<script> :smile:" in shown
        assert "\x1b" not in shown
    assert cli("show", "s", PYTHONIOENCODING="ascii").returncode == 0


@pytest.mark.parametrize(
    "command",
    [
        "show ghost",
        "import no-such-file",
        "recall x --now soon",
        "recall x --feeling purple",
        "signal",
        "frobnicate",
    ],
)
def test_a_mistake_gets_one_line_and_a_failing_exit(cli, command):
    done = cli(*command.split())
    assert (done.returncode != 0, done.stdout, len(done.stderr.splitlines())) == (True, "", 1)


def test_help_loads_nothing_heavy():
    program = "import sys, affectgraph.cli; print({'numpy', 'neo4j', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_the_demo_uses_a_scratch_store(cli, memory):
    shown = cli("demo").stdout
    rows = {line.split()[0]: line for line in shown.splitlines() if "0.70 →" in line}
    assert "checkout-deadlock" in shown
    assert '- The user has asked: "Use pnpm, not npm."' in shown
    assert float(rows["review"].split()[-1]) < 0.6
    assert rows["calendar"].endswith("0.70 → 0.70")
    assert "demo" not in memory.users()


def test_the_storage_belief_and_session_commands(environment, memory, tmp_path):
    def run(line):
        result = CliRunner().invoke(app, [*shlex.split(line), "--json"], env=environment)
        assert result.exit_code == 0, (result.output, result.exception)
        return json.loads(result.stdout)

    memory.observe("My cat is Miso.", scenario="chat", id="e1")
    assert run("propose 'The cat is Miso' --type fact --evidence e1 --scenario chat")["belief"]
    assert run("beliefs chat")[0]["type"] == run("audit")[0]["type"] == "fact"
    assert run("public-view chat")["facts"][0]["source"] == ["e1"]
    assert run("boundary set cats") == run("boundary list") != run("boundary lift cats")
    assert run("archive chat")["archived"] == ["chat"]
    assert (run("stats")["cold_scenarios"], run("show chat")["cold"]) == (1, True)
    assert run(f"export '{tmp_path}/backup.jsonl'") == run("reindex") == {"scenarios": 1}
    assert (run("restore chat"), run("pin chat")) == ({"restored": True}, {"pinned": True})
    run("session grant work write src --risk high")
    assert (
        run("session set work ui panel 2")["ui"] == run("session show work")["ui"] == {"panel": 2}
    )
    assert (run("session undo work")["ui"], len(run("session log work"))) == ({}, 3)
    assert run("session check work write src/a.py") == "granted"
    assert (len(run("session restore")["to_confirm"]), run("session list")) == (1, ["work"])
