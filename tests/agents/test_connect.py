import json
import shutil
import subprocess
import sys
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from typer.testing import CliRunner

from affectgraph.agents.clients import connecting, jsonc, setups
from affectgraph.agents.clients.settings_files import JsonSettings
from affectgraph.agents.clients.setups import our_hooks
from affectgraph.agents.thin.hook import HookEvent
from affectgraph.cli.commands import app
from tests.helpers import claude, write

THEIR_HOOK = '{"hooks": [{"type": "command", "command": "notify-send done"}]}'
OWN = {
    ".claude/settings.json": f'{{\n    "model": "a",\n    "hooks": {{"Stop": [{THEIR_HOOK}]}}\n}}',
    ".claude.json": '{\n  "numStartups": 3,\n  "mcpServers": {}\n}\n',
    ".codex/config.toml": '# Mine.\nmodel = "o3"  # 快\n\n[mcp_servers.docs]\ncommand = "docs"\n',
    ".gemini/settings.json": '\ufeff{\r\n\t// Mine.\r\n\t"theme": "dark" // 暗\r\n}\r\n',
    ".cursor/mcp.json": "{}",
    ".config/opencode/opencode.jsonc": '{\n  /* Mine. */\n  "share": "disabled",\n}\n',
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    monkeypatch.setenv("AFFECTGRAPH_HOME", str(tmp_path / "my memory"))
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("XDG_CONFIG_HOME")
    for name, text in OWN.items():
        (tmp_path / "me" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "me" / name).write_bytes(text.encode())
    return tmp_path / "me"


def files(home):
    return {
        str(p.relative_to(home)): p.read_bytes().decode() for p in home.rglob("*") if p.is_file()
    }


def connect(*words, input="y\n"):
    return CliRunner().invoke(app, ["connect", "--no-start", *words], input=input)


def disconnect(*words):
    return CliRunner().invoke(app, ["disconnect", "--yes", *words])


def test_it_keeps_what_is_there_repeats_safely_and_is_undone(home):
    assert connect().exit_code == 0
    connected = files(home)
    assert all("affectgraph" in text for text in connected.values())
    assert len(connected) == len(OWN) + 6
    for name, text in OWN.items():
        remaining = iter(connected[name])
        assert all(character in remaining for character in text), name
    assert "required" not in connected[".codex/config.toml"]
    assert connect(input="").stdout.count("is connected") == 5
    assert files(home) == connected
    assert disconnect().exit_code == 0
    assert files(home) == OWN


def test_the_skill_for_notes_shows_its_cost_can_be_declined_and_is_shared(home):
    def skills():
        return {name.partition("/")[0] for name in files(home) if name.endswith("SKILL.md")}

    assert "3,000 tokens" in connect().stdout
    plugin = Path(__file__).parents[2] / "plugin/skills/affectgraph-notes/SKILL.md"
    assert files(home)[".agents/skills/affectgraph-notes/SKILL.md"] == plugin.read_text()
    disconnect("codex", "cursor")
    assert skills() == {".claude", ".agents"}
    connect("--no-notes")
    assert skills() == set()


@pytest.mark.parametrize(("words", "answer"), [(["--dry-run"], ""), ([], "n\n"), ([], "")])
def test_it_shows_the_changes_and_waits_for_a_yes(home, words, answer):
    shown = connect(*words, input=answer).stdout
    assert ("hooks.UserPromptSubmit" in shown, "notify-send" in shown) == (True, False)
    assert files(home) == OWN


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        (".claude.json", b'{"a": 1\n"b": 2}', "line 2"),
        (".claude/settings.json", b'{"hooks": []}', "hooks should be an object"),
        (".claude/settings.json", b'{"hooks": {"Stop": {"a": 1}}}', "hooks.Stop should be a list"),
        (".claude/settings.json", "{}".encode("utf-16"), "UTF-8"),
        (".claude/settings.json", b"[]", "no object"),
        (".codex/config.toml", b"model = \n", "line 1"),
    ],
)
def test_a_client_with_a_bad_file_is_left_alone_and_the_others_are_set_up(home, name, data, cause):
    (home / name).write_bytes(data)
    done = connect()
    assert (done.exit_code, cause in done.stderr, name in done.stderr) == (1, True, True)
    assert (home / name).read_bytes() == data
    assert not any(b"affectgraph" in p.read_bytes() for p in home.glob(f"{name[:6]}*/*"))
    assert "affectgraph" in (home / ".gemini/settings.json").read_text()


