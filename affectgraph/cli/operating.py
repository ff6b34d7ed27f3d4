"""Commands for whoever runs a store of many users."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from affectgraph import caller
from affectgraph.cli.common import Json, Now, User, Yes, confirm, progress_bar, running
from affectgraph.model.text import counted

if TYPE_CHECKING:
    from affectgraph.cli.screen import Screen
    from affectgraph.model.results import Erasure
    from affectgraph.model.standings import Sign, Standing

app = typer.Typer()

_SHOWN_SIGNS, _UNSEEN = 4, "  nothing is stored from the last year"


def _render_standings(screen: "Screen", found: "list[Standing]", most: int = _SHOWN_SIGNS) -> None:
    from affectgraph.model.text import quote

    for one in found:
        style = "red" if one.score < 0.5 else "yellow" if one.score < 0.8 else "green"
        last = f"  last active {screen.time(one.last_at)[:10]}" if one.last_at else _UNSEEN
        screen.line((f"{one.score:.2f}", style), "  ", (one.user, "bold"), (last, "dim"))
        alike: dict[tuple[str, str], list[Sign]] = {}
        for sign in one.signs:
            alike.setdefault((sign.scenario_id, sign.quote), []).append(sign)
        for (scenario, words), signs in list(alike.items())[:most]:
            kinds = ", ".join(dict.fromkeys(sign.kind.replace("_", " ") for sign in signs))
            lead = f"{screen.time(signs[0].at)[:10]}  {kinds}: ", "dim"
            screen.line(lead, quote(words, 160), (f"  {scenario}", "dim"), indent=6)
        if more := max(0, len(alike) - most):
            screen.line((f"and {more} more", "dim"), indent=6)
    if not found:
        screen.line("No user fits.")


@app.command()
def users(
    sign: Annotated[
        list[str] | None,
        typer.Option(
            help="leaving, came_back, asked_for_person, promise_broken, promise_due or unhappy."
        ),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="With a sign since then.")
    ] = None,
    below: Annotated[float | None, typer.Option(help="With a lower standing, 0 to 1.")] = None,
    order: Annotated[str, typer.Option(help="standing, recent or name.")] = "standing",
    limit: Annotated[int, typer.Option("--limit", "-n", help="At most this many.")] = 20,
    now: Now = None,
    as_json: Json = False,
) -> None:
    """List the users by how our service has gone for them, the worst first."""
    with running(None, as_json) as run:
        found = run.memory.standings(
            signs=[kind.replace("-", "_") for kind in sign or ()],
            since=run.time(since),
            below=below,
            order=order,
            limit=limit,
            now=run.time(now),
        )
        run.show(found, _render_standings)


@app.command()
def standing(now: Now = None, user: User = None, as_json: Json = False) -> None:
    """Show how our service has gone for one user, with every sign."""
    with running(user, as_json) as run:
        found = run.memory.standing(now=run.time(now))
        run.show(found, lambda screen, _: _render_standings(screen, [found], len(found.signs)))


def _render_erasures(screen: "Screen", found: "list[Erasure]") -> None:
    rows = [
        (screen.time(e.at), e.kind, f"{e.scenarios:,}", e.user_hash, e.scenario_hash or "")
        for e in found
    ]
    screen.table(("when", "kind", "scenarios", "user's hash", "scenario's hash"), rows)


@app.command()
def erasures(
    user: Annotated[str | None, typer.Option("--user", help="Only this user's.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", help="At most this many.")] = 100,
    as_json: Json = False,
) -> None:
    """List what was erased, the latest first. The record holds hashes, and no text."""
    with running(None, as_json) as run:
        run.show(run.memory.erasures(user, limit=limit), _render_erasures)


@app.command()
def backup(
    path: Annotated[Path, typer.Argument(help="Such as backup.zip.")],
    restore: Annotated[bool, typer.Option("--restore", help="Read it into this store.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Write the whole store, hot and cold, to one file. Servers can go on meanwhile."""
    if not (restore or yes) and caller.path(path).exists():
        confirm(f"Replace {path}? To read it, pass --restore.", "Nothing was written.")
    with running(None, as_json) as run:
        with progress_bar() as progress:
            call = run.memory.restore_backup if restore else run.memory.backup
            done = call(path, progress=progress)
        scenarios = counted(done.scenarios, "new scenario" if restore else "scenario")
        counts = f"{counted(done.users, 'user')} and {scenarios}"
        left_out = f" Left out {done.erased_since:,} who were erased since." * bool(
            done.erased_since
        )
        run.say(done, f"Restored {counts}.{left_out}" if restore else f"Wrote {counts} to {path}.")
