"""Propose a check for a lesson whose wording fits a template. The user sees it replayed first."""

import re

from affectgraph.model.activity import LessonCheck
from affectgraph.understand.cues import cue

_FORBIDS = cue(
    r"never|no|not|don't|dont|avoid|stop|instead of|rather than|without",
    "不要|不[准许許得能用]|[别別]|禁止",
)
_NOT_MECHANICAL = cue(r"forget\w*|ask\w*|approv\w+|confirm\w*|permission", "忘|[问問]|确认|確認")
_BEFORE = cue("before|prior to", "之?前")
_CODE = re.compile(r"`([^`\n]{1,100})`")
_TRUNK = cue("main|master", "主分支|主干")
_TOUCHES = cue(r"touch\w*|edit\w*|modify\w*|chang\w+", "改|[动動]")
_PATH = re.compile(r"[\w*.-]{0,80}(?:/[\w*./-]{0,80}|\.[a-z]{1,8})")
_FORBIDDEN = {
    cue(r"force[- ]?push\w*|push --force", "[强強]制?推"): "git push --force|-f",
    cue("drafts?", "草稿"): "gh pr create --draft|-d",
    cue(
        r"no-verify|(?:skip|bypass)\w* (?:\S+ ){0,2}hooks?", "跳[过過].{0,6}hook"
    ): "git commit|push --no-verify",
    cue(r"amend\w*", "--amend"): "git commit --amend",
    cue(r"co-?author\w*", "共同作者"): "git commit *Co-Authored-By*|*Co-authored-by*",
    cue(r"squash\w*", "--squash"): "gh pr merge --squash|-s",
}
_MANAGER = re.compile(
    r"(?:use |用 ?|^\W{0,3})(npm|npx|yarn|pnpm|bun|pip|poetry|conda)\b(?! [a-z]{3,9}\b(?<!here))"
)
_STEPS = {"git commit": cue(r"commit\w*", "提交"), "git push": cue(r"push\w*", "推送")}
_VERIFIERS = {
    "tests": cue(r"tests?", "[测測][试試]"),
    "lint": cue(r"lint\w*|type-?check\w*", "[检檢]查"),
}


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
    if commands := tuple(command for words, command in _FORBIDDEN.items() if words.search(rest)):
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
