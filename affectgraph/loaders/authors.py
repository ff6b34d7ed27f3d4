"""Tell the person's own words from what programs put in a transcript under the user's role."""

import re
from typing import Any

from affectgraph.loaders.json_values import as_text, blocks_of

INTERRUPTED = "[Request interrupted by user"

_PLANS = ("Implement the following plan:\n", "PLEASE IMPLEMENT THIS PLAN:\n")
_FROM_THE_CLIENT = (
    INTERRUPTED,
    "<command-",
    "<local-command-",
    "<bash-",
    "<ide_",
    "<task-notification>",
    "<system-reminder>",
    "<user-prompt-submit-hook>",
    _PLANS[0],
    "This session is being continued from",
    "The user wants to clarify",
    "Stop hook feedback:",
    "<environment_context>",
    "<user_instructions>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<hook_prompt",
    "<tick>",
    "# AGENTS.md instructions for",
)
# A person could begin so too, so these yield to a record that says a person wrote it.
_LIKELY_FROM_THE_CLIENT = ("Caveat:", "Base directory for", "Implement the following plan")
# A wrapper opens a line, after at most one line that announces it.
_FROM_AN_AGENT = re.compile(
    r"Another Claude session sent a message"
    r'|\{\s*"task_id":(?=[^{}]{0,2000}"task_type":)'
    r"|(?:[^\n]{0,120}\bsent a message\b[^\n]{0,60}\n\s*)?"
    r"<(?:(?:teammate|agent|peer|coordinator|observer|cross-session|channel)[-_]message"
    r"|channel(?= \w+=)|subagent_notification|observed_from_primary_session|scheduled-task)[\s>]"
)
_INSERTED = re.compile(
    r"<system-reminder>(?:(?!<system-reminder>).)*?</system-reminder>|\n<system-reminder>\n.*"
    r"|\A\s*<skill(?: name=|>).*?</skill>",
    re.DOTALL,
)
# What an app puts before the person's words, or sends in their place.
_ADDED_CONTEXT = re.compile(
    r"\s*<((?:[a-z]{1,20}[-_]){0,3}(?:system|webhook|notification)(?:[-_][a-z]{1,20}){1,3})>"
    r".*?(?:</\1>|\Z)",
    re.DOTALL,
)
_SENT_BY_A_BUTTON = (
    "Generate a file named AGENTS.md that serves as a contributor guide",
    "Fix the failing CI actions. I've attached the",
)
_ATTACHED_BY_A_BUTTON = (
    "/.context/attachments/PR instructions",
    "/.context/attachments/Review request",
)
_HELPER_FOLDER = re.compile(r"[/\\](?:\.claude-mem|observer-sessions)(?:[/\\]|$)")
_HELPER_BRIEF = re.compile(
    r"(?:You are|Hello memory agent)\b(?=.{0,600}\b(?:session|conversation|transcript)s?\b)"
    r".{0,600}\b(?:observ|watch|summari[sz]|note-tak|memory (?:agent|extract))",
    re.DOTALL | re.IGNORECASE,
)
_OWN_COMMAND = re.compile(
    r"(?:^|[;&|(\"']|\b(?:run|uvx|-m|-l?c))\s{0,40}+(?:[\w.~/-]{0,200}/)?affectgraph +"
    r"(?:recall|show|list|why|advise|state|persona|beliefs|observe|export|brief|lessons|digest"
    r"|thread|forget|teach|drop-lesson|accept-lesson|edit-lesson|review|reflect|handover|known-error|checks?)\b",
    re.MULTILINE,
)
_OWN_TOOL = re.compile(
    r"(?:^|__|[./:])(?:recall|advise|scenario|observe|expect|report_outcome|propose|public_view"
    r"|brief|lessons|teach|edit_lesson|drop_lesson|reflect)$"
)
_OWN_SERVER = re.compile(r"affect[-_]?graph", re.IGNORECASE)


def typed_text(content: Any, *, human: bool = False) -> str:
    """Return what the person typed, of the content of a coding agent's user message."""
    wrappers = _FROM_THE_CLIENT + (() if human else _LIKELY_FROM_THE_CLIENT)
    texts = (_INSERTED.sub("", as_text(block.get("text"))).strip() for block in blocks_of(content))
    return "\n".join(
        text
        for text in texts
        if text and not text.startswith(wrappers) and not is_from_an_agent(text)
    )


def without_added_context(text: str) -> str:
    """Remove what an app that drives the client wrote around a prompt.

    It runs after a message has its id, which is made from the text as the client recorded it.
    """
    start = 0
    while added := _ADDED_CONTEXT.match(text, start):
        start = added.end()
    rest = text[start:].lstrip() if start else text
    is_canned = any(name in text[:start] for name in _ATTACHED_BY_A_BUTTON)
    return "" if is_canned or rest.startswith(_SENT_BY_A_BUTTON) else rest


def plan_in(prompt: str) -> str:
    """Return the plan, if a prompt is one that the client sent when the user approved it."""
    text = prompt.lstrip()
    return text.partition("\n")[2].strip() if text.startswith(_PLANS) else ""


def is_a_scripts_brief(entrypoint: str, first_prompt: str) -> bool:
    """Return whether a session with no terminal opens on a document that assigns a role."""
    is_headless = entrypoint.startswith("sdk") or not entrypoint
    return is_headless and first_prompt.startswith("You are ") and "\n#" in first_prompt


def is_from_an_agent(text: str) -> bool:
    """Return whether a prompt is a message that another agent sent."""
    return bool(_FROM_AN_AGENT.match(text.lstrip()))


def is_helper_session(folder: str, entrypoint: str, first_prompt: str) -> bool:
    """Return whether a program started this session to watch another, whose words it retells."""
    by_a_program = entrypoint in ("sdk-ts", "sdk-py")
    return bool(
        _HELPER_FOLDER.search(folder) or (by_a_program and _HELPER_BRIEF.match(first_prompt))
    )


def reads_memory(command: str) -> bool:
    """Return whether a shell command runs affectgraph, so that its output is stored already."""
    return "affectgraph" in command and bool(_OWN_COMMAND.search(command[:2000]))


def is_own_result(tool: str | None, output: str) -> bool:
    """Return whether one of our MCP tools gave an output, which could bring back what was erased.

    People choose the server's name, so a tool of ours is also known by what it returns.
    """
    name = tool or ""
    shaped_like_ours = "scenario_id" in output[:2000] or "lesson_id" in output[:2000]
    return bool(_OWN_SERVER.search(name) or (shaped_like_ours and _OWN_TOOL.search(name)))
