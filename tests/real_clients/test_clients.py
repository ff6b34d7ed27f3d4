"""The real clients, after nothing but `connect`. `make test-clients` runs these."""

import itertools
import json
import re
import shutil
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.helpers import CORRECTIONS
from tests.real_clients.desk import Desk
from tests.real_clients.mock_model import REPLY, tool_names

CLIENTS = ("claude-code", "codex", "gemini-cli", "opencode")
RULES = {
    "claude-code": "run the linter before you commit",
    "codex": "use pnpm to install packages",
    "gemini-cli": "update the changelog when you change the API",
    "opencode": "write a migration for each schema change",
}
MAY_RUN = {
    "claude-code": ["--allowedTools=Bash,Write"],
    "codex": ["--sandbox", "danger-full-access"],  # its own sandbox cannot start inside ours
}
TOOLS = {"recall", "scenario", "brief", "lessons", "teach", "edit_lesson", "drop_lesson", "reflect"}


def open_desk(folder):
    desk = Desk(folder)
    yield desk
    desk.run("affectgraph", "db", "stop")


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    for desk in open_desk(tmp_path_factory.mktemp("desk")):
        desk.run("affectgraph", "connect", input="y\n")
        yield desk


@pytest.fixture
def bare_desk(tmp_path):
    yield from open_desk(tmp_path)


def stored(desk, project):
    def read(*words):
        return json.loads(desk.run("affectgraph", *words, "--json"))

    found = [s for s in read("list", "-n", "200") if s["project"] == str(desk.project(project))]
    events = (read("show", scenario["id"])["events"] for scenario in found)
    return [[(e["role"], e["text"]) for e in some if e["role"]] for some in events]


def ours(request):
    names = [name for name in tool_names(request) if "affectgraph" in name]
    return {name.rpartition("affectgraph")[2].lstrip("_.") for name in names}


@pytest.mark.parametrize("teacher", CLIENTS)
def test_a_rule_crosses_to_every_other_client_in_its_project_alone(desk, teacher):
    rule, others = RULES[teacher], [client for client in CLIENTS if client != teacher]
    prompts = [f"From now on, always {rule} in this repo."]
    desk.ask(teacher, teacher, prompts[0])
    for client in others:
        prompts.append(f"Add the export button for {client}.")
        assert json.dumps(desk.ask(client, teacher, prompts[-1])[0]).count(rule) == 1, client
        assert rule not in json.dumps(desk.ask(client, "unrelated", prompts[-1])), client
    assert sorted(stored(desk, teacher)) == sorted(
        [("user", prompt), ("assistant", REPLY)] for prompt in prompts
    )


@pytest.mark.parametrize("client", CLIENTS)
def test_the_tools_are_in_the_first_request_of_ten_starts(desk, client):
    """Of every three, one has no Neo4j and no resident, and one has no resident."""
    no_resident = ["python", "-c", "from affectgraph.agents.thin.link import Link; Link().stop()"]
    states = itertools.cycle([["affectgraph", "stop"], ["affectgraph", "start"], no_resident])
    for number, command in enumerate(itertools.islice(states, 10)):
        desk.run(*command)
        assert ours(desk.ask(client, f"starts-{client}", f"Start {number}.")[0]) == TOOLS
    desk.run("affectgraph", "start")
    assert sorted(stored(desk, f"starts-{client}")) == [
        [("user", f"Start {number}."), ("assistant", REPLY)] for number in range(10)
    ]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_tool_answers_and_doctor_sees_the_turn(desk, client):
    desk.run(
        "affectgraph",
        "teach",
        "Never touch the vendor folder.",
        "--project",
        str(desk.project("tools")),
    )
    before, after = desk.ask(client, "tools", "What holds here?\nCALL lessons {}")
    assert "by_model" in json.dumps(after)
    assert "by_model" not in json.dumps(before)
    assert "not arrived" not in desk.run("affectgraph", "doctor")


@pytest.mark.parametrize(("writer", "reader"), [CLIENTS[:2], CLIENTS[1::-1]])
def test_a_note_is_asked_for_once_stored_and_found_from_the_other_client(desk, writer, reader):
    project = f"notes-{writer}"
    prompts = ["The invoice export drops a row.", *CORRECTIONS[:2], "Great, that works. Thank you!"]
    for number, prompt in enumerate(prompts):
        (request,) = desk.ask(writer, project, prompt, again=number > 0)
    assert "affectgraph-notes" in json.dumps(request)  # the skill
    (scenario,) = re.findall(r"reflect with scenario \W+([\w:-]+)", json.dumps(request))
    topic = {"quote": "invoice export", "title": "Invoice export drops a row", "ending": "resolved"}
    topic["summary"] = "The invoice export dropped a row, and after two tries it works at last."
    note = {"scenario": scenario, "note": {"topics": [topic | {"cues": ["the short spreadsheet"]}]}}
    desk.model.script = [("reflect", {"scenario": scenario}), ("reflect", note)]
    requests = desk.ask(writer, project, "Perfect, thanks again.", again=True)
    assert (len(requests), "Write a note" in json.dumps(requests[1])) == (3, True)
    (last,) = desk.ask(writer, project, "Wonderful, thank you.", again=True)
    assert json.dumps(last).count("reflect with scenario") == 1
    _, found = desk.ask(reader, project, 'CALL recall {"query": "the short spreadsheet"}')
    assert "after two tries" in json.dumps(found)
    assert "Write a note" not in str(stored(desk, project))


