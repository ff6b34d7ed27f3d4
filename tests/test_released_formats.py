"""What every release has stored must open whole, and so must a backup."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing, nullcontext, suppress
from itertools import count

import psutil
import pytest

from affectgraph import FormatError, Memory, StorageError
from affectgraph.cypher import migrations
from affectgraph.graph import records
from affectgraph.graph.local.compaction import compact
from affectgraph.graph.local.server import WrittenMeanwhileError
from affectgraph.graph.schema import migrate
from affectgraph.memory.wiring import parts_of
from tests.formats import FORMATS, check, load_store, plain_cypher
from tests.helpers import T, events, everything, later, small_history, until
from tests.repositories import is_briefed, repository

EMPTY = "MATCH (n) WHERE NOT n:AffectGraphStore DETACH DELETE n"
each_format = pytest.mark.parametrize("folder", FORMATS, ids=lambda path: path.name)


@each_format
def test_an_export(memory, folder):
    assert memory.import_files(folder / "export.jsonl").skipped == []
    check(memory, folder)


@pytest.mark.parametrize("stored", [False, True], ids=["export", "store"])
def test_format_1_has_its_lessons_and_topics_with_no_command(local, memory, stored, tmp_path):
    said, rule = "Book a table for Friday", "From now on, always run the linter before you commit."
    folder = shutil.copytree(FORMATS[0], tmp_path / "copy")
    for file in (folder / "store.json", folder / "export.jsonl"):
        file.write_text(file.read_text("utf-8").replace(said, rule), "utf-8")
    *lines, _ = (folder / "export.jsonl").read_bytes().splitlines()
    checksum = json.dumps({"sha256": hashlib.sha256(b"".join(lines)).hexdigest()})
    (folder / "export.jsonl").write_bytes(b"\n".join([*lines, checksum.encode()]))
    if stored:
        load_store(local, folder)
    with Memory("fixture", home=local.home) if stored else nullcontext(memory) as opened:
        if not stored:
            assert opened.import_files(folder / "export.jsonl").skipped == []
        assert any("run the linter" in lesson.text for lesson in opened.lessons())
        assert opened.scenario("a").topics


@each_format
def test_derived_again_it_is_as_it_was(memory, folder):
    """What the source gave is recovered, and the messages get their raw readings."""
    memory.import_files(folder / "export.jsonl")
    before = {
        s.id: (s.title, s.domain, s.type, s.parent, s.ending, s.cold) for s in memory.scenarios()
    }
    memory.rederive()
    assert {
        s.id: (s.title, s.domain, s.type, s.parent, s.ending, s.cold) for s in memory.scenarios()
    } == before
    assert all(e.raw_reading for e in memory.scenario("a").events if e.role == "user")
    assert [belief.proposition for belief in memory.beliefs("c")] == ["The cat is Miso"]


def test_a_migration_that_is_cut_off_at_any_statement_is_finished_at_the_next_start(local):
    load_store(local, FORMATS[0])
    statements = count(1)

    def cut_off(*_):
        if next(statements) == fatal:
            raise KeyboardInterrupt

    for fatal in count(1, 6):  # noqa: B007 (cut_off reads it)
        statements = count(1)
        with closing(Memory("fixture", home=local.home)) as memory, suppress(KeyboardInterrupt):
            memory._engine.database.tracer = cut_off
            memory._engine.database.connect()
            break
    assert fatal > 9
    with Memory("fixture", home=local.home) as memory:
        check(memory, FORMATS[0])


@each_format
def test_a_store_with_its_cold_files_and_journal(local, folder):
    load_store(local, folder)
    for stale in local.home.glob("journal.sqlite*"):
        stale.unlink()
    with Memory("fixture", home=local.home) as memory:
        check(memory, folder)

    (local.home / "journal.sqlite").unlink()
    with closing(sqlite3.connect(local.home / "journal.sqlite")) as journal:
        journal.executescript((folder / "journal.sql").read_text())

    with Memory("fixture", home=local.home) as memory:
        assert memory.flush().ok
        session = memory.session("work", restore=False)
        assert (session.state.ui["panel"], session.messages()[0].text) == (
            "diff",
            "written in an outage",
        )


def test_a_migration_runs_once_and_then_older_code_is_refused(local):
    steps = [*migrations(), ["CREATE (:MigrationProbe)"]]
    with plain_cypher(local) as run:
        try:
            migrate(run, steps)
            migrate(run, steps)
            assert run("MATCH (n:MigrationProbe) DELETE n RETURN count(n) AS n") == [{"n": 1}]
            with pytest.raises(StorageError, match="newer release"):
                Memory(home=local.home).scenarios()
        finally:
            run("MATCH (s:AffectGraphStore) SET s.version = $v", v=len(migrations()))


def test_a_backup_restores_the_whole_store_and_nothing_that_was_erased(local, tmp_path):
    with plain_cypher(local) as run:
        run(EMPTY)
    path, moved = tmp_path / "backup.zip", tmp_path / "cold"
    with Memory("ada", home=local.home) as ada:
        others = {name: ada.for_user(name) for name in ("张/../x", "gone", "late", "later")}
        small_history(ada, None).archive(scenarios=["b"], now=later(days=1))
        ada.teach("Never use emoji.")
        for one in others.values():
            one.observe("Keep this.", scenario="kept", at=T)
            one.observe("My secret.", scenario="secret", at=T)
        others["gone"].forget_user()
        reads = parts_of(ada).store.reads
        records.revoke(reads, "token")

        def meanwhile(stage, done, total):
            if done == 3:  # after these two were written
                others["late"].forget("secret")
                others["later"].forget_user()

        assert ada.backup(path, progress=meanwhile).users == 3
        before = {name: everything(ada.for_user(name)) for name in ada.users()}, ada.erasures()

        with plain_cypher(local) as run:
            run(EMPTY)
        (local.home / "cold").rename(moved)
        data = path.read_bytes()
        for damaged in (data[:-40], data[:-900] + b"x" * 9 + data[-891:], b"text"):
            (tmp_path / "bad.zip").write_bytes(damaged)
            with pytest.raises(FormatError):
                ada.restore_backup(tmp_path / "bad.zip")
        assert ada.users() == []

        assert (ada.restore_backup(path).scenarios, ada.restore_backup(path).scenarios) == (7, 0)
        assert ({n: everything(ada.for_user(n)) for n in ada.users()}, ada.erasures()) == before
        assert (ada.stats().cold_scenarios, len(ada.lessons(status="active"))) == (1, 1)
        assert records.has_ended(reads, "token", None)
        ada.forget_user()
        assert (ada.restore_backup(path).erased_since, "ada" in ada.users()) == (1, False)


def test_a_migration_gets_past_the_index_of_a_constraint_that_was_cut_off(local):
    load_store(local, FORMATS[0])
    with plain_cypher(local) as run:
        run("CREATE INDEX ag_waiting_key FOR (n:Waiting) ON (n.ag_key)")
    with Memory("fixture", home=local.home) as memory:
        check(memory, FORMATS[0])


def test_a_backup_restored_into_an_empty_store_leaves_out_what_was_erased_since(local, tmp_path):
    with plain_cypher(local) as run:
        run(EMPTY)
    with Memory("ada", home=local.home) as ada:
        for name in ("kept", "gone"):
            ada.observe(f"This is {name}.", scenario=name, at=T)
        ada.observe("Quillfeather.", scenario="kept", id="private", at=T)
        lesson = ada.teach("Deploy with quillfeather.")
        ada.for_user("bo").observe("Quillfeather.")
        ada.backup(tmp_path / "backup.zip")
        ada.forget("gone")
        ada.forget("kept", "private")
        ada.forget_lesson(lesson.id)
        ada.for_user("bo").forget_user()
        with plain_cypher(local) as run:
            run(EMPTY)
        assert ada.restore_backup(tmp_path / "backup.zip").erased_since == 1
        assert [event.text for event in events(ada)] == ["This is kept."]
        assert (ada.users(), ada.lessons()) == (["ada"], [])


def test_an_upgrade_redacts_what_was_stored_and_notes_the_repositories(local, tmp_path):
    key, shop = f"whsec_{'a1B2' * 8}", repository(tmp_path / "shop")
    load_store(local, FORMATS[1])
    with plain_cypher(local) as run:
        run("MATCH (e:Event {uid: 'cat'}) SET e.text = e.text + $key", key=f" Sign with {key}")
        run(
            "MATCH (t:Teaching {by: 'call'}) SET t.project = $p, t.text = t.text + $key",
            p=str(shop),
            key=f" {key}",
        )
    with Memory("fixture", home=local.home) as memory:
        assert "Sign with [redacted]" in str(memory.scenario("c").events)
        assert is_briefed(memory, shop.rename(tmp_path / "moved"), "Use bun")
        assert [belief.proposition for belief in memory.beliefs("c")] == ["The cat is Miso"]
    with plain_cypher(local) as run:
        assert key.lower() not in str(run("MATCH (n) RETURN properties(n)")).lower()
    assert local.is_purge_due()


def test_erased_text_leaves_the_files_by_itself_even_if_the_purge_is_killed(local):
    def holding_it():
        with suppress(FileNotFoundError):  # the files are being replaced
            files = (path for path in local.home.rglob("*") if path.is_file())
            return [path for path in files if b"quillfeather" in path.read_bytes().lower()]
        return [local.home]

    def purges():
        found = psutil.process_iter(["cmdline", "environ"])
        own = (p for p in found if str(local.home.parent) in str(p.info["environ"]))
        return [p for p in own if "affectgraph.graph.local.purge" in (p.info["cmdline"] or ())]

    with plain_cypher(local) as run:
        run(EMPTY)
    with Memory("compacted", home=local.home) as memory:
        memory.observe("The export job drops rows.", scenario="kept", at=T)
        for number in range(20):
            memory.observe(f"The Quillfeather audit, part {number}. " * 900, scenario="audit")
        memory.forget("audit")
        assert holding_it()
        size, before = local.size(), everything(memory)
        until(lambda: (local.folder / "spare/neo4j/server.json").exists())
        assert everything(memory) == before, "it answers meanwhile"
        for process in until(purges):
            process.kill()
        until(lambda: not local.is_purge_due() and not holding_it(), 240)
        assert local.size() < size
        assert everything(memory) == before


def test_a_write_during_the_copy_is_not_lost(local):
    with Memory("busy", home=local.home) as memory:

        def write_at_the_end(stage, done, total):
            if done == total:
                memory.observe("Just in time.", scenario="late")

        memory.observe("Hi.", scenario="early")
        with pytest.raises(WrittenMeanwhileError):
            compact(local, write_at_the_end, while_serving=True)
        assert len(events(memory)) == 2
