"""The hook around a tool call. Before it, a check may stop it. After it, a known error gets a hint.

It answers from small files, with nothing running, and imports no more than the call needs. It never
allows a call, and any fault of its own lets the call through.
"""

import json
import os
import sys
import time

from affectgraph.actions.checks import Checker, Json, state_file
from affectgraph.actions.git import branch_in
from affectgraph.model.tool_calls import ToolCall, call_of, is_editor, is_shell

BEFORE = ("PreToolUse", "BeforeTool")
AFTER = ("PostToolUse", "PostToolUseFailure", "AfterTool")
_OUTPUTS = ("stdout", "stderr", "output", "llmContent", "error")
_WHOSE = ("AFFECTGRAPH_USER", "AFFECTGRAPH_HOME")


def _read(path: str) -> Json:
    try:
        with open(path, "rb") as file:
            return dict(json.loads(file.read()))
    except (OSError, ValueError, TypeError):
        return {}


class Conversation:
    """What the hooks keep of one conversation's calls, in `state`. The prompt's hook begins it.

    Beside what `Checker` keeps, that has the conversation's `store`, its `project`, and the
    `hints` that were given.
    """

    def __init__(self, files: str, name: str) -> None:
        self._files = files
        self._path = state_file(files, name)
        self.state = _read(self._path)

    def save(self, state: Json) -> None:
        """Replace the state, if it has changed."""
        if state != self.state:
            draft = f"{self._path}.{os.getpid()}"
            with open(draft, "w", encoding="utf-8") as file:
                json.dump(state, file)
            os.replace(draft, self._path)
            self.state = state

    def cached(self, name: str) -> tuple[Json, str]:
        """Return a file that the memory keeps for hooks, and this project's name in it."""
        kept = _read(os.path.join(self._files, name))
        if not kept or kept["store"] != self.state["store"]:
            return {}, ""
        return kept, kept["folders"].get(self.state["project"], "")

    def checker(self) -> tuple[Checker, list[str]]:
        """Return the project's checks, and the domains in which trust is low."""
        kept, project = self.cached("checks.json")
        names = kept["projects"].get(project, kept["projects"][""]) if kept else []
        checks = [kept["checks"][name] for name in names]
        current = [check for check in checks if not check["until"] or check["until"] > time.time()]
        return Checker(current, self.state, self.state["folder"]), kept.get("wary", [])


def main(flags: dict[str, str]) -> None:
    """Answer the event on standard input, from the files in the folder of the flag `--files`."""
    try:
        given = json.loads(sys.stdin.buffer.read())
        conversation = Conversation(flags["--files"], given["session_id"])
        if not conversation.state or any(name in os.environ for name in _WHOSE):
            from affectgraph.agents.thin.hook import conversation_of

            whose = {"home": flags.get("--home"), "user": flags.get("--user")}
            conversation = conversation_of(given, **whose)
        if conversation.state and (output := answer(given, conversation)):
            print(json.dumps(output))
    except Exception as error:
        print(f"affectgraph hook: {error!a:.300}", file=sys.stderr)


def answer(given: Json, conversation: Conversation) -> Json:
    """Return the JSON that stops the call or gives a hint, if either is called for."""
    event = given["hook_event_name"]
    call = call_of(given.get("tool_input"))
    tool = given.get("tool_name")
    if not (is_shell(tool) and call.command) and not (
        call.files and (is_editor(tool) or call.change)
    ):
        return {}
    checker, _ = conversation.checker()
    if event in BEFORE:
        has_checks = call.command and checker.checks
        is_whole = isinstance(given["tool_input"], dict) and "content" in given["tool_input"]
        if is_whole and any(check["adds"] for check in checker.checks):
            call = _against_the_file(given, call)
        check = checker.stopping(call, branch_in(given.get("cwd") or "") if has_checks else "")
        return _denial(event, check["reason"]) if check and _may_speak(conversation) else {}
    output, is_error = _result(given)
    if call.command:
        checker.after_command(call.command, output, is_error=is_error)
    elif not is_error:
        checker.after_edit(call)
    conversation.save(checker.state)
    hint = _hint(conversation, call, output, is_error=is_error) if call.command else ""
    said = {"hookEventName": event, "additionalContext": hint}
    return {"hookSpecificOutput": said} if hint else {}


def _against_the_file(given: Json, call: ToolCall) -> ToolCall:
    """Read a call that writes a whole file as an edit of what the file now holds."""
    path = os.path.join(given.get("cwd") or "", *call.files[:1])
    if not os.path.isfile(path):
        return call
    with open(path, encoding="utf-8", errors="replace") as file:
        return call_of(given["tool_input"] | {"old_string": file.read()})


def _denial(event: str, reason: str) -> Json:
    if event == "BeforeTool":
        return {"decision": "deny", "reason": reason}
    denied = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": event, **denied}}


def _result(given: Json) -> tuple[str, bool]:
    """Return a call's output, and whether the client says that it failed. Not all of them say."""
    response = given.get("tool_response") or given.get("error") or ""
    if not isinstance(response, dict):
        return str(response), "error" in given
    output = "\n".join(str(response[key]) for key in _OUTPUTS if response.get(key))
    has_exit_code = "\nExit Code: " in output and "\nExit Code: 0" not in output
    return output, bool(response.get("error") or response.get("exit") or has_exit_code)


def _hint(conversation: Conversation, call: ToolCall, output: str, *, is_error: bool) -> str:
    """Return what worked when a command failed so before, once in a conversation."""
    from affectgraph.model.tool_output import misuse_in

    if not misuse_in(output):
        return ""
    from affectgraph.actions.outcome import outcome_of
    from affectgraph.actions.remedies import Remedy, error_key, fitting
    from affectgraph.hook_files import short_hash
    from affectgraph.model.text import advice_block

    error = outcome_of(call.command, output, is_error=is_error).misuse.removeprefix("Output: ")
    kept, project = conversation.cached("hints.json")
    rows = [row for name in {project, ""} for row in kept.get("projects", {}).get(name, ())]
    remedies = [Remedy(*fields) for fields, _ in rows]
    remedy = fitting(remedies, error, call.command)
    name = short_hash(error_key(error))
    given = conversation.state.get("hints", [])
    if remedy is None or name in given or not _may_speak(conversation):
        return ""
    conversation.save(conversation.state | {"hints": [*given, name]})
    return advice_block(rows[remedies.index(remedy)][1], quotes_data=True)


def _may_speak(conversation: Conversation) -> bool:
    """Return whether the project is still opted in."""
    from pathlib import Path

    from affectgraph.loaders.projects import is_opted_out

    return not is_opted_out(Path(conversation.state["home"]), conversation.state["folder"])
