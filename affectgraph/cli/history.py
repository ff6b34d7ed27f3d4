"""Commands that put history in."""

import io
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from affectgraph import caller
from affectgraph.cli import render
from affectgraph.cli.common import (
    At,
    EventId,
    Project,
    Run,
    Yes,
    agrees,
    command,
    confirm,
    progress_bar,
    warn,
)
from affectgraph.errors import InvalidInputError
from affectgraph.model.text import counted

if TYPE_CHECKING:
    from affectgraph.model.results import Revivable

app = typer.Typer()


@command(app, "import")
def import_(
    run: Run,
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
) -> None:
    """Import transcripts or an export. Running it again adds only what is new."""
    from affectgraph.loaders.options import columns_from

    paths = paths or _find_transcripts(ask=not (yes or dry_run))
    import_files = partial(run.memory.import_files, keep_users=run.user is None)
    with progress_bar() as progress:
        report = import_files(
            paths,
            dry_run=dry_run,
            date_order=cast("Any", date_order),
            encoding=encoding,
            revive=revive,
            user_is=user_is or (),
            agent_is=agent_is or (),
            columns=columns_from(column or ()),
            progress=progress,
        )
    if report.revivable and _may_revive(report.revivable, ask=not yes):
        exports = [export.path for export in report.revivable]
        with progress_bar() as progress:
            revived = import_files(exports, revive=True, progress=progress)
        skipped = [entry for entry in report.skipped if entry.path not in exports]
        rest = {"files": report.files - len(exports), "skipped": skipped, "revivable": []}
        report = report.model_copy(update=rest) + revived
    render.import_warnings(report)
    failed = {entry.path for entry in report.skipped if entry.error and entry.line is None}
    if run.as_json or report.files or not failed:
        run.show(report, render.preview if dry_run else render.import_report)
    others = {name: count for name, count in report.users.items() if name != run.memory.user}
    if others and not run.as_json:
        render.other_users(run.screen, others)
    if report.user_messages and not (run.as_json or dry_run):
        render.top_lessons(run.screen, run.memory.lessons(limit=5))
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


def _find_transcripts(*, ask: bool) -> list[Path]:
    """List the transcripts in the coding agents' usual folders, and ask whether to import them."""
    from affectgraph.loaders.usual import histories, usual_places

    places = usual_places()
    found = []
    for one in histories(places):
        warn(f"Found {counted(one.files, 'file')} ({one.size / 1e6:,.1f} MB) in {one.place}")
        found += one.paths
    if not found:
        tried = ", ".join(str(folder / part) for own in places.values() for folder, part in own)
        raise InvalidInputError(f"There are no transcripts in {tried}. Name a file or folder.")
    if ask:
        confirm("Import them?", "Nothing was imported.")
    return found


def standard_input() -> str:
    """Read one message from standard input."""
    from affectgraph.model.limits import MAX_MESSAGE

    text = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "replace", "").read(MAX_MESSAGE + 1)
    if len(text) > MAX_MESSAGE:
        raise InvalidInputError(
            f"Standard input is longer than the limit of {MAX_MESSAGE:,} characters for a "
            "message. For a transcript, use `affectgraph import`."
        )
    return text


@command(app, encodes=True)
def observe(
    run: Run,
    text: Annotated[str, typer.Argument(help="What was said, or - to read standard input.")],
    scenario: Annotated[str | None, typer.Option(help="[default: the one in progress]")] = None,
    role: Annotated[str, typer.Option(metavar="user|assistant|tool|observation")] = "user",
    name: Annotated[str | None, typer.Option(help="The speaker's or tool's name.")] = None,
    error: Annotated[bool, typer.Option("--error", help="The tool call failed.")] = False,
    domain: Annotated[str | None, typer.Option(help="[default: inferred]")] = None,
    project: Project = None,
    id: EventId = None,
    at: At = None,
) -> None:
    """Remember one message or tool result."""
    text = standard_input() if text == "-" else text
    result = run.memory.observe(
        text,
        scenario=scenario,
        role=role,
        id=id,
        name=name,
        is_error=error,
        domain=domain,
        project=project,
        at=at,
    )
    run.show(result, render.update)
