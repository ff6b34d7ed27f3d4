"""Find the lines of a command's output that say how it went.

The hook after a tool call imports this, so it stays light.
"""

import re

_LONGEST_LINE = 400
_READ_AT_EACH_END = 20_000
_COLOURS = re.compile(r"\x1b\[[0-9;?]{0,20}[@-~]")
# The patterns are compiled when first used, as the hook seldom needs them.
# The shell or the program could not make sense of the command.
_MISUSE = (
    r"(?i)command (?:\S{1,60} )?not found|^\S{0,40}sh: .{0,60}not found$|is not recognized as"
    r"|\b(?:unknown|unrecognized|unexpected|invalid|illegal|no such|missing|bad) (?:shorthand )?"
    r"(?:flag|option|argument|command|subcommand|json field|script|task|choice|substitution)"
    r"|flag provided but not|no rule to make target|(?:parse|syntax) error near|read-only variable"
    r"|no matches found: (?:-|[^*]{0,400}$)|no module named|cannot find (?:module|package)"
)
_ERROR = (
    r"(?:^\W{0,8}|: )(?:error|fatal|panic)(?:\[\w{1,8}\]| [A-Z]{2}\d{1,5})?: \S|panicked at"
    r"|^(?:E {1,8})?[\w.]{0,80}(?:Error|Exception)(?: \[\w{1,40}\])?: \S|assertion .{0,30}failed"
)
_FAILED = (
    r"^\W{0,8}(?:FAIL|FAILED|ERROR)\b(?!\W{0,4}0\b)|\b(?:BUILD|TEST|result:) FAILED|\tfail\t"
    r"|(?<![\w.])[1-9]\d{0,5} (?:fail(?:ed|ing|ures?)?|errors?)\b(?! \(\d{1,5} fixed, 0 rem)"
    r"|ELIFECYCLE|^npm (?:ERR!|error)|^make(?:\[\d\])?: \*\*\*|^Would reformat"
)
_OPENS_WITH_ERROR = (
    r"(?i)error(?: ?[:：!(\[-]| \d{3}\b| code\b|\.?\s*$| (?:while|when|occurred)\b"
    r"| (?:\w{2,20}ing|in|from|on|at)\b.{0,200}:)"
)
COMMIT = r"^\[(\S{1,200}) (?:\(root-commit\) )?([0-9a-f]{7,40})\] (.+)"
PULL_REQUEST = r"https://[\w.-]{1,80}(?:/[\w.-]{1,100}){2,6}/(?:pull|merge_requests)/\d+"
STOPPED = r"Stopped by the user's rule \[([0-9a-f]{6})\]"
"""How the reason begins that a check gives for stopping a call."""
# One of these is in each line that matches one of the patterns.
_CLUES = (
    *(
        "err",
        "fail",
        "not ",
        "no ",
        "unknown",
        "unrec",
        "unexp",
        "invalid",
        "illegal",
        "missing",
        "bad ",
        "read-only",
    ),
    *("fatal", "panic", "exception", "elifecycle", "***", "reformat", "] ", "https://"),
)


def _ends_of(output: str) -> str:
    """Return both ends of an output, without colours."""
    if len(output) > 2 * _READ_AT_EACH_END:
        output = f"{output[:_READ_AT_EACH_END]}\n{output[-_READ_AT_EACH_END:]}"
    return _COLOURS.sub("", output)


def lines_of(output: str) -> list[str]:
    """Return the starts of the lines at both ends of an output."""
    lines = (line.strip()[:_LONGEST_LINE] for line in _ends_of(output).splitlines())
    return [line for line in lines if line]


def _matching(output: str, *signs: str) -> list[list[str]]:
    """List the lines that match each sign. Patterns are slow, so each line must hold a clue."""
    text = _ends_of(output).lower()
    clues = [clue for clue in _CLUES if clue in text]
    lines = (
        [one for one in lines_of(output) if any(map(one.lower().__contains__, clues))]
        if clues
        else []
    )
    return [[line for line in lines if re.search(sign, line)] for sign in signs]


def misuse_in(output: str) -> str:
    """Return the first line that says a command was not understood, if any."""
    return next(iter(_matching(output, _MISUSE)[0]), "")


def failure_in(output: str) -> str:
    """Return the line that best says what failed, if any says so."""
    return next((own[0] for own in _matching(output, _MISUSE, _ERROR, _FAILED) if own), "")


def errors_in(output: str) -> list[str]:
    """List the lines that are a program's error message."""
    return [line for own in _matching(output, _MISUSE, _ERROR) for line in own]


def shows_failed_check(output: str) -> bool:
    """Return whether the output of a test, a build or a linter shows that it failed."""
    return any(_matching(output, _ERROR, _FAILED))


def telling_lines(output: str) -> list[str]:
    """List the lines that tell of a commit, a failure or a pull request, the most telling first."""
    found = _matching(output, COMMIT, _MISUSE, _ERROR, _FAILED, PULL_REQUEST)
    return list(dict.fromkeys(line for own in found for line in own[:3] + own[-1:]))


def opens_with_error(result: str) -> bool:
    """Return whether a result with no flag says that it failed, unlike "Error rate is 0.1%"."""
    return bool(re.match(_OPENS_WITH_ERROR, result.lstrip()[:_LONGEST_LINE]))
