"""Commands that put history in."""

import io
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from affectgraph import caller
from affectgraph.cli import render
from affectgraph.cli.common import Run, agrees, command, confirm, progress_bar, warn
from affectgraph.cli.options import At, EventId, Project, Yes, flag, option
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
    dry_run: bool = flag("--dry-run", "Show what would be read."),
    yes: Yes = False,
    date_order: str | None = option("How to read 03/04/2026.", metavar="dmy|mdy"),
    encoding: str | None = option("The text encoding. [default: detect]"),
    revive: bool = flag("--revive", "Also import what was forgotten."),
    column: list[str] | None = option(
        "A table's column for the conversation, role, text or time, as in text=Body.",
        metavar="MEANING=NAME",
    ),
    user_is: list[str] | None = option(
        "A speaker who is the user. Others are the agent.", metavar="NAME"
    ),
    agent_is: list[str] | None = option(
        "A speaker who is the agent. Others are the user.", metavar="NAME"
    ),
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
        from affectgraph.cli.lessons import offer_review

        render.top_lessons(run.screen, run.memory.lessons(limit=5, status="active"))
        offer_review(run, ask=not yes)
        if waiting := len(run.parts.notes.waiting()):
            some = counted(waiting, "conversation")
            run.screen.note(f"Notes would make {some} easier to find: `affectgraph reflect`.")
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
    scenario: str | None = option("[default: the one in progress]"),
    role: str = typer.Option("user", metavar="user|assistant|tool|observation"),
    name: str | None = option("The speaker's or tool's name."),
    is_error: bool = flag("--error", "The tool call failed."),
    domain: str | None = option("[default: inferred]"),
    project: Project = None,
    id: EventId = None,
    at: At = None,
) -> None:
    """Remember one message or tool result."""
    if text == "-":
        run.arguments["text"] = standard_input()
    run.show(run.memory.observe(**run.arguments), render.update)
