import json

from affectgraph.loaders.projects import project_of
from tests.helpers import RECORDED, claude, later, load, write


def test_sub_folders_and_worktrees_share_their_repository(tmp_path):
    (tmp_path / "shop" / ".git" / "worktrees" / "fix").mkdir(parents=True)
    (tmp_path / "fix").mkdir()
    (tmp_path / "fix" / ".git").write_text(f"gitdir: {tmp_path}/shop/.git/worktrees/fix\n")
    folders = ("shop", "shop/src/gone/", "fix/src", "shop/.claude/worktrees/gone/src")
    assert {project_of(f"{tmp_path}/{folder}") for folder in folders} == {str(tmp_path / "shop")}
    assert [project_of(name) for name in ("/gone/app", "my thesis")] == ["/gone/app", "my thesis"]


def test_a_transcript_gives_its_project_client_and_commands(memory):
    for client in ("claude-code-2.1.358", "codex-0.177.3"):
        path = RECORDED / client / "failed-tool.jsonl"
        memory.import_files(path)
        assert [m.target.split()[-1] for m in load(path)[0] if m.role == "tool"] == ["false"]
    assert {(s.project, s.client) for s in memory.scenarios()} == {
        ("/src/shop", "claude-code"),
        ("/src/shop", "codex"),
    }


def test_importing_again_fills_in_a_missing_project(memory, tmp_path):
    memory.import_files(write(tmp_path / "s.jsonl", claude("user", "hi", 0)))
    memory.archive(scenarios=["s1"])
    placed = claude("user", "hi", 0, cwd="/src/shop", gitBranch="main")
    assert memory.import_files(write(tmp_path / "s.jsonl", placed)).events == 0
    memory.rederive()
    assert (memory.scenario("s1").project, memory.scenario("s1").branch) == ("/src/shop", "main")


def test_every_way_in_takes_a_project(memory, cli):
    memory.observe("hi", scenario="a", project="shop", at=later(hours=1))
    memory.observe_messages(
        [{"role": "user", "content": "hi"}], scenario="b", project="shop", at=later(hours=2)
    )
    memory.open_scenario("c", project="blog", at=later(hours=3))
    memory.submit("hi", scenario="d", project="wiki", at=later(hours=4))
    assert memory.flush().ok
    assert cli("correct", "d", "--project", "blog").returncode == 0
    listed = json.loads(cli("projects", "--json").stdout)
    assert [(p["name"], p["scenarios"]) for p in listed] == [("blog", 2), ("shop", 2)]
