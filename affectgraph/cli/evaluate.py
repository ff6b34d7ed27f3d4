"""Commands that measure a memory. They never open the user's own."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from affectgraph.cli.common import Json, Run, pairs, progress_bar
from affectgraph.errors import InvalidInputError

if TYPE_CHECKING:
    from affectgraph.cli.screen import Screen
    from affectgraph.evaluation.protocol import Factory
    from affectgraph.evaluation.recall import RecallReport

app = typer.Typer()


@app.callback(invoke_without_command=True)
def suite(
    context: typer.Context,
    path: Annotated[
        Path | None, typer.Option("--suite", help="Your own scripts. [default: the shipped 40]")
    ] = None,
    adapter: Annotated[
        list[str] | None, typer.Option(metavar="FILE.py:CLASS", help="Score another memory too.")
    ] = None,
    weight: Annotated[list[str] | None, typer.Option(metavar="PILLAR=NUMBER")] = None,
    ablate: Annotated[bool, typer.Option("--ablate", help="Also score broken forms.")] = False,
    html: Annotated[Path | None, typer.Option(help="Write the report, with plots, here.")] = None,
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
    weights = runner.pillar_weights(pairs(weight, "--weight") or {})
    others = dict(map(_load_adapter, adapter or []))
    if html:
        html.touch()  # a bad path must not cost the whole run
    with scratch_memory("eval", timezone="UTC") as memory, ExitStack() as stack:
        systems, opened = adapters.shipped(memory, ablate=ablate)
        for other in opened:
            stack.callback(other.close)
        chat = Chat(memory.settings) if memory.settings.llm_url else None
        with progress_bar() as progress:
            result = runner.evaluate(systems | others, scripts, weights, chat, progress)
        if html:
            html.write_text(report.html_report(result), "utf-8")
        rows = [
            (name, *(f"{x:.2f}" for x in (s.overall, *(p.score for p in s.pillars.values()))))
            for name, s in result.systems.items()
        ]
        headers = ("system", "overall", *runner.PILLARS)
        Run(memory, as_json).show(result, lambda screen, _: screen.table(headers, rows))


def _load_adapter(given: str) -> "tuple[str, Factory]":
    import runpy

    file, _, name = given.rpartition(":")
    found = runpy.run_path(file).get(name) if Path(file).is_file() else None
    if not callable(found):
        raise InvalidInputError(f"--adapter takes FILE.py:CLASS, and {given!r} names none.")
    return name, found


@app.command()
def recall(
    folder: Annotated[Path, typer.Argument(help="Holds queries.jsonl and episodes.jsonl.")],
    episodes: Annotated[
        list[Path] | None, typer.Option(help="Transcripts to use in place of episodes.jsonl.")
    ] = None,
    ablate: Annotated[bool, typer.Option("--ablate", help="Also score without each part.")] = False,
    as_json: Json = False,
) -> None:
    """Score a recall set by kind and language, beside the baselines."""
    from affectgraph.evaluation.recall import evaluate_recall
    from affectgraph.evaluation.recall_set import read_queries
    from affectgraph.evaluation.scratch import scratch_memory

    queries, sources = read_queries(folder), episodes or [folder / "episodes.jsonl"]
    if missing := next((path for path in sources if not path.exists()), None):
        raise InvalidInputError(f"There is no {missing}. Name the transcripts with --episodes.")
    with scratch_memory("default", timezone="UTC") as memory:
        with progress_bar() as progress:
            report = evaluate_recall(memory, sources, queries, ablate=ablate, progress=progress)
        Run(memory, as_json).show(report, _render_recall)


def _render_recall(screen: "Screen", report: "RecallReport") -> None:
    rows = [
        (
            group if first else "",
            str(s.hit_at_1.n) if first else "",
            system,
            *(f"{h.value:.3f} ({h.low:.2f}–{h.high:.2f})" for h in (s.hit_at_1, s.hit_at_5)),
            f"{s.mrr:.3f}",
        )
        for group, systems in report.ranking.items()
        for first, (system, s) in ((i == 0, item) for i, item in enumerate(systems.items()))
    ]
    screen.table(("queries", "n", "system", "hit@1 (95%)", "hit@5 (95%)", "MRR"), rows)
    for name, share in (
        ("unanswerable", report.unanswerable_refused),
        ("answerable", report.answerable_refused),
    ):
        if share.n:
            screen.line(f"Refused {round(share.value * share.n)} of {share.n} {name} queries.")
