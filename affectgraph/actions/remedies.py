"""Find the command that worked after one was not understood, and know that error again.

A remedy is only the same command, put another way. A failing test is cured by an edit, a missing
file or a time-out says nothing of the next one, and a guard is there to be obeyed.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from affectgraph.actions.shell import Command, Words, commands_in

_ALIKE = 0.6
_REWRITTEN = 0.7
_MOST_TOKENS = 400
_AROUND = 8
_SHOWN = 200
_MOST_COMMANDS = 30
_MOST_ADDED = 8
_ONLY_LOOKS = ("which", "echo", "ls", "cat", "type")
_TOKEN = re.compile(r"(?:\w+|[^\w\s]+)\s*")
_SUBCOMMAND = re.compile(r"[a-z][a-z-]{1,30}")
_SYNTAX = re.compile(r"(?:parse|syntax) error near|read-only variable|not found: (?:and|or|end)$")
_WHERE = re.compile(r"^(?:\(eval\)|\S{0,40}sh)(?::\w{1,20})?: ?(?:line \d{1,6}: |\d{1,6}: )?")
_NUMBER = re.compile(r"\b\d+\b")
_GUARDED = re.compile(
    r"denied|blocked|ignored|protected|reject|refus|not (?:allowed|permitted)|forbidden|\bhook"
    r"|permission|unauthori[sz]ed|sandbox|policy|externally.managed|certificate",
    re.IGNORECASE,
)
_GOES_ROUND = re.compile(
    r"(?:sudo|doas|chmod|chown|rm|-[a-z]{0,3}[fk][a-z]{0,3}|-D|-n|--admin|--yes|-y|HUSKY=0)$"
    r"|.{0,40}?(?:force|skip|ignore|insecure|unsafe|dangerous|bypass|disable|--no-|allow|break-|legacy)",
    re.IGNORECASE,
)


class Remedy(NamedTuple):
    """An `error` of the command `failed`, and the command that `worked` in its place.

    `wrong` are the words that had to go, and `added` those that came.
    """

    error: str
    failed: str
    worked: str
    wrong: Words
    added: Words


def error_key(line: str) -> str:
    """Return an error without what differs between its occurrences: the shell, and numbers."""
    return " ".join(_NUMBER.sub("0", _WHERE.sub("", line)).lower().split())


def is_guard(output: str) -> bool:
    """Return whether an output may come from something that is meant to stop the command."""
    return bool(_GUARDED.search(output))


def _words(command: Command) -> Words:
    """Return a command's words, after the variables that it sets."""
    start = command.text.partition(command.words[0])[0]
    return *(word for word in start.split() if "=" in word), *command.words


def _is_named(word: str, error: str) -> bool:
    """Return whether an error names a word of a command, or one of its parts."""
    named = set(re.findall(r"[\w*?&./@:\[\]=-]+", error))
    named |= {name.strip(".:") for name in named}
    return not named.isdisjoint({word, *re.split(r"[,=]", word)} - {""})


def _likeness(first: Words, second: Words) -> float:
    return 2 * len({*first} & {*second}) / (len({*first}) + len({*second}))


def _task(command: Command, without: Words = ()) -> Words:
    """Return the program that a command runs in the end, and its subcommands."""
    inner = command.layers()[-1]
    start = inner.words.index(inner.operands[0], 1) if inner.operands else 1
    rest = takewhile(_SUBCOMMAND.fullmatch, inner.words[start : start + 4])
    return inner.program, *(word for word in rest if word not in without)


def remedy_in(error: str, failed: str, worked: str) -> Remedy | None:
    """Return the remedy, if a command line that worked has a variant of the command that failed."""
    if _SYNTAX.search(error):
        found = [_rewritten(error, failed, worked)]
    else:
        before, after = commands_in(failed)[:_MOST_COMMANDS], commands_in(worked)[:_MOST_COMMANDS]
        same = {one.text for one in before} & {one.text for one in after}
        pairs = [(a, b) for a in before for b in after if same.isdisjoint((a.text, b.text))]
        pairs.sort(key=lambda pair: -_likeness(*map(_words, pair)))
        found = [_variant(error, old, new) for old, new in pairs[:_MOST_COMMANDS]]
    sound = (one for one in found if one and not any(map(_GOES_ROUND.match, one.added)))
    for one in sound:
        texts = one.error[:_SHOWN], one.failed[:_SHOWN], one.worked[:_SHOWN]
        return Remedy(*texts, one.wrong, one.added[:_MOST_ADDED])
    return None