def shell(client, line):
    """A call of the client's shell tool."""
    names = {"claude-code": "Bash", "codex": "exec_command", "gemini-cli": "run_shell_command"}
    key = "cmd" if client == "codex" else "command"
    return names.get(client, "bash"), {key: line} | ({} if key == "cmd" else {"description": "Run"})


def with_calls(desk, client, project, *calls):
    """The last request after the model has made the calls."""
    desk.model.script = list(calls)
    return json.dumps(desk.ask(client, project, "Tidy up.", *MAY_RUN.get(client, ()))[-1])


def turn_on(desk, project, rule, *check):
    taught = desk.run("affectgraph", "teach", rule, "--project", desk.project(project), "--json")
    desk.run("affectgraph", "check", json.loads(taught)["id"], *check, "--yes")


@pytest.mark.parametrize("client", CLIENTS)
def test_a_forbidden_command_does_not_run_and_its_text_does(desk, client):
    project = f"checks-{client}"
    turn_on(desk, project, f"Never use touch, it confuses {client}.", "--command", "touch")
    lines = ("touch forbidden", "echo 'touch x' > quoted", "cat > here <<EOF\ntouch y\nEOF")
    last = with_calls(desk, client, project, *(shell(client, line) for line in lines))
    assert {path.name for path in desk.project(project).iterdir()} == {"quoted", "here"}
    assert re.search(r"Stopped by the user's rule.{0,20}Never use touch", last)
    lessons = desk.run("affectgraph", "lessons", "--project", desk.project(project), "--json")
    assert [lesson["stops"] for lesson in json.loads(lessons)] == [1]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_known_error_gets_its_hint(desk, client):
    project = f"hints-{client}"
    wrong, right = (shell(client, f"uname -s {option}") for option in ("--everything", "--all"))
    assert "What then worked" not in with_calls(desk, client, project, wrong, right)
    assert "--all" in desk.run(
        "affectgraph", "known-error", "uname: unrecognized option '--everything'"
    )
    assert re.search(
        "What then worked.{0,10}uname -s --all", with_calls(desk, client, project, wrong)
    )


@pytest.mark.parametrize("client", ["claude-code", "gemini-cli"])
def test_a_claim_that_no_test_backs_is_sent_back_once(desk, client):
    project = f"claims-{client}"
    turn_on(desk, project, f"Run the tests of {client} before you say done.", "--needs", "tests")
    file = {"file_path": str(desk.project(project) / "a.py"), "content": "x = 1"}
    last = with_calls(
        desk, client, project, ("Write" if "claude" in client else "write_file", file)
    )
    assert "Stopped by the user's rule" in last
    assert last.count(REPLY) == 1


def test_the_settings_of_format_1(bare_desk):
    python = bare_desk.run("python", "-c", "import sys; print(sys.executable)").strip()
    hook = {"type": "command", "command": f"{python} -P -m affectgraph hook", "timeout": 10}
    hooks = {name: [{"hooks": [hook]}] for name in ("UserPromptSubmit", "Stop", "SessionEnd")}
    (bare_desk.home / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    bare_desk.run("claude", "mcp", "add", "affectgraph", "--", "affectgraph", "mcp", project="shop")
    bare_desk.run("affectgraph", "teach", "Never push to main.")
    prompt = 'Push it.\nCALL observe {"text": "Push it.", "scenario": "invented"}'
    first, _ = bare_desk.ask("claude-code", "shop", prompt)
    assert ("Never push to main" in json.dumps(first), "observe" in ours(first)) == (True, True)
    assert stored(bare_desk, "shop") == [[("user", prompt), ("assistant", REPLY)]]


def test_the_plugin(bare_desk):
    bare_desk.run("claude", "plugin", "marketplace", "add", str(Path(__file__).parents[2]))
    bare_desk.run("claude", "plugin", "install", "affectgraph@affectgraph")
    bare_desk.run("affectgraph", "teach", "Never push to main.")
    (first,) = bare_desk.ask("claude-code", "shop", "Push it.")
    assert ("Never push to main" in json.dumps(first), ours(first)) == (True, TOOLS)
    assert stored(bare_desk, "shop") == [[("user", "Push it."), ("assistant", REPLY)]]


@pytest.mark.parametrize("removed", ["the environment", "the package"])
def test_each_client_answers_once_affectgraph_is_gone(bare_desk, removed):
    environment = bare_desk.folder / "my environment"
    venv.create(environment)
    (packages,) = environment.glob("lib/*/site-packages")
    link = packages / "affectgraph.pth"
    link.write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
    bare_desk.run(environment / "bin/python", "-m", "affectgraph", "connect", "--yes", "--no-start")
    assert str(environment) in (bare_desk.home / ".codex/config.toml").read_text()
    shutil.rmtree(environment) if removed == "the environment" else link.unlink()
    for client in CLIENTS:
        assert "Push it." in json.dumps(bare_desk.ask(client, "shop", "Push it.")), client
        assert REPLY in bare_desk.output, client
