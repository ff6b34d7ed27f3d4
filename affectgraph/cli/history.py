"""Commands that put history in."""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from affectgraph import caller
from affectgraph.cli.common import (
    At,
    EventId,
    Json,
    Project,
    User,
    Yes,
    agrees,
    confirm,
    progress_bar,
    running,
    warn,
)
from affectgraph.errors import InvalidInputError
from affectgraph.model.text import counted

if TYPE_CHECKING:
    from affectgraph.model.results import Revivable

app = typer.Typer()


@app.command("import")
def import_(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="[default: the coding agents' usual folders]"),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be read.")] = False,
    yes: Yes = False,
    date_order: Annotated[
        str | None, typer.Option(metavar="dmy|mdy", help="How to read 03/04/2026.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="The text encoding. [default: detect]")
    ] = None,
    revive: Annotated[
        bool, typer.Option("--revive", help="Also import what was forgotten.")
    ] = False,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MEANING=NAME",
            help="A table's column for the conversation, role, text or time, as in text=Body.",
        ),
    ] = None,
    user_is: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A speaker who is the user. Others are the agent."),
    ] = None,
    agent_is: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A speaker who is the agent. Others are the user."),
    ] = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Import transcripts or an export. Running it again adds only what is new."""
    from affectgraph.cli import render, render_lessons
    from affectgraph.loaders.options import columns_from

    paths = paths or _discover(ask=not (yes or dry_run))
    options: dict[str, Any] = {"date_order": date_order, "encoding": encoding, "revive": revive}
    options |= {"user_is": user_is or (), "agent_is": agent_is or ()}
    options["columns"] = columns_from(column or ())
    with running(user, as_json) as run:
        with progress_bar() as progress:
            report = run.memory.import_files(
                paths, keep_users=user is None, dry_run=dry_run, progress=progress, **options
            )
        if report.revivable and _may_revive(report.revivable, ask=not yes):
            exports = [one.path for one in report.revivable]
            with progress_bar() as progress:
                revived = run.memory.import_files(
                    exports, keep_users=user is None, revive=True, progress=progress
                )
            skipped = [entry for entry in report.skipped if entry.path not in exports]
            rest = {"files": report.files - len(exports), "skipped": skipped, "revivable": []}
            report = report.model_copy(update=rest) + revived
        for line in render.skipped_lines(report):
            warn(line)
        failed = {entry.path for entry in report.skipped if entry.error and entry.line is None}
        if as_json or report.files or not failed:
            run.show(report, render.preview if dry_run else render.import_report)
        others = {name: count for name, count in report.users.items() if name != run.memory.user}
        if others and not as_json:
            run.show(others, render.other_users)
        if report.user_messages and not (as_json or dry_run):
            run.show(run.memory.lessons(limit=5), render_lessons.after_import)
    named = {str(form) for path in map(caller.path, paths) for form in (path, path.resolve())}
    if failed & named or (failed and not report.files):
        raise typer.Exit(1)


def _may_revive(exports: "list[Revivable]", *, ask: bool) -> bool:
    """Say what the exports hold that was erased here, and ask whether to bring it back."""
    for export in exports:
        sizes = {"scenario": export.scenarios, "message": export.messages}
        sizes |= {"taught lesson": export.lessons, "boundary": export.boundaries}
        held = (counted(number, noun) for noun, number in sizes.items() if number)
        warn(f"{export.path} holds what was erased here: {', '.join(held)}.")
    return not ask or agrees("Bring it back?")


def _discover(*, ask: bool) -> list[Path]:
    from affectgraph.loaders.usual import histories, usual_places

    found, places = [], usual_places()
    for one in histories(places):
        files = counted(one.files, "file")
        warn(f"Found {files} ({one.size / 1e6:,.1f} MB) in {one.place}")
        found += one.paths
    if not found:
        tried = ", ".join(str(folder / part) for own in places.values() for folder, part in own)
        raise InvalidInputError(f"There are no transcripts in {tried}. Name a file or folder.")
    if ask:
        confirm("Import them?", "Nothing was imported.")
    return found


def standard_input() -> str:
    from affectgraph.model.limits import MAX_MESSAGE

    text = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "replace", "").read(MAX_MESSAGE + 1)
    if len(text) > MAX_MESSAGE:
        raise InvalidInputError(
            f"Standard input is longer than the limit of {MAX_MESSAGE:,} characters for a "
            "message. For a transcript, use `affectgraph import`."
        )
    return text


@app.command()
def observe(
    text: Annotated[str, typer.Argument(help="What was said, or - to read standard input.")],
    scenario: Annotated[str | None, typer.Option(help="[default: the one in progress]")] = None,
    role: Annotated[str, typer.Option(metavar="user|assistant|tool|observation")] = "user",
    name: Annotated[str | None, typer.Option(help="The speaker's or tool's name.")] = None,
    error: Annotated[bool, typer.Option("--error", help="The tool call failed.")] = False,
    domain: Annotated[str | None, typer.Option(help="[default: inferred]")] = None,
    project: Project = None,
    id: EventId = None,
    at: At = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Remember one message or tool result."""
    from affectgraph.cli import render

    text = standard_input() if text == "-" else text
    with running(user, as_json, encodes=True) as run:
        result = run.memory.observe(
            text,
            scenario=scenario,
            role=role,
            id=id,
            name=name,
            is_error=error,
            domain=domain,
            project=project,
            at=run.time(at),
        )
        run.show(result, render.update)
