"""Build a session of Claude Code's from turns and tool calls."""

from tests.helpers import claude, write


def run(command, output="", failed=False):
    return "Bash", {"command": command}, output, failed


def edit(file, old, new, refused=False):
    output = "The user doesn't want to proceed with this tool use." if refused else "Updated."
    return (
        "Edit",
        {"file_path": f"/shop/{file}", "old_string": old, "new_string": new},
        output,
        refused,
    )


def session(folder, name, *steps, day=0, branch="main", cwd="/shop"):
    """A step is `u:` or `a:` and its text, or a call."""
    records = []

    def record(kind, content):
        second = day * 86400 + 10 * len(records)
        records.append(claude(kind, content, second, name, cwd=cwd, gitBranch=branch))

    for step in steps:
        if isinstance(step, str):
            record("user" if step[0] == "u" else "assistant", step[2:])
            continue
        tool, arguments, output, failed = step
        id = f"{name}-call-{len(records)}"
        record("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": arguments}])
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
        record("user", [result])
    return write(folder / f"{name}.jsonl", *records)


UNKNOWN_FLAG = run("gh pr diff 88 --stat", "unknown flag: --stat", failed=True)
OVERCOME = ("u:Review the pull request.", UNKNOWN_FLAG, run("gh pr diff 88 --name-only", "a.py"))
