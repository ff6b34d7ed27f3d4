"""Commands that measure a memory. They never open the user's own."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from affectgraph.cli import render
from affectgraph.cli.common import Run, command, progress_bar
from affectgraph.cli.options import Json, flag, option, parse_pairs
from affectgraph.errors import InvalidInputError

if TYPE_CHECKING:
    from affectgraph.evaluation.protocol import Factory

app = typer.Typer()


@app.callback(invoke_without_command=True)
def suite(
    context: typer.Context,
    path: Path | None = typer.Option(
        None, "--suite", help="Your own scripts. [default: the shipped 40]"
    ),
    adapter: list[str] | None = option("Score another memory too.", metavar="FILE.py:CLASS"),
    weight: list[str] | None = typer.Option(None, metavar="PILLAR=NUMBER"),
    ablate: bool = flag("--ablate", "Also score broken forms."),
    html: Path | None = option("Write the report, with plots, here."),
    as_json: Json = False,
) -> None:
    """Score emotional memory on four pillars, in a scratch store."""
    if context.invoked_subcommand:
        return
    from affectgraph.evaluation import adapters, report, runner
    from affectgraph.evaluation.scratch import scratch_memory
    from affectgraph.evaluation.suite import SHIPPED, read_suite
    from affectgraph.understand.chat import Chat

    scripts = read_suite(path or SHIPPED)
    weights = runner.pillar_weights(parse_pairs(weight, "--weight") or {})
    others = dict(map(_load_adapter, adapter or []))
    if html:
        html.touch()  # a bad path must not cost the whole run
    with scratch_memory("eval", timezone="UTC") as memory, Run(None, as_json) as run:
        run.settings = memory.settings
        chat = Chat(memory.settings) if memory.settings.llm_url else None
        with adapters.shipped(memory, ablate=ablate) as systems, progress_bar() as progress:
            result = runner.evaluate(systems | others, scripts, weights, chat, progress)
        if html:
            html.write_text(report.html_report(result), "utf-8")
        rows = [
            (name, *(f"{x:.2f}" for x in (s.overall, *(p.score for p in s.pillars.values()))))
            for name, s in result.systems.items()
        ]
        run.table(result, ("system", "overall", *runner.PILLARS), rows)


def _load_adapter(given: str) -> "tuple[str, Factory]":
    """Run FILE.py, and return the name and the class that FILE.py:CLASS names."""
    import runpy

    file, _, name = given.rpartition(":")
    found = runpy.run_path(file).get(name) if Path(file).is_file() else None
    if not callable(found):
        raise InvalidInputError(f"--adapter takes FILE.py:CLASS, and {given!r} names none.")
    return name, found


@command(app, user=False)
def recall(
    run: Run,
    folder: Annotated[Path, typer.Argument(help="Holds queries.jsonl and episodes.jsonl.")],
    episodes: list[Path] | None = option("Transcripts to use in place of episodes.jsonl."),
    ablate: bool = flag("--ablate", "Also score without each part."),
) -> None:
    """Score a recall set by kind and language, beside the baselines."""
    from affectgraph.evaluation.recall import evaluate_recall
    from affectgraph.evaluation.recall_set import read_queries
    from affectgraph.evaluation.scratch import scratch_memory

    queries = read_queries(folder)
    sources = episodes or [folder / "episodes.jsonl"]
    if missing := next((path for path in sources if not path.exists()), None):
        raise InvalidInputError(f"There is no {missing}. Name the transcripts with --episodes.")
    with scratch_memory("default", timezone="UTC") as memory, progress_bar() as progress:
        run.settings = memory.settings
        report = evaluate_recall(memory, sources, queries, ablate=ablate, progress=progress)
    run.show(report, render.recall_report)
