"""Propose a check for a lesson whose wording fits a template. The user sees it replayed first."""

import re

from affectgraph.model.activity import LessonCheck
from affectgraph.understand.patterns import options, pattern

_FORBIDS = pattern("forbids")
_NOT_MECHANICAL = pattern("not_mechanical")
_BEFORE = pattern("before")
_CODE = re.compile(r"`(?![^`]{0,100} [&|;>])([\w./*][^`\n]{0,99})`")  # one command, or a path
_TRUNK = pattern("trunk")
_TOUCHES = pattern("touches")
_PATH = re.compile(r"[\w*.-]{0,80}(?:/[\w*./-]{0,80}|\.[a-z]{1,8})")
_FORBIDDEN = options("forbidden")
_MANAGER = re.compile(
    r"(?:use |用 ?|^\W{0,3})(npm|npx|yarn|pnpm|bun|pip|poetry|conda)\b(?! [a-z]{3,9}\b(?<!here))"
)
_STEPS = options("step")
_VERIFIERS = options("verifier")


def proposed_check(text: str) -> LessonCheck | None:
    """Return the check that a lesson's words call for, if they fit a template."""
    if _NOT_MECHANICAL.search(text):  # a hook cannot see that the user has agreed
        return None
    steps = tuple(step for step, words in _STEPS.items() if words.search(text))
    if before := _BEFORE.search(text):
        named = tuple(name for name, words in _VERIFIERS.items() if words.search(text))
        needs = tuple(_CODE.findall(text[: before.start()]))[:1] or named[:1]
        return LessonCheck(commands=steps, needs=needs) if needs else None
    forbids = _FORBIDS.search(text)
    if not forbids:
        return None
    rest = re.split(r"[;.，。；](?:\s|$)|, |\bunless\b", text[forbids.end() :])[0]
    if commands := tuple(command for command, words in _FORBIDDEN.items() if words.search(rest)):
        return LessonCheck(commands=commands)
    if _TRUNK.search(rest) and "git commit" in steps:
        return LessonCheck(commands=("git commit",), branches=("main", "master"))
    if _TRUNK.search(rest) and steps:
        return LessonCheck(commands=("git push main|master",))
    code = tuple(_CODE.findall(rest))
    paths = tuple(filter(_PATH.fullmatch, code or rest.split()))
    if paths and _TOUCHES.search(rest):
        return LessonCheck(paths=paths)
    if code and all(
        re.fullmatch(r"[a-z][\w-]{1,30}(?: [\w./=:|*-]{1,60}){1,6}", one) for one in code
    ):
        return LessonCheck(commands=code)
    managers = tuple(_MANAGER.findall(rest))
    return LessonCheck(commands=managers) if managers else None