def test_the_hook_of_format_1_is_replaced_and_keeps_its_user(home):
    old = {"type": "command", "command": "/old/python -P -m affectgraph hook --user ada"}
    hooks = {"Stop": [{"hooks": [old]}, json.loads(THEIR_HOOK)]}
    path = write(home / ".claude/settings.json", {"hooks": hooks})
    connect("claude")
    ours, theirs = json.loads(path.read_text())["hooks"]["Stop"]
    command = ours["hooks"][0]["command"]
    assert ("--user ada" in command, "/old/" in command, theirs) == (True, False, hooks["Stop"][1])
    assert files(home)[".cursor/mcp.json"] == "{}"


def test_what_the_person_adds_later_stays(home):
    connect("codex")
    hooks, config = home / ".codex/hooks.json", home / ".codex/config.toml"
    hooks.write_text(jsonc.put(hooks.read_text(), ["hooks", "Stop", 1], json.loads(THEIR_HOOK)))
    config.write_text(f'{config.read_text()}[hooks.state."{hooks}:stop:1:0"]\ntrusted_hash = "x"\n')
    disconnect()
    assert json.loads(hooks.read_text()) == {"hooks": {"Stop": [json.loads(THEIR_HOOK)]}}
    trusted = tomllib.loads(config.read_text())["hooks"]["state"]
    assert trusted == {f"{hooks}:stop:0:0": {"trusted_hash": "x"}}


def test_a_link_stays_a_link_and_a_private_file_private(home):
    link = home / ".claude/settings.json"
    target = link.rename(home / "dotfile")
    target.chmod(0o640)
    link.symlink_to(target)
    connect("claude-code")
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)
    assert "affectgraph" in target.read_text()


def test_with_no_client_it_says_so(home):
    shutil.rmtree(home)
    assert "No coding agent" in str(connect().exception)
    assert "There is no client" in str(connect("emacs").exception)


def test_doctor_says_whether_the_last_turn_arrived(cli, environment, memory, tmp_path):
    def finding():
        report = json.loads(cli("doctor", "--json").stdout)
        return next(str(check) for check in report if check["name"] == "Claude Code")

    environment["HOME"] = str(tmp_path)
    (tmp_path / ".claude").mkdir()
    assert "not connected" in finding()
    assert cli("connect", "claude-code", "--yes").returncode == 0
    assert "no turn since" in finding()
    now = (datetime.now(UTC) + timedelta(seconds=1)).isoformat()
    path = write(tmp_path / ".claude/projects/p/s1.jsonl", claude("user", "Hi.", 0, timestamp=now))
    assert "Its hook did not run" in finding()
    given = {"session_id": "s1", "hook_event_name": "Stop", "transcript_path": str(path)}
    cli("hook", input=json.dumps(given))
    assert ", arrived" in finding()


def hook_commands(home):
    names = (
        ".claude/settings.json",
        ".codex/hooks.json",
        ".gemini/settings.json",
        ".cursor/hooks.json",
    )
    settings = (JsonSettings(home / name, ()) for name in names)
    return [file.get(*our_hooks(file)[0]) for file in settings]


def test_a_hook_succeeds_in_silence_once_its_python_is_gone(home, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(home / "my venv/python"))
    connect()
    plugin = json.loads((Path(__file__).parents[2] / "plugin/hooks/hooks.json").read_text())
    for hook in [*hook_commands(home), plugin["hooks"]["Stop"][0]["hooks"][0]]:
        done = subprocess.run(hook["command"], shell=True, input=b"{}", capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_the_entries_of_an_earlier_release_are_made_safe(home, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(setups, "_POSIX_GUARD", "")
        connect()
    config = home / ".codex/config.toml"
    table = "[mcp_servers.affectgraph]\n"
    config.write_text(config.read_text().replace(table, f"{table}required = true\n"))
    for client in setups.CLIENTS:
        connecting.upgrade_hooks(client)
    assert "required" not in config.read_text()
    assert connect(input="").stdout.count("is connected") == 5


def test_on_windows_a_path_with_spaces_is_quoted_for_each_clients_shell(monkeypatch):
    words = ["C:/Users/Ada Lee/python.exe", "-m", "affectgraph", "hook"]
    monkeypatch.setattr(sys, "platform", "win32")
    hooks = [setups.hook_fields(client, words) for client in ("claude-code", "gemini-cli")]
    assert hooks == [
        {"command": words[0], "args": words[1:]},
        {"command": "& 'C:/Users/Ada Lee/python.exe' -m affectgraph hook; exit 0"},
    ]
    assert list(map(setups.words_of, hooks)) == [words, words]


def test_cursors_way_to_write_a_windows_path():
    given = {"conversation_id": "c", "workspace_roots": ["/c:/Users/ada/shop"]}
    assert HookEvent.of(given, None).folder == "C:/Users/ada/shop"
