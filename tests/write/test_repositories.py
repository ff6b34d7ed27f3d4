"""A project outlives its folder."""

import shutil

import pytest

from affectgraph import InvalidInputError
from affectgraph.loaders.projects import hash_of_remote
from tests.helpers import CORRECTIONS, T, ids, write
from tests.repositories import PNPM, git, is_briefed, repository, transcript


@pytest.mark.parametrize("remote", [True, False])
def test_rules_follow_a_repository_that_moves(memory, tmp_path, remote):
    old = repository(tmp_path / "shop", remote=remote)
    memory.import_files(transcript(tmp_path / "a.jsonl", (old, PNPM)))
    new = old.rename(tmp_path / "webshop")
    assert is_briefed(memory, new)
    memory.observe("Add a page.", scenario="later", project=str(new))
    assert [(p.name, p.folder, p.scenarios) for p in memory.projects()] == [(str(old), str(new), 2)]
    assert is_briefed(memory, "webshop")
    memory.rederive()
    assert is_briefed(memory, new)


@pytest.mark.parametrize("remote", [True, False])
def test_another_repository_in_the_old_folder_is_another_project(memory, tmp_path, remote):
    old = repository(tmp_path / "shop", remote=remote)
    memory.teach("Always use pnpm.", str(old))
    moved = old.rename(tmp_path / "shop-1")
    assert not is_briefed(memory, repository(old, remote=remote))
    memory.teach("Always use tabs.", str(old))
    assert is_briefed(memory, moved)
    assert not is_briefed(memory, moved, "tabs")
    assert is_briefed(memory, old, "tabs")


def test_a_new_remote_or_an_amended_first_commit_is_the_same_project(memory, tmp_path):
    shop = repository(tmp_path / "shop", remote=False)
    memory.teach("Always use pnpm.", str(shop))
    git(shop, "commit", "--amend", "--allow-empty", "-m", "Begin")
    git(shop, "remote", "add", "origin", "https://example.com/a.git")
    memory.observe("Hi.", project=str(shop))
    git(shop, "remote", "set-url", "origin", "https://example.com/b.git")
    assert is_briefed(memory, shop)


@pytest.mark.parametrize("remote", [True, False])
def test_two_projects_from_one_template_stay_two(memory, tmp_path, remote):
    first = repository(tmp_path / "first", remote=remote)
    second = shutil.copytree(first, tmp_path / "second")
    if remote:
        git(second, "remote", "set-url", "origin", "https://example.com/second.git")
    memory.teach("Always use pnpm.", str(first))
    assert not is_briefed(memory, second)


def test_a_remote_is_known_by_any_of_its_addresses():
    addresses = (
        "git@Example.com:a/b.git",
        "https://me:key@example.com/a/b/",
        "ssh://example.com/a/b",
    )
    assert len(set(map(hash_of_remote, addresses))) == 1


@pytest.mark.parametrize(
    ("place", "keeps_branch"),
    [("shop-charts", True), ("shop-charts", False), ("far/away/from/it/wt", True)],
)
def test_a_removed_worktree_belongs_to_its_checkout(memory, tmp_path, place, keeps_branch):
    shop, side = repository(tmp_path / "shop"), tmp_path / place
    repository(tmp_path / "blog")
    git(shop, "worktree", "add", "-b", "charts", side)
    transcript(tmp_path / "logs/a.jsonl", (shop, ["List the open tickets."]))
    transcript(tmp_path / "logs/b.jsonl", (side, PNPM), branch="charts")
    git(shop, "worktree", "remove", side)
    if not keeps_branch:
        git(shop, "branch", "-D", "charts")
    memory.import_files(tmp_path / "logs")
    assert [project.name for project in memory.projects()] == [str(shop)]
    assert is_briefed(memory, shop)


def test_a_deleted_project_does_not_join_its_neighbour(memory, tmp_path):
    shop = repository(tmp_path / "shop")
    memory.import_files(transcript(tmp_path / "a.jsonl", (tmp_path / "shop-old", PNPM)))
    assert not is_briefed(memory, shop)


def test_codex_names_the_remote_of_a_folder_that_is_gone(memory, tmp_path):
    shop = repository(tmp_path / "shop", remote=False)
    git(shop, "remote", "add", "origin", "git@example.com:ada/shop.git")
    about = {
        "id": "c",
        "cwd": "/gone/a1",
        "git": {"repository_url": "https://example.com/ada/shop"},
    }
    payloads = {"session_meta": about, "event_msg": {"type": "user_message", "message": PNPM[2]}}
    records = ({"timestamp": T.isoformat(), "type": k, "payload": v} for k, v in payloads.items())
    memory.import_files(write(tmp_path / "c.jsonl", *records))
    assert is_briefed(memory, shop)


def test_each_turn_is_in_its_own_project(memory, tmp_path):
    api, web = repository(tmp_path / "api"), repository(tmp_path / "web")
    trouble = ("The Thornfield carousel flickers.", "I patched it.", CORRECTIONS[1], "Sorry.")
    opening = (api, ("Fix the health route.", "Done."))
    memory.import_files(transcript(tmp_path / "a.jsonl", opening, (web / "src", trouble + PNPM)))
    for _ in "ab":
        assert is_briefed(memory, web)
        assert memory.brief("The Thornfield carousel flickers.", project=str(api)).prompt == ""
        assert "Thornfield" not in str(memory.recall("carousel", project=str(api), min_score=0))
        assert ids(memory.recall("carousel", project=str(web))) == ["a"]
        memory.rederive()


def test_moving_about_in_a_checkout_that_is_gone_is_one_project(memory, tmp_path):
    parts = [("/gone/shop", PNPM[:2]), ("/gone/shop/web", PNPM[2:])]
    memory.import_files(transcript(tmp_path / "a.jsonl", *parts))
    assert is_briefed(memory, "/gone/shop")


def test_a_name_that_two_projects_have_is_refused(memory):
    memory.teach("Always use pnpm.", "/clientA/api")
    assert is_briefed(memory, "api")
    memory.observe("The export job drops rows.", project="/clientB/api")
    for call in (memory.brief, memory.recall, memory.teach):
        with pytest.raises(InvalidInputError, match="/clientA/api, /clientB/api"):
            call("Use tabs.", project="api")
    assert is_briefed(memory, "clientA/api")
    assert not is_briefed(memory, "/clientB/api")
