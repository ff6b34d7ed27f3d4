"""The digest's totals, and what it takes as left hanging."""

from tests.helpers import T, conversation, correct_three_times, later, write


def test_it_counts_all_that_it_does_not_list(memory, cli, tmp_path):
    turns = ("u:Fix the export job.", "a:Patched.", "u:Still broken. You did the same thing again.")
    talks = (conversation(f"c{number}", *turns) for number in range(25))
    memory.import_files(write(tmp_path / "talks.jsonl", *talks))
    found = memory.digest(now=later(days=1))
    assert (found.scenarios, found.totals["left_hanging"], len(found.left_hanging)) == (25, 25, 10)
    assert "and 20 more" in cli("digest", "--now", later(days=1).isoformat()).stdout


def test_a_corrected_ending_decides(memory):
    correct_three_times(memory, "bad")
    memory.observe("Book a table.", scenario="good", at=T)
    memory.correct("bad", ending="smooth")
    memory.correct("good", ending="unresolved")
    assert [work.scenario_id for work in memory.digest(now=later(days=1)).left_hanging] == ["good"]
