"""Commands that put history in."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from affectgraph.cli.common import At, EventId, Json, User, progress_bar, session, warn

app = typer.Typer()


@app.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    date_order: Annotated[
        str | None, typer.Option(metavar="dmy|mdy", help="How to read 03/04/2026.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="The text encoding. [default: detect]")
    ] = None,
    revive: Annotated[
        bool, typer.Option("--revive", help="Also import what was forgotten.")
    ] = False,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Import transcripts. Running it again adds only what is new."""
    from affectgraph.cli import render

    options: dict[str, Any] = {"date_order": date_order, "encoding": encoding, "revive": revive}
    with session(user, as_json) as s:
        with progress_bar() as progress:
            report = s.memory.import_files(
                paths, keep_users=user is None, progress=progress, **options
            )
        for line in render.skipped_lines(report):
            warn(line)
        failed = {entry.path for entry in report.skipped if entry.error and entry.line is None}
        if as_json or report.files or not failed:
            s.show(report, render.import_report)
    named = {str(form) for path in paths for form in (path, path.resolve())}
    if failed & named or (failed and not report.files):
        raise typer.Exit(1)


@app.command()
def observe(
    text: Annotated[str, typer.Argument(help="What was said, or - to read standard input.")],
    scenario: Annotated[str | None, typer.Option(help="[default: the one in progress]")] = None,
    role: Annotated[str, typer.Option(metavar="user|assistant|tool")] = "user",
    name: Annotated[str | None, typer.Option(help="The speaker's or tool's name.")] = None,
    error: Annotated[bool, typer.Option("--error", help="The tool call failed.")] = False,
    domain: Annotated[str | None, typer.Option(help="[default: inferred]")] = None,
    id: EventId = None,
    at: At = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Remember one message or tool result."""
    from affectgraph.cli import render
    from affectgraph.model.limits import MAX_MESSAGE

    text = (
        sys.stdin.buffer.read(4 * MAX_MESSAGE + 1).decode("utf-8", "replace")
        if text == "-"
        else text
    )
    with session(user, as_json, encodes=True) as s:
        result = s.memory.observe(
            text,
            scenario=scenario,
            role=role,
            id=id,
            name=name,
            is_error=error,
            domain=domain,
            at=s.time(at),
        )
        s.show(result, render.update)