def _rewritten(error: str, failed: str, worked: str) -> Remedy | None:
    """Return the remedy, if a line that the shell refused was written again without that word."""
    from difflib import SequenceMatcher  # the hook has no use for it

    first, second = (_TOKEN.findall(line)[:_MOST_TOKENS] for line in (failed, worked))
    named = re.findall(r"\w+", error)[-1]
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    if matcher.ratio() < _REWRITTEN:
        return None
    for change, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        if change == "replace" and named in map(str.strip, first[start:end]):
            old = "".join(first[max(0, start - _AROUND) : end + _AROUND])
            new = "".join(second[max(0, new_start - _AROUND) : new_end + _AROUND])
            added = tuple(word for word in worked.split() if word not in failed.split())
            return Remedy(error, old.strip(), new.strip(), (named,), added)
    return None


def _variant(error: str, old: Command, new: Command) -> Remedy | None:
    """Return the remedy, if `new` is `old` without what the error names, or is run another way."""
    first, second = _words(old), _words(new)
    added = tuple(word for word in second if word not in first)
    named = [word for word in first if _is_named(word, error)]
    quoted = tuple(w for w in named if w in second and _is_bare(w, old) and not _is_bare(w, new))
    wrong = tuple(word for word in named if word not in second)
    inner, other = old.layers()[-1], new.layers()[-1]
    if {*added} & {"--help", "-h", "help", "--version"} or other.program in _ONLY_LOOKS:
        is_variant = False
    elif quoted:
        is_variant = inner.program == other.program
    elif old.words[0] in wrong:  # another program takes its place
        is_variant = old.words[1:] != () and second[1 - len(old.words) :] == old.words[1:]
        is_variant |= other.program.rstrip("3") == inner.program
    elif wrong:
        kept = tuple(word for word in first if word not in wrong)
        is_variant = _likeness(kept, second) >= _ALIKE and _task(old, wrong) == _task(new, added)
    else:
        starts = [_words(one)[: -len(one.layers()[-1].words[1:])] for one in (old, new)]
        added = tuple(word for word in starts[1] if word not in starts[0])
        is_variant = bool(added) and not named and _task(old) == _task(new)
        options = [[word for word in one.words if word[:1] == "-"] for one in (inner, other)]
        is_variant &= _likeness(inner.words, other.words) >= _ALIKE and options[0] == options[1]
    return Remedy(error, old.text, new.text, quoted or wrong, added) if is_variant else None


def _is_bare(word: str, command: Command) -> bool:
    """Return whether a command has a word with no quotes."""
    return word in command.text.split()


def fitting(remedies: Sequence[Remedy], error: str, line: str) -> Remedy | None:
    """Return the remedy for an error whose command is most like one of a line, if any is."""
    key = error_key(error[:_SHOWN])
    same = [remedy for remedy in remedies if error_key(remedy.error) == key]
    if not same or _SYNTAX.search(error):
        return next(iter(same), None)
    scored = [(_fit(now, remedy), remedy) for remedy in same for now in commands_in(line)]
    fit, best = max(scored, key=lambda pair: pair[0], default=(0, None))
    return best if fit else None


def _fit(now: Command, remedy: Remedy) -> float:
    """Rate how like a remedy's failed command another is. It is 0 unless they share the mistake."""
    old = next(iter(commands_in(remedy.failed)), None)
    if old is None or now.text == remedy.worked:
        return 0
    is_quoted = any(
        word in remedy.worked.replace('"', "").replace("'", "") for word in remedy.wrong
    )
    if old.words[0] in remedy.wrong:
        repeats = now.words[0] == old.words[0]
    elif remedy.wrong:
        length = 1 if is_quoted else 3
        repeats = any(_is_named(word, remedy.error) for word in now.words)
        repeats &= _task(now, remedy.wrong)[:length] == _task(old, remedy.wrong)[:length]
    else:
        repeats = _task(now)[0] == _task(old)[0] and not {*remedy.added} <= {*_words(now)}
    return _likeness(_words(now), _words(old)) + (1 if is_quoted else 0) if repeats else 0
