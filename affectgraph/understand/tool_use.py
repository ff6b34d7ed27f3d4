"""Read from a tool call's name, target and output what it did."""

import re

from affectgraph.actions import kinds
from affectgraph.actions.outcome import outcome_of
from affectgraph.actions.shell import branch_after, commands_in
from affectgraph.model.activity import Commit
from affectgraph.model.annotations import ToolUse
from affectgraph.model.events import Event
from affectgraph.model.text import quote
from affectgraph.model.tool_calls import PLAN, is_delegate, is_editor, is_shell
from affectgraph.model.tool_output import COMMIT, PULL_REQUEST, STOPPED, failure_in

_SUBJECT = 120
_SETTLES = ("rebase", "merge", "cherry-pick", "stash", "reset", "restore", "push")
_NOTHING_COMMITTED = ("nothing to commit", "no changes added", "files were modified by this hook")


def read_tool_use(event: Event) -> ToolUse:
    """Return what a tool's result shows of its call."""
    if stop := event.is_error and re.match(STOPPED, event.text):
        return ToolUse(stopped_by=stop[1])
    if event.target and is_shell(event.name):
        return _read_command(event, event.target)
    if event.is_error:
        return ToolUse(failed=True, failure=failure_in(event.text))
    named = (event.target or "").splitlines() if is_editor(event.name) else []
    files = tuple(file for file in named if not kinds.is_scratch(file, event.project or ""))
    opened = re.search(PULL_REQUEST, event.text) if "create_pull" in (event.name or "") else None
    return ToolUse(
        changed_files=files,
        edits_code=any(map(kinds.is_code, files)),
        domain=kinds.domain_of_file(files[0]) if files else "",
        pull_request=opened[0] if opened else "",
        is_plan=event.name == PLAN,
        delegates=is_delegate(event.name),
    )


def _read_command(event: Event, line: str) -> ToolUse:
    commands = commands_in(line)
    outcome = outcome_of(line, event.text, is_error=event.is_error)
    tasks = {(one.program, *one.operands[:depth]) for one in commands for depth in (1, 2)}
    commits = ("git", "commit") in tasks
    shown = re.findall(COMMIT, event.text, re.MULTILINE) if commits else []
    commit = _commit(event, line) if commits else None
    opens = not tasks.isdisjoint({("gh", "pr", "create"), ("glab", "mr", "create")})
    opened = re.search(PULL_REQUEST, event.text) if opens else None
    branch = ""
    for command in () if event.is_error else commands:
        branch = branch_after(command, branch)
    for name, number, subject in shown[-1:]:
        given = commit.subject if commit and len(shown) == 1 else ""
        commit = Commit(hash=number, subject=given or quote(subject.partition(" …")[0], _SUBJECT))
        branch = branch or name
    domains = filter(None, map(kinds.domain_of_command, commands))
    return ToolUse(
        command=line,
        domain=outcome.domain or next(domains, ""),
        failed=outcome.failed,
        failure=(outcome.misuse or failure_in(event.text)) if outcome.failed else "",
        misuse=outcome.misuse,
        verifier=outcome.verifier,
        is_check=bool(outcome.verifier or commit or ("git", "push") in tasks),
        commit=commit,
        pull_request=opened[0] if opened else "",
        merges=("gh", "pr", "merge") in tasks and not outcome.failed and "--auto" not in line,
        branch=branch,
        settles_edits=bool(commit) or any(("git", task) in tasks for task in _SETTLES),
    )


def _commit(event: Event, line: str) -> Commit | None:
    """Return the commit that a line was to make, unless its output shows a failure."""
    has_failed = event.is_error or any(sign in event.text for sign in _NOTHING_COMMITTED)
    if has_failed or failure_in(event.text):
        return None
    subject = commit_message(line).partition("\n")[0]
    return Commit(subject=quote(subject, _SUBJECT))


def commit_message(line: str) -> str:
    """Return the message that a line gives `git commit`, in an option or a here-document."""
    _, _, rest = line.partition(" commit")
    if "<<" in rest.partition("\n")[0]:
        return rest.partition("\n")[2].partition("\nEOF")[0].strip()
    commands = commands_in(line)
    commits = (one for one in commands if (one.program, *one.operands[:1]) == ("git", "commit"))
    pairs = (pair for one in commits for pair in zip(one.words, one.words[1:], strict=False))
    return "\n".join(text for option, text in pairs if option[:1] == "-" and option.endswith("m"))
