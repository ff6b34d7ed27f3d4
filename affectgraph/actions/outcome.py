"""Tell how a shell command really went. Its exit status misleads behind `| tail` or `|| true`."""

from typing import NamedTuple

from affectgraph.actions.kinds import domain_of_verifier
from affectgraph.actions.shell import commands_in
from affectgraph.model.tool_output import misuse_in, shows_failed_check

# What these print is someone else's text, so an error in it is not their own.
_READERS = frozenset(
    "cat sed head tail less grep rg awk jq echo printf diff show log logs view blame".split()  # noqa: SIM905
)
_OWN_STARTS = ("(eval)", "zsh", "bash", "sh:", "/bin/", "/usr/bin/")


class Outcome(NamedTuple):
    """`misuse` is the line that says a command was not understood. Otherwise `verifier` is the
    last test, build or linter that ran, as it was written, and `domain` is its kind."""

    failed: bool
    misuse: str = ""
    verifier: str = ""
    domain: str = ""


def outcome_of(line: str, output: str, *, is_error: bool) -> Outcome:
    """Read a command line together with its output."""
    commands = [command for command in commands_in(line) if not command.is_filter]
    misuse = misuse_in(output)
    reads = any(not _READERS.isdisjoint((one.program, *one.operands[:2])) for one in commands)
    is_own = misuse.startswith(_OWN_STARTS) or is_error or not reads or "2>&1" in line
    if misuse and is_own:
        return Outcome(True, misuse)
    for command in reversed(commands):
        if domain := domain_of_verifier(command):
            return Outcome(is_error or shows_failed_check(output), "", command.text, domain)
    return Outcome(is_error)
