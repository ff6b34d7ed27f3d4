"""Commands that measure a memory. They never open the user's own."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from affectgraph.cli.common import Json, Session, progress_bar
from affectgraph.errors import InvalidInputError

if TYPE_CHECKING:
    from affectgraph.cli.screen import Screen
    from affectgraph.evaluation.recall import RecallReport

app = typer.Typer(help="Measure recall, in a scratch store.", no_args_is_help=True)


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
    from affectgraph.scratch import scratch_memory

    queries, sources = read_queries(folder), episodes or [folder / "episodes.jsonl"]
    if missing := next((path for path in sources if not path.exists()), None):
        raise InvalidInputError(f"There is no {missing}. Name the transcripts with --episodes.")
    with scratch_memory("default", timezone="UTC") as memory:
        with progress_bar() as progress:
            report = evaluate_recall(memory, sources, queries, ablate=ablate, progress=progress)
        Session(memory, as_json).show(report, _render_recall)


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
