"""Nothing of a project that is opted out is stored or briefed."""

import json
import shutil

import pytest

from affectgraph import InvalidInputError, Memory, StorageError
from affectgraph.agents.resident.mcp_tools import Tools
from affectgraph.agents.thin.link import Link
from affectgraph.loaders import projects
from tests.agents.test_hook import Talk
from tests.helpers import claude, conversation, events, write
from tests.repositories import git, repository, transcript

SECRET = ("Check the Thornfield salary table.", "Thornfield has 40 rows.")


@pytest.fixture
def home(tmp_path):
    yield tmp_path / "home"
    Link(str(tmp_path / "home")).stop()


@pytest.fixture
def own(memory, server, home):
    with Memory(memory.user, home=home, settings=server) as found:
        yield found


@pytest.fixture
def private(tmp_path, home):
    folder = repository(tmp_path / "client")
    projects.opt_out(home, str(folder))
    return folder


def stored(memory):
    return " ".join(event.text for event in events(memory))


def test_a_conversation_that_moves_into_it_keeps_only_its_other_turns(own, private, tmp_path):
    api = (repository(tmp_path / "api"), ("Fix the route.", "Done."))
    path = transcript(tmp_path / "a.jsonl", api, (private, SECRET), (api[0], ["Thanks."]))
    with path.open("a") as file:
        file.write(json.dumps({"type": "ai-title", "sessionId": "a", "aiTitle": "Thornfield"}))
    own.import_files(path)
    assert stored(own) == "Fix the route. Done. Thanks."


@pytest.mark.parametrize("place", ["client-pay", "elsewhere/wt"])
def test_a_removed_worktree_of_it_is_out_too(own, private, tmp_path, place):
    git(private, "worktree", "add", "-b", "pay", tmp_path / place)
    path = transcript(tmp_path / "a.jsonl", (tmp_path / place, SECRET), branch="pay")
    git(private, "worktree", "remove", tmp_path / place)
    assert "opted out" in own.import_files(path).skipped[0].reason
    assert stored(own) == ""


def test_what_a_tool_reads_from_it_is_left_out(own, private, tmp_path):
    call = {"type": "tool_use", "id": "1", "name": "Read", "input": {"file_path": f"{private}/a"}}
    result = {"type": "tool_result", "tool_use_id": "1", "content": SECRET[1]}
    turns = [("user", "Look."), ("assistant", [call]), ("user", [result])]
    records = (claude(*turn, second, cwd="/src/api") for second, turn in enumerate(turns))
    own.import_files(write(tmp_path / "a.jsonl", *records))
    assert stored(own) == "Look."


def test_it_stays_out_after_a_move_and_in_another_clone(private, home, tmp_path):
    (home / "opted-out.json").write_text(json.dumps({"folders": [str(private)]}))  # as in format 2
    assert projects.is_opted_out(home, str(private))
    clone, moved = shutil.copytree(private, tmp_path / "copy"), private.rename(tmp_path / "moved")
    assert projects.is_opted_out(home, str(moved / "src"))
    assert projects.is_opted_out(home, str(clone))
    assert not projects.is_opted_out(home, str(repository(tmp_path / "other")))
    projects.opt_in(home, str(moved))
    assert projects.opt_outs(home) == ()


def test_calls_and_plain_files_obey_it(own, private, tmp_path):
    own.teach("Never push to main.")
    assert own.brief("Push it.", project=str(private)).prompt == ""
    with pytest.raises(InvalidInputError, match="opted out"):
        own.observe(SECRET[0], project=str(private))
    own.import_files(write(tmp_path / "a.jsonl", conversation("a", "u:Hi.", project=str(private))))
    assert stored(own) == ""


def test_what_was_stored_before_reaches_no_agent(own, home):
    own.observe(SECRET[0], scenario="before", project="/src/client")
    assert Tools(own).recall("the salary table", project="*")["hits"]
    projects.opt_out(home, "/src/client")
    assert Tools(own).recall("the salary table", project="*")["hits"] == []
    with pytest.raises(InvalidInputError, match="opted out"):
        Tools(own).scenario("before")


@pytest.mark.parametrize("damage", ["", '{"folders": ["/a"', "[]", '{"folders": "/a"}', "\0\0"])
def test_a_damaged_list_opts_nothing_in(own, home, tmp_path, damage):
    home.mkdir(exist_ok=True)
    (home / "opted-out.json").write_text(damage)
    with pytest.raises(StorageError, match="damaged"):
        own.import_files(transcript(tmp_path / "a.jsonl", (tmp_path, SECRET)))
    assert [check.name for check in own.doctor() if not check.ok] == ["opt-outs"]


def test_a_hook_waits_for_a_damaged_list_to_be_mended(own, home, environment, cli, tmp_path):
    own.teach("Never push to main.")
    home.mkdir(exist_ok=True)
    (home / "opted-out.json").write_text("{")
    talk = Talk(environment, tmp_path / "shop")
    talk.append(("user", SECRET[0]))
    given = {"session_id": talk.id, "transcript_path": str(talk.path), "cwd": str(talk.folder)}
    given |= {"hook_event_name": "UserPromptSubmit", "prompt": "Push it."}
    done = cli("hook", input=json.dumps(given), AFFECTGRAPH_HOME=str(home))
    assert (done.returncode, done.stdout) == (0, "")
    assert not (home / "hooks").exists()
