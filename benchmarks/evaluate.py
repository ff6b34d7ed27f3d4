"""Run `affectgraph eval` and tabulate it: `make bench-eval`, `make bench-recall DATA=...`."""

import argparse
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import figures

from affectgraph.evaluation.recall import RecallReport
from affectgraph.evaluation.runner import PILLARS, Evaluation
from affectgraph.settings import load_settings

HERE = Path(__file__).parent


def _evaluate(*arguments: object) -> str:
    command = [sys.executable, "-m", "affectgraph", "eval", *map(str, arguments), "--json"]
    return subprocess.check_output(command, text=True)


def suite(flags: list[str]) -> None:
    """Score the shipped suite beside the peers. `flags` go to `affectgraph eval`."""
    figures.require_full_run(not flags and not load_settings().llm_url, "no ARGS and no llm_url")
    peers = [f"--adapter={HERE / 'peers.py'}:{name}" for name in ("Mem0", "EmotionalMemory")]
    output = _evaluate("--ablate", "--html=evaluation.html", *peers, *flags)
    systems = Evaluation.model_validate_json(output).systems
    titles = {
        "affectgraph": "affectgraph",
        "emotion masked": "affectgraph, emotion masked",
        "EmotionalMemory": f"emotional-memory {version('emotional-memory')}",
        "Mem0": f"mem0 {version('mem0ai')}",
        "BM25": "BM25",
        "vectors": "vectors",
    }
    first_hits = ("hit@1, emotional", "hit@1, factual")
    rows = []
    for name, title in titles.items():
        pillars = systems[name].pillars
        scores = [systems[name].overall, *(pillars[pillar].score for pillar in PILLARS)]
        scores += [pillars["retrieval"].figures.get(kind, 0) for kind in first_hits]
        rows.append((title, *(f"{score:.2f}" for score in scores)))
    for name in systems.keys() - titles.keys():
        print(f"{name}: {systems[name].overall:.2f} overall")
    ours = systems["affectgraph"].pillars.values()
    parts = sorted((score, part) for pillar in ours for part, score in pillar.parts.items())
    weakest = " and ".join(f"{part} ({score:.2f})" for score, part in parts[:2])
    figures.publish(
        "evaluation",
        "make bench-eval",
        ("System", "Overall", *map(str.title, PILLARS), *first_hits),
        rows,
        f"affectgraph's weakest parts are {weakest}.",
    )


def recall_sets(data: Path) -> None:
    """Score `fresh` and the recall sets of the data folder beside the fused baseline."""
    rows = []
    for folder in (data / "everyday", HERE / "fresh", data / "isear", data / "locomo"):
        ranking = RecallReport.model_validate_json(_evaluate("recall", folder)).ranking
        systems = ("fused", "affectgraph")
        if folder.name == "locomo":
            measure = "factual, in the first five"
            shares = [ranking["all"][system].hit_at_5 for system in systems]
        else:
            measure = "feeling, right first"
            shares = [ranking["feeling"][system].hit_at_1 for system in systems]
        rows.append((folder.name, measure, f"{shares[0].n:,}", *(f"{s.value:.2f}" for s in shares)))
    header = ("Set", "Queries", "n", "Baseline", "affectgraph")
    figures.publish("recall-sets", "make bench-recall DATA=FOLDER", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--recall-sets", type=Path, help="score these in place of the suite")
    arguments, flags = parser.parse_known_args()
    if arguments.recall_sets:
        recall_sets(arguments.recall_sets)
    else:
        suite(flags)


if __name__ == "__main__":
    main()
