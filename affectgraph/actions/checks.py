"""Match a conversation's tool calls against checks. The hook and the replay both use this.

A check is the JSON of a `LessonCheck`, with the `id` of its lesson.
"""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Any

from affectgraph.actions import kinds
from affectgraph.actions.outcome import outcome_of
from affectgraph.actions.shell import Command, branch_after, commands_in
from affectgraph.model.tool_calls import ToolCall

Json = dict[str, Any]
# It must begin a clause, so that "don't allow" lifts nothing.
_ALLOWS = (
    r"(?im)(?:^|[.,;:!，。；：！])\W{0,3}(?:please )?(?:allow|允[许許])\W{0,3}"
    r"([0-9a-f]{6})(?![0-9a-z])"
)
_ANY_VERIFIER = {"tests": "testing", "lint": "builds"}
_MOVES = ("cd", "pushd")


def allowed_in(typed: str) -> tuple[str, ...]:
    """Return the starts of the lessons' ids whose checks a message lifts for one turn."""
    return tuple(name.lower() for name in re.findall(_ALLOWS, typed))


def _fits(pattern: str, word: str) -> bool:
    """Return whether a word fits one of a pattern's alternatives, in which `*` is any text."""
    return any(
        fnmatchcase(word, one.replace("[", "[[]")) if "*" in one else one == word
        for one in pattern.split("|")
    )


def _options(command: Command) -> set[str]:
    """Return a command's options without their values. `-rf` also gives `-r` and `-f`."""
    given = {word.partition("=")[0] for word in command.words[1:] if word[:1] == "-"}
    bundles = (word[1:] for word in given if word[1:].isalpha() and len(word) <= 5)
    return given | {f"-{letter}" for letters in bundles for letter in letters}


def _operands(command: Command, branch: str) -> Sequence[str]:
    """Return a command's operands. Those of `git push` name the branches that it pushes to."""
    operands = command.operands
    if (command.program, *operands[:1]) != ("git", "push") or "--tags" in command.words:
        return operands
    targets = (one.lstrip("+").rpartition(":")[2] for one in operands[2:] or ("HEAD",))
    return [*operands[:2], *(branch if one == "HEAD" else one for one in targets)]


def runs(pattern: str, command: Command, branch: str = "") -> bool:
    """Return whether a command, or one that it wraps, has all the words of a pattern."""
    program, *rest = pattern.split()
    words = [word for word in rest if word[0] != "-"]
    for layer in (one for one in command.layers() if _fits(program, one.program)):
        operands = _operands(layer, branch)
        later = iter(operands[1:])
        has_words = not words or any(_fits(words[0], first) for first in operands[:1])
        has_words = has_words and all(any(_fits(w, one) for one in later) for w in words[1:])
        options = (word for word in rest if word[0] == "-")
        if has_words and all(any(_fits(w, one) for one in _options(layer)) for w in options):
            return "--help" not in layer.words
    return False


def _may_run(pattern: str, line: str) -> bool:
    """Return whether a line holds a pattern's program and subcommand at all."""
    words = [word for word in pattern.split()[:2] if word[0] != "-" and "*" not in word]
    return all(any(one in line for one in word.split("|")) for word in words)


def _satisfies(needs: Sequence[str], command: Command) -> bool:
    domain = kinds.domain_of_verifier(command)
    return any(_ANY_VERIFIER.get(one) == domain or runs(one, command) for one in needs)


def _covers(patterns: Sequence[str], path: str) -> bool:
    """Return whether a file, or a folder above it, has a path that ends as one of the patterns."""
    whole = "/" + path.replace("\\", "/")
    return any(_fits(f"*/{one.strip('/')}|*/{one.strip('/')}/*", whole) for one in patterns)


def _is_on(patterns: Sequence[str], branch: str) -> bool:
    """Return whether a branch is known, and fits the patterns. One after a ! names an exception."""
    named = "|".join(one for one in patterns if one[0] != "!") or "*"
    spared = "|".join(one[1:] for one in patterns if one[0] == "!")
    return bool(branch) and _fits(named, branch) and not _fits(spared, branch)


