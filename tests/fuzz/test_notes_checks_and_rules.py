"""Any note, check or rules file gives a sound result, or our own error."""

import json
from contextlib import suppress
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from affectgraph.actions.checks import Checker
from affectgraph.briefing import rules_file
from affectgraph.errors import FormatError, InvalidInputError
from affectgraph.lessons.checks import checked
from affectgraph.model.activity import LessonCheck
from affectgraph.model.notes import Note
from affectgraph.model.text import printable
from affectgraph.model.tool_calls import call_of
from affectgraph.notes.reading import read_note
from affectgraph.understand.check_templates import proposed_check
from tests.fuzz.test_loaders import VALUES, places
from tests.helpers import examples
from tests.notes.examples import on_first


def joined(*words, between=" "):
    return st.lists(st.sampled_from(words) | st.text(max_size=3), max_size=7).map(between.join)


SHELL = joined(
    *("git", "push", "--force", "-f", "main", "commit", "-m", "npm", "cd", "-C", "..", "sudo"),
    *("&&", "|", ";", "$(", ")", "'", '"', "<<EOF", "\n", "*", "!", "[", "a|b", "X=1", "bash -c"),
)
WISHES = joined(
    *("never", "don't", "always", "run", "before", "commit", "push", "to main", "use", "npm"),
    *("edit", "`", "`git push`", "`a && b`", "src/*.py", "tests", "不要", "提交前", "，", "."),
)
LINES = joined(
    *(rules_file.BEGIN, rules_file.END, "\n", "\r\n", "- ", "<<<<<<<", "<!--", "-->", "`", "\\"),
    *("@notes.md", "![a](b)", "<b>", "\ufeff", "Use tabs."),
    between="",
)


@examples(200)
@given(st.data(), st.lists(VALUES, min_size=1, max_size=3))
def test_a_note_with_any_wrong_values_is_read_in_part_or_refused(data, values):
    note = on_first()
    for value in values:
        holder, key = data.draw(st.sampled_from(list(places(note))))
        holder[key] = value
    with suppress(InvalidInputError):
        read, refused = read_note(json.dumps(note))
        assert refused if read is None else Note.model_validate(read.model_dump()) == read


@examples(300)
@given(
    st.dictionaries(st.sampled_from([*LessonCheck.model_fields]), SHELL | VALUES, max_size=3),
    SHELL,
    VALUES,
)
def test_a_check_is_refused_or_can_judge_any_call(fields, line, arguments):
    try:
        check = checked(fields)
    except InvalidInputError:
        return
    stored = check.model_dump() | {"id": "abc123"}
    checker = Checker([stored], {}, "/shop")
    edit = {"file_path": f"/shop/{line}", "new_string": line}
    for call in map(call_of, (edit, {"command": line}, arguments)):
        checker.after_edit(call)
        assert checker.stopping(call, "main") in (None, stored)
        assert Checker([stored], {"allowed": ["abc123"]}).stopping(call, "main") is None
    checker.after_command(line, line, is_error=False)
    assert check.describe()


@examples(300)
@given(WISHES)
def test_a_check_that_is_proposed_can_be_turned_on(text):
    check = proposed_check(" ".join(printable(text).split()))
    assert check is None or checked(check) == check


@examples(300)
@given(LINES)
def test_any_rules_file_is_split_without_loss_or_refused(text):
    with suppress(FormatError):
        before, lines, after = rules_file._split(Path("AGENTS.md"), text.encode())
        assert text.removeprefix("\ufeff").startswith(before)
        assert text.endswith(after or "")
        assert all(line in text for line in lines)


@examples(300)
@given(LINES)
def test_no_lesson_can_end_the_block_or_add_a_line_to_it(text):
    block = "\n".join([rules_file.BEGIN, f"- {rules_file._inert(text)}", rules_file.END])
    before, lines, after = rules_file._split(Path("AGENTS.md"), block.encode())
    assert (before, len(lines), after) == ("", 1, "")
