"""Build a briefing from the saved top rules and hand-overs, for a prompt that got no answer."""

import time

from affectgraph import hook_files
from affectgraph.actions.git import branch_in
from affectgraph.hook_files import HookFiles, Json
from affectgraph.loaders.projects import KnownProjects, project_of
from affectgraph.model.scenarios import KnownProject
from affectgraph.model.text import ADVICE_CLOSE, ADVICE_OPEN, DATA_NOTICE

_MAX_CHARS = 1500
_FIRST_RULES = 3


def saved_briefing(files: HookFiles, note: Json, folder: str, prompt: str) -> Json:
    """Return the `block` and its `items`, as the resident would. It is empty if none applies."""
    kept = hook_files.read(files.rules)
    if not files.has_rules() or kept["store"] != note["store"]:
        return {}
    known = {name: KnownProject(**one) for name, one in kept.get("known", {}).items()}
    project = KnownProjects(known).resolve(project_of(folder))
    names = kept["projects"].get(project, kept["projects"][""])
    lines = [(name, f"- {kept['rules'][name]}") for name in names]
    if found := _handover(files, note, project, branch_in(folder), prompt):
        lines.insert(_FIRST_RULES, (found["id"], f"{DATA_NOTICE}\n- {found['text']}"))
    chosen: dict[str, str] = {}
    for name, line in (pair for pair in lines if pair[0] not in note["given"]):
        if len("\n".join([ADVICE_OPEN, *chosen.values(), line, ADVICE_CLOSE])) <= _MAX_CHARS:
            chosen[name] = line
    items = sorted(chosen, key=lambda name: name not in names)  # quoted data comes last
    block = "\n".join([ADVICE_OPEN, *(chosen[name] for name in items), ADVICE_CLOSE])
    return {"block": block, "items": items} if items else {}


def _handover(
    files: HookFiles, note: Json, project: str | None, branch: str, prompt: str
) -> Json | None:
    """Return the saved hand-over if the prompt asks for it, or begins on its unfinished branch."""
    kept = hook_files.read(files.handovers)
    saved = kept["projects"].get(project, {}) if kept.get("store") == note["store"] else {}
    others = {name: one for name, one in saved.items() if one["scenario"] != note["id"]}
    if not others:
        return None
    from affectgraph.understand.cues import takes_work_up

    is_first = len(note["said"]) <= 1
    found: Json | None = others.get(branch) if branch else None
    if takes_work_up(prompt, is_first=is_first):
        return found or others.get("")
    return found if found and is_first and time.time() < found["unfinished_until"] else None