class Checker:
    """The checks that hold in a conversation, and what they need to know of its calls so far.

    In `state`, `due` has the checks whose `needs` have not passed since an edit, `unchecked` the
    domains that were edited since any check passed, and `allowed` the checks that are lifted.
    """

    def __init__(self, checks: Sequence[Json], state: Json, folder: str = "") -> None:
        self.checks = checks
        self.state: Json = {"due": [], "unchecked": [], "allowed": []} | state
        self._folder = folder

    def _files(self, call: ToolCall) -> list[str]:
        """List the files of the work that an edit changes, from the project's folder on."""
        own = (file for file in call.files if not kinds.is_scratch(file, self._folder))
        return [file.removeprefix(self._folder) for file in own]

    def stopping(self, call: ToolCall, branch: str) -> Json | None:
        """Return the first check that stops a command, or an edit to the call's files."""
        for check in (one for one in self.checks if one["id"] not in self.state["allowed"]):
            if call.command and self._stops_command(check, call.command, branch):
                return check
            if call.files and not (check["commands"] or check["needs"]):
                files = self._files(call)
                is_covered = any(_covers(check["paths"] or ["*"], file) for file in files)
                if is_covered and (not check["adds"] or _adds(check["adds"], call.change)):
                    return check
        return None

    def _stops_command(self, check: Json, line: str, branch: str) -> bool:
        is_due = not check["needs"] or check["id"] in self.state["due"]
        if not (is_due and any(_may_run(one, line) for one in check["commands"])):
            return False  # and the parser need not be loaded
        commands = commands_in(line)
        if any(runs(one, command) for one in check["unless"] for command in commands):
            return False
        is_elsewhere = False
        for command in commands:
            if _satisfies(check["needs"], command):
                return False
            here = "" if is_elsewhere or not self._stays(command, ("-C",)) else branch
            on_branch = not check["branches"] or _is_on(check["branches"], here)
            if on_branch and any(runs(one, command, here) for one in check["commands"]):
                return True
            branch = branch_after(command, branch)
            is_elsewhere |= not self._stays(command, _MOVES)
        return False

    def _stays(self, command: Command, moves: Sequence[str]) -> bool:
        """Return whether a command keeps to the conversation's checkout, as far as can be told."""
        words = command.words
        for word, place in pairwise(words[:3]):
            if word in moves:
                whole = os.path.normpath(os.path.join(self._folder, place))
                is_inside = f"{whole}/".startswith(f"{self._folder}/") and place[:1] not in "$~"
                return is_inside and "worktrees" not in whole.removeprefix(self._folder)
        return True

    def unfinished(self) -> Json | None:
        """Return the first check that stops a claim of success now."""
        due = {*self.state["due"]} - {*self.state["allowed"]}
        return next((c for c in self.checks if c["id"] in due and not c["commands"]), None)

    def after_edit(self, call: ToolCall) -> None:
        """Note an edit that stood. One that is not to code needs no check, unless one names it."""
        for file in self._files(call):
            domain = kinds.domain_of_file(file)
            is_code = kinds.is_code(file)
            needing = (check for check in self.checks if check["needs"])
            due = [
                c["id"] for c in needing if (_covers(c["paths"], file) if c["paths"] else is_code)
            ]
            self.state["due"] = sorted({*self.state["due"], *due})
            self.state["unchecked"] = sorted({*self.state["unchecked"], *[domain] * is_code})

    def after_command(self, line: str, output: str, *, is_error: bool) -> None:
        """Note the checks that a command has passed."""
        if not (self.state["due"] or self.state["unchecked"]):
            return
        outcome = outcome_of(line, output, is_error=is_error)
        if outcome.failed:
            return
        commands = commands_in(line)
        passed = {
            c["id"] for c in self.checks if any(_satisfies(c["needs"], one) for one in commands)
        }
        self.state["due"] = sorted({*self.state["due"]} - passed)
        self.state["unchecked"] = [] if outcome.verifier else self.state["unchecked"]


def _adds(patterns: Sequence[str], change: str) -> bool:
    """Return whether an edit leaves more lines that hold one of the patterns than it found."""
    wanted = "|".join(f"*{one}*" for pattern in patterns for one in pattern.split("|"))
    signs = [line[0] for line in change.splitlines() if line and _fits(wanted, line[1:])]
    return signs.count("+") > signs.count("-")


def state_file(files: str, conversation: str) -> str:
    """Return the path of the file in which the hooks keep a conversation's state."""
    return f"{files}/conversations/{conversation[-60:].encode().hex()[:240]}.calls"
